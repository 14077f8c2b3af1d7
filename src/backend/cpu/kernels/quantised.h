// Weights of 8 or 4 bits, with a float32 scale for each block of BL_SCALE_BLOCK.
#ifndef BELAY_BACKEND_CPU_KERNELS_QUANTISED_H
#define BELAY_BACKEND_CPU_KERNELS_QUANTISED_H

#include "backend/cpu/kernels/matvec.h"

enum { BLOCK_VECTORS = BL_SCALE_BLOCK / LANES };

static void dot_i8(const bl_matvec *job) {
  const int64_t blocks = job->columns / BL_SCALE_BLOCK;
  for (int64_t first = 0; first < job->rows; first += GROUP) {
    const row_group group = group_at(job, first);
    T sums[GROUP] = {{0}};
    for (int64_t block = 0; block < blocks; block++) {
      const int64_t c = block * BL_SCALE_BLOCK;
      T x[BLOCK_VECTORS];
#pragma GCC unroll 8
      for (int v = 0; v < BLOCK_VECTORS; v++)
        x[v] = load((const element *)job->vector + c + v * LANES);
#pragma GCC unroll 4
      for (int r = 0; r < GROUP; r++) {
        fetch_ahead(&group, r, c, 1);
        T sum = load_as(BL_I8, group.rows[r], c) * x[0];
#pragma GCC unroll 8
        for (int v = 1; v < BLOCK_VECTORS; v++) {
          sum = multiply_add(load_as(BL_I8, group.rows[r], c + v * LANES), x[v], sum);
        }
        sums[r] = multiply_add(sum, K(group.scales[r][block]), sums[r]);
      }
    }
    store_group(job, first, sums);
  }
}

// A vector of 4-bit weights has 8 in each lane. They are masked where they lie instead of being
// spread over lanes, so the factors are rearranged to match: for each span, one vector for each
// place in a lane, divided by that place's value, and then one that undoes the bias of 8 which
// makes the weights unsigned.
enum { PLACES = 8, SPAN = PLACES * LANES, ARRANGED_SPAN = SPAN + LANES };
typedef uint32_t nibbles __attribute__((vector_size(VECTOR_BYTES)));

static void arrange_for_i4(char *out_bytes, const char *vector, int64_t count) {
  static const float PLACE_FACTORS[] = {1, 0x1p-4F, 0x1p-8F, 0x1p-12F};
  const element *x = (const element *)vector;
  element *out = (element *)out_bytes;
  for (int64_t begin = 0; begin < count; begin += SPAN, out += ARRANGED_SPAN) {
    if (begin + SPAN > count) memset(out, 0, ARRANGED_SPAN * SIZE);
    for (int64_t lane = 0; lane < BL_MIN(LANES, (count - begin) / PLACES); lane++) {
      float sum = 0;
      for (int place = 0; place < PLACES; place++) {
        const float value = x[begin + lane * PLACES + place];
        out[place * LANES + lane] = value * PLACE_FACTORS[place % 4];
        sum += value;
      }
      out[SPAN + lane] = -8 * sum;
    }
  }
}

ALWAYS_INLINE T dot_span(T packed, const element *arranged) {
  const nibbles biased = (nibbles)packed ^ 0x88888888U;
  T sums[2] = {load(arranged + SPAN), K(0)};
#pragma GCC unroll 8
  for (int place = 0; place < PLACES; place++) {
    const nibbles weights = (place < 4 ? biased : biased >> 16) & 0xFU << 4 * (place % 4);
    const T values = __builtin_convertvector((MASK)weights, T), x = load(arranged + place * LANES);
    sums[place / 4] = place == 4 ? values * x : multiply_add(values, x, sums[place / 4]);
  }
  return sums[0] + sums[1];
}

// Reads a whole vector of scales; their block is padded.
ALWAYS_INLINE T span_scales(const element *scales) {
  return pick_lanes(load(scales), lane_numbers() / (BL_SCALE_BLOCK / PLACES));
}

static void dot_i4(const bl_matvec *job) {
  const int64_t columns = job->columns;
  for (int64_t first = 0; first < job->rows; first += GROUP) {
    const row_group group = group_at(job, first);
    const element *x = (const element *)job->vector;
    T sums[GROUP] = {{0}};
    int64_t c = 0;
    for (; c + SPAN <= columns; c += SPAN, x += ARRANGED_SPAN) {
#pragma GCC unroll 4
      for (int r = 0; r < GROUP; r++) {
        fetch_ahead(&group, r, c >> 1, 1);
        sums[r] =
            multiply_add(dot_span(load(group.rows[r] + (c >> 1)), x),
                         span_scales(group.scales[r] + (uint64_t)c / BL_SCALE_BLOCK), sums[r]);
      }
    }
    const int64_t lanes = (columns - c) / PLACES;
#pragma GCC unroll 4
    for (int r = 0; r < GROUP; r++) {
      if (lanes == 0) break;
      const T packed = load_some((const element *)(group.rows[r] + c / 2), lanes, K(0));
      const T terms = dot_span(packed, x) * span_scales(group.scales[r] + c / BL_SCALE_BLOCK);
      sums[r] += SELECT(lane_numbers() < (mask_element)lanes, terms, K(0));
    }
    store_group(job, first, sums);
  }
}

static void unpack_i4(int8_t *restrict out, const char *restrict data, int64_t first,
                      int64_t stride, int64_t count) {
  int64_t done = 0;
  if (stride == 1 && first % 2 == 0) {
    const uint8_t *pairs = (const uint8_t *)data + first / 2;
    for (int64_t i = 0; i < count / 2; i++) {
      out[2 * i] = (int8_t)(((pairs[i] & 15) ^ 8) - 8);
      out[2 * i + 1] = (int8_t)((pairs[i] >> 4 ^ 8) - 8);
    }
    done = count - count % 2;
  }
  for (; done < count; done++) {
    const int64_t index = first + done * stride;
    out[done] = (int8_t)((((uint8_t)data[index / 2] >> 4 * (index % 2) & 15) ^ 8) - 8);
  }
}

static void dequantise(char *out_bytes, const char *weights, const char *scales, int64_t count) {
  element *out = (element *)out_bytes;
  const element *scale = (const element *)scales;
  int64_t c = 0;
  for (; c + BL_SCALE_BLOCK <= count; c += BL_SCALE_BLOCK, scale++) {
    const T factor = K(*scale);
#pragma GCC unroll 8
    for (int v = 0; v < BLOCK_VECTORS; v++) {
      store(out + c + v * LANES, load_as(BL_I8, weights, c + v * LANES) * factor);
    }
  }
  for (; c < count; c++) out[c] = (float)(int8_t)weights[c] * *scale;
}

#endif
