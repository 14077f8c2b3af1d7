#include "ops/elementwise/elementwise.h"

#include <math.h>

#include "ops/elementwise/helpers/complex.h"
#include "ops/elementwise/helpers/complex_functions.h"

static bool has_fractions(bl_dtype dtype) {
  return bl_dtype_is_float(dtype) || bl_dtype_is_complex(dtype);
}

static bl_status check_parameter(const bl_tensor *parameter, bl_dtype dtype) {
  BL_REQUIRE(!bl_dtype_is_complex(parameter->dtype) || bl_dtype_is_complex(dtype),
             "%s has dtype %s, but the result is %s; it must be real", parameter->name,
             bl_dtype_name(parameter->dtype), bl_dtype_name(dtype));
  if (has_fractions(dtype) || !bl_dtype_is_float(parameter->dtype)) return BL_OK;
  BL_REQUIRE(isfinite(parameter->real) && parameter->real == trunc(parameter->real),
             "%s is %g, but the result is %s; it must be a whole number", parameter->name,
             parameter->real, bl_dtype_name(dtype));
  return BL_OK;
}

static bl_status check_map(bl_expression expression, const bl_tensor *out,
                           const bl_tensor *const inputs[], bl_dtype *out_dtype) {
  const bl_expression_traits *traits = &BL_EXPRESSIONS[expression];
  bl_dtype dtype = BL_BOOL;
  BL_TRY(bl_check_common_dtype(traits->operands, inputs, &dtype));
  if (traits->kind == BL_KIND_FLOAT && !has_fractions(dtype)) {
    dtype = out->dtype == BL_F64 ? BL_F64 : BL_F32;
  }
  BL_REQUIRE(traits->kind != BL_KIND_INTEGER || !bl_dtype_is_float(dtype),
             "the operands combine to %s; they must be integers or bool", bl_dtype_name(dtype));
  for (int i = traits->operands; i < traits->inputs; i++) BL_TRY(check_parameter(inputs[i], dtype));
  if (traits->kind != BL_KIND_TEST) BL_TRY(bl_check_holds(out, dtype));

  bl_tensor shape;
  BL_TRY(bl_check_common_shape(traits->operands, inputs, &shape));
  *out_dtype = dtype;
  return bl_check_shape(out, &shape);
}

// A scalar is compared as a value of the promoted type. An integer outside that type's range lies
// on the same side of every element, as -1 or 1 does of 0.
static void test_scalar(bl_plan *plan, bl_expression expression, bl_dtype dtype,
                        const bl_tensor *out, const bl_tensor *self, const bl_tensor *scalar) {
  const int side = bl_constant_outside(scalar, dtype);
  if (side != 0) {
    const bl_tensor zero = bl_integer(0), sign = bl_integer(side);
    bl_map(plan, expression, BL_I8, out, BL_INPUTS(&zero, &sign));
  } else if (bl_dtype_arithmetic(dtype) == dtype) {
    bl_map(plan, expression, dtype, out, BL_INPUTS(self, scalar));
  } else {
    const bl_tensor rounded = bl_constant_cast(scalar, dtype);
    bl_map(plan, expression, dtype, out, BL_INPUTS(self, &rounded));
  }
}

static bl_status map_magnitude(bl_plan *plan, const bl_tensor *out, const bl_tensor *self) {
  BL_TRY(bl_check_shape(out, self));
  BL_REQUIRE(bl_dtype_is_float(out->dtype),
             "%s has dtype %s; a magnitude needs a real floating-point type", out->name,
             bl_dtype_name(out->dtype));
  bl_complex_magnitude(plan, out, self);
  return BL_OK;
}

bl_status bl_op_map(bl_plan *plan, bl_expression expression, const bl_tensor *out,
                    const bl_tensor *const inputs[]) {
  if (expression == BL_EXPR_ABS && bl_dtype_is_complex(inputs[0]->dtype)) {
    return map_magnitude(plan, out, inputs[0]);
  }
  bl_dtype dtype = BL_BOOL;
  BL_TRY(check_map(expression, out, inputs, &dtype));
  if (bl_dtype_is_complex(dtype)) return bl_complex_map(plan, expression, dtype, out, inputs);
  const bl_expression_traits *traits = &BL_EXPRESSIONS[expression];
  if (traits->kind == BL_KIND_TEST && traits->operands == 2 && inputs[1]->source == BL_CONSTANT) {
    test_scalar(plan, expression, dtype, out, inputs[0], inputs[1]);
    return BL_OK;
  }
  if (traits->inputs == traits->operands || bl_dtype_is_float(dtype)) {
    bl_map(plan, expression, dtype, out, inputs);
    return BL_OK;
  }
  // A whole float parameter wraps, as an integer one does; converted directly, it would saturate.
  bl_tensor parameters[BL_MAX_INPUTS];
  const bl_tensor *converted[BL_MAX_INPUTS] = {NULL};
  for (int i = 0; i < traits->inputs; i++) {
    converted[i] = inputs[i];
    if (i < traits->operands || !bl_dtype_is_float(inputs[i]->dtype)) continue;
    parameters[i] = bl_constant_cast(inputs[i], BL_I64);
    converted[i] = &parameters[i];
  }
  bl_map(plan, expression, dtype, out, converted);
  return BL_OK;
}

bl_status bl_op_bitwise_not(bl_plan *plan, const bl_tensor *self, const bl_tensor *out) {
  return bl_op_map(plan, self->dtype == BL_BOOL ? BL_EXPR_NOT : BL_EXPR_BIT_NOT, out,
                   BL_INPUTS(self));
}

// An integer bound beyond the type's range must not wrap into it.
static bl_tensor saturated(const bl_tensor *bound, bl_dtype dtype) {
  const int side = bound->source == BL_CONSTANT ? bl_constant_outside(bound, dtype) : 0;
  return side == 0 ? *bound : side < 0 ? bl_lowest(dtype) : bl_highest(dtype);
}

bl_status bl_op_clamp(bl_plan *plan, const bl_tensor *self, const bl_tensor *low,
                      const bl_tensor *high, const bl_tensor *out) {
  if (!low && !high) {
    return BL_FAIL(BL_NULL_ARGUMENT,
                   "clipValueMin and clipValueMax are both null; give at least one");
  }
  const bl_expression expression = !high ? BL_EXPR_MAX : !low ? BL_EXPR_MIN : BL_EXPR_CLAMP;
  const bl_tensor *first = low ? low : high, *second = high ? high : low;
  bl_dtype dtype = BL_BOOL;
  BL_TRY(check_map(expression, out, BL_INPUTS(self, first, second), &dtype));
  const bl_tensor bounds[] = {saturated(first, dtype), saturated(second, dtype)};
  bl_map(plan, expression, dtype, out, BL_INPUTS(self, &bounds[0], &bounds[1]));
  return BL_OK;
}

bl_status bl_op_subtract_from(bl_plan *plan, const bl_tensor *self, const bl_tensor *scalar,
                              const bl_tensor *alpha, const bl_tensor *out) {
  const bool is_real = bl_dtype_is_float(self->dtype) && !bl_dtype_is_complex(scalar->dtype);
  bl_tensor rounded = is_real ? bl_constant_cast(scalar, self->dtype) : *scalar;
  rounded.name = scalar->name;
  return bl_op_map(plan, BL_EXPR_SUB, out, BL_INPUTS(&rounded, self, alpha));
}

bl_status bl_op_divide(bl_plan *plan, const bl_tensor *self, const bl_tensor *other, int mode,
                       const bl_tensor *out) {
  static const bl_expression MODES[] = {BL_EXPR_DIV, BL_EXPR_DIV_TRUNC, BL_EXPR_DIV_FLOOR};
  BL_TRY(bl_check_range("mode", mode, 0, BL_COUNT(MODES) - 1));
  return bl_op_map(plan, MODES[mode], out, BL_INPUTS(self, other));
}

bl_status bl_op_power(bl_plan *plan, const bl_tensor *self, const bl_tensor *exponent,
                      const bl_tensor *out) {
  static const struct {
    double exponent;
    bl_expression expression;
  } SHORTCUTS[] = {{1, BL_EXPR_COPY},   {2, BL_EXPR_SQUARE},   {3, BL_EXPR_CUBE},
                   {0.5, BL_EXPR_SQRT}, {-0.5, BL_EXPR_RSQRT}, {-1, BL_EXPR_RECIPROCAL}};
  bl_dtype dtype = BL_BOOL;
  BL_TRY(check_map(BL_EXPR_POW, out, BL_INPUTS(self, exponent), &dtype));
  bl_expression expression = BL_EXPR_POW;
  const bool has_shortcuts = has_fractions(dtype) && !bl_dtype_is_complex(exponent->dtype);
  for (int i = 0; i < BL_COUNT(SHORTCUTS) && has_shortcuts; i++) {
    if (bl_constant_value(exponent) == SHORTCUTS[i].exponent) expression = SHORTCUTS[i].expression;
  }
  if (bl_dtype_is_complex(dtype)) {
    return bl_complex_map(plan, expression, dtype, out, BL_INPUTS(self, exponent));
  }
  bl_map(plan, expression, dtype, out, BL_INPUTS(self, exponent));
  return BL_OK;
}
