// Matrix products, dot products and transposes.
#ifndef AF_BLAS_H
#define AF_BLAS_H

#include "af/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

AFAPI af_err af_matmul(af_array *out, af_array lhs, af_array rhs, af_mat_prop lhs_option,
                       af_mat_prop rhs_option);
// C = alpha lhs rhs + beta C, where the two numbers have the type of the arrays. If `*C` is null,
// it gets a new array.
AFAPI af_err af_gemm(af_array *C, af_mat_prop lhs_option, af_mat_prop rhs_option, const void *alpha,
                     af_array lhs, af_array rhs, const void *beta);
AFAPI af_err af_dot(af_array *out, af_array lhs, af_array rhs, af_mat_prop lhs_option,
                    af_mat_prop rhs_option);
AFAPI af_err af_dot_all(double *real, double *imag, af_array lhs, af_array rhs,
                        af_mat_prop lhs_option, af_mat_prop rhs_option);
AFAPI af_err af_transpose_inplace(af_array in, bool conjugate);

#ifdef __cplusplus
}

#include "af/results.h"

namespace af {

inline array matmul(const array &lhs, const array &rhs, matProp lhs_option = AF_MAT_NONE,
                    matProp rhs_option = AF_MAT_NONE) {
  return detail::make(af_matmul, lhs.get(), rhs.get(), lhs_option, rhs_option);
}

inline array matmulNT(const array &lhs, const array &rhs) {
  return matmul(lhs, rhs, AF_MAT_NONE, AF_MAT_TRANS);
}
inline array matmulTN(const array &lhs, const array &rhs) { return matmul(lhs, rhs, AF_MAT_TRANS); }
inline array matmulTT(const array &lhs, const array &rhs) {
  return matmul(lhs, rhs, AF_MAT_TRANS, AF_MAT_TRANS);
}

// A chain starts from the end that gives the smaller intermediate product.
inline array matmul(const array &a, const array &b, const array &c) {
  const bool from_left = a.dims(0) * b.dims(1) < b.dims(0) * c.dims(1);
  return from_left ? matmul(matmul(a, b), c) : matmul(a, matmul(b, c));
}

inline array matmul(const array &a, const array &b, const array &c, const array &d) {
  const bool from_left = a.dims(0) * c.dims(1) < b.dims(0) * d.dims(1);
  return from_left ? matmul(matmul(a, b, c), d) : matmul(a, matmul(b, c, d));
}

inline array dot(const array &lhs, const array &rhs, matProp lhs_option = AF_MAT_NONE,
                 matProp rhs_option = AF_MAT_NONE) {
  return detail::make(af_dot, lhs.get(), rhs.get(), lhs_option, rhs_option);
}

template <typename T>
T dot(const array &lhs, const array &rhs, matProp lhs_option = AF_MAT_NONE,
      matProp rhs_option = AF_MAT_NONE) {
  return detail::make_number<T>(af_dot_all, lhs.get(), rhs.get(), lhs_option, rhs_option);
}

inline array transpose(const array &in, bool conjugate = false) {
  return detail::make(af_transpose, in.get(), conjugate);
}

inline void transposeInPlace(array &in, bool conjugate = false) {
  detail::check(af_transpose_inplace(in.get(), conjugate));
}

}  // namespace af
#endif

#endif
