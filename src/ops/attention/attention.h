// Scaled dot-product attention for inference.
#ifndef BELAY_OPS_ATTENTION_ATTENTION_H
#define BELAY_OPS_ATTENTION_ATTENTION_H

#include "ops/attention/helpers/head_layout.h"

typedef struct {
  const bl_tensor *query;
  const bl_tensor_list *keys, *values;  // one tensor, or one for each batch entry
  const char *layout;                   // such as BSH or TND, or BNSD_BSND (input, then output)
  int64_t heads;
  int64_t key_heads;  // 0 for as many as `heads`
  double scale;

  // All optional.
  const bl_tensor *bias;  // added to the scaled scores
  // In TND they add up, and so say where each sequence ends; those of paged keys never do.
  const bl_ints *query_lengths, *key_lengths;
  bl_sparsity sparsity;

  const bl_tensor *out;
  bool wants_log_sums;
  const bl_tensor *log_sums;

  // Optional. With a table, [batch, blocks], the keys and values are caches of the shape
  // [blocks, block_size, H] or [blocks, N, block_size, D].
  const bl_tensor *block_table;
  int64_t block_size;

  const bl_tensor *sinks;  // optional; a score for each head, of a key whose value is 0
} bl_attention_options;

BL_SHARED bl_status bl_op_attention(bl_plan *plan, const bl_attention_options *options);

// Attention over a prompt. `key` and `value` take the place of the options' lists.
BL_SHARED bl_status bl_op_prompt_attention(bl_plan *plan, const bl_tensor *key,
                                           const bl_tensor *value, bl_attention_options options);

// Attention for one step of decoding.
BL_SHARED bl_status bl_op_incremental_attention(bl_plan *plan, bl_attention_options options);

// One step of decoding from caches of the shape [blocks, block size, key heads, head size]. `query`
// and `out` are [batch, heads, head size]. The number of keys of each sequence is in `lengths`.
BL_SHARED bl_status bl_op_paged_attention(bl_plan *plan, const bl_tensor *query,
                                          const bl_tensor *key_cache, const bl_tensor *value_cache,
                                          const bl_tensor *block_table, const bl_ints *lengths,
                                          double scale, const bl_tensor *out);

// Joins the results of attention over parts of the keys, each [rows, head size], by the logarithms
// of their sums, each [rows]. An infinite one marks a part with no key. `log_sum` is written only
// if `kind` is 1.
BL_SHARED bl_status bl_op_join_attention(bl_plan *plan, const bl_tensor_list *log_sums,
                                         const bl_tensor_list *parts, int64_t kind,
                                         const bl_tensor *out, const bl_tensor *log_sum);

// Adds `bias` to a BSH tensor that holds query, key and value side by side, and writes those three
// to `outs` as BNSD. The query is divided by the square root of the head size.
BL_SHARED bl_status bl_op_split_heads(bl_plan *plan, const bl_tensor *packed, const bl_tensor *bias,
                                      int64_t heads, const bl_tensor *const outs[]);

#endif
