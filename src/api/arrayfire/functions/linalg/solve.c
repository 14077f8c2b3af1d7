// Solvers and inverses, and the numbers that describe a matrix.
#include <math.h>

#include "af/lapack.h"
#include "api/arrayfire/functions/linalg/matrices.h"
#include "api/arrayfire/functions/reduce/lines.h"

static af_err check_no_options(bl_af_call *call, af_mat_prop options) {
  REQUIRE(AF_ERR_NOT_SUPPORTED, options == AF_MAT_NONE, "options is %d; it must be AF_MAT_NONE",
          (int)options);
  return AF_SUCCESS;
}

static bl_tensor solve_factored(bl_af_call *call, const bl_af_factors *lu, bl_tensor b) {
  const bl_tensor x = bl_column_major_copy(call->plan, &b);
  bl_lapack(call->plan, (bl_routine){.kind = BL_ROUTINE_LU_SOLVE}, 1,
            BL_OPERANDS(&x, &lu->packed, &lu->column));
  return x;
}

// The routine divides from the right, so it gets the transposes.
static bl_tensor solve_triangular(bl_af_call *call, bl_tensor a, bl_tensor b, bool upper,
                                  bool unit_diagonal) {
  a = bl_af_flipped(a);
  b = bl_af_flipped(b);
  const bl_tensor triangle = bl_column_major_copy(call->plan, &a);
  const bl_tensor x = bl_column_major_copy(call->plan, &b);
  const bl_routine routine = {BL_ROUTINE_TRIANGULAR_SOLVE, !upper, unit_diagonal};
  bl_lapack(call->plan, routine, 1, BL_OPERANDS(&x, &triangle));
  return bl_af_flipped(x);
}

// Least squares if `a` is tall, and the solution of least norm if it is wide.
static af_err solve_oblong(bl_af_call *call, bl_tensor a, bl_tensor b, bl_tensor *out_x) {
  const bool is_tall = bl_row_count(&a) > bl_column_count(&a);
  const bl_af_factors qr = bl_af_factor_qr(call, is_tall ? a : bl_af_adjoint(call, a));
  const int64_t count = bl_row_count(&qr.column);
  const bl_tensor q = bl_af_orthogonal_factor(call, &qr, count);
  const bl_tensor r = bl_af_corner(qr.packed, count, count);
  *out_x = bl_column_major(call->plan, a.dtype, &a, bl_column_count(&a), bl_column_count(&b));
  if (!is_tall) {
    return bl_af_multiply(call, *out_x, q,
                          solve_triangular(call, bl_af_adjoint(call, r), b, false, false));
  }
  TRY(bl_af_multiply(call, *out_x, bl_af_adjoint(call, q), b));
  *out_x = solve_triangular(call, r, *out_x, true, false);
  return AF_SUCCESS;
}

static af_err read_system(bl_af_call *call, af_array a, af_array b, bool may_batch,
                          bl_tensor *out_a, bl_tensor *out_b) {
  TRY(bl_af_read_matrices(call, a, "a", may_batch, out_a));
  TRY(bl_af_read_matrices(call, b, "b", may_batch, out_b));
  TRY(bl_af_check_same_type(call, AF_ERR_DIFF_TYPE, out_a, out_b));
  const bl_tensor x = bl_af_flipped(*out_a), y = bl_af_flipped(*out_b);
  const bl_tensor wanted = bl_af_resized(x, 1, bl_af_dim(&y, 1));
  REQUIRE(AF_ERR_SIZE, bl_tensor_same_shape(&y, &wanted) || bl_tensor_count(&y) == 0,
          "a has dims %s and b has dims %s; they may differ only in their columns", DIMS(&x),
          DIMS(&y));
  return AF_SUCCESS;
}

af_err af_solve(af_array *out, af_array a, af_array b, af_mat_prop options) {
  BEGIN();
  bl_tensor matrices, sides, x;
  TRY(read_system(call, a, b, true, &matrices, &sides));
  if (bl_tensor_count(&sides) == 0) return bl_af_deliver_empty(call, sides.dtype, out);
  const bool is_triangular = options & (AF_MAT_UPPER | AF_MAT_LOWER);
  REQUIRE(AF_ERR_NOT_SUPPORTED,
          is_triangular ? !(options & (AF_MAT_TRANS | AF_MAT_CTRANS)) : options == AF_MAT_NONE,
          "options is %d; it must be AF_MAT_NONE, or AF_MAT_UPPER or AF_MAT_LOWER with or without "
          "AF_MAT_DIAG_UNIT",
          (int)options);
  if (is_triangular) {
    TRY(bl_af_check_square(call, &matrices));
    x = solve_triangular(call, matrices, sides, options & AF_MAT_UPPER, options & AF_MAT_DIAG_UNIT);
  } else if (bl_row_count(&matrices) == bl_column_count(&matrices)) {
    const bl_af_factors lu = bl_af_factor_lu(call, matrices);
    x = solve_factored(call, &lu, sides);
  } else {
    TRY(solve_oblong(call, matrices, sides, &x));
  }
  return bl_af_deliver(call, bl_af_flipped(x), x.dtype, out);
}

af_err af_solve_lu(af_array *out, af_array a, af_array piv, af_array b, af_mat_prop options) {
  BEGIN();
  bl_tensor packed, sides;
  TRY(read_system(call, a, b, false, &packed, &sides));
  if (bl_tensor_count(&sides) == 0) return bl_af_deliver_empty(call, sides.dtype, out);
  TRY(bl_af_check_square(call, &packed));
  TRY(check_no_options(call, options));
  READ(pivots, piv, BL_AF_ANY);
  TRY(bl_af_check_type(call, AF_ERR_DIFF_TYPE, &pivots, 1U << BL_I32));
  const int64_t order = bl_row_count(&packed);
  REQUIRE(AF_ERR_SIZE, bl_tensor_count(&pivots) == order,
          "piv has dims %s; it must have an element for each of the %" PRId64 " rows of a",
          DIMS(&pivots), order);
  // LAPACK would follow a bad pivot out of the matrix.
  pivots = bl_af_as_column(call, pivots);
  const bl_tensor allowed = OP(CLAMP, pivots, bl_integer(1), bl_integer(order));
  int64_t bad = 0;
  TRY(bl_af_to_host(call, bl_af_fold(call, BL_SUM, BL_AF_ALL_AXES, BL_I64, OP(NE, pivots, allowed)),
                    BL_I64, &bad));
  REQUIRE(AF_ERR_ARG, bad == 0,
          "%" PRId64 " elements of piv are not from 1 to %" PRId64 "; they must be LAPACK's pivots",
          bad, order);

  TRY(read_system(call, a, b, false, &packed, &sides));
  TRY(bl_af_read(call, piv, "piv", BL_AF_ANY, &pivots));
  pivots = bl_af_flipped(bl_af_as_column(call, pivots));
  const bl_af_factors lu = {bl_column_major_copy(call->plan, &packed),
                            bl_column_major_copy(call->plan, &pivots)};
  return bl_af_deliver(call, bl_af_flipped(solve_factored(call, &lu, sides)), sides.dtype, out);
}

af_err af_inverse(af_array *out, af_array in, af_mat_prop options) {
  BEGIN();
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  TRY(check_no_options(call, options));
  TRY(bl_af_check_square(call, &a));
  const int64_t order = bl_row_count(&a);
  const bl_af_factors lu = bl_af_factor_lu(call, a);
  const bl_tensor identity = bl_column_major(call->plan, a.dtype, &a, order, order);
  bl_write_identity(call->plan, &identity);
  return bl_af_deliver(call, bl_af_flipped(solve_factored(call, &lu, identity)), a.dtype, out);
}

af_err af_pinverse(af_array *out, af_array in, double tol, af_mat_prop options) {
  BEGIN();
  bl_tensor a, result;
  TRY(bl_af_read_matrices(call, in, "in", true, &a));
  TRY(check_no_options(call, options));
  REQUIRE(AF_ERR_ARG, tol >= 0, "tol is %g; it must not be negative", tol);
  if (bl_tensor_count(&a) == 0) return bl_af_deliver_empty(call, a.dtype, out);
  bl_af_singular svd;
  TRY(bl_af_factor_svd(call, a, false, &svd));
  const double share = tol * (double)BL_MAX(bl_row_count(&a), bl_column_count(&a));
  const bl_tensor least = OP(MUL, bl_af_corner(svd.values, 1, 1), NUMBER(share));
  const bl_tensor is_lost = OP(OR, OP(LT, svd.values, least), OP(EQ, svd.values, NUMBER(0)));
  const bl_tensor scales = CHOOSE(is_lost, NUMBER(0), OP(RECIPROCAL, svd.values));
  TRY(bl_af_output(call, a.dtype, &a, &result));
  TRY(bl_af_multiply(call, bl_af_flipped(result), bl_af_adjoint(call, svd.vh),
                     OP(MUL, bl_af_adjoint(call, svd.u), scales)));
  return bl_af_give(call, &result, out);
}

// As in ArrayFire, this counts the rows of R, from a QR decomposition, that have a large element.
af_err af_rank(unsigned *rank, af_array in, double tol) {
  BEGIN();
  REQUIRE_POINTER(rank);
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  const bl_tensor r = bl_af_flipped(bl_af_factor_qr(call, a).packed);
  const bl_tensor is_in_r =
      OP(LE, bl_af_places(0, bl_af_dim(&r, 0)), bl_af_places(1, bl_af_dim(&r, 1)));
  const bl_tensor is_large = OP(AND, is_in_r, OP(GT, bl_af_magnitude(call, r), NUMBER(tol)));
  const bl_tensor counts = bl_af_fold(call, BL_MAXIMUM, BL_AF_AXES(1), BL_BOOL, is_large);
  return bl_af_to_host(call, bl_af_fold(call, BL_SUM, BL_AF_ALL_AXES, BL_U32, counts), BL_U32,
                       rank);
}

af_err af_det(double *real, double *imag, af_array in) {
  BEGIN();
  bl_tensor a;
  TRY(bl_af_read_matrices(call, in, "in", false, &a));
  TRY(bl_af_check_square(call, &a));
  const int64_t order = bl_row_count(&a);
  if (order == 0) {
    return bl_af_deliver_number(call, bl_af_filled(call, a.dtype, bl_af_column(1), NUMBER(1)), real,
                                imag);
  }
  // Each exchange of rows changes the sign. Without one, a row is its own pivot, counted from 1.
  const bl_af_factors lu = bl_af_factor_lu(call, a);
  bl_tensor own_rows = bl_af_places(0, order);
  own_rows.offset = 1;
  const bl_tensor diagonal = bl_af_flipped(bl_diagonals(&lu.packed));
  const bl_tensor terms =
      CHOOSE(OP(EQ, bl_af_flipped(lu.column), own_rows), diagonal, OP(MUL, diagonal, NUMBER(-1)));
  const bl_tensor products = bl_af_running(call, BL_PRODUCT, terms, 0, NULL);
  return bl_af_deliver_number(call, bl_af_along(products, 0, order - 1, 1), real, imag);
}

// The p-norm of magnitudes over `axes`.
static bl_tensor norm_over(bl_af_call *call, bl_axes axes, bl_tensor sizes, double p) {
  if (p == 1) return SUM_OVER(axes, sizes);
  if (p == 2) return OP(SQRT, bl_af_sum_of_products(call, axes, sizes, sizes));
  if (p == INFINITY) return bl_af_fold(call, BL_MAXIMUM, axes, sizes.dtype, sizes);
  return OP(POW, SUM_OVER(axes, OP(POW, sizes, NUMBER(p))), NUMBER(1 / p));
}

af_err af_norm(double *out, af_array in, af_norm_type type, double p, double q) {
  BEGIN();
  // Each is a norm of the norms of lines.
  const struct {
    bl_axes lines;
    double inner, outer;
  } NORMS[] = {
      [AF_NORM_VECTOR_1] = {BL_AF_ALL_AXES, 1, 1},
      [AF_NORM_VECTOR_INF] = {BL_AF_ALL_AXES, INFINITY, 1},
      [AF_NORM_VECTOR_2] = {BL_AF_ALL_AXES, 2, 1},
      [AF_NORM_VECTOR_P] = {BL_AF_ALL_AXES, p, 1},
      [AF_NORM_MATRIX_1] = {BL_AF_AXES(0), 1, INFINITY},
      [AF_NORM_MATRIX_INF] = {BL_AF_AXES(1), 1, INFINITY},
      [AF_NORM_MATRIX_L_PQ] = {BL_AF_AXES(0), p, q},
  };
  READ(x, in, BL_AF_ANY);
  TRY(bl_af_check_numdims(call, AF_ERR_BATCH, &x, 0, 2));
  TRY(bl_af_check_type(call, AF_ERR_ARG, &x, BL_AF_FLOATING | BL_AF_HALF));
  REQUIRE(AF_ERR_NOT_SUPPORTED, (unsigned)type <= AF_NORM_MATRIX_L_PQ && NORMS[type].lines,
          "type is %d; as in ArrayFire, it may be any af_norm_type but AF_NORM_MATRIX_2",
          (int)type);
  if (bl_tensor_count(&x) == 0) x = bl_af_filled(call, x.dtype, bl_af_column(1), NUMBER(0));
  const bl_tensor sizes = bl_af_magnitude(call, AS(bl_af_floating(x.dtype), x));
  const bl_tensor lines = norm_over(call, NORMS[type].lines, sizes, NORMS[type].inner);
  return bl_af_deliver_number(call, norm_over(call, BL_AF_ALL_AXES, lines, NORMS[type].outer), out,
                              NULL);
}
