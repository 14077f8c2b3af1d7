// Real and complex matrices. Here, unlike in an array, the last two axes are the rows and then the
// columns, as src/ops has them.
#ifndef BELAY_API_ARRAYFIRE_FUNCTIONS_LINALG_MATRICES_H
#define BELAY_API_ARRAYFIRE_FUNCTIONS_LINALG_MATRICES_H

#include "api/arrayfire/functions/common/results.h"
#include "ops/linalg/helpers/lapack.h"

// This also turns the tensor of an array into matrices, and back.
static inline bl_tensor bl_af_flipped(bl_tensor x) { return bl_transposed(&x); }

static inline bl_tensor bl_af_adjoint(bl_af_call *call, bl_tensor a) {
  return bl_af_flipped(bl_af_conjugate(call, a));
}

// The first rows and columns.
static inline bl_tensor bl_af_corner(bl_tensor a, int64_t rows, int64_t columns) {
  return bl_submatrices(&a, (bl_span){0, rows}, (bl_span){0, columns});
}

// out = a b. All three have one type.
af_err bl_af_multiply(bl_af_call *call, bl_tensor out, bl_tensor a, bl_tensor b);

// The matrices of an array of f32, f64, c32 or c64. Unless it `may_batch`, there must be only one.
af_err bl_af_read_matrices(bl_af_call *call, af_array handle, const char *name, bool may_batch,
                           bl_tensor *out_matrices);

af_err bl_af_check_square(bl_af_call *call, const bl_tensor *a);

// What getrf or geqrf leaves: both factors in one matrix, and a column of pivots or of the scales
// of the reflections.
typedef struct {
  bl_tensor packed, column;
} bl_af_factors;

bl_af_factors bl_af_factor_lu(bl_af_call *call, bl_tensor a);
bl_af_factors bl_af_factor_qr(bl_af_call *call, bl_tensor a);

// The first `width` columns of Q, which are at least as many as the reflections.
bl_tensor bl_af_orthogonal_factor(bl_af_call *call, const bl_af_factors *qr, int64_t width);

// a = u diag(values) vh, with the values in a column. `u` and `vh` are square if `full`.
typedef struct {
  bl_tensor u, values, vh;
} bl_af_singular;

af_err bl_af_factor_svd(bl_af_call *call, bl_tensor a, bool full, bl_af_singular *out);

#endif
