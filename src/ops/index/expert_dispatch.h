// Copies each token to the experts that it chose, so that each expert's rows lie together.
//
// x has a row for each token, and `experts` its K choices. Choice j of token i has the number
// i K + j. Choices are sorted by expert, stably, and `places` gets the row that each went to.
#ifndef BELAY_OPS_INDEX_EXPERT_DISPATCH_H
#define BELAY_OPS_INDEX_EXPERT_DISPATCH_H

#include "ops/common/arguments.h"

// Only the first `kept` rows are made; 0 means all, and a negative number drops that many.
BL_SHARED bl_status bl_op_permute_tokens(bl_plan *plan, const bl_tensor *x,
                                         const bl_tensor *experts, int64_t kept, bool is_padded,
                                         const bl_tensor *rows, const bl_tensor *places);

// Here `numbers` numbers the choices, and a number names the token of its remainder. Rows are made
// for as many choices as `active_tokens` have.
BL_SHARED bl_status bl_op_dispatch_numbered(bl_plan *plan, const bl_tensor *x,
                                            const bl_tensor *numbers, const bl_tensor *experts,
                                            int64_t active_tokens, const bl_tensor *rows,
                                            const bl_tensor *places, const bl_tensor *sorted);

// A choice of an expert outside the range is dropped, and its place is -1. Spare rows are 0.
typedef struct {
  int64_t active_rows;  // if positive, no more rows than this are made
  int64_t capacity;     // if it `pads`, each expert has this many rows, and drops what is beyond
  int64_t expert_count;
  int64_t pads;
  const bl_ints *range;  // the first expert and the end; without it, all of them
  int64_t inverts;       // `places` gets each row's choice instead
} bl_dispatch;

typedef struct {
  const bl_tensor *counts;  // optional; an element for each expert in the range
  int64_t count_form;       // 0 for the running sums, and 1 for the numbers of choices
} bl_dispatch_counts;

typedef struct {
  int64_t mode;  // -1 for none, 0 for static and 1 for dynamic
  // With no quantisation, each token's scale; if static, one; if dynamic, optional smoothing.
  const bl_tensor *scale;
  const bl_tensor *offset;
  const bl_tensor *row_scales;  // an output
} bl_dispatch_quantiser;

BL_SHARED bl_status bl_op_dispatch(bl_plan *plan, const bl_tensor *x, const bl_tensor *experts,
                                   bl_dispatch options, bl_dispatch_quantiser quantiser,
                                   const bl_tensor *rows, const bl_tensor *places,
                                   bl_dispatch_counts counts);

// Without quantisation. Unless it pads, `count_flag` asks for running sums (1) or counts (2);
// otherwise `wants_uncut` asks for the counts before the capacity cut them.
BL_SHARED bl_status bl_op_dispatch_unquantised(bl_plan *plan, const bl_tensor *x,
                                               const bl_tensor *experts, bl_dispatch options,
                                               int64_t count_flag, bool wants_uncut,
                                               const bl_tensor *rows, const bl_tensor *places,
                                               const bl_tensor *counts, const bl_tensor *uncut);

// `sorted` has experts in order. Each of `ends` gets how many are at most its own number.
BL_SHARED bl_status bl_op_expert_ends(bl_plan *plan, const bl_tensor *sorted, int64_t expert_count,
                                      const bl_tensor *ends);

#endif
