// Element-wise functions. af/array.h has the operators.
#ifndef AF_ARITH_H
#define AF_ARITH_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

#define AF_DETAIL_UNARY_AS(name, function) \
  inline array name(const array &in) { return detail::make(function, in.get()); }
#define AF_DETAIL_UNARY(name) AF_DETAIL_UNARY_AS(name, af_##name)
AF_DETAIL_UNARY(abs)
AF_DETAIL_UNARY(arg)
AF_DETAIL_UNARY(real)
AF_DETAIL_UNARY(imag)
AF_DETAIL_UNARY(conjg)
AF_DETAIL_UNARY_AS(complex, af_cplx)
AF_DETAIL_UNARY(sign)
AF_DETAIL_UNARY(round)
AF_DETAIL_UNARY(trunc)
AF_DETAIL_UNARY(floor)
AF_DETAIL_UNARY(ceil)
AF_DETAIL_UNARY(sin)
AF_DETAIL_UNARY(cos)
AF_DETAIL_UNARY(tan)
AF_DETAIL_UNARY(asin)
AF_DETAIL_UNARY(acos)
AF_DETAIL_UNARY(atan)
AF_DETAIL_UNARY(sinh)
AF_DETAIL_UNARY(cosh)
AF_DETAIL_UNARY(tanh)
AF_DETAIL_UNARY(asinh)
AF_DETAIL_UNARY(acosh)
AF_DETAIL_UNARY(atanh)
AF_DETAIL_UNARY(pow2)
AF_DETAIL_UNARY(exp)
AF_DETAIL_UNARY(expm1)
AF_DETAIL_UNARY(sigmoid)
AF_DETAIL_UNARY(erf)
AF_DETAIL_UNARY(erfc)
AF_DETAIL_UNARY(log)
AF_DETAIL_UNARY(log1p)
AF_DETAIL_UNARY(log2)
AF_DETAIL_UNARY(log10)
AF_DETAIL_UNARY(sqrt)
AF_DETAIL_UNARY(rsqrt)
AF_DETAIL_UNARY(cbrt)
AF_DETAIL_UNARY(factorial)
AF_DETAIL_UNARY(tgamma)
AF_DETAIL_UNARY(lgamma)
AF_DETAIL_UNARY(iszero)
AF_DETAIL_UNARY_AS(isInf, af_isinf)
AF_DETAIL_UNARY_AS(isNaN, af_isnan)
#undef AF_DETAIL_UNARY
#undef AF_DETAIL_UNARY_AS

namespace detail {

// As in ArrayFire, a function's number takes the array's type, so it may lose its fraction.
inline array like(const array &other, double x) {
  const dtype type = other.type();
  return array(number(x).filling(other.dims(), type == c32 ? f32 : type == c64 ? f64 : type));
}

}  // namespace detail

#define AF_DETAIL_BINARY(name, function)                                                        \
  inline array name(const array &lhs, const array &rhs) {                                       \
    return detail::make(function, lhs.get(), rhs.get(), gforGet());                             \
  }                                                                                             \
  inline array name(const array &lhs, double rhs) { return name(lhs, detail::like(lhs, rhs)); } \
  inline array name(double lhs, const array &rhs) { return name(detail::like(rhs, lhs), rhs); }
AF_DETAIL_BINARY(min, af_minof)
AF_DETAIL_BINARY(max, af_maxof)
AF_DETAIL_BINARY(rem, af_rem)
AF_DETAIL_BINARY(mod, af_mod)
AF_DETAIL_BINARY(pow, af_pow)
AF_DETAIL_BINARY(root, af_root)
AF_DETAIL_BINARY(atan2, af_atan2)
AF_DETAIL_BINARY(hypot, af_hypot)
AF_DETAIL_BINARY(complex, af_cplx2)
#undef AF_DETAIL_BINARY

inline array clamp(const array &in, const array &lo, const array &hi) {
  return detail::make(af_clamp, in.get(), lo.get(), hi.get(), gforGet());
}
inline array clamp(const array &in, const array &lo, double hi) {
  return clamp(in, lo, array(detail::number(hi).filling(lo.dims(), lo.type())));
}
inline array clamp(const array &in, double lo, const array &hi) {
  return clamp(in, array(detail::number(lo).filling(hi.dims(), hi.type())), hi);
}
inline array clamp(const array &in, double lo, double hi) {
  return clamp(in, detail::like(in, lo), hi);
}

}  // namespace af
#endif

#endif
