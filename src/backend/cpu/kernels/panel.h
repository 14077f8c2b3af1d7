// The inner kernel of a matrix product, and the packing of its vector side.
#ifndef BELAY_BACKEND_CPU_KERNELS_PANEL_H
#define BELAY_BACKEND_CPU_KERNELS_PANEL_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/kernels/maths.h"

// The sums fill three quarters of the registers, of which x86 has 16 without AVX-512.
#if defined(__x86_64__) && VECTOR_BYTES < 64
enum { PANEL_VECTORS = 2 };
#else
enum { PANEL_VECTORS = 4 };
#endif
enum { PANEL_WIDTH = PANEL_VECTORS * LANES };

// Each sum is one chain in order of depth, so it does not matter how a product is divided.
ALWAYS_INLINE void multiply_vectors(const bl_panel_product *product, int first, int vectors) {
  element *out = (element *)product->sums + first * LANES;
  const int64_t out_stride = product->sums_stride, depth = product->depth;
  const element *rows[BL_PANEL_ROWS];
  T sums[BL_PANEL_ROWS][PANEL_VECTORS];
#pragma GCC unroll 6
  for (int r = 0; r < BL_PANEL_ROWS; r++) {
    rows[r] =
        (const element *)product->scalars + BL_MIN(r, product->rows - 1) * product->row_stride;
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) {
      sums[r][v] = product->accumulates ? load(out + r * out_stride + v * LANES) : K(0);
    }
  }

  const element *panel = (const element *)product->vectors + first * LANES;
  const int64_t panel_stride = product->vectors_stride, step = product->depth_stride;
  const char *ahead = product->ahead;
  const int64_t ahead_step = product->ahead_step;
#pragma GCC unroll 2
  for (int64_t k = 0, at = 0; k < depth; k++, at += step, panel += panel_stride) {
    __builtin_prefetch(ahead, 0, 2);
    ahead += ahead_step;
    T columns[PANEL_VECTORS];
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) columns[v] = load(panel + v * LANES);
#pragma GCC unroll 6
    for (int r = 0; r < BL_PANEL_ROWS; r++) {
      const T scalar = K(rows[r][at]);
#pragma GCC unroll 4
      for (int v = 0; v < vectors; v++) sums[r][v] = multiply_add(scalar, columns[v], sums[r][v]);
    }
  }

#pragma GCC unroll 6
  for (int r = 0; r < BL_PANEL_ROWS; r++) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; v++) store(out + r * out_stride + v * LANES, sums[r][v]);
  }
}

static void multiply_panel(const bl_panel_product *product) {
  const int vectors = (int)BL_CEIL_DIV(product->columns, LANES);
  if (vectors == PANEL_VECTORS) {
    multiply_vectors(product, 0, PANEL_VECTORS);
    return;
  }
  if (PANEL_VECTORS > 2 && vectors >= 2) multiply_vectors(product, 0, 2);
  if (vectors % 2) multiply_vectors(product, vectors - 1, 1);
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

// One vector of columns for every depth. They are mostly one run in memory, or two at a row's end.
static void pack_window_vector(element *out, const element *data, const int64_t *depth_offsets,
                               int64_t depth, const int64_t *offsets, int count) {
  int run = 1, last_run = 1;
  while (run < count && offsets[run] == offsets[0] + run) run++;
  while (last_run < count && offsets[count - 1 - last_run] == offsets[count - 1] - last_run) {
    last_run++;
  }
  const element *first = data + offsets[0], *second = data + offsets[count - 1] - (LANES - 1);
  if (run == LANES) {
    for (int64_t k = 0; k < depth; k++)
      store(out + k * PANEL_WIDTH, load(first + depth_offsets[k]));
  } else if (count == LANES && run + last_run == LANES && second > first) {
    const MASK in_first = lane_numbers() < (mask_element)run;
    for (int64_t k = 0; k < depth; k++) {
      store(out + k * PANEL_WIDTH,
            SELECT(in_first, load(first + depth_offsets[k]), load(second + depth_offsets[k])));
    }
  } else {
    int64_t places[LANES];
    for (int lane = 0; lane < LANES; lane++) places[lane] = offsets[BL_MIN(lane, count - 1)];
    for (int64_t k = 0; k < depth; k++, out += PANEL_WIDTH) {
      const element *row = data + depth_offsets[k];
#pragma GCC unroll 16
      for (int lane = 0; lane < LANES; lane++) out[lane] = row[places[lane]];
    }
  }
}

static void pack_windows(char *panels, const char *data, const int64_t *depth_offsets,
                         int64_t depth, const int64_t *column_offsets, int64_t columns) {
  for (int64_t c = 0; c < columns; c += LANES) {
    element *out = (element *)panels + c / PANEL_WIDTH * depth * PANEL_WIDTH + c % PANEL_WIDTH;
    pack_window_vector(out, (const element *)data, depth_offsets, depth, column_offsets + c,
                       (int)BL_MIN(LANES, columns - c));
  }
}

#endif
