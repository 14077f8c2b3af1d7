// Adds up, for each token, the rows that its experts made. `places` has the row of each choice, as
// expert_dispatch.h numbers them. A place beyond the rows, but not beyond the number of choices,
// belongs to a choice that was dropped, and adds nothing.
#ifndef BELAY_OPS_INDEX_EXPERT_COMBINE_H
#define BELAY_OPS_INDEX_EXPERT_COMBINE_H

#include "ops/common/arguments.h"

// `weights` has K for each token. Without them, K is 1.
BL_SHARED bl_status bl_op_unpermute_tokens(bl_plan *plan, const bl_tensor *rows,
                                           const bl_tensor *places, const bl_tensor *weights,
                                           bool is_padded, const bl_tensor *out);

// `rows` and `weights_gradient` are needed only with weights.
BL_SHARED bl_status bl_op_unpermute_tokens_backward(bl_plan *plan, const bl_tensor *rows,
                                                    const bl_tensor *dy, const bl_tensor *places,
                                                    const bl_tensor *weights, bool is_padded,
                                                    const bl_tensor *rows_gradient,
                                                    const bl_tensor *weights_gradient);

BL_SHARED bl_status bl_op_permute_tokens_backward(bl_plan *plan, const bl_tensor *dy,
                                                  const bl_tensor *places, int64_t k,
                                                  bool is_padded, const bl_tensor *dx);

// Each is optional. `bias` has a row for each expert, and needs the `experts` of the choices.
typedef struct {
  const bl_tensor *residuals[2];
  const bl_tensor *bias, *weights, *experts;
} bl_combination;

// out = the residuals + the sum of weight (row + bias). A negative place stands for a row of 0. In
// modes 1 and 3 the rows are a stack, and in modes 0 and 1 `places` has all first choices first.
BL_SHARED bl_status bl_op_combine_experts(bl_plan *plan, const bl_tensor *rows,
                                          const bl_tensor *places, bl_combination terms,
                                          int64_t mode, const bl_tensor *out);

#endif
