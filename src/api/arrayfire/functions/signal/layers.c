// The convolution of neural networks, and its gradients. An array of dims (width, height, channels,
// batch) is the engine's [N, C, H, W], but ArrayFire turns each filter round.
#include "af/ml.h"
#include "af/signal.h"
#include "api/arrayfire/functions/common/results.h"
#include "ops/image/convolution.h"

enum { STRIDES, PADDINGS, DILATIONS, LISTS };

typedef struct {
  unsigned count;
  const dim_t *values;
} given_list;

// It points into itself, so it must stay where it is.
typedef struct {
  bl_tensor signal, filter, result;  // the last is only a shape
  int64_t values[LISTS][2];
  bl_ints lists[LISTS];
  bl_convolution_options options;
} layer;

static bl_tensor turned_round(bl_tensor filter) {
  filter = bl_reverse_axis(&filter, BL_AF_AXIS(0));
  return bl_reverse_axis(&filter, BL_AF_AXIS(1));
}

// As in a dim4, an entry that is left out is 1.
static af_err read_lists(bl_af_call *call, const given_list given[LISTS], layer *out) {
  static const char *const NAMES[LISTS] = {"strides", "paddings", "dilations"};
  for (int i = 0; i < LISTS; i++) {
    REQUIRE(AF_ERR_ARG, given[i].values && given[i].count <= AF_MAX_DIMS,
            "%s is null, or has more than 4 entries", NAMES[i]);
    for (unsigned dim = 0; dim < AF_MAX_DIMS; dim++) {
      const dim_t value = dim < given[i].count ? given[i].values[dim] : 1, least = i != PADDINGS;
      const dim_t most = dim < 2 ? INT32_MAX : 1;
      REQUIRE(AF_ERR_ARG, value >= least && value <= most,
              "%s[%u] is %lld; it must be from %lld to %lld", NAMES[i], dim, value, least, most);
      if (dim < 2) out->values[i][1 - dim] = value;
    }
    out->lists[i] = (bl_ints){NAMES[i], 2, out->values[i]};
  }
  out->options = (bl_convolution_options){&out->lists[STRIDES], &out->lists[PADDINGS],
                                          &out->lists[DILATIONS], .groups = 1};
  return AF_SUCCESS;
}

static af_err read_layer(bl_af_call *call, af_array signal, af_array filter,
                         const given_list given[LISTS], layer *out) {
  TRY(read_lists(call, given, out));
  READ(x, signal, BL_AF_FLOATS | BL_AF_HALF);
  READ(h, filter, BL_AF_FLOATS | BL_AF_HALF);
  TRY(bl_af_check_same_type(call, AF_ERR_TYPE, &x, &h));
  REQUIRE(AF_ERR_SIZE, bl_af_dim(&x, 2) == bl_af_dim(&h, 2),
          "signal has dims %s and filter has dims %s; they must agree in dimension 2", DIMS(&x),
          DIMS(&h));
  out->signal = x;
  out->filter = turned_round(h);
  out->result = bl_af_resized(x, 2, bl_af_dim(&h, 3));
  for (int dim = 0; dim < 2; dim++) {
    const int64_t length = bl_af_dim(&x, dim) + 2 * out->values[PADDINGS][1 - dim];
    const int64_t taps = bl_af_dim(&h, dim);
    const int64_t reach = bl_af_product(BL_MAX(taps - 1, 0), out->values[DILATIONS][1 - dim]);
    REQUIRE(AF_ERR_SIZE, taps > 0 && reach < length,
            "signal has dims %s and filter has dims %s; the dilated filter must fit the padded "
            "signal",
            DIMS(&x), DIMS(&h));
    out->result =
        bl_af_resized(out->result, dim, 1 + (length - reach - 1) / out->values[STRIDES][1 - dim]);
  }
  return AF_SUCCESS;
}

#define GIVEN_LISTS      \
  ((const given_list[]){ \
      {stride_dims, strides}, {padding_dims, paddings}, {dilation_dims, dilations}})

af_err af_convolve2_nn(af_array *out, af_array signal, af_array filter, unsigned stride_dims,
                       const dim_t *strides, unsigned padding_dims, const dim_t *paddings,
                       unsigned dilation_dims, const dim_t *dilations) {
  BEGIN();
  layer l;
  bl_tensor result;
  TRY(read_layer(call, signal, filter, GIVEN_LISTS, &l));
  TRY(bl_af_output(call, l.signal.dtype, &l.result, &result));
  TRY_STATUS(bl_op_convolution(call->plan, &l.signal, &l.filter, NULL, l.options, 0, &result));
  return bl_af_give(call, &result, out);
}

af_err af_convolve2_gradient_nn(af_array *out, af_array incoming_gradient, af_array signal,
                                af_array filter, af_array convolved_output, unsigned stride_dims,
                                const dim_t *strides, unsigned padding_dims, const dim_t *paddings,
                                unsigned dilation_dims, const dim_t *dilations,
                                af_conv_gradient_type grad_type) {
  BEGIN();
  REQUIRE(AF_ERR_NOT_SUPPORTED, (unsigned)grad_type <= AF_CONV_GRADIENT_DATA,
          "grad_type is %d; ArrayFire computes only the gradients of the filter and of the data",
          (int)grad_type);
  layer l;
  TRY(read_layer(call, signal, filter, GIVEN_LISTS, &l));
  READ(gradient, incoming_gradient, 1U << l.signal.dtype);
  bl_tensor forward, result;
  TRY(bl_af_input(call, convolved_output, "convolved_output", &forward));
  l.result.name = "the convolution";
  TRY(bl_af_check_same_dims(call, AF_ERR_SIZE, &forward, &l.result));
  TRY(bl_af_check_same_dims(call, AF_ERR_SIZE, &gradient, &l.result));
  const bool of_filter = grad_type == AF_CONV_GRADIENT_FILTER;
  const bl_flags wanted = {"grad_type", 3, (const bool[]){!of_filter, of_filter, false}};
  TRY(bl_af_output(call, l.signal.dtype, of_filter ? &l.filter : &l.signal, &result));
  TRY_STATUS(bl_op_convolution_backward(call->plan, &gradient, &l.signal, &l.filter, l.options,
                                        &wanted, 0, of_filter ? NULL : &result,
                                        of_filter ? &result : NULL, NULL));
  if (of_filter) result = turned_round(result);
  return bl_af_give(call, &result, out);
}
