// Reductions and running sums. With `keep_dims`, a reduced axis stays in the output with length 1.
// Where there is a `dtype`, the input is converted to it first and the output must have it.
#ifndef BELAY_OPS_REDUCE_H
#define BELAY_OPS_REDUCE_H

#include "ops/arguments.h"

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
BL_SHARED bl_status bl_op_locate(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                                 int64_t dim, bool keep_dims, const bl_tensor *values,
                                 const bl_tensor *indices);

BL_SHARED bl_status bl_op_norm(bl_plan *plan, const bl_tensor *self, const bl_tensor *order,
                               const bl_ints *dims, bool keep_dims, bl_dtype dtype,
                               const bl_tensor *out);

BL_SHARED bl_status bl_op_cumsum(bl_plan *plan, const bl_tensor *self, int64_t dim, bl_dtype dtype,
                                 const bl_tensor *out);

// The caller chooses the number of bins by the length of `out`. `weights` may be absent.
BL_SHARED bl_status bl_op_bincount(bl_plan *plan, const bl_tensor *self, const bl_tensor *weights,
                                   int64_t min_length, const bl_tensor *out);

#endif
