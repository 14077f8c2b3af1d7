#include "ops/reduce/reduce.h"

#include <math.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/helpers/complex.h"

// Checks the shape of `out`, and gives it the rank of `self`.
static bl_status check_result(const bl_tensor *self, bl_axes axes, bool keep_dims,
                              const bl_tensor *out, bl_tensor *out_aligned) {
  const bl_tensor kept = bl_collapse(self, axes);
  bl_tensor wanted = kept;
  for (int axis = self->rank - 1; axis >= 0 && !keep_dims; axis--) {
    if (axes >> axis & 1) wanted = bl_select(&wanted, axis, 0);
  }
  // Some frameworks have no tensors of rank 0.
  if (bl_tensor_count(&wanted) != 1 || bl_tensor_count(out) != 1) {
    BL_TRY(bl_check_shape(out, &wanted));
  }
  bl_reshape(out, kept.rank, kept.dims, out_aligned);
  return BL_OK;
}

bl_status bl_check_reduction(const bl_tensor *self, const bl_ints *dims, bool keep_dims,
                             const bl_tensor *out, bl_reduction *out_reduction) {
  BL_TRY(bl_check_axes(dims, self, &out_reduction->axes));
  const bl_tensor reduced = bl_collapse(self, ~out_reduction->axes);
  out_reduction->length = bl_tensor_count(&reduced);
  return check_result(self, out_reduction->axes, keep_dims, out, &out_reduction->out);
}

bl_status bl_check_has_extreme(const bl_tensor *self, const bl_reduction *r) {
  BL_REQUIRE(r->length > 0, "%s has shape %s; the axes that it is reduced along must not be empty",
             self->name, BL_SHAPE(self));
  return BL_OK;
}

static bl_status check_sum_dtype(const bl_tensor *self, bl_dtype dtype, const bl_tensor *out) {
  BL_REQUIRE(bl_dtype_is_complex(self->dtype) == bl_dtype_is_complex(dtype),
             "dtype is %s, but %s has dtype %s; both or neither must be complex",
             bl_dtype_name(dtype), self->name, bl_dtype_name(self->dtype));
  return bl_check_dtype(out, dtype);
}

bl_status bl_op_accumulate(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                           const bl_ints *dims, bool keep_dims, bl_dtype dtype,
                           const bl_tensor *out) {
  bl_reduction r;
  BL_TRY(check_sum_dtype(self, dtype, out));
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  if (bl_dtype_is_complex(dtype) && combiner == BL_PRODUCT) {
    bl_complex_product(plan, r.axes, &r.out, self);
    return BL_OK;
  }
  if (dtype == BL_BOOL && combiner == BL_SUM) combiner = BL_MAXIMUM;  // a byte would wrap to 0
  for (int part = 0; part <= bl_dtype_is_complex(self->dtype); part++) {
    const bl_tensor from = bl_part(self, part), to = bl_part(&r.out, part);
    bl_reduce(plan, combiner, r.axes, BL_EXPR_COPY, to.dtype, &to, BL_INPUTS(&from));
  }
  return BL_OK;
}

bl_status bl_op_mean(bl_plan *plan, const bl_tensor *self, const bl_ints *dims, bool keep_dims,
                     bl_dtype dtype, const bl_tensor *out) {
  bl_reduction r;
  BL_TRY(check_sum_dtype(self, dtype, out));
  BL_TRY(bl_check_holds(out, BL_F32));
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  const bl_tensor length = bl_integer(r.length);
  for (int part = 0; part <= bl_dtype_is_complex(self->dtype); part++) {
    const bl_tensor from = bl_part(self, part), to = bl_part(&r.out, part);
    const bl_tensor sum = bl_plan_temporary(plan, bl_dtype_arithmetic(to.dtype), &to);
    bl_reduce(plan, BL_SUM, r.axes, BL_EXPR_COPY, to.dtype, &sum, BL_INPUTS(&from));
    bl_map(plan, BL_EXPR_DIV, sum.dtype, &to, BL_INPUTS(&sum, &length));
  }
  return BL_OK;
}

bl_status bl_op_extreme(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                        const bl_ints *dims, bool keep_dims, const bl_tensor *out) {
  bl_reduction r;
  BL_TRY(bl_check_holds(out, self->dtype));
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  BL_TRY(bl_check_has_extreme(self, &r));
  bl_reduce(plan, combiner, r.axes, BL_EXPR_COPY, self->dtype, &r.out, BL_INPUTS(self));
  return BL_OK;
}

bl_status bl_op_truth(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                      const bl_ints *dims, bool keep_dims, const bl_tensor *out) {
  bl_reduction r;
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  const bl_tensor x = bl_dtype_is_complex(self->dtype) ? bl_converted(plan, self, BL_BOOL) : *self;
  bl_reduce(plan, combiner, r.axes, BL_EXPR_COPY, BL_BOOL, &r.out, BL_INPUTS(&x));
  return BL_OK;
}

bl_status bl_op_arg_reduce(bl_plan *plan, bl_combiner combiner, const bl_tensor *self, int64_t dim,
                           bool keep_dims, const bl_tensor *values, const bl_tensor *indices) {
  const bl_tensor input = bl_at_least_1d(self);
  bl_reduction r;
  BL_TRY(bl_check_reduction(&input, BL_ONE_AXIS(dim), keep_dims, indices, &r));
  BL_TRY(bl_check_has_extreme(self, &r));
  BL_REQUIRE(indices->dtype == BL_I64 || r.length <= INT32_MAX,
             "%s has dtype %s, but the axis has %" PRId64 " elements; it must be int64",
             indices->name, bl_dtype_name(indices->dtype), r.length);
  bl_tensor extremes;
  if (values) {
    BL_TRY(bl_check_holds(values, self->dtype));
    BL_TRY(check_result(&input, r.axes, keep_dims, values, &extremes));
  } else {
    extremes = bl_plan_temporary(plan, self->dtype, &r.out);
  }
  bl_arg_reduce(plan, combiner, __builtin_ctz(r.axes), &extremes, &r.out, &input);
  return BL_OK;
}

bl_status bl_op_norm(bl_plan *plan, const bl_tensor *self, const bl_tensor *order,
                     const bl_ints *dims, bool keep_dims, bl_dtype result, const bl_tensor *out) {
  bl_reduction r;
  BL_TRY(bl_check_dtype(out, result));
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  const double p = bl_constant_value(order);
  const bl_dtype dtype = self->dtype == BL_F64 ? BL_F64 : bl_dtype_arithmetic(result);
  if (isinf(p)) {
    BL_TRY(bl_check_has_extreme(self, &r));
    bl_reduce(plan, p > 0 ? BL_MAXIMUM : BL_MINIMUM, r.axes, BL_EXPR_ABS, dtype, &r.out,
              BL_INPUTS(self));
  } else if (p == 0) {
    BL_SET(&r.out, COPY, BL_SUM_OVER(r.axes, BL_TERM(WHERE, BL_REAL(1), BL_REAL(0), self)));
  } else if (p == 1) {
    bl_reduce(plan, BL_SUM, r.axes, BL_EXPR_ABS, dtype, &r.out, BL_INPUTS(self));
  } else if (p == 2) {
    const bl_tensor squares = bl_sum_term(plan, r.axes, BL_EXPR_SQUARE, dtype, BL_INPUTS(self));
    BL_SET(&r.out, SQRT, &squares);
  } else {
    BL_SET(&r.out, POW, BL_SUM_OVER(r.axes, BL_TERM(POW, BL_TERM(ABS, self), order)),
           BL_REAL(1 / p));
  }
  return BL_OK;
}

// The infinite orders arrive as the ends of an int32's range.
static double decode_order(float order) {
  return fabsf(order) == 0x1p31F ? copysignf(INFINITY, order) : order;
}

// The norms of the other orders are a sum or an extreme as it stands.
static bool needs_root(double order) { return order != 0 && order != 1 && !isinf(order); }

bl_status bl_op_norm_powers(bl_plan *plan, const bl_tensor *self, float order, const bl_ints *dims,
                            bool keep_dims, const bl_tensor *out) {
  const double p = decode_order(order);
  if (!needs_root(p)) return bl_op_norm(plan, self, BL_REAL(p), dims, keep_dims, out->dtype, out);
  bl_reduction r;
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(self, out));
  BL_SET(&r.out, COPY, BL_SUM_OVER(r.axes, BL_TERM(POW, BL_TERM(ABS, self), BL_REAL(p))));
  return BL_OK;
}

bl_status bl_op_norm_root(bl_plan *plan, const bl_tensor *sums, float order, const bl_tensor *out) {
  BL_TRY(bl_check_shape(out, sums));
  const double p = decode_order(order);
  const bl_dtype dtype = bl_term_dtype(BL_INPUTS(sums, out));
  BL_SET(out, POW, sums, BL_REAL(needs_root(p) ? 1 / p : 1));
  return BL_OK;
}

bl_status bl_op_extremes(bl_plan *plan, const bl_tensor *self, const bl_ints *dims, bool keep_dims,
                         const bl_tensor *least, const bl_tensor *greatest) {
  BL_TRY(bl_op_extreme(plan, BL_MINIMUM, self, dims, keep_dims, least));
  return bl_op_extreme(plan, BL_MAXIMUM, self, dims, keep_dims, greatest);
}

bl_status bl_op_nansum(bl_plan *plan, const bl_tensor *self, const bl_ints *dims, bool keep_dims,
                       bl_dtype dtype, const bl_tensor *out) {
  // NaN converts to the integer 0.
  if (!bl_dtype_is_float(dtype))
    return bl_op_accumulate(plan, BL_SUM, self, dims, keep_dims, dtype, out);
  bl_reduction r;
  BL_TRY(bl_check_dtype(out, dtype));
  BL_TRY(bl_check_reduction(self, dims, keep_dims, out, &r));
  const bl_tensor zero = bl_real(0);
  bl_reduce(plan, BL_SUM, r.axes, BL_EXPR_NAN_TO, dtype, &r.out, BL_INPUTS(self, &zero));
  return BL_OK;
}

bl_status bl_op_trace(bl_plan *plan, const bl_tensor *self, const bl_tensor *out) {
  BL_TRY(bl_check_rank(self, 2, 2));
  BL_TRY(bl_check_holds(out, self->dtype));
  const bl_tensor diagonal = bl_main_diagonal(self);
  return bl_op_accumulate(plan, BL_SUM, &diagonal, NULL, false, out->dtype, out);
}
