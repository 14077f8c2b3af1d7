#include "ops/convolution.h"

#include "ops/matmul.h"

enum { MOST_AXES = 3, FIRST_AXIS = 2 };

// One spatial axis. A transposed convolution is an ordinary one with a reversed kernel, over an
// input whose elements are spread apart.
typedef struct {
  int64_t spread;         // between input elements
  int64_t before, after;  // padding; negative cuts the input short
  int64_t stride, dilation;
  int64_t padded_length, out_length;
} geometry;

static bl_status read_option(const bl_ints *list, int axes, int axis, int64_t lowest,
                             int64_t *out_value) {
  BL_REQUIRE(list->count == 1 || list->count == axes,
             "%s has %" PRId64 " entries; it must have 1, or one for each of the %d spatial axes",
             list->name, list->count, axes);
  *out_value = list->values[list->count == 1 ? 0 : axis];
  return bl_check_range(list->name, *out_value, lowest, INT32_MAX);
}

static bl_status read_geometry(const bl_convolution_options *options, const bl_tensor *input,
                               const bl_tensor *weight, int axis, geometry *out) {
  const int axes = input->rank - FIRST_AXIS;
  const bool pairs = options->padding->count == 2 * axes;
  *out = (geometry){.spread = 1};
  BL_TRY(read_option(options->stride, axes, axis, 1, &out->stride));
  BL_TRY(read_option(options->dilation, axes, axis, 1, &out->dilation));
  BL_TRY(read_option(options->padding, axes << pairs, axis << pairs, 0, &out->before));
  BL_TRY(read_option(options->padding, axes << pairs, (axis << pairs) + pairs, 0, &out->after));
  const int64_t length = input->dims[FIRST_AXIS + axis], taps = weight->dims[FIRST_AXIS + axis];
  BL_REQUIRE(BL_MIN(length, taps) > 0 && BL_MAX(length, taps) <= 1 << 30,
             "%s has shape %s and %s has shape %s; each spatial axis must have 1 to 2^30 elements",
             input->name, BL_SHAPE(input), weight->name, BL_SHAPE(weight));

  const int64_t reach = (taps - 1) * out->dilation;
  if (options->transposed) {
    int64_t extra = 0;
    BL_TRY(read_option(options->output_padding, axes, axis, 0, &extra));
    BL_TRY(bl_check_range(options->output_padding->name, extra, 0,
                          BL_MAX(out->stride, out->dilation) - 1));
    *out = (geometry){.spread = out->stride,
                      .before = reach - out->before,
                      .after = reach - out->after + extra,
                      .stride = 1,
                      .dilation = out->dilation};
  }
  out->padded_length = out->before + (length - 1) * out->spread + 1 + out->after;
  BL_REQUIRE(out->padded_length > reach,
             "%s has shape %s and %s has shape %s; with this padding and dilation, axis %d of the "
             "result would be empty",
             input->name, BL_SHAPE(input), weight->name, BL_SHAPE(weight), FIRST_AXIS + axis);
  out->out_length = (out->padded_length - reach - 1) / out->stride + 1;
  return BL_OK;
}

static bl_status check_channels(const bl_tensor *input, const bl_tensor *weight,
                                const bl_convolution_options *options, int64_t *out_channels) {
  const int64_t groups = options->groups, channels = input->dims[1];
  BL_REQUIRE(groups > 0 && channels % groups == 0 && weight->dims[0] % groups == 0 &&
                 groups <= BL_MAX(weight->dims[0], 1),
             "groups is %" PRId64 "; it must divide the %" PRId64 " channels of %s and the %" PRId64
             " rows of %s",
             groups, channels, input->name, weight->dims[0], weight->name);
  const int axis = options->transposed ? 0 : 1;
  const int64_t wanted = options->transposed ? channels : channels / groups;
  BL_REQUIRE(weight->dims[axis] == wanted, "%s has shape %s; axis %d must have length %" PRId64,
             weight->name, BL_SHAPE(weight), axis, wanted);
  *out_channels = options->transposed ? weight->dims[1] * groups : weight->dims[0];
  return BL_OK;
}

static bl_tensor pad_input(bl_plan *plan, const bl_tensor *input, const geometry axes[],
                           bl_dtype dtype) {
  bl_tensor shape = *input;
  bool grows = false;
  for (int axis = FIRST_AXIS; axis < input->rank; axis++) {
    const geometry *g = &axes[axis - FIRST_AXIS];
    shape.dims[axis] = g->padded_length - BL_MIN(g->before, 0) - BL_MIN(g->after, 0);
    grows |= shape.dims[axis] != input->dims[axis];
  }
  bl_tensor padded =
      grows ? bl_plan_temporary(plan, dtype, &shape) : bl_converted(plan, input, dtype);
  if (plan->status != BL_OK) return padded;
  if (grows) {
    const bl_tensor zero = bl_integer(0);
    bl_tensor inside = padded;
    for (int axis = FIRST_AXIS; axis < input->rank; axis++) {
      const geometry *g = &axes[axis - FIRST_AXIS];
      inside = bl_slice(&inside, axis, BL_MAX(g->before, 0), input->dims[axis], g->spread);
    }
    bl_copy(plan, &padded, &zero);
    bl_copy(plan, &inside, input);
  }
  for (int axis = FIRST_AXIS; axis < input->rank; axis++) {
    const geometry *g = &axes[axis - FIRST_AXIS];
    padded = bl_slice(&padded, axis, -BL_MIN(g->before, 0), g->padded_length, 1);
  }
  return padded;
}

// As [groups, output channels of a group, its input channels and taps].
static bl_tensor weight_matrices(bl_plan *plan, const bl_tensor *weight,
                                 const bl_convolution_options *options) {
  bl_tensor grouped = bl_insert_axis(weight, 0, options->groups);
  grouped.dims[1] /= options->groups;
  grouped.strides[0] = grouped.dims[1] * grouped.strides[1];
  if (options->transposed) {
    grouped = bl_swap_axes(&grouped, 1, 2);
    for (int axis = 3; axis < grouped.rank; axis++) {
      grouped = bl_slice(&grouped, axis, grouped.dims[axis] - 1, grouped.dims[axis], -1);
    }
  }
  const bl_tensor line = bl_collapse(&grouped, 3);
  return bl_reshaped(plan, &grouped, 3,
                     (int64_t[]){options->groups, grouped.dims[1], bl_tensor_count(&line)});
}

// One sample as [groups, channels of a group, taps..., output positions...].
static bl_tensor sample_windows(const bl_tensor *padded, const bl_tensor *weight,
                                const geometry axes[], int64_t groups) {
  const int count = padded->rank - FIRST_AXIS;
  bl_tensor windows = *padded;
  windows.rank = (int8_t)(2 + 2 * count);
  windows.dims[0] = groups;
  windows.dims[1] = padded->dims[1] / groups;
  windows.strides[0] = windows.dims[1] * padded->strides[1];
  for (int axis = 0; axis < count; axis++) {
    const int from = FIRST_AXIS + axis;
    const bl_tensor taps = bl_slice(padded, from, 0, weight->dims[from], axes[axis].dilation);
    const bl_tensor places = bl_slice(padded, from, 0, axes[axis].out_length, axes[axis].stride);
    windows.dims[from] = taps.dims[from];
    windows.strides[from] = taps.strides[from];
    windows.dims[from + count] = places.dims[from];
    windows.strides[from + count] = places.strides[from];
  }
  return windows;
}

static void convolve(bl_plan *plan, const bl_tensor *padded, bl_tensor windows, bl_factors factors,
                     const bl_tensor *result) {
  factors.b = &windows;
  factors.column_axes = padded->rank - FIRST_AXIS;
  factors.depth_axes = 1 + factors.column_axes;
  if (windows.rank < BL_MAX_RANK) {
    windows = bl_insert_axis(&windows, 0, padded->dims[0]);
    windows.strides[0] = padded->strides[0];
    bl_matmul(plan, result, &factors);
    return;
  }
  // Three spatial axes leave no room for a batch axis.
  for (int64_t sample = 0; sample < padded->dims[0] && plan->status == BL_OK; sample++) {
    const bl_tensor part = bl_select(result, 0, sample);
    bl_matmul(plan, &part, &factors);
    windows.offset += padded->strides[0];
  }
}

bl_status bl_op_convolution(bl_plan *plan, const bl_tensor *input, const bl_tensor *weight,
                            const bl_tensor *bias, bl_convolution_options options, int math_type,
                            const bl_tensor *out) {
  BL_TRY(bl_check_math_type(math_type));
  BL_TRY(bl_check_rank(input, FIRST_AXIS + 1, FIRST_AXIS + MOST_AXES));
  BL_TRY(bl_check_rank(weight, input->rank, input->rank));
  bl_tensor shape = *input;
  geometry axes[MOST_AXES] = {{0}};
  BL_TRY(check_channels(input, weight, &options, &shape.dims[1]));
  for (int axis = 0; axis < input->rank - FIRST_AXIS; axis++) {
    BL_TRY(read_geometry(&options, input, weight, axis, &axes[axis]));
    shape.dims[FIRST_AXIS + axis] = axes[axis].out_length;
  }
  BL_TRY(bl_check_shape(out, &shape));
  const bl_tensor channels = bl_shape(1, &shape.dims[1]), plane = bl_collapse(out, 3);
  if (bias) BL_TRY(bl_check_shape(bias, &channels));
  if (bl_tensor_count(out) == 0) return BL_OK;

  const bl_dtype dtype = input->dtype == BL_F64 || weight->dtype == BL_F64 ? BL_F64 : BL_F32;
  const bl_tensor padded = pad_input(plan, input, axes, dtype);
  BL_TRY(plan->status);
  const bl_tensor matrices = weight_matrices(plan, weight, &options);
  const int64_t dims[] = {out->dims[0], options.groups, matrices.dims[1], bl_tensor_count(&plane)};
  const bl_tensor result = bl_reshaped_output(plan, out, 4, dims);
  bl_tensor addend;
  if (bias) addend = bl_reshaped(plan, bias, 3, (int64_t[]){dims[1], dims[2], 1});
  convolve(plan, &padded, sample_windows(&padded, weight, axes, options.groups),
           (bl_factors){.a = &matrices, .addend = bias ? &addend : NULL}, &result);
  bl_finish_output(plan, out, &result);
  return BL_OK;
}
