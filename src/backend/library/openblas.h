// OpenBLAS, which supplies LAPACK. It is loaded when a plan first needs it. Any thread may call
// these.
#ifndef BELAY_BACKEND_CPU_LIBRARY_OPENBLAS_H
#define BELAY_BACKEND_CPU_LIBRARY_OPENBLAS_H

#include <stddef.h>

#include "base/library.h"
#include "base/status.h"
#include "engine/tensor/dtype.h"

// The routines for one type of element, whose letter is `T`; `Q` is "or" for a real type and "un"
// for a complex one. Fortran passes the length of each character argument after all the others.
#define BL_LAPACK_ROUTINES(X, T, Q)                                                               \
  X(void, T##getrf_, const int *m, const int *n, void *a, const int *lda, void *ipiv, int *info)  \
  X(void, T##getrs_, const char *trans, const int *n, const int *nrhs, const void *a,             \
    const int *lda, const void *ipiv, void *b, const int *ldb, int *info, size_t)                 \
  X(void, T##trsm_, const char *side, const char *uplo, const char *transa, const char *diag,     \
    const int *m, const int *n, const void *alpha, const void *a, const int *lda, void *b,        \
    const int *ldb, size_t, size_t, size_t, size_t)                                               \
  X(void, T##potrf_, const char *uplo, const int *n, void *a, const int *lda, void *info, size_t) \
  X(void, T##geqrf_, const int *m, const int *n, void *a, const int *lda, void *tau, void *work,  \
    const int *lwork, int *info)                                                                  \
  X(void, T##tbtrs_, const char *uplo, const char *trans, const char *diag, const int *n,         \
    const int *kd, const int *nrhs, const void *ab, const int *ldab, void *b, const int *ldb,     \
    int *info, size_t, size_t, size_t)                                                            \
  X(void, T##Q##gqr_, const int *m, const int *n, const int *k, void *a, const int *lda,          \
    const void *tau, void *work, const int *lwork, int *info)

// The complex form of gesdd has a second workspace.
#define BL_LAPACK_SVD(X, T, ...)                                                               \
  X(void, T##gesdd_, const char *jobz, const int *m, const int *n, void *a, const int *lda,    \
    void *s, void *u, const int *ldu, void *vt, const int *ldvt, void *work, const int *lwork, \
    __VA_ARGS__, void *info, size_t)
#define BL_LAPACK_REAL_SVD(X, T) BL_LAPACK_SVD(X, T, void *iwork)
#define BL_LAPACK_COMPLEX_SVD(X, T) BL_LAPACK_SVD(X, T, void *rwork, void *iwork)

typedef struct {
  BL_LAPACK_ROUTINES(BL_LIBRARY_MEMBER, , or)
  union {
    BL_LAPACK_REAL_SVD(BL_LIBRARY_MEMBER, )
    BL_LAPACK_COMPLEX_SVD(BL_LIBRARY_MEMBER, complex_)
  };
} bl_lapack;

// Fails with BL_UNSUPPORTED, and says what to install.
bl_status bl_openblas_load(void);

// After loading. Each routine runs on its caller's thread alone, so that its bits do not depend on
// the machine's cores, until as many calls of `leave` have been made as of `enter`.
const bl_lapack *bl_openblas_enter(bl_dtype dtype);
void bl_openblas_leave(void);

#endif
