#include "ops/loss/cross_entropy.h"

#include <string.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/activation.h"
#include "ops/index/helpers/gather_scatter.h"
#include "ops/loss/helpers/loss_reduction.h"

bl_status bl_op_softmax_cross_entropy(bl_plan *plan, const bl_tensor *logits,
                                      const bl_tensor *labels, const bl_tensor *loss,
                                      const bl_tensor *gradient) {
  BL_TRY(bl_check_rank(logits, 2, 2));
  const bl_tensor samples = bl_select(logits, 1, 0);
  BL_TRY(bl_check_like(labels, logits));
  BL_TRY(bl_check_like(loss, &samples));
  BL_TRY(bl_check_like(gradient, logits));

  const bl_dtype dtype = bl_dtype_arithmetic(logits->dtype);
  const bl_tensor shares = bl_plan_temporary(plan, dtype, logits),
                  column = bl_insert_axis(loss, 1, 1);
  BL_TRY(bl_op_softmax(plan, true, logits, 1, &shares));
  const bl_tensor *sums = BL_SUM_OVER(1U << 1, BL_TERM(MUL, &shares, labels));
  // The exponential of the logarithm would lose accuracy where a share is small.
  BL_TRY(bl_op_softmax(plan, false, logits, 1, &shares));
  BL_SET(gradient, SUB, &shares, labels);
  BL_SET(&column, NEG, sums);
  return BL_OK;
}

// The tensors are columns, with a row for each sample.
typedef struct {
  int64_t reduction;
  bl_tensor loss;     // or its gradient; of rank 0 if the terms are reduced
  bl_tensor counted;  // whether the target counts, rather than being ignored
  bl_tensor classes;  // 0 where it is ignored
  bl_tensor weights;  // 0 where it is ignored
} samples;

static bl_status check_options(const bl_class_targets *t, int64_t *out_reduction) {
  static const char *const NAMES[] = {
      [BL_EACH_TERM] = "none", [BL_MEAN_OF_TERMS] = "mean", [BL_SUM_OF_TERMS] = "sum"};
  BL_TRY(bl_check_probability("labelSmoothing", t->smoothing));
  if (t->z_loss_scale != 0) {
    return BL_FAIL(BL_UNSUPPORTED, "lseSquareScaleForZloss is %g; it must be 0", t->z_loss_scale);
  }
  if (!t->reduction) return BL_FAIL(BL_NULL_ARGUMENT, "reduction is null; it must be a string");
  for (*out_reduction = 0; *out_reduction < BL_COUNT(NAMES); ++*out_reduction) {
    if (strcmp(t->reduction, NAMES[*out_reduction]) == 0) return BL_OK;
  }
  return BL_FAIL(BL_INVALID_ARGUMENT, "reduction is \"%s\"; it must be none, mean or sum",
                 t->reduction);
}

static bl_status read_samples(bl_plan *plan, const bl_tensor *scores, const bl_class_targets *t,
                              const bl_tensor *loss, samples *s) {
  BL_TRY(check_options(t, &s->reduction));
  BL_TRY(bl_check_rank(scores, 2, 2));
  BL_REQUIRE(scores->dims[1] > 0, "%s has shape %s; it must have a class", scores->name,
             BL_SHAPE(scores));
  const bl_tensor rows = bl_select(scores, 1, 0), row = bl_select(scores, 0, 0);
  BL_TRY(bl_check_shape(t->targets, &rows));
  if (t->weights) BL_TRY(bl_check_shape(t->weights, &row));
  BL_TRY(bl_check_loss(s->reduction, &rows, loss, &s->loss));
  if (s->reduction == BL_EACH_TERM) s->loss = bl_followed_by(loss, 1);

  const bl_dtype dtype = BL_I64;
  const bl_tensor given = bl_followed_by(t->targets, 1);
  s->counted = *BL_TERM(NE, &given, BL_WHOLE(t->ignored));
  s->classes = *BL_TERM(WHERE, &given, BL_WHOLE(0), &s->counted);
  s->classes.name = t->targets->name;
  bl_guard_indices(plan, bl_indexed(scores, 1, BL_NEGATIVE_FAULTS), scores->name, &s->classes);
  s->weights = bl_real(1);
  if (t->weights) {
    const bl_tensor table = bl_broadcast(t->weights, scores);
    s->weights = bl_gathered(plan, &table, 1, &s->classes);
  }
  s->weights =
      bl_term(plan, BL_EXPR_WHERE, BL_F32, BL_INPUTS(&s->weights, BL_REAL(0), &s->counted));
  return BL_OK;
}

static bl_tensor sum_of_column(bl_plan *plan, const bl_tensor *column) {
  bl_tensor sum = bl_sum_term(plan, 1, BL_EXPR_COPY, BL_F32, BL_INPUTS(column));
  sum.rank = 0;
  return sum;
}

static bl_tensor divisor_of(bl_plan *plan, const samples *s) {
  return s->reduction == BL_MEAN_OF_TERMS ? sum_of_column(plan, &s->weights) : bl_real(1);
}

bl_status bl_op_cross_entropy(bl_plan *plan, const bl_tensor *logits, bl_class_targets targets,
                              bool wants_z_loss, const bl_tensor *loss,
                              const bl_tensor *log_shares) {
  if (wants_z_loss) return BL_FAIL(BL_UNSUPPORTED, "returnZloss is true; it must be false");
  samples s;
  BL_TRY(read_samples(plan, logits, &targets, loss, &s));
  BL_TRY(bl_check_like(log_shares, logits));

  // The loss comes from float32 logarithms, before they are rounded for the output.
  const bl_dtype dtype = BL_F32;
  const bl_tensor logs = bl_plan_temporary(plan, dtype, logits);
  BL_TRY(bl_op_softmax(plan, true, logits, 1, &logs));
  bl_copy(plan, log_shares, &logs);
  const bl_tensor picked = bl_gathered(plan, &logs, 1, &s.classes);
  bl_tensor terms = *BL_TERM(SCALED_PRODUCT, &picked, &s.weights, BL_REAL(targets.smoothing - 1));
  if (targets.smoothing > 0) {
    const bl_tensor spread =
        bl_sum_term(plan, 1U << 1, BL_EXPR_MUL, dtype, BL_INPUTS(&logs, targets.weights));
    terms = *BL_TERM(SUB, &terms, &spread, BL_REAL(targets.smoothing / (double)logits->dims[1]));
  }
  terms = *BL_TERM(WHERE, &terms, BL_REAL(0), &s.counted);
  if (s.reduction != BL_EACH_TERM) terms = sum_of_column(plan, &terms);
  const bl_tensor divisor = divisor_of(plan, &s);
  BL_SET(&s.loss, DIV, &terms, &divisor);
  return BL_OK;
}

bl_status bl_op_cross_entropy_backward(bl_plan *plan, const bl_tensor *dy,
                                       const bl_tensor *log_shares, bl_class_targets targets,
                                       const bl_tensor *dx) {
  samples s;
  BL_TRY(read_samples(plan, log_shares, &targets, dy, &s));
  BL_TRY(bl_check_shape(dx, log_shares));

  // The loss is minus the sum of mass times logarithm, where a sample puts `own` on its class and
  // `spread` on every class. So dx is the softmax times the whole mass, less each class's.
  const bl_dtype dtype = BL_F32;
  const bl_tensor divisor = divisor_of(plan, &s), row = bl_select(log_shares, 0, 0);
  const bl_tensor weights = targets.weights ? *targets.weights : bl_real(1);
  const double share = targets.smoothing / (double)row.dims[0];
  const bl_tensor *spread = BL_TERM(MUL, &weights, BL_REAL(share));
  const bl_tensor *all_spread =
      targets.weights ? BL_SUM_OVER(1, spread) : BL_REAL(targets.smoothing);
  const bl_tensor *own = BL_TERM(MUL, &s.weights, BL_REAL(1 - targets.smoothing));
  const bl_tensor *whole = BL_TERM(ADD, own, all_spread);
  const bl_tensor *factor = BL_TERM(DIV, &s.loss, &divisor);
  const bl_tensor numbers = bl_positions(&row, 0);
  const bl_tensor is_own = bl_term(plan, BL_EXPR_EQ, BL_I64, BL_INPUTS(&numbers, &s.classes));
  const bl_tensor *mass = BL_TERM(ADDCMUL, spread, own, &is_own);
  const bl_tensor *slope = BL_TERM(SUB, BL_TERM(MUL, BL_TERM(EXP, log_shares), whole), mass);
  BL_SET(dx, WHERE, BL_TERM(MUL, slope, factor), BL_REAL(0), &s.counted);
  return BL_OK;
}
