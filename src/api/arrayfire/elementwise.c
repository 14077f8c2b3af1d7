// Arithmetic, comparisons, logic, functions of numbers and casts. Each is a row of a table.
#include "api/arrayfire/lazy.h"
#include "ops/common/terms.h"
#include "ops/elementwise/helpers/complex.h"
#include "ops/elementwise/helpers/complex_functions.h"

// The types that a function takes, and the type that it gives.
typedef enum {
  PLAIN = 0,  // any, and their common type
  ONLY_REALS = 1,
  ONLY_INTEGERS = 2,
  ONLY_FLOATS = 4,
  STRETCHES = 8,    // always as if `batch` were set
  IN_FLOATS = 16,   // as in ArrayFire, integers become f32
  GIVES_PART = 32,  // a complex operand gives the type of its parts
  GIVES_BOOL = 64,
  GIVES_COMPLEX = 128,
  REAL_FUNCTION = IN_FLOATS | ONLY_REALS,
} typing;

static bl_dtype part_type(bl_dtype dtype) {
  return dtype == BL_C64 ? BL_F32 : dtype == BL_C128 ? BL_F64 : dtype;
}

// The rows let only expressions that have a complex form get here with complex operands.
static BL_AF_STEPS(function) {
  if (bl_dtype_is_complex(dtype)) {
    (void)bl_complex_map(plan, expression, dtype, out, BL_INPUTS(a, b));
  } else {
    bl_map(plan, expression, dtype, out, BL_INPUTS(a, b));
  }
}

static BL_AF_STEPS(arithmetic) {
  if (bl_dtype_is_complex(dtype)) {
    bl_complex_arithmetic(plan, expression, out, a, b);
  } else {
    const bool truncates = expression == BL_EXPR_DIV && !bl_dtype_is_float(dtype);
    bl_map(plan, truncates ? BL_EXPR_DIV_TRUNC : expression, dtype, out, BL_INPUTS(a, b));
  }
}

static BL_AF_STEPS(test) {
  if (bl_dtype_is_complex(dtype)) {
    bl_complex_test(plan, expression, dtype, out, a, b);
  } else {
    bl_map(plan, expression, dtype, out, BL_INPUTS(a, b));
  }
}

static BL_AF_STEPS(test_with_zero) { test(plan, expression, dtype, out, a, BL_REAL(0), c); }
static BL_AF_STEPS(test_with_itself) { test(plan, expression, dtype, out, a, a, c); }

static BL_AF_STEPS(test_either_part) {
  const bl_tensor x = bl_part(a, 0), y = bl_part(a, 1);
  const bool is_real = !bl_dtype_is_complex(dtype);
  const bl_tensor first = is_real ? *out : bl_plan_temporary(plan, BL_BOOL, out);
  bl_map(plan, expression, part_type(dtype), &first, BL_INPUTS(&x));
  if (is_real) return;
  const bl_tensor second = bl_term(plan, expression, part_type(dtype), BL_INPUTS(&y));
  bl_map(plan, BL_EXPR_OR, BL_BOOL, out, BL_INPUTS(&first, &second));
}

// Complex numbers are ordered by their magnitudes.
static BL_AF_STEPS(extreme) {
  if (!bl_dtype_is_complex(dtype)) {
    bl_map(plan, expression, dtype, out, BL_INPUTS(a, b));
    return;
  }
  const bl_tensor wins = bl_plan_temporary(plan, BL_BOOL, out);
  bl_complex_test(plan, expression == BL_EXPR_MAX ? BL_EXPR_GT : BL_EXPR_LT, dtype, &wins, a, b);
  bl_where(plan, dtype, out, &wins, a, b);
}

static BL_AF_STEPS(clamp) {
  const bl_tensor raised = bl_plan_temporary(plan, dtype, out);
  extreme(plan, BL_EXPR_MAX, dtype, &raised, a, b, NULL);
  extreme(plan, BL_EXPR_MIN, dtype, out, &raised, c, NULL);
}

static BL_AF_STEPS(nearest_remainder) {
  const bool is_float = bl_dtype_is_float(dtype);
  bl_map(plan, is_float ? expression : BL_EXPR_FMOD, dtype, out, BL_INPUTS(a, b));
}

static BL_AF_STEPS(power) {
  const bool squares = b->source == BL_CONSTANT && bl_constant_value(b) == 2 &&
                       (!bl_dtype_is_complex(b->dtype) || b->imaginary == 0);
  function(plan, squares ? BL_EXPR_SQUARE : BL_EXPR_POW, dtype, out, a, b, c);
}

static BL_AF_STEPS(power_of_two) { power(plan, expression, dtype, out, BL_REAL(2), a, c); }

static BL_AF_STEPS(root) {
  const bl_tensor exponent = bl_plan_temporary(plan, dtype, a);
  arithmetic(plan, BL_EXPR_DIV, dtype, &exponent, BL_REAL(1), a, c);
  power(plan, expression, dtype, out, b, &exponent, c);
}

static BL_AF_STEPS(factorial) { BL_SET(out, GAMMA, BL_TERM(ADD, a, BL_REAL(1))); }
static BL_AF_STEPS(sign_bit) {
  BL_SET(out, SUB, BL_REAL(0.5), BL_TERM(COPY_SIGN, BL_REAL(0.5), a));
}

static BL_AF_STEPS(bit_shift) {
  const bl_tensor last_bit = bl_integer(8 * bl_dtype_size(dtype) - 1);
  bl_map(plan, expression, dtype, out, BL_INPUTS(a, b, &last_bit));
}

static BL_AF_STEPS(magnitude) {
  if (bl_dtype_is_complex(dtype)) {
    bl_complex_magnitude(plan, out, a);
  } else {
    BL_SET(out, ABS, a);
  }
}

// As in ArrayFire, that of a real array is 0 even where it is negative.
static BL_AF_STEPS(argument) {
  const bl_tensor x = bl_part(a, 0), y = bl_part(a, 1);
  const bl_expression angle = bl_dtype_is_complex(dtype) ? BL_EXPR_ATAN2 : BL_EXPR_COPY;
  bl_map(plan, angle, out->dtype, out, BL_INPUTS(&y, &x));
}

static BL_AF_STEPS(imaginary_part) { bl_copy(plan, out, (const bl_tensor[]){bl_part(a, 1)}); }

static BL_AF_STEPS(conjugate) {
  if (bl_dtype_is_complex(dtype)) {
    bl_complex_conjugate(plan, out, a);
  } else {
    bl_copy(plan, out, a);
  }
}

static BL_AF_STEPS(conversion) { bl_copy(plan, out, a); }

static BL_AF_STEPS(pair) {
  bl_copy(plan, (const bl_tensor[]){bl_part(out, 0)}, a);
  bl_copy(plan, (const bl_tensor[]){bl_part(out, 1)}, b);
}

static af_err check_type(bl_af_call *call, typing rule, bl_dtype dtype) {
  const bl_category category = bl_dtype_category(dtype);
  const char *name = bl_af_type_name(dtype);
  REQUIRE(rule & (IN_FLOATS | GIVES_COMPLEX) ? AF_ERR_ARG : AF_ERR_TYPE,
          !(rule & ONLY_REALS) || category != BL_CATEGORY_COMPLEX,
          "an operand has type %s; it must be real", name);
  REQUIRE(AF_ERR_TYPE, !(rule & ONLY_INTEGERS) || category <= BL_CATEGORY_INTEGER,
          "the operands have type %s; they must be integers or b8", name);
  REQUIRE(AF_ERR_NOT_SUPPORTED, !(rule & ONLY_FLOATS) || category == BL_CATEGORY_FLOAT,
          "the operands have type %s; they must be f16, f32 or f64", name);
  return AF_SUCCESS;
}

static bl_dtype result_type(typing rule, bl_dtype dtype) {
  if (rule & GIVES_BOOL) return BL_BOOL;
  if (rule & GIVES_COMPLEX) return bl_af_promote(dtype, BL_C64);
  return rule & GIVES_PART ? part_type(dtype) : dtype;
}

// `names` has one for each of the handles.
static af_err apply(bl_af_call *call, bl_af_recipe recipe, typing rule, af_array *out,
                    const char *const names[BL_AF_MOST_OPERANDS], const af_array handles[]) {
  bl_tensor shape;
  for (int i = 0; i < BL_AF_MOST_OPERANDS && names[i]; i++) {
    TRY(bl_af_add_operand(call, &recipe, handles[i], names[i]));
    const bl_tensor *view = &recipe.operands[i].view, before = i == 0 ? *view : shape;
    REQUIRE(AF_ERR_SIZE,
            bl_af_common_shape(&before, view, &shape) &&
                (rule & STRETCHES || bl_tensor_same_shape(&before, view)),
            "%s has dims %s and %s has dims %s; %s", names[0], DIMS(&before), names[i], DIMS(view),
            rule & STRETCHES ? "each must be equal or 1" : "outside a batch they must be equal");
    recipe.dtype = i == 0 ? view->dtype : bl_af_promote(recipe.dtype, view->dtype);
  }
  // As in ArrayFire, an empty array has any type that is wanted.
  if (bl_tensor_count(&shape) > 0) TRY(check_type(call, rule, recipe.dtype));
  if (rule & IN_FLOATS && bl_dtype_category(recipe.dtype) < BL_CATEGORY_FLOAT) {
    recipe.dtype = BL_F32;
  }
  return bl_af_defer(call, &recipe, result_type(rule, recipe.dtype), &shape, out);
}

#define NAMES(...) ((const char *const[BL_AF_MOST_OPERANDS]){__VA_ARGS__})

#define UNARY(name, rule, formula, operation)                                                     \
  af_err af_##name(af_array *out, af_array in) {                                                  \
    BEGIN();                                                                                      \
    return apply(call, (bl_af_recipe){.steps = formula, .expression = BL_EXPR_##operation}, rule, \
                 out, NAMES("in"), &in);                                                          \
  }

#define BINARY(name, rule, formula, operation)                                              \
  af_err af_##name(af_array *out, af_array lhs, af_array rhs, bool batch) {                 \
    BEGIN();                                                                                \
    return apply(call, (bl_af_recipe){.steps = formula, .expression = BL_EXPR_##operation}, \
                 (rule) | batch * STRETCHES, out, NAMES("lhs", "rhs"),                      \
                 (const af_array[]){lhs, rhs});                                             \
  }

BINARY(add, STRETCHES, arithmetic, ADD)
BINARY(sub, STRETCHES, arithmetic, SUB)
BINARY(mul, STRETCHES, arithmetic, MUL)
BINARY(div, STRETCHES, arithmetic, DIV)
BINARY(minof, STRETCHES, extreme, MIN)
BINARY(maxof, STRETCHES, extreme, MAX)
BINARY(mod, ONLY_REALS, arithmetic, FMOD)
BINARY(rem, ONLY_REALS, nearest_remainder, NEAREST_REMAINDER)
BINARY(pow, PLAIN, power, POW)
BINARY(root, PLAIN, root, POW)
BINARY(atan2, ONLY_FLOATS, function, ATAN2)
BINARY(hypot, ONLY_FLOATS, function, MAGNITUDE)
BINARY(cplx2, ONLY_REALS | GIVES_COMPLEX, pair, COPY)

BINARY(eq, GIVES_BOOL, test, EQ)
BINARY(neq, GIVES_BOOL, test, NE)
BINARY(lt, GIVES_BOOL, test, LT)
BINARY(le, GIVES_BOOL, test, LE)
BINARY(gt, GIVES_BOOL, test, GT)
BINARY(ge, GIVES_BOOL, test, GE)
BINARY(and, GIVES_BOOL, test, AND)
BINARY(or, GIVES_BOOL, test, OR)
UNARY(not, GIVES_BOOL, test_with_zero, EQ)
UNARY(iszero, GIVES_BOOL, test_with_zero, EQ)
UNARY(isnan, GIVES_BOOL, test_with_itself, NE)
UNARY(isinf, GIVES_BOOL, test_either_part, IS_INF)

BINARY(bitand, ONLY_INTEGERS, function, BIT_AND)
BINARY(bitor, ONLY_INTEGERS, function, BIT_OR)
BINARY(bitxor, ONLY_INTEGERS, function, BIT_XOR)
BINARY(bitshiftl, ONLY_INTEGERS, bit_shift, SHIFT_LEFT)
BINARY(bitshiftr, ONLY_INTEGERS, bit_shift, SHIFT_RIGHT)
UNARY(bitnot, ONLY_INTEGERS, function, BIT_NOT)

UNARY(abs, IN_FLOATS | GIVES_PART, magnitude, ABS)
UNARY(arg, GIVES_PART, argument, ATAN2)
UNARY(real, GIVES_PART, conversion, COPY)
UNARY(imag, GIVES_PART, imaginary_part, COPY)
UNARY(conjg, PLAIN, conjugate, COPY)
UNARY(cplx, ONLY_REALS | GIVES_COMPLEX, conversion, COPY)
UNARY(pow2, PLAIN, power_of_two, POW)

UNARY(sign, REAL_FUNCTION, sign_bit, COPY_SIGN)
UNARY(round, REAL_FUNCTION, function, ROUND_AWAY)
UNARY(trunc, REAL_FUNCTION, function, TRUNC)
UNARY(floor, REAL_FUNCTION, function, FLOOR)
UNARY(ceil, REAL_FUNCTION, function, CEIL)
UNARY(sigmoid, REAL_FUNCTION, function, SIGMOID)
UNARY(expm1, REAL_FUNCTION, function, EXPM1)
UNARY(erf, REAL_FUNCTION, function, ERF)
UNARY(erfc, REAL_FUNCTION, function, ERFC)
UNARY(log1p, REAL_FUNCTION, function, LOG1P)
UNARY(log2, REAL_FUNCTION, function, LOG2)
UNARY(log10, REAL_FUNCTION, function, LOG10)
UNARY(rsqrt, REAL_FUNCTION, function, RSQRT)
UNARY(cbrt, REAL_FUNCTION, function, CUBE_ROOT)
UNARY(tgamma, REAL_FUNCTION, function, GAMMA)
UNARY(lgamma, REAL_FUNCTION, function, LOG_GAMMA)
UNARY(factorial, REAL_FUNCTION, factorial, GAMMA)

UNARY(exp, IN_FLOATS, function, EXP)
UNARY(log, IN_FLOATS, function, LOG)
UNARY(sqrt, IN_FLOATS, function, SQRT)
UNARY(sin, IN_FLOATS, function, SIN)
UNARY(cos, IN_FLOATS, function, COS)
UNARY(tan, IN_FLOATS, function, TAN)
UNARY(asin, IN_FLOATS, function, ASIN)
UNARY(acos, IN_FLOATS, function, ACOS)
UNARY(atan, IN_FLOATS, function, ATAN)
UNARY(sinh, IN_FLOATS, function, SINH)
UNARY(cosh, IN_FLOATS, function, COSH)
UNARY(tanh, IN_FLOATS, function, TANH)
UNARY(asinh, IN_FLOATS, function, ASINH)
UNARY(acosh, IN_FLOATS, function, ACOSH)
UNARY(atanh, IN_FLOATS, function, ATANH)

af_err af_clamp(af_array *out, af_array in, af_array lo, af_array hi, bool batch) {
  BEGIN();
  bl_af_array *low = NULL, *high = NULL;
  TRY(bl_af_find(call, lo, "lo", &low));
  TRY(bl_af_find(call, hi, "hi", &high));
  REQUIRE(AF_ERR_SIZE, bl_tensor_same_shape(&low->view, &high->view),
          "lo has dims %s and hi has dims %s; they must be equal", DIMS(&low->view),
          DIMS(&high->view));
  REQUIRE(AF_ERR_DIFF_TYPE, low->view.dtype == high->view.dtype,
          "lo has type %s and hi has type %s; they must be the same",
          bl_af_type_name(low->view.dtype), bl_af_type_name(high->view.dtype));
  return apply(call, (bl_af_recipe){.steps = clamp}, batch ? STRETCHES : PLAIN, out,
               NAMES("in", "lo", "hi"), (const af_array[]){in, lo, hi});
}

af_err af_cast(af_array *out, af_array in, af_dtype type) {
  BEGIN();
  bl_af_recipe recipe = {.steps = conversion};
  TRY(bl_af_add_operand(call, &recipe, in, "in"));
  const bl_tensor *source = &recipe.operands[0].view;
  bl_dtype dtype = recipe.dtype = source->dtype;
  TRY(bl_af_read_type(call, type, &dtype));
  TRY(bl_af_check_conversion(call, source, dtype));
  if (source->dtype == dtype) return bl_af_retain(call, in, out);
  if (source->source != BL_CONSTANT) return bl_af_defer(call, &recipe, dtype, source, out);
  return bl_af_give_uniform(call, source, dtype, source, out);
}
