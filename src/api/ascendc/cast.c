// Conversions, with the hardware's rounding modes. Integers saturate, and a NaN becomes 0.
#include <math.h>
#include <string.h>

#include "api/ascendc/repeats.h"

typedef struct {
  belay_ac_type to, from;
  belay_ac_rounding rounding;
} conversion;

static bool is_float(belay_ac_type type) { return bl_dtype_is_float(bl_ac_dtype(type)); }

static double whole(double value, belay_ac_rounding rounding) {
  switch (rounding) {
    case BELAY_AC_ROUND_DOWN:
      return floor(value);
    case BELAY_AC_ROUND_UP:
      return ceil(value);
    case BELAY_AC_ROUND_AWAY:
      return round(value);
    case BELAY_AC_ROUND_TO_ZERO:
      return trunc(value);
    case BELAY_AC_ROUND_ODD:
      return fmod(floor(value), 2) != 0 ? floor(value) : ceil(value);
    default:
      return rint(value);
  }
}

// The value of `type` that `value` rounds to.
static float representable(double value, belay_ac_type type, belay_ac_rounding rounding) {
  if (!isfinite(value) || value == 0) return (float)value;
  const int precision = type == BELAY_AC_F16 ? 11 : type == BELAY_AC_BF16 ? 8 : 24;
  const int top_exponent = type == BELAY_AC_F16 ? 15 : 127;
  const int last_place = BL_MAX(ilogb(value), 1 - top_exponent) - precision + 1;
  const double result = ldexp(whole(ldexp(value, -last_place), rounding), last_place);
  const double largest = ldexp(2 - ldexp(1, 1 - precision), top_exponent);
  if (fabs(result) <= largest) return (float)result;
  const bool stays_finite = rounding == BELAY_AC_ROUND_TO_ZERO || rounding == BELAY_AC_ROUND_ODD ||
                            rounding == (value > 0 ? BELAY_AC_ROUND_DOWN : BELAY_AC_ROUND_UP);
  return (float)copysign(stays_finite ? largest : INFINITY, value);
}

static void store_integer(belay_ac_type type, char *out, int64_t index, double value) {
  const int bits = bl_ac_bits(type);
  const bool is_unsigned = bl_dtype_is_unsigned(bl_ac_dtype(type));
  const uint64_t highest = UINT64_MAX >> (64 - bits + !is_unsigned);
  const double lowest = is_unsigned ? 0 : -(double)highest - 1;
  const uint64_t word = isnan(value)               ? 0
                        : value >= (double)highest ? highest
                        : value < 0                ? (uint64_t)(int64_t)fmax(value, lowest)
                                                   : (uint64_t)value;
  if (type != BELAY_AC_I4) {
    memcpy(out + index * bits / 8, &word, bits / 8);
  } else {
    out[index / 2] = (char)(index % 2 ? (out[index / 2] & 15) | word << 4 : word & 15);
  }
}

// `count` is at most a repeat's, and the operands do not overlap.
static void convert(const conversion *how, char *out, const char *in, int count) {
  const bool is_nearest = how->rounding <= BELAY_AC_ROUND_EVEN;
  const bool to_whole = how->to == how->from && how->rounding != BELAY_AC_ROUND_NONE;
  float values[BL_AC_MOST_LANES];
  if (!is_float(how->to)) {
    for (int i = 0; i < count; i++) {
      store_integer(how->to, out, i, whole(bl_ac_element(how->from, in, i), how->rounding));
    }
    return;
  }
  if (is_float(how->from) && !to_whole && (is_nearest || how->to == BELAY_AC_F32)) {
    bl_ac_widen(how->from, values, in, count);
  } else {
    const bool is_exact = bl_ac_bits(how->from) <= 8;
    for (int i = 0; i < count; i++) {
      const double value = bl_ac_element(how->from, in, i);
      values[i] = to_whole   ? (float)whole(value, how->rounding)
                  : is_exact ? (float)value
                             : representable(value, how->to, how->rounding);
    }
  }
  bl_ac_narrow(how->to, out, values, count);
}

static void convert_dense(const conversion *how, const bl_ac_repeats *repeats,
                          const belay_ac_operand operands[2]) {
  const char *in = bl_ac_reach_all(repeats, &operands[1], BL_AC_READ);
  char *out = bl_ac_reach_all(repeats, &operands[0], BL_AC_WRITE);
  const int in_bits = bl_ac_bits(how->from), out_bits = bl_ac_bits(how->to);
  for (int64_t done = 0; done < repeats->elements; done += repeats->lanes) {
    const int count = (int)BL_MIN(repeats->lanes, repeats->elements - done);
    bl_ac_register result;
    convert(how, result.bytes, in + done * in_bits / 8, count);
    memcpy(out + done * out_bits / 8, result.bytes, BL_CEIL_DIV(count * out_bits, 8));
  }
}

void belay_ac_cast(const belay_ac_operand operands[2], int32_t rounding,
                   const belay_ac_extent *extent) {
  const conversion how = {operands[0].type, operands[1].type, rounding};
  bl_ac_repeats repeats;
  if (!bl_ac_repeats_open(&repeats, "Cast", operands, 2, extent)) return;
  if (repeats.is_dense) {
    convert_dense(&how, &repeats, operands);
    return;
  }
  for (int64_t repeat = 0; repeat < repeats.count; repeat++) {
    bl_ac_register in, out;
    bl_ac_move_repeat(&repeats, &operands[1], repeat, &in, BL_AC_READ);
    convert(&how, out.bytes, in.bytes, repeats.lanes);
    bl_ac_move_repeat(&repeats, &operands[0], repeat, &out, BL_AC_WRITE);
  }
}
