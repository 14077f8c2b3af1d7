#include "ops/linalg/vectors.h"

#include "ops/common/terms.h"
#include "ops/elementwise/helpers/complex.h"
#include "ops/reduce/reduce.h"

// out = a b - c d.
static void subtract_products(bl_plan *plan, const bl_tensor *out, const bl_tensor *a,
                              const bl_tensor *b, const bl_tensor *c, const bl_tensor *d) {
  if (!bl_dtype_is_complex(a->dtype)) {
    const bl_dtype dtype = bl_dtype_arithmetic(a->dtype);
    const bl_tensor minus_one = bl_integer(-1);
    BL_SET(out, ADDCMUL, BL_TERM(MUL, a, b), c, d, &minus_one);
    return;
  }
  const bl_tensor ab = bl_plan_temporary(plan, a->dtype, out);
  const bl_tensor cd = bl_plan_temporary(plan, a->dtype, out);
  bl_complex_arithmetic(plan, BL_EXPR_MUL, &ab, a, b);
  bl_complex_arithmetic(plan, BL_EXPR_MUL, &cd, c, d);
  bl_complex_arithmetic(plan, BL_EXPR_SUB, out, &ab, &cd);
}

bl_status bl_op_cross(bl_plan *plan, const bl_tensor *self, const bl_tensor *other, int64_t dim,
                      const bl_tensor *out) {
  bl_tensor shape;
  int axis = 0;
  BL_TRY(bl_check_dtype(other, self->dtype));
  BL_TRY(bl_check_holds(out, self->dtype));
  BL_TRY(bl_check_common_shape(2, BL_INPUTS(self, other), &shape));
  BL_TRY(bl_check_shape(out, &shape));
  BL_TRY(bl_check_axis("dim", dim, out, &axis));
  BL_REQUIRE(out->rank > 0 && out->dims[axis] == 3,
             "dim is %" PRId64 ", but %s and %s make the shape %s; that axis must have 3 elements",
             dim, self->name, other->name, BL_SHAPE(out));
  const bl_tensor a = bl_broadcast(self, out), b = bl_broadcast(other, out);
  for (int i = 0; i < 3; i++) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    const bl_tensor to = bl_select(out, axis, i);
    const bl_tensor aj = bl_select(&a, axis, j), ak = bl_select(&a, axis, k);
    const bl_tensor bj = bl_select(&b, axis, j), bk = bl_select(&b, axis, k);
    subtract_products(plan, &to, &aj, &bk, &ak, &bj);
  }
  return BL_OK;
}

void bl_limit_norms(bl_plan *plan, const bl_tensor *out, const bl_tensor *self,
                    const bl_tensor *norms, const bl_tensor *limit) {
  const bl_dtype dtype = norms->dtype;
  // PyTorch adds the same small number to the norm.
  const bl_tensor *shrink = BL_TERM(DIV, limit, BL_TERM(ADD, norms, BL_REAL(1e-7), BL_REAL(1)));
  bl_map(plan, BL_EXPR_MUL, dtype, out,
         BL_INPUTS(self, BL_TERM(WHERE, shrink, BL_REAL(1), BL_TERM(GT, norms, limit))));
}

bl_status bl_op_renorm(bl_plan *plan, const bl_tensor *self, const bl_tensor *order, int64_t dim,
                       const bl_tensor *limit, const bl_tensor *out) {
  int axis = 0;
  BL_TRY(bl_check_rank(self, 2, BL_MAX_RANK));
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  BL_TRY(bl_check_shape(out, self));
  BL_REQUIRE(bl_constant_value(order) >= 0, "%s is %g; it must be at least 0", order->name,
             bl_constant_value(order));
  BL_REQUIRE(bl_constant_value(limit) >= 0, "%s is %g; it must be at least 0", limit->name,
             bl_constant_value(limit));
  if (bl_tensor_count(self) == 0) return BL_OK;

  int64_t others[BL_MAX_RANK];
  for (int i = 0; i < self->rank - 1; i++) others[i] = i + (i >= axis);
  const bl_dtype dtype = bl_dtype_arithmetic(self->dtype);
  const bl_tensor slices = bl_collapse(self, bl_all_axes(self) & ~(1U << axis));
  const bl_tensor norms = bl_plan_temporary(plan, dtype, &slices);
  BL_TRY(bl_op_norm(plan, self, order, &(bl_ints){"dim", self->rank - 1, others}, true, dtype,
                    &norms));
  bl_limit_norms(plan, out, self, &norms, limit);
  return BL_OK;
}
