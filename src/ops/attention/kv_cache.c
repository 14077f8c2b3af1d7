#include "ops/attention/kv_cache.h"

#include <string.h>

#include "ops/attention/helpers/block_table.h"
#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"

enum { BLOCK, ROW };

// A cache with one axis for its blocks and rows, and where on that axis some slots lie.
typedef struct {
  bl_tensor rows, index;
} slot_view;

// If no stride steps through both, each slot becomes its distance from the first row in memory.
static slot_view view_slots(bl_plan *plan, const bl_tensor *cache, const bl_tensor *slots) {
  const bl_dtype dtype = BL_I64;
  const int64_t *dims = cache->dims, *strides = cache->strides, count = dims[BLOCK] * dims[ROW];
  slot_view view = {.index = *slots};
  if (bl_reshape(cache, 3, (int64_t[]){count, dims[2], dims[3]}, &view.rows)) return view;
  bl_guard_indices(plan, (bl_indexed_axis){count, .negative = BL_NEGATIVE_SKIPS}, cache->name,
                   slots);
  int64_t least = 0, greatest = 0;
  for (int axis = BLOCK; axis <= ROW; axis++)
    *(strides[axis] < 0 ? &least : &greatest) += (dims[axis] - 1) * strides[axis];
  const bl_tensor size = bl_integer(dims[ROW]), start = bl_integer(-least),
                  last = bl_integer(count - 1);
  const bl_tensor block_stride = bl_integer(strides[BLOCK]), row_stride = bl_integer(strides[ROW]);
  const bl_tensor zero = bl_integer(0), none = bl_integer(-1);
  const bl_tensor *block = BL_TERM(ADD, &start, BL_TERM(DIV_TRUNC, slots, &size), &block_stride);
  const bl_tensor *offsets = BL_TERM(ADD, block, BL_TERM(FMOD, slots, &size), &row_stride);
  // A GPU runs on after a fault, so a slot past the cache must be left out too.
  const bl_tensor *is_slot = BL_TERM(EQ, slots, BL_TERM(CLAMP, slots, &zero, &last));
  view.index = *BL_TERM(WHERE, offsets, &none, is_slot);
  view.rows = bl_select(cache, ROW, 0);
  view.rows.offset += least;
  view.rows.dims[0] = greatest - least + 1;
  view.rows.strides[0] = 1;
  return view;
}

// Views a cache for these tokens with its blocks first and then their rows.
static bl_status read_cache(const bl_tensor *tokens, const bl_tensor *given, bool is_tiled,
                            bl_tensor *out_cache) {
  BL_TRY(bl_check_rank(tokens, 3, 3));
  BL_TRY(bl_check_rank(given, 4, 4));
  BL_TRY(bl_check_dtype(tokens, given->dtype));
  *out_cache = is_tiled ? bl_swap_axes(given, 1, 2) : *given;
  const int64_t *dims = out_cache->dims;
  BL_REQUIRE(is_tiled ? dims[2] * dims[3] == tokens->dims[1] * tokens->dims[2]
                      : dims[2] == tokens->dims[1] && dims[3] == tokens->dims[2],
             "%s has shape %s and %s has shape %s; the cache must be %s", tokens->name,
             BL_SHAPE(tokens), given->name, BL_SHAPE(given),
             is_tiled ? "[blocks, heads x head size / tile, block size, tile] in the mode PA_NZ"
                      : "[blocks, block size, heads, head size]");
  return BL_OK;
}

static bl_status write_tokens(bl_plan *plan, const bl_tensor *given, const bl_tensor *given_cache,
                              const bl_tensor *slots, bool is_tiled) {
  bl_tensor cache;
  BL_TRY(read_cache(given, given_cache, is_tiled, &cache));
  const bl_tensor one_each = bl_shape(1, given->dims);
  BL_TRY(bl_check_shape(slots, &one_each));
  const bl_tensor tokens =
      bl_reshaped(plan, given, 3, (int64_t[]){given->dims[0], cache.dims[2], cache.dims[3]});
  const slot_view view = view_slots(plan, &cache, slots);
  bl_scatter_slices(plan, BL_REPLACE, BL_NEGATIVE_SKIPS, &view.rows, 0, &view.index, &tokens);
  return BL_OK;
}

static bl_status read_cache_mode(const char *mode, bool *out_is_tiled) {
  *out_is_tiled = mode && strcmp(mode, "PA_NZ") == 0;
  BL_REQUIRE(!mode || *out_is_tiled || strcmp(mode, "Norm") == 0,
             "cacheMode is '%.20s'; it must be Norm or PA_NZ", mode);
  return BL_OK;
}

bl_status bl_op_cache_write_in_mode(bl_plan *plan, const bl_tensor *key, const bl_tensor *value,
                                    const bl_tensor *key_cache, const bl_tensor *value_cache,
                                    const bl_tensor *slots, const char *cache_mode,
                                    const char *scatter_mode) {
  bool is_tiled = false;
  BL_TRY(read_cache_mode(cache_mode, &is_tiled));
  if (scatter_mode && strcmp(scatter_mode, "None") != 0)
    return BL_FAIL(BL_UNSUPPORTED, "scatterMode is '%.20s'; Belay supports only None",
                   scatter_mode);
  BL_TRY(write_tokens(plan, key, key_cache, slots, is_tiled));
  return value ? write_tokens(plan, value, value_cache, slots, is_tiled) : BL_OK;
}

bl_status bl_op_cache_write(bl_plan *plan, const bl_tensor *key, const bl_tensor *value,
                            const bl_tensor *key_cache, const bl_tensor *value_cache,
                            const bl_tensor *slots) {
  return bl_op_cache_write_in_mode(plan, key, value, key_cache, value_cache, slots, NULL, NULL);
}

// The number of tokens that each sequence gives, as int64.
static bl_status read_counts(bl_plan *plan, const bl_cache_reading *r, bl_tensor *out_counts) {
  const bl_dtype dtype = BL_I64;
  const int64_t batch = r->block_table->dims[0];
  const bl_tensor shape = bl_shape(1, (int64_t[]){batch + r->lengths_add_up});
  BL_TRY(bl_check_shape(r->lengths, &shape));
  const bl_tensor ends = bl_slice(r->lengths, 0, r->lengths_add_up, batch, 1);
  const bl_tensor starts = r->lengths_add_up ? bl_slice(r->lengths, 0, 0, batch, 1) : bl_integer(0);
  *out_counts = *BL_TERM(SUB, &ends, &starts);
  return BL_OK;
}

// The slot of each of `tokens` results, or -1 for those after the last sequence.
static bl_status find_slots(bl_plan *plan, const bl_cache_reading *r, const bl_tensor *cache,
                            int64_t tokens, bl_tensor *out_slots) {
  const bl_dtype dtype = BL_I64;
  const bl_tensor zero = bl_integer(0), none = bl_integer(-1), size = bl_integer(cache->dims[ROW]);
  bl_tensor counts, firsts = zero;
  BL_TRY(bl_check_rank(r->block_table, 2, 2));
  BL_TRY(read_counts(plan, r, &counts));
  if (r->offsets) {
    BL_TRY(bl_check_shape(r->offsets, &counts));
    bl_guard_indices(plan, (bl_indexed_axis){.length = INT32_MAX}, "any sequence", r->offsets);
    firsts = *BL_TERM(MUL, BL_TERM(DIV_TRUNC, r->offsets, &size), &size);
  }
  // A sequence that gives nothing may start past its blocks.
  bl_tensor lasts =
      *BL_TERM(WHERE, BL_TERM(ADD, &firsts, &counts), &counts, BL_TERM(GT, &counts, &zero));
  lasts.name = r->lengths->name;
  bl_paging paging;
  const int64_t batch = counts.dims[0];
  BL_TRY(bl_read_block_table(plan, r->block_table, cache, cache->dims[ROW], batch, NULL, &lasts,
                             &paging));
  const bl_tensor shape = bl_shape(1, &tokens), places = bl_positions(&shape, 0);
  *out_slots = bl_plan_temporary(plan, dtype, &shape);
  if (bl_tensor_count(&paging.pages) == 0) {
    bl_copy(plan, out_slots, &none);
    return BL_OK;
  }

  // Counting the table's tokens row by row, each sequence's results are a run of them.
  const bl_tensor ends = bl_plan_temporary(plan, dtype, &counts), rows = bl_positions(&counts, 0);
  const bl_tensor capacity = bl_integer(paging.most_keys), last_row = bl_integer(batch - 1);
  bl_scan(plan, BL_SUM, 0, dtype, &ends, &counts);
  const bl_tensor *shifts = BL_TERM(ADD, BL_TERM(SUB, &lasts, &ends), &rows, &capacity);
  const bl_tensor owners = bl_count_preceding(plan, BL_EXPR_LE, dtype, &ends, &places);
  const bl_tensor shift = bl_gathered(plan, shifts, 0, BL_TERM(MIN, &owners, &last_row));
  const bl_tensor *is_owned = BL_TERM(LE, &owners, &last_row);
  const bl_tensor *numbers = BL_TERM(WHERE, BL_TERM(ADD, &places, &shift), &zero, is_owned);
  const bl_tensor entries = bl_flattened(plan, &paging.pages);
  const bl_tensor blocks = bl_gathered(plan, &entries, 0, BL_TERM(DIV_TRUNC, numbers, &size));
  BL_SET(out_slots, WHERE, BL_TERM(ADD, BL_TERM(FMOD, numbers, &size), &blocks, &size), &none,
         is_owned);
  return BL_OK;
}

static void read_tokens(bl_plan *plan, const bl_tensor *cache, const bl_tensor *slots,
                        const bl_tensor *out) {
  const int64_t dims[] = {out->dims[0], cache->dims[2], cache->dims[3]};
  const bl_tensor tokens = bl_reshaped(plan, out, 3, dims);
  const slot_view view = view_slots(plan, cache, slots);
  const bl_tensor first = bl_collapse(&view.rows, 1), index = bl_followed_by(&view.index, 2);
  bl_gather(plan, bl_indexed(&view.rows, 0, BL_NEGATIVE_SKIPS), &tokens, &first, &index);
  bl_finish_output(plan, out, &tokens);
}

bl_status bl_op_cache_read(bl_plan *plan, const bl_cache_reading *reading) {
  const bl_cache_reading *r = reading;
  bool is_tiled = false;
  bl_tensor keys, values, slots;
  BL_TRY(read_cache_mode(r->cache_mode, &is_tiled));
  BL_TRY(read_cache(r->key, r->key_cache, is_tiled, &keys));
  BL_TRY(read_cache(r->value, r->value_cache, is_tiled, &values));
  BL_REQUIRE(values.dims[BLOCK] == keys.dims[BLOCK] && values.dims[ROW] == keys.dims[ROW],
             "%s has shape %s; it must have the blocks of %s, which has shape %s", values.name,
             BL_SHAPE(r->value_cache), keys.name, BL_SHAPE(r->key_cache));
  BL_REQUIRE(r->value->dims[0] == r->key->dims[0],
             "%s has shape %s; it must have the tokens of %s, which has shape %s", r->value->name,
             BL_SHAPE(r->value), r->key->name, BL_SHAPE(r->key));
  BL_TRY(find_slots(plan, r, &keys, r->key->dims[0], &slots));
  read_tokens(plan, &keys, &slots, r->key);
  read_tokens(plan, &values, &slots, r->value);
  return BL_OK;
}
