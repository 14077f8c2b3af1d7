#include "ops/attention/helpers/block_table.h"

#include "ops/attention/helpers/head_layout.h"
#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"

static bl_status read_known_lengths(bl_plan *plan, const bl_ints *lengths, const bl_tensor *table,
                                    int64_t capacity, bl_paging *out) {
  const int64_t batch = table->dims[0], count = BL_MIN(lengths->count, batch);
  BL_TRY(bl_check_length_count(lengths, batch));
  for (int64_t i = 0; i < count; i++) {
    BL_REQUIRE(lengths->values[i] >= 0 && lengths->values[i] <= capacity,
               "%s[%" PRId64 "] is %" PRId64 "; it must lie in [0, %" PRId64
               "], since a row of %s has %" PRId64 " blocks",
               lengths->name, i, lengths->values[i], capacity, table->name, table->dims[1]);
    out->most_keys = BL_MAX(out->most_keys, (int32_t)lengths->values[i]);
  }
  const bl_tensor values = bl_plan_literal(plan, count, lengths->values);
  out->lengths = values;
  if (count == batch) return BL_OK;
  const bl_tensor shape = bl_shape(1, &batch);
  out->lengths = bl_plan_temporary(plan, BL_I32, &shape);
  bl_copy(plan, &out->lengths, &values);
  return BL_OK;
}

static bl_status read_stored_lengths(bl_plan *plan, const bl_tensor *lengths, int64_t batch,
                                     int64_t capacity, bl_paging *out) {
  BL_TRY(bl_check_rank(lengths, 1, 1));
  BL_REQUIRE(lengths->dims[0] >= batch,
             "%s has shape %s; it must have a length for each of the %" PRId64 " in the batch",
             lengths->name, BL_SHAPE(lengths), batch);
  const bl_tensor used = bl_slice(lengths, 0, 0, batch, 1);
  bl_guard_indices(plan, (bl_indexed_axis){.length = capacity + 1},
                   "the lengths that the block table can hold", &used);
  out->lengths = bl_plan_temporary(plan, BL_I32, &used);
  bl_copy(plan, &out->lengths, &used);
  out->most_keys = (int32_t)capacity;
  return BL_OK;
}

// A checked copy with 0 for each entry that is not used. It keeps the table's width, so that a
// fault counts places as the table does.
static bl_tensor read_used_entries(bl_plan *plan, const bl_tensor *table, const bl_tensor *cache,
                                   int64_t block_size, const bl_tensor *lengths) {
  const bl_dtype dtype = BL_I64;
  const bl_tensor row = bl_shape(1, &table->dims[1]), places = bl_positions(&row, 0);
  const bl_tensor ends = bl_followed_by(lengths, 1), zero = bl_integer(0), none = bl_integer(-1);
  bl_tensor first_tokens = places;
  first_tokens.strides[0] = block_size;
  const bl_tensor *index = BL_TERM(WHERE, &places, &none, BL_TERM(LT, &first_tokens, &ends));
  bl_tensor entries = bl_plan_temporary(plan, table->dtype, table);
  entries.name = table->name;
  const bl_tensor first = bl_collapse(table, 1U << 1);
  bl_copy(plan, &entries, &zero);
  bl_gather(plan, bl_trusted(table, 1, BL_NEGATIVE_SKIPS), &entries, &first, index);
  bl_guard_indices(plan, bl_indexed(cache, 0, BL_NEGATIVE_FAULTS), cache->name, &entries);
  return bl_converted(plan, &entries, BL_I32);
}

bl_status bl_read_block_table(bl_plan *plan, const bl_tensor *table, const bl_tensor *cache,
                              int64_t block_size, int64_t batch, const bl_ints *known,
                              const bl_tensor *stored, bl_paging *out_paging) {
  const int64_t blocks = cache->dims[0];
  BL_TRY(bl_check_rank(table, 2, 2));
  BL_REQUIRE(table->dims[0] >= batch,
             "%s has shape %s; it must have a row for each of the %" PRId64 " in the batch",
             table->name, BL_SHAPE(table), batch);
  BL_REQUIRE(blocks > 0 && blocks <= INT32_MAX && block_size > 0,
             "%s has %" PRId64 " blocks of %" PRId64
             " tokens; it must have 1 to 2^31 - 1 blocks that are not empty",
             cache->name, blocks, block_size);
  const int64_t capacity = bl_length_product(table->dims[1], block_size);
  BL_REQUIRE(capacity <= INT32_MAX, "%s has shape %s; a row must stand for fewer than 2^31 tokens",
             table->name, BL_SHAPE(table));
  if (!known && !stored)
    return BL_FAIL(BL_NULL_ARGUMENT, "the lengths of the keys are null; %s needs them",
                   table->name);

  const bl_tensor rows = bl_slice(table, 0, 0, batch, 1);
  *out_paging = (bl_paging){.most_keys = 0};
  BL_TRY(known ? read_known_lengths(plan, known, &rows, capacity, out_paging)
               : read_stored_lengths(plan, stored, batch, capacity, out_paging));
  out_paging->pages = read_used_entries(plan, &rows, cache, block_size, &out_paging->lengths);
  out_paging->pages.dims[1] = BL_CEIL_DIV(out_paging->most_keys, block_size);
  return BL_OK;
}
