// Conversions between floats and small integers. Results round half to even unless an option says
// otherwise, and saturate; NaN gives 0. `wanted` is the type that the caller names for y.
#ifndef BELAY_OPS_ELEMENTWISE_QUANTISE_H
#define BELAY_OPS_ELEMENTWISE_QUANTISE_H

#include "ops/common/arguments.h"

// y = round(x / scale + offset). Both have one value, or one for each element of `axis`.
BL_SHARED bl_status bl_op_quantise(bl_plan *plan, const bl_tensor *x, const bl_tensor *scale,
                                   const bl_tensor *offset, bl_dtype wanted, int64_t axis,
                                   const bl_tensor *y);

// y = rounding(x scale + offset), where `twice` applies the scale twice.
BL_SHARED bl_status bl_op_scale_to_int8(bl_plan *plan, const bl_tensor *x, const bl_tensor *scale,
                                        const bl_tensor *offset, bool twice, const char *rounding,
                                        bl_dtype wanted, int64_t axis, const bl_tensor *y);

// y = (x + offset) scale, along the last axis.
BL_SHARED bl_status bl_op_dequantise(bl_plan *plan, const bl_tensor *x, const bl_tensor *scale,
                                     const bl_tensor *offset, bl_dtype wanted, bool twice,
                                     const bl_tensor *y);

// Quantises each line of x times `smoothing` with a scale of its own. With `group_ends`, smoothing
// has a row for each group of lines. With `offsets`, the range need not be symmetric.
BL_SHARED bl_status bl_op_quantise_dynamically(bl_plan *plan, const bl_tensor *x,
                                               const bl_tensor *smoothing,
                                               const bl_tensor *group_ends, bl_dtype wanted,
                                               const bl_tensor *y, const bl_tensor *scales,
                                               const bl_tensor *offsets);

// Packs a scale and an offset for a product. The scale is cut short if `rounding` is 0.
BL_SHARED bl_status bl_op_pack_scale(bl_plan *plan, const bl_tensor *scale, const bl_tensor *offset,
                                     int64_t rounding, const bl_tensor *out);

#endif
