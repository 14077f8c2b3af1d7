// The gradients of convolve2NN.
#ifndef AF_ML_H
#define AF_ML_H

#include "af/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

AFAPI af_err af_convolve2_gradient_nn(af_array *out, af_array incoming_gradient, af_array signal,
                                      af_array filter, af_array convolved_output,
                                      unsigned stride_dims, const dim_t *strides,
                                      unsigned padding_dims, const dim_t *paddings,
                                      unsigned dilation_dims, const dim_t *dilations,
                                      af_conv_gradient_type grad_type);

#ifdef __cplusplus
}

#include "af/array.h"

namespace af {

inline array convolve2GradientNN(const array &incoming_gradient, const array &signal,
                                 const array &filter, const array &convolved_output,
                                 const dim4 &stride, const dim4 &padding, const dim4 &dilation,
                                 convGradientType grad_type) {
  return detail::make(af_convolve2_gradient_nn, incoming_gradient.get(), signal.get(), filter.get(),
                      convolved_output.get(), 2U, stride.get(), 2U, padding.get(), 2U,
                      dilation.get(), grad_type);
}

}  // namespace af
#endif

#endif
