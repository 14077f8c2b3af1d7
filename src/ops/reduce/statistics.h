// Reductions that take several passes. Their axes and outputs are those of reduce.h.
#ifndef BELAY_OPS_REDUCE_STATISTICS_H
#define BELAY_OPS_REDUCE_STATISTICS_H

#include "ops/common/arguments.h"

// The variance, or its square `root`, over a count that is less by `correction`. `means` may be
// absent.
BL_SHARED bl_status bl_op_variance(bl_plan *plan, bool root, const bl_tensor *self,
                                   const bl_ints *dims, int64_t correction, bool keep_dims,
                                   const bl_tensor *out, const bl_tensor *means);

BL_SHARED bl_status bl_op_log_sum_exp(bl_plan *plan, const bl_tensor *self, const bl_ints *dims,
                                      bool keep_dims, const bl_tensor *out);

// The norm of the difference between each row of `first` and each row of `second`.
BL_SHARED bl_status bl_op_distances(bl_plan *plan, const bl_tensor *first, const bl_tensor *second,
                                    double order, const bl_tensor *out);

// The gradient of those `distances` for `first`, whose batch axes `second` has too. An `order` of
// -1 stands for infinity.
BL_SHARED bl_status bl_op_distances_backward(bl_plan *plan, const bl_tensor *gradient,
                                             const bl_tensor *first, const bl_tensor *second,
                                             const bl_tensor *distances, double order,
                                             const bl_tensor *out);

// The same, with every input spread out to [..., rows of first, rows of second, columns]. `out`
// sums the batch axes that it lacks.
BL_SHARED bl_status bl_op_spread_distances_backward(bl_plan *plan, const bl_tensor *gradient,
                                                    const bl_tensor *first, const bl_tensor *second,
                                                    const bl_tensor *distances, double order,
                                                    const bl_tensor *out);

// The norm of the difference between each row of a matrix and each later one.
BL_SHARED bl_status bl_op_pair_distances(bl_plan *plan, const bl_tensor *rows, double order,
                                         const bl_tensor *out);

#endif
