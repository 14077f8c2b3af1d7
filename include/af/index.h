// Picking slices by an array of numbers. af/array.h has the other kinds of indexing.
#ifndef AF_INDEX_H
#define AF_INDEX_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

// By default, along the first dimension that is not 1.
inline array lookup(const array &in, const array &indices, int dim = -1) {
  return detail::make(af_lookup, in.get(), indices.get(),
                      static_cast<unsigned>(detail::chosen_dim(in, dim)));
}

// target(i0, i1, i2, i3) = value
inline void copy(array &target, const array &value, const index &i0, const index &i1 = span,
                 const index &i2 = span, const index &i3 = span) {
  target(i0, i1, i2, i3) = value;
}

}  // namespace af
#endif

#endif
