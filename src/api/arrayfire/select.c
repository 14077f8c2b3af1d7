// select and replace: `a` where `cond` is true, and `b` elsewhere.
#include "api/arrayfire/lazy.h"

// One side of a choice: an array, or else a scalar that takes the other side's type.
typedef struct {
  af_array handle;
  bool is_scalar;
  bl_tensor tensor;
} side;

enum { COND, A, B };

static side array_side(af_array handle) { return (side){.handle = handle}; }

static side scalar_side(bl_dtype dtype, const void *value) {
  const bl_tensor one = bl_af_column(1), constant = bl_constant_load("a scalar", dtype, value);
  return (side){.is_scalar = true, .tensor = bl_broadcast(&constant, &one)};
}

// The operands come in the order of COND, A and B.
static BL_AF_STEPS(choose) {
  const bl_tensor to = bl_af_numbers(out), condition = bl_part(a, 0);
  bl_where(plan, dtype, &to, &condition, b, c);
}

static af_err add_side(bl_af_call *call, bl_af_recipe *recipe, side given, const char *name) {
  if (!given.is_scalar) return bl_af_add_operand(call, recipe, given.handle, name);
  recipe->operands[recipe->operand_count++] = (bl_af_value){NULL, given.tensor};
  recipe->operands[recipe->operand_count - 1].view.name = name;
  return AF_SUCCESS;
}

#define VIEW(operand) (&recipe->operands[operand].view)

static af_err read_choice(bl_af_call *call, af_array cond, side a, side b, bl_af_recipe *recipe) {
  TRY(bl_af_add_operand(call, recipe, cond, "cond"));
  TRY(add_side(call, recipe, a, "a"));
  TRY(add_side(call, recipe, b, "b"));
  REQUIRE(AF_ERR_ARG, VIEW(COND)->dtype == BL_BOOL || bl_tensor_count(VIEW(COND)) == 0,
          "cond has type %s; it must be b8", bl_af_type_name(VIEW(COND)->dtype));
  REQUIRE(AF_ERR_ARG, a.is_scalar || b.is_scalar || VIEW(A)->dtype == VIEW(B)->dtype,
          "a has type %s and b has type %s; they must be the same", bl_af_type_name(VIEW(A)->dtype),
          bl_af_type_name(VIEW(B)->dtype));
  recipe->dtype = VIEW(a.is_scalar ? B : A)->dtype;
  return AF_SUCCESS;
}

static af_err select_new(bl_af_call *call, af_array *out, af_array cond, side a, side b) {
  bl_af_recipe *recipe = &(bl_af_recipe){.steps = choose};
  bl_tensor shape;
  TRY(read_choice(call, cond, a, b, recipe));
  REQUIRE(AF_ERR_SIZE,
          bl_af_common_shape(VIEW(A), VIEW(B), &shape) &&
              bl_af_common_shape(&shape, VIEW(COND), &shape),
          "cond, a and b have dims %s, %s and %s; each must be equal or 1", DIMS(VIEW(COND)),
          DIMS(VIEW(A)), DIMS(VIEW(B)));
  return bl_af_defer(call, recipe, recipe->dtype, &shape, out);
}

// It is not lazy, so that it can work in place.
static af_err replace(bl_af_call *call, af_array a, af_array cond, side b) {
  bl_af_recipe *recipe = &(bl_af_recipe){.steps = choose};
  bl_af_array *array = NULL;
  TRY(bl_af_find(call, a, "a", &array));
  TRY(read_choice(call, cond, array_side(a), b, recipe));
  REQUIRE(AF_ERR_SIZE, !b.is_scalar || bl_tensor_same_shape(VIEW(COND), VIEW(A)),
          "a has dims %s and cond has dims %s; they must be equal", DIMS(VIEW(A)),
          DIMS(VIEW(COND)));
  REQUIRE(AF_ERR_SIZE,
          bl_tensor_broadcasts_to(VIEW(COND), VIEW(A)) && bl_tensor_broadcasts_to(VIEW(B), VIEW(A)),
          "a, cond and b have dims %s, %s and %s; each must be that of a, or 1", DIMS(VIEW(A)),
          DIMS(VIEW(COND)), DIMS(VIEW(B)));
  bl_tensor inputs[] = {[B] = b.tensor}, result;
  TRY(bl_af_input(call, cond, "cond", &inputs[COND]));
  TRY(bl_af_input(call, a, "a", &inputs[A]));
  if (!b.is_scalar) TRY(bl_af_input(call, b.handle, "b", &inputs[B]));
  if (!bl_af_in_place(call, array, &result)) {
    TRY(bl_af_output(call, recipe->dtype, &inputs[A], &result));
  }
  bl_af_add_steps(call->plan, recipe, &result, inputs);
  return bl_af_update(call, &result, array);
}

af_err af_select(af_array *out, af_array cond, af_array a, af_array b) {
  BEGIN();
  return select_new(call, out, cond, array_side(a), array_side(b));
}

af_err af_replace(af_array a, af_array cond, af_array b) {
  BEGIN();
  return replace(call, a, cond, array_side(b));
}

#define SCALAR_FORMS(suffix, type, dtype)                                               \
  af_err af_select_scalar_l##suffix(af_array *out, af_array cond, type a, af_array b) { \
    BEGIN();                                                                            \
    return select_new(call, out, cond, scalar_side(dtype, &a), array_side(b));          \
  }                                                                                     \
  af_err af_select_scalar_r##suffix(af_array *out, af_array cond, af_array a, type b) { \
    BEGIN();                                                                            \
    return select_new(call, out, cond, array_side(a), scalar_side(dtype, &b));          \
  }                                                                                     \
  af_err af_replace_scalar##suffix(af_array a, af_array cond, type b) {                 \
    BEGIN();                                                                            \
    return replace(call, a, cond, scalar_side(dtype, &b));                              \
  }

SCALAR_FORMS(, double, BL_F64)
SCALAR_FORMS(_long, intl, BL_I64)
SCALAR_FORMS(_ulong, uintl, BL_U64)
