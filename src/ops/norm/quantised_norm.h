// An RMS norm of a sum, whose result is quantised to int8 in one way or two.
#ifndef BELAY_OPS_NORM_QUANTISED_NORM_H
#define BELAY_OPS_NORM_QUANTISED_NORM_H

#include "ops/common/arguments.h"

// sum = x1 + x2, which is normalised over the axes of `weight`. Only `bias` is optional.
typedef struct {
  const bl_tensor *x1, *x2, *weight, *bias;
  double epsilon;
  const bl_tensor *sum;
} bl_norm_of_sum;

// One quantisation, with a scale and an optional offset in the weight's shape.
typedef struct {
  const bl_tensor *scale, *offset, *y;
} bl_static_quantiser;

// The second quantiser writes nothing unless it has a scale. `normalised`, which is optional, gets
// the result before the bias.
BL_SHARED bl_status bl_op_quantised_norm(bl_plan *plan, bl_norm_of_sum norm,
                                         bl_static_quantiser first, bl_static_quantiser second,
                                         int64_t axis, bool divides, const bl_tensor *normalised);

// One quantisation with a scale for each line, after optional smoothing.
typedef struct {
  const bl_tensor *smoothing, *y, *scales;
} bl_dynamic_quantiser;

// `wanted` says which quantisers write. Without it the first does, and the second if it smooths.
BL_SHARED bl_status bl_op_dynamically_quantised_norm(bl_plan *plan, bl_norm_of_sum norm,
                                                     bl_dynamic_quantiser first,
                                                     bl_dynamic_quantiser second,
                                                     const bl_flags *wanted);

#endif
