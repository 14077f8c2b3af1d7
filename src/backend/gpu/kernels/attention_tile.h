// What attention shares with its gradient. A group takes some rows of the scores through the
// columns a tile at a time, and no score ever leaves the group. For each tile it multiplies
//
//   scores = SCORE_ROWS SCORE_COLUMNS'     and then     result += weights WEIGHTED
//
// The rows are queries and the columns keys, but the other way round for a key's gradient. The
// threads form a square. Each has UNROLL rows, a column in every SIDE, and four features in each of
// SLICES slices of the result. A result with more features than that takes several groups.
#ifndef BELAY_BACKEND_GPU_KERNELS_ATTENTION_TILE_H
#define BELAY_BACKEND_GPU_KERNELS_ATTENTION_TILE_H

#include "backend/gpu/kernels/attention_place.h"

enum {
  // Both factors of the scores pass through local memory this many features at a time.
  DEPTH = 32,
  DEPTH_FOURS = DEPTH / 4,
  PASS = GPU_GROUP / DEPTH_FOURS,  // the rows of that which the threads fetch at once
  ROW_PASSES = (ROWS + PASS - 1) / PASS,
  COLUMN_PASSES = COLUMNS / PASS,
};

typedef struct __attribute__((aligned(16))) {
  T of[4];
} four;

// Within OpenCL's least local memory, 32 KiB. The spare fours spread rows over the banks.
typedef struct {
  union {
    four factors[ROWS + COLUMNS][DEPTH_FOURS + 1];
    four weights[ROWS][COLUMNS / 4 + 1];
  } turn;
  four weighted[SIDE][SIDE * SLICES];
  four exchanged[ROWS][SIDE / 4];
  int latest_seen;  // the first column of the latest tile that is not all hidden
} local_memory;

#define DOWN (THREAD / SIDE)
#define ACROSS (THREAD % SIDE)

typedef struct {
  T of[UNROLL][4];
} scores;

typedef struct {
  T of[UNROLL][4 * SLICES];
} results;

// Four features are fetched well before they are unpacked, so that other work hides the wait.
// Those from `end` on are 0.
INLINE uint4 fetch(const gpu_call *call, int operand, int64_t origin, int column, int feature,
                   int end) {
  uint4 words = {0, 0, 0, 0};
  if (feature >= end) return words;
  if (HAS_VECTORS(operand)) {
    const int size = bits_in(DTYPE(operand)) / 8;
    GLOBAL const char *from =
        call->data[operand] + (offset_of(call, operand, origin, column, 0) + feature) * size;
    if (size == 4) return *(GLOBAL const uint4 *)from;
    const uint2 halves = *(GLOBAL const uint2 *)from;
    words.x = halves.x, words.y = halves.y;
    return words;
  }
  uint32_t bits[4] = {0, 0, 0, 0};
  UNROLLED_IF_KNOWN for (int e = 0; e < 4; e++) {
    if (feature + e < end) bits[e] = to_bits(read(call, operand, origin, column, feature + e));
  }
  words.x = bits[0], words.y = bits[1], words.z = bits[2], words.w = bits[3];
  return words;
}

INLINE four unpack(const gpu_call *call, int operand, uint4 fetched) {
  const uint32_t words[4] = {fetched.x, fetched.y, fetched.z, fetched.w};
  const bool has_halves = HAS_VECTORS(operand) && DTYPE(operand) != BL_F32;
  four unpacked;
  EACH(e, 4) {
    unpacked.of[e] = has_halves
                         ? decode_single(words[e / 2] >> 16 * (e % 2) & 0xFFFF, DTYPE(operand))
                         : from_bits(words[e]);
  }
  return unpacked;
}

// The tile from `first_column` of the product of operand `left` and the next. Each round fetches
// some features while it multiplies those before.
INLINE scores multiply(const gpu_call *call, LOCAL local_memory *shared, const tile *at, int left,
                       int first_column, int depth) {
  const int right = left + 1, line = THREAD / DEPTH_FOURS, place = THREAD % DEPTH_FOURS;
  int64_t origins[ROW_PASSES];
  EACH(p, ROW_PASSES) origins[p] = start_of_row(call, at, line + p * PASS).of[left];
  scores sums;
  EACH(i, UNROLL) EACH(j, 4) sums.of[i][j] = K(0);
  _Pragma("unroll 1") for (int next = 0; next < depth + DEPTH; next += DEPTH) {
    uint4 rows[ROW_PASSES], columns[COLUMN_PASSES];
    EACH(p, ROW_PASSES)
    rows[p] = fetch(call, left, origins[p], 0, next + 4 * place, line < ROWS ? depth : 0);
    EACH(p, COLUMN_PASSES) {
      const int column = first_column + line + p * PASS;
      columns[p] = fetch(call, right, origin_for(call, at, right, column), column, next + 4 * place,
                         column < at->end ? depth : 0);
    }
    if (next > 0 && has_row(call, at, DOWN * UNROLL)) {
      UNROLLED_ON_CUDA for (int d = 0; d < DEPTH_FOURS; d++) {
        four x[UNROLL], y[4];
        EACH(i, UNROLL) x[i] = shared->turn.factors[DOWN * UNROLL + i][d];
        EACH(j, 4) y[j] = shared->turn.factors[ROWS + ACROSS + j * SIDE][d];
        EACH(e, 4)
        EACH(i, UNROLL)
        EACH(j, 4) sums.of[i][j] = multiply_add(x[i].of[e], y[j].of[e], sums.of[i][j]);
      }
    }
    BARRIER();
    EACH(p, ROW_PASSES) {
      if (line < ROWS) shared->turn.factors[line + p * PASS][place] = unpack(call, left, rows[p]);
    }
    EACH(p, COLUMN_PASSES)
    shared->turn.factors[ROWS + line + p * PASS][place] = unpack(call, right, columns[p]);
    BARRIER();
  }
  return sums;
}

// Adds the weights of `count` columns times those rows of WEIGHTED, in rounds as above.
INLINE void add_weighted(const gpu_call *call, LOCAL local_memory *shared, const tile *at,
                         int first_column, int count, const scores *weights, results *totals) {
  EACH(i, UNROLL) EACH(j, 4) {
    shared->turn.weights[DOWN * UNROLL + i][ACROSS / 4 + j * (SIDE / 4)].of[ACROSS % 4] =
        weights->of[i][j];
  }
  _Pragma("unroll 1") for (int next = 0; next < count + SIDE; next += SIDE) {
    uint4 fetched[SLICES];
    const int column = first_column + next + DOWN;
    const int64_t origin = origin_for(call, at, GPU_WEIGHTED, column);
    EACH(s, SLICES) {
      fetched[s] =
          fetch(call, GPU_WEIGHTED, origin, column, at->first_feature + s * COLUMNS + 4 * ACROSS,
                next + DOWN < count ? OWN_ARGUMENT(features) : 0);
    }
    if (next > 0 && has_row(call, at, DOWN * UNROLL)) {
      UNROLLED_ON_CUDA for (int c = 0; c < SIDE / 4; c++) {
        four x[UNROLL];
        EACH(i, UNROLL) x[i] = shared->turn.weights[DOWN * UNROLL + i][(next - SIDE) / 4 + c];
        EACH(e, 4) EACH(s, SLICES) {
          const four y = shared->weighted[4 * c + e][s * SIDE + ACROSS];
          EACH(i, UNROLL)
          EACH(f, 4)
          totals->of[i][4 * s + f] = multiply_add(x[i].of[e], y.of[f], totals->of[i][4 * s + f]);
        }
      }
    }
    BARRIER();
    EACH(s, SLICES)
    shared->weighted[DOWN][s * SIDE + ACROSS] = unpack(call, GPU_WEIGHTED, fetched[s]);
    BARRIER();
  }
}

INLINE void begin_tiles(LOCAL local_memory *shared, results *totals) {
  EACH(i, UNROLL) EACH(f, 4 * SLICES) totals->of[i][f] = K(0);
  if (THREAD == 0) shared->latest_seen = -1;
  BARRIER();
}

// Hidden scores are minus infinity, even if they would be NaN. Returns how many columns there are
// to weigh: none, with no product made, if all are hidden.
INLINE int score(const gpu_call *call, LOCAL local_memory *shared, const tile *at,
                 const offsets *rows, int first_column, scores *out_scores) {
  scores biases;
  bool sees = false;
  EACH(i, UNROLL) UNROLLED_IF_KNOWN for (int j = 0; j < 4; j++) {
    const int column = first_column + ACROSS + j * SIDE;
    const int distance = column - (int)rows[i].of[GPU_ROW_NUMBERS];
    T bias = K(-INFINITY);
    if (column < at->end && distance >= at->lowest && distance <= at->highest &&
        read(call, GPU_MASK, rows[i].of[GPU_MASK], column, 0) == K(0)) {
      bias = read(call, GPU_BIAS, rows[i].of[GPU_BIAS], column, 0);
    }
    biases.of[i][j] = bias;
    sees |= bias != K(-INFINITY);
  }
  if (sees) shared->latest_seen = first_column;
  BARRIER();
  const bool is_seen = shared->latest_seen == first_column;
  *out_scores = multiply(call, shared, at, GPU_SCORE_ROWS, first_column,
                         is_seen ? OWN_ARGUMENT(score_depth) : 0);
  EACH(i, UNROLL) EACH(j, 4) {
    const T bias = biases.of[i][j];
    out_scores->of[i][j] =
        bias == K(-INFINITY) ? bias : out_scores->of[i][j] * OWN_ARGUMENT(scale) + bias;
  }
  return is_seen ? LESSER(at->end - first_column, COLUMNS) : 0;
}

// 1 where dropout leaves a weight, and otherwise 0.
INLINE T kept_at(const gpu_call *call, const tile *at, const offsets *row, int column) {
  if (ACCESS(GPU_KEPT) == GPU_ABSENT) return K(1);
  return read(call, GPU_KEPT, row->of[GPU_KEPT], LESSER(column, at->end - 1), 0);
}

// A result in parts has the parts for its columns. If it `adds`, it keeps what it held.
INLINE void write_row(const gpu_call *call, const tile *at, const offsets *row, const T *totals,
                      T factor, bool adds) {
  UNROLLED_IF_KNOWN for (int f = 0; f < 4 * SLICES; f++) {
    const int feature = at->first_feature + f / 4 * COLUMNS + 4 * ACROSS + f % 4;
    if (feature >= OWN_ARGUMENT(features)) continue;
    T result = totals[f] * factor;
    if (adds) result += read(call, GPU_RESULT, row->of[GPU_RESULT], at->part, feature);
    store(call, GPU_RESULT, offset_of(call, GPU_RESULT, row->of[GPU_RESULT], at->part, feature),
          result_for(call, GPU_RESULT, result));
  }
}

#endif
