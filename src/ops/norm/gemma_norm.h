// The norm of the Gemma models, whose weights are stored as their distance from 1.
#ifndef BELAY_OPS_NORM_GEMMA_NORM_H
#define BELAY_OPS_NORM_GEMMA_NORM_H

#include "ops/common/arguments.h"

// As bl_op_rms_norm, with the weights 1 + `offsets`.
BL_SHARED bl_status bl_op_gemma_rms_norm(bl_plan *plan, const bl_tensor *x,
                                         const bl_tensor *offsets, double epsilon,
                                         const bl_tensor *out, const bl_tensor *scales);

#endif
