#include "backend/library/tiny_matrices.h"

#include <math.h>

// Each function is compiled for the commonest orders, which unrolls its loops.
#define UNROLLED static inline __attribute__((always_inline))

enum { LARGEST_ORDER = 8 };

// By columns, and in float64 whatever the step's type.
typedef double matrix[LARGEST_ORDER][LARGEST_ORDER];

UNROLLED void read_matrix(int n, matrix out, const char *from, bool is_double) {
  for (int c = 0; c < n; c++) {
    if (is_double) {
      for (int r = 0; r < n; r++) out[c][r] = ((const double *)from)[c * n + r];
    } else {
      for (int r = 0; r < n; r++) out[c][r] = ((const float *)from)[c * n + r];
    }
  }
}

UNROLLED void write_matrix(int n, char *to, matrix a, bool is_double) {
  for (int c = 0; c < n; c++) {
    if (is_double) {
      for (int r = 0; r < n; r++) ((double *)to)[c * n + r] = a[c][r];
    } else {
      for (int r = 0; r < n; r++) ((float *)to)[c * n + r] = (float)a[c][r];
    }
  }
}

UNROLLED void exchange_rows(int n, matrix a, int first, int second) {
  for (int c = 0; c < n; c++) {
    const double kept = a[c][first];
    a[c][first] = a[c][second];
    a[c][second] = kept;
  }
}

UNROLLED void factor_lu(int n, matrix a, int32_t pivots[]) {
  for (int k = 0; k < n; k++) {
    int best = k;
    for (int r = k + 1; r < n; r++) best = fabs(a[k][r]) > fabs(a[k][best]) ? r : best;
    pivots[k] = best + 1;
    exchange_rows(n, a, k, best);
    if (a[k][k] == 0) continue;
    for (int r = k + 1; r < n; r++) {
      a[k][r] /= a[k][k];
      for (int c = k + 1; c < n; c++) a[c][r] -= a[k][r] * a[c][k];
    }
  }
}

UNROLLED void solve_lu(int n, matrix b, matrix a, const int32_t pivots[]) {
  for (int k = 0; k < n; k++) exchange_rows(n, b, k, pivots[k] - 1);
  for (int k = 0; k < n; k++) {
    for (int r = k + 1; r < n; r++) {
      for (int c = 0; c < n; c++) b[c][r] -= a[k][r] * b[c][k];
    }
  }
  for (int k = n - 1; k >= 0; k--) {
    for (int c = 0; c < n; c++) b[c][k] /= a[k][k];
    for (int r = 0; r < k; r++) {
      for (int c = 0; c < n; c++) b[c][r] -= a[k][r] * b[c][k];
    }
  }
}

// Returns the order of the first minor that is not positive, or 0.
UNROLLED int factor_cholesky(int n, matrix a, bool upper) {
#define LOWER(row, column) (*(upper ? &a[row][column] : &a[column][row]))
  for (int k = 0; k < n; k++) {
    if (!(a[k][k] > 0)) return k + 1;
    a[k][k] = sqrt(a[k][k]);
    for (int r = k + 1; r < n; r++) {
      LOWER(r, k) /= a[k][k];
      for (int c = k + 1; c <= r; c++) LOWER(r, c) -= LOWER(r, k) * LOWER(c, k);
    }
  }
  return 0;
#undef LOWER
}

UNROLLED void run_members(int n, const bl_bound_step *bound, bl_span members) {
  const bl_routine routine = bound->step->routine;
  const bool is_double = bound->step->dtype == BL_F64;
  const int64_t size = bl_member_size(bound->operands);
  for (int64_t i = members.first; i < members.first + members.count; i++) {
    matrix a, factors;
    read_matrix(n, a, bound->bases[0] + i * size, is_double);
    if (routine.kind == BL_ROUTINE_LU) {
      factor_lu(n, a, (int32_t *)bound->bases[1] + i * n);
    } else if (routine.kind == BL_ROUTINE_CHOLESKY) {
      ((int32_t *)bound->bases[1])[i] =
          routine.upper ? factor_cholesky(n, a, true) : factor_cholesky(n, a, false);
    } else {
      read_matrix(n, factors, bound->bases[1] + i * size, is_double);
      solve_lu(n, a, factors, (int32_t *)bound->bases[2] + i * n);
    }
    write_matrix(n, bound->bases[0] + i * size, a, is_double);
  }
}

bool bl_has_tiny_matrices(const bl_bound_step *bound) {
  const bl_routine_kind kind = bound->step->routine.kind;
  const int64_t *dims = bound->operands[0].dims;
  return dims[1] == dims[2] && dims[1] <= LARGEST_ORDER && bl_dtype_is_float(bound->step->dtype) &&
         (kind == BL_ROUTINE_LU || kind == BL_ROUTINE_LU_SOLVE || kind == BL_ROUTINE_CHOLESKY);
}

void bl_solve_tiny_matrices(const bl_bound_step *bound, bl_span members) {
  const int order = (int)BL_MIN(bound->operands[0].dims[1], LARGEST_ORDER);
  if (order == 2) {
    run_members(2, bound, members);
  } else if (order == 3) {
    run_members(3, bound, members);
  } else if (order == 4) {
    run_members(4, bound, members);
  } else {
    run_members(order, bound, members);
  }
}
