// Rotary position embedding: turns pairs of elements of the last axis by given angles.
#ifndef BELAY_OPS_ATTENTION_ROTARY_H
#define BELAY_OPS_ATTENTION_ROTARY_H

#include "ops/common/arguments.h"

// `mode` says which elements pair up:
//   0  the two halves                  2  the halves of each half
//   1  neighbours                      3  neighbours, with the results laid out as two halves
// `cosines` and `sines` broadcast to `x`, and line up with the output.
BL_SHARED bl_status bl_op_rotary(bl_plan *plan, const bl_tensor *x, const bl_tensor *cosines,
                                 const bl_tensor *sines, int64_t mode, const bl_tensor *out);

// `outs` are the gradients of x, the cosines and the sines. The last two may be null, and are
// written only if `x` is given.
BL_SHARED bl_status bl_op_rotary_backward(bl_plan *plan, const bl_tensor *gradient,
                                          const bl_tensor *cosines, const bl_tensor *sines,
                                          const bl_tensor *x, int64_t mode,
                                          const bl_tensor *const outs[]);

// Turns two tensors, a query and a key. Elements beyond the last of `cosines` stay as they are.
// `layout` decides only the rank, since the angles broadcast.
BL_SHARED bl_status bl_op_rotate_in_place(bl_plan *plan, const bl_tensor *const tensors[],
                                          const bl_tensor *cosines, const bl_tensor *sines,
                                          int64_t layout, const char *mode_name);

// Turns the heads of a query and a key, each [tokens, heads x head_size] or [tokens, heads,
// head_size], by the angles of their `positions`. A row of `cache` holds a position's cosines and
// then its sines; it may be shorter than a head, whose other elements stay as they are.
typedef struct {
  const bl_tensor *positions, *query, *key, *cache;
  int64_t head_size;
  bool pairs_halves;                     // as in GPT-NeoX; otherwise neighbours, as in GPT-J
  const bl_tensor *query_out, *key_out;  // may be `query` and `key`

  // Optional. With a row of positions for each section, they say how many of the angles follow each
  // row: in runs (0) or in turns (1), as `section_mode` says.
  const bl_ints *sections;
  int64_t section_mode;
} bl_cached_rotation;

BL_SHARED bl_status bl_op_rope_with_cache(bl_plan *plan, const bl_cached_rotation *rotation);

#endif
