// Printing and assertions. Output goes to the host's standard output at once.
#ifndef BELAY_ASCENDC_PRINT_H
#define BELAY_ASCENDC_PRINT_H

#include <cassert>
#include <cstdio>

#include "belay/ascendc/tensor.h"

namespace belay {

template <class T>
auto Printable(T value) {
  if constexpr (kIsShortFloat<T>) {
    return static_cast<double>(value);
  } else {
    return value;
  }
}

}  // namespace belay

// Beside the C library's, for calls that pass a 16-bit float.
template <class... Values, class = std::enable_if_t<(belay::kIsShortFloat<Values> || ...)>>
int printf(const char *format, Values... values) {
  return std::printf(format, belay::Printable(values)...);
}

namespace AscendC {

using ::printf;

template <class... Values>
void PRINTF(const char *format, Values... values) {
  int (*const print)(const char *, ...) = std::printf;  // not a literal, which compilers warn of
  print(format, belay::Printable(values)...);
}

template <template <class> class Tensor, class T>
void DumpTensor(const Tensor<T> &tensor, uint32_t desc, uint32_t count) {
  static const char *const kTypes[] = {"uint8",  "int8",  "uint16",  "int16",    "uint32", "int32",
                                       "uint64", "int64", "float16", "bfloat16", "float32"};
  static const char *const kSpaces[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C"};
  const T *values = belay::Reach("DumpTensor", tensor, count, false, PIPE_S);
  flockfile(stdout);
  std::printf("DumpTensor: desc=%u, addr=%llx, data_type=%s, position=%s\n[", desc,
              static_cast<unsigned long long>(tensor.Place().address), kTypes[belay::TypeOf<T>()],
              kSpaces[count ? tensor.Place().space : 0]);
  for (uint32_t i = 0; i < count; i++) {
    std::printf(belay::kIsFloat<T> ? "%s%Lg" : "%s%.0Lf", i ? ", " : "",
                static_cast<long double>(values[i]));
  }
  std::puts("]");
  funlockfile(stdout);
}

}  // namespace AscendC

#define ascendc_assert(condition, ...) \
  ((condition) ? static_cast<void>(0) : belay_ac_trap("the assertion `%s` fails", #condition))
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition, )
#ifndef ASSERT
#define ASSERT(condition) ascendc_assert(condition, )
#endif

#endif
