#include "ops/shape/sequence.h"

#include <math.h>

#include "ops/common/views.h"

static bool is_int64(const bl_tensor *scalar) {
  return !bl_dtype_is_float(scalar->dtype) && bl_constant_outside(scalar, BL_I64) == 0;
}

static bl_status check_arange_scalar(const bl_tensor *scalar, bool must_be_whole,
                                     const bl_tensor *out) {
  const double value = bl_constant_value(scalar);
  BL_REQUIRE(isfinite(value), "%s is %g; it must be finite", scalar->name, value);
  BL_REQUIRE(!must_be_whole || value == trunc(value),
             "%s is %g, but %s has dtype %s; it must be a whole number", scalar->name, value,
             out->name, bl_dtype_name(out->dtype));
  return BL_OK;
}

// As in PyTorch, the bounds of integers are cut to whole numbers first.
static double bound_for(const bl_tensor *bound, const bl_tensor *out) {
  return bl_dtype_is_float(out->dtype) ? bl_constant_value(bound) : trunc(bl_constant_value(bound));
}

bl_status bl_op_arange(bl_plan *plan, bool includes_end, const bl_tensor *start,
                       const bl_tensor *end, const bl_tensor *step, const bl_tensor *out) {
  // Cutting the start or cutting each value gives the same integers, unless the values pass 0.
  const double first = bl_constant_value(start);
  const double last = first + bl_constant_value(step) * (double)(bl_tensor_count(out) - 1);
  BL_TRY(check_arange_scalar(start, !bl_dtype_is_float(out->dtype) && first * last < 0, out));
  BL_TRY(check_arange_scalar(end, false, out));
  BL_TRY(check_arange_scalar(step, !bl_dtype_is_float(out->dtype), out));
  const bool exact = is_int64(start) && is_int64(end) && is_int64(step);
  const double from = bl_constant_value(start), to = bl_constant_value(end);
  const double by = bl_constant_value(step);
  const __int128 distance = exact ? (__int128)end->integer - start->integer : 0;
  const double span = exact ? (double)distance : to - from;
  BL_REQUIRE(by != 0 && (span == 0 || (span > 0) == (by > 0)),
             "%s is %g; it must lead from %s (%g) to %s (%g)", step->name, by, start->name, from,
             end->name, to);

  const int64_t count = bl_tensor_count(out);
  const __int128 steps =
      exact ? distance / step->integer + (includes_end || distance % step->integer != 0) : 0;
  const double wanted = exact          ? (double)steps
                        : includes_end ? floor(span / by) + 1
                                       : ceil(span / by);
  // Some callers size the output in float32, which may round to another length.
  const bool single = includes_end
                          ? bl_dtype_arithmetic(out->dtype) == BL_F32
                          : start->dtype == BL_F32 && end->dtype == BL_F32 && step->dtype == BL_F32;
  const float quotient = ((float)to - (float)from) / (float)by;
  const double rounded = !single ? wanted : includes_end ? floorf(quotient + 1) : ceilf(quotient);
  const double cut = includes_end ? wanted : ceil((bound_for(end, out) - from) / by);
  BL_REQUIRE(
      (double)count == wanted || (double)count == rounded || (!exact && (double)count == cut),
      "%s has shape %s; it must have %.17g elements", out->name, BL_SHAPE(out), wanted);

  const bl_tensor places = bl_flat_positions(out);
  bl_map(plan, BL_EXPR_ADD, exact ? BL_I64 : BL_F64, out, BL_INPUTS(start, &places, step));
  return BL_OK;
}

static bl_status check_steps(const bl_tensor *out, int64_t count) {
  BL_TRY(bl_check_range("steps", count, 0, INT64_MAX));
  return bl_check_element_count(out, count);
}

// Each half counts from its own end, so both ends are exact.
static void fill_evenly(bl_plan *plan, const bl_tensor *line, double from, double to) {
  const int64_t count = line->dims[0], back = count > 1 ? count - count / 2 : 0;
  const double step = count > 1 ? (to - from) / (double)(count - 1) : 0;
  const bl_tensor halves[] = {bl_slice(line, 0, 0, count - back, 1),
                              bl_slice(line, 0, count - back, back, 1)};
  for (int half = 0; half < 2; half++) {
    const bl_tensor origin = bl_real(half ? to : from), by = bl_real(step);
    bl_tensor places = bl_flat_positions(&halves[half]);
    places.offset = half ? 1 - back : 0;
    bl_map(plan, BL_EXPR_ADD, BL_F64, &halves[half], BL_INPUTS(&origin, &places, &by));
  }
}

bl_status bl_op_linspace(bl_plan *plan, const bl_tensor *start, const bl_tensor *end, int64_t count,
                         const bl_tensor *out) {
  BL_TRY(check_steps(out, count));
  const bl_tensor line = bl_reshaped_output(plan, out, 1, &count);
  if (bl_dtype_is_complex(start->dtype) || bl_dtype_is_complex(end->dtype)) {
    BL_TRY(bl_check_holds(out, BL_C64));
  }
  for (int part = 0; part <= bl_dtype_is_complex(out->dtype); part++) {
    const bl_tensor values = bl_part(&line, part);
    const bl_tensor from = bl_part(start, part), to = bl_part(end, part);
    fill_evenly(plan, &values, bound_for(&from, &values), bound_for(&to, &values));
  }
  bl_finish_output(plan, out, &line);
  return BL_OK;
}

bl_status bl_op_logspace(bl_plan *plan, const bl_tensor *start, const bl_tensor *end, int64_t count,
                         double base, const bl_tensor *out) {
  BL_TRY(check_steps(out, count));
  const bl_tensor exponents = bl_plan_temporary(plan, BL_F64, out),
                  line = bl_flattened(plan, &exponents);
  const bl_tensor raised = bl_real(base);
  fill_evenly(plan, &line, bound_for(start, out), bound_for(end, out));
  bl_map(plan, BL_EXPR_POW, BL_F64, out, BL_INPUTS(&raised, &exponents));
  return BL_OK;
}

bl_status bl_op_eye(bl_plan *plan, int64_t rows, int64_t columns, const bl_tensor *out) {
  BL_TRY(bl_check_range("n", rows, 0, INT64_MAX));
  BL_TRY(bl_check_range("m", columns, 0, INT64_MAX));
  const bl_tensor shape = bl_shape(2, (int64_t[]){rows, columns}), zero = bl_integer(0),
                  one = bl_integer(1);
  BL_TRY(bl_check_shape(out, &shape));
  bl_copy(plan, out, &zero);
  return bl_op_fill_diagonal(plan, out, &one, false);
}

bl_status bl_op_fill_diagonal(bl_plan *plan, const bl_tensor *self, const bl_tensor *value,
                              bool wraps) {
  BL_TRY(bl_check_rank(self, 2, BL_MAX_RANK));
  for (int axis = 1; self->rank > 2 && axis < self->rank; axis++) {
    BL_REQUIRE(self->dims[axis] == self->dims[0],
               "%s has shape %s; above rank 2, its lengths must be equal", self->name,
               BL_SHAPE(self));
  }
  const int64_t period = self->dims[1] + 1, repeats = wraps ? self->dims[0] / period : 0;
  const bl_tensor first = bl_main_diagonal(self);
  bl_tensor whole = bl_insert_axis(&first, 0, repeats);
  whole.strides[0] = repeats ? period * self->strides[0] : 0;
  bl_copy(plan, &whole, value);
  const bl_tensor rest = bl_slice(self, 0, repeats * period, self->dims[0] - repeats * period, 1);
  const bl_tensor last = bl_main_diagonal(&rest);
  bl_copy(plan, &last, value);
  return BL_OK;
}
