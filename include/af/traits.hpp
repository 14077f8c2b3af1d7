// The element type that goes with a host type. `ctype` is the type of a constant made from one.
#ifndef AF_TRAITS_HPP
#define AF_TRAITS_HPP

#include "af/c_api.h"

#ifdef __cplusplus
#include <complex>

#include "af/complex.h"
#include "af/half.h"

namespace af {

template <typename T>
struct dtype_traits;

#define AF_DETAIL_TRAITS(host, element, constant, base) \
  template <>                                           \
  struct dtype_traits<host> {                           \
    enum { af_type = element, ctype = constant };       \
    using base_type = base;                             \
    static const char *getName() { return #host; }      \
  };

AF_DETAIL_TRAITS(bool, b8, f32, bool)
AF_DETAIL_TRAITS(char, b8, f32, char)
AF_DETAIL_TRAITS(signed char, s8, f32, signed char)
AF_DETAIL_TRAITS(unsigned char, u8, f32, unsigned char)
AF_DETAIL_TRAITS(short, s16, s16, short)
AF_DETAIL_TRAITS(unsigned short, u16, u16, unsigned short)
AF_DETAIL_TRAITS(int, s32, f32, int)
AF_DETAIL_TRAITS(unsigned, u32, f32, unsigned)
AF_DETAIL_TRAITS(long, s64, s64, long)
AF_DETAIL_TRAITS(unsigned long, u64, u64, unsigned long)
AF_DETAIL_TRAITS(long long, s64, s64, long long)
AF_DETAIL_TRAITS(unsigned long long, u64, u64, unsigned long long)
AF_DETAIL_TRAITS(half, f16, f16, half)
AF_DETAIL_TRAITS(float, f32, f32, float)
AF_DETAIL_TRAITS(double, f64, f32, double)
AF_DETAIL_TRAITS(cfloat, c32, c32, float)
AF_DETAIL_TRAITS(cdouble, c64, c64, double)
AF_DETAIL_TRAITS(std::complex<float>, c32, c32, float)
AF_DETAIL_TRAITS(std::complex<double>, c64, c64, double)

#undef AF_DETAIL_TRAITS

namespace detail {

template <typename T>
constexpr dtype type_of() {
  return static_cast<dtype>(dtype_traits<T>::af_type);
}

}  // namespace detail

}  // namespace af
#endif

#endif
