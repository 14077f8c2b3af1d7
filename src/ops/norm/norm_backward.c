#include "ops/norm/norm_backward.h"

#include "ops/common/terms.h"
#include "ops/norm/helpers/line_statistics.h"

enum { DX, DWEIGHT, DBIAS, GRADIENTS };

typedef struct {
  const bl_tensor *dy, *x;
  const bl_tensor *outs[GRADIENTS];  // NULL if not wanted
  bl_axes axes;                      // of a line
  bl_axes shared;                    // along which the weight stays the same
  bool frozen;                       // the statistics did not come from x
  bl_dtype dtype;
  bl_tensor mean, scale, weight;  // they broadcast to x; an RMS norm's mean is a constant
} backward;

// The sums of some dy, and of that times x - mean.
typedef struct {
  bl_tensor sum, moment;
} totals;

// Drops an output that is not wanted.
static bl_status choose(const char *flag, bool wanted, const char *what, const bl_tensor **out) {
  if (wanted && !*out) {
    return BL_FAIL(BL_NULL_ARGUMENT, "%s asks for %s, but that output is null", flag, what);
  }
  if (!wanted) *out = NULL;
  return BL_OK;
}

static bl_status choose_outputs(backward *b, const bl_flags *wanted) {
  static const char *const NAMES[] = {"the input's gradient", "the weight's gradient",
                                      "the bias's gradient"};
  BL_TRY(bl_check_flag_count(wanted, GRADIENTS));
  for (int i = 0; i < GRADIENTS; i++) {
    BL_TRY(choose(wanted->name, wanted->values[i], NAMES[i], &b->outs[i]));
  }
  return BL_OK;
}

static bl_status check_shapes(const backward *b) {
  BL_TRY(bl_check_shape(b->dy, b->x));
  return b->outs[DX] ? bl_check_shape(b->outs[DX], b->x) : BL_OK;
}

static bl_status read_inputs(bl_plan *plan, backward *b, const bl_tensor *means,
                             const bl_tensor *scales, const bl_tensor *weight) {
  const bl_tensor lines = bl_collapse(b->x, b->axes), weights = bl_collapse(b->x, b->shared);
  b->dtype = bl_term_dtype(BL_INPUTS(b->x, b->dy));
  BL_TRY(check_shapes(b));
  BL_TRY(bl_norm_read(plan, means, &lines, 0, &b->mean));
  BL_TRY(bl_norm_read(plan, scales, &lines, 1, &b->scale));
  return bl_norm_read(plan, weight, &weights, 1, &b->weight);
}

// The mean is taken out afterwards, which spares broadcasting it. That loses no more than its own
// rounding has.
static totals add_up(bl_plan *plan, const backward *b, bl_axes axes, const bl_tensor *dy) {
  const bl_dtype dtype = b->dtype;
  const bl_tensor moment = bl_sum_term(plan, axes, BL_EXPR_MUL, dtype, BL_INPUTS(dy, b->x));
  if (b->mean.source == BL_CONSTANT) return (totals){bl_real(0), moment};
  const bl_tensor *sum = BL_SUM_OVER(axes, dy);
  return (totals){*sum, *BL_TERM(SUB, &moment, BL_TERM(MUL, sum, &b->mean))};
}

// dx = dy gain - x slope + offset, where the last two terms are what reaches x through the
// statistics. `line` has the totals of dy times the weight, over lines of `length`.
static void apply(bl_plan *plan, const backward *b, const bl_tensor *dy, const bl_tensor *gain,
                  const totals *line, const bl_tensor *length) {
  const bl_dtype dtype = b->dtype;
  const bl_tensor *scale = &b->scale, *share = BL_TERM(DIV, scale, length);
  const bl_tensor *slope =
      BL_TERM(MUL, BL_TERM(SCALED_PRODUCT, &line->moment, scale, scale), share);
  const bl_tensor *offset =
      BL_TERM(SUB, BL_TERM(MUL, &b->mean, slope), BL_TERM(MUL, &line->sum, share));
  BL_SET(b->outs[DX], ADDCMUL, BL_TERM(SUB, offset, BL_TERM(MUL, b->x, slope)), dy, gain);
}

// Where each element of a line has a weight of its own, as in a layer norm.
static bl_status weighted_by_element(bl_plan *plan, const backward *b) {
  const bl_dtype dtype = b->dtype;
  bl_tensor dweight = {0}, dbias = {0};
  if (b->outs[DWEIGHT]) {
    const bl_tensor *centred = b->mean.source == BL_CONSTANT ? b->x : BL_TERM(SUB, b->x, &b->mean);
    dweight = *BL_SUM_OVER(b->shared, BL_TERM(MUL, BL_TERM(MUL, centred, &b->scale), b->dy));
  }
  if (b->outs[DBIAS]) dbias = *BL_SUM_OVER(b->shared, b->dy);
  if (b->outs[DX]) {
    const bl_tensor *weighted = BL_TERM(MUL, b->dy, &b->weight);
    const totals line = add_up(plan, b, b->axes, weighted);
    const bl_tensor length = bl_norm_length(b->x, b->axes);
    apply(plan, b, weighted, &b->scale, &line, &length);
  }
  BL_TRY(bl_norm_write(plan, b->outs[DWEIGHT], &dweight));
  return bl_norm_write(plan, b->outs[DBIAS], &dbias);
}

static bl_status write_parameters(bl_plan *plan, const backward *b, const totals *runs) {
  const bl_dtype dtype = b->dtype;
  if (b->outs[DWEIGHT]) {
    const bl_tensor *terms = BL_TERM(MUL, &runs->moment, &b->scale);
    BL_TRY(bl_norm_write(plan, b->outs[DWEIGHT], BL_SUM_OVER(b->shared, terms)));
  }
  if (!b->outs[DBIAS]) return BL_OK;
  return bl_norm_write(plan, b->outs[DBIAS], BL_SUM_OVER(b->shared, &runs->sum));
}

static void apply_to_runs(bl_plan *plan, const backward *b, const totals *runs,
                          const bl_tensor *length) {
  const bl_dtype dtype = b->dtype;
  const bl_tensor *gain = BL_TERM(MUL, &b->scale, &b->weight);
  if (b->frozen) {
    BL_SET(b->outs[DX], MUL, b->dy, gain);
    return;
  }
  const totals line = {*BL_SUM_OVER(b->axes, BL_TERM(MUL, &runs->sum, &b->weight)),
                       *BL_SUM_OVER(b->axes, BL_TERM(MUL, &runs->moment, &b->weight))};
  apply(plan, b, b->dy, gain, &line, length);
}

// Where a run of a line's elements shares a weight, the runs' totals serve all three gradients.
static bl_status weighted_by_run(bl_plan *plan, const backward *b) {
  const bool needs_totals = !b->frozen || b->outs[DWEIGHT] || b->outs[DBIAS];
  const totals runs = needs_totals ? add_up(plan, b, b->axes & b->shared, b->dy) : (totals){0};
  const bl_tensor length = bl_norm_length(b->x, b->axes);
  if (b->outs[DX]) apply_to_runs(plan, b, &runs, &length);
  return write_parameters(plan, b, &runs);
}

// For a `b` whose lines are the trailing axes.
static bl_status over_trailing_axes(bl_plan *plan, backward *b, const bl_tensor *means,
                                    const bl_tensor *scales, const bl_tensor *weight) {
  b->shared = bl_all_axes(b->x) & ~b->axes;
  BL_TRY(read_inputs(plan, b, means, scales, weight));
  return weighted_by_element(plan, b);
}

bl_status bl_op_layer_norm_backward(bl_plan *plan, const bl_tensor *dy, const bl_tensor *x,
                                    const bl_ints *shape, const bl_tensor *means,
                                    const bl_tensor *scales, const bl_tensor *weight,
                                    const bl_flags *wanted, const bl_tensor *dx,
                                    const bl_tensor *dweight, const bl_tensor *dbias) {
  backward b = {dy, x, .outs = {dx, dweight, dbias}};
  bl_tensor line;
  BL_TRY(choose_outputs(&b, wanted));
  BL_TRY(bl_check_trailing_list(x, shape, &line, &b.axes));
  return over_trailing_axes(plan, &b, means, scales, weight);
}

bl_status bl_op_add_layer_norm_backward(bl_plan *plan, const bl_tensor *dy, const bl_tensor *x1,
                                        const bl_tensor *x2, const bl_tensor *means,
                                        const bl_tensor *scales, const bl_tensor *weight,
                                        const bl_tensor *dsum, const bl_tensor *dx,
                                        const bl_tensor *dweight, const bl_tensor *dbias) {
  BL_TRY(bl_check_shape(x2, x1));
  BL_TRY(bl_check_shape(dx, x1));
  if (dsum) BL_TRY(bl_check_shape(dsum, x1));
  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(x1, x2, dy));
  bl_tensor x = *BL_TERM(ADD, x1, x2);
  x.name = x1->name;
  const bl_tensor through_norm = dsum ? bl_plan_temporary(plan, dtype, dx) : *dx;
  backward b = {dy, &x, .outs = {&through_norm, dweight, dbias}};
  BL_TRY(bl_check_trailing(x1, weight, &b.axes));
  BL_TRY(over_trailing_axes(plan, &b, means, scales, weight));
  if (dsum) BL_SET(dx, ADD, &through_norm, dsum);
  return BL_OK;
}

bl_status bl_op_rms_norm_backward(bl_plan *plan, const bl_tensor *dy, const bl_tensor *x,
                                  const bl_tensor *scales, const bl_tensor *weight,
                                  const bl_tensor *dx, const bl_tensor *dweight) {
  backward b = {dy, x, .outs = {dx, dweight}};
  BL_TRY(bl_check_trailing(x, weight, &b.axes));
  return over_trailing_axes(plan, &b, NULL, scales, weight);
}

bl_status bl_op_group_norm_backward(bl_plan *plan, const bl_tensor *dy, const bl_tensor *x,
                                    const bl_tensor *means, const bl_tensor *scales,
                                    const bl_tensor *weight, int64_t batch, int64_t channels,
                                    int64_t area, int64_t groups, const bl_flags *wanted,
                                    const bl_tensor *dx, const bl_tensor *dweight,
                                    const bl_tensor *dbias) {
  backward b = {dy, x, {dx, dweight, dbias}, .axes = 1U << 2 | 1U << 3, .shared = 1U | 1U << 3};
  bl_tensor shape;
  BL_TRY(choose_outputs(&b, wanted));
  BL_TRY(bl_check_groups(x, batch, channels, area, groups, &shape));
  BL_TRY(check_shapes(&b));
  const bl_tensor grouped_dy = bl_reshaped(plan, dy, 4, shape.dims);
  const bl_tensor grouped_x = bl_reshaped(plan, x, 4, shape.dims);
  const bl_tensor grouped_dx = b.outs[DX] ? bl_reshaped_output(plan, dx, 4, shape.dims) : shape;
  b.dy = &grouped_dy;
  b.x = &grouped_x;
  if (b.outs[DX]) b.outs[DX] = &grouped_dx;
  BL_TRY(read_inputs(plan, &b, means, scales, weight));
  BL_TRY(weighted_by_run(plan, &b));
  if (b.outs[DX]) bl_finish_output(plan, dx, &grouped_dx);
  return BL_OK;
}

static bl_status read_channels(bl_plan *plan, backward *b, const bl_tensor *means,
                               const bl_tensor *scales, const bl_tensor *weight) {
  BL_TRY(bl_check_channels(b->x, &b->axes));
  b->shared = b->axes;
  return read_inputs(plan, b, means, scales, weight);
}

bl_status bl_op_batch_norm_backward(bl_plan *plan, const bl_tensor *dy, const bl_tensor *x,
                                    const bl_tensor *weight, const bl_tensor *running_mean,
                                    const bl_tensor *running_variance, const bl_tensor *means,
                                    const bl_tensor *scales, bool training, double epsilon,
                                    const bl_flags *wanted, const bl_tensor *dx,
                                    const bl_tensor *dweight, const bl_tensor *dbias) {
  backward b = {dy, x, {dx, dweight, dbias}, .frozen = !training};
  BL_TRY(choose_outputs(&b, wanted));
  if (training) {
    if (!means || !scales) {
      return BL_FAIL(BL_NULL_ARGUMENT, "%s is null; training needs it",
                     means ? "saveInvstd" : "saveMean");
    }
    BL_TRY(read_channels(plan, &b, means, scales, weight));
  } else {
    BL_TRY(bl_check_running(running_mean, running_variance));
    BL_TRY(read_channels(plan, &b, running_mean, running_variance, weight));
    b.scale = bl_norm_scale(plan, b.dtype, &b.scale, BL_REAL(1), epsilon);
  }
  return weighted_by_run(plan, &b);
}

bl_status bl_op_batch_norm_backward_sums(bl_plan *plan, const bl_tensor *dy, const bl_tensor *x,
                                         const bl_tensor *means, const bl_tensor *scales,
                                         bool wants_sums, bool wants_dweight, bool wants_dbias,
                                         const bl_tensor *sums, const bl_tensor *moments,
                                         const bl_tensor *dweight, const bl_tensor *dbias) {
  backward b = {dy, x, .outs = {NULL, dweight, dbias}};
  BL_TRY(choose("inputG", wants_sums, "sumDy", &sums));
  BL_TRY(choose("inputG", wants_sums, "sumDyXmu", &moments));
  BL_TRY(choose("weightG", wants_dweight, "gradWeight", &b.outs[DWEIGHT]));
  BL_TRY(choose("biasG", wants_dbias, "gradBias", &b.outs[DBIAS]));
  BL_TRY(read_channels(plan, &b, means, scales, NULL));
  const totals runs = add_up(plan, &b, b.axes, dy);
  BL_TRY(write_parameters(plan, &b, &runs));
  BL_TRY(bl_norm_write(plan, sums, &runs.sum));
  return bl_norm_write(plan, moments, &runs.moment);
}

bl_status bl_op_batch_norm_backward_apply(bl_plan *plan, const bl_tensor *dy, const bl_tensor *x,
                                          const bl_tensor *means, const bl_tensor *scales,
                                          const bl_tensor *weight, const bl_tensor *sums,
                                          const bl_tensor *moments, const bl_tensor *counts,
                                          const bl_tensor *dx) {
  backward b = {dy, x, .outs = {dx}};
  totals runs;
  BL_TRY(read_channels(plan, &b, means, scales, weight));
  BL_TRY(bl_norm_read(plan, sums, &b.mean, 0, &runs.sum));
  BL_TRY(bl_norm_read(plan, moments, &b.mean, 0, &runs.moment));
  const bl_tensor each = bl_flattened(plan, counts);  // PyTorch gathers them as [ranks, 1]
  const bl_tensor length = bl_sum_term(plan, 1, BL_EXPR_COPY, b.dtype, BL_INPUTS(&each));
  apply_to_runs(plan, &b, &runs, &length);
  return BL_OK;
}
