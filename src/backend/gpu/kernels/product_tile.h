// One tile of a matrix product, which a group of threads makes together.
#ifndef BELAY_BACKEND_GPU_KERNELS_PRODUCT_TILE_H
#define BELAY_BACKEND_GPU_KERNELS_PRODUCT_TILE_H

#include "backend/gpu/kernels/maths.h"
#include "backend/gpu/kernels/operand.h"

enum { OUT, A, B, ADDEND };
enum { ROWS, COLUMNS, DEPTHS };
enum { TILE = GPU_PRODUCT_TILE, DEPTH = 16, SIDE = 16, SHARE = TILE / SIDE };

// Summing this many terms apart from the total keeps the rounding error of a deep product small.
enum { BLOCK = 16 * DEPTH };

typedef struct {
  T panels[2][DEPTH][TILE + 4];
} local_memory;

#define LENGTH(side) ARGUMENT(own.product.lengths)[side]

#if T_IS_FLOAT
#define add_product multiply_add
#else
#define add_product(x, y, sum) ((x) * (y) + (sum))
#endif

// One product: where its matrices start, and its rows, columns and depth.
typedef struct {
  offsets start;
  int64_t lengths[3];
  bool has_addend;
} product;

// Copies a panel of A or B, whose lines are the tile's rows or columns, with zeros past the edges.
INLINE void load_panel(const gpu_call *call, LOCAL local_memory *shared, const product *p, int side,
                       int64_t first_line, int64_t first_depth) {
  const int operand = A + side;
  const int64_t line_stride = ARGUMENT(own.product.strides)[operand][side];
  const int64_t depth_stride = ARGUMENT(own.product.strides)[operand][1 - side];
  UNROLLED_IF_KNOWN for (int i = 0; i < TILE * DEPTH / GPU_GROUP; i++) {
    const int slot = i * GPU_GROUP + THREAD;
    const int line = depth_stride == 1 ? slot / DEPTH : slot % TILE;
    const int depth = depth_stride == 1 ? slot % DEPTH : slot / TILE;
    T x = K(0);
    if (first_line + line < p->lengths[side] && first_depth + depth < p->lengths[DEPTHS]) {
      const int64_t offset =
          (first_line + line) * line_stride + (first_depth + depth) * depth_stride;
      x = value_of(call, operand, load(call, operand, p->start.of[operand] + offset));
    }
    shared->panels[side][depth][line] = x;
  }
}

INLINE int64_t offset_of(const gpu_call *call, offsets start, int operand, int64_t row,
                         int64_t column) {
  return start.of[operand] + row * ARGUMENT(own.product.strides)[operand][ROWS] +
         column * ARGUMENT(own.product.strides)[operand][COLUMNS];
}

INLINE uint64_t count_tiles(const gpu_call *call, int side) {
  return (LENGTH(side) + TILE - 1) / TILE;
}

// A band is the tiles that have the same rows.
INLINE uint64_t own_band(const gpu_call *call) { return GROUP / count_tiles(call, COLUMNS); }

INLINE void multiply_tile(const gpu_call *call, LOCAL local_memory *shared, const product *p,
                          int64_t top) {
  const int64_t left = GROUP % count_tiles(call, COLUMNS) * TILE;
  const int row = THREAD / SIDE * SHARE, column = THREAD % SIDE * SHARE;

  T totals[SHARE * SHARE], sums[SHARE * SHARE];
  EACH(i, SHARE * SHARE) totals[i] = sums[i] = K(0);
  for (int64_t depth = 0; depth < p->lengths[DEPTHS]; depth += DEPTH) {
    load_panel(call, shared, p, ROWS, top, depth);
    load_panel(call, shared, p, COLUMNS, left, depth);
    BARRIER();
    UNROLLED_IF_KNOWN for (int d = 0; d < DEPTH; d++) EACH(i, SHARE * SHARE) {
      sums[i] = add_product(shared->panels[ROWS][d][row + i / SHARE],
                            shared->panels[COLUMNS][d][column + i % SHARE], sums[i]);
    }
    if ((depth + DEPTH) % BLOCK == 0) EACH(i, SHARE * SHARE) totals[i] += sums[i], sums[i] = K(0);
    BARRIER();
  }

  UNROLLED_IF_KNOWN for (int i = 0; i < SHARE * SHARE; i++) {
    const int64_t r = top + row + i / SHARE, c = left + column + i % SHARE;
    if (r >= p->lengths[ROWS] || c >= p->lengths[COLUMNS]) continue;
    T result = totals[i] + sums[i];
    if (p->has_addend) {
      result += value_of(call, ADDEND, load(call, ADDEND, offset_of(call, p->start, ADDEND, r, c)));
    }
    store(call, OUT, offset_of(call, p->start, OUT, r, c), result_for(call, OUT, result));
  }
}

#endif
