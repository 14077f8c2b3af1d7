// Chooses the experts of each token from its logits, which lie along the last axis. They come best
// first, and ties go to the lower number.
#ifndef BELAY_OPS_INDEX_EXPERT_GATING_H
#define BELAY_OPS_INDEX_EXPERT_GATING_H

#include "ops/common/arguments.h"

typedef struct {
  int64_t k;
  int64_t kept_groups, groups;  // experts come only from the best of equal groups
  int64_t group_score;          // 0 for a group's best score, and 1 for the sum of its best two
  int64_t renormalises;         // must be 0
  int64_t scoring;              // 0 for softmax; 1 for sigmoid, whose chosen scores are made shares
  bool keeps_scores;
  double scale, epsilon;
} bl_gating;

// The optional bias sways the choice, but not the weights.
BL_SHARED bl_status bl_op_choose_experts(bl_plan *plan, const bl_tensor *logits,
                                         const bl_tensor *bias, bl_gating gating,
                                         const bl_tensor *weights, const bl_tensor *experts,
                                         const bl_tensor *scores);

// The softmax is over all experts or, if it `renormalises`, over the chosen ones. A `finished`
// token gets the number of experts in place of each choice. `finished` and `scores` are optional.
BL_SHARED bl_status bl_op_choose_by_softmax(bl_plan *plan, const bl_tensor *logits,
                                            const bl_tensor *finished, int64_t k,
                                            int64_t renormalises, const bl_tensor *weights,
                                            const bl_tensor *experts, const bl_tensor *scores);

// The same, and `places` numbers the choices: all the tokens' first ones, then their second.
BL_SHARED bl_status bl_op_choose_and_number(bl_plan *plan, const bl_tensor *logits,
                                            const bl_tensor *finished, int64_t k,
                                            const bl_tensor *weights, const bl_tensor *experts,
                                            const bl_tensor *places);

#endif
