#include "api/arrayfire/functions/common/formula.h"

#include "ops/common/terms.h"
#include "ops/elementwise/helpers/complex.h"
#include "ops/index/helpers/gather_scatter.h"

bl_tensor bl_af_places(int dim, int64_t count) {
  const bl_tensor line = bl_af_resized(bl_af_column(1), dim, count);
  return bl_positions(&line, BL_AF_AXIS(dim));
}

// Those that are not constants have one rank.
static bl_tensor common_shape(bl_tensor a, bl_tensor b) {
  if (a.rank == 0) return b;
  for (int axis = 0; axis < b.rank; axis++) {
    if (a.dims[axis] == 1) a.dims[axis] = b.dims[axis];
  }
  return bl_shape(a.rank, a.dims);
}

static bl_tensor apply_complex(bl_af_call *call, bl_expression expression, bl_dtype dtype,
                               bl_tensor a, bl_tensor b) {
  const bl_tensor shape = common_shape(a, b), out = bl_plan_temporary(call->plan, dtype, &shape);
  if (bl_dtype_is_complex(b.dtype) || expression == BL_EXPR_ADD || expression == BL_EXPR_SUB) {
    bl_complex_arithmetic(call->plan, expression, &out, &a, &b);
    return out;
  }
  // A real factor must not meet the other part, which may be infinite.
  for (int part = 0; part < 2; part++) {
    const bl_tensor to = bl_part(&out, part), from = bl_part(&a, part);
    bl_map(call->plan, expression, to.dtype, &to, BL_INPUTS(&from, &b));
  }
  return out;
}

bl_tensor bl_af_apply(bl_af_call *call, bl_expression expression, int count,
                      const bl_tensor inputs[]) {
  bl_tensor numbers[BL_MAX_INPUTS];
  const bl_tensor *listed[BL_MAX_INPUTS] = {0};
  bl_dtype dtype = BL_BOOL;
  for (int i = 0; i < count; i++) {
    numbers[i] = bl_af_numbers(&inputs[i]);
    listed[i] = &numbers[i];
    if (inputs[i].source != BL_CONSTANT) dtype = bl_af_promote(dtype, numbers[i].dtype);
  }
  if (dtype == BL_BOOL) dtype = BL_F32;
  if (count == 2 && bl_dtype_is_complex(dtype)) {
    return apply_complex(call, expression, dtype, numbers[0], numbers[1]);
  }
  return bl_term(call->plan, expression, dtype, listed);
}

void bl_af_put(bl_af_call *call, bl_tensor out, bl_tensor x) {
  if (x.dtype != out.dtype) x = bl_af_numbers(&x);
  bl_copy(call->plan, &out, &x);
}

bl_tensor bl_af_filled(bl_af_call *call, bl_dtype dtype, bl_tensor shape, bl_tensor x) {
  const bl_tensor out = bl_plan_temporary(call->plan, dtype, &shape);
  bl_af_put(call, out, x);
  return out;
}

bl_tensor bl_af_as(bl_af_call *call, bl_dtype dtype, bl_tensor x) {
  x = bl_af_numbers(&x);
  return x.dtype == dtype ? x : bl_af_filled(call, dtype, x, x);
}

bl_tensor bl_af_choose(bl_af_call *call, bl_tensor condition, bl_tensor yes, bl_tensor no) {
  const bl_dtype dtype = yes.source == BL_CONSTANT ? no.dtype : yes.dtype;
  const bl_tensor shape = common_shape(common_shape(condition, yes), no);
  const bl_tensor out = bl_plan_temporary(call->plan, dtype, &shape);
  bl_where(call->plan, dtype, &out, &condition, &yes, &no);
  return out;
}

bl_tensor bl_af_conjugate(bl_af_call *call, bl_tensor x) {
  if (!bl_dtype_is_complex(x.dtype)) return x;
  const bl_tensor out = bl_plan_temporary(call->plan, x.dtype, &x);
  bl_complex_conjugate(call->plan, &out, &x);
  return out;
}

bl_tensor bl_af_magnitude(bl_af_call *call, bl_tensor x) {
  if (!bl_dtype_is_complex(x.dtype)) return OP(ABS, x);
  return OP(MAGNITUDE, bl_part(&x, 0), bl_part(&x, 1));
}

bl_tensor bl_af_without_nan(bl_af_call *call, bl_tensor x, bl_tensor replacement) {
  if (!bl_dtype_is_complex(x.dtype)) {
    return bl_dtype_is_float(x.dtype) ? OP(NAN_TO, x, replacement) : x;
  }
  const bl_tensor real = bl_part(&x, 0), imaginary = bl_part(&x, 1);
  return CHOOSE(OP(OR, OP(NE, real, real), OP(NE, imaginary, imaginary)), replacement, x);
}

bl_tensor bl_af_as_column(bl_af_call *call, bl_tensor x) {
  return bl_reshaped(call->plan, &x, AF_MAX_DIMS, bl_af_column(bl_tensor_count(&x)).dims);
}

bl_tensor bl_af_fold(bl_af_call *call, bl_combiner combiner, bl_axes axes, bl_dtype dtype,
                     bl_tensor x) {
  const bl_tensor shape = bl_collapse(&x, axes), out = bl_plan_temporary(call->plan, dtype, &shape);
  x = bl_af_numbers(&x);
  for (int part = 0; part <= bl_dtype_is_complex(dtype); part++) {
    const bl_tensor to = bl_part(&out, part), from = bl_part(&x, part);
    bl_reduce(call->plan, combiner, axes, BL_EXPR_COPY, to.dtype, &to, BL_INPUTS(&from));
  }
  return out;
}

static bl_tensor sum_of_real_products(bl_af_call *call, bl_axes axes, bl_tensor a, bl_tensor b) {
  const bl_tensor all = common_shape(a, b), shape = bl_collapse(&all, axes);
  const bl_tensor out = bl_plan_temporary(call->plan, a.dtype, &shape);
  a = bl_broadcast(&a, &all);
  bl_reduce(call->plan, BL_SUM, axes, BL_EXPR_MUL, a.dtype, &out, BL_INPUTS(&a, &b));
  return out;
}

bl_tensor bl_af_sum_of_products(bl_af_call *call, bl_axes axes, bl_tensor a, bl_tensor b) {
  if (!bl_dtype_is_complex(a.dtype)) return sum_of_real_products(call, axes, a, b);
  bl_tensor sums[4];
  for (int i = 0; i < 4; i++) {
    sums[i] = sum_of_real_products(call, axes, bl_part(&a, i / 2), bl_part(&b, i % 2));
  }
  const bl_tensor out = bl_plan_temporary(call->plan, a.dtype, &sums[0]);
  bl_af_put(call, bl_part(&out, 0), OP(SUB, sums[0], sums[3]));
  bl_af_put(call, bl_part(&out, 1), OP(ADD, sums[1], sums[2]));
  return out;
}

bl_tensor bl_af_take(bl_af_call *call, bl_tensor x, int dim, bl_tensor places) {
  const bl_tensor first = bl_collapse(&x, BL_AF_AXES(dim)), shape = common_shape(first, places);
  const bl_tensor out = bl_plan_temporary(call->plan, x.dtype, &shape);
  bl_gather(call->plan, bl_trusted(&x, BL_AF_AXIS(dim), BL_NEGATIVE_FAULTS), &out, &first, &places);
  return out;
}

void bl_af_spread(bl_af_call *call, bl_combiner combiner, bl_tensor out, int dim, bl_tensor places,
                  bl_tensor x) {
  const bl_tensor first = bl_collapse(&out, BL_AF_AXES(dim)), shape = common_shape(places, x);
  bl_indexed_axis indexed = bl_trusted(&out, BL_AF_AXIS(dim), BL_NEGATIVE_SKIPS);
  indexed.distinct = combiner == BL_REPLACE;
  places = bl_broadcast(&places, &shape);
  bl_scatter(call->plan, combiner, indexed, &first, &x, &places);
}
