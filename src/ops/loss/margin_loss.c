#include "ops/loss/margin_loss.h"

#include <string.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"
#include "ops/loss/helpers/loss_reduction.h"

int64_t bl_reduction_named(const char *name) {
  static const char *const NAMES[] = {
      [BL_EACH_TERM] = "none", [BL_MEAN_OF_TERMS] = "mean", [BL_SUM_OF_TERMS] = "sum"};
  for (int i = 0; i < BL_COUNT(NAMES); i++) {
    if (strcmp(name, NAMES[i]) == 0) return i;
  }
  return -1;
}

// For each sample, the sum of max(0, 1 - right + wrong) over each listed class and each other one.
// `marks` gets 1 for the listed classes.
static bl_tensor sum_margins(bl_plan *plan, const bl_tensor *scores, const bl_tensor *labels,
                             const bl_tensor *marks) {
  const bl_dtype dtype = marks->dtype;
  const bl_tensor is_listed = bl_plan_temporary(plan, dtype, labels);
  bl_map(plan, BL_EXPR_NE, BL_I64, &is_listed, BL_INPUTS(labels, BL_REAL(-1)));
  bl_scan(plan, BL_MINIMUM, 1, dtype, &is_listed, &is_listed);
  bl_tensor classes = bl_plan_temporary(plan, BL_I64, labels);
  classes.name = labels->name;
  bl_where(plan, BL_I64, &classes, BL_TERM(NE, &is_listed, BL_REAL(0)), labels, BL_REAL(0));

  const bl_tensor listed = bl_plan_temporary(plan, scores->dtype, labels);
  bl_gather_along(plan, &listed, scores, 1, &classes);
  bl_copy(plan, marks, BL_REAL(0));
  bl_scatter_along(plan, BL_SUM, marks, 1, &classes, &is_listed);
  BL_SET(marks, MIN, marks, BL_REAL(1));

  const bl_tensor right = bl_insert_axis(&listed, 2, 1), wrong = bl_insert_axis(scores, 1, 1);
  const bl_tensor counts = bl_insert_axis(&is_listed, 2, 1), is_right = bl_insert_axis(marks, 1, 1);
  const bl_tensor *margin = BL_TERM(ADD, BL_TERM(SUB, BL_REAL(1), &right), &wrong);
  // A NaN counts as 0, as in PyTorch.
  const bl_tensor *term = BL_TERM(NAN_TO, BL_TERM(RELU, margin), BL_REAL(0));
  const bl_tensor *counted = BL_TERM(WHERE, term, BL_REAL(0), &counts);
  return *BL_SUM_OVER(3U << 1, BL_TERM(WHERE, BL_REAL(0), counted, &is_right));
}

bl_status bl_op_multilabel_margin_loss(bl_plan *plan, const bl_tensor *scores,
                                       const bl_tensor *labels, int64_t reduction,
                                       const bl_tensor *loss, const bl_tensor *is_label) {
  BL_TRY(bl_check_rank(scores, 0, 2));
  BL_TRY(bl_check_rank(labels, 0, 2));
  BL_TRY(bl_check_rank(is_label, 0, 2));
  const bl_tensor x = bl_with_rank(scores, 2), y = bl_with_rank(labels, 2);
  const bl_tensor samples = scores->rank == 2 ? bl_shape(1, x.dims) : bl_shape(0, NULL);
  BL_REQUIRE(x.dims[1] > 0, "%s has shape %s; it must have at least one class", scores->name,
             BL_SHAPE(scores));
  BL_TRY(bl_check_shape(&y, &x));
  bl_tensor result;
  BL_TRY(bl_check_loss(reduction, &samples, loss, &result));
  // With no samples, torch_npu gives this output the shape [0].
  const bool has_marks = bl_tensor_count(is_label) > 0 || x.dims[0] > 0;
  const bl_tensor marks_out = bl_with_rank(is_label, 2);
  if (has_marks) BL_TRY(bl_check_shape(&marks_out, &x));

  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(scores));
  const bl_tensor marks = bl_plan_temporary(plan, dtype, &x);
  const bl_tensor each = sum_margins(plan, &x, &y, &marks);
  const double divisor =
      (double)x.dims[1] * (reduction == BL_MEAN_OF_TERMS ? (double)x.dims[0] : 1);
  const bl_tensor column = bl_followed_by(&result, 3 - result.rank);
  BL_SET(&column, DIV, reduction == BL_EACH_TERM ? &each : BL_SUM_OVER(1, &each), BL_REAL(divisor));
  if (has_marks) bl_copy(plan, &marks_out, &marks);
  return BL_OK;
}
