// The gathers and scatters from which operators are built. An index is checked on the device, where
// a bad one is a fault. Like the primitives, these expect arguments that have been validated.
#ifndef BELAY_OPS_INDEX_HELPERS_GATHER_SCATTER_H
#define BELAY_OPS_INDEX_HELPERS_GATHER_SCATTER_H

#include "ops/common/arguments.h"

// As bl_indexed, for an index that the operator has made itself and that cannot be bad.
BL_SHARED bl_indexed_axis bl_trusted(const bl_tensor *tensor, int axis, bl_negative_rule negative);

// A temporary for the winners of a gather-reduce.
bl_tensor bl_winners_for(bl_plan *plan, const bl_tensor *maxima);

// out[..., i, ...] = source[..., index[..., i, ...], ...], where i runs along `axis`.
void bl_gather_along(bl_plan *plan, const bl_tensor *out, const bl_tensor *source, int axis,
                     const bl_tensor *index);

// The same for a trusted index, into `out` or a new temporary.
void bl_gather_trusted(bl_plan *plan, const bl_tensor *out, const bl_tensor *source, int axis,
                       const bl_tensor *index);
bl_tensor bl_gathered(bl_plan *plan, const bl_tensor *source, int axis, const bl_tensor *index);

// The reverse of a gather. `index` has the shape of the step.
void bl_scatter_along(bl_plan *plan, bl_combiner combiner, const bl_tensor *out, int axis,
                      const bl_tensor *index, const bl_tensor *source);

// Fills `out` with the slices of `source` that `index`, of rank 1, names along `axis`.
void bl_gather_slices(bl_plan *plan, const bl_tensor *out, const bl_tensor *source, int axis,
                      const bl_tensor *index);

// The reverse: combines the slices of `source` with those of `out` that `index` names.
void bl_scatter_slices(bl_plan *plan, bl_combiner combiner, bl_negative_rule negative,
                       const bl_tensor *out, int axis, const bl_tensor *index,
                       const bl_tensor *source);

// What a scatter into `out` should write to, filled with `start`. It is `out`, unless combining
// needs a wider type; bl_finish_output then copies it there.
bl_tensor bl_scatter_target(bl_plan *plan, bl_combiner combiner, const bl_tensor *out,
                            const bl_tensor *start);

// Faults unless each element of `index` lies on the `indexed` axis of what is called `name`.
void bl_guard_indices(bl_plan *plan, bl_indexed_axis indexed, const char *name,
                      const bl_tensor *index);

// A temporary with the number of elements in the last axis of `sequence` that precede each of
// `values`, found by bisection. `precedes` is a test that holds up to some place in that axis.
bl_tensor bl_count_preceding(bl_plan *plan, bl_expression precedes, bl_dtype dtype,
                             const bl_tensor *sequence, const bl_tensor *values);

#endif
