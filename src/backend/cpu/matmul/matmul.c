#include "backend/cpu/matmul/matmul.h"

#include <float.h>

#include "backend/cpu/matmul/winograd.h"
#include "backend/cpu/steps/steps.h"

static void open_input(bl_accessor *accessor, const bl_bound_step *bound, int operand,
                       bl_dtype dense, bool transposed) {
  bl_accessor_open_input(accessor, bound, NULL, operand, dense, dense);
  bl_accessor_as_matrix(accessor, bound, transposed);
}

// Weights usually lie along the depth and outnumber the activations, so they are best streamed.
// The results are then transposed instead, which costs more unless the activations are few.
static bool streams_b(const bl_product *product, int64_t m, int64_t n) {
  if (product->is_quantised) return true;
  if (product->has_windows || n <= m) return false;
  const bl_tensor *b = &product->bound->operands[BL_MATMUL_B];
  return m <= BL_FEW_LINES || (b->strides[b->rank - 2] == 1 && 6 * m < product->depth);
}

static bool can_pair_bf16(const bl_product *product) {
  const bl_tensor *operands = product->bound->operands;
  return product->microkernels->multiply_bf16_panel && bl_cpu_pairs_bf16() &&
         !product->has_windows && operands[BL_MATMUL_A].dtype == BL_BF16 &&
         operands[BL_MATMUL_B].dtype == BL_BF16 && product->held_lines > BL_FEW_LINES;
}

// With `least`, it multiplies pairs of bfloat16 if it can, and lowers `least` if it does.
static bl_status multiply(const bl_bound_step *bound, bl_least_exponents *least) {
  const bl_step *step = bound->step;
  const bl_tensor *operands = bound->operands, *out = &operands[BL_MATMUL_OUT];
  const int64_t m = out->dims[out->rank - 2], n = out->dims[out->rank - 1];
  bl_product product;
  product.bound = bound;
  product.microkernels = bl_cpu_microkernels()->typed[step->dtype];
  product.size = bl_dtype_size(step->dtype);
  product.is_quantised = operands[BL_MATMUL_SCALE].source == BL_MEMORY;
  product.has_addend = operands[BL_MATMUL_ADDEND].source == BL_MEMORY;
  product.has_windows = step->matmul.depth_axes > 1 || step->matmul.column_axes > 1;
  product.depth = operands[BL_MATMUL_A].dims[operands[BL_MATMUL_A].rank - 1];

  const bool is_small = bl_small_products_suit(&product, m, n);
  const bool swapped = !is_small && streams_b(&product, m, n);
  const int streamed = swapped ? BL_MATMUL_B : BL_MATMUL_A;
  product.streamed_lines = swapped ? n : m;
  product.held_lines = swapped ? m : n;
  product.streamed_dtype = operands[streamed].dtype;
  product.pairs_bf16 = least && !is_small && can_pair_bf16(&product) ? least : NULL;
  const bl_dtype factors = product.pairs_bf16 ? BL_BF16 : step->dtype;
  open_input(&product.streamed, bound, streamed,
             product.is_quantised ? product.streamed_dtype : factors, swapped);
  open_input(&product.held, bound, swapped ? BL_MATMUL_A : BL_MATMUL_B, factors, swapped);
  if (product.is_quantised) open_input(&product.scales, bound, BL_MATMUL_SCALE, step->dtype, true);
  if (product.has_addend)
    open_input(&product.addend, bound, BL_MATMUL_ADDEND, step->dtype, swapped);
  bl_accessor_open_output(&product.out, bound, NULL, BL_MATMUL_OUT, step->dtype, step->dtype);
  bl_accessor_as_matrix(&product.out, bound, swapped);
  const int matrix_axes[] = {2, 2, step->matmul.depth_axes + step->matmul.column_axes, 2, 2};
  product.batch_count =
      bl_tiling_of_batch(&product.batch, operands, step->operand_count, matrix_axes);
  if (is_small) return bl_small_products_run(&product);
  if (bl_winograd_convolve(&product) || bl_winograd_correlate(&product)) return BL_OK;
  if (product.has_windows && product.streamed_lines == 1) return bl_depthwise_run(&product);
  return bl_matvec_suits(&product) ? bl_matvec_run(&product) : bl_panels_run(&product);
}

// The instruction for pairs of bfloat16 takes a denormal factor or sum as 0. There are none of
// those if the factors are normal, and the last bit of every term has the value of a normal number.
static bool may_have_flushed(const bl_least_exponents *least) {
  enum { LEAST_NORMAL = FLT_MIN_EXP - 1, FRACTION_BITS = 7 };
  return BL_MIN(least->streamed, least->held) < LEAST_NORMAL ||
         least->streamed + least->held - 2 * FRACTION_BITS < LEAST_NORMAL ||
         least->addend - FRACTION_BITS < LEAST_NORMAL;
}

bl_status bl_cpu_matmul(const bl_bound_step *bound) {
  if (bound->step->dtype == BL_I32) return bl_byte_products_run(bound);
  bl_least_exponents least = {FLT_MAX_EXP, FLT_MAX_EXP, FLT_MAX_EXP};
  BL_TRY(multiply(bound, &least));
  return may_have_flushed(&least) ? multiply(bound, NULL) : BL_OK;
}

const char *bl_product_read_scales(const bl_product *product, const bl_tile *matrix, bl_span lines,
                                   bl_span depths, void *scratch) {
  const int64_t per_group = BL_CEIL_DIV(product->bound->step->matmul.group, BL_SCALE_BLOCK);
  const bl_span blocks = {depths.first / BL_SCALE_BLOCK, BL_CEIL_DIV(depths.count, BL_SCALE_BLOCK)};
  const int64_t first = blocks.first / per_group;
  const bl_span groups = {first, (blocks.first + blocks.count - 1) / per_group - first + 1};
  const bl_tile tile = bl_accessor_tile(&product->scales, matrix, lines, groups);
  float *scales = (float *)bl_slot_in(scratch, BL_SLOT_EXTRA);
  if (per_group == 1) {
    bl_accessor_copy(&product->scales, &tile, (char *)scales, scratch);
    return (const char *)scales;
  }
  float *given = (float *)bl_slot_in(scratch, BL_SLOT_TOTALS), *next = scales;
  bl_accessor_copy(&product->scales, &tile, (char *)given, scratch);
  for (int64_t line = 0; line < lines.count; line++) {
    int64_t left = per_group - blocks.first % per_group;
    const float *scale = given + line * groups.count;
    for (int64_t block = 0; block < blocks.count; block++) {
      *next++ = *scale;
      if (--left > 0) continue;
      left = per_group;
      scale++;
    }
  }
  return (const char *)scales;
}

static bl_block block_in_accessor(const bl_accessor *accessor, const bl_tile *tile) {
  return (bl_block){bl_accessor_address(accessor, tile),
                    accessor->strides[BL_ROWS] * accessor->size, accessor->size};
}

void bl_read_rows(const bl_accessor *accessor, const bl_tile *tile, char *rows, int64_t stride,
                  void *scratch) {
  if (bl_accessor_is_direct(accessor)) {
    accessor->copy_block((bl_block){rows, stride * accessor->size, accessor->size},
                         block_in_accessor(accessor, tile), tile->extent[BL_ROWS],
                         tile->extent[BL_COLUMNS]);
  } else {
    bl_accessor_read_padded(accessor, tile, rows, stride, scratch);
  }
}

void bl_write_rows(const bl_accessor *accessor, const bl_tile *tile, char *rows, int64_t stride,
                   void *scratch) {
  if (bl_accessor_is_direct(accessor)) {
    accessor->copy_block(block_in_accessor(accessor, tile),
                         (bl_block){rows, stride * accessor->size, accessor->size},
                         tile->extent[BL_ROWS], tile->extent[BL_COLUMNS]);
  } else {
    bl_accessor_write_padded(accessor, tile, rows, stride, scratch);
  }
}
