// Element-wise functions. af/array.h has the operators.
#ifndef AF_ARITH_H
#define AF_ARITH_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

inline array abs(const array &in) { return detail::make(af_abs, in.get()); }
inline array floor(const array &in) { return detail::make(af_floor, in.get()); }
inline array isNaN(const array &in) { return detail::make(af_isnan, in.get()); }
inline array iszero(const array &in) { return detail::make(af_iszero, in.get()); }

}  // namespace af
#endif

#endif
