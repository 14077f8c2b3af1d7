#include "ops/linalg/integer_matmul.h"

#include "ops/common/views.h"
#include "ops/elementwise/helpers/quantisation.h"
#include "ops/linalg/helpers/scaled_sums.h"
#include "ops/linalg/matmul.h"

static bl_status check_supported(const bl_integer_factors *f) {
  for (int i = 0; i < BL_COUNT(f->unsupported); i++) {
    const bl_tensor *given = f->unsupported[i];
    if (!given || bl_tensor_count(given) == 0) continue;
    return BL_FAIL(BL_UNSUPPORTED, "%s is given, but Belay does not support that option; pass null",
                   given->name);
  }
  if (f->group_size == 0) return BL_OK;
  return BL_FAIL(BL_UNSUPPORTED,
                 "groupSize is %" PRId64 ", but Belay has no scales for blocks; it must be 0",
                 f->group_size);
}

static bl_status check_per_column(const bl_tensor *given, const bl_tensor *out) {
  const bl_tensor row = bl_shape(2, (int64_t[]){1, bl_column_count(out)});
  BL_REQUIRE(bl_tensor_broadcasts_to(given, &row),
             "%s has shape %s; it must be [1], [%" PRId64 "] or %s", given->name, BL_SHAPE(given),
             row.dims[1], BL_SHAPE(&row));
  return BL_OK;
}

static bl_status check_scaling(const bl_integer_factors *f, const bl_tensor *out) {
  BL_TRY(check_per_column(f->scale, out));
  if (f->offset) BL_TRY(check_per_column(f->offset, out));
  if (f->row_scale) {
    const bl_tensor rows = bl_shape(1, (int64_t[]){bl_row_count(out)});
    BL_TRY(bl_check_shape(f->row_scale, &rows));
  }
  if (f->bias) {
    const bl_tensor row = bl_shape(1, (int64_t[]){bl_column_count(out)});
    const bl_tensor rows = bl_collapse(out, 1U << (out->rank - 2));
    BL_TRY(bl_check_shape(f->bias, f->bias->rank > 1 ? &rows : &row));
  }
  return bl_check_integer_scaling(&(bl_sum_scaling){f->bias, f->scale, f->row_scale, NULL}, out);
}

bl_status bl_op_integer_matmul(bl_plan *plan, bl_integer_factors factors, const bl_tensor *out) {
  BL_TRY(check_supported(&factors));
  BL_TRY(bl_check_rank(factors.a, 2, BL_MAX_RANK));
  BL_TRY(bl_check_rank(factors.b, 2, BL_MAX_RANK));
  const bl_tensor a = factors.transposes_a ? bl_transposed(factors.a) : *factors.a;
  const bl_tensor b = factors.transposes_b ? bl_transposed(factors.b) : *factors.b;
  bl_tensor sums = bl_plan_temporary(plan, BL_I32, out);
  sums.name = out->name;
  BL_TRY(bl_op_matmul(plan, &a, BL_ANY_RANK, &b, BL_ANY_RANK, 0, &sums));
  BL_TRY(check_scaling(&factors, out));

  const bl_tensor scale = bl_unpacked_scale(plan, factors.scale);
  bl_sum_scaling scaling = {factors.bias, &scale, NULL, factors.offset};
  bl_tensor column, offset;
  if (factors.row_scale) {
    column = bl_insert_axis(factors.row_scale, 1, 1);
    scaling.row_scale = &column;
  }
  // torch_npu passes the offset both in the packed scale and beside it, so it must count once.
  if (out->dtype == BL_I8 && !bl_dtype_is_float(factors.scale->dtype)) {
    offset = factors.offset ? bl_whole_offset(plan, factors.offset)
                            : bl_unpacked_offset(plan, factors.scale);
    scaling.offset = &offset;
  }
  const bl_tensor values = bl_scaled_sums(plan, &sums, &scaling, out);
  bl_store_scaled_sums(plan, out, &values);
  return BL_OK;
}
