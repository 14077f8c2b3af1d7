#include "backend/cpu/steps/attention.h"

#include <math.h>
#include <string.h>

#include "backend/cpu/steps/steps.h"

enum {
  LONE_KEY_BLOCK = 128,  // for a query on its own
  GRAIN = 32 * 1024,     // multiplications
};

_Static_assert((int)BL_ROLE_COUNT == BL_MAX_FUSED_OPERANDS, "every operand has a role");
_Static_assert(BL_KEY_BLOCK *BL_LONGEST_HEAD * sizeof(float) <= BL_SLOT_SIZE,
               "a block of keys must fit");

// The gradient's outputs come first among its operands, but last among the roles.
static int operand_for(const bl_step *step, int role) {
  if (step->primitive != BL_ATTENTION_GRADIENT) return role;
  return (role + step->output_count) % BL_ROLE_COUNT;
}

bool bl_cpu_fuses_attention(const bl_step *step, const bl_tensor *const operands[]) {
  const bl_tensor *key = operands[operand_for(step, BL_ROLE_KEY)];
  const bl_tensor *value = operands[operand_for(step, BL_ROLE_VALUE)];
  return step->dtype == BL_F32 && key->dims[key->rank - 1] <= BL_LONGEST_HEAD &&
         value->dims[value->rank - 1] <= BL_LONGEST_HEAD;
}

static void open_accessor(bl_attention_job *job, const bl_bound_step *bound, int role) {
  const int operand = operand_for(bound->step, role);
  const bl_bound_step alone = {.operands = &bound->operands[operand],
                               .bases = {bound->bases[operand]}};
  bl_accessor *accessor = &job->accessors[role];
  job->operands[role] = alone.operands;
  if (operand < bound->step->output_count) {
    bl_accessor_open_output(accessor, &alone, NULL, 0, BL_F32, BL_F32);
  } else {
    bl_accessor_open_input(accessor, &alone, NULL, 0, role == BL_ROLE_MASK ? BL_BOOL : BL_F32,
                           BL_F32);
  }
  bl_accessor_as_matrix(
      accessor, &alone,
      role != BL_ROLE_KEY && role != BL_ROLE_VALUE && role < BL_ROLE_KEY_GRADIENT);
}

static void open_pages(bl_attention_job *job, const bl_bound_step *bound) {
  job->pages = job->lengths = NULL;
  if (job->step->primitive != BL_PAGED_ATTENTION) return;
  const bl_tensor *pages = &bound->operands[BL_PAGES_OPERAND];
  job->pages = (const int32_t *)bound->bases[BL_PAGES_OPERAND] + pages->offset;
  job->lengths = (const int32_t *)bound->bases[BL_LENGTHS_OPERAND] +
                 bound->operands[BL_LENGTHS_OPERAND].offset;
  job->pages_stride = pages->strides[0];
  job->page_length = job->keys;
  job->keys = job->step->attention.most_keys;
}

void bl_attention_open(bl_attention_job *out_job, const bl_bound_step *bound) {
  bl_attention_job *job = out_job;
  job->step = bound->step;
  job->microkernels = bl_cpu_microkernels()->typed[BL_F32];
  const bool is_forward = job->step->primitive != BL_ATTENTION_GRADIENT;
  job->role_count = is_forward ? BL_ROLE_QUERY_GRADIENT : BL_ROLE_COUNT;
  for (int role = 0; role < job->role_count; role++) open_accessor(job, bound, role);
  const bl_tensor *out = job->operands[BL_ROLE_OUT], *key = job->operands[BL_ROLE_KEY];
  const int last = out->rank - 1;
  job->queries = out->dims[last - 1];
  job->keys = key->dims[last - 1];
  open_pages(job, bound);
  job->key_length = key->dims[last];
  job->value_length = out->dims[last];
  job->heads = bl_tensor_count(out) / job->queries / job->value_length;
  job->lone = is_forward && job->queries < BL_FEW_LINES &&
              job->accessors[BL_ROLE_KEY].strides[BL_COLUMNS] == 1 &&
              job->accessors[BL_ROLE_VALUE].strides[BL_COLUMNS] == 1;
  job->query_step = job->lone ? 1 : BL_QUERY_BLOCK;
  job->query_blocks = BL_CEIL_DIV(job->queries, job->query_step);
  job->items = bl_item_count(bl_tensor_count(out) * BL_MIN(job->keys, 64) * 4, GRAIN,
                             job->heads * job->query_blocks);
}

bl_tile bl_attention_tile(const bl_attention_place *at, bl_attention_role role, bl_span rows,
                          bl_span columns) {
  const bl_tile head = {.offsets = {at->offsets[role]}};
  return bl_accessor_tile(&at->job->accessors[role], &head, rows, columns);
}

// Narrows the place to one sequence of a paged cache.
static void find_sequence(bl_attention_place *at, int64_t sequence) {
  const bl_attention_job *job = at->job;
  at->pages = job->pages + sequence * job->pages_stride;
  at->keys_end = job->lengths[sequence];
  if (!job->step->attention.follows_length) return;
  at->band.lowest -= job->keys - at->keys_end;
  at->band.highest -= job->keys - at->keys_end;
}

bl_tile bl_attention_key_tile(const bl_attention_place *at, bl_attention_role role) {
  const int64_t length = role == BL_ROLE_KEY ? at->job->key_length : at->job->value_length;
  if (!at->pages) return bl_attention_tile(at, role, at->keys, (bl_span){0, length});
  const int64_t page_length = at->job->page_length, page = at->pages[at->keys.first / page_length];
  const bl_span rows = {at->keys.first % page_length, at->keys.count};
  bl_tile tile = bl_attention_tile(at, role, rows, (bl_span){0, length});
  tile.offsets[0] += page * at->job->operands[role]->strides[0];
  return tile;
}

static void find_head(bl_attention_place *at, int64_t head) {
  const bl_attention_job *job = at->job;
  const bl_tensor *out = job->operands[BL_ROLE_OUT];
  for (int axis = out->rank - 3; head > 0; head /= out->dims[axis--]) {
    const int64_t index = head % out->dims[axis];
    for (int role = 0; role < job->role_count; role++) {
      const bl_tensor *operand = job->operands[role];
      const bool counts_pages =
          job->pages && axis == 0 && (role == BL_ROLE_KEY || role == BL_ROLE_VALUE);
      if (operand->source == BL_MEMORY && operand->dims[axis] > 1 && !counts_pages)
        at->offsets[role] += index * operand->strides[axis];
    }
  }
}

bl_attention_place bl_attention_begin(const bl_attention_job *job, int64_t block, int slot,
                                      void *scratch) {
  bl_attention_state *own = (bl_attention_state *)bl_workspace_in(scratch) + slot;
  bl_attention_place at = {.job = job,
                           .band = job->step->attention.band,
                           .keys_end = job->keys,
                           .state = own,
                           .scratch = scratch};
  const int64_t head = block / job->query_blocks;
  find_head(&at, head);
  if (job->pages) find_sequence(&at, head / (job->heads / job->operands[BL_ROLE_OUT]->dims[0]));
  at.queries =
      bl_span_from(block % job->query_blocks * job->query_step, job->query_step, job->queries);
  at.keys.first = BL_MAX(0, at.queries.first + at.band.lowest);
  at.keys_end = BL_MIN(at.keys_end, at.queries.first + at.queries.count + at.band.highest);
  const bool is_forward = job->step->primitive != BL_ATTENTION_GRADIENT;
  at.scores = (bl_scores){.scores = (char *)own->scores,
                          .stride = BL_QUERY_BLOCK,
                          .tops = own->statistics,
                          .sums = own->statistics + BL_QUERY_BLOCK,
                          .results = (char *)own->results,
                          .result_length = is_forward ? job->value_length : job->key_length};
  memset(own->results, 0,
         at.scores.result_length * job->query_step * sizeof(float) + BL_WIDEST_VECTOR);

  const bl_tile tile =
      bl_attention_tile(&at, BL_ROLE_QUERY, (bl_span){0, job->key_length}, at.queries);
  bl_accessor_copy(&job->accessors[BL_ROLE_QUERY], &tile, (char *)own->queries, scratch);
  const float scale = job->step->attention.scale;
  for (int64_t i = 0; i < bl_tile_size(&tile); i++) own->queries[i] *= scale;
  return at;
}

const char *bl_attention_read_over_scores(const bl_attention_place *at, bl_attention_role role) {
  const bl_accessor *accessor = &at->job->accessors[role];
  if (accessor->source != BL_MEMORY) return NULL;
  const bl_tile tile = bl_attention_tile(at, role, at->keys, at->queries);
  char *staging = bl_slot_in(at->scratch, BL_SLOT_INPUTS + 1 + (int)role - BL_ROLE_BIAS);
  return bl_accessor_read(accessor, &tile, staging, at->scratch);
}

void bl_attention_multiply(const bl_attention_place *at, bl_panel_product panel, int64_t rows,
                           int64_t columns) {
  const bl_panel_product whole = panel;
  const bl_typed_microkernels *microkernels = at->job->microkernels;
  panel.ahead = whole.scalars;
  for (int64_t c = 0; c < columns; c += microkernels->panel_width) {
    panel.vectors = whole.vectors + c * sizeof(float);
    panel.columns = BL_MIN(microkernels->panel_width, columns - c);
    for (int64_t row = 0; row < rows; row += BL_PANEL_ROWS) {
      panel.scalars = whole.scalars + row * whole.row_stride * sizeof(float);
      panel.sums = whole.sums + (row * whole.sums_stride + c) * sizeof(float);
      panel.rows = BL_MIN(BL_PANEL_ROWS, rows - row);
      microkernels->multiply_panel(&panel);
    }
  }
}

void bl_attention_multiply_rows(const bl_attention_place *at, bl_attention_role role, bool adds,
                                float *out, const float *in) {
  const bl_attention_job *job = at->job;
  const bl_accessor *accessor = &job->accessors[role];
  const bl_tile tile = bl_attention_key_tile(at, role);
  const int64_t length = tile.extent[BL_COLUMNS];
  if (job->lone) {
    bl_matvec_microkernel *const *microkernels =
        adds ? job->microkernels->add_rows : job->microkernels->dot;
    microkernels[job->operands[role]->dtype](
        &(bl_matvec){.out = (char *)out,
                     .matrix = bl_accessor_address(accessor, &tile),
                     .vector = (const char *)in,
                     .row_stride = accessor->strides[BL_ROWS] * accessor->size,
                     .rows = at->keys.count,
                     .columns = length});
    return;
  }
  const bl_panel_product panel = {
      .sums = (char *)out,
      .sums_stride = BL_QUERY_BLOCK,
      .scalars =
          bl_accessor_read(accessor, &tile, bl_slot_in(at->scratch, BL_SLOT_INPUTS), at->scratch),
      .row_stride = adds ? 1 : length,
      .depth_stride = adds ? length : 1,
      .vectors = (const char *)in,
      .vectors_stride = adds ? BL_QUERY_BLOCK : at->queries.count,
      .depth = adds ? at->keys.count : length,
      .accumulates = adds};
  bl_attention_multiply(at, panel, adds ? length : at->keys.count, at->queries.count);
}

static bool all_equal(const bl_attention_place *at, const char *values, bl_combiner combiner,
                      float bound) {
  float extreme = 0;
  if (values) memcpy(&extreme, values, sizeof extreme);
  if (!values || extreme != bound) return false;
  at->job->microkernels->rows.reduce[combiner](
      &(bl_fold){.values = values,
                 .rows = 1,
                 .columns = at->keys.count * at->queries.count,
                 .totals = (char *)&extreme});
  return extreme == bound;
}

static void hide_outside_band(const bl_attention_place *at) {
  const bl_band band = at->band;
  const int64_t first_query = at->queries.first, count = at->queries.count;
  if (at->keys.first - (first_query + count - 1) >= band.lowest &&
      at->keys.first + at->keys.count - 1 - first_query <= band.highest) {
    return;
  }
  for (int64_t row = 0; row < at->keys.count; row++) {
    const int64_t key = at->keys.first + row;
    float *scores = at->state->scores + row * at->job->query_step;
    const int64_t begin = BL_MIN(key - band.highest - first_query, count);
    const int64_t end = BL_MAX(key - band.lowest - first_query + 1, 0);
    for (int64_t column = 0; column < begin; column++) scores[column] = -INFINITY;
    for (int64_t column = end; column < count; column++) scores[column] = -INFINITY;
  }
}

bool bl_attention_next_keys(bl_attention_place *at) {
  const bl_attention_job *job = at->job;
  do {
    const int64_t first = at->keys.first + at->keys.count;
    if (first >= at->keys_end) return false;
    at->keys = bl_span_from(first, job->lone ? LONE_KEY_BLOCK : BL_KEY_BLOCK, at->keys_end);
    if (at->pages)
      at->keys.count = BL_MIN(at->keys.count, job->page_length - first % job->page_length);
    at->bias = bl_attention_read_over_scores(at, BL_ROLE_BIAS);
    at->mask = bl_attention_read_over_scores(at, BL_ROLE_MASK);
  } while (all_equal(at, at->bias, BL_MAXIMUM, -INFINITY) ||
           all_equal(at, at->mask, BL_MINIMUM, 1));
  return true;
}

void bl_attention_adjust_scores(bl_attention_place *at) {
  const bl_attention_job *job = at->job;
  at->scores.rows = job->lone ? 1 : at->keys.count;
  at->scores.columns = job->lone ? at->keys.count : at->queries.count;
  if (at->bias || at->mask) job->microkernels->adjust_scores(&at->scores, at->bias, at->mask);
  hide_outside_band(at);
}

void bl_attention_write(const bl_attention_place *at, bl_attention_role role, int64_t rows,
                        const float *values, int64_t stride) {
  const bl_tile tile = bl_attention_tile(at, role, (bl_span){0, rows}, at->queries);
  bl_accessor_write_padded(&at->job->accessors[role], &tile, (const char *)values, stride,
                           at->scratch);
}
