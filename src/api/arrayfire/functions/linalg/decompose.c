// The decompositions: LU, QR, Cholesky's and by singular values.
#include <math.h>
#include <stdlib.h>

#include "af/lapack.h"
#include "api/arrayfire/functions/linalg/matrices.h"
#include "backend/library/host.h"
#include "ops/linalg/linalg.h"

// For complex singular vectors, LAPACK counts a workspace of 5 n^2 or 2 m n elements in an int.
enum { MOST_COMPLEX_ELEMENTS = 400000000 };

af_err bl_af_read_matrices(bl_af_call *call, af_array handle, const char *name, bool may_batch,
                           bl_tensor *out_matrices) {
  bl_tensor x;
  TRY(bl_af_read(call, handle, name, BL_AF_ANY, &x));
  if (!may_batch) TRY(bl_af_check_numdims(call, AF_ERR_BATCH, &x, 0, 2));
  TRY(bl_af_check_type(call, AF_ERR_ARG, &x, BL_AF_FLOATING));
  REQUIRE(AF_ERR_SIZE, BL_MAX(bl_af_dim(&x, 0), bl_af_dim(&x, 1)) <= INT32_MAX,
          "%s has dims %s; a matrix must have at most %d rows and columns", name, DIMS(&x),
          INT32_MAX);
  // An empty array counts as a matrix of order 0.
  *out_matrices = bl_tensor_count(&x) ? bl_af_flipped(x) : bl_af_corner(x, 0, 0);
  return AF_SUCCESS;
}

af_err bl_af_check_square(bl_af_call *call, const bl_tensor *a) {
  REQUIRE(AF_ERR_SIZE, bl_row_count(a) == bl_column_count(a),
          "%s has %" PRId64 " rows and %" PRId64 " columns; it must be square", a->name,
          bl_row_count(a), bl_column_count(a));
  return AF_SUCCESS;
}

static int64_t shorter_side(const bl_tensor *a) {
  return BL_MIN(bl_row_count(a), bl_column_count(a));
}

static bl_af_factors factor(bl_af_call *call, bl_routine_kind kind, bl_tensor a, bl_dtype dtype) {
  const bl_af_factors factors = {bl_column_major_copy(call->plan, &a),
                                 bl_column_major(call->plan, dtype, &a, shorter_side(&a), 1)};
  bl_lapack(call->plan, (bl_routine){.kind = kind}, 2,
            BL_OPERANDS(&factors.packed, &factors.column));
  return factors;
}

bl_af_factors bl_af_factor_lu(bl_af_call *call, bl_tensor a) {
  return factor(call, BL_ROUTINE_LU, a, BL_I32);
}

bl_af_factors bl_af_factor_qr(bl_af_call *call, bl_tensor a) {
  return factor(call, BL_ROUTINE_QR, a, a.dtype);
}

static bl_tensor upper_triangle(bl_af_call *call, bl_tensor a) {
  const bl_tensor out =
      bl_column_major(call->plan, a.dtype, &a, bl_row_count(&a), bl_column_count(&a));
  bl_copy_upper_triangle(call->plan, &out, &a);
  return out;
}

// LAPACK's pivots are exchanges, each of which depends on those before it, so the host makes them.
// This launches the plan.
static af_err permutation_of(bl_af_call *call, bl_tensor pivots, int64_t rows, bl_tensor *out) {
  const int64_t count = bl_tensor_count(&pivots);
  int32_t *order = malloc((rows + count + 1) * sizeof *order);
  REQUIRE(AF_ERR_NO_MEM, order, "no host memory for %" PRId64 " pivots", rows);
  int32_t *exchanges = order + rows;
  af_err error = bl_af_to_host(call, pivots, BL_I32, exchanges);
  for (int32_t i = 0; i < rows; i++) order[i] = i;
  for (int32_t i = 0; i < count && error == AF_SUCCESS; i++) {
    const int32_t other = BL_MIN(BL_MAX(exchanges[i], 1), (int32_t)rows) - 1, own = order[i];
    order[i] = order[other];
    order[other] = own;
  }
  if (error == AF_SUCCESS) error = bl_af_from_host(call, order, BL_I32, bl_af_column(rows), out);
  free(order);
  return error;
}

// Unless they are to be LAPACK's, the pivots become the rows of `in` in their new order.
static af_err factor_array(bl_af_call *call, af_array in, bool is_lapack_piv, bl_af_factors *out) {
  KEPT(kept);
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  *out = bl_af_factor_lu(call, a);
  out->column = bl_af_flipped(out->column);
  if (is_lapack_piv) return AF_SUCCESS;
  TRY(bl_af_keep(call, bl_af_flipped(out->packed), a.dtype, &kept));
  TRY(permutation_of(call, out->column, bl_row_count(&a), &out->column));
  TRY(bl_af_recall(call, &kept, &a));
  out->packed = bl_af_flipped(a);
  return AF_SUCCESS;
}

af_err af_lu(af_array *lower, af_array *upper, af_array *pivot, af_array in) {
  BEGIN();
  bl_af_factors lu;
  TRY(factor_array(call, in, false, &lu));
  const bl_tensor a = lu.packed;
  const int64_t count = shorter_side(&a);
  const bl_tensor l = upper_triangle(call, bl_af_flipped(bl_af_corner(a, bl_row_count(&a), count)));
  const bl_tensor u = upper_triangle(call, bl_af_corner(a, count, bl_column_count(&a)));
  bl_af_put(call, bl_diagonals(&l), NUMBER(1));
  return DELIVER_ALL({l, a.dtype, lower}, {bl_af_flipped(u), a.dtype, upper},
                     {lu.column, BL_I32, pivot});
}

// Makes `packed` the value of `in`, unless it is empty, and recalls `other` in the next plan.
static af_err overwrite(bl_af_call *call, af_array in, bl_tensor packed, bl_tensor *other) {
  if (bl_tensor_count(&packed) == 0) return AF_SUCCESS;
  KEPT(kept);
  TRY(bl_af_keep(call, *other, other->dtype, &kept));
  TRY(bl_af_deliver_into(call, bl_af_flipped(packed), packed.dtype, in));
  return bl_af_recall(call, &kept, other);
}

af_err af_lu_inplace(af_array *pivot, af_array in, bool is_lapack_piv) {
  BEGIN();
  REQUIRE_POINTER(pivot);
  bl_af_factors lu;
  TRY(factor_array(call, in, is_lapack_piv, &lu));
  TRY(overwrite(call, in, lu.packed, &lu.column));
  return bl_af_deliver(call, lu.column, BL_I32, pivot);
}

bl_tensor bl_af_orthogonal_factor(bl_af_call *call, const bl_af_factors *qr, int64_t width) {
  const int64_t rows = bl_row_count(&qr->packed), count = bl_row_count(&qr->column);
  const bl_tensor q = bl_column_major(call->plan, qr->packed.dtype, &qr->packed, rows, width);
  bl_af_put(call, bl_af_corner(q, rows, count), bl_af_corner(qr->packed, rows, count));
  bl_lapack(call->plan, (bl_routine){.kind = BL_ROUTINE_ORTHOGONAL}, 1,
            BL_OPERANDS(&q, &qr->column));
  return q;
}

af_err af_qr(af_array *q, af_array *r, af_array *tau, af_array in) {
  BEGIN();
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  const bl_af_factors qr = bl_af_factor_qr(call, a);
  return DELIVER_ALL(
      {bl_af_flipped(bl_af_orthogonal_factor(call, &qr, bl_row_count(&a))), a.dtype, q},
      {bl_af_flipped(upper_triangle(call, qr.packed)), a.dtype, r},
      {bl_af_flipped(qr.column), a.dtype, tau});
}

af_err af_qr_inplace(af_array *tau, af_array in) {
  BEGIN();
  REQUIRE_POINTER(tau);
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  const bl_af_factors qr = bl_af_factor_qr(call, a);
  bl_tensor scales = bl_af_flipped(qr.column);
  TRY(overwrite(call, in, qr.packed, &scales));
  return bl_af_deliver(call, scales, a.dtype, tau);
}

// With no `out`, the factor replaces its triangle of `in`.
static af_err factor_cholesky(bl_af_call *call, af_array *out, int *info, af_array in, bool upper) {
  REQUIRE_POINTER(info);
  KEPT(kept);
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  TRY(bl_af_check_square(call, &a));
  a = bl_column_major_copy(call->plan, &a);
  bl_tensor failed_order = bl_af_filled(call, BL_I32, bl_af_column(1), bl_integer(0));
  bl_lapack(call->plan, (bl_routine){BL_ROUTINE_CHOLESKY, .upper = upper}, 2,
            BL_OPERANDS(&a, &failed_order));
  if (!out) {
    TRY(overwrite(call, in, a, &failed_order));
    return bl_af_to_host(call, failed_order, BL_I32, info);
  }
  a = upper ? bl_af_flipped(upper_triangle(call, a)) : upper_triangle(call, bl_af_flipped(a));
  TRY(bl_af_keep(call, a, a.dtype, &kept));
  TRY(bl_af_to_host(call, failed_order, BL_I32, info));
  TRY(bl_af_recall(call, &kept, &a));
  return bl_af_give(call, &a, out);
}

af_err af_cholesky(af_array *out, int *info, af_array in, bool is_upper) {
  BEGIN();
  REQUIRE_POINTER(out);
  return factor_cholesky(call, out, info, in, is_upper);
}

af_err af_cholesky_inplace(int *info, af_array in, bool is_upper) {
  BEGIN();
  return factor_cholesky(call, NULL, info, in, is_upper);
}

// `a` is at least as tall as it is wide. LAPACK may never return from a matrix that is not finite,
// so it gets zeros instead, and the results are NaN.
static void decompose_complex(bl_af_call *call, bl_tensor a, bl_af_singular *svd) {
  const bl_axes matrix = BL_AF_AXES(0) | BL_AF_AXES(1);
  const bl_tensor is_finite =
      bl_af_fold(call, BL_MINIMUM, matrix, BL_BOOL, OP(IS_FINITE, bl_af_magnitude(call, a)));
  a = CHOOSE(is_finite, a, NUMBER(0));
  a = bl_column_major_copy(call->plan, &a);
  const bl_tensor failures = bl_column_major(call->plan, BL_I32, &a, 1, 1);
  bl_lapack(call->plan, (bl_routine){.kind = BL_ROUTINE_SVD}, BL_SVD_VH + 1,
            BL_OPERANDS(&a, &failures, &svd->values, &svd->u, &svd->vh));
  const bl_tensor is_right = OP(AND, is_finite, OP(EQ, failures, bl_integer(0)));
  *svd = (bl_af_singular){CHOOSE(is_right, svd->u, NUMBER(NAN)),
                          CHOOSE(is_right, svd->values, NUMBER(NAN)),
                          CHOOSE(is_right, svd->vh, NUMBER(NAN))};
}

af_err bl_af_factor_svd(bl_af_call *call, bl_tensor a, bool full, bl_af_singular *out) {
  const int64_t rows = bl_row_count(&a), columns = bl_column_count(&a), count = shorter_side(&a);
  if (rows < columns) {
    bl_af_singular svd;
    TRY(bl_af_factor_svd(call, bl_af_flipped(a), full, &svd));
    *out = (bl_af_singular){bl_af_flipped(svd.vh), svd.values, bl_af_flipped(svd.u)};
    return AF_SUCCESS;
  }
  *out = (bl_af_singular){bl_column_major(call->plan, a.dtype, &a, rows, full ? rows : count),
                          bl_column_major(call->plan, bl_af_real_type(a.dtype), &a, count, 1),
                          bl_column_major(call->plan, a.dtype, &a, count, count)};
  if (bl_dtype_is_complex(a.dtype)) {
    REQUIRE(AF_ERR_SIZE, rows * columns <= MOST_COMPLEX_ELEMENTS,
            "%s has %" PRId64 " elements in a matrix; a complex one may have at most %d", a.name,
            rows * columns, MOST_COMPLEX_ELEMENTS);
    if (count > 0) decompose_complex(call, a, out);
    return AF_SUCCESS;
  }
  const bl_tensor values = bl_reshaped(call->plan, &out->values, 3, out->values.dims);
  const bl_tensor v = bl_af_flipped(out->vh);
  return bl_af_result(call, bl_op_svd(call->plan, &a, full, true, &values, &out->u, &v));
}

static af_err decompose(bl_af_call *call, af_array *u, af_array *s, af_array *vt, af_array in,
                        bool must_be_tall) {
  READ(x, in, BL_AF_FLOATING);
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &x, 0, 2));
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  REQUIRE(AF_ERR_SIZE, !must_be_tall || bl_row_count(&a) >= bl_column_count(&a),
          "in has dims %s; it must have at least as many rows as columns", DIMS(&x));
  bl_af_singular svd;
  TRY(bl_af_factor_svd(call, a, true, &svd));
  return DELIVER_ALL({bl_af_flipped(svd.u), a.dtype, u},
                     {bl_af_flipped(svd.values), svd.values.dtype, s},
                     {bl_af_flipped(svd.vh), a.dtype, vt});
}

af_err af_svd(af_array *u, af_array *s, af_array *vt, af_array in) {
  BEGIN();
  return decompose(call, u, s, vt, in, false);
}

// ArrayFire may use `in` as a workspace. Belay leaves it alone.
af_err af_svd_inplace(af_array *u, af_array *s, af_array *vt, af_array in) {
  BEGIN();
  return decompose(call, u, s, vt, in, true);
}

af_err af_is_lapack_available(bool *out) {
  BEGIN();
  REQUIRE_POINTER(out);
  *out = bl_host_library_load(BL_ROUTINE_LU) == BL_OK;
  bl_error_clear();
  return AF_SUCCESS;
}
