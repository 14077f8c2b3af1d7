// Prepares a language model's logits for drawing a token.
#ifndef BELAY_OPS_RANDOM_SAMPLING_H
#define BELAY_OPS_RANDOM_SAMPLING_H

#include "ops/common/arguments.h"

// Puts minus infinity for the logits of each row that are less than its `k`th greatest, and then
// for the least likely of the rest, while their probabilities add up to no more than 1 - `p`. The
// greatest always stays. One of `p` and `k` may be null, and a `k` outside the row leaves it whole.
BL_SHARED bl_status bl_op_top_k_top_p(bl_plan *plan, const bl_tensor *logits, const bl_tensor *p,
                                      const bl_tensor *k, const bl_tensor *out);

#endif
