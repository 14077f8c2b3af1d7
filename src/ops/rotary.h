// Rotary position embedding: turns pairs of elements of the last axis by given angles.
#ifndef BELAY_OPS_ROTARY_H
#define BELAY_OPS_ROTARY_H

#include "ops/arguments.h"

// `mode` says which elements pair up:
//   0  the two halves                  2  the halves of each half
//   1  neighbours                      3  neighbours, with the results laid out as two halves
// `cosines` and `sines` broadcast to `x`, and line up with the output.
BL_SHARED bl_status bl_op_rotary(bl_plan *plan, const bl_tensor *x, const bl_tensor *cosines,
                                 const bl_tensor *sines, int64_t mode, const bl_tensor *out);

#endif
