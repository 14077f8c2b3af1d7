// Products that are joined with a collective over the ranks of a communicator.
#ifndef BELAY_OPS_LINALG_COLLECTIVE_H
#define BELAY_OPS_LINALG_COLLECTIVE_H

#include "ops/common/arguments.h"

// A rank's product is a b + bias, rounded to the output's type. Factors of int8 need `scale`, as
// in integer_matmul.h, and `row_scale` is a column. All but a and b are optional.
typedef struct {
  const bl_tensor *a, *b, *bias;
  const bl_tensor *row_scale, *scale;
} bl_rank_factors;

// All but `group` only say how a chip would pipeline the work. The last three may be left out.
typedef struct {
  const char *group;
  int64_t turns, stream_mode;
  const char *engine;
  int64_t block_size, group_size;
} bl_collective_options;

// out = the sum over the ranks of (product + addend). The addend is optional.
BL_SHARED bl_status bl_op_matmul_all_reduce(bl_plan *plan, bl_rank_factors factors,
                                            const bl_tensor *addend, const char *reduction,
                                            bl_collective_options options, const bl_tensor *out);

// Each rank gets its equal share of the rows of the products' sum.
BL_SHARED bl_status bl_op_matmul_reduce_scatter(bl_plan *plan, bl_rank_factors factors,
                                                const char *reduction,
                                                bl_collective_options options,
                                                const bl_tensor *out);

// The rows of every rank's `a` take its place. `gathered` gets them, unless it is absent or empty.
BL_SHARED bl_status bl_op_all_gather_matmul(bl_plan *plan, bl_rank_factors factors,
                                            int64_t gathered_factor, bl_collective_options options,
                                            const bl_tensor *out, const bl_tensor *gathered);

#endif
