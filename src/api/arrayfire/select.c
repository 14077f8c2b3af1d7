// select and replace: `a` where `cond` is true, and `b` elsewhere.
#include "api/arrayfire/array.h"

// One side of a choice: an array, or else a scalar that takes the other side's type.
typedef struct {
  af_array handle;
  bool is_scalar;
  bl_tensor tensor;
} side;

typedef struct {
  bl_tensor cond, a, b;
  bl_dtype dtype;
} choice;

static side array_side(af_array handle) { return (side){.handle = handle}; }

static side scalar_side(bl_dtype dtype, const void *value) {
  const bl_tensor one = bl_af_column(1), constant = bl_constant_load("a scalar", dtype, value);
  return (side){.is_scalar = true, .tensor = bl_broadcast(&constant, &one)};
}

static af_err read_choice(bl_af_call *call, af_array cond, side a, side b, choice *out) {
  TRY(bl_af_input(call, cond, "cond", &out->cond));
  if (!a.is_scalar) TRY(bl_af_input(call, a.handle, "a", &a.tensor));
  if (!b.is_scalar) TRY(bl_af_input(call, b.handle, "b", &b.tensor));
  REQUIRE(AF_ERR_ARG, out->cond.dtype == BL_BOOL, "cond has type %s; it must be b8",
          bl_af_type_name(out->cond.dtype));
  REQUIRE(AF_ERR_ARG, a.is_scalar || b.is_scalar || a.tensor.dtype == b.tensor.dtype,
          "a has type %s and b has type %s; they must be the same", bl_af_type_name(a.tensor.dtype),
          bl_af_type_name(b.tensor.dtype));
  out->a = a.tensor;
  out->b = b.tensor;
  out->dtype = a.is_scalar ? b.tensor.dtype : a.tensor.dtype;
  return AF_SUCCESS;
}

static void choose(bl_plan *plan, const bl_tensor *out, const choice *from) {
  bl_tensor inputs[] = {from->cond, from->a, from->b};
  for (int i = 0; i < BL_COUNT(inputs); i++) {
    const bl_tensor numbers = bl_af_numbers(&inputs[i]);
    inputs[i] = bl_af_operand(&numbers);
  }
  const bl_tensor to = bl_af_numbers(out);
  bl_where(plan, to.dtype, &to, &inputs[0], &inputs[1], &inputs[2]);
}

static af_err select_new(bl_af_call *call, af_array *out, af_array cond, side a, side b) {
  choice from;
  bl_tensor shape, result;
  TRY(read_choice(call, cond, a, b, &from));
  REQUIRE(AF_ERR_SIZE,
          bl_af_common_shape(&from.a, &from.b, &shape) &&
              bl_af_common_shape(&shape, &from.cond, &shape),
          "cond, a and b have dims %s, %s and %s; each must be equal or 1", DIMS(&from.cond),
          DIMS(&from.a), DIMS(&from.b));
  TRY(bl_af_output(call, from.dtype, &shape, &result));
  choose(call->plan, &result, &from);
  return bl_af_give(call, &result, out);
}

static af_err replace(bl_af_call *call, af_array a, af_array cond, side b) {
  choice from;
  bl_af_array *array = NULL;
  TRY(bl_af_find(call, a, "a", &array));
  TRY(read_choice(call, cond, array_side(a), b, &from));
  REQUIRE(AF_ERR_SIZE, !b.is_scalar || bl_tensor_same_shape(&from.cond, &from.a),
          "a has dims %s and cond has dims %s; they must be equal", DIMS(&from.a),
          DIMS(&from.cond));
  REQUIRE(AF_ERR_SIZE,
          bl_tensor_broadcasts_to(&from.cond, &from.a) && bl_tensor_broadcasts_to(&from.b, &from.a),
          "a, cond and b have dims %s, %s and %s; each must be that of a, or 1", DIMS(&from.a),
          DIMS(&from.cond), DIMS(&from.b));
  bl_tensor result;
  if (!bl_af_in_place(call, array, &result)) {
    TRY(bl_af_output(call, from.dtype, &from.a, &result));
  }
  choose(call->plan, &result, &from);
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
