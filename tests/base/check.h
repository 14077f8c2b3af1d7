// cmocka, with the headers that it needs first.
#ifndef BELAY_TESTS_CHECK_H
#define BELAY_TESTS_CHECK_H

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
// clang-format on

#include <string.h>

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part)                                           \
  do {                                                                        \
    const char *whole = (text);                                               \
    if (!whole || !strstr(whole, part)) {                                     \
      fail_msg("'%s' does not contain '%s'", whole ? whole : "(null)", part); \
    }                                                                         \
  } while (0)

#endif
