// What a library step can do: routines of LAPACK, and Fourier transforms.
//
// Each operand is a dense temporary whose first axis is the batch. A matrix is stored by columns,
// so its dims are [batch, columns, rows], and a vector is a column. Every length but the batch's
// fits an int. The first operand is overwritten, so the step lists it again as its last input.
// Matrices may be complex, and their singular values are then real.
#ifndef BELAY_ENGINE_PLAN_ROUTINE_H
#define BELAY_ENGINE_PLAN_ROUTINE_H

#include "engine/tensor/tensor.h"

// `failures` has an int32 for each matrix, which is 0 unless the routine failed on that one.
typedef enum __attribute__((packed)) {
  // a, pivots = (): getrf. The pivots are int32, and count from 1.
  BL_ROUTINE_LU,
  // b = (a, pivots): getrs, from the results of BL_ROUTINE_LU.
  BL_ROUTINE_LU_SOLVE,
  // b = (a): trsm, which multiplies b from the right by the inverse of one triangle of a.
  BL_ROUTINE_TRIANGULAR_SOLVE,
  // b = (band): tbtrs, which solves with a lower triangle whose diagonal is 1. Each column of
  // `band` is that column of the triangle, from the diagonal down.
  BL_ROUTINE_BANDED_SOLVE,
  // a, failures = (): potrf, which reads and writes one triangle.
  BL_ROUTINE_CHOLESKY,
  // a, factors = (): geqrf, which leaves R above the vectors of Householder's reflections.
  BL_ROUTINE_QR,
  // a = (factors): orgqr, which turns those reflections into the columns of Q.
  BL_ROUTINE_ORTHOGONAL,
  // a, failures, values = (), or a, failures, values, u, vh = (): the singular values of a, which
  // is finite and at least as tall as it is wide. The width of u says whether it is square.
  BL_ROUTINE_SVD,
  // x = (): the discrete Fourier transform of each row of x, not scaled. x is complex, and has
  // the dims [batch, length].
  BL_ROUTINE_FOURIER,

  BL_ROUTINE_COUNT,
} bl_routine_kind;

typedef struct {
  bl_routine_kind kind;
  bool upper;          // which triangle
  bool unit_diagonal;  // for a triangular solve
} bl_routine;

extern const char *const BL_ROUTINE_NAMES[BL_ROUTINE_COUNT];

// The bytes that an operand has for each member of the batch.
static inline int64_t bl_member_size(const bl_tensor *operand) {
  return operand->strides[0] * bl_dtype_size(operand->dtype);
}

// Operands of BL_ROUTINE_SVD.
enum { BL_SVD_VALUES = 2, BL_SVD_U, BL_SVD_VH };

// LAPACK's letter for the singular vectors that such a step asks for.
static inline const char *bl_svd_mode(int output_count, const bl_tensor operands[]) {
  if (output_count <= BL_SVD_U) return "N";
  return operands[BL_SVD_U].dims[1] == operands[0].dims[1] ? "S" : "A";
}

#endif
