// Operators on the last two axes of images, [N, C, H, W] or [C, H, W].
// A list holds (height, width), or one number for both. Empty strides equal the kernel.
#ifndef BELAY_OPS_WINDOW_H
#define BELAY_OPS_WINDOW_H

#include "ops/arguments.h"

BL_SHARED bl_status bl_op_im2col(bl_plan *plan, const bl_tensor *self, const bl_ints *kernel,
                                 const bl_ints *dilations, const bl_ints *pads,
                                 const bl_ints *strides, const bl_tensor *out);

// A `divisor` of 0 means the number of elements in each window.
BL_SHARED bl_status bl_op_average_pool(bl_plan *plan, const bl_tensor *self, const bl_ints *kernel,
                                       const bl_ints *strides, const bl_ints *pads, bool rounds_up,
                                       bool counts_padding, int64_t divisor, const bl_tensor *out);

// `pads` may also be empty, or (top, left, bottom, right).
BL_SHARED bl_status bl_op_max_pool(bl_plan *plan, const bl_tensor *self, const bl_ints *kernel,
                                   const bl_ints *strides, int64_t auto_pad, const bl_ints *pads,
                                   const bl_ints *dilations, bool rounds_up, const bl_tensor *out);

BL_SHARED bl_status bl_op_upsample_nearest(bl_plan *plan, const bl_tensor *self,
                                           const bl_ints *size, const bl_tensor *out);

#endif
