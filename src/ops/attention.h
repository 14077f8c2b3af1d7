// Scaled dot-product attention for inference.
#ifndef BELAY_OPS_ATTENTION_H
#define BELAY_OPS_ATTENTION_H

#include "ops/arguments.h"

typedef struct {
  const bl_tensor *query;
  const bl_tensor_list *keys, *values;  // one tensor, or one for each batch entry
  const char *layout;                   // BSH, BSND, BNSD or BNSD_BSND (input, then output)
  int64_t heads;
  int64_t key_heads;  // 0 for as many as `heads`
  double scale;

  // All optional.
  const bl_tensor *bias;  // added to the scaled scores
  const bl_tensor *mask;  // true hides a key
  const bl_ints *query_lengths, *key_lengths;

  // 0: the mask, if any, within the band. 1: the mask alone. The others only require a mask, and
  // apply a pattern: 2 causal from the first key, 3 causal up to the last, 4 the band about that.
  int64_t sparse_mode;
  int64_t keys_before, keys_after;  // the band

  const bl_tensor *out;
  bool wants_log_sums;
  const bl_tensor *log_sums;
} bl_attention_options;

BL_SHARED bl_status bl_op_attention(bl_plan *plan, const bl_attention_options *options);

#endif
