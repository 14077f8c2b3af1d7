#include "ops/norm/quantised_norm.h"

#include "ops/common/terms.h"
#include "ops/elementwise/helpers/quantisation.h"
#include "ops/norm/norm.h"

// The result stays in float32, so that it is rounded only once.
static bl_status normalise(bl_plan *plan, const bl_norm_of_sum *n, const bl_tensor *unbiased,
                           bl_tensor *out_result) {
  const bl_dtype dtype = BL_F32;
  const bl_tensor result = bl_plan_temporary(plan, dtype, n->x1);
  BL_TRY(bl_op_add_rms_norm(plan, n->x1, n->x2, n->weight, n->epsilon, &result, NULL, n->sum));
  if (n->bias) BL_TRY(bl_check_shape(n->bias, n->weight));
  if (unbiased) {
    BL_TRY(bl_check_like(unbiased, n->x1));
    bl_copy(plan, unbiased, &result);
  }
  *out_result = n->bias ? *BL_TERM(ADD, &result, n->bias) : result;
  return BL_OK;
}

static bl_status check_output(const char *name, const bl_tensor *given, const bl_tensor *shape) {
  return given ? bl_check_shape(given, shape)
               : BL_FAIL(BL_NULL_ARGUMENT, "%s is null, but the call asks for it", name);
}

static bl_status quantise(bl_plan *plan, const bl_tensor *values, const bl_tensor *weight,
                          bool divides, const bl_static_quantiser *q) {
  BL_TRY(bl_check_shape(q->scale, weight));
  if (q->offset) BL_TRY(bl_check_shape(q->offset, weight));
  BL_TRY(check_output("y2Out", q->y, values));
  const bl_tensor scaled = bl_rescaled(plan, values, divides, q->scale, q->offset);
  bl_store_rounded(plan, BL_EXPR_ROUND, q->y, &scaled);
  return BL_OK;
}

bl_status bl_op_quantised_norm(bl_plan *plan, bl_norm_of_sum norm, bl_static_quantiser first,
                               bl_static_quantiser second, int64_t axis, bool divides,
                               const bl_tensor *normalised) {
  BL_REQUIRE(axis == -1 || axis == norm.x1->rank - 1,
             "axis is %" PRId64 "; it must be the last one, -1", axis);
  BL_REQUIRE(second.scale || !second.offset, "%s is given without scales2Optional; give both",
             second.offset->name);
  bl_tensor values;
  BL_TRY(normalise(plan, &norm, normalised, &values));
  BL_TRY(quantise(plan, &values, norm.weight, divides, &first));
  return second.scale ? quantise(plan, &values, norm.weight, divides, &second) : BL_OK;
}

bl_status bl_op_dynamically_quantised_norm(bl_plan *plan, bl_norm_of_sum norm,
                                           bl_dynamic_quantiser first, bl_dynamic_quantiser second,
                                           const bl_flags *wanted) {
  static const char *const NAMES[2][2] = {{"y1Out", "scale1Out"}, {"y2Out", "scale2Out"}};
  const bool is_masked = wanted && wanted->count > 0;
  if (is_masked) BL_TRY(bl_check_flag_count(wanted, 2));
  BL_TRY(bl_check_rank(norm.weight, 1, 1));
  bl_tensor values;
  BL_TRY(normalise(plan, &norm, NULL, &values));
  const bl_tensor lines = bl_select(&values, values.rank - 1, 0);
  for (int i = 0; i < 2; i++) {
    const bl_dynamic_quantiser *q = i == 0 ? &first : &second;
    if (!(is_masked ? wanted->values[i] : i == 0 || (first.smoothing && second.smoothing)))
      continue;
    if (q->smoothing) BL_TRY(bl_check_shape(q->smoothing, norm.weight));
    BL_TRY(check_output(NAMES[i][0], q->y, &values));
    BL_TRY(check_output(NAMES[i][1], q->scales, &lines));
    const bl_tensor input =
        q->smoothing ? bl_rescaled(plan, &values, false, q->smoothing, NULL) : values;
    bl_quantise_lines(plan, &input, q->y, q->scales, NULL);
  }
  return BL_OK;
}
