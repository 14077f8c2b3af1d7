// Each function is a formula over the parts. Those for the inverse functions are Kahan's, from
// "Branch Cuts for Complex Elementary Functions", which lose no accuracy near 0 or the cuts.
#include "ops/elementwise/helpers/complex_functions.h"

#include <math.h>

#include "ops/common/terms.h"
#include "ops/elementwise/helpers/complex.h"

// x + iy.
typedef struct {
  bl_tensor x, y;
} number;

// The macros of terms.h take these two from the scope, and so does CALL.
#define SCOPE bl_plan *plan, bl_dtype dtype
#define CALL(function, ...) function(plan, dtype, __VA_ARGS__)

#define ZERO BL_REAL(0)
#define ONE BL_REAL(1)

static number parts_of(const bl_tensor *z) { return (number){bl_part(z, 0), bl_part(z, 1)}; }

static void store(bl_plan *plan, const bl_tensor *out, number z) {
  const number to = parts_of(out);
  bl_copy(plan, &to.x, &z.x);
  bl_copy(plan, &to.y, &z.y);
}

static bl_tensor new_complex(SCOPE, const bl_tensor *const parts[], int count) {
  bl_tensor shape = bl_integer(0);
  bl_check_common_shape(count, parts, &shape);
  return bl_plan_temporary(plan, dtype == BL_F64 ? BL_C128 : BL_C64, &shape);
}

static number quotient(SCOPE, number a, number b) {
  const bl_tensor top = CALL(new_complex, BL_INPUTS(&a.x, &a.y), 2);
  const bl_tensor bottom = CALL(new_complex, BL_INPUTS(&b.x, &b.y), 2);
  const bl_tensor result = CALL(new_complex, BL_INPUTS(&top, &bottom), 2);
  store(plan, &top, a);
  store(plan, &bottom, b);
  bl_complex_arithmetic(plan, BL_EXPR_DIV, &result, &top, &bottom);
  return parts_of(&result);
}

static number product(SCOPE, number a, number b) {
  return (number){*BL_TERM(SUB, BL_TERM(MUL, &a.x, &b.x), BL_TERM(MUL, &a.y, &b.y)),
                  *BL_TERM(ADD, BL_TERM(MUL, &a.x, &b.y), BL_TERM(MUL, &a.y, &b.x))};
}

static number times(SCOPE, number z, const bl_tensor *factor) {
  return (number){*BL_TERM(MUL, &z.x, factor), *BL_TERM(MUL, &z.y, factor)};
}

static number scaled(SCOPE, number z, double factor) { return CALL(times, z, BL_REAL(factor)); }

static number plus(SCOPE, number z, double real) {
  return (number){*BL_TERM(ADD, &z.x, BL_REAL(real)), z.y};
}

static number conjugate(SCOPE, number z) { return (number){z.x, *BL_TERM(NEG, &z.y)}; }

static number chosen(SCOPE, const bl_tensor *condition, number yes, number no) {
  return (number){*BL_TERM(WHERE, &yes.x, &no.x, condition),
                  *BL_TERM(WHERE, &yes.y, &no.y, condition)};
}

static bl_tensor is_nonzero(SCOPE, number z) { return *BL_TERM(OR, &z.x, &z.y); }

// `magnitude` with the sign of `sign`, even if that is a zero.
static bl_tensor with_sign(SCOPE, const bl_tensor *magnitude, const bl_tensor *sign) {
  const bl_tensor *is_negative = BL_TERM(LT, BL_TERM(ATAN2, sign, BL_REAL(-1)), ZERO);
  return *BL_TERM(WHERE, BL_TERM(NEG, magnitude), magnitude, is_negative);
}

// A product that is 0 where `small` is, even if `large` has overflowed.
static bl_tensor damped(SCOPE, const bl_tensor *large, const bl_tensor *small) {
  return *BL_TERM(WHERE, BL_TERM(MUL, large, small), small, small);
}

static bl_tensor larger_part(SCOPE, number z) {
  return *BL_TERM(MAX, BL_TERM(ABS, &z.x), BL_TERM(ABS, &z.y));
}

// A power of 4 that scales z so that its magnitude cannot overflow. It is 1 for most numbers.
static bl_tensor shrinkage(SCOPE, number z) {
  const bl_tensor size = CALL(larger_part, z);
  return *BL_TERM(WHERE, BL_REAL(0x1p-4), ONE, BL_TERM(LT, BL_REAL(0x1p64), &size));
}

// The same, but the magnitude cannot be subnormal either.
static bl_tensor balance(SCOPE, number z) {
  const bl_tensor size = CALL(larger_part, z), other = CALL(shrinkage, z);
  return *BL_TERM(WHERE, BL_REAL(0x1p64), &other, BL_TERM(LT, &size, BL_REAL(0x1p-64)));
}

typedef number function(SCOPE, number z);

static number same(SCOPE, number z) { return CALL(scaled, z, 1); }
static number square(SCOPE, number z) { return CALL(product, z, z); }
static number cube(SCOPE, number z) { return CALL(product, CALL(square, z), z); }

static number reciprocal(SCOPE, number z) { return CALL(quotient, (number){*ONE, *ZERO}, z); }

static number exponential(SCOPE, number z) {
  const bl_tensor *size = BL_TERM(EXP, &z.x);
  return (number){*BL_TERM(MUL, size, BL_TERM(COS, &z.y)), CALL(damped, size, BL_TERM(SIN, &z.y))};
}

// Near the unit circle, the magnitude has rounded away what its logarithm needs.
static number logarithm(SCOPE, number z) {
  const bl_tensor factor = CALL(balance, z), a = CALL(larger_part, z);
  const number w = CALL(times, z, &factor);
  const bl_tensor *far =
      BL_TERM(SUB, BL_TERM(LOG, BL_TERM(MAGNITUDE, &w.x, &w.y)), BL_TERM(LOG, &factor));
  const bl_tensor *b = BL_TERM(MIN, BL_TERM(ABS, &z.x), BL_TERM(ABS, &z.y));
  const bl_tensor *gap = BL_TERM(SUB, &a, ONE), *half = BL_REAL(0.5);
  const bl_tensor *excess = BL_TERM(ADDCMUL, BL_TERM(SQUARE, b), gap, BL_TERM(ADD, &a, ONE));
  const bl_tensor *near = BL_TERM(MUL, BL_TERM(LOG1P, excess), half);
  return (number){*BL_TERM(WHERE, near, far, BL_TERM(LT, BL_TERM(ABS, gap), half)),
                  *BL_TERM(ATAN2, &z.y, &z.x)};
}

static number exponential_2(SCOPE, number z) { return CALL(exponential, CALL(scaled, z, M_LN2)); }
static number logarithm_2(SCOPE, number z) { return CALL(scaled, CALL(logarithm, z), M_LOG2E); }
static number logarithm_10(SCOPE, number z) { return CALL(scaled, CALL(logarithm, z), M_LOG10E); }

// The larger part of the root comes from a sum, and the smaller from that, so nothing cancels.
static number root(SCOPE, number z) {
  const bl_tensor factor = CALL(balance, z);
  const number w = CALL(times, z, &factor);
  const bl_tensor *sum = BL_TERM(ADD, BL_TERM(MAGNITUDE, &w.x, &w.y), BL_TERM(ABS, &w.x));
  const bl_tensor *larger =
      BL_TERM(DIV, BL_TERM(SQRT, BL_TERM(MUL, sum, BL_REAL(0.5))), BL_TERM(SQRT, &factor));
  const bl_tensor *ratio = BL_TERM(DIV, BL_TERM(ABS, &z.y), BL_TERM(ADD, larger, larger));
  const bl_tensor *smaller = BL_TERM(WHERE, ratio, ZERO, larger);
  const number sizes = CALL(chosen, BL_TERM(LT, &z.x, ZERO), (number){*smaller, *larger},
                            (number){*larger, *smaller});
  return (number){sizes.x, CALL(with_sign, &sizes.y, &z.y)};
}

static number reciprocal_root(SCOPE, number z) { return CALL(reciprocal, CALL(root, z)); }

static number hyperbolic_sine(SCOPE, number z) {
  return (number){*BL_TERM(MUL, BL_TERM(SINH, &z.x), BL_TERM(COS, &z.y)),
                  CALL(damped, BL_TERM(COSH, &z.x), BL_TERM(SIN, &z.y))};
}

static number hyperbolic_cosine(SCOPE, number z) {
  return (number){*BL_TERM(MUL, BL_TERM(COSH, &z.x), BL_TERM(COS, &z.y)),
                  CALL(damped, BL_TERM(SINH, &z.x), BL_TERM(SIN, &z.y))};
}

// (tanh x + i tan y) / (1 + i tanh x tan y), in which nothing overflows.
static number hyperbolic_tangent(SCOPE, number z) {
  const bl_tensor *a = BL_TERM(TANH, &z.x), *b = BL_TERM(TAN, &z.y), *ab = BL_TERM(MUL, a, b);
  const bl_tensor *below = BL_TERM(ADDCMUL, ONE, ab, ab);
  return (number){*BL_TERM(DIV, BL_TERM(ADDCMUL, a, ab, b), below),
                  *BL_TERM(DIV, BL_TERM(DIV, b, BL_TERM(SQUARE, BL_TERM(COSH, &z.x))), below)};
}

// For an odd function, swapping the parts before and after it gives its circular twin.
static number swapped(number z) { return (number){z.y, z.x}; }

static number sine(SCOPE, number z) { return swapped(CALL(hyperbolic_sine, swapped(z))); }
static number tangent(SCOPE, number z) { return swapped(CALL(hyperbolic_tangent, swapped(z))); }

static number cosine(SCOPE, number z) {
  return CALL(conjugate, CALL(hyperbolic_cosine, swapped(z)));
}

// asinh(t / factor). A factor other than 1 comes with so large a t that asinh is a logarithm.
static bl_tensor area_of_shrunk(SCOPE, const bl_tensor *t, const bl_tensor *factor) {
  return CALL(with_sign, BL_TERM(SUB, BL_TERM(ASINH, BL_TERM(ABS, t)), BL_TERM(LOG, factor)), t);
}

static number arc_sine(SCOPE, number z) {
  const bl_tensor factor = CALL(shrinkage, z);
  const number a = CALL(root, CALL(plus, CALL(scaled, z, -1), 1));
  const number b = CALL(times, CALL(root, CALL(plus, z, 1)), &factor);
  const number ab = CALL(product, a, b), across = CALL(product, CALL(conjugate, a), b);
  return (number){*BL_TERM(ATAN2, BL_TERM(MUL, &z.x, &factor), &ab.x),
                  CALL(area_of_shrunk, &across.y, &factor)};
}

static number arc_cosine(SCOPE, number z) {
  const number a = CALL(root, CALL(plus, CALL(scaled, z, -1), 1)), b = CALL(root, CALL(plus, z, 1));
  const number across = CALL(product, CALL(conjugate, b), a);
  return (number){*BL_TERM(MUL, BL_TERM(ATAN2, &a.x, &b.x), BL_REAL(2)),
                  *BL_TERM(ASINH, &across.y)};
}

static number area_sine(SCOPE, number z) { return swapped(CALL(arc_sine, swapped(z))); }

static number area_cosine(SCOPE, number z) {
  const bl_tensor factor = CALL(shrinkage, z);
  const number a = CALL(root, CALL(plus, z, -1)), b = CALL(root, CALL(plus, z, 1));
  const number across = CALL(product, CALL(conjugate, a), CALL(times, b, &factor));
  return (number){CALL(area_of_shrunk, &across.x, &factor),
                  *BL_TERM(MUL, BL_TERM(ATAN2, &a.y, &b.x), BL_REAL(2))};
}

// Beside a pole the squares underflow, so there the real part comes from the two distances.
static number area_tangent(SCOPE, number z) {
  const bl_tensor *x = BL_TERM(ABS, &z.x), *gap = BL_TERM(SUB, ONE, x), *sum = BL_TERM(ADD, ONE, x);
  const bl_tensor *yy = BL_TERM(SQUARE, &z.y), *half = BL_REAL(0.5);
  const bl_tensor *ratio = BL_TERM(DIV, x, BL_TERM(ADDCMUL, yy, gap, gap));
  const bl_tensor *far = BL_TERM(MUL, BL_TERM(LOG1P, BL_TERM(MUL, ratio, BL_REAL(4))), half);
  const bl_tensor *near = BL_TERM(SUB, BL_TERM(LOG, BL_TERM(MAGNITUDE, sum, &z.y)),
                                  BL_TERM(LOG, BL_TERM(MAGNITUDE, gap, &z.y)));
  const bl_tensor *twice = BL_TERM(WHERE, near, far, BL_TERM(LT, BL_REAL(4), ratio));
  const bl_tensor *angle =
      BL_TERM(ATAN2, &z.y, BL_TERM(MUL, BL_TERM(SUB, BL_TERM(MUL, gap, sum), yy), half));
  return (number){CALL(with_sign, BL_TERM(MUL, twice, half), &z.x), *BL_TERM(MUL, angle, half)};
}

static number arc_tangent(SCOPE, number z) { return swapped(CALL(area_tangent, swapped(z))); }

// 1 / (1 + exp(-z)), or exp(z) / (1 + exp(z)) where that would overflow.
static number sigmoid(SCOPE, number z) {
  const bl_tensor *is_left = BL_TERM(LT, &z.x, ZERO);
  const number small = CALL(exponential, CALL(chosen, is_left, z, CALL(scaled, z, -1)));
  return CALL(quotient, CALL(chosen, is_left, small, (number){*ONE, *ZERO}), CALL(plus, small, 1));
}

static number sinc(SCOPE, number z) {
  const number angle = CALL(scaled, z, M_PI);
  const bl_tensor is_defined = CALL(is_nonzero, z);
  return CALL(chosen, &is_defined, CALL(quotient, CALL(sine, angle), angle), (number){*ONE, *ZERO});
}

static function *const FUNCTIONS[] = {
    [BL_EXPR_COPY] = same,
    [BL_EXPR_SQUARE] = square,
    [BL_EXPR_CUBE] = cube,
    [BL_EXPR_RECIPROCAL] = reciprocal,
    [BL_EXPR_SQRT] = root,
    [BL_EXPR_RSQRT] = reciprocal_root,
    [BL_EXPR_EXP] = exponential,
    [BL_EXPR_EXP2] = exponential_2,
    [BL_EXPR_LOG] = logarithm,
    [BL_EXPR_LOG2] = logarithm_2,
    [BL_EXPR_LOG10] = logarithm_10,
    [BL_EXPR_SIN] = sine,
    [BL_EXPR_COS] = cosine,
    [BL_EXPR_TAN] = tangent,
    [BL_EXPR_ASIN] = arc_sine,
    [BL_EXPR_ACOS] = arc_cosine,
    [BL_EXPR_ATAN] = arc_tangent,
    [BL_EXPR_SINH] = hyperbolic_sine,
    [BL_EXPR_COSH] = hyperbolic_cosine,
    [BL_EXPR_TANH] = hyperbolic_tangent,
    [BL_EXPR_ASINH] = area_sine,
    [BL_EXPR_ACOSH] = area_cosine,
    [BL_EXPR_ATANH] = area_tangent,
    [BL_EXPR_SINC] = sinc,
    [BL_EXPR_SIGMOID] = sigmoid,
};

// exp(w log z). A base of 0 has no logarithm, and gives what the real part of w would.
static number power(SCOPE, number z, number w) {
  const number general = CALL(exponential, CALL(product, w, CALL(logarithm, z)));
  const bl_tensor is_defined = CALL(is_nonzero, z);
  return CALL(chosen, &is_defined, general, (number){*BL_TERM(POW, ZERO, &w.x), *ZERO});
}

// PyTorch's gradients carry the conjugate of the derivative.
static number sigmoid_gradient(SCOPE, number dy, number y) {
  const number slope = CALL(product, y, CALL(plus, CALL(scaled, y, -1), 1));
  return CALL(product, dy, CALL(conjugate, slope));
}

static void map_test(bl_plan *plan, bl_expression test, bl_dtype dtype, const bl_tensor *out,
                     const bl_tensor *a, const bl_tensor *b) {
  const bl_tensor result = bl_plan_temporary(plan, BL_BOOL, out);
  if (test == BL_EXPR_EQ || test == BL_EXPR_NE) {
    bl_complex_test(plan, test, dtype, &result, a, b);
  } else {
    const bl_tensor first = bl_converted(plan, a, BL_BOOL), second = bl_converted(plan, b, BL_BOOL);
    bl_map(plan, test, BL_BOOL, &result, BL_INPUTS(&first, &second));
  }
  bl_copy(plan, out, &result);
}

// `out` is complex, and overlaps no input.
static bl_status map_apart(bl_plan *plan, bl_expression expression, const bl_tensor *out,
                           const bl_tensor *const inputs[]) {
  const bl_dtype dtype = bl_part(out, 0).dtype;
  const number z = parts_of(inputs[0]);
  const bool is_sum = expression == BL_EXPR_ADD || expression == BL_EXPR_SUB;
  if (expression == BL_EXPR_MUL || expression == BL_EXPR_DIV) {
    bl_complex_arithmetic(plan, expression, out, inputs[0], inputs[1]);
  } else if (is_sum && inputs[2] && bl_dtype_is_complex(inputs[2]->dtype)) {
    const bl_tensor term = bl_plan_temporary(plan, out->dtype, inputs[1]);
    bl_complex_arithmetic(plan, BL_EXPR_MUL, &term, inputs[1], inputs[2]);
    bl_complex_arithmetic(plan, expression, out, inputs[0], &term);
  } else if (is_sum || expression == BL_EXPR_NEG) {
    bl_complex_linear(plan, expression, out, inputs);
  } else if (expression == BL_EXPR_SIGN) {
    bl_complex_direction(plan, out, inputs[0]);
  } else if (expression == BL_EXPR_POW) {
    store(plan, out, CALL(power, z, parts_of(inputs[1])));
  } else if (expression == BL_EXPR_SIGMOID_GRAD) {
    store(plan, out, CALL(sigmoid_gradient, z, parts_of(inputs[1])));
  } else {
    BL_REQUIRE((int)expression < BL_COUNT(FUNCTIONS) && FUNCTIONS[expression],
               "the operands combine to %s; for this operation they must be real",
               bl_dtype_name(out->dtype));
    store(plan, out, CALL(FUNCTIONS[expression], z));
  }
  return BL_OK;
}

bl_status bl_complex_map(bl_plan *plan, bl_expression expression, bl_dtype dtype,
                         const bl_tensor *out, const bl_tensor *const inputs[]) {
  if (expression == BL_EXPR_EQ || expression == BL_EXPR_NE || expression == BL_EXPR_AND ||
      expression == BL_EXPR_OR || expression == BL_EXPR_XOR) {
    map_test(plan, expression, dtype, out, inputs[0], inputs[1]);
    return BL_OK;
  }
  // In place, the real part would be written before the imaginary one has read it.
  const bool direct = out->dtype == dtype && out->buffer != inputs[0]->buffer;
  const bl_tensor result = direct ? *out : bl_plan_temporary(plan, dtype, out);
  BL_TRY(map_apart(plan, expression, &result, inputs));
  if (!direct) bl_copy(plan, out, &result);
  return BL_OK;
}
