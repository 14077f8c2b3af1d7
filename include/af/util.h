// Printing.
#ifndef AF_UTIL_H
#define AF_UTIL_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"
#include "af/device.h"

namespace af {

inline void print(const char *title, const array &in, int precision = 4) {
  detail::check(af_print_array_gen(title, in.get(), precision));
}

// The text is to be freed with freeHost.
inline const char *toString(const char *title, const array &in, int precision = 4,
                            bool by_rows = true) {
  return detail::get(af_array_to_string, title, in.get(), precision, by_rows);
}
inline void toString(char **text, const char *title, const array &in, int precision = 4,
                     bool by_rows = true) {
  detail::check(af_array_to_string(text, title, in.get(), precision, by_rows));
}

// af_print(a) or af_print(a, precision), with the expression as the title. Programs may leave out
// the semicolon after it.
#define af_print(...) AF_DETAIL_PRINT(__VA_ARGS__, 4, unused);
#define AF_DETAIL_PRINT(expression, precision, ...) ::af::print(#expression, expression, precision)

}  // namespace af
#endif

#endif
