// Reductions. With `keep_dims`, a reduced axis stays in the output with length 1.
// Where there is a `dtype`, the input is converted to it first and the output must have it.
#ifndef BELAY_OPS_REDUCE_REDUCE_H
#define BELAY_OPS_REDUCE_REDUCE_H

#include "ops/common/arguments.h"

// The list that holds only the axis in `variable`.
#define BL_ONE_AXIS(variable) (&(const bl_ints){#variable, 1, &(variable)})

// `combiner` is BL_SUM or BL_PRODUCT.
BL_SHARED bl_status bl_op_accumulate(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                                     const bl_ints *dims, bool keep_dims, bl_dtype dtype,
                                     const bl_tensor *out);

BL_SHARED bl_status bl_op_mean(bl_plan *plan, const bl_tensor *self, const bl_ints *dims,
                               bool keep_dims, bl_dtype dtype, const bl_tensor *out);

// In the next three, `combiner` is BL_MAXIMUM or BL_MINIMUM.
BL_SHARED bl_status bl_op_extreme(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                                  const bl_ints *dims, bool keep_dims, const bl_tensor *out);

// The extreme of truth values: any is the maximum and all the minimum.
BL_SHARED bl_status bl_op_truth(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                                const bl_ints *dims, bool keep_dims, const bl_tensor *out);

// `values` may be absent.
BL_SHARED bl_status bl_op_arg_reduce(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                                     int64_t dim, bool keep_dims, const bl_tensor *values,
                                     const bl_tensor *indices);

BL_SHARED bl_status bl_op_norm(bl_plan *plan, const bl_tensor *self, const bl_tensor *order,
                               const bl_ints *dims, bool keep_dims, bl_dtype result,
                               const bl_tensor *out);

// A norm in two calls: the sum of the magnitudes' powers, and then its root.
BL_SHARED bl_status bl_op_norm_powers(bl_plan *plan, const bl_tensor *self, float order,
                                      const bl_ints *dims, bool keep_dims, const bl_tensor *out);
BL_SHARED bl_status bl_op_norm_root(bl_plan *plan, const bl_tensor *sums, float order,
                                    const bl_tensor *out);

BL_SHARED bl_status bl_op_extremes(bl_plan *plan, const bl_tensor *self, const bl_ints *dims,
                                   bool keep_dims, const bl_tensor *least,
                                   const bl_tensor *greatest);

BL_SHARED bl_status bl_op_nansum(bl_plan *plan, const bl_tensor *self, const bl_ints *dims,
                                 bool keep_dims, bl_dtype dtype, const bl_tensor *out);

BL_SHARED bl_status bl_op_trace(bl_plan *plan, const bl_tensor *self, const bl_tensor *out);

typedef struct {
  bl_axes axes;
  int64_t length;  // how many elements go into each result
  bl_tensor out;   // with the rank of the input
} bl_reduction;

bl_status bl_check_reduction(const bl_tensor *self, const bl_ints *dims, bool keep_dims,
                             const bl_tensor *out, bl_reduction *out_reduction);

// Refuses a reduction of no elements.
bl_status bl_check_has_extreme(const bl_tensor *self, const bl_reduction *r);

#endif
