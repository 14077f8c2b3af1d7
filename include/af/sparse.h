// No array is sparse, so these always throw. They let code that asks issparse() first compile.
#ifndef AF_SPARSE_H
#define AF_SPARSE_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

inline array sparseGetValues(const array &in) {
  return detail::make(af_sparse_get_values, in.get());
}
inline array sparseGetRowIdx(const array &in) {
  return detail::make(af_sparse_get_row_idx, in.get());
}
inline array sparseGetColIdx(const array &in) {
  return detail::make(af_sparse_get_col_idx, in.get());
}
inline dim_t sparseGetNNZ(const array &in) { return detail::get(af_sparse_get_nnz, in.get()); }
inline storage sparseGetStorage(const array &in) {
  return detail::get(af_sparse_get_storage, in.get());
}

}  // namespace af
#endif

#endif
