// A matrix product for each of several groups, such as the experts of a mixture.
#ifndef BELAY_OPS_LINALG_GROUPED_MATMUL_H
#define BELAY_OPS_LINALG_GROUPED_MATMUL_H

#include "ops/common/arguments.h"

// x and the output have a tensor for each group, or one whose rows the groups share. The weight
// has a matrix for each group or one stack of them, and what goes with its columns does likewise.
// Only x and the weight are needed; an empty list is absent.
typedef struct {
  const bl_tensor_list *x, *weight, *bias;
  const bl_tensor_list *scale;                         // for int8 x
  const bl_tensor_list *weight_scale, *weight_offset;  // for int8 weights beside floats
  const bl_tensor_list *row_scale;                     // for int8 x, and listed as it is
} bl_grouped_factors;

enum { BL_NO_GROUPED_AXIS = -1, BL_GROUPED_ROWS = 0, BL_GROUPED_DEPTH = 2 };

typedef struct {
  const bl_tensor *list;  // optional; see helpers/group_list.h
  int64_t list_type;      // 0 if it has ends, and 1 if it has sizes
  int64_t axis;
  int64_t split_item;  // 0 or 1 for an output for each group; 2 or 3 for one
  int64_t activation;
  int64_t scale_block;  // must be 0
} bl_group_options;

// Rows that no group has become 0. With the depth grouped, x and the weight are one matrix each,
// and the output is a stack.
BL_SHARED bl_status bl_op_grouped_matmul(bl_plan *plan, bl_grouped_factors factors,
                                         bl_group_options options, const bl_tensor_list *out);

// The same for groups of rows whose `ends` the host gives, if it gives any.
BL_SHARED bl_status bl_op_listed_matmul(bl_plan *plan, bl_grouped_factors factors,
                                        const bl_ints *ends, int64_t split_item,
                                        const bl_tensor_list *out);

// Adds to `totals` the product of each group's rows of x, transposed, and of dy.
BL_SHARED bl_status bl_op_add_grouped_matmul(bl_plan *plan, const bl_tensor *x, const bl_tensor *dy,
                                             const bl_tensor *ends, const bl_tensor *totals,
                                             bool transposes_x, bool transposes_dy, int64_t axis);

#endif
