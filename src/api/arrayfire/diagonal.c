// The diagonals and triangles of matrices.
#include <stdlib.h>

#include "api/arrayfire/array.h"

enum { ROWS = BL_AF_AXIS(0), COLUMNS = BL_AF_AXIS(1) };

// A column for each matrix, with `count` elements of the diagonal `above` the main one.
static bl_tensor diagonal_of(const bl_tensor *matrices, int64_t above, int64_t count) {
  bl_tensor line = bl_slice(matrices, COLUMNS, BL_MAX(above, 0), 1, 1);
  line = bl_slice(&line, ROWS, BL_MAX(-above, 0), count, 1);
  line.strides[ROWS] = matrices->strides[ROWS] + matrices->strides[COLUMNS];
  return line;
}

static int64_t shorter_side(const bl_tensor *matrices) {
  return BL_MIN(matrices->dims[ROWS], matrices->dims[COLUMNS]);
}

static void fill_diagonal(bl_plan *plan, const bl_tensor *matrices) {
  const bl_tensor line = diagonal_of(matrices, 0, shorter_side(matrices)), one = bl_integer(1);
  bl_copy(plan, &line, &one);
}

static af_err new_zeros(bl_af_call *call, const bl_tensor *layout, bl_tensor *out_tensor) {
  const bl_tensor zero = bl_integer(0);
  TRY(bl_af_output(call, layout->dtype, layout, out_tensor));
  bl_copy(call->plan, out_tensor, &zero);
  return AF_SUCCESS;
}

af_err af_identity(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type) {
  BEGIN();
  bl_tensor layout, result;
  TRY(bl_af_read_layout(call, ndims, dims, type, &layout));
  TRY(new_zeros(call, &layout, &result));
  fill_diagonal(call->plan, &result);
  return bl_af_give(call, &result, out);
}

af_err af_diag_create(af_array *out, af_array in, int above) {
  BEGIN();
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  REQUIRE(AF_ERR_SIZE, bl_af_numdims(&source) <= 2,
          "in has dims %s; it must have a column for each matrix, and no more dimensions",
          DIMS(&source));
  if (bl_tensor_count(&source) == 0) return bl_af_give(call, &source, out);
  const bl_tensor columns = bl_swap_axes(&source, COLUMNS, BL_AF_AXIS(2));
  bl_tensor layout = columns;
  layout.dims[ROWS] = layout.dims[COLUMNS] = source.dims[ROWS] + llabs(above);
  TRY(new_zeros(call, &layout, &result));
  const bl_tensor line = diagonal_of(&result, above, source.dims[ROWS]);
  bl_copy(call->plan, &line, (const bl_tensor[]){bl_af_operand(&columns)});
  return bl_af_give(call, &result, out);
}

// As in ArrayFire, the diagonals of a matrix that is not square are those of its leading square.
af_err af_diag_extract(af_array *out, af_array in, int above) {
  BEGIN();
  bl_tensor source;
  TRY(bl_af_input(call, in, "in", &source));
  if (bl_tensor_count(&source) == 0) return bl_af_give(call, &source, out);
  const int64_t count = shorter_side(&source) - llabs(above);
  REQUIRE(AF_ERR_SIZE, bl_af_numdims(&source) >= 2 && count >= 0,
          "in has dims %s; it must be matrices that have a diagonal number %d", DIMS(&source),
          above);
  const bl_tensor result = diagonal_of(&source, count > 0 ? above : 0, count);
  return bl_af_give(call, &result, out);
}

// Keeps the elements whose row passes `test` against their column.
static af_err triangle(bl_af_call *call, bl_expression test, af_array *out, af_array in,
                       bool is_unit) {
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  TRY(bl_af_output(call, source.dtype, &source, &result));
  const bl_tensor matrix = bl_collapse(&source, ~(1U << ROWS | 1U << COLUMNS));
  const bl_tensor rows = bl_positions(&matrix, ROWS), columns = bl_positions(&matrix, COLUMNS);
  const bl_tensor kept = bl_plan_temporary(call->plan, BL_BOOL, &matrix), zero = bl_integer(0);
  const bl_tensor elements = bl_af_operand(&source);
  bl_map(call->plan, test, BL_I64, &kept, BL_INPUTS(&rows, &columns));
  bl_where(call->plan, result.dtype, &result, &kept, &elements, &zero);
  if (is_unit) fill_diagonal(call->plan, &result);
  return bl_af_give(call, &result, out);
}

af_err af_lower(af_array *out, af_array in, bool is_unit_diag) {
  BEGIN();
  return triangle(call, BL_EXPR_GE, out, in, is_unit_diag);
}

af_err af_upper(af_array *out, af_array in, bool is_unit_diag) {
  BEGIN();
  return triangle(call, BL_EXPR_LE, out, in, is_unit_diag);
}
