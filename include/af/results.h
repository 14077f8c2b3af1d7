// How the C++ layer takes results from C functions that give several arrays, or a number.
#ifndef AF_RESULTS_H
#define AF_RESULTS_H

#ifdef __cplusplus

#include "af/data.h"

namespace af {
namespace detail {

// An output may also be an input, so it changes only once the function has returned.
template <typename Function, typename... Arguments>
void make_two(array &first, array &second, Function function, Arguments... arguments) {
  af_array handles[2] = {nullptr, nullptr};
  check(function(&handles[0], &handles[1], arguments...));
  first = array(handles[0]);
  second = array(handles[1]);
}

template <typename Function>
void make_three(array &first, array &second, array &third, Function function, const array &in) {
  af_array handles[3] = {nullptr, nullptr, nullptr};
  check(function(&handles[0], &handles[1], &handles[2], in.get()));
  first = array(handles[0]);
  second = array(handles[1]);
  third = array(handles[2]);
}

template <typename T>
T from_parts(double real_part, double) {
  return static_cast<T>(real_part);
}

template <>
inline half from_parts<half>(double real_part, double) {
  return constant(real_part, 1, f16).scalar<half>();
}

template <>
inline cfloat from_parts<cfloat>(double real_part, double imag_part) {
  return {static_cast<float>(real_part), static_cast<float>(imag_part)};
}

template <>
inline cdouble from_parts<cdouble>(double real_part, double imag_part) {
  return {real_part, imag_part};
}

// Calls a C function whose first two parameters are the parts of its result.
template <typename T, typename Function, typename... Arguments>
T make_number(Function function, Arguments... arguments) {
  double parts[2] = {0, 0};
  check(function(&parts[0], &parts[1], arguments...));
  return from_parts<T>(parts[0], parts[1]);
}

}  // namespace detail
}  // namespace af
#endif

#endif
