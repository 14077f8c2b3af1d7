// Matrix-vector products for a few queries that share their keys, so that each key or value is read
// and widened once for them all.
#ifndef BELAY_BACKEND_CPU_MICROKERNELS_SHARED_KEYS_H
#define BELAY_BACKEND_CPU_MICROKERNELS_SHARED_KEYS_H

#include "backend/cpu/microkernels/load.h"

// Keys that are scored at once, and vectors of each result that stay in registers.
enum { KEYS_AT_ONCE = 4, HELD_VECTORS = VECTOR_BYTES == 32 ? 2 : 4, KEYS_AHEAD = 16 };

ALWAYS_INLINE void fetch_later_key(const bl_shared_matvec *job, const char *from) {
  bl_fetch_ahead(from, KEYS_AHEAD * job->row_stride);
}

// Adds each lane to the one that is `distance` away: those of `a` end in the lower of the two, and
// those of `b` in the higher.
ALWAYS_INLINE T merge_lanes(T a, T b, mask_element distance) {
  const MASK is_higher = (lane_numbers() & distance) != 0;
  return SELECT(is_higher, b, a) + pick_lanes(SELECT(is_higher, a, b), lane_numbers() ^ distance);
}

// The first four lanes get the totals of the four vectors.
ALWAYS_INLINE T total_of_each(const T sums[KEYS_AT_ONCE]) {
  T totals = merge_lanes(merge_lanes(sums[0], sums[1], 1), merge_lanes(sums[2], sums[3], 1), 2);
#pragma GCC unroll 2
  for (int distance = KEYS_AT_ONCE; distance < LANES; distance *= 2) {
    totals += pick_lanes(totals, lane_numbers() ^ (mask_element)distance);
  }
  return totals;
}

// Past the end, the last row is repeated.
ALWAYS_INLINE void dot_shared(bl_dtype dtype, int count, bl_shared_matvec job) {
  for (int64_t first = 0; first < job.rows; first += KEYS_AT_ONCE) {
    const char *rows[KEYS_AT_ONCE];
    T sums[BL_MOST_SHARERS][KEYS_AT_ONCE] = {{{0}}};
#pragma GCC unroll 4
    for (int r = 0; r < KEYS_AT_ONCE; r++)
      rows[r] = job.matrix + BL_MIN(first + r, job.rows - 1) * job.row_stride;
    for (int64_t c = 0; c < job.columns; c += LANES) {
#pragma GCC unroll 4
      for (int r = 0; r < KEYS_AT_ONCE; r++) {
        fetch_later_key(&job, rows[r] + c * bl_dtype_size(dtype));
        const T key = load_as(dtype, rows[r], c);
#pragma GCC unroll 4
        for (int q = 0; q < count; q++)
          sums[q][r] = multiply_add(key, load(job.vectors[q] + c), sums[q][r]);
      }
    }
#pragma GCC unroll 4
    for (int q = 0; q < count; q++) store(job.outs[q] + first, total_of_each(sums[q]));
  }
}

// Adds to `held` vectors of each result, from `column` on.
ALWAYS_INLINE void add_shared_columns(bl_dtype dtype, int count, const bl_shared_matvec *job,
                                      int64_t column, int held) {
  T totals[BL_MOST_SHARERS][HELD_VECTORS] = {{{0}}};
  const char *row = job->matrix + column * bl_dtype_size(dtype);
  for (int64_t r = 0; r < job->rows; r++, row += job->row_stride) {
#pragma GCC unroll 4
    for (int v = 0; v < held; v++) {
      const int offset = v * LANES * bl_dtype_size(dtype);
      if (offset % BL_CACHE_LINE == 0) fetch_later_key(job, row + offset);
      const T value = load_as(dtype, row, v * LANES);
#pragma GCC unroll 4
      for (int q = 0; q < count; q++)
        totals[q][v] = multiply_add(value, K(job->vectors[q][r]), totals[q][v]);
    }
  }
#pragma GCC unroll 4
  for (int q = 0; q < count; q++) {
#pragma GCC unroll 4
    for (int v = 0; v < held; v++) {
      element *out = job->outs[q] + column + v * LANES;
      store(out, load(out) + totals[q][v]);
    }
  }
}

ALWAYS_INLINE void add_shared(bl_dtype dtype, int count, bl_shared_matvec job) {
  int64_t c = 0;
  for (; c + HELD_VECTORS * LANES <= job.columns; c += HELD_VECTORS * LANES)
    add_shared_columns(dtype, count, &job, c, HELD_VECTORS);
  for (; c < job.columns; c += LANES) add_shared_columns(dtype, count, &job, c, 1);
}

// A constant count lets the sums stay in registers.
#define SHARED_MICROKERNEL(name, suffix, dtype)              \
  static void name##_##suffix(const bl_shared_matvec *job) { \
    if (job->count == 2) name(dtype, 2, *job);               \
    if (job->count == 3) name(dtype, 3, *job);               \
    if (job->count == 4) name(dtype, 4, *job);               \
  }
#define SHARED_MICROKERNELS(suffix, dtype) \
  SHARED_MICROKERNEL(dot_shared, suffix, dtype) SHARED_MICROKERNEL(add_shared, suffix, dtype)

SHARED_MICROKERNELS(own, BL_F32)
SHARED_MICROKERNELS(f16, BL_F16)
SHARED_MICROKERNELS(bf16, BL_BF16)

#endif
