// Reads the table that says which blocks of a paged cache hold each sequence's tokens.
#ifndef BELAY_OPS_ATTENTION_HELPERS_BLOCK_TABLE_H
#define BELAY_OPS_ATTENTION_HELPERS_BLOCK_TABLE_H

#include "ops/attention/helpers/scaled_dot_product.h"
#include "ops/common/arguments.h"

// The first axis of `cache` counts its blocks. The lengths are in `known`, or else in the tensor
// `stored`. A stored length that is too great is a fault, and so is an entry within a sequence's
// length that names no block. No other entry is read. The pages that it gives have rank 2, and the
// lengths rank 1.
bl_status bl_read_block_table(bl_plan *plan, const bl_tensor *table, const bl_tensor *cache,
                              int64_t block_size, int64_t batch, const bl_ints *known,
                              const bl_tensor *stored, bl_paging *out_paging);

#endif
