#include "ops/reduce/scan.h"

#include "ops/common/terms.h"
#include "ops/index/helpers/gather_scatter.h"

static bl_status accumulate(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                            const char *dim_name, int64_t dim, bl_dtype dtype,
                            const bl_tensor *out) {
  int axis = 0;
  BL_TRY(bl_check_axis(dim_name, dim, self, &axis));
  BL_TRY(bl_check_dtype(out, dtype));
  BL_TRY(bl_check_shape(out, self));
  const bl_tensor x = bl_at_least_1d(self), y = bl_at_least_1d(out);
  if (bl_dtype_is_complex(self->dtype)) BL_TRY(bl_check_holds(out, self->dtype));
  const bool widens_exactly = dtype == BL_I64 && !bl_dtype_is_float(self->dtype);
  const bool ready = self->dtype == dtype || widens_exactly;
  if (!ready) bl_copy(plan, &y, &x);
  for (int part = 0; part <= bl_dtype_is_complex(dtype); part++) {  // only sums may be complex
    const bl_tensor from = bl_part(ready ? &x : &y, part), to = bl_part(&y, part);
    bl_scan(plan, combiner, axis, bl_dtype_is_float(to.dtype) ? BL_F64 : BL_I64, &to, &from);
  }
  return BL_OK;
}

bl_status bl_op_cumsum(bl_plan *plan, const bl_tensor *self, int64_t dim, bl_dtype dtype,
                       const bl_tensor *out) {
  return accumulate(plan, BL_SUM, self, "dim", dim, dtype, out);
}

bl_status bl_op_cumprod(bl_plan *plan, const bl_tensor *self, const bl_tensor *dim, bl_dtype dtype,
                        const bl_tensor *out) {
  return accumulate(plan, BL_PRODUCT, self, dim->name, dim->integer, dtype, out);
}

bl_status bl_op_running_extreme(bl_plan *plan, bl_combiner extreme, const bl_tensor *self,
                                int64_t dim, const bl_tensor *values, const bl_tensor *indices) {
  int axis = 0;
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  BL_TRY(bl_check_like(values, self));
  BL_TRY(bl_check_shape(indices, self));
  const bl_tensor x = bl_at_least_1d(self), winners = bl_at_least_1d(values),
                  places = bl_at_least_1d(indices);
  const bl_step step = {.primitive = BL_ARG_SCAN,
                        .combiner = extreme,
                        .axes = 1U << axis,
                        .dtype = x.dtype,
                        .output_count = 2,
                        .operand_count = 3};
  if (bl_fuse(plan, &step, BL_INPUTS(&winners, &places, &x))) return BL_OK;

  // Each element that sets or matches the record stands for those up to the next such one.
  const bl_dtype dtype = bl_dtype_arithmetic(x.dtype);
  const bl_tensor best = bl_plan_temporary(plan, dtype, &x), positions = bl_positions(&x, axis);
  bl_scan(plan, extreme, axis, dtype, &best, &x);
  const bl_tensor *wins = BL_TERM(OR, BL_TERM(EQ, &x, &best), BL_TERM(NE, &x, &x));
  bl_map(plan, BL_EXPR_MUL, BL_I64, &places, BL_INPUTS(&positions, wins));
  bl_scan(plan, BL_MAXIMUM, axis, BL_I64, &places, &places);
  bl_gather_trusted(plan, &winners, &x, axis, &places);
  return BL_OK;
}
