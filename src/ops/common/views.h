// Views and arithmetic on lengths that several families need, beyond those of
// engine/tensor/tensor.h. None adds a step to a plan, and all expect arguments that have been
// validated.
#ifndef BELAY_OPS_COMMON_VIEWS_H
#define BELAY_OPS_COMMON_VIEWS_H

#include "base/divisor.h"
#include "engine/tensor/tensor.h"

// The product of two lengths, or INT64_MAX, which no tensor's length equals.
static inline int64_t bl_length_product(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

// Appends unit axes, so that `tensor` lines up with one that has `count` more after its own.
bl_tensor bl_followed_by(const bl_tensor *tensor, int count);

// Puts unit axes in front, as broadcasting does, until `tensor` has at least `rank`.
bl_tensor bl_with_rank(const bl_tensor *tensor, int rank);

// `tensor` with `axis` cut into `parts` equal ones, which a new axis before it counts.
bl_tensor bl_split_axis(const bl_tensor *tensor, int axis, int64_t parts);

// `tensor` with its axis `from` in place `to`, and the others in their order.
BL_SHARED bl_tensor bl_move_axis(const bl_tensor *tensor, int from, int to);

BL_SHARED bl_tensor bl_reverse_axis(const bl_tensor *tensor, int axis);

// These take the last two axes for matrices.
static inline int64_t bl_row_count(const bl_tensor *a) { return a->dims[a->rank - 2]; }
static inline int64_t bl_column_count(const bl_tensor *a) { return a->dims[a->rank - 1]; }
BL_SHARED bl_tensor bl_transposed(const bl_tensor *matrices);
BL_SHARED bl_tensor bl_submatrices(const bl_tensor *matrices, bl_span rows, bl_span columns);

// The elements whose coordinates are all equal. The rank is at least 1.
bl_tensor bl_main_diagonal(const bl_tensor *tensor);

// Each element's place in the row-major order of `shape`.
BL_SHARED bl_tensor bl_flat_positions(const bl_tensor *shape);

// The shape of `tensor` with its axes from `first` on made one.
bl_tensor bl_merged_shape(const bl_tensor *tensor, int first);

// Where two tensors of one rank have other lengths.
bl_axes bl_differing_axes(const bl_tensor *a, const bl_tensor *b);

#endif
