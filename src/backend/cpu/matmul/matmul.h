// What the implementations of BL_MATMUL share: the product restated in the terms of their
// microkernels.
//
// Each result is the dot product of a line of the `streamed` operand, which is read in order and
// may be quantised, with a line of the `held` operand, a block of which stays in the cache. Either
// of the step's matrices may take either part; accessors hide the transposition that follows.
#ifndef BELAY_BACKEND_CPU_MATMUL_MATMUL_H
#define BELAY_BACKEND_CPU_MATMUL_MATMUL_H

#include <stdatomic.h>

#include "backend/cpu/accessor.h"

enum { BL_MATMUL_OUT, BL_MATMUL_A, BL_MATMUL_B, BL_MATMUL_SCALE, BL_MATMUL_ADDEND };

// The least exponents among each operand's elements that are not 0. Threads lower them as they go.
typedef struct {
  _Atomic int streamed, held, addend;
} bl_least_exponents;

typedef struct {
  const bl_bound_step *bound;
  const bl_typed_microkernels *microkernels;
  int size;  // of an element in the microkernels
  int64_t streamed_lines, held_lines, depth;
  bl_dtype streamed_dtype;
  bool is_quantised, has_addend, has_windows;
  // Unless it is NULL, the accessors of both operands give bfloat16, which panels hold in pairs.
  bl_least_exponents *pairs_bf16;

  bl_accessor streamed;     // a row for each line; int8 if it is quantised
  bl_accessor held;         // a column for each line
  bl_accessor scales;       // a row for each streamed line
  bl_accessor addend, out;  // a row for each streamed line, and a column for each held one

  bl_tiling batch;
  int64_t batch_count;
} bl_product;

// Dense scales for a block of the streamed operand: one for each BL_SCALE_BLOCK of each line.
const char *bl_product_read_scales(const bl_product *product, const bl_tile *matrix, bl_span lines,
                                   bl_span depths, void *scratch);

// Move a tile between an accessor and rows that are `stride` elements apart, in one copy if they
// can.
typedef void bl_tile_mover(const bl_accessor *accessor, const bl_tile *tile, char *rows,
                           int64_t stride, void *scratch);
bl_tile_mover bl_read_rows, bl_write_rows;

// Lists the offsets of a block of the windows in the totals slot. `windows` comes with its runs.
void bl_list_windows(const bl_product *product, bl_span depths, bl_span columns,
                     bl_windows *windows, void *scratch);

// The number of multiplications, or else one too large to matter.
static inline int64_t bl_product_work(const bl_product *product) {
  const double results =
      (double)product->batch_count * (double)product->streamed_lines * (double)product->held_lines;
  return (int64_t)BL_MIN(results * (double)product->depth, 0x1p60);
}

// The length of equal parts of `length`, each at most `most` and a multiple of `unit`.
static inline int64_t bl_even_step(int64_t length, int64_t most, int64_t unit) {
  const int64_t parts = BL_CEIL_DIV(length, BL_MAX(most / unit, 1) * unit);
  return BL_ROUND_UP(BL_CEIL_DIV(length, parts), unit);
}

// To run, `a` must be the streamed operand.
bool bl_small_products_suit(const bl_product *product, int64_t rows, int64_t columns);
bl_status bl_small_products_run(const bl_product *product);
bool bl_matvec_suits(const bl_product *product);
bl_status bl_matvec_run(const bl_product *product);
bl_status bl_depthwise_run(const bl_product *product);
bl_status bl_panels_run(const bl_product *product);

// The whole of a step that multiplies int8 by int8.
bl_status bl_byte_products_run(const bl_bound_step *bound);

#endif
