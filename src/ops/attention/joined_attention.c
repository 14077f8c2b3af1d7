// Joins the results of attention over parts of the keys.
#include <math.h>

#include "ops/attention/attention.h"
#include "ops/common/terms.h"
#include "ops/common/views.h"

static bl_status check_parts(const bl_tensor_list *log_sums, const bl_tensor_list *parts,
                             const bl_tensor *out, const bl_tensor *rows) {
  BL_REQUIRE(parts->count > 0 && log_sums->count == parts->count,
             "%s has %" PRId64 " tensors and %s has %" PRId64 "; both need one for each part",
             log_sums->name, log_sums->count, parts->name, parts->count);
  BL_TRY(bl_check_rank(out, 2, 2));
  for (int64_t i = 0; i < parts->count; i++) {
    BL_TRY(bl_check_shape(out, &parts->tensors[i]));
    BL_TRY(bl_check_shape(&log_sums->tensors[i], rows));
  }
  return BL_OK;
}

bl_status bl_op_join_attention(bl_plan *plan, const bl_tensor_list *log_sums,
                               const bl_tensor_list *parts, int64_t kind, const bl_tensor *out,
                               const bl_tensor *log_sum) {
  const bl_dtype dtype = BL_F32;
  const bl_tensor rows = bl_shape(1, out->dims);
  BL_TRY(bl_check_range("updateType", kind, 0, 1));
  BL_TRY(check_parts(log_sums, parts, out, &rows));
  if (kind == 1 && !log_sum)
    return BL_FAIL(BL_NULL_ARGUMENT, "lseOut is null; updateType 1 needs it");
  if (kind == 1) BL_TRY(bl_check_shape(log_sum, &rows));

  const bl_tensor shape = bl_shape(2, (int64_t[]){parts->count, rows.dims[0]});
  const bl_tensor scores = bl_plan_temporary(plan, dtype, &shape), hidden = bl_real(-INFINITY);
  for (int64_t i = 0; i < parts->count; i++) {
    const bl_tensor row = bl_select(&scores, 0, i);
    BL_SET(&row, MAKE_FINITE, &log_sums->tensors[i], BL_REAL(NAN), &hidden, &hidden);
  }
  const bl_tensor line = bl_collapse(&scores, 1), top = bl_plan_temporary(plan, dtype, &line);
  bl_reduce(plan, BL_MAXIMUM, 1, BL_EXPR_COPY, dtype, &top, BL_INPUTS(&scores));
  const bl_tensor *sum = BL_SUM_OVER(1, BL_TERM(WEIGHT, &scores, &top, BL_REAL(1)));
  const bl_tensor *weights = BL_TERM(WEIGHT, &scores, &top, sum);
  const bl_tensor totals = bl_start_totals(plan, out);
  for (int64_t i = 0; i < parts->count; i++) {
    const bl_tensor row = bl_select(weights, 0, i), column = bl_followed_by(&row, 1);
    bl_add_products_to_totals(plan, &totals, &parts->tensors[i], &column);
  }
  bl_finish_output(plan, out, &totals);
  if (kind == 0) return BL_OK;
  const bl_tensor result = bl_insert_axis(log_sum, 0, 1);
  BL_SET(&result, LOG_SUM, &top, sum);
  return BL_OK;
}
