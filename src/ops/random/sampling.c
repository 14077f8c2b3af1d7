#include "ops/random/sampling.h"

#include <math.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/activation.h"
#include "ops/index/helpers/gather_scatter.h"

// `sorted` ascends along its rows.
static void keep_top_k(bl_plan *plan, const bl_tensor *sorted, const bl_tensor *k) {
  const bl_dtype dtype = BL_I64;
  const bl_tensor counts = bl_followed_by(k, 1), length = bl_integer(sorted->dims[1]);
  const bl_tensor zero = bl_integer(0);
  const bl_tensor *place = BL_TERM(SUB, &length, BL_TERM(MIN, &counts, &length));
  const bl_tensor least =
      bl_gathered(plan, sorted, 1, BL_TERM(WHERE, place, &zero, BL_TERM(GT, &counts, &zero)));
  const bl_tensor is_less = bl_term(plan, BL_EXPR_LT, BL_F32, BL_INPUTS(sorted, &least));
  bl_where(plan, sorted->dtype, sorted, &is_less, BL_REAL(-INFINITY), sorted);
}

static bl_status keep_top_p(bl_plan *plan, const bl_tensor *sorted, const bl_tensor *p) {
  const bl_dtype dtype = BL_F32;
  const bl_tensor sums = bl_plan_temporary(plan, dtype, sorted), masses = bl_followed_by(p, 1);
  bl_copy(plan, &sums, sorted);
  BL_TRY(bl_op_softmax(plan, false, &sums, 1, &sums));
  bl_scan(plan, BL_SUM, 1, dtype, &sums, &sums);
  const int64_t others = sorted->dims[1] - 1;
  const bl_tensor tails = bl_slice(&sums, 1, 0, others, 1),
                  rest = bl_slice(sorted, 1, 0, others, 1);
  const bl_tensor *is_unlikely = BL_TERM(LE, &tails, BL_TERM(SUB, BL_REAL(1), &masses));
  bl_where(plan, rest.dtype, &rest, is_unlikely, BL_REAL(-INFINITY), &rest);
  return BL_OK;
}

bl_status bl_op_top_k_top_p(bl_plan *plan, const bl_tensor *logits, const bl_tensor *p,
                            const bl_tensor *k, const bl_tensor *out) {
  BL_TRY(bl_check_rank(logits, 2, 2));
  BL_TRY(bl_check_like(out, logits));
  BL_REQUIRE(logits->dims[1] <= INT32_MAX, "%s has shape %s; its rows must be shorter than 2^31",
             logits->name, BL_SHAPE(logits));
  if (!p && !k) return BL_FAIL(BL_NULL_ARGUMENT, "p and k are both null; give at least one");
  const bl_tensor one_each = bl_shape(1, logits->dims);
  if (p) BL_TRY(bl_check_shape(p, &one_each));
  if (k) BL_TRY(bl_check_shape(k, &one_each));
  if (bl_tensor_count(logits) == 0) return BL_OK;

  const bl_tensor order = bl_plan_temporary(plan, BL_I32, logits);
  bl_sort(plan, BL_MINIMUM, 1, &order, logits);
  const bl_tensor sorted = bl_gathered(plan, logits, 1, &order);
  if (k) keep_top_k(plan, &sorted, k);
  if (p) BL_TRY(keep_top_p(plan, &sorted, p));
  bl_indexed_axis columns = bl_trusted(out, 1, BL_NEGATIVE_FAULTS);
  columns.distinct = true;
  const bl_tensor first = bl_collapse(out, 1U << 1);
  bl_scatter(plan, BL_REPLACE, columns, &first, &sorted, &order);
  return BL_OK;
}
