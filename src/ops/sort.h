// Sorting along one axis. It is always stable, and NaN lies above every number.
#ifndef BELAY_OPS_SORT_H
#define BELAY_OPS_SORT_H

#include "ops/arguments.h"

// `values` may be absent.
BL_SHARED bl_status bl_op_sort(bl_plan *plan, const bl_tensor *self, int64_t dim, bool descending,
                               const bl_tensor *values, const bl_tensor *indices);

#endif
