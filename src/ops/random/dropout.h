// Dropout. A mask is a uint8 tensor with a bit for each element of what it masks, in row-major
// order: bit i % 8 of byte i / 8 is set if element i is kept. It may be longer than it need be.
// `probability` is always that of dropping an element.
#ifndef BELAY_OPS_RANDOM_DROPOUT_H
#define BELAY_OPS_RANDOM_DROPOUT_H

#include "ops/random/helpers/generator.h"

// Whether `mask` is uint8, with a bit for each element of `shape`.
bl_status bl_check_dropout_mask(const bl_tensor *mask, const bl_tensor *shape);

// A dense bool temporary with the dims of `shape`, true where the checked `mask` keeps an element.
bl_tensor bl_dropout_flags(bl_plan *plan, const bl_tensor *mask, const bl_tensor *shape);

// The flags of the mask for `key` that keeps an element with probability `chance`.
bl_tensor bl_draw_flags(bl_plan *plan, double chance, uint64_t key, const bl_tensor *shape);

// Fills all of `mask`, so that no bit depends on the dims or on the mask's length.
BL_SHARED bl_status bl_op_dropout_mask(bl_plan *plan, const bl_ints *dims, double probability,
                                       uint64_t key, const bl_tensor *mask);

// Zeroes what `mask` drops, and scales the rest so that the mean stays. It is its own gradient.
// The mask may instead be a bool for each element, as PyTorch's own is.
BL_SHARED bl_status bl_op_dropout_apply(bl_plan *plan, const bl_tensor *self, const bl_tensor *mask,
                                        double probability, const bl_tensor *out);

#endif
