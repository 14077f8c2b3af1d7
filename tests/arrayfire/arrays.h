// What the C tests of ArrayFire's interface share.
#ifndef BELAY_TESTS_ARRAYFIRE_ARRAYS_H
#define BELAY_TESTS_ARRAYFIRE_ARRAYS_H

#include <arrayfire.h>

#include "base/check.h"

#define OK(call) assert_int_equal(call, AF_SUCCESS)

// The message must begin with the function's name, and hold `part`.
#define REFUSED(code, part, function, ...)                      \
  do {                                                          \
    assert_int_equal(function(__VA_ARGS__), code);              \
    char *message = NULL;                                       \
    af_get_last_error(&message, NULL);                          \
    assert_ptr_equal(strstr(message, #function ": "), message); \
    assert_contains(message, part);                             \
    af_free_host(message);                                      \
  } while (0)

// The numbers from 0, in column-major order.
static inline af_array numbers(dim_t rows, dim_t columns, af_dtype type) {
  af_array made = NULL;
  OK(af_iota(&made, 2, (const dim_t[]){rows, columns}, 0, NULL, type));
  return made;
}

static inline long total(af_array in) {
  double sum = 0;
  OK(af_sum_all(&sum, NULL, in));
  return (long)sum;
}

#endif
