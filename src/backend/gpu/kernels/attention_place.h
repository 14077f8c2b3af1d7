// Which rows, columns and features of attention a group has, and where their elements lie.
#ifndef BELAY_BACKEND_GPU_KERNELS_ATTENTION_PLACE_H
#define BELAY_BACKEND_GPU_KERNELS_ATTENTION_PLACE_H

#include "backend/gpu/kernels/maths.h"
#include "backend/gpu/kernels/operand.h"

enum {
  SIDE = GPU_ATTENTION_SIDE,
  ROWS = SIDE * UNROLL,
  COLUMNS = GPU_ATTENTION_TILE,
  SLICES = HELD > 0 ? HELD : 1,
  BUNDLE = 8,
};

#define OWN_ARGUMENT(name) ARGUMENT(own.attention.name)
// Whether its features lie in aligned fours.
#define HAS_VECTORS(operand) (IS_SPECIALISED && CONFIG(transposed) >> (operand)&1)

#define IS_PAGED (CONFIG(expression) != 0)

typedef struct {
  offsets start;
  int first_row, first_feature, part;
  int begin, end;  // of the columns
  int lowest, highest;
} tile;

// The last rows go first, as under a causal band they have the most to do. Heads go a bundle at a
// time, which is few enough for their keys to stay in the cache.
INLINE tile find_tile(const gpu_call *call) {
  const uint32_t rows = (uint32_t)ARGUMENT(length), parts = (uint32_t)ARGUMENT(parts);
  const uint32_t tiles = (rows + ROWS - 1) / ROWS;
  const uint32_t widths = (OWN_ARGUMENT(features) + COLUMNS * SLICES - 1) / (COLUMNS * SLICES);
  const uint64_t in_bundle = (uint64_t)tiles * widths * parts * BUNDLE, bundle = GROUP / in_bundle;
  const uint32_t lines = (uint32_t)LESSER(ARGUMENT(lines) - (int64_t)bundle * BUNDLE, BUNDLE);
  const uint32_t place = (uint32_t)(GROUP - bundle * in_bundle), rest = place / lines;
  tile found;
  found.start = start_of_line(call, bundle * BUNDLE + place % lines);
  found.part = rest % parts;
  found.first_feature = rest / parts % widths * (COLUMNS * SLICES);
  found.first_row = (tiles - 1 - rest / parts / widths) * ROWS;
  // Where the rows of several heads share a tile, it may have any of a head's.
  const bool is_one_head = rows == OWN_ARGUMENT(head_rows);
  const int top = is_one_head ? found.first_row : 0;
  const int bottom =
      is_one_head ? LESSER(found.first_row + ROWS, (int)rows) : OWN_ARGUMENT(head_rows);
  const int part_length = (int)ARGUMENT(part_length);
  int columns = OWN_ARGUMENT(columns), lacking = 0;
  if (IS_PAGED) {
    // A kernel runs even after a check has failed, so it bounds the lengths and the pages itself.
    const int length = (int)load(call, GPU_LENGTHS, found.start.of[GPU_LENGTHS]);
    columns = max(LESSER(length, columns), 0);
    if (OWN_ARGUMENT(follows_length)) lacking = OWN_ARGUMENT(columns) - columns;
  }
  found.lowest = OWN_ARGUMENT(lowest) - lacking;
  found.highest = OWN_ARGUMENT(highest) - lacking;
  found.begin = max(top + found.lowest, 0) + found.part * part_length;
  found.end = LESSER(bottom + found.highest, columns);
  if (found.end > found.begin && found.end - found.begin > part_length)
    found.end = found.begin + part_length;
  return found;
}

// A row past the last repeats it.
INLINE offsets start_of_row(const gpu_call *call, const tile *at, int row) {
  return along_line(call, at->start, LESSER(at->first_row + row, (int)ARGUMENT(length) - 1));
}

INLINE bool has_row(const gpu_call *call, const tile *at, int row) {
  return at->first_row + row < (int)ARGUMENT(length);
}

INLINE int64_t offset_of(const gpu_call *call, int operand, int64_t origin, int column,
                         int feature) {
  return origin + (int64_t)column * OWN_ARGUMENT(column_strides)[operand] +
         (int64_t)feature * OWN_ARGUMENT(feature_strides)[operand];
}

// The origin from which `column` of a factor lies as it would without pages.
INLINE int64_t origin_for(const gpu_call *call, const tile *at, int operand, int column) {
  if (!IS_PAGED || column >= at->end) return at->start.of[operand];
  const int number = column / OWN_ARGUMENT(page_length);
  const uint32_t page = (uint32_t)load(call, GPU_PAGES, at->start.of[GPU_PAGES] + number);
  const int64_t bounded = page < (uint32_t)OWN_ARGUMENT(page_count) ? page : 0;
  return offset_of(call, operand, at->start.of[operand], -number * OWN_ARGUMENT(page_length), 0) +
         bounded * OWN_ARGUMENT(page_strides)[operand == GPU_WEIGHTED];
}

INLINE T read(const gpu_call *call, int operand, int64_t origin, int column, int feature) {
  return value_of(call, operand,
                  load(call, operand, offset_of(call, operand, origin, column, feature)));
}

// While every key so far is hidden, there is nothing to shift by.
INLINE T shift_for(T top) { return top == K(-INFINITY) ? K(0) : top; }

#endif
