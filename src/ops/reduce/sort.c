#include "ops/reduce/sort.h"

#include <math.h>

#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"
#include "ops/reduce/reduce.h"

// A few elements of a long line are found by sorting only the most promising blocks of this length.
enum { BLOCK = 32, LEAST_SAVING = 4 };

bl_status bl_check_sortable(const bl_tensor *tensor, int64_t length) {
  BL_REQUIRE(length <= INT32_MAX,
             "%s has shape %s; the axis that it is sorted along may have at most %d elements",
             tensor->name, BL_SHAPE(tensor), INT32_MAX);
  return BL_OK;
}

// Fills `positions` with those of each line's order from its rank in `ranks`. A rank that is no
// constant gives a single position.
static void find_ranks(bl_plan *plan, bl_combiner combiner, const bl_tensor *input, int axis,
                       const bl_tensor *ranks, const bl_tensor *positions) {
  const bl_step step = {.primitive = BL_SELECT,
                        .combiner = combiner,
                        .axes = 1U << axis,
                        .dtype = input->dtype,
                        .output_count = 1,
                        .operand_count = 3};
  if (bl_fuse(plan, &step, BL_INPUTS(positions, input, ranks))) return;
  if (positions->dims[axis] == input->dims[axis]) {
    bl_sort(plan, combiner, axis, positions, input);
    return;
  }
  const bl_tensor order = bl_plan_temporary(plan, BL_I32, input);
  bl_sort(plan, combiner, axis, &order, input);
  const bl_tensor found = ranks->source == BL_CONSTANT
                              ? bl_slice(&order, axis, ranks->integer, positions->dims[axis], 1)
                              : bl_gathered(plan, &order, axis, ranks);
  bl_copy(plan, positions, &found);
}

// The positions of the first `count` elements of the order.
static bl_tensor sorted_positions(bl_plan *plan, bl_combiner combiner, const bl_tensor *input,
                                  int axis, int64_t count) {
  const bl_tensor shape = bl_slice(input, axis, 0, count, 1), zero = bl_integer(0);
  const bl_tensor positions = bl_plan_temporary(plan, BL_I32, &shape);
  find_ranks(plan, combiner, input, axis, &zero, &positions);
  return positions;
}

// The first `count` blocks of `axis`, with their elements along a new axis after it.
static bl_tensor in_blocks(const bl_tensor *tensor, int axis, int64_t count) {
  const bl_tensor whole = bl_slice(tensor, axis, 0, count * BLOCK, 1);
  return bl_split_axis(&whole, axis, count);
}

// Ascending positions that include those of the first `k` elements. These lie in the `k` blocks
// whose extremes come first, or after the last whole block.
static bl_tensor find_candidates(bl_plan *plan, bl_combiner combiner, const bl_tensor *input,
                                 int axis, int64_t k) {
  const int64_t block_count = input->dims[axis] / BLOCK, rest = input->dims[axis] % BLOCK;
  const bl_tensor blocks = in_blocks(input, axis, block_count),
                  shape = bl_collapse(&blocks, 2U << axis);
  const bl_tensor extremes = bl_plan_temporary(plan, input->dtype, &shape);
  bl_reduce(plan, combiner, 2U << axis, BL_EXPR_COPY, input->dtype, &extremes, BL_INPUTS(&blocks));
  const bl_tensor best = sorted_positions(plan, combiner, &extremes, axis, k);
  const bl_tensor order = sorted_positions(plan, BL_MINIMUM, &best, axis, k);
  const bl_tensor chosen = bl_gathered(plan, &best, axis, &order);

  const bl_tensor wanted = bl_slice(input, axis, 0, k * BLOCK + rest, 1);
  const bl_tensor candidates = bl_plan_temporary(plan, BL_I32, &wanted);
  const bl_tensor inside = in_blocks(&candidates, axis, k),
                  offsets = bl_positions(&inside, axis + 1);
  const bl_tensor length = bl_integer(BLOCK), all = bl_positions(input, axis);
  bl_map(plan, BL_EXPR_ADD, BL_I64, &inside, BL_INPUTS(&offsets, &chosen, &length));
  const bl_tensor tail = bl_slice(&candidates, axis, k * BLOCK, rest, 1);
  const bl_tensor left_over = bl_slice(&all, axis, block_count * BLOCK, rest, 1);
  bl_copy(plan, &tail, &left_over);
  return candidates;
}

static void find_first(bl_plan *plan, bl_combiner combiner, const bl_tensor *input, int axis,
                       const bl_tensor *positions) {
  const int64_t k = positions->dims[axis];
  // A minimum, unlike an ascending sort, would put NaN first.
  const bool extremes_agree = combiner == BL_MAXIMUM || !bl_dtype_is_float(input->dtype);
  if (extremes_agree && input->rank < BL_MAX_RANK &&
      k * BLOCK * LEAST_SAVING <= input->dims[axis]) {
    const bl_tensor candidates = find_candidates(plan, combiner, input, axis, k);
    const bl_tensor values = bl_gathered(plan, input, axis, &candidates);
    const bl_tensor winners = sorted_positions(plan, combiner, &values, axis, k);
    const bl_tensor first = bl_gathered(plan, &candidates, axis, &winners);
    bl_copy(plan, positions, &first);
  } else {
    const bl_tensor zero = bl_integer(0);
    find_ranks(plan, combiner, input, axis, &zero, positions);
  }
}

bl_status bl_op_top(bl_plan *plan, const bl_tensor *self, int64_t k, int64_t dim, bool descending,
                    const bl_tensor *values, const bl_tensor *indices) {
  int axis = 0;
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  const bl_tensor input = bl_at_least_1d(self), positions = bl_at_least_1d(indices);
  BL_TRY(bl_check_range("k", k, self->rank == 0, input.dims[axis]));
  bl_tensor wanted = *self;
  wanted.dims[axis] = k;
  BL_TRY(bl_check_shape(indices, &wanted));
  if (values) BL_TRY(bl_check_like(values, &wanted));
  BL_TRY(bl_check_sortable(self, input.dims[axis]));
  if (k == 0) return BL_OK;

  find_first(plan, descending ? BL_MAXIMUM : BL_MINIMUM, &input, axis, &positions);
  if (values) {
    const bl_tensor sorted = bl_at_least_1d(values);
    bl_gather_trusted(plan, &sorted, &input, axis, &positions);
  }
  return BL_OK;
}

bl_status bl_op_sort(bl_plan *plan, const bl_tensor *self, int64_t dim, bool descending,
                     const bl_tensor *values, const bl_tensor *indices) {
  int axis = 0;
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  return bl_op_top(plan, self, bl_at_least_1d(self).dims[axis], dim, descending, values, indices);
}

bool bl_fuse_sort_values(bl_plan *plan, const bl_tensor *input, int axis, bool descending,
                         const bl_tensor *values) {
  const bl_step step = {.primitive = BL_SORT_VALUES,
                        .combiner = descending ? BL_MAXIMUM : BL_MINIMUM,
                        .axes = 1U << axis,
                        .dtype = input->dtype,
                        .output_count = 1,
                        .operand_count = 2};
  return bl_fuse(plan, &step, BL_INPUTS(values, input));
}

// One element of each line, with the outputs in the rank of the input.
typedef struct {
  bl_tensor input, values, indices;
  int axis;
} choice;

static bl_status check_choice(const bl_tensor *self, int64_t dim, bool keep_dims,
                              const bl_tensor *values, const bl_tensor *indices,
                              choice *out_choice) {
  const bl_tensor input = bl_at_least_1d(self);
  bl_reduction chosen, places;
  BL_TRY(bl_check_dtype(values, self->dtype));
  BL_TRY(bl_check_reduction(&input, BL_ONE_AXIS(dim), keep_dims, values, &chosen));
  BL_TRY(bl_check_reduction(&input, BL_ONE_AXIS(dim), keep_dims, indices, &places));
  BL_TRY(bl_check_has_extreme(self, &chosen));
  *out_choice = (choice){input, chosen.out, places.out, __builtin_ctz(chosen.axes)};
  return bl_check_sortable(self, chosen.length);
}

static void choose(bl_plan *plan, const choice *c, const bl_tensor *ranks) {
  find_ranks(plan, BL_MINIMUM, &c->input, c->axis, ranks, &c->indices);
  bl_gather_trusted(plan, &c->values, &c->input, c->axis, &c->indices);
}

bl_status bl_op_kth(bl_plan *plan, const bl_tensor *self, int64_t k, int64_t dim, bool keep_dims,
                    const bl_tensor *values, const bl_tensor *indices) {
  choice c;
  BL_TRY(check_choice(self, dim, keep_dims, values, indices, &c));
  BL_TRY(bl_check_range("k", k, 1, c.input.dims[c.axis]));
  const bl_tensor rank = bl_integer(k - 1);
  choose(plan, &c, &rank);
  return BL_OK;
}

bl_status bl_op_median(bl_plan *plan, bool ignores_nan, const bl_tensor *self, int64_t dim,
                       bool keep_dims, const bl_tensor *values, const bl_tensor *indices) {
  choice c;
  BL_TRY(check_choice(self, dim, keep_dims, values, indices, &c));
  const bl_tensor length = bl_integer(c.input.dims[c.axis]), one = bl_integer(1),
                  two = bl_integer(2);
  const bl_tensor is_number = bl_plan_temporary(plan, BL_BOOL, &c.input);
  const bl_tensor numbers = bl_plan_temporary(plan, BL_I32, &c.values);
  const bl_tensor ranks = bl_plan_temporary(plan, BL_I64, &c.values);
  bl_map(plan, BL_EXPR_EQ, self->dtype, &is_number, BL_INPUTS(&c.input, &c.input));
  bl_reduce(plan, BL_SUM, 1U << c.axis, BL_EXPR_COPY, BL_I32, &numbers, BL_INPUTS(&is_number));
  bl_map(plan, BL_EXPR_SUB, BL_I64, &ranks, BL_INPUTS(&numbers, &one, &one));
  bl_map(plan, BL_EXPR_DIV_TRUNC, BL_I64, &ranks, BL_INPUTS(&ranks, &two));
  if (!ignores_nan) {
    const bl_tensor has_nan = bl_plan_temporary(plan, BL_BOOL, &c.values);
    bl_map(plan, BL_EXPR_LT, BL_I64, &has_nan, BL_INPUTS(&numbers, &length));
    bl_where(plan, BL_I64, &ranks, &has_nan, &numbers, &ranks);
  }
  choose(plan, &c, &ranks);
  return BL_OK;
}

bl_status bl_op_median_of_all(bl_plan *plan, bool ignores_nan, const bl_tensor *self,
                              const bl_tensor *out) {
  const bl_tensor flat = bl_flattened(plan, self), nan = bl_real(NAN);
  if (flat.dims[0] > 0 || !bl_dtype_is_float(self->dtype)) {
    const bl_tensor unused = bl_plan_temporary(plan, BL_I32, &nan);
    return bl_op_median(plan, ignores_nan, &flat, 0, false, out, &unused);
  }
  bl_reduction r;
  BL_TRY(bl_check_dtype(out, self->dtype));
  BL_TRY(bl_check_reduction(&flat, NULL, false, out, &r));
  bl_copy(plan, out, &nan);
  return BL_OK;
}
