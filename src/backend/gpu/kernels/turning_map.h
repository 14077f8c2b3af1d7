// BL_MAP where some inputs lie across the output's order. The two inner loops are the columns and
// rows of a matrix. A group takes one tile, and turns those inputs in local memory.
#include "backend/gpu/kernels/evaluate.h"

enum { COLUMNS = GPU_TILE_COLUMNS, ROWS = GPU_TILE_ROWS, SHARE = COLUMNS * ROWS / GPU_GROUP };

typedef struct {
  T tile[ROWS][COLUMNS + 1];  // the spare column spreads a column over the banks
} local_memory;

typedef struct {
  offsets start;
  int last_row, last_column;
} tile;

// Places beyond the edge repeat the last row or column.
INLINE int64_t offset_in(const gpu_call *call, const tile *at, int operand, int row, int column) {
  return at->start.of[operand] + LESSER(row, at->last_row) * ARGUMENT(loops)[1].strides[operand] +
         LESSER(column, at->last_column) * ARGUMENT(loops)[0].strides[operand];
}

INLINE tile find_tile(const gpu_call *call) {
  const gpu_loop *columns = &ARGUMENT(loops)[0], *rows = &ARGUMENT(loops)[1];
  const uint64_t tiles_across = (columns->length + COLUMNS - 1) / COLUMNS;
  const uint64_t band = GROUP / tiles_across, tiles_down = (rows->length + ROWS - 1) / ROWS;
  const int64_t line = band / tiles_down;
  const int64_t column = (GROUP - band * tiles_across) * COLUMNS;
  const int64_t row = (band - line * tiles_down) * ROWS;
  tile found;
  found.start = start_of_line(call, line);
  EACH(i, GPU_OPERANDS) found.start.of[i] += row * rows->strides[i] + column * columns->strides[i];
  found.last_row = (int)LESSER(rows->length - row, ROWS) - 1;
  found.last_column = (int)LESSER(columns->length - column, COLUMNS) - 1;
  return found;
}

INLINE void run(const gpu_call *call, LOCAL local_memory *shared) {
  const tile at = find_tile(call);
  // A thread's elements lie in one column, but those that it loads of a turned input in one row.
  const int column = THREAD % COLUMNS, first_row = THREAD / COLUMNS;
  const int row = THREAD % ROWS, first_column = THREAD / ROWS;
  enum { ROW_STEP = GPU_GROUP / COLUMNS, COLUMN_STEP = GPU_GROUP / ROWS };

  T x[INPUTS][SHARE];
  EACH(i, INPUTS) EACH(s, SHARE) {
    const int64_t offset = FORM(turned) >> i & 1
                               ? offset_in(call, &at, 1 + i, row, first_column + s * COLUMN_STEP)
                               : offset_in(call, &at, 1 + i, first_row + s * ROW_STEP, column);
    x[i][s] = value_of(call, 1 + i, load(call, 1 + i, offset));
  }
  EACH(i, INPUTS) {
    if (!(FORM(turned) >> i & 1)) continue;
    EACH(s, SHARE) shared->tile[row][first_column + s * COLUMN_STEP] = x[i][s];
    BARRIER();
    EACH(s, SHARE) x[i][s] = shared->tile[first_row + s * ROW_STEP][column];
    BARRIER();
  }
  EACH(s, SHARE) {
    const T result = apply((int)FORM(expression), x[0][s], x[1][s], x[2][s], x[3][s], x[4][s]);
    const int own_row = first_row + s * ROW_STEP;
    if (own_row > at.last_row || column > at.last_column) continue;
    store(call, OUT, offset_in(call, &at, OUT, own_row, column), result_for(call, OUT, result));
  }
}
