// Reductions and sorting. min and max ignore NaN; sort is stable, with NaN above every number.
#ifndef AF_ALGORITHM_H
#define AF_ALGORITHM_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/arith.h"

namespace af {

namespace detail {

template <typename T>
T from_parts(double real_part, double) {
  return static_cast<T>(real_part);
}

template <>
inline cfloat from_parts<cfloat>(double real_part, double imag_part) {
  return {static_cast<float>(real_part), static_cast<float>(imag_part)};
}

template <>
inline cdouble from_parts<cdouble>(double real_part, double imag_part) {
  return {real_part, imag_part};
}

}  // namespace detail

// sum(a) works along one dimension, by default the first that is not 1. sum<T>(a) takes them all.
#define AF_DETAIL_REDUCTION(name)                                          \
  inline array name(const array &in, int dim = -1) {                       \
    return detail::make(af_##name, in.get(), detail::chosen_dim(in, dim)); \
  }                                                                        \
  template <typename T>                                                    \
  T name(const array &in) {                                                \
    double parts[2] = {0, 0};                                              \
    detail::check(af_##name##_all(&parts[0], &parts[1], in.get()));        \
    return detail::from_parts<T>(parts[0], parts[1]);                      \
  }
AF_DETAIL_REDUCTION(sum)
AF_DETAIL_REDUCTION(min)
AF_DETAIL_REDUCTION(max)
AF_DETAIL_REDUCTION(count)
#undef AF_DETAIL_REDUCTION

inline array sort(const array &in, unsigned dim = 0, bool ascending = true) {
  return detail::make(af_sort, in.get(), dim, ascending);
}

}  // namespace af
#endif

#endif
