// What the quantisers share with the operators that have one built in. These expect arguments that
// have been validated, and compute in float32.
#ifndef BELAY_OPS_ELEMENTWISE_HELPERS_QUANTISATION_H
#define BELAY_OPS_ELEMENTWISE_HELPERS_QUANTISATION_H

#include "ops/common/arguments.h"

// Rounds with an expression such as ROUND, and saturates to the integer type of `out`.
void bl_store_rounded(bl_plan *plan, bl_expression rounding, const bl_tensor *out,
                      const bl_tensor *values);

// A term: x scale + offset, or x / scale + offset. The offset is optional.
bl_tensor bl_rescaled(bl_plan *plan, const bl_tensor *x, bool divides, const bl_tensor *scale,
                      const bl_tensor *offset);

// Gives each line along the last axis the scale that fits it to int8. `scales` and `offsets` lack
// that axis. Without offsets, the range is symmetric.
void bl_quantise_lines(bl_plan *plan, const bl_tensor *x, const bl_tensor *y,
                       const bl_tensor *scales, const bl_tensor *offsets);

// A chip's matrix unit takes a scale and an offset as one 64-bit word. It has the upper 19 bits of
// a float32 scale, and a whole offset of 9 bits, which is optional.
void bl_pack_scale(bl_plan *plan, const bl_tensor *out, const bl_tensor *scale,
                   const bl_tensor *offset, bool rounds);

// A scale that is not packed is returned as it is.
bl_tensor bl_unpacked_scale(bl_plan *plan, const bl_tensor *scale);
bl_tensor bl_unpacked_offset(bl_plan *plan, const bl_tensor *packed);

// What packing makes of an offset.
bl_tensor bl_whole_offset(bl_plan *plan, const bl_tensor *offset);

#endif
