// What the C++ test programs share. Each prints its failures, and exits with 1 if it had any.
#ifndef BELAY_TESTS_ARRAYFIRE_CHECK_HPP
#define BELAY_TESTS_ARRAYFIRE_CHECK_HPP

#include <arrayfire.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

static int failures = 0;

#define CHECK(...) \
  ((__VA_ARGS__) ? 0 : (failures++, std::printf("line %d: %s\n", __LINE__, #__VA_ARGS__)))

// Whether the statement throws this code, with a message that holds `part`.
#define THROWS(code, part, ...)                                        \
  [&] {                                                                \
    try {                                                              \
      __VA_ARGS__;                                                     \
    } catch (const af::exception &error) {                             \
      return error.err() == (code) && std::strstr(error.what(), part); \
    }                                                                  \
    return false;                                                      \
  }()

// Returns the exit status for an exception that nothing expected.
inline int report(const std::exception &error) {
  std::puts(error.what());
  return 1;
}

inline std::vector<float> values(const af::array &in) {
  std::vector<float> all(in.elements());
  in.as(f32).host(all.data());
  return all;
}

// `wanted` is column-major. NaN equals NaN.
inline bool holds(const af::array &in, const af::dim4 &dims, const std::vector<float> &wanted) {
  const auto same = [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  const std::vector<float> all = values(in);
  return in.dims() == dims && all.size() == wanted.size() &&
         std::equal(all.begin(), all.end(), wanted.begin(), same);
}

#endif
