#include "ops/attention/kv_cache.h"

#include <string.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"

enum { BLOCK, ROW };

// For a cache whose blocks and rows are no one axis: each slot becomes its distance from the
// cache's first row in memory.
static void scatter_by_offsets(bl_plan *plan, const bl_tensor *cache, const bl_tensor *tokens,
                               const bl_tensor *slots) {
  const bl_dtype dtype = BL_I64;
  const int64_t *dims = cache->dims, *strides = cache->strides;
  bl_guard_indices(plan, (bl_indexed_axis){dims[BLOCK] * dims[ROW], .negative = BL_NEGATIVE_SKIPS},
                   cache->name, slots);
  int64_t least = 0, greatest = 0;
  for (int axis = BLOCK; axis <= ROW; axis++)
    *(strides[axis] < 0 ? &least : &greatest) += (dims[axis] - 1) * strides[axis];
  const bl_tensor size = bl_integer(dims[ROW]), start = bl_integer(-least);
  const bl_tensor block_stride = bl_integer(strides[BLOCK]), row_stride = bl_integer(strides[ROW]);
  const bl_tensor zero = bl_integer(0), none = bl_integer(-1);
  const bl_tensor *block = BL_TERM(ADD, &start, BL_TERM(DIV_TRUNC, slots, &size), &block_stride);
  const bl_tensor *offsets = BL_TERM(ADD, block, BL_TERM(FMOD, slots, &size), &row_stride);
  const bl_tensor *index = BL_TERM(WHERE, &none, offsets, BL_TERM(LT, slots, &zero));
  bl_tensor span = bl_select(cache, ROW, 0);
  span.offset += least;
  span.dims[0] = greatest - least + 1;
  span.strides[0] = 1;
  bl_scatter_slices(plan, BL_REPLACE, BL_NEGATIVE_SKIPS, &span, 0, index, tokens);
}

static bl_status write_tokens(bl_plan *plan, const bl_tensor *given, const bl_tensor *given_cache,
                              const bl_tensor *slots, bool is_tiled) {
  BL_TRY(bl_check_rank(given, 3, 3));
  BL_TRY(bl_check_rank(given_cache, 4, 4));
  BL_TRY(bl_check_dtype(given_cache, given->dtype));
  const bl_tensor one_each = bl_shape(1, given->dims);
  BL_TRY(bl_check_shape(slots, &one_each));
  const bl_tensor cache = is_tiled ? bl_swap_axes(given_cache, 1, 2) : *given_cache;
  const int64_t *dims = cache.dims;
  BL_REQUIRE(is_tiled ? dims[2] * dims[3] == given->dims[1] * given->dims[2]
                      : dims[2] == given->dims[1] && dims[3] == given->dims[2],
             "%s has shape %s and %s has shape %s; the cache must be %s", given->name,
             BL_SHAPE(given), cache.name, BL_SHAPE(given_cache),
             is_tiled ? "[blocks, heads x head size / tile, block size, tile] in the mode PA_NZ"
                      : "[blocks, block size, heads, head size]");
  const bl_tensor tokens =
      bl_reshaped(plan, given, 3, (int64_t[]){given->dims[0], dims[2], dims[3]});
  bl_tensor rows = cache;
  if (bl_reshape(&cache, 3, (int64_t[]){dims[BLOCK] * dims[ROW], dims[2], dims[3]}, &rows)) {
    bl_scatter_slices(plan, BL_REPLACE, BL_NEGATIVE_SKIPS, &rows, 0, slots, &tokens);
  } else {
    scatter_by_offsets(plan, &cache, &tokens, slots);
  }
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
