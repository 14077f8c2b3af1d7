// A host number of any type, as the operand of a function on arrays.
#ifndef AF_NUMBER_H
#define AF_NUMBER_H

#include "af/c_api.h"

#ifdef __cplusplus
#include <type_traits>

#include "af/dim4.hpp"
#include "af/exception.h"
#include "af/traits.hpp"

namespace af {

namespace detail {

struct number {
  // NOLINTBEGIN(misc-non-private-member-variables-in-classes): a plain value
  dtype type;
  cdouble value;
  intl integer;  // exact, if the type is an integer's; an unsigned one keeps its bits
  // NOLINTEND(misc-non-private-member-variables-in-classes)

#define AF_DETAIL_INTEGER(host) \
  number(host x)                \
      : type(type_of<host>()), value(static_cast<double>(x)), integer(static_cast<intl>(x)) {}
  AF_DETAIL_INTEGER(bool)
  AF_DETAIL_INTEGER(char)
  AF_DETAIL_INTEGER(signed char)
  AF_DETAIL_INTEGER(unsigned char)
  AF_DETAIL_INTEGER(short)
  AF_DETAIL_INTEGER(unsigned short)
  AF_DETAIL_INTEGER(int)
  AF_DETAIL_INTEGER(unsigned)
  AF_DETAIL_INTEGER(long)
  AF_DETAIL_INTEGER(unsigned long)
  AF_DETAIL_INTEGER(long long)
  AF_DETAIL_INTEGER(unsigned long long)
#undef AF_DETAIL_INTEGER
  number(float x) : type(f32), value(x), integer(0) {}
  number(double x) : type(f64), value(x), integer(0) {}
  // For a library's own type of half.
  template <typename Real,
            typename = typename std::enable_if<std::is_class<Real>::value &&
                                               std::is_convertible<Real, float>::value>::type>
  number(const Real &x) : number(static_cast<float>(x)) {}
  number(cfloat z) : type(c32), value(z.real, z.imag), integer(0) {}
  number(cdouble z) : type(c64), value(z), integer(0) {}

  uintl bits() const { return static_cast<uintl>(integer); }
  bool is_complex() const { return type == c32 || type == c64; }
  bool is_integer() const { return type != f32 && type != f64 && !is_complex(); }

  // The type that it takes beside an array. It never raises a float array's precision.
  dtype type_beside(dtype other) const {
    if (is_complex()) return other == f64 || other == c64 ? c64 : c32;
    if (other == f32 || other == f64 || other == c32 || other == c64) return other;
    if (is_integer()) return type;
    return other == f16 ? f16 : f32;
  }

  // A new handle for an array full of it.
  af_array filling(const dim4 &dims, dtype as) const {
    const unsigned ndims = AF_MAX_DIMS;
    if (as == c32 || as == c64) {
      return get(af_constant_complex, value.real, value.imag, ndims, dims.get(), as);
    }
    if (is_integer() && as == s64) return get(af_constant_long, integer, ndims, dims.get());
    if (is_integer() && as == u64) return get(af_constant_ulong, bits(), ndims, dims.get());
    return get(af_constant, value.real, ndims, dims.get(), as);
  }
};

}  // namespace detail

}  // namespace af
#endif

#endif
