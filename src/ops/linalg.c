#include "ops/linalg.h"

// A plan has three steps a row. A matrix of this order would fill terabytes.
enum { LARGEST_ORDER = 1 << 20 };

// Checks the operands, and gives the shape of the solution.
static bl_status check_system(const bl_tensor *b, const bl_tensor *a, bl_tensor *out_shape) {
  BL_TRY(bl_check_rank(b, 2, BL_MAX_RANK));
  BL_TRY(bl_check_rank(a, 2, BL_MAX_RANK));
  BL_TRY(bl_check_dtype(a, b->dtype));
  const int64_t order = b->dims[b->rank - 2];
  BL_REQUIRE(a->dims[a->rank - 2] == order && a->dims[a->rank - 1] == order,
             "%s has shape %s and %s has shape %s; %s must be square, with as many rows as %s",
             a->name, BL_SHAPE(a), b->name, BL_SHAPE(b), a->name, b->name);
  BL_REQUIRE(order <= LARGEST_ORDER, "%s has shape %s; it may have at most %d rows", a->name,
             BL_SHAPE(a), LARGEST_ORDER);
  const bl_tensor column = bl_collapse(a, 1U << (a->rank - 1));
  return bl_check_common_shape(2, BL_INPUTS(b, &column), out_shape);
}

// Replaces the right-hand sides in `x` by the solution, a row at a time. Each column of `equations`
// holds the coefficients of one equation, so that it lines up with the rows of `x`.
static void substitute(bl_plan *plan, const bl_tensor *equations, bool backwards,
                       bool unit_diagonal, const bl_tensor *x) {
  const int rows = x->rank - 2, terms = equations->rank - 2;
  const int64_t order = x->dims[rows];
  const bl_tensor one_row = bl_collapse(x, 1U << rows), one = bl_integer(1);
  const bl_tensor sum = bl_plan_temporary(plan, x->dtype, &one_row);
  for (int64_t done = 0; done < order; done++) {
    const int64_t row = backwards ? order - 1 - done : done, first = backwards ? row + 1 : 0;
    const bl_tensor equation = bl_slice(equations, terms + 1, row, 1, 1);
    const bl_tensor weights = bl_slice(&equation, terms, first, done, 1);
    const bl_tensor diagonal = bl_slice(&equation, terms, row, 1, 1);
    const bl_tensor known = bl_slice(x, rows, first, done, 1), next = bl_slice(x, rows, row, 1, 1);
    if (done > 0) {
      bl_reduce(plan, BL_SUM, 1U << rows, BL_EXPR_MUL, x->dtype, &sum, BL_INPUTS(&known, &weights));
      bl_map(plan, BL_EXPR_SUB, x->dtype, &next, BL_INPUTS(&next, &sum, &one));
    }
    if (!unit_diagonal) bl_map(plan, BL_EXPR_DIV, x->dtype, &next, BL_INPUTS(&next, &diagonal));
  }
}

bl_status bl_op_triangular_solve(bl_plan *plan, const bl_tensor *b, const bl_tensor *a, bool upper,
                                 bool transpose, bool unit_diagonal, const bl_tensor *x,
                                 const bl_tensor *a_copy) {
  bl_tensor shape = *b;
  BL_TRY(check_system(b, a, &shape));
  BL_TRY(bl_check_like(x, &shape));
  shape.dims[shape.rank - 1] = shape.dims[shape.rank - 2];
  BL_TRY(bl_check_like(a_copy, bl_tensor_same_shape(a_copy, a) ? a : &shape));

  const bl_tensor solution = bl_plan_temporary(plan, bl_dtype_arithmetic(b->dtype), x);
  const bl_tensor equations = transpose ? *a : bl_swap_axes(a, a->rank - 2, a->rank - 1);
  bl_copy(plan, &solution, b);
  substitute(plan, &equations, upper != transpose, unit_diagonal, &solution);
  bl_copy(plan, a_copy, a);
  bl_copy(plan, x, &solution);
  return BL_OK;
}
