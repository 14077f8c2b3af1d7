// Scalar conversions of the two 16-bit float formats, which are stored as uint16_t.
// Narrowing rounds to nearest even, and a NaN stays a NaN. They are branch-free, so loops over
// them vectorise.
#ifndef BELAY_BASE_HALF_H
#define BELAY_BASE_HALF_H

#include <stdint.h>

// Unions rather than memcpy, as GPUs compile this file too.
typedef union {
  float value;
  uint32_t bits;
} bl_float_word;

static inline uint32_t bl_float_bits(float value) {
  bl_float_word word;
  word.value = value;
  return word.bits;
}

static inline float bl_float_from_bits(uint32_t bits) {
  bl_float_word word;
  word.bits = bits;
  return word.value;
}

static inline float bl_f16_to_float(uint16_t narrow) {
  const uint32_t sign = (uint32_t)(narrow & 0x8000) << 16;
  const int32_t magnitude = narrow & 0x7FFF;
  const uint32_t rebias = magnitude >= 0x7C00 ? 224U << 23 : 112U << 23;
  const uint32_t normal = ((uint32_t)magnitude << 13) + rebias;
  const uint32_t subnormal = bl_float_bits((float)magnitude * 0x1p-24F);
  return bl_float_from_bits(sign | (magnitude < 0x400 ? subnormal : normal));
}

static inline uint16_t bl_f16_from_float(float value) {
  const uint32_t bits = bl_float_bits(value);
  const uint32_t magnitude = bits & 0x7FFFFFFF;
  const uint32_t normal = (magnitude - (112U << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
  // Beside 0.5 a float's last place is 2^-24, so the addition itself does the rounding.
  const uint32_t subnormal = bl_float_bits(bl_float_from_bits(magnitude) + 0.5F) - (126U << 23);
  uint32_t narrow = magnitude < 113U << 23 ? subnormal : normal;
  narrow = magnitude >= 143U << 23 ? 0x7C00 : narrow;
  narrow = magnitude > 0x7F800000 ? 0x7E00 : narrow;
  return (uint16_t)(narrow | (bits >> 16 & 0x8000));
}

static inline float bl_bf16_to_float(uint16_t narrow) {
  return bl_float_from_bits((uint32_t)narrow << 16);
}

static inline uint16_t bl_bf16_from_float(float value) {
  const uint32_t bits = bl_float_bits(value);
  const uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
  return (uint16_t)((value != value ? 0x7FC00000 : rounded) >> 16);
}

#endif
