// To LAPACK, a matrix that is stored by rows is its own transpose. Where a problem can be restated
// for the transposes, it is, so that no copy has to move elements across rows.
#include "ops/linalg/linalg.h"

#include <math.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/helpers/complex.h"
#include "ops/linalg/helpers/lapack.h"

enum { REDUCED, COMPLETE, ONLY_R };

// For singular vectors, LAPACK counts a workspace of about 4 n^2 elements in an int.
enum { MOST_SINGULAR_VECTORS = 23000 };

static bl_status check_square(const bl_tensor *a) {
  BL_TRY(bl_check_lapack_matrices(a));
  BL_REQUIRE(bl_row_count(a) == bl_column_count(a), "%s has shape %s; it must be square", a->name,
             BL_SHAPE(a));
  return BL_OK;
}

// Checks the operands, and gives the shape of the solution.
static bl_status check_system(const bl_tensor *b, const bl_tensor *a, bl_tensor *out_shape) {
  BL_TRY(bl_check_lapack_matrices(b));
  BL_TRY(check_square(a));
  BL_TRY(bl_check_dtype(a, b->dtype));
  BL_REQUIRE(bl_row_count(a) == bl_row_count(b),
             "%s has shape %s and %s has shape %s; they must have as many rows", a->name,
             BL_SHAPE(a), b->name, BL_SHAPE(b));
  const bl_tensor column = bl_collapse(a, 1U << (a->rank - 1));
  return bl_check_common_shape(2, BL_INPUTS(b, &column), out_shape);
}

// The transposes of `matrices`, as bl_column_major_copy gives them.
static bl_tensor transposed_copy(bl_plan *plan, const bl_tensor *matrices) {
  const bl_tensor transposed = bl_transposed(matrices);
  return bl_column_major_copy(plan, &transposed);
}

static void write_transposed(bl_plan *plan, const bl_tensor *out, const bl_tensor *matrices) {
  const bl_tensor transposed = bl_transposed(matrices);
  bl_copy(plan, out, &transposed);
}

// The greatest magnitude in each matrix, or NaN if it has one.
static bl_tensor largest_elements(bl_plan *plan, bl_dtype dtype, const bl_tensor *matrices) {
  const bl_tensor largest = bl_column_major(plan, dtype, matrices, 1, 1);
  bl_reduce(plan, BL_MAXIMUM, bl_differing_axes(matrices, &largest), BL_EXPR_ABS, dtype, &largest,
            BL_INPUTS(matrices));
  return largest;
}

// `sides` holds one matrix for each of `a`, whose rows are all the right-hand sides that share it.
// This gives it the shape of `x`, which has the rank of `a`.
static bl_tensor by_system(const bl_tensor *sides, const bl_tensor *a, const bl_tensor *x) {
  bl_tensor view = *sides;
  const int64_t width = bl_row_count(sides);
  int64_t within = 1, between = width * bl_row_count(x);
  for (int axis = x->rank - 1; axis >= 0; axis--) {
    view.dims[axis] = x->dims[axis];
    if (axis == x->rank - 2) {
      view.strides[axis] = width;
      continue;
    }
    int64_t *stride = axis == x->rank - 1 || a->dims[axis] == 1 ? &within : &between;
    view.strides[axis] = *stride;
    *stride *= x->dims[axis];
  }
  return view;
}

bl_status bl_op_triangular_solve(bl_plan *plan, const bl_tensor *b, const bl_tensor *a, bool upper,
                                 bool transpose, bool unit_diagonal, const bl_tensor *x,
                                 const bl_tensor *a_copy) {
  bl_tensor shape = *b;
  BL_TRY(check_system(b, a, &shape));
  BL_TRY(bl_check_like(x, &shape));
  shape.dims[shape.rank - 1] = shape.dims[shape.rank - 2];
  BL_TRY(bl_check_like(a_copy, bl_tensor_same_shape(a_copy, a) ? a : &shape));
  if (bl_tensor_count(x) == 0) {
    bl_copy(plan, a_copy, a);
    return BL_OK;
  }

  const bl_tensor each_a = bl_with_rank(a, x->rank), batch = bl_shape(x->rank - 2, each_a.dims);
  const int64_t order = bl_row_count(a);
  const int64_t width = bl_tensor_count(x) / order / bl_tensor_count(&batch);
  BL_REQUIRE(width <= INT32_MAX,
             "%s has shape %s; at most %d of its columns may share a matrix of %s", b->name,
             BL_SHAPE(b), INT32_MAX, a->name);
  const bl_tensor given = transpose ? each_a : bl_transposed(&each_a);
  const bl_tensor triangle = bl_column_major_copy(plan, &given);
  const bl_tensor sides = bl_column_major(plan, triangle.dtype, &each_a, width, order);
  const bl_tensor solution = by_system(&sides, &each_a, x);
  bl_copy(plan, &solution, b);
  bl_copy(plan, a_copy, a);
  const bl_routine routine = {BL_ROUTINE_TRIANGULAR_SOLVE, .upper = upper == transpose,
                              .unit_diagonal = unit_diagonal};
  bl_lapack(plan, routine, 1, BL_OPERANDS(&sides, &triangle));
  bl_copy(plan, x, &solution);
  return BL_OK;
}

typedef struct {
  bl_tensor factors, pivots;
} lu_factors;

static lu_factors factor_transposes(bl_plan *plan, const bl_tensor *a) {
  const lu_factors lu = {transposed_copy(plan, a),
                         bl_column_major(plan, BL_I32, a, bl_row_count(a), 1)};
  bl_lapack(plan, (bl_routine){.kind = BL_ROUTINE_LU}, 2, BL_OPERANDS(&lu.factors, &lu.pivots));
  return lu;
}

bl_status bl_op_inverse(bl_plan *plan, const bl_tensor *a, const bl_tensor *out) {
  BL_TRY(check_square(a));
  BL_TRY(bl_check_shape(out, a));
  BL_TRY(bl_check_holds(out, a->dtype));
  const int64_t order = bl_row_count(a);
  const lu_factors lu = factor_transposes(plan, a);
  const bl_tensor inverse = bl_column_major(plan, lu.factors.dtype, a, order, order);
  bl_write_identity(plan, &inverse);
  bl_lapack(plan, (bl_routine){.kind = BL_ROUTINE_LU_SOLVE}, 1,
            BL_OPERANDS(&inverse, &lu.factors, &lu.pivots));
  write_transposed(plan, out, &inverse);
  return BL_OK;
}

// The outputs have the rank of `diagonal`, which holds a column for each matrix.
static void write_complex_determinant(bl_plan *plan, const bl_tensor *diagonal,
                                      const bl_tensor *is_exchanged, const bl_tensor *signs,
                                      const bl_tensor *logarithms) {
  const bl_dtype dtype = bl_part(diagonal, 0).dtype;
  const bl_axes along = 1U << (diagonal->rank - 2);
  const bl_tensor sizes = bl_plan_temporary(plan, dtype, diagonal);
  const bl_tensor directions = bl_plan_temporary(plan, diagonal->dtype, diagonal);
  const bl_tensor terms = bl_plan_temporary(plan, diagonal->dtype, diagonal);
  bl_complex_magnitude(plan, &sizes, diagonal);
  bl_complex_direction(plan, &directions, diagonal);
  bl_complex_arithmetic(plan, BL_EXPR_MUL, &terms, &directions,
                        BL_TERM(WHERE, BL_REAL(-1), BL_REAL(1), is_exchanged));
  bl_complex_product(plan, along, signs, &terms);
  bl_copy(plan, logarithms, BL_SUM_OVER(along, BL_TERM(LOG, &sizes)));
}

bl_status bl_op_slogdet(bl_plan *plan, const bl_tensor *a, const bl_tensor *sign,
                        const bl_tensor *logarithm) {
  BL_TRY(check_square(a));
  const bl_tensor batch = bl_shape(a->rank - 2, a->dims);
  BL_TRY(bl_check_shape(sign, &batch));
  BL_TRY(bl_check_shape(logarithm, &batch));
  const bool is_complex = bl_dtype_is_complex(a->dtype);
  BL_REQUIRE(bl_dtype_is_complex(sign->dtype) == is_complex,
             "%s has dtype %s and %s has dtype %s; both or neither must be complex", sign->name,
             bl_dtype_name(sign->dtype), a->name, bl_dtype_name(a->dtype));
  if (bl_dtype_is_complex(logarithm->dtype)) BL_TRY(bl_check_dtype(logarithm, a->dtype));
  const lu_factors lu = factor_transposes(plan, a);
  const bl_dtype dtype = lu.factors.dtype;
  const bl_tensor diagonal = bl_diagonals(&lu.factors);

  // Each exchange of rows changes the sign. Without one, a row is its own pivot, counted from 1.
  bl_tensor own_rows = bl_positions(&lu.pivots, batch.rank);
  own_rows.offset = 1;
  const bl_tensor is_exchanged =
      bl_term(plan, BL_EXPR_NE, BL_I64, BL_INPUTS(&lu.pivots, &own_rows));
  const bl_tensor signs = bl_followed_by(sign, 2), logarithms = bl_followed_by(logarithm, 2);
  if (is_complex) {
    write_complex_determinant(plan, &diagonal, &is_exchanged, &signs, &logarithms);
    return BL_OK;
  }
  const bl_tensor terms = bl_plan_temporary(plan, dtype, &diagonal);
  bl_where(plan, dtype, &terms, &is_exchanged, BL_TERM(NEG, &diagonal), &diagonal);
  if (bl_tensor_count(a) > 0) {  // cuSOLVER may take a pivot that is NaN for 0
    const bl_tensor largest = largest_elements(plan, dtype, a);
    bl_where(plan, dtype, &terms, BL_TERM(NE, &largest, &largest), &largest, &terms);
  }
  const bl_axes along = 1U << batch.rank;
  bl_reduce(plan, BL_PRODUCT, along, BL_EXPR_SIGN, dtype, &signs, BL_INPUTS(&terms));
  bl_reduce(plan, BL_SUM, along, BL_EXPR_LOG, dtype, &logarithms, BL_INPUTS(BL_TERM(ABS, &terms)));
  return BL_OK;
}

bl_status bl_op_cholesky(bl_plan *plan, const bl_tensor *a, bool upper, const bl_tensor *out) {
  BL_TRY(check_square(a));
  BL_TRY(bl_check_shape(out, a));
  if (bl_tensor_count(a) == 0) return BL_OK;
  const bl_tensor factor = transposed_copy(plan, a);
  const bl_tensor failed_order = bl_column_major(plan, BL_I32, a, 1, 1);
  bl_lapack(plan, (bl_routine){BL_ROUTINE_CHOLESKY, .upper = !upper}, 2,
            BL_OPERANDS(&factor, &failed_order));

  // LAPACK stops at the first minor that is not positive, and leaves numbers that look like a
  // result.
  const bl_tensor fails = bl_term(plan, BL_EXPR_NE, BL_I32, BL_INPUTS(&failed_order, BL_REAL(0)));
  bl_where(plan, factor.dtype, &factor, &fails, BL_REAL(NAN), &factor);
  const bl_tensor to = upper ? *out : bl_transposed(out);
  const bl_tensor from = upper ? bl_transposed(&factor) : factor;
  bl_copy_upper_triangle(plan, &to, &from);
  return BL_OK;
}

// The first `width` columns of Q, from what BL_ROUTINE_QR has left.
static void write_orthogonal_factor(bl_plan *plan, const bl_tensor *q, const bl_tensor *reflections,
                                    const bl_tensor *factors) {
  const int64_t rows = bl_row_count(q), width = bl_column_count(q), count = bl_row_count(factors);
  if (count == 0) {
    bl_write_identity(plan, q);
    return;
  }
  bl_tensor columns = *reflections;
  if (width != bl_column_count(reflections)) {
    columns = bl_column_major(plan, reflections->dtype, q, rows, width);
    const bl_tensor to = bl_slice(&columns, q->rank - 1, 0, count, 1);
    const bl_tensor from = bl_slice(reflections, q->rank - 1, 0, count, 1);
    bl_copy(plan, &to, &from);
  }
  bl_lapack(plan, (bl_routine){.kind = BL_ROUTINE_ORTHOGONAL}, 1, BL_OPERANDS(&columns, factors));
  bl_copy(plan, q, &columns);
}

bl_status bl_op_qr(bl_plan *plan, const bl_tensor *a, int64_t mode, const bl_tensor *q,
                   const bl_tensor *r) {
  BL_TRY(bl_check_lapack_matrices(a));
  BL_TRY(bl_check_range("mode", mode, REDUCED, ONLY_R));
  const int64_t rows = bl_row_count(a), columns = bl_column_count(a);
  const int64_t count = BL_MIN(rows, columns), inner = mode == COMPLETE ? rows : count;
  if (mode != ONLY_R) BL_TRY(bl_check_matrices(q, a, rows, inner));
  BL_TRY(bl_check_matrices(r, a, inner, columns));

  const bl_tensor reflections = bl_column_major_copy(plan, a);
  const bl_tensor factors = bl_column_major(plan, reflections.dtype, a, count, 1);
  bl_lapack(plan, (bl_routine){.kind = BL_ROUTINE_QR}, 2, BL_OPERANDS(&reflections, &factors));
  const bl_tensor top = bl_slice(&reflections, a->rank - 2, 0, inner, 1);
  bl_copy_upper_triangle(plan, r, &top);
  if (mode != ONLY_R) write_orthogonal_factor(plan, q, &reflections, &factors);
  return BL_OK;
}

// cuSOLVER loses a matrix whose squares overflow or underflow. A power of two mends that exactly.
static bl_tensor choose_scales(bl_plan *plan, const bl_tensor *largest) {
  const bl_dtype dtype = largest->dtype;
  const double safe = dtype == BL_F64 ? 0x1p300 : 0x1p40, step = dtype == BL_F64 ? 0x1p680 : 0x1p84;
  const bl_tensor scales = bl_plan_temporary(plan, dtype, largest);
  bl_where(plan, dtype, &scales, BL_TERM(GT, largest, BL_REAL(safe)), BL_REAL(1 / step),
           BL_REAL(1));
  bl_where(plan, dtype, &scales, BL_TERM(LT, largest, BL_REAL(1 / safe)), BL_REAL(step), &scales);
  return scales;
}

// `values` holds columns. `u` and `v` may be NULL.
static void decompose_tall(bl_plan *plan, const bl_tensor *a, const bl_tensor *values,
                           const bl_tensor *u, const bl_tensor *v) {
  if (bl_tensor_count(a) == 0) {
    if (u) bl_write_identity(plan, u);
    return;
  }
  // LAPACK may never return from a matrix that is not finite, so it gets zeros instead.
  const bl_tensor matrices = bl_column_major_copy(plan, a);
  const bl_dtype dtype = matrices.dtype;
  const bl_tensor largest = largest_elements(plan, dtype, &matrices);
  const bl_tensor scales = choose_scales(plan, &largest);
  const bl_tensor *is_finite = BL_TERM(IS_FINITE, &largest);
  bl_where(plan, dtype, &matrices, is_finite, BL_TERM(MUL, &matrices, &scales), BL_REAL(0));

  const int64_t count = bl_column_count(a);
  const bl_tensor failures = bl_column_major(plan, BL_I32, a, 1, 1);
  bl_tensor results[3] = {bl_column_major(plan, dtype, a, count, 1)};
  if (u) {
    results[1] = bl_column_major(plan, dtype, a, bl_row_count(u), bl_column_count(u));
    results[2] = bl_column_major(plan, dtype, a, count, count);
  }
  bl_lapack(plan, (bl_routine){.kind = BL_ROUTINE_SVD}, u ? BL_SVD_VH + 1 : BL_SVD_U,
            BL_OPERANDS(&matrices, &failures, results, u ? &results[1] : NULL, &results[2]));

  const bl_tensor *is_right = BL_TERM(AND, is_finite, BL_TERM(EQ, &failures, BL_REAL(0)));
  bl_where(plan, dtype, values, is_right, BL_TERM(DIV, &results[0], &scales), BL_REAL(NAN));
  if (!u) return;
  const bl_tensor right = bl_transposed(&results[2]);
  bl_where(plan, dtype, u, is_right, &results[1], BL_REAL(NAN));
  bl_where(plan, dtype, v, is_right, &right, BL_REAL(NAN));
}

bl_status bl_op_svd(bl_plan *plan, const bl_tensor *a, bool full, bool wants_vectors,
                    const bl_tensor *values, const bl_tensor *u, const bl_tensor *v) {
  BL_TRY(bl_check_lapack_matrices(a));
  const int64_t rows = bl_row_count(a), columns = bl_column_count(a);
  const int64_t count = BL_MIN(rows, columns);
  BL_REQUIRE(!wants_vectors || count <= MOST_SINGULAR_VECTORS,
             "%s has shape %s; for singular vectors, its shorter side must be at most %d", a->name,
             BL_SHAPE(a), MOST_SINGULAR_VECTORS);
  bl_tensor wanted = bl_select(a, a->rank - 1, 0);
  wanted.dims[wanted.rank - 1] = count;
  BL_TRY(bl_check_like(values, &wanted));
  if (wants_vectors) {
    BL_TRY(bl_check_matrices(u, a, rows, full ? rows : count));
    BL_TRY(bl_check_matrices(v, a, columns, full ? columns : count));
  } else {
    u = v = NULL;
  }
  const bl_tensor column = bl_followed_by(values, 1), transposed = bl_transposed(a);
  if (rows >= columns) {
    decompose_tall(plan, a, &column, u, v);
  } else {
    decompose_tall(plan, &transposed, &column, v, u);
  }
  return BL_OK;
}
