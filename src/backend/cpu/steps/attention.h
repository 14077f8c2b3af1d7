// What fused attention shares with its gradient. Both take some queries of one head through the
// keys a block at a time, so their memory does not depend on either length. The queries are worked
// on transposed, as columns, so that the softmax runs down vectors of them.
#ifndef BELAY_BACKEND_CPU_STEPS_ATTENTION_H
#define BELAY_BACKEND_CPU_STEPS_ATTENTION_H

#include "backend/cpu/accessor.h"

// The operands of BL_ATTENTION, in order, and then those that its gradient puts before them.
// Up to BL_ROLE_KEPT, all but the keys and values are seen with a column for each query.
typedef enum {
  BL_ROLE_OUT,
  BL_ROLE_STATISTICS,
  BL_ROLE_QUERY,
  BL_ROLE_KEY,
  BL_ROLE_VALUE,
  BL_ROLE_BIAS,
  BL_ROLE_MASK,
  BL_ROLE_KEPT,
  BL_ROLE_QUERY_GRADIENT,
  BL_ROLE_KEY_GRADIENT,
  BL_ROLE_VALUE_GRADIENT,
  BL_ROLE_COUNT,
} bl_attention_role;

enum { BL_LONGEST_HEAD = 256, BL_QUERY_BLOCK = 64, BL_KEY_BLOCK = 16 * BL_PANEL_ROWS };

// Microkernels read whole vectors, and write whole panels.
typedef float bl_query_block[BL_LONGEST_HEAD * BL_QUERY_BLOCK + BL_WIDEST_VECTOR];
typedef float bl_score_block[BL_KEY_BLOCK * BL_QUERY_BLOCK];

// A thread's workspace starts with one for each head that it is working on.
typedef struct {
  bl_query_block queries;
  bl_score_block scores;
  float results[(BL_LONGEST_HEAD + BL_PANEL_ROWS) * BL_QUERY_BLOCK];
  float statistics[3 * BL_QUERY_BLOCK];
} bl_attention_state;

typedef struct {
  const bl_step *step;
  const bl_typed_microkernels *microkernels;
  const bl_tensor *operands[BL_ROLE_COUNT];
  bl_accessor accessors[BL_ROLE_COUNT];  // each is the first operand, as far as a tile knows
  bool lone;  // a few queries are taken one by one, with matrix-vector microkernels
  int64_t heads, queries, keys, key_length, value_length;
  int64_t query_step, query_blocks, items;
  int role_count;

  // NULL without pages. The rows of `pages` are dense.
  const int32_t *pages, *lengths;
  int64_t pages_stride, page_length;
} bl_attention_job;

// The part of one head that is being worked on.
typedef struct {
  const bl_attention_job *job;
  int64_t offsets[BL_ROLE_COUNT];
  bl_span queries, keys;
  const int32_t *pages;  // of its sequence, or NULL
  bl_band band;
  const char *bias, *mask;  // of the present scores, as bl_attention_read_over_scores gives them
  int64_t keys_end;         // of those that the band lets any of the queries see
  bl_scores scores;
  bl_attention_state *state;
  void *scratch;
} bl_attention_place;

void bl_attention_open(bl_attention_job *out_job, const bl_bound_step *bound);

// Loads block number `block` of all the heads' queries, scaled, and clears the results. `slot`
// says which of the states in the workspace it takes.
bl_attention_place bl_attention_begin(const bl_attention_job *job, int64_t block, int slot,
                                      void *scratch);

// Moves to the next block of keys that is not all hidden. False if there is none.
bool bl_attention_next_keys(bl_attention_place *at);

// Applies the bias, the mask and the band to the products of those keys with the queries.
void bl_attention_adjust_scores(bl_attention_place *at);

// The present keys or values. With pages, they lie within one.
bl_tile bl_attention_key_tile(const bl_attention_place *at, bl_attention_role role);

bl_tile bl_attention_tile(const bl_attention_place *at, bl_attention_role role, bl_span rows,
                          bl_span columns);

// A bias, mask or the like for the present scores, as dense floats. NULL if it is absent.
const char *bl_attention_read_over_scores(const bl_attention_place *at, bl_attention_role role);

// Runs `panel` over every part of a product of this size.
void bl_attention_multiply(const bl_attention_place *at, bl_panel_product panel, int64_t rows,
                           int64_t columns);

// With the present keys or values as M: out = M in, or if it `adds`, out += M' in.
void bl_attention_multiply_rows(const bl_attention_place *at, bl_attention_role role, bool adds,
                                float *out, const float *in);

// Writes `rows` values for each query, which are `stride` apart.
void bl_attention_write(const bl_attention_place *at, bl_attention_role role, int64_t rows,
                        const float *values, int64_t stride);

#endif
