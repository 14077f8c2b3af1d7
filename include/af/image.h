// Sliding windows.
#ifndef AF_IMAGE_H
#define AF_IMAGE_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

// Each wx by wy window becomes a column, or a row. They lie sx and sy apart, after px and py zeros
// have been put on each side.
inline array unwrap(const array &in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px = 0,
                    dim_t py = 0, bool is_column = true) {
  return detail::make(af_unwrap, in.get(), wx, wy, sx, sy, px, py, is_column);
}

}  // namespace af
#endif

#endif
