#include "ops/norm.h"

typedef struct {
  const bl_tensor *x, *out;
  const bl_tensor *weight, *bias;   // optional; they broadcast to x
  const bl_tensor *means, *scales;  // optional
  bl_axes axes;
  double epsilon;
  bool centres;
} normalisation;

// The statistics are worked out apart from their outputs, which may be too narrow to compute with.
static void compose(bl_plan *plan, const normalisation *n, const bl_step *step,
                    const bl_tensor *const operands[]) {
  const bl_dtype dtype = step->dtype;
  const bl_tensor line = bl_collapse(n->x, ~n->axes), lines = bl_collapse(n->x, n->axes);
  const bl_tensor length = bl_integer(bl_tensor_count(&line)), epsilon = bl_real(n->epsilon);
  const bl_tensor mean = n->centres ? bl_plan_temporary(plan, dtype, &lines) : bl_integer(0);
  const bl_tensor scale = bl_plan_temporary(plan, dtype, &lines);
  if (n->centres) {
    bl_reduce(plan, BL_SUM, n->axes, BL_EXPR_COPY, dtype, &mean, BL_INPUTS(n->x));
    bl_map(plan, BL_EXPR_DIV, dtype, &mean, BL_INPUTS(&mean, &length));
  }
  bl_reduce(plan, BL_SUM, n->axes, BL_EXPR_SQUARED_DISTANCE, dtype, &scale, BL_INPUTS(n->x, &mean));
  bl_map(plan, BL_EXPR_INVERSE_DEVIATION, dtype, &scale, BL_INPUTS(&scale, &length, &epsilon));
  bl_map(plan, BL_EXPR_NORMALISE, dtype, n->out,
         BL_INPUTS(n->x, &mean, &scale, operands[4], operands[5]));
  bl_copy(plan, operands[1], &mean);
  bl_copy(plan, operands[2], &scale);
}

static bl_status view_statistic(bl_plan *plan, const bl_tensor *given, const bl_tensor *lines,
                                bl_tensor *out_view) {
  if (!given) {
    *out_view = bl_plan_temporary(plan, bl_dtype_arithmetic(lines->dtype), lines);
    return BL_OK;
  }
  BL_REQUIRE(bl_tensor_count(given) == bl_tensor_count(lines),
             "%s has shape %s; it must have as many elements as %s", given->name, BL_SHAPE(given),
             BL_SHAPE(lines));
  *out_view = bl_reshaped_output(plan, given, lines->rank, lines->dims);
  return BL_OK;
}

static bl_status normalise(bl_plan *plan, const normalisation *n) {
  const bl_tensor lines = bl_collapse(n->x, n->axes);
  const bl_tensor one = bl_integer(1), nothing = bl_real(-0.0);
  bl_tensor means, scales;
  BL_TRY(view_statistic(plan, n->means, &lines, &means));
  BL_TRY(view_statistic(plan, n->scales, &lines, &scales));
  const bl_step step = {.primitive = BL_NORMALISE,
                        .dtype = bl_dtype_arithmetic(n->x->dtype),
                        .axes = n->axes,
                        .output_count = 3,
                        .operand_count = 6,
                        .normalise = {n->epsilon, n->centres}};
  const bl_tensor *const operands[] = {
      n->out, &means, &scales, n->x, n->weight ? n->weight : &one, n->bias ? n->bias : &nothing};
  if (bl_tensor_count(n->x) == 0 || !bl_fuse(plan, &step, operands))
    compose(plan, n, &step, operands);
  if (n->means) bl_finish_output(plan, n->means, &means);
  if (n->scales) bl_finish_output(plan, n->scales, &scales);
  return BL_OK;
}

// Checks that `x` ends with the axes of `shape`, and returns those.
static bl_status check_trailing(const bl_tensor *x, const bl_tensor *shape, bl_axes *out_axes) {
  const int leading = x->rank - shape->rank;
  bool matches = shape->rank > 0 && leading >= 0;
  for (int axis = 0; matches && axis < shape->rank; axis++) {
    matches = x->dims[leading + axis] == shape->dims[axis];
  }
  BL_REQUIRE(matches,
             "%s gives the shape %s; it must be one or more trailing axes of %s, which is %s",
             shape->name, BL_SHAPE(shape), x->name, BL_SHAPE(x));
  *out_axes = bl_all_axes(shape) << leading;
  return BL_OK;
}

bl_status bl_op_layer_norm(bl_plan *plan, const bl_tensor *x, const bl_ints *shape,
                           const bl_tensor *weight, const bl_tensor *bias, double epsilon,
                           const bl_tensor *out, const bl_tensor *means, const bl_tensor *scales) {
  BL_REQUIRE(shape->count <= x->rank,
             "%s has %" PRId64 " entries; it must have at most %d, the rank of %s", shape->name,
             shape->count, x->rank, x->name);
  bl_tensor line = bl_shape((int)shape->count, shape->values);
  line.name = shape->name;
  normalisation n = {x, out, weight, bias, means, scales, .epsilon = epsilon, .centres = true};
  BL_TRY(check_trailing(x, &line, &n.axes));
  if (weight) BL_TRY(bl_check_shape(weight, &line));
  if (bias) BL_TRY(bl_check_shape(bias, &line));
  BL_TRY(bl_check_shape(out, x));
  return normalise(plan, &n);
}

bl_status bl_op_rms_norm(bl_plan *plan, const bl_tensor *x, const bl_tensor *weight, double epsilon,
                         const bl_tensor *out, const bl_tensor *scales) {
  normalisation n = {x, out, weight, .scales = scales, .epsilon = epsilon};
  BL_TRY(check_trailing(x, weight, &n.axes));
  BL_TRY(bl_check_shape(out, x));
  return normalise(plan, &n);
}

bl_status bl_op_add_rms_norm(bl_plan *plan, const bl_tensor *x1, const bl_tensor *x2,
                             const bl_tensor *weight, double epsilon, const bl_tensor *out,
                             const bl_tensor *scales, const bl_tensor *sum) {
  const bl_tensor one = bl_integer(1);
  BL_TRY(bl_check_like(x2, x1));
  BL_TRY(bl_check_like(sum, x1));
  bl_map(plan, BL_EXPR_ADD, x1->dtype, sum, BL_INPUTS(x1, x2, &one));
  return bl_op_rms_norm(plan, sum, weight, epsilon, out, scales);
}

static bl_status view_channels(bl_plan *plan, const bl_tensor *given, const int64_t dims[3],
                               bl_tensor *out_view) {
  BL_REQUIRE(bl_tensor_count(given) == dims[0] * dims[1],
             "%s has shape %s; it must have one element for each of the %" PRId64 " channels",
             given->name, BL_SHAPE(given), dims[0] * dims[1]);
  *out_view = bl_reshaped(plan, given, 3, dims);
  return BL_OK;
}

bl_status bl_op_group_norm(bl_plan *plan, const bl_tensor *x, const bl_tensor *weight,
                           const bl_tensor *bias, int64_t batch, int64_t channels, int64_t area,
                           int64_t groups, double epsilon, const bl_tensor *out,
                           const bl_tensor *means, const bl_tensor *scales) {
  BL_TRY(bl_check_rank(x, 2, BL_MAX_RANK));
  BL_TRY(bl_check_shape(out, x));
  const bl_tensor plane = bl_collapse(x, 3);
  const int64_t sizes[] = {x->dims[0], x->dims[1], bl_tensor_count(&plane)};
  BL_REQUIRE(sizes[0] == batch && sizes[1] == channels && sizes[2] == area,
             "N, C and HxW are %s, but %s has shape %s; they must be %s",
             bl_shape_format(3, (int64_t[]){batch, channels, area}).text, x->name, BL_SHAPE(x),
             bl_shape_format(3, sizes).text);
  BL_REQUIRE(groups > 0 && channels % groups == 0 && groups <= BL_MAX(channels, 1),
             "group is %" PRId64 "; it must be a divisor of the %" PRId64 " channels", groups,
             channels);

  const int64_t dims[] = {x->dims[0], groups, channels / groups, area};
  const int64_t channel_dims[] = {groups, channels / groups, 1};
  bl_tensor weights, biases;
  if (weight) BL_TRY(view_channels(plan, weight, channel_dims, &weights));
  if (bias) BL_TRY(view_channels(plan, bias, channel_dims, &biases));
  const bl_tensor grouped = bl_reshaped(plan, x, 4, dims),
                  result = bl_reshaped_output(plan, out, 4, dims);
  const normalisation n = {
      &grouped, &result, weight ? &weights : NULL, bias ? &biases : NULL, means, scales, 3U << 2,
      epsilon,  true};
  BL_TRY(normalise(plan, &n));
  bl_finish_output(plan, out, &result);
  return BL_OK;
}
