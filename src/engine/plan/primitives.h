// Adds primitives to a plan. step.h says what each means. Arguments must have been validated;
// these functions deal with empty tensors and complex ones, so that operators need not.
#ifndef BELAY_ENGINE_PLAN_PRIMITIVES_H
#define BELAY_ENGINE_PLAN_PRIMITIVES_H

#include "engine/plan/plan.h"
#include "engine/tensor/constant.h"

// The inputs of an expression, as in BL_INPUTS(self, other). A parameter that is left out is 1.
#define BL_INPUTS(...) ((const bl_tensor *const[BL_MAX_INPUTS]){__VA_ARGS__})

// The inputs must be real. A complex `out` gets an imaginary part of 0.
BL_SHARED void bl_map(bl_plan *plan, bl_expression expression, bl_dtype dtype, const bl_tensor *out,
                      const bl_tensor *const inputs[]);

// Broadcasts and converts any tensor or constant. Equal types keep their bits.
BL_SHARED void bl_copy(bl_plan *plan, const bl_tensor *out, const bl_tensor *source);

// out = condition ? yes : no, after both are converted to `dtype`.
BL_SHARED void bl_where(bl_plan *plan, bl_dtype dtype, const bl_tensor *out,
                        const bl_tensor *condition, const bl_tensor *yes, const bl_tensor *no);

// `tensor` itself if it has this type, otherwise a converted copy.
BL_SHARED bl_tensor bl_converted(bl_plan *plan, const bl_tensor *tensor, bl_dtype dtype);

// `tensor` under other dims: a view if its strides allow one, otherwise a copy.
BL_SHARED bl_tensor bl_reshaped(bl_plan *plan, const bl_tensor *tensor, int rank,
                                const int64_t *dims);

// `tensor` with one axis: a view if its strides allow one, otherwise a copy.
bl_tensor bl_flattened(bl_plan *plan, const bl_tensor *tensor);

// `out` under other dims, for writing: a view if its strides allow one, otherwise a temporary,
// which bl_finish_output copies to `out`.
bl_tensor bl_reshaped_output(bl_plan *plan, const bl_tensor *out, int rank, const int64_t *dims);
void bl_finish_output(bl_plan *plan, const bl_tensor *out, const bl_tensor *reshaped);

// The constant that combines with any value of `dtype` to give that value.
BL_SHARED bl_tensor bl_identity(bl_combiner combiner, bl_dtype dtype);

// `out` has the rank of the first input. Combining no elements gives the combiner's identity.
BL_SHARED void bl_reduce(bl_plan *plan, bl_combiner combiner, bl_axes axes,
                         bl_expression expression, bl_dtype dtype, const bl_tensor *out,
                         const bl_tensor *const inputs[]);

// The outputs have the rank of `input`, whose `axis` must not be empty.
BL_SHARED void bl_arg_reduce(bl_plan *plan, bl_combiner combiner, int axis, const bl_tensor *values,
                             const bl_tensor *positions, const bl_tensor *input);

// `dtype` is its own arithmetic type.
BL_SHARED void bl_scan(bl_plan *plan, bl_combiner combiner, int axis, bl_dtype dtype,
                       const bl_tensor *out, const bl_tensor *input);

// `axis` has at most INT32_MAX elements.
void bl_sort(bl_plan *plan, bl_combiner first, int axis, const bl_tensor *positions,
             const bl_tensor *input);

// `axis` of `tensor`, for a gather or scatter.
BL_SHARED bl_indexed_axis bl_indexed(const bl_tensor *tensor, int axis, bl_negative_rule negative);

BL_SHARED void bl_gather(bl_plan *plan, bl_indexed_axis indexed, const bl_tensor *out,
                         const bl_tensor *source, const bl_tensor *index);

// Except for BL_REPLACE, the type of `out` must be its own arithmetic type.
BL_SHARED void bl_scatter(bl_plan *plan, bl_combiner combiner, bl_indexed_axis indexed,
                          const bl_tensor *out, const bl_tensor *source, const bl_tensor *index);

// The elements that each result of a gather-reduce takes. `index` and `weights` have an axis for
// these taps after the result's. Members that do not apply are NULL: without bounds, all taps
// count.
typedef struct {
  const bl_tensor *index, *weights;
  const bl_tensor *starts, *ends;  // which must lie within that axis
} bl_tap_table;

// Sums the taps, or with `winners` finds the greatest. `out` has a rank below BL_MAX_RANK, and the
// arithmetic type of `source`. With float32 winners, the indexed axis has at most INT32_MAX
// elements.
void bl_gather_reduce(bl_plan *plan, bl_indexed_axis indexed, const bl_tensor *out,
                      const bl_tensor *winners, const bl_tensor *source, const bl_tap_table *taps);

// The steps that are added between these two run `rounds` times, which is at least 1. Loops do not
// nest, and their operands have ranks below BL_MAX_RANK.
void bl_begin_loop(bl_plan *plan, int64_t rounds);
void bl_end_loop(bl_plan *plan);

// For a step of a loop: the element of the first axis that has the round's number.
bl_tensor bl_each_round(const bl_tensor *tensor);

// Members that do not apply are left zero.
typedef struct {
  const bl_tensor *a, *b, *addend;
  const bl_tensor *scale;
  int64_t group;
  int depth_axes, column_axes;
} bl_factors;

// Accumulates in float64 if a factor has that type, in int32 if both are int8, and otherwise in
// float32.
void bl_matmul(bl_plan *plan, const bl_tensor *out, const bl_factors *factors);

// Accumulates as bl_matmul does. With a depth of 0, all of `out` becomes 0.
void bl_grouped_matmul(bl_plan *plan, const bl_tensor *out, const bl_tensor *a, const bl_tensor *b,
                       const bl_tensor *edges);

// The first `output_count` of the operands are outputs, and NULL follows the last. Nothing happens
// if the first is empty. The step's second mention of that one is added here.
BL_SHARED void bl_call_library(bl_plan *plan, bl_routine routine, int output_count,
                               const bl_tensor *const operands[]);

// Adds a fusion if the back end takes it. If not, the caller adds the composition.
bool bl_fuse(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]);

#endif
