// Printing.
#ifndef AF_UTIL_H
#define AF_UTIL_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

inline void print(const char *title, const array &in, int precision = 4) {
  detail::check(af_print_array_gen(title, in.get(), precision));
}

inline size_t getSizeOf(dtype type) { return detail::get(af_get_size_of, type); }

// af_print(a) or af_print(a, precision), with the expression as the title. Programs may leave out
// the semicolon after it.
#define af_print(...) AF_DETAIL_PRINT(__VA_ARGS__, 4, unused);
#define AF_DETAIL_PRINT(expression, precision, ...) ::af::print(#expression, expression, precision)

}  // namespace af
#endif

#endif
