#include "ops/index/expert_gating.h"

#include <math.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/activation.h"
#include "ops/index/helpers/gather_scatter.h"
#include "ops/reduce/sort.h"

enum { SOFTMAX, SIGMOID };

static bl_tensor first_along_last(const bl_tensor *tensor, int64_t count) {
  return bl_slice(tensor, tensor->rank - 1, 0, count, 1);
}

// The places of the `count` greatest elements along the last axis.
static bl_status find_best(bl_plan *plan, const bl_tensor *scores, int64_t count,
                           bl_tensor *out_places) {
  const bl_tensor shape = first_along_last(scores, count);
  *out_places = bl_plan_temporary(plan, BL_I64, &shape);
  return bl_op_top(plan, scores, count, -1, true, NULL, out_places);
}

static bl_status check_choices(const bl_tensor *logits, int64_t k, int64_t most,
                               const bl_tensor *weights, const bl_tensor *experts) {
  BL_TRY(bl_check_range("k", k, 1, most));
  const bl_tensor chosen = first_along_last(logits, k);
  BL_TRY(bl_check_like(weights, &chosen));
  return bl_check_shape(experts, &chosen);
}

static bl_status check_gating(const bl_tensor *logits, const bl_tensor *bias, const bl_gating *g) {
  BL_TRY(bl_check_rank(logits, 2, 2));
  const bl_tensor row = bl_shape(1, &logits->dims[1]);
  if (bias) BL_TRY(bl_check_shape(bias, &row));
  BL_REQUIRE(g->groups > 0 && row.dims[0] % g->groups == 0,
             "groupCount is %" PRId64 "; it must divide the %" PRId64 " experts", g->groups,
             row.dims[0]);
  BL_TRY(bl_check_range("kGroup", g->kept_groups, 1, g->groups));
  BL_TRY(bl_check_range("groupSelectMode", g->group_score, 0, 1));
  BL_REQUIRE(g->kept_groups == g->groups || row.dims[0] / g->groups > g->group_score,
             "groupCount is %" PRId64 ", which leaves too few experts in a group to score it",
             g->groups);
  BL_TRY(bl_check_range("renorm", g->renormalises, 0, 0));
  return bl_check_range("normType", g->scoring, SOFTMAX, SIGMOID);
}

// Gives minus infinity to the experts outside the best groups.
static bl_status keep_best_groups(bl_plan *plan, const bl_gating *g, bl_tensor *scores) {
  const bl_dtype dtype = BL_F32;
  const bl_tensor grouped = bl_split_axis(scores, 1, g->groups);
  bl_tensor leaders, winners;
  BL_TRY(find_best(plan, &grouped, 1 + g->group_score, &leaders));
  const bl_tensor best = bl_gathered(plan, &grouped, 2, &leaders);
  const bl_tensor totals = bl_select(BL_SUM_OVER(1U << 2, &best), 2, 0);
  BL_TRY(find_best(plan, &totals, g->kept_groups, &winners));
  const bl_tensor is_kept = bl_plan_temporary(plan, BL_BOOL, &totals);
  bl_copy(plan, &is_kept, BL_REAL(0));
  bl_scatter_along(plan, BL_REPLACE, &is_kept, 1, &winners, BL_REAL(1));
  const bl_tensor mask = bl_followed_by(&is_kept, 1);
  *scores = bl_reshaped(plan, BL_TERM(WHERE, &grouped, BL_REAL(-INFINITY), &mask), 2, scores->dims);
  return BL_OK;
}

bl_status bl_op_choose_experts(bl_plan *plan, const bl_tensor *logits, const bl_tensor *bias,
                               bl_gating gating, const bl_tensor *weights, const bl_tensor *experts,
                               const bl_tensor *scores) {
  BL_TRY(check_gating(logits, bias, &gating));
  const int64_t candidates = logits->dims[1] / gating.groups * gating.kept_groups;
  BL_TRY(check_choices(logits, gating.k, candidates, weights, experts));
  if (gating.keeps_scores) {
    if (!scores) return BL_FAIL(BL_NULL_ARGUMENT, "outOut is null, but outFlag asks for it");
    BL_TRY(bl_check_shape(scores, logits));
  }

  const bl_dtype dtype = BL_F32;
  const bl_tensor plain = bl_plan_temporary(plan, dtype, logits);
  if (gating.scoring == SIGMOID) {
    BL_SET(&plain, SIGMOID, logits);
  } else {
    BL_TRY(bl_op_softmax(plan, false, logits, 1, &plain));
  }
  bl_tensor swayed = bias ? *BL_TERM(ADD, &plain, bias) : plain, chosen;
  if (gating.kept_groups < gating.groups) BL_TRY(keep_best_groups(plan, &gating, &swayed));
  BL_TRY(find_best(plan, &swayed, gating.k, &chosen));
  bl_tensor shares = bl_gathered(plan, &plain, 1, &chosen);
  if (gating.scoring == SIGMOID) {
    const bl_tensor *total = BL_TERM(ADD, BL_SUM_OVER(1U << 1, &shares), BL_REAL(gating.epsilon));
    shares = *BL_TERM(DIV, &shares, total);
  }
  BL_SET(weights, MUL, &shares, BL_REAL(gating.scale));
  bl_copy(plan, experts, &chosen);
  if (gating.keeps_scores) bl_copy(plan, scores, &plain);
  return BL_OK;
}

bl_status bl_op_choose_by_softmax(bl_plan *plan, const bl_tensor *logits, const bl_tensor *finished,
                                  int64_t k, int64_t renormalises, const bl_tensor *weights,
                                  const bl_tensor *experts, const bl_tensor *scores) {
  BL_TRY(bl_check_rank(logits, 2, 3));
  BL_TRY(bl_check_range("renorm", renormalises, 0, 1));
  const int last = logits->rank - 1;
  const bl_tensor tokens = bl_select(logits, last, 0), none = bl_integer(logits->dims[last]);
  BL_TRY(check_choices(logits, k, logits->dims[last], weights, experts));
  if (finished) BL_TRY(bl_check_shape(finished, &tokens));
  if (scores && !renormalises) BL_TRY(bl_check_shape(scores, logits));

  bl_tensor ranked = *logits, chosen;
  if (!renormalises) {
    ranked = bl_plan_temporary(plan, BL_F32, logits);
    BL_TRY(bl_op_softmax(plan, false, logits, last, &ranked));
    if (scores) bl_copy(plan, scores, &ranked);
  }
  BL_TRY(find_best(plan, &ranked, k, &chosen));
  const bl_tensor best = bl_gathered(plan, &ranked, last, &chosen);
  const bl_tensor is_finished = finished ? bl_followed_by(finished, 1) : bl_integer(0);
  bl_where(plan, BL_I64, experts, &is_finished, &none, &chosen);
  if (renormalises) return bl_op_softmax(plan, false, &best, last, weights);
  bl_copy(plan, weights, &best);
  return BL_OK;
}

bl_status bl_op_choose_and_number(bl_plan *plan, const bl_tensor *logits, const bl_tensor *finished,
                                  int64_t k, const bl_tensor *weights, const bl_tensor *experts,
                                  const bl_tensor *places) {
  BL_TRY(bl_op_choose_by_softmax(plan, logits, finished, k, 0, weights, experts, NULL));
  BL_TRY(bl_check_shape(places, experts));
  const bl_tensor by_choice = bl_move_axis(places, places->rank - 1, 0);
  const bl_tensor numbers = bl_flat_positions(&by_choice);
  bl_copy(plan, &by_choice, &numbers);
  return BL_OK;
}
