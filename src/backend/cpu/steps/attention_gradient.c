// The gradient of fused attention. An item takes whole heads, since each block of queries adds to
// the gradients of all the keys and values that it sees.
#include "backend/cpu/steps/attention.h"
#include "backend/cpu/steps/steps.h"

enum { WIDEST_LANES = BL_WIDEST_VECTOR / sizeof(float) };

typedef struct {
  bl_attention_state shared;  // the scores become the weights, and the results are the query's
  bl_query_block incoming;    // the gradient of the output
  bl_query_block query_rows, incoming_rows;  // not transposed, and not scaled
  bl_score_block slopes;                     // the gradient of the weights, then of the scores
  float totals[BL_KEY_BLOCK * BL_LONGEST_HEAD];
} state;
_Static_assert(sizeof(state) <= BL_WORKSPACE_SIZE, "the state must fit");

// Copies the queries' part of an operand with a row for each, although its accessor gives them
// columns.
static void read_rows(const bl_attention_place *at, bl_attention_role role, int64_t length,
                      float *out) {
  bl_accessor accessor = at->job->accessors[role];
  bl_tile tile = bl_attention_tile(at, role, (bl_span){0, length}, at->queries);
  for (int side = BL_COLUMNS; side <= BL_ROWS; side++)
    accessor.strides[side] = at->job->accessors[role].strides[!side];
  tile.extent[BL_COLUMNS] = length;
  tile.extent[BL_ROWS] = at->queries.count;
  bl_accessor_copy(&accessor, &tile, (char *)out, at->scratch);
}

static void read_columns(const bl_attention_place *at, bl_attention_role role, int64_t length,
                         float *out, int64_t stride) {
  const bl_tile tile = bl_attention_tile(at, role, (bl_span){0, length}, at->queries);
  bl_accessor_read_padded(&at->job->accessors[role], &tile, (char *)out, stride, at->scratch);
}

// Adds factors times rows to the present keys' part of a gradient. That is float32, so its accessor
// can read as well as write.
static void add_to_keys(const bl_attention_place *at, bl_attention_role role, int64_t length,
                        const float *factors, const float *rows) {
  char *totals = (char *)((state *)at->state)->totals;
  const bl_accessor *accessor = &at->job->accessors[role];
  const bl_tile tile = bl_attention_tile(at, role, at->keys, (bl_span){0, length});
  const bl_panel_product panel = {.sums = totals,
                                  .sums_stride = BL_ROUND_UP(length, WIDEST_LANES),
                                  .scalars = (const char *)factors,
                                  .row_stride = BL_QUERY_BLOCK,
                                  .depth_stride = 1,
                                  .vectors = (const char *)rows,
                                  .vectors_stride = length,
                                  .depth = at->queries.count,
                                  .accumulates = true};
  bl_accessor_read_padded(accessor, &tile, totals, panel.sums_stride, at->scratch);
  bl_attention_multiply(at, panel, at->keys.count, length);
  bl_accessor_write_padded(accessor, &tile, totals, panel.sums_stride, at->scratch);
}

static void run_block(const bl_attention_job *job, int64_t block, void *scratch) {
  bl_attention_place at = bl_attention_begin(job, block, 0, scratch);
  state *own = (state *)at.state;
  read_rows(&at, BL_ROLE_QUERY, job->key_length, own->query_rows);
  read_rows(&at, BL_ROLE_OUT, job->value_length, own->incoming_rows);
  read_columns(&at, BL_ROLE_OUT, job->value_length, own->incoming, at.queries.count);
  read_columns(&at, BL_ROLE_STATISTICS, 3, own->shared.statistics, BL_QUERY_BLOCK);
  bl_score_slopes slopes = {.slopes = (char *)own->slopes,
                            .means = at.scores.sums + BL_QUERY_BLOCK,
                            .scale = job->step->attention.scale,
                            .kept_scale = job->step->attention.kept_scale};
  while (bl_attention_next_keys(&at)) {
    bl_attention_multiply_rows(&at, BL_ROLE_KEY, false, own->shared.scores, own->shared.queries);
    bl_attention_adjust_scores(&at);
    bl_attention_multiply_rows(&at, BL_ROLE_VALUE, false, own->slopes, own->incoming);
    slopes.kept = bl_attention_read_over_scores(&at, BL_ROLE_KEPT);
    job->microkernels->differentiate_columns(&at.scores, &slopes);
    bl_attention_multiply_rows(&at, BL_ROLE_KEY, true, own->shared.results, own->slopes);
    add_to_keys(&at, BL_ROLE_KEY_GRADIENT, job->key_length, own->slopes, own->query_rows);
    add_to_keys(&at, BL_ROLE_VALUE_GRADIENT, job->value_length, own->shared.scores,
                own->incoming_rows);
  }
  bl_attention_write(&at, BL_ROLE_QUERY_GRADIENT, job->key_length, own->shared.results,
                     BL_QUERY_BLOCK);
}

static void run_item(const void *context, int64_t item, void *scratch) {
  const bl_attention_job *job = context;
  const int64_t begin = bl_item_start(job->heads, job->items, item) * job->query_blocks;
  const int64_t end = bl_item_start(job->heads, job->items, item + 1) * job->query_blocks;
  for (int64_t block = begin; block < end; block++) run_block(job, block, scratch);
}

bl_status bl_cpu_attention_gradient(const bl_bound_step *bound) {
  bl_attention_job job;
  bl_attention_open(&job, bound);
  job.items = BL_MIN(job.items, job.heads);
  return bl_thread_pool_run(job.items, run_item, &job);
}
