#include "ops/shape/padding.h"

#include "ops/common/terms.h"
#include "ops/common/views.h"

// Longer than any axis can be, and short enough that sums cannot overflow.
static const int64_t LONGEST_PAD = INT64_C(1) << 60;

typedef struct {
  bl_plan *plan;
  bl_pad_rule rule;
  const bl_ints *pads;
  void (*visit)(bl_plan *plan, const bl_tensor *padded, const bl_tensor *plain);
} walk;

static bl_status check_padded(bl_pad_rule rule, int axes, const bl_tensor *self,
                              const bl_ints *pads, const bl_tensor *padded) {
  BL_TRY(bl_check_rank(self, axes + 1, axes + 2));
  BL_TRY(bl_check_entry_count(pads, 2 * axes, 2 * axes));
  bl_tensor wanted = *self;
  for (int i = 0; i < 2 * axes; i += 2) {
    const int axis = self->rank - 1 - i / 2;
    const int64_t length = self->dims[axis], before = pads->values[i], after = pads->values[i + 1];
    BL_REQUIRE(length > 0, "%s has shape %s; %s cannot extend an empty axis", self->name,
               BL_SHAPE(self), pads->name);
    const int64_t most = rule == BL_PAD_REFLECTS ? length - 1 : LONGEST_PAD;
    BL_TRY(bl_check_range(pads->name, before, 1 - length - most, most));
    BL_TRY(bl_check_range(pads->name, after, 1 - length - before, most));
    wanted.dims[axis] += before + after;
  }
  return bl_check_like(padded, &wanted);
}

// Visits each block of `padded` with the view of `plain` that it shows. The first `done` pairs of
// pads have been dealt with.
static void walk_blocks(const walk *job, int done, const bl_tensor *padded,
                        const bl_tensor *plain) {
  if (2 * done == job->pads->count) {
    job->visit(job->plan, padded, plain);
    return;
  }
  const int axis = plain->rank - 1 - done;
  const int64_t length = plain->dims[axis], before = job->pads->values[2 * done];
  const int64_t end = padded->dims[axis] - before;
  // In the positions of `plain`: what lies before it, itself, and what lies after it.
  const int64_t edges[] = {-before, 0, length, end}, pivots[] = {0, 0, length - 1};
  // The middle goes first, as it fetches in order what the thin edges then find in the cache.
  for (int turn = 1; turn <= 3; turn++) {
    const int piece = turn % 3;
    const int64_t first = BL_MAX(edges[piece], -before);
    const int64_t count = BL_MIN(edges[piece + 1], end) - first;
    if (count <= 0) continue;
    const int64_t step = piece == 1 ? 1 : job->rule == BL_PAD_REFLECTS ? -1 : 0;
    const int64_t start = pivots[piece] + step * (first - pivots[piece]);
    const bl_tensor block = bl_slice(padded, axis, first + before, count, 1);
    const bl_tensor shown = bl_slice(plain, axis, start, step ? count : 1, step);
    walk_blocks(job, done + 1, &block, &shown);
  }
}

bl_status bl_op_pad_edges(bl_plan *plan, bl_pad_rule rule, int axes, const bl_tensor *self,
                          const bl_ints *pads, const bl_tensor *out) {
  BL_TRY(check_padded(rule, axes, self, pads, out));
  walk_blocks(&(walk){plan, rule, pads, bl_copy}, 0, out, self);
  return BL_OK;
}

static void add_block(bl_plan *plan, const bl_tensor *block, const bl_tensor *totals) {
  const bl_axes repeats = bl_differing_axes(block, totals);
  bl_tensor sums = *block;
  if (repeats) {
    sums = bl_plan_temporary(plan, totals->dtype, totals);
    bl_reduce(plan, BL_SUM, repeats, BL_EXPR_COPY, sums.dtype, &sums, BL_INPUTS(block));
  }
  bl_add_to_totals(plan, totals, &sums);
}

bl_status bl_op_pad_edges_backward(bl_plan *plan, bl_pad_rule rule, int axes,
                                   const bl_tensor *gradient, const bl_tensor *self,
                                   const bl_ints *pads, const bl_tensor *out) {
  BL_TRY(check_padded(rule, axes, self, pads, gradient));
  BL_TRY(bl_check_like(out, self));
  for (int part = 0; part <= bl_dtype_is_complex(out->dtype); part++) {
    const bl_tensor from = bl_part(gradient, part), to = bl_part(out, part);
    const bl_tensor totals = bl_start_totals(plan, &to);
    walk_blocks(&(walk){plan, rule, pads, add_block}, 0, &from, &totals);
    bl_finish_output(plan, &to, &totals);
  }
  return BL_OK;
}
