// Fused attention, with pages or without. In decoding, a bundle of the heads that share their keys
// goes through those keys together.
#include <math.h>

#include "backend/cpu/steps/attention.h"
#include "backend/cpu/steps/steps.h"

_Static_assert(BL_MOST_SHARERS * sizeof(bl_attention_state) <= BL_WORKSPACE_SIZE,
               "the states of a bundle must fit");

typedef struct {
  bl_attention_job attention;
  int64_t sharers;  // consecutive heads that differ only in their queries
  int64_t bundles;  // into which those are cut
  int64_t units;    // each is a block of the queries of a bundle
} forward_job;

static int64_t count_sharers(const bl_attention_job *job) {
  const bl_tensor *out = job->operands[BL_ROLE_OUT];
  const int axis = out->rank - 3;
  if (!job->lone || axis < 1 || (job->key_length | job->value_length) % BL_SHARED_COLUMNS) return 1;
  for (int role = BL_ROLE_KEY; role <= BL_ROLE_KEPT; role++) {
    const bl_tensor *operand = job->operands[role];
    if (operand->source == BL_MEMORY && operand->dims[axis] > 1 && operand->strides[axis] != 0)
      return 1;
  }
  return out->dims[axis];
}

// Scores the present keys for each head, or adds the weighted values to its results.
static void multiply(const bl_attention_place heads[], int count, bl_attention_role role) {
  const bl_attention_job *job = heads->job;
  const bool adds = role == BL_ROLE_VALUE;
  bl_shared_matvec product = {.count = count};
  for (int i = 0; i < count; i++) {
    bl_attention_state *own = heads[i].state;
    product.outs[i] = adds ? own->results : own->scores;
    product.vectors[i] = adds ? own->scores : own->queries;
  }
  if (count == 1) {
    bl_attention_multiply_rows(heads, role, adds, product.outs[0], product.vectors[0]);
    return;
  }
  const bl_accessor *accessor = &job->accessors[role];
  const bl_tile tile = bl_attention_key_tile(heads, role);
  product.matrix = bl_accessor_address(accessor, &tile);
  product.row_stride = accessor->strides[BL_ROWS] * accessor->size;
  product.rows = tile.extent[BL_ROWS];
  product.columns = tile.extent[BL_COLUMNS];
  const bl_dtype dtype = job->operands[role]->dtype;
  (adds ? job->microkernels->add_shared : job->microkernels->dot_shared)[dtype](&product);
}

// Turns each head's products with the present keys into weights.
static void weigh(bl_attention_place heads[], int count) {
  const bl_attention_job *job = heads->job;
  const char *kept = bl_attention_read_over_scores(heads, BL_ROLE_KEPT);
  for (bl_attention_place *at = heads; at < heads + count; at++) {
    at->keys = heads->keys;
    at->bias = heads->bias;
    at->mask = heads->mask;
    bl_attention_adjust_scores(at);
    (job->lone ? job->microkernels->weigh_row : job->microkernels->weigh_columns)(&at->scores);
    if (kept) job->microkernels->drop_weights(&at->scores, kept);
  }
}

static void write_results(const bl_attention_place *at) {
  const bl_attention_job *job = at->job;
  float *results = at->state->results, factors[BL_QUERY_BLOCK];
  const float *sums = at->scores.sums, kept_scale = job->step->attention.kept_scale;
  const int64_t stride = job->query_step, count = at->queries.count;
  for (int64_t c = 0; c < count; c++) factors[c] = sums[c] == 0 ? 0 : kept_scale / sums[c];
  for (int64_t r = 0; r < job->value_length; r++) {
    for (int64_t c = 0; c < count; c++) results[r * stride + c] *= factors[c];
  }
  bl_attention_write(at, BL_ROLE_OUT, job->value_length, results, stride);
  bl_attention_write(at, BL_ROLE_STATISTICS, 2, at->state->statistics, BL_QUERY_BLOCK);
}

static void run_unit(const forward_job *forward, int64_t unit, void *scratch) {
  const bl_attention_job *job = &forward->attention;
  const int64_t bundle = unit / job->query_blocks, own = bundle % forward->bundles;
  const int64_t start = bl_item_start(forward->sharers, forward->bundles, own);
  const int count = (int)(bl_item_start(forward->sharers, forward->bundles, own + 1) - start);
  const int64_t first_head = bundle / forward->bundles * forward->sharers + start;
  bl_attention_place heads[BL_MOST_SHARERS];
  for (int i = 0; i < count; i++) {
    const int64_t block = (first_head + i) * job->query_blocks + unit % job->query_blocks;
    heads[i] = bl_attention_begin(job, block, i, scratch);
    for (int c = 0; c < BL_QUERY_BLOCK; c++) {
      heads[i].scores.tops[c] = -INFINITY;
      heads[i].scores.sums[c] = 0;
    }
  }
  while (bl_attention_next_keys(heads)) {
    multiply(heads, count, BL_ROLE_KEY);
    weigh(heads, count);
    multiply(heads, count, BL_ROLE_VALUE);
  }
  for (int i = 0; i < count; i++) write_results(&heads[i]);
}

static void run_item(const void *context, int64_t item, void *scratch) {
  const forward_job *forward = context;
  const int64_t units = forward->units, items = forward->attention.items;
  const int64_t end = bl_item_start(units, items, item + 1);
  for (int64_t unit = bl_item_start(units, items, item); unit < end; unit++)
    run_unit(forward, unit, scratch);
}

bl_status bl_cpu_attention(const bl_bound_step *bound) {
  forward_job forward;
  bl_attention_job *job = &forward.attention;
  bl_attention_open(job, bound);
  forward.sharers = count_sharers(job);
  forward.bundles = BL_CEIL_DIV(forward.sharers, BL_MOST_SHARERS);
  forward.units = job->heads / forward.sharers * forward.bundles * job->query_blocks;
  job->items = BL_MIN(job->items, forward.units);
  return bl_thread_pool_run(job->items, run_item, &forward);
}
