// BL_GROUPED_MATMUL. A group of threads makes one tile of one of the products.
#include "backend/gpu/kernels/product_tile.h"

enum { EDGES = ADDEND };

#define STRIDE(operand, side) ARGUMENT(own.product.strides)[operand][side]

// A GPU goes on after the check of the edges has failed, so they are kept within their axis.
INLINE int64_t edge(const gpu_call *call, int64_t number) {
  const uint64_t length = LENGTH(ARGUMENT(own.product.grouped_side));
  return (int64_t)LESSER(load(call, EDGES, number), length);
}

// This leaves each product a band for every tile of its rows, with no sum over the ones before it.
INLINE int64_t first_band(const gpu_call *call, int64_t number) {
  return edge(call, number) / TILE + number;
}

INLINE int64_t owner_of(const gpu_call *call, int64_t band) {
  int64_t low = 0;
  for (int64_t high = ARGUMENT(own.product.groups) - 1; low < high;) {
    const int64_t middle = (low + high + 1) / 2;
    const bool starts_later = first_band(call, middle) > band;
    high = starts_later ? middle - 1 : high;
    low = starts_later ? low : middle;
  }
  return low;
}

INLINE void run(const gpu_call *call, LOCAL local_memory *shared) {
  const bool splits_depth = ARGUMENT(own.product.grouped_side) == DEPTHS;
  const int64_t band = own_band(call), tiles_down = count_tiles(call, ROWS);
  const int64_t number = splits_depth ? band / tiles_down : owner_of(call, band);
  const int64_t top = (splits_depth ? band % tiles_down : band - first_band(call, number)) * TILE;
  const int64_t first = edge(call, number), count = edge(call, number + 1) - first;
  const int64_t own_matrix = number * ARGUMENT(own.product.group_stride);
  const bool is_idle = !splits_depth && (top < 0 || top >= count);

  product p = {{{0}}, {0, LENGTH(COLUMNS), 0}, false};
  if (!is_idle) {
    p.lengths[ROWS] = splits_depth ? LENGTH(ROWS) : count;
    p.lengths[DEPTHS] = splits_depth ? count : LENGTH(DEPTHS);
  }
  p.start.of[OUT] = splits_depth ? own_matrix : first * STRIDE(OUT, ROWS);
  p.start.of[A] = first * STRIDE(A, splits_depth ? COLUMNS : ROWS);
  p.start.of[B] = splits_depth ? first * STRIDE(B, ROWS) : own_matrix;
  multiply_tile(call, shared, &p, is_idle ? 0 : top);
}
