// Scaled dot-product attention for training: with dropout, and with a gradient.
#ifndef BELAY_OPS_ATTENTION_FLASH_ATTENTION_H
#define BELAY_OPS_ATTENTION_FLASH_ATTENTION_H

#include "ops/attention/helpers/head_layout.h"

// The values of pseType that take the bias from a tensor.
enum { BL_BIAS_AFTER_SCALE, BL_BIAS_BEFORE_SCALE };

typedef struct {
  const bl_tensor *query, *key, *value;
  const char *layout;
  int64_t heads;  // of the query; the keys' number follows from their shape
  double scale;
  const bl_tensor *bias;  // optional
  int64_t bias_type;
  bl_sparsity sparsity;
  const bl_tensor *kept_bits;  // one for each score; read only if `keep_probability` is below 1
  double keep_probability;

  // Written, or for the gradient read. The statistics repeat each value eight times.
  const bl_tensor *tops, *sums, *out;

  // Only for the layout TND: where each sequence ends.
  const bl_ints *query_ends, *key_ends;
  const char *statistics_layout;  // null or empty, or same_as_input for statistics in TND
} bl_flash_attention;

typedef struct {
  const bl_tensor *out;
  const bl_tensor *query, *key, *value;
  const bl_tensor *bias;  // null or empty if it is not wanted
} bl_flash_gradients;

// Computes the result, or else `gradients` if they are given.
BL_SHARED bl_status bl_op_flash_attention(bl_plan *plan, const bl_flash_attention *options,
                                          const bl_flash_gradients *gradients);

#endif
