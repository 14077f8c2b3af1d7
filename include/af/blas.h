// Matrix products and transposes.
#ifndef AF_BLAS_H
#define AF_BLAS_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

inline array matmul(const array &lhs, const array &rhs, matProp lhs_option = AF_MAT_NONE,
                    matProp rhs_option = AF_MAT_NONE) {
  return detail::make(af_matmul, lhs.get(), rhs.get(), lhs_option, rhs_option);
}

inline array transpose(const array &in, bool conjugate = false) {
  return detail::make(af_transpose, in.get(), conjugate);
}

}  // namespace af
#endif

#endif
