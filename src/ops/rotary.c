#include "ops/rotary.h"

enum { HALVES, NEIGHBOURS, QUARTERS, NEIGHBOURS_TO_HALVES };

// One member of each of `count` pairs, which fill the last axis from element `start`.
static bl_tensor members(const bl_tensor *tensor, int64_t start, int64_t count, bool neighbours,
                         int member) {
  return bl_slice(tensor, tensor->rank - 1, start + member * (neighbours ? 1 : count), count,
                  neighbours ? 2 : 1);
}

bl_status bl_op_rotary(bl_plan *plan, const bl_tensor *x, const bl_tensor *cosines,
                       const bl_tensor *sines, int64_t mode, const bl_tensor *out) {
  BL_TRY(bl_check_range("mode", mode, HALVES, NEIGHBOURS_TO_HALVES));
  BL_TRY(bl_check_rank(x, 1, BL_MAX_RANK));
  BL_TRY(bl_check_broadcasts(cosines, x));
  BL_TRY(bl_check_broadcasts(sines, x));
  BL_TRY(bl_check_like(out, x));
  const int pieces = mode == QUARTERS ? 4 : 2;
  const int64_t width = x->dims[x->rank - 1], count = width / pieces;
  BL_REQUIRE(width % pieces == 0,
             "%s has shape %s; in mode %" PRId64 " its last length must be a multiple of %d",
             x->name, BL_SHAPE(x), mode, pieces);

  const bool reads_neighbours = mode == NEIGHBOURS || mode == NEIGHBOURS_TO_HALVES;
  const bl_tensor all_cosines = bl_broadcast(cosines, x), all_sines = bl_broadcast(sines, x);
  for (int piece = 0; piece < pieces; piece++) {
    const int member = piece % 2;
    const int64_t start = (piece - member) * count;
    const bl_tensor own = members(x, start, count, reads_neighbours, member);
    const bl_tensor partner = members(x, start, count, reads_neighbours, !member);
    const bl_tensor cosine = members(&all_cosines, start, count, mode == NEIGHBOURS, member);
    const bl_tensor sine = members(&all_sines, start, count, mode == NEIGHBOURS, member);
    const bl_tensor to = members(out, start, count, mode == NEIGHBOURS, member);
    bl_map(plan, member ? BL_EXPR_ADD_PRODUCTS : BL_EXPR_SUB_PRODUCTS,
           bl_dtype_arithmetic(x->dtype), &to, BL_INPUTS(&own, &cosine, &partner, &sine));
  }
  return BL_OK;
}
