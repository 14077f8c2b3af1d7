// How arrays lie in memory. Offsets and strides count elements.
#ifndef AF_INTERNAL_H
#define AF_INTERNAL_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

// Copies the data.
inline array createStridedArray(const void *data, dim_t offset, const dim4 &dims,
                                const dim4 &strides, dtype type, source from) {
  return detail::make(af_create_strided_array, data, offset, static_cast<unsigned>(dims.ndims()),
                      dims.get(), strides.get(), type, from);
}

inline dim4 getStrides(const array &in) {
  dim4 all;
  detail::check(af_get_strides(&all[0], &all[1], &all[2], &all[3], in.get()));
  return all;
}

inline dim_t getOffset(const array &in) { return detail::get(af_get_offset, in.get()); }
inline void *getRawPtr(const array &in) { return detail::get(af_get_raw_ptr, in.get()); }
inline bool isLinear(const array &in) { return detail::get(af_is_linear, in.get()); }
inline bool isOwner(const array &in) { return detail::get(af_is_owner, in.get()); }

}  // namespace af
#endif

#endif
