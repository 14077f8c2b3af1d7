// Sorting along one axis, and choosing by rank. It is always stable, and NaN lies above every
// number.
#ifndef BELAY_OPS_REDUCE_SORT_H
#define BELAY_OPS_REDUCE_SORT_H

#include "ops/common/arguments.h"

// `values` may be absent.
BL_SHARED bl_status bl_op_sort(bl_plan *plan, const bl_tensor *self, int64_t dim, bool descending,
                               const bl_tensor *values, const bl_tensor *indices);

// The first `k` of that order.
BL_SHARED bl_status bl_op_top(bl_plan *plan, const bl_tensor *self, int64_t k, int64_t dim,
                              bool descending, const bl_tensor *values, const bl_tensor *indices);

// The smallest has a `k` of 1.
BL_SHARED bl_status bl_op_kth(bl_plan *plan, const bl_tensor *self, int64_t k, int64_t dim,
                              bool keep_dims, const bl_tensor *values, const bl_tensor *indices);

// The lower of two middle elements. Unless it `ignores_nan`, the first NaN if there is one.
BL_SHARED bl_status bl_op_median(bl_plan *plan, bool ignores_nan, const bl_tensor *self,
                                 int64_t dim, bool keep_dims, const bl_tensor *values,
                                 const bl_tensor *indices);
BL_SHARED bl_status bl_op_median_of_all(bl_plan *plan, bool ignores_nan, const bl_tensor *self,
                                        const bl_tensor *out);

// Checks that lines of `length` elements of `tensor` are short enough to sort.
bl_status bl_check_sortable(const bl_tensor *tensor, int64_t length);

// Sorts without finding positions, if the back end can. Otherwise it adds nothing and returns
// false. `values` has the shape and type of `input`, and shares no memory with it.
BL_SHARED bool bl_fuse_sort_values(bl_plan *plan, const bl_tensor *input, int axis, bool descending,
                                   const bl_tensor *values);

#endif
