// The paged cache of keys and values. It has blocks of equal size, and a slot counts tokens through
// them all.
#ifndef BELAY_OPS_ATTENTION_KV_CACHE_H
#define BELAY_OPS_ATTENTION_KV_CACHE_H

#include "ops/common/arguments.h"

// Stores each token of `key` and `value`, [tokens, heads, head size], at its slot in the caches,
// which are [blocks, block size, heads, head size]. A negative slot skips its token, and one past
// the cache is a fault. `value` and its cache may both be null.
BL_SHARED bl_status bl_op_cache_write(bl_plan *plan, const bl_tensor *key, const bl_tensor *value,
                                      const bl_tensor *key_cache, const bl_tensor *value_cache,
                                      const bl_tensor *slots);

// The same for the caches that `cache_mode` names: null or Norm for those above, or PA_NZ for
// [blocks, heads x head size / tile, block size, tile]. `scatter_mode` must be null or None.
BL_SHARED bl_status bl_op_cache_write_in_mode(bl_plan *plan, const bl_tensor *key,
                                              const bl_tensor *value, const bl_tensor *key_cache,
                                              const bl_tensor *value_cache, const bl_tensor *slots,
                                              const char *cache_mode, const char *scatter_mode);

// The reverse of a write: copies the tokens of some sequences end to end into `key` and `value`,
// for as long as those have room. Any rows after them stay as they are.
typedef struct {
  const bl_tensor *key_cache, *value_cache, *block_table;
  const bl_tensor *lengths;
  const bl_tensor *key, *value;
  const bl_tensor *offsets;  // optional; each sequence starts with the block that holds this token
  const char *cache_mode;
  bool lengths_add_up;  // they then start with a 0
} bl_cache_reading;

BL_SHARED bl_status bl_op_cache_read(bl_plan *plan, const bl_cache_reading *reading);

#endif
