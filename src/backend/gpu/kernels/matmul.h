// BL_MATMUL of plain matrices, where no library does it. Each line is one product of the batch,
// and a group makes one tile of it.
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

// Copies a panel of A or B, whose lines are the tile's rows or columns, with zeros past the edges.
INLINE void load_panel(const gpu_call *call, LOCAL local_memory *shared, int side, int64_t origin,
                       int64_t first_line, int64_t first_depth) {
  const int operand = A + side;
  const int64_t line_stride = ARGUMENT(own.product.strides)[operand][side];
  const int64_t depth_stride = ARGUMENT(own.product.strides)[operand][1 - side];
  UNROLLED_IF_KNOWN for (int i = 0; i < TILE * DEPTH / GPU_GROUP; i++) {
    const int slot = i * GPU_GROUP + THREAD;
    const int line = depth_stride == 1 ? slot / DEPTH : slot % TILE;
    const int depth = depth_stride == 1 ? slot % DEPTH : slot / TILE;
    T x = K(0);
    if (first_line + line < LENGTH(side) && first_depth + depth < LENGTH(DEPTHS)) {
      const int64_t offset =
          (first_line + line) * line_stride + (first_depth + depth) * depth_stride;
      x = value_of(call, operand, load(call, operand, origin + offset));
    }
    shared->panels[side][depth][line] = x;
  }
}

INLINE int64_t offset_of(const gpu_call *call, offsets start, int operand, int64_t row,
                         int64_t column) {
  return start.of[operand] + row * ARGUMENT(own.product.strides)[operand][ROWS] +
         column * ARGUMENT(own.product.strides)[operand][COLUMNS];
}

INLINE void run(const gpu_call *call, LOCAL local_memory *shared) {
  const uint64_t tiles_across = (LENGTH(COLUMNS) + TILE - 1) / TILE;
  const uint64_t band = GROUP / tiles_across, tiles_down = (LENGTH(ROWS) + TILE - 1) / TILE;
  const int64_t top = band % tiles_down * TILE, left = GROUP % tiles_across * TILE;
  const offsets start = start_of_line(call, band / tiles_down);
  const int row = THREAD / SIDE * SHARE, column = THREAD % SIDE * SHARE;

  T totals[SHARE * SHARE], sums[SHARE * SHARE];
  EACH(i, SHARE * SHARE) totals[i] = sums[i] = K(0);
  for (int64_t depth = 0; depth < LENGTH(DEPTHS); depth += DEPTH) {
    load_panel(call, shared, ROWS, start.of[A], top, depth);
    load_panel(call, shared, COLUMNS, start.of[B], left, depth);
    BARRIER();
    UNROLLED_IF_KNOWN for (int d = 0; d < DEPTH; d++) EACH(i, SHARE * SHARE) {
      sums[i] = multiply_add(shared->panels[ROWS][d][row + i / SHARE],
                             shared->panels[COLUMNS][d][column + i % SHARE], sums[i]);
    }
    if ((depth + DEPTH) % BLOCK == 0) EACH(i, SHARE * SHARE) totals[i] += sums[i], sums[i] = K(0);
    BARRIER();
  }

  UNROLLED_IF_KNOWN for (int i = 0; i < SHARE * SHARE; i++) {
    const int64_t r = top + row + i / SHARE, c = left + column + i % SHARE;
    if (r >= LENGTH(ROWS) || c >= LENGTH(COLUMNS)) continue;
    T result = totals[i] + sums[i];
    if (ACCESS(ADDEND) != GPU_ABSENT) {
      result += value_of(call, ADDEND, load(call, ADDEND, offset_of(call, start, ADDEND, r, c)));
    }
    store(call, OUT, offset_of(call, start, OUT, r, c), result_for(call, OUT, result));
  }
}
