// What the attention operators share: the layouts of heads in a tensor, and the sparse modes.
#ifndef BELAY_OPS_ATTENTION_HELPERS_HEAD_LAYOUT_H
#define BELAY_OPS_ATTENTION_HELPERS_HEAD_LAYOUT_H

#include "ops/common/arguments.h"

// The axes of every tensor once its layout has been undone. Query heads are split into the key
// heads and the group that shares each.
enum { BL_AXIS_BATCH, BL_AXIS_HEAD, BL_AXIS_MEMBER, BL_AXIS_TOKEN, BL_AXIS_FEATURE };

// Batch, Sequence, Number of heads and their Depth; H is N times D, and T all sequences end to end.
typedef enum { BL_BSH, BL_BSND, BL_BNSD, BL_SBH, BL_TND, BL_NTD } bl_layout;

// A layout that an operator takes, as inputLayout names it.
typedef struct {
  const char *name;
  bl_layout input, output;
} bl_named_layout;

// `choices` ends with a null name.
bl_status bl_check_layout(const char *name, const bl_named_layout *choices,
                          bl_named_layout *out_layout);

static inline bool bl_is_packed(bl_layout layout) { return layout == BL_TND || layout == BL_NTD; }

// In a packed layout, `ends` must say where each of `count` sequences ends in `view`.
bl_status bl_check_ends(const bl_ints *ends, int64_t count, const bl_tensor *view);

// Other lengths must be one for all, or cover the batch.
bl_status bl_check_length_count(const bl_ints *lengths, int64_t batch);

// A packed layout gives a batch of 1.
bl_status bl_undo_layout(const bl_tensor *given, bl_layout layout, int64_t heads, int64_t key_heads,
                         bl_tensor *out_tensor);

// Splits axis 1, the heads, into `key_heads` groups. A single head is shared by all.
bl_tensor bl_group_heads(const bl_tensor *tensor, int64_t key_heads);

typedef enum {
  BL_MASK_IN_BAND,
  BL_MASK_ALONE,
  // These take a mask, but apply a pattern without reading it.
  BL_CAUSAL_FROM_FIRST,  // the first query sees the first key
  BL_CAUSAL_TO_LAST,     // the last query sees every key
  BL_BAND_TO_LAST,
} bl_sparse_mode;

typedef struct {
  const bl_tensor *mask;  // true hides a key. Without one, no key is hidden.
  int64_t mode;           // a bl_sparse_mode
  int64_t keys_before, keys_after;
} bl_sparsity;

bl_band bl_sparse_band(const bl_sparsity *sparsity, int64_t queries, int64_t keys);

#endif
