// Decompositions and solvers, for f32, f64, c32 and c64.
#ifndef AF_LAPACK_H
#define AF_LAPACK_H

#include "af/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// `pivot` lists the rows of `in` in their new order, or is LAPACK's exchanges, counted from 1.
AFAPI af_err af_lu(af_array *lower, af_array *upper, af_array *pivot, af_array in);
AFAPI af_err af_lu_inplace(af_array *pivot, af_array in, bool is_lapack_piv);
AFAPI af_err af_qr(af_array *q, af_array *r, af_array *tau, af_array in);
AFAPI af_err af_qr_inplace(af_array *tau, af_array in);
// `*info` is 0, or the order of the first minor that is not positive.
AFAPI af_err af_cholesky(af_array *out, int *info, af_array in, bool is_upper);
AFAPI af_err af_cholesky_inplace(int *info, af_array in, bool is_upper);
AFAPI af_err af_svd(af_array *u, af_array *s, af_array *vt, af_array in);
AFAPI af_err af_svd_inplace(af_array *u, af_array *s, af_array *vt, af_array in);

AFAPI af_err af_solve(af_array *out, af_array a, af_array b, af_mat_prop options);
AFAPI af_err af_solve_lu(af_array *out, af_array a, af_array piv, af_array b, af_mat_prop options);
AFAPI af_err af_inverse(af_array *out, af_array in, af_mat_prop options);
AFAPI af_err af_pinverse(af_array *out, af_array in, double tol, af_mat_prop options);
AFAPI af_err af_rank(unsigned *rank, af_array in, double tol);
AFAPI af_err af_det(double *real, double *imag, af_array in);
AFAPI af_err af_norm(double *out, af_array in, af_norm_type type, double p, double q);
AFAPI af_err af_is_lapack_available(bool *out);

#ifdef __cplusplus
}

#include "af/results.h"

namespace af {

inline void lu(array &lower, array &upper, array &pivot, const array &in) {
  detail::make_three(lower, upper, pivot, af_lu, in);
}

inline void luInPlace(array &pivot, array &in, bool is_lapack_piv = true) {
  pivot = detail::make(af_lu_inplace, in.get(), is_lapack_piv);
}

inline void lu(array &out, array &pivot, const array &in, bool is_lapack_piv = true) {
  array packed = in;
  luInPlace(pivot, packed, is_lapack_piv);
  out = packed;
}

inline void qr(array &q, array &r, array &tau, const array &in) {
  detail::make_three(q, r, tau, af_qr, in);
}

inline void qrInPlace(array &tau, array &in) { tau = detail::make(af_qr_inplace, in.get()); }

inline void qr(array &out, array &tau, const array &in) {
  array packed = in;
  qrInPlace(tau, packed);
  out = packed;
}

inline int cholesky(array &out, const array &in, bool is_upper = true) {
  int failed_order = 0;
  out = detail::make(af_cholesky, &failed_order, in.get(), is_upper);
  return failed_order;
}

inline int choleskyInPlace(array &in, bool is_upper = true) {
  return detail::get(af_cholesky_inplace, in.get(), is_upper);
}

inline void svd(array &u, array &s, array &vt, const array &in) {
  detail::make_three(u, s, vt, af_svd, in);
}

inline void svdInPlace(array &u, array &s, array &vt, array &in) {
  detail::make_three(u, s, vt, af_svd_inplace, in);
}

inline array solve(const array &a, const array &b, matProp options = AF_MAT_NONE) {
  return detail::make(af_solve, a.get(), b.get(), options);
}

inline array solveLU(const array &a, const array &piv, const array &b,
                     matProp options = AF_MAT_NONE) {
  return detail::make(af_solve_lu, a.get(), piv.get(), b.get(), options);
}

inline array inverse(const array &in, matProp options = AF_MAT_NONE) {
  return detail::make(af_inverse, in.get(), options);
}

inline array pinverse(const array &in, double tol = 1e-6, matProp options = AF_MAT_NONE) {
  return detail::make(af_pinverse, in.get(), tol, options);
}

inline unsigned rank(const array &in, double tol = 1e-5) {
  return detail::get(af_rank, in.get(), tol);
}

template <typename T>
T det(const array &in) {
  return detail::make_number<T>(af_det, in.get());
}

inline double norm(const array &in, normType type = AF_NORM_EUCLID, double p = 1, double q = 1) {
  return detail::get(af_norm, in.get(), type, p, q);
}

inline bool isLAPACKAvailable() { return detail::get(af_is_lapack_available); }

}  // namespace af
#endif

#endif
