// The rotary form that looks its angles up by position.
#include "ops/attention/rotary.h"
#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"

enum { IN_RUNS, IN_TURNS };

// The axes of heads and angles. A pair's two members lie along SIDE, as do a cosine and its sine.
enum { TOKEN, HEAD, SIDE, PAIR };

// Sections are read only with several rows of positions, since torch_npu otherwise passes an array
// that has gone out of scope.
static bl_status count_sections(const bl_cached_rotation *r, int64_t pairs, int64_t *out_count) {
  const bl_ints *sections = r->sections;
  *out_count = 0;
  BL_TRY(bl_check_range("cacheMode", r->section_mode, IN_RUNS, IN_TURNS));
  if (!sections || r->positions->rank != 2) return BL_OK;
  BL_TRY(bl_check_entry_count(sections, 3, r->section_mode == IN_TURNS ? 3 : 4));
  int64_t total = 0;
  for (int64_t i = 0; i < sections->count; i++) {
    BL_TRY(bl_check_range(sections->name, sections->values[i], 0, pairs));
    total += sections->values[i];
  }
  BL_REQUIRE(total == pairs,
             "%s adds up to %" PRId64 "; it must add up to half a row of %s, %" PRId64,
             sections->name, total, r->cache->name, pairs);
  *out_count = sections->count;
  return BL_OK;
}

// Fills some pairs, which are `step` apart, from the positions of one section.
static void look_up(bl_plan *plan, const bl_tensor *angles, const bl_tensor *cache,
                    const bl_tensor *positions, bl_span pairs, int64_t step) {
  const bl_tensor to = bl_slice(angles, PAIR, pairs.first, pairs.count, step);
  const bl_tensor from = bl_slice(cache, PAIR, pairs.first, pairs.count, step);
  bl_gather_slices(plan, &to, &from, TOKEN, positions);
}

static bl_status read_angles(bl_plan *plan, const bl_cached_rotation *r, bl_tensor *out_angles) {
  const int64_t tokens = r->query->dims[0], pairs = r->cache->dims[1] / 2;
  int64_t sections = 0;
  BL_TRY(count_sections(r, pairs, &sections));
  const bl_tensor wanted =
      sections ? bl_shape(2, (int64_t[]){sections, tokens}) : bl_shape(1, &tokens);
  BL_TRY(bl_check_shape(r->positions, &wanted));
  const bl_tensor sides = bl_split_axis(r->cache, 1, 2), cache = bl_insert_axis(&sides, HEAD, 1);
  const bl_tensor shape = bl_shape(4, (int64_t[]){tokens, 1, 2, pairs});
  *out_angles = bl_plan_temporary(plan, cache.dtype, &shape);
  if (sections == 0) {
    bl_gather_slices(plan, out_angles, &cache, TOKEN, r->positions);
    return BL_OK;
  }
  bl_guard_indices(plan, bl_indexed(&cache, TOKEN, BL_NEGATIVE_FAULTS), cache.name, r->positions);
  for (int64_t i = 0, first = 0; i < sections; first += r->sections->values[i++]) {
    const bl_tensor row = bl_select(r->positions, 0, i);
    const int64_t count = r->sections->values[i], turns = (pairs - i + 2) / 3;
    if (r->section_mode == IN_RUNS) {
      look_up(plan, out_angles, &cache, &row, (bl_span){first, count}, 1);
    } else if (i == 0) {
      look_up(plan, out_angles, &cache, &row, (bl_span){0, pairs}, 1);
    } else {
      look_up(plan, out_angles, &cache, &row, (bl_span){i, BL_MIN(count, turns)}, 3);
    }
  }
  return BL_OK;
}

static bl_status view_heads(const bl_cached_rotation *r, const bl_tensor *tensor,
                            bl_tensor *out_heads) {
  BL_TRY(bl_check_rank(tensor, 2, 3));
  const int64_t size = r->head_size, last = tensor->dims[tensor->rank - 1];
  BL_REQUIRE(
      tensor->dims[0] == r->query->dims[0] && (tensor->rank == 2 ? last % size == 0 : last == size),
      "%s has shape %s; it must hold heads of %" PRId64 " elements for the tokens of %s",
      tensor->name, BL_SHAPE(tensor), size, r->query->name);
  *out_heads = *tensor;
  if (tensor->rank == 2)
    bl_reshape(tensor, 3, (int64_t[]){tensor->dims[0], last / size, size}, out_heads);
  return BL_OK;
}

static bl_tensor view_pairs(const bl_cached_rotation *r, const bl_tensor *heads) {
  const int64_t width = r->cache->dims[1];
  const bl_tensor turned = bl_slice(heads, 2, 0, width, 1);
  const bl_tensor split = bl_split_axis(&turned, 2, r->pairs_halves ? 2 : width / 2);
  return r->pairs_halves ? split : bl_swap_axes(&split, SIDE, PAIR);
}

// `sines` are negated for the first member of each pair.
static bl_status turn(bl_plan *plan, const bl_cached_rotation *r, const bl_tensor *given,
                      const bl_tensor *cosines, const bl_tensor *sines, const bl_tensor *out) {
  const bl_dtype dtype = BL_F32;
  bl_tensor from, to;
  BL_TRY(bl_check_like(out, given));
  BL_TRY(view_heads(r, given, &from));
  BL_TRY(view_heads(r, out, &to));
  const bl_tensor x = view_pairs(r, &from), partners = bl_reverse_axis(&x, SIDE);
  const bl_tensor results = view_pairs(r, &to);
  BL_SET(&results, ADDCMUL, BL_TERM(MUL, &partners, sines), &x, cosines);
  if (bl_tensor_same_view(given, out)) return BL_OK;
  const int64_t width = r->cache->dims[1];
  from = bl_slice(&from, 2, width, r->head_size - width, 1);
  to = bl_slice(&to, 2, width, r->head_size - width, 1);
  bl_copy(plan, &to, &from);
  return BL_OK;
}

bl_status bl_op_rope_with_cache(bl_plan *plan, const bl_cached_rotation *rotation) {
  const bl_cached_rotation *r = rotation;
  const bl_dtype dtype = BL_F32;
  BL_TRY(bl_check_rank(r->query, 2, 3));
  BL_TRY(bl_check_rank(r->cache, 2, 2));
  const int64_t width = r->cache->dims[1];
  BL_REQUIRE(width > 0 && width % 2 == 0 && width <= r->head_size,
             "%s has shape %s; its last length must be even, and from 2 to the head size, %" PRId64,
             r->cache->name, BL_SHAPE(r->cache), r->head_size);
  bl_tensor angles;
  BL_TRY(read_angles(plan, r, &angles));
  const bl_tensor cosines = bl_slice(&angles, SIDE, 0, 1, 1),
                  sines = bl_slice(&angles, SIDE, 1, 1, 1);
  const bl_tensor sides = bl_shape(2, (int64_t[]){2, 1});
  bl_tensor signs = bl_positions(&sides, 0);  // -1 and 1
  signs.offset = -1;
  signs.strides[0] = 2;
  const bl_tensor *signed_sines = BL_TERM(MUL, &sines, &signs);
  BL_TRY(turn(plan, r, r->query, &cosines, signed_sines, r->query_out));
  return turn(plan, r, r->key, &cosines, signed_sines, r->key_out);
}
