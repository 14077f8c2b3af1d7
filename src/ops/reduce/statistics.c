#include "ops/reduce/statistics.h"

#include <math.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/reduce/reduce.h"

bl_status bl_op_variance(bl_plan *plan, bool root, const bl_tensor *self, const bl_ints *dims,
                         int64_t correction, bool keep_dims, const bl_tensor *out,
                         const bl_tensor *means) {
  bl_reduction r, centres;
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  if (means) BL_TRY(bl_check_reduction(self, dims, keep_dims, means, &centres));
  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(self, out));
  const bl_tensor *mean = BL_TERM(DIV, BL_SUM_OVER(r.axes, self), BL_REAL((double)r.length));
  const bl_tensor *squares = BL_SUM_OVER(r.axes, BL_TERM(SQUARE, BL_TERM(SUB, self, mean)));
  const double freedom = fmax((double)r.length - (double)correction, 0);
  const bl_tensor *variance = BL_TERM(DIV, squares, BL_REAL(freedom));
  BL_SET(&r.out, COPY, root ? BL_TERM(SQRT, variance) : variance);
  if (means) bl_copy(plan, &centres.out, mean);
  return BL_OK;
}

bl_status bl_op_log_sum_exp(bl_plan *plan, const bl_tensor *self, const bl_ints *dims,
                            bool keep_dims, const bl_tensor *out) {
  bl_reduction r;
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(self, out));
  const bl_tensor top = bl_plan_temporary(plan, dtype, &r.out), *zero = BL_REAL(0);
  bl_reduce(plan, BL_MAXIMUM, r.axes, BL_EXPR_COPY, dtype, &top, BL_INPUTS(self));
  const bl_tensor *shift = BL_TERM(MAKE_FINITE, &top, zero, zero, zero);
  const bl_tensor *sum = BL_SUM_OVER(r.axes, BL_TERM(EXP, BL_TERM(SUB, self, shift)));
  BL_SET(&r.out, ADD, BL_TERM(LOG, sum), shift);
  return BL_OK;
}

// The matrices of `tensor`, one for each element of `batches`, along a single axis.
static bl_tensor as_stack(bl_plan *plan, const bl_tensor *tensor, const bl_tensor *batches) {
  const int64_t *matrix = &tensor->dims[tensor->rank - 2];
  const bl_tensor rows = bl_insert_axis(batches, batches->rank, matrix[0]);
  const bl_tensor shape = bl_insert_axis(&rows, rows.rank, matrix[1]),
                  stretched = bl_broadcast(tensor, &shape);
  return bl_reshaped(plan, &stretched, 3,
                     (int64_t[]){bl_tensor_count(batches), matrix[0], matrix[1]});
}

bl_status bl_op_distances(bl_plan *plan, const bl_tensor *first, const bl_tensor *second,
                          double order, const bl_tensor *out) {
  BL_TRY(bl_check_rank(first, 2, BL_MAX_RANK));
  BL_TRY(bl_check_rank(second, 2, BL_MAX_RANK));
  const int64_t width = first->dims[first->rank - 1];
  BL_REQUIRE(width == second->dims[second->rank - 1],
             "%s has shape %s and %s has shape %s; their last lengths must be equal", first->name,
             BL_SHAPE(first), second->name, BL_SHAPE(second));
  BL_REQUIRE(order >= 0, "p is %g; it must be at least 0", order);
  const bl_tensor leading[] = {bl_collapse(first, 3U << (first->rank - 2)),
                               bl_collapse(second, 3U << (second->rank - 2))};
  bl_tensor wanted = *out;
  BL_TRY(bl_check_common_shape(2, BL_INPUTS(&leading[0], &leading[1]), &wanted));
  const bl_tensor batches = bl_shape(wanted.rank - 2, wanted.dims);
  wanted.dims[batches.rank] = first->dims[first->rank - 2];
  wanted.dims[batches.rank + 1] = second->dims[second->rank - 2];
  BL_TRY(bl_check_shape(out, &wanted));
  if (bl_tensor_count(out) == 0) return BL_OK;

  const bl_tensor left = as_stack(plan, first, &batches), right = as_stack(plan, second, &batches);
  const bl_tensor a = bl_insert_axis(&left, 2, right.dims[1]), b = bl_insert_axis(&right, 1, 1);
  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(first, second));
  const int64_t across = 3;
  const bl_tensor pairs = bl_collapse(&a, 1U << across),
                  norms = bl_plan_temporary(plan, dtype, &pairs);
  BL_TRY(bl_op_norm(plan, BL_TERM(SUB, &a, &b), BL_REAL(width == 0 ? 2 : order),
                    BL_ONE_AXIS(across), true, dtype, &norms));
  bl_finish_output(plan, out, &norms);
  return BL_OK;
}

// The derivative of a norm by one element, which is 0 where it has none.
static bl_tensor norm_slope(bl_plan *plan, bl_dtype dtype, const bl_tensor *element,
                            const bl_tensor *norm, double order) {
  const bl_tensor *sign = BL_TERM(SIGN, element), *zero = BL_REAL(0);
  if (order == 1) return *sign;
  if (order == -1 || isinf(order)) {
    // The norm is one of the magnitudes, after rounding to its own type.
    const bl_tensor magnitude = bl_converted(plan, BL_TERM(ABS, element), norm->dtype);
    return *BL_TERM(MUL, sign, BL_TERM(EQ, &magnitude, norm));
  }
  const bl_tensor *share = BL_TERM(DIV, element, norm);
  const bl_tensor *slope =
      order == 2 ? share
                 : BL_TERM(MUL, sign, BL_TERM(POW, BL_TERM(ABS, share), BL_REAL(order - 1)));
  return *BL_TERM(WHERE, BL_TERM(WHERE, slope, zero, element), zero, norm);
}

bl_status bl_op_spread_distances_backward(bl_plan *plan, const bl_tensor *gradient,
                                          const bl_tensor *first, const bl_tensor *second,
                                          const bl_tensor *distances, double order,
                                          const bl_tensor *out) {
  BL_REQUIRE(order >= 0 || order == -1, "p is %g; it must be at least 0, or -1 for infinity",
             order);
  BL_TRY(bl_check_rank(first, 3, BL_MAX_RANK));
  BL_TRY(bl_check_shape(second, first));
  BL_TRY(bl_check_shape(gradient, first));
  BL_TRY(bl_check_shape(distances, first));
  const bl_tensor rows = bl_select(first, first->rank - 2, 0);
  BL_TRY(bl_check_rank(out, 2, rows.rank));
  BL_TRY(bl_check_broadcasts(out, &rows));
  BL_TRY(bl_check_matrices(out, out, bl_row_count(&rows), bl_column_count(&rows)));
  if (order == 0) {
    bl_copy(plan, out, BL_REAL(0));
    return BL_OK;
  }
  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(first, second));
  const bl_tensor batched = bl_with_rank(out, rows.rank);
  const bl_tensor sums = bl_insert_axis(&batched, rows.rank - 1, 1);
  const bl_tensor slope = norm_slope(plan, dtype, BL_TERM(SUB, first, second), distances, order);
  bl_reduce(plan, BL_SUM, bl_differing_axes(first, &sums) | 1U << (first->rank - 2), BL_EXPR_COPY,
            dtype, &sums, BL_INPUTS(BL_TERM(MUL, &slope, gradient)));
  return BL_OK;
}

bl_status bl_op_distances_backward(bl_plan *plan, const bl_tensor *gradient, const bl_tensor *first,
                                   const bl_tensor *second, const bl_tensor *distances,
                                   double order, const bl_tensor *out) {
  BL_TRY(bl_check_rank(first, 2, BL_MAX_RANK - 1));
  BL_TRY(bl_check_rank(second, first->rank, first->rank));
  const int64_t rows = bl_row_count(first), others = bl_row_count(second);
  const int64_t width = bl_column_count(first);
  BL_TRY(bl_check_matrices(second, first, others, width));
  BL_TRY(bl_check_matrices(gradient, first, rows, others));
  BL_TRY(bl_check_matrices(distances, first, rows, others));
  BL_TRY(bl_check_like(out, first));
  const int last = first->rank - 1;
  const bl_tensor a = bl_insert_axis(first, last, others),
                  b = bl_insert_axis(second, last - 1, rows);
  const bl_tensor g = bl_insert_axis(gradient, last + 1, width);
  const bl_tensor d = bl_insert_axis(distances, last + 1, width);
  return bl_op_spread_distances_backward(plan, &g, &a, &b, &d, order, out);
}

bl_status bl_op_pair_distances(bl_plan *plan, const bl_tensor *rows, double order,
                               const bl_tensor *out) {
  BL_TRY(bl_check_rank(rows, 2, 2));
  enum { MOST_ROWS = 1 << 16 };  // a plan has a few steps for each
  const int64_t count = rows->dims[0];
  BL_REQUIRE(count <= MOST_ROWS, "%s has shape %s; it may have at most %d rows", rows->name,
             BL_SHAPE(rows), MOST_ROWS);
  const bl_tensor pairs = bl_shape(1, (int64_t[]){count * (count - 1) / 2});
  BL_TRY(bl_check_shape(out, &pairs));
  BL_REQUIRE(order >= 0, "p is %g; it must be at least 0", order);
  for (int64_t row = 0, done = 0; row < count && plan->status == BL_OK; row++) {
    const bl_tensor own = bl_slice(rows, 0, row, 1, 1);
    const bl_tensor later = bl_slice(rows, 0, row + 1, count - row - 1, 1);
    const bl_tensor part = bl_slice(out, 0, done, later.dims[0], 1), line = bl_with_rank(&part, 2);
    BL_TRY(bl_op_distances(plan, &own, &later, order, &line));
    done += later.dims[0];
  }
  return BL_OK;
}
