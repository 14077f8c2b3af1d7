// The host's forms of c32 and c64 elements.
#ifndef AF_COMPLEX_H
#define AF_COMPLEX_H

#include "af/c_api.h"

#ifndef __cplusplus
typedef struct af_cfloat {
  float real, imag;
} af_cfloat;

typedef struct af_cdouble {
  double real, imag;
} af_cdouble;
#else
#include <complex>
#include <istream>
#include <ostream>

#define AF_DETAIL_COMPLEX_OPERATOR(type, part, op)                                             \
  inline type operator op(const type &a, const type &b) {                                      \
    const std::complex<part> z = detail::standard(a) op detail::standard(b);                   \
    return {z.real(), z.imag()};                                                               \
  }                                                                                            \
  inline type operator op(const type &a, double b) { return a op type(static_cast<part>(b)); } \
  inline type operator op(double a, const type &b) { return type(static_cast<part>(a)) op b; }

#define AF_DETAIL_MIXED_OPERATOR(op)                              \
  inline cdouble operator op(const cfloat &a, const cdouble &b) { \
    return cdouble(a.real, a.imag) op b;                          \
  }                                                               \
  inline cdouble operator op(const cdouble &a, const cfloat &b) { \
    return a op cdouble(b.real, b.imag);                          \
  }

#define AF_DETAIL_COMPLEX(type, part)                                                  \
  struct type {                                                                        \
    part real, imag;                                                                   \
    type(part real_part = 0, part imag_part = 0) : real(real_part), imag(imag_part) {} \
  };                                                                                   \
  namespace detail {                                                                   \
  inline std::complex<part> standard(const type &z) { return {z.real, z.imag}; }       \
  }                                                                                    \
  inline part real(const type &z) { return z.real; }                                   \
  inline part imag(const type &z) { return z.imag; }                                   \
  inline part abs(const type &z) { return std::abs(detail::standard(z)); }             \
  inline type conj(const type &z) { return {z.real, -z.imag}; }                        \
  inline bool operator==(const type &a, const type &b) {                               \
    return detail::standard(a) == detail::standard(b);                                 \
  }                                                                                    \
  inline bool operator!=(const type &a, const type &b) { return !(a == b); }           \
  inline std::ostream &operator<<(std::ostream &stream, const type &z) {               \
    return stream << detail::standard(z);                                              \
  }                                                                                    \
  inline std::istream &operator>>(std::istream &stream, type &z) {                     \
    std::complex<part> read;                                                           \
    if (stream >> read) z = {read.real(), read.imag()};                                \
    return stream;                                                                     \
  }                                                                                    \
  AF_DETAIL_COMPLEX_OPERATOR(type, part, +)                                            \
  AF_DETAIL_COMPLEX_OPERATOR(type, part, -)                                            \
  AF_DETAIL_COMPLEX_OPERATOR(type, part, *)                                            \
  AF_DETAIL_COMPLEX_OPERATOR(type, part, /)

namespace af {

// NOLINTBEGIN(misc-non-private-member-variables-in-classes): programs name them
AF_DETAIL_COMPLEX(af_cfloat, float)
AF_DETAIL_COMPLEX(af_cdouble, double)
// NOLINTEND(misc-non-private-member-variables-in-classes)

using cfloat = af_cfloat;
using cdouble = af_cdouble;

AF_DETAIL_MIXED_OPERATOR(+)
AF_DETAIL_MIXED_OPERATOR(-)
AF_DETAIL_MIXED_OPERATOR(*)
AF_DETAIL_MIXED_OPERATOR(/)

}  // namespace af

#undef AF_DETAIL_MIXED_OPERATOR
#undef AF_DETAIL_COMPLEX
#undef AF_DETAIL_COMPLEX_OPERATOR
#endif

#endif
