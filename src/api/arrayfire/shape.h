// Rearrangements that several entry points use. Each gives a view if it can, or else an output.
#ifndef BELAY_API_ARRAYFIRE_SHAPE_H
#define BELAY_API_ARRAYFIRE_SHAPE_H

#include "api/arrayfire/array.h"

// `tensor` repeated along each axis as often as the dims of `repeats` say.
af_err bl_af_tiled(bl_af_call *call, const bl_tensor *tensor, const bl_tensor *repeats,
                   bl_tensor *out_tensor);

// All the elements as one column.
af_err bl_af_flattened(bl_af_call *call, const bl_tensor *tensor, bl_tensor *out_tensor);

af_err bl_af_transposed(bl_af_call *call, const bl_tensor *tensor, bool conjugate,
                        bl_tensor *out_tensor);

#endif
