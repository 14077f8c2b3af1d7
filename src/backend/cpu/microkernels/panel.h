// The inner microkernel of a matrix product, and the packing of its vector side.
#ifndef BELAY_BACKEND_CPU_MICROKERNELS_PANEL_H
#define BELAY_BACKEND_CPU_MICROKERNELS_PANEL_H

#include "backend/cpu/microkernels.h"
#include "backend/cpu/microkernels/load.h"
#include "backend/cpu/microkernels/maths.h"

// The sums fill three quarters of the registers, of which x86 has 16 without AVX-512.
#if defined(__x86_64__) && VECTOR_BYTES < 64
enum { PANEL_VECTORS = 2 };
#else
enum { PANEL_VECTORS = 4 };
#endif
enum { PANEL_WIDTH = PANEL_VECTORS * LANES };

#define HAS_BF16_PANELS (T_IS_SINGLE && VECTOR_BYTES == 64)

// A lane holds one element, or else a pair of bfloat16 that follow each other in depth.
typedef struct {
  int per_lane;
  T (*add_products)(T x, T y, T sums);
} lane_format;

// K() is arithmetic, which would change a pair that looks like a signalling NaN.
ALWAYS_INLINE T repeat_bits(const element *address) {
  mask_element bits = 0;
  memcpy(&bits, address, sizeof bits);
  return (T)(bits + (MASK){0});
}

// Each sum is one chain in order of depth, so it does not matter how a product is divided.
ALWAYS_INLINE void multiply_vectors(lane_format format, const bl_panel_product *product, int first,
                                    int vectors, int height) {
  element *out = (element *)product->sums + first * LANES;
  const int64_t out_stride = product->sums_stride, depth = product->depth / format.per_lane;
  const int64_t row_bytes = product->row_stride * (SIZE / format.per_lane);
  const element *rows[BL_PANEL_ROWS];
  T sums[BL_PANEL_ROWS][PANEL_VECTORS];
#pragma GCC unroll 6
  for (int r = 0; r < height; r++) {
    rows[r] = (const element *)(product->scalars + BL_MIN(r, product->rows - 1) * row_bytes);
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
      sums[r][v] = product->accumulates ? load(out + r * out_stride + v * LANES) : K(0);
    }
  }

  element *results = (element *)product->results;
  const int64_t results_stride = product->results_stride;
  for (int64_t r = 0; results && r < product->rows; r++) {
#pragma GCC unroll 4
    for (int at = 0; at < vectors * LANES; at += BL_CACHE_LINE / SIZE) {
      __builtin_prefetch(results + r * results_stride + first * LANES + at, 1);
    }
  }

  const element *panel = (const element *)product->vectors + first * LANES;
  const int64_t panel_stride = product->vectors_stride, step = product->depth_stride;
  const char *ahead = product->ahead;
  const int64_t ahead_step = product->ahead_step * format.per_lane;
#pragma GCC unroll 2
  for (int64_t k = 0, at = 0; k < depth; k++, at += step, panel += panel_stride) {
    __builtin_prefetch(ahead, 0, 2);
    ahead += ahead_step;
    __builtin_prefetch((const char *)((uintptr_t)panel + 8 * panel_stride * SIZE));
    T columns[PANEL_VECTORS];
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) columns[v] = load(panel + v * LANES);
#pragma GCC unroll 6
    for (int r = 0; r < height; r++) {
      const T scalar = repeat_bits(rows[r] + at);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) {
        sums[r][v] = format.add_products(scalar, columns[v], sums[r][v]);
      }
    }
  }

  const int64_t columns = BL_MIN(product->columns - first * LANES, vectors * LANES);
  const bool is_whole = results && product->rows == height && columns == vectors * LANES;
  element *to = is_whole ? results + first * LANES : out;
  const int64_t to_stride = is_whole ? results_stride : out_stride;
#pragma GCC unroll 6
  for (int r = 0; r < height; r++) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) store(to + r * to_stride + v * LANES, sums[r][v]);
  }
  for (int64_t r = 0; results && !is_whole && r < product->rows; r++) {
    memcpy(results + r * results_stride + first * LANES, out + r * out_stride, columns * SIZE);
  }
}

ALWAYS_INLINE void multiply_any_panel(lane_format format, const bl_panel_product *product) {
  enum { FEWER_ROWS = 4 };  // still enough sums to hide the latency
  const int vectors = (int)BL_CEIL_DIV(product->columns, LANES);
  if (vectors == PANEL_VECTORS && product->rows <= FEWER_ROWS) {
    multiply_vectors(format, product, 0, PANEL_VECTORS, FEWER_ROWS);
  } else if (vectors == PANEL_VECTORS) {
    multiply_vectors(format, product, 0, PANEL_VECTORS, BL_PANEL_ROWS);
  } else {
    if (PANEL_VECTORS > 2 && vectors >= 2) multiply_vectors(format, product, 0, 2, BL_PANEL_ROWS);
    if (vectors % 2) multiply_vectors(format, product, vectors - 1, 1, BL_PANEL_ROWS);
  }
}

static inline T add_own_products(T x, T y, T sums) { return multiply_add(x, y, sums); }

static void multiply_panel(const bl_panel_product *product) {
  multiply_any_panel((lane_format){1, add_own_products}, product);
}

static void pack_panels(char *panels, int64_t panel_stride, const char *block, int64_t depth,
                        int64_t columns) {
  const element *row = (const element *)block;
  for (int64_t k = 0; k < depth; k++, row += columns) {
    element *out = (element *)panels + k * PANEL_WIDTH;
    int64_t c = 0;
    for (; c + PANEL_WIDTH <= columns; c += PANEL_WIDTH, out += panel_stride) {
#pragma GCC unroll 4
      for (int v = 0; v < PANEL_VECTORS; v++) store(out + v * LANES, load(row + c + v * LANES));
    }
    for (; c < columns; c += LANES, out += LANES) {
      store(out, c + LANES <= columns ? load(row + c) : load_some(row + c, columns - c, K(0)));
    }
  }
}

#if HAS_BF16_PANELS
#define NEEDS_BF16 __attribute__((target("avx512bf16")))

NEEDS_BF16 static inline T add_bf16_products(T x, T y, T sums) {
  return _mm512_dpbf16_ps(sums, (__m512bh)x, (__m512bh)y);
}

NEEDS_BF16 static void multiply_bf16_panel(const bl_panel_product *product) {
  multiply_any_panel((lane_format){2, add_bf16_products}, product);
}

static void pack_bf16_panels(char *panels, int64_t panel_stride, const char *block, int64_t depth,
                             int64_t columns) {
  for (int64_t k = 0; k < depth; k += 2) {
    for (int64_t c = 0; c < columns; c += LANES) {
      const int64_t count = BL_MIN(LANES, columns - c);
      const __m512i low = (__m512i)load_some_as(BL_BF16, block, k * columns + c, count);
      const __m512i high =
          (__m512i)(k + 1 < depth ? load_some_as(BL_BF16, block, (k + 1) * columns + c, count)
                                  : K(0));
      const int64_t row = c / PANEL_WIDTH * panel_stride + k * PANEL_WIDTH;
      store((element *)panels + row / 2 + c % PANEL_WIDTH, (T)(_mm512_srli_epi32(low, 16) | high));
    }
  }
}

// Doubling drops the sign, and 0 then wraps round to the greatest.
ALWAYS_INLINE __m512i lower_bits(__m512i least, __m512i bits) {
  return _mm512_min_epu16(least,
                          _mm512_sub_epi16(_mm512_add_epi16(bits, bits), _mm512_set1_epi16(2)));
}

#define NO_BITS _mm512_set1_epi16(-4)

ALWAYS_INLINE int exponent_of(__m512i least) {
  const __m512i low = least & _mm512_set1_epi32(UINT16_MAX), high = _mm512_srli_epi32(least, 16);
  return (int)((_mm512_reduce_min_epu32(_mm512_min_epu32(low, high)) + 2) >> 8) - 127;
}

// Lanes 0 to 7 get the totals of the eight vectors.
ALWAYS_INLINE __m256 total_each(const T sums[BL_NARROW_WIDTH]) {
  T twos[4], fours[2];
#pragma GCC unroll 4
  for (int i = 0; i < 4; i++) {
    twos[i] = _mm512_unpacklo_ps(sums[2 * i], sums[2 * i + 1]) +
              _mm512_unpackhi_ps(sums[2 * i], sums[2 * i + 1]);
  }
#pragma GCC unroll 2
  for (int i = 0; i < 2; i++) {
    fours[i] = _mm512_shuffle_ps(twos[2 * i], twos[2 * i + 1], 0x44) +
               _mm512_shuffle_ps(twos[2 * i], twos[2 * i + 1], 0xEE);
  }
  const T pairs_of_fours = _mm512_shuffle_f32x4(fours[0], fours[1], 0x88) +
                           _mm512_shuffle_f32x4(fours[0], fours[1], 0xDD);
  return _mm512_castps512_ps256(_mm512_shuffle_f32x4(pairs_of_fours, pairs_of_fours, 0x08) +
                                _mm512_shuffle_f32x4(pairs_of_fours, pairs_of_fours, 0x0D));
}

// The lanes lie along the depth, so none is idle however few the columns are.
NEEDS_BF16 static void multiply_narrow_panel(const bl_panel_product *product) {
  enum { HEIGHT = 3, ROWS_AHEAD = 2 * BL_PANEL_ROWS };
  const int64_t row_bytes = 2 * product->row_stride;
  __m512i least = NO_BITS;
  for (int64_t first = 0; first < product->rows; first += HEIGHT) {
    const char *rows[HEIGHT];
    T sums[HEIGHT][BL_NARROW_WIDTH] = {{{0}}};
#pragma GCC unroll 3
    for (int r = 0; r < HEIGHT; r++) {
      rows[r] = product->scalars + BL_MIN(first + r, product->rows - 1) * row_bytes;
    }
    const element *panel = (const element *)product->vectors;
    for (int64_t at = 0; at < 2 * product->depth; at += VECTOR_BYTES) {
      T values[HEIGHT];
#pragma GCC unroll 3
      for (int r = 0; r < HEIGHT; r++) {
        values[r] = load((const element *)(rows[r] + at));
        least = lower_bits(least, (__m512i)values[r]);
        __builtin_prefetch((const char *)((uintptr_t)rows[r] + at + ROWS_AHEAD * row_bytes), 0, 2);
      }
#pragma GCC unroll 8
      for (int c = 0; c < BL_NARROW_WIDTH; c++, panel += LANES) {
        T column = load(panel);
        __asm__("" : "+v"(column));  // otherwise each product loads it again
#pragma GCC unroll 3
        for (int r = 0; r < HEIGHT; r++)
          sums[r][c] = add_bf16_products(values[r], column, sums[r][c]);
      }
    }
#pragma GCC unroll 3
    for (int r = 0; r < HEIGHT; r++) {
      float *out = (float *)product->sums + (first + r) * product->sums_stride;
      __m256 totals = total_each(sums[r]);
      if (product->accumulates) totals += _mm256_loadu_ps(out);
      _mm256_storeu_ps(out, totals);
      if (!product->results || first + r >= product->rows) continue;
      memcpy((float *)product->results + (first + r) * product->results_stride, out,
             product->columns * SIZE);
    }
  }
  *product->least_exponent = BL_MIN(*product->least_exponent, exponent_of(least));
}

static void pack_narrow_panels(char *panels, int64_t panel_stride, const char *block, int64_t depth,
                               int64_t columns) {
  for (int64_t c = 0; c < BL_ROUND_UP(columns, BL_NARROW_WIDTH); c++) {
    uint16_t *out = (uint16_t *)panels + c / BL_NARROW_WIDTH * panel_stride +
                    c % BL_NARROW_WIDTH * BL_NARROW_DEPTH;
    for (int64_t k = 0; k < depth; k += BL_NARROW_DEPTH, out += BL_NARROW_WIDTH * BL_NARROW_DEPTH) {
      const uint16_t *values = (const uint16_t *)block + k * columns + BL_MIN(c, columns - 1);
      for (int i = 0; i < BL_NARROW_DEPTH; i++) out[i] = values[i * columns];
    }
  }
}

static int least_bf16_exponent(const char *block, int64_t rows, int64_t row_stride, int64_t count) {
  __m512i even = NO_BITS, odd = even;
  for (int64_t row = 0; row < rows; row++) {
    const uint16_t *values = (const uint16_t *)block + row * row_stride;
    int64_t i = 0;
    for (; i + 4 * LANES <= count; i += 4 * LANES) {
      even = lower_bits(even, _mm512_loadu_si512(values + i));
      odd = lower_bits(odd, _mm512_loadu_si512(values + i + 2 * LANES));
    }
    for (; i < count; i += 2 * LANES) {
      const __mmask32 present = _bzhi_u32(UINT32_MAX, BL_MIN(count - i, 2 * LANES));
      even = lower_bits(even, _mm512_maskz_loadu_epi16(present, values + i));
    }
  }
  return exponent_of(_mm512_min_epu16(even, odd));
}
#endif

#endif
