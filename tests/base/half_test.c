#include "base/half.h"

#include <math.h>

#include "base/check.h"

typedef struct {
  int fraction_bits, bias;
  uint16_t infinity;
  float (*widen)(uint16_t);
  uint16_t (*narrow)(float);
} format;

static const format FORMATS[] = {
    {10, 15, 0x7C00, bl_f16_to_float, bl_f16_from_float},
    {7, 127, 0x7F80, bl_bf16_to_float, bl_bf16_from_float},
};

// From IEEE 754's definition. Infinity's code gives the power of two that rounding treats it as.
static double value_of(const format *f, int code) {
  const int exponent = code >> f->fraction_bits, one = 1 << f->fraction_bits;
  const int significand = code % one + (exponent ? one : 0);
  return ldexp(significand, (exponent ? exponent : 1) - f->bias - f->fraction_bits);
}

TEST(every_finite_value_converts_exactly) {
  for (const format *f = FORMATS; f < FORMATS + 2; f++) {
    for (uint16_t code = 0; code < f->infinity; code++) {
      const float value = (float)value_of(f, code);
      assert_int_equal(bl_float_bits(f->widen(code)), bl_float_bits(value));
      assert_int_equal(bl_float_bits(f->widen(code | 0x8000)), bl_float_bits(-value));
      assert_int_equal(f->narrow(value), code);
      assert_int_equal(f->narrow(-value), code | 0x8000);
    }
  }
}

TEST(every_midpoint_rounds_to_even) {
  for (const format *f = FORMATS; f < FORMATS + 2; f++) {
    for (int code = 0; code < f->infinity; code++) {
      const float middle = (float)((value_of(f, code) + value_of(f, code + 1)) / 2);
      assert_int_equal(f->narrow(middle), code + code % 2);
      assert_int_equal(f->narrow(nextafterf(middle, 0)), code);
      assert_int_equal(f->narrow(nextafterf(middle, INFINITY)), code + 1);
    }
  }
}

TEST(infinities_and_nans_survive) {
  for (const format *f = FORMATS; f < FORMATS + 2; f++) {
    assert_int_equal(f->narrow(INFINITY), f->infinity);
    assert_true(f->widen(f->infinity | 0x8000) == -INFINITY);
    assert_true(isnan(f->widen(f->infinity + 1)));
    assert_true(isnan(f->widen(f->narrow(bl_float_from_bits(0x7F800001)))));
    assert_true(isnan(f->widen(f->narrow(bl_float_from_bits(0xFFFFFFFF)))));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_finite_value_converts_exactly),
      cmocka_unit_test(every_midpoint_rounds_to_even),
      cmocka_unit_test(infinities_and_nans_survive),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
