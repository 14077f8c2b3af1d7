// Random numbers, which are the same on every back end.
#ifndef AF_RANDOM_H
#define AF_RANDOM_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

// Floats lie in [0, 1), and integers take any value.
inline array randu(const dim4 &dims, dtype type = f32) {
  return detail::make(af_randu, AF_MAX_DIMS, dims.get(), type);
}
inline array randu(dim_t d0, dtype type = f32) { return randu(dim4(d0), type); }
inline array randu(dim_t d0, dim_t d1, dtype type = f32) { return randu(dim4(d0, d1), type); }
inline array randu(dim_t d0, dim_t d1, dim_t d2, dtype type = f32) {
  return randu(dim4(d0, d1, d2), type);
}
inline array randu(dim_t d0, dim_t d1, dim_t d2, dim_t d3, dtype type = f32) {
  return randu(dim4(d0, d1, d2, d3), type);
}

inline void setSeed(uintl seed) { detail::check(af_set_seed(seed)); }

}  // namespace af
#endif

#endif
