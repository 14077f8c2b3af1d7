#include "ops/elementwise/quantise.h"

#include <string.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/helpers/quantisation.h"
#include "ops/linalg/helpers/group_list.h"

static bl_status check_result(const bl_tensor *x, bl_dtype wanted, const bl_tensor *y) {
  BL_REQUIRE(y->dtype == wanted, "%s has dtype %s; it must have the one that the call names",
             y->name, bl_dtype_name(y->dtype));
  return bl_check_shape(y, x);
}

// `given` has one value or one for each element of x's axis, and `out_view` lines it up with x.
static bl_status line_up(const bl_tensor *given, const bl_tensor *x, int64_t axis,
                         bl_tensor *out_view) {
  if (bl_tensor_count(given) == 1) return bl_check_one_element(given, out_view);
  int own = 0;
  BL_TRY(bl_check_axis("axis", axis, x, &own));
  const bl_tensor input = bl_at_least_1d(x), line = bl_collapse(&input, ~(1U << own));
  *out_view = given->rank == 1 ? bl_followed_by(given, input.rank - 1 - own) : *given;
  BL_REQUIRE(bl_tensor_broadcasts_to(out_view, &line),
             "%s has shape %s; it must have one element, or the %" PRId64 " of axis %d of %s",
             given->name, BL_SHAPE(given), input.dims[own], own, x->name);
  return BL_OK;
}

// The scale and the offset, which is -0 if absent.
static bl_status line_up_both(const bl_tensor *x, const bl_tensor *scale, const bl_tensor *offset,
                              int64_t axis, bl_tensor out_views[2]) {
  out_views[1] = bl_real(-0.0);
  BL_TRY(line_up(scale, x, axis, &out_views[0]));
  return offset ? line_up(offset, x, axis, &out_views[1]) : BL_OK;
}

bl_status bl_op_quantise(bl_plan *plan, const bl_tensor *x, const bl_tensor *scale,
                         const bl_tensor *offset, bl_dtype wanted, int64_t axis,
                         const bl_tensor *y) {
  bl_tensor views[2];
  BL_TRY(line_up_both(x, scale, offset, axis, views));
  BL_TRY(check_result(x, wanted, y));
  BL_REQUIRE(!bl_dtype_is_float(y->dtype), "%s has dtype %s; it must be int8, uint8 or int32",
             y->name, bl_dtype_name(y->dtype));
  const bl_tensor values = bl_rescaled(plan, x, true, &views[0], &views[1]);
  bl_store_rounded(plan, BL_EXPR_ROUND, y, &values);
  return BL_OK;
}

static bl_status check_rounding(const char *name, bl_expression *out_expression) {
  static const struct {
    const char *name;
    bl_expression expression;
  } ROUNDINGS[] = {{"round", BL_EXPR_ROUND},
                   {"floor", BL_EXPR_FLOOR},
                   {"ceil", BL_EXPR_CEIL},
                   {"trunc", BL_EXPR_TRUNC}};
  if (!name) return BL_FAIL(BL_NULL_ARGUMENT, "roundMode is null; it must be a string");
  for (int i = 0; i < BL_COUNT(ROUNDINGS); i++) {
    *out_expression = ROUNDINGS[i].expression;
    if (strcmp(name, ROUNDINGS[i].name) == 0) return BL_OK;
  }
  return BL_FAIL(BL_INVALID_ARGUMENT, "roundMode is \"%s\"; it must be round, floor, ceil or trunc",
                 name);
}

bl_status bl_op_scale_to_int8(bl_plan *plan, const bl_tensor *x, const bl_tensor *scale,
                              const bl_tensor *offset, bool twice, const char *rounding,
                              bl_dtype wanted, int64_t axis, const bl_tensor *y) {
  bl_tensor views[2];
  bl_expression expression = BL_EXPR_ROUND;
  BL_TRY(check_rounding(rounding, &expression));
  BL_TRY(line_up_both(x, scale, offset, axis, views));
  BL_TRY(check_result(x, wanted, y));
  const bl_tensor input = twice ? bl_rescaled(plan, x, false, &views[0], NULL) : *x;
  const bl_tensor values = bl_rescaled(plan, &input, false, &views[0], &views[1]);
  bl_store_rounded(plan, expression, y, &values);
  return BL_OK;
}

bl_status bl_op_dequantise(bl_plan *plan, const bl_tensor *x, const bl_tensor *scale,
                           const bl_tensor *offset, bl_dtype wanted, bool twice,
                           const bl_tensor *y) {
  bl_tensor views[2];
  BL_TRY(line_up_both(x, scale, offset, -1, views));
  BL_TRY(check_result(x, wanted, y));
  const bl_dtype dtype = BL_F32;
  BL_SET(y, SCALED_PRODUCT, BL_TERM(ADD, x, &views[1]), &views[0], twice ? &views[0] : BL_REAL(1));
  return BL_OK;
}

// The row of `smoothing` for each line of x, in x's shape.
static bl_status smoothing_by_group(bl_plan *plan, const bl_tensor *x, const bl_tensor *smoothing,
                                    const bl_tensor *group_ends, bl_tensor *out_factors) {
  const bl_tensor lines = bl_select(x, x->rank - 1, 0);
  bl_tensor edges;
  BL_TRY(bl_read_group_list(plan, group_ends, true, bl_tensor_count(&lines), &edges));
  const bl_tensor table = bl_shape(2, (int64_t[]){group_ends->dims[0], x->dims[x->rank - 1]});
  BL_TRY(bl_check_shape(smoothing, &table));
  const bl_tensor groups = bl_groups_of_rows(plan, &edges, bl_tensor_count(&lines));
  const bl_tensor rows = bl_rows_by_group(plan, smoothing, &groups);
  *out_factors = bl_reshaped(plan, &rows, x->rank, x->dims);
  return BL_OK;
}

bl_status bl_op_quantise_dynamically(bl_plan *plan, const bl_tensor *x, const bl_tensor *smoothing,
                                     const bl_tensor *group_ends, bl_dtype wanted,
                                     const bl_tensor *y, const bl_tensor *scales,
                                     const bl_tensor *offsets) {
  BL_TRY(bl_check_rank(x, 2, BL_MAX_RANK));
  const bl_tensor lines = bl_select(x, x->rank - 1, 0), line = bl_shape(1, &x->dims[x->rank - 1]);
  BL_TRY(check_result(x, wanted, y));
  BL_TRY(bl_check_shape(scales, &lines));
  if (offsets) BL_TRY(bl_check_shape(offsets, &lines));
  BL_REQUIRE(smoothing || !group_ends, "%s is given without smoothScalesOptional; give both",
             group_ends->name);
  bl_tensor input = *x;
  if (smoothing) {
    bl_tensor factors = *smoothing;
    BL_TRY(group_ends ? smoothing_by_group(plan, x, smoothing, group_ends, &factors)
                      : bl_check_shape(smoothing, &line));
    input = bl_rescaled(plan, x, false, &factors, NULL);
  }
  bl_quantise_lines(plan, &input, y, scales, offsets);
  return BL_OK;
}

bl_status bl_op_pack_scale(bl_plan *plan, const bl_tensor *scale, const bl_tensor *offset,
                           int64_t rounding, const bl_tensor *out) {
  BL_TRY(bl_check_range("roundMode", rounding, 0, 1));
  BL_TRY(bl_check_dtype(scale, BL_F32));
  bl_tensor shape = *scale;
  if (offset) BL_TRY(bl_check_common_shape(2, BL_INPUTS(scale, offset), &shape));
  BL_TRY(bl_check_shape(out, &shape));
  bl_pack_scale(plan, out, scale, offset, rounding);
  return BL_OK;
}
