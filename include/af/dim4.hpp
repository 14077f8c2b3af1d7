// The four dimensions of an array.
#ifndef AF_DIM4_HPP
#define AF_DIM4_HPP

#include "af/c_api.h"

#ifdef __cplusplus
#include <istream>
#include <ostream>

namespace af {

class dim4 {
 public:
  // NOLINTNEXTLINE(misc-non-private-member-variables-in-classes): programs name it
  dim_t dims[AF_MAX_DIMS];

  dim4() : dims{0, 0, 0, 0} {}
  dim4(dim_t d0, dim_t d1 = 1, dim_t d2 = 1, dim_t d3 = 1) : dims{d0, d1, d2, d3} {}

  // A template, so that dim4(3, 0) does not take the 0 for a pointer.
  template <typename Length>
  dim4(unsigned count, const Length *given) : dims{1, 1, 1, 1} {
    for (unsigned dim = 0; dim < count && dim < AF_MAX_DIMS; dim++) dims[dim] = given[dim];
  }

  dim_t elements() const { return dims[0] * dims[1] * dims[2] * dims[3]; }

  // Those up to the last that is not 1, but at least one; or 0 if there are no elements.
  dim_t ndims() const {
    if (elements() == 0) return 0;
    return dims[3] != 1 ? 4 : dims[2] != 1 ? 3 : dims[1] != 1 ? 2 : 1;
  }

  dim_t &operator[](unsigned dim) { return dims[dim]; }
  const dim_t &operator[](unsigned dim) const { return dims[dim]; }
  dim_t *get() { return dims; }
  const dim_t *get() const { return dims; }

  bool operator==(const dim4 &other) const {
    return dims[0] == other[0] && dims[1] == other[1] && dims[2] == other[2] && dims[3] == other[3];
  }
  bool operator!=(const dim4 &other) const { return !(*this == other); }
};

#define AF_DETAIL_DIMS_OPERATOR(op, update)                                    \
  inline dim4 &operator update(dim4 &lhs, const dim4 &rhs) {                   \
    for (unsigned dim = 0; dim < AF_MAX_DIMS; dim++) lhs[dim] update rhs[dim]; \
    return lhs;                                                                \
  }                                                                            \
  inline dim4 operator op(const dim4 &lhs, const dim4 &rhs) {                  \
    dim4 result = lhs;                                                         \
    return result update rhs;                                                  \
  }
AF_DETAIL_DIMS_OPERATOR(+, +=)
AF_DETAIL_DIMS_OPERATOR(-, -=)
AF_DETAIL_DIMS_OPERATOR(*, *=)
#undef AF_DETAIL_DIMS_OPERATOR

inline std::ostream &operator<<(std::ostream &stream, const dim4 &dims) {
  return stream << dims[0] << ' ' << dims[1] << ' ' << dims[2] << ' ' << dims[3];
}

inline std::istream &operator>>(std::istream &stream, dim4 &dims) {
  for (dim_t &length : dims.dims) stream >> length;
  return stream;
}

}  // namespace af
#endif

#endif
