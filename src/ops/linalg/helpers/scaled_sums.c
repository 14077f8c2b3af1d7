#include "ops/linalg/helpers/scaled_sums.h"

#include "ops/common/terms.h"
#include "ops/elementwise/helpers/quantisation.h"

bl_status bl_check_integer_scaling(const bl_sum_scaling *scaling, const bl_tensor *out) {
  const bl_tensor *bias = scaling->bias;
  BL_REQUIRE(out->dtype != BL_U8, "%s has dtype uint8; it must be a float, int8 or int32",
             out->name);
  if (bias && !bl_dtype_is_float(bias->dtype)) BL_TRY(bl_check_dtype(bias, BL_I32));
  BL_REQUIRE(!bias || bias->dtype == BL_I32 || out->dtype != BL_I32,
             "%s has dtype int32, so %s must have that too", out->name, bias->name);
  BL_REQUIRE(scaling->scale || out->dtype == BL_I32,
             "%s has dtype %s; with int8 factors and no scale it must be int32", out->name,
             bl_dtype_name(out->dtype));
  BL_REQUIRE(!scaling->row_scale || out->dtype != BL_I32,
             "%s has dtype int32, which takes no scale, but %s is given", out->name,
             scaling->row_scale->name);
  return BL_OK;
}

bl_tensor bl_scaled_sums(bl_plan *plan, const bl_tensor *sums, const bl_sum_scaling *scaling,
                         const bl_tensor *out) {
  const bl_tensor *bias = scaling->bias;
  const bool adds_first = bias && bias->dtype == BL_I32;
  bl_tensor values = adds_first ? bl_term(plan, BL_EXPR_ADD, BL_I32, BL_INPUTS(sums, bias)) : *sums;
  if (out->dtype == BL_I32) return values;
  const bl_dtype dtype = BL_F32;
  if (scaling->scale) values = *BL_TERM(MUL, &values, scaling->scale);
  if (scaling->row_scale) values = *BL_TERM(MUL, &values, scaling->row_scale);
  if (bias && !adds_first) values = *BL_TERM(ADD, &values, bias);
  return scaling->offset ? *BL_TERM(ADD, &values, scaling->offset) : values;
}

void bl_store_scaled_sums(bl_plan *plan, const bl_tensor *out, const bl_tensor *values) {
  if (out->dtype == BL_I8) {
    bl_store_rounded(plan, BL_EXPR_ROUND, out, values);
  } else {
    bl_map(plan, BL_EXPR_COPY, values->dtype, out, BL_INPUTS(values));
  }
}
