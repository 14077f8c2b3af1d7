// Reductions, searches for an extreme, and running sums, along the rows or columns of a block.
#ifndef BELAY_BACKEND_CPU_KERNELS_FOLD_H
#define BELAY_BACKEND_CPU_KERNELS_FOLD_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/kernels/maths.h"

ALWAYS_INLINE T combine(bl_combiner combiner, T x, T y) {
  if (combiner == BL_SUM) return x + y;
  if (combiner == BL_PRODUCT) return x * y;
  return combiner == BL_MAXIMUM ? m_max(x, y) : m_min(x, y);
}

// Leaves the result in every lane.
ALWAYS_INLINE T combine_lanes(bl_combiner combiner, T x) {
#pragma GCC unroll 6
  for (int distance = LANES / 2; distance > 0; distance /= 2) {
    x = combine(combiner, x, pick_lanes(x, lane_numbers() ^ (mask_element)distance));
  }
  return x;
}

// Four chains hide the latency of each step.
ALWAYS_INLINE T combine_row(bl_combiner combiner, const element *row, int64_t count) {
  const T neutral = combiner == BL_SUM ? K(0) : combiner == BL_PRODUCT ? K(1) : K(row[0]);
  T total = count % LANES ? load_tail(row, count, neutral) : neutral;
  int64_t i = 0;
  if (count >= 4 * LANES) {
    T chains[4] = {total, neutral, neutral, neutral};
    for (; i + 4 * LANES <= count; i += 4 * LANES) {
#pragma GCC unroll 4
      for (int j = 0; j < 4; j++)
        chains[j] = combine(combiner, chains[j], load(row + i + j * LANES));
    }
    total = combine(combiner, combine(combiner, chains[0], chains[1]),
                    combine(combiner, chains[2], chains[3]));
  }
  for (; i + LANES <= count; i += LANES) total = combine(combiner, total, load(row + i));
  return combine_lanes(combiner, total);
}

ALWAYS_INLINE void reduce_rows(bl_combiner combiner, const bl_fold *fold) {
  const element *row = (const element *)fold->values;
  element *totals = (element *)fold->totals;
  const int64_t rows = fold->rows, columns = fold->columns;
  for (int64_t r = 0; r < rows; r++, row += columns) {
    totals[r] = combine(combiner, K(totals[r]), combine_row(combiner, row, columns))[0];
  }
}

ALWAYS_INLINE void reduce_columns(bl_combiner combiner, const bl_fold *fold) {
  const int64_t columns = fold->columns;
  const element *row = (const element *)fold->values;
  const element *end = row + fold->rows * columns;
  element *totals = (element *)fold->totals;
  for (; row < end; row += columns) {
    int64_t c = 0;
#pragma GCC unroll 2
    for (; c + LANES <= columns; c += LANES) {
      store(totals + c, combine(combiner, load(totals + c), load(row + c)));
    }
    if (c == columns) continue;
    // Running into the next row only spoils the padding of the totals.
    const T rest = row + c + LANES <= end ? load(row + c) : load_some(row + c, columns - c, K(0));
    store(totals + c, combine(combiner, load(totals + c), rest));
  }
}

ALWAYS_INLINE bool is_nan(ELEMENT x) {
#if T_IS_FLOAT
  return isnan(x);
#else
  (void)x;
  return false;
#endif
}

ALWAYS_INLINE bool beats(bl_combiner combiner, ELEMENT x, ELEMENT best) {
  return (combiner == BL_MAXIMUM ? x > best : x < best) | (is_nan(x) & !is_nan(best));
}

// Where the row first holds `wanted`, which it does.
static inline int64_t find(const element *row, int64_t count, ELEMENT wanted) {
  int64_t i = 0;
  if (is_nan(wanted)) {
    while (i < count - 1 && !is_nan(row[i])) i++;
    return i;
  }
  while (i + LANES < count && !any_lane((MASK)(load(row + i) == K(wanted)))) i += LANES;
  while (i < count - 1 && row[i] != wanted) i++;
  return i;
}

ALWAYS_INLINE void locate_rows(bl_combiner combiner, const bl_fold *fold) {
  const element *row = (const element *)fold->values;
  element *best = (element *)fold->totals;
  for (int64_t r = 0; r < fold->rows; r++, row += fold->columns) {
    const ELEMENT extreme = combine_row(combiner, row, fold->columns)[0];
    if (fold->first > 0 && !beats(combiner, extreme, best[r])) continue;
    const int64_t column = find(row, fold->columns, extreme);
    best[r] = row[column];
    fold->positions[r] = fold->first + column;
  }
}

ALWAYS_INLINE void locate_columns(bl_combiner combiner, const bl_fold *fold) {
  const int64_t columns = fold->columns;
  element *restrict best = (element *)fold->totals;
  int64_t *restrict positions = fold->positions;
  for (int64_t r = 0; r < fold->rows; r++) {
    const element *restrict row = (const element *)fold->values + r * columns;
    const int64_t position = fold->first + r;
    if (position == 0) {
      memcpy(best, row, columns * SIZE);
      memset(positions, 0, columns * sizeof *positions);
      continue;
    }
    for (int64_t c = 0; c < columns; c++) {
      const bool wins = beats(combiner, row[c], best[c]);
      best[c] = wins ? row[c] : best[c];
      positions[c] = wins ? position : positions[c];
    }
  }
}

static void scan_rows(const bl_fold *fold) {
  const element *values = (const element *)fold->values;
  element *sums = (element *)fold->sums, *totals = (element *)fold->totals;
  const int64_t columns = fold->columns;
  for (int64_t r = 0; r < fold->rows; r++, values += columns, sums += columns) {
    ELEMENT total = totals[r];
    for (int64_t c = 0; c < columns; c++) sums[c] = total = (ELEMENT)(total + values[c]);
    totals[r] = total;
  }
}

static void scan_columns(const bl_fold *fold) {
  const element *values = (const element *)fold->values;
  element *sums = (element *)fold->sums, *totals = (element *)fold->totals;
  const int64_t columns = fold->columns;
  for (int64_t r = 0; r < fold->rows; r++, values += columns, sums += columns) {
    for (int64_t c = 0; c < columns; c++) sums[c] = totals[c] = (ELEMENT)(totals[c] + values[c]);
  }
}

#define SPECIALISE(loop, combiner) \
  static void loop##_##combiner(const bl_fold *fold) { loop(combiner, fold); }
#define SPECIALISE_ALL(direction)            \
  SPECIALISE(reduce_##direction, BL_SUM)     \
  SPECIALISE(reduce_##direction, BL_PRODUCT) \
  SPECIALISE(reduce_##direction, BL_MAXIMUM) \
  SPECIALISE(reduce_##direction, BL_MINIMUM) \
  SPECIALISE(locate_##direction, BL_MAXIMUM) \
  SPECIALISE(locate_##direction, BL_MINIMUM)
SPECIALISE_ALL(rows)
SPECIALISE_ALL(columns)

#define FOLD_KERNELS(direction)                                                   \
  {                                                                               \
    .reduce = {reduce_##direction##_BL_SUM, reduce_##direction##_BL_PRODUCT,      \
               reduce_##direction##_BL_MAXIMUM, reduce_##direction##_BL_MINIMUM}, \
    .locate = {[BL_MAXIMUM] = locate_##direction##_BL_MAXIMUM,                    \
               [BL_MINIMUM] = locate_##direction##_BL_MINIMUM},                   \
    .scan = scan_##direction,                                                     \
  }

#endif
