// Products with only a few held lines. The streamed operand is used as it is stored.
#include <string.h>

#include "backend/cpu/matmul/matmul.h"

enum {
  LONGEST_DEPTH = BL_SLOT_SIZE / sizeof(double),  // of one read through an accessor
  LONGEST_QUANTISED_DEPTH = 64 * 1024,            // the scales of a few lines fit a slot
  BLOCK_BYTES = 256 * 1024,                       // stay cached from one held line to the next
  SCALE_BYTES = BL_SLOT_SIZE - BL_WIDEST_VECTOR,
  MOST_LINES = 8192,
  GRAIN_BYTES = 24 * 1024,
};

typedef struct {
  const bl_product *product;
  bl_matvec_microkernel *microkernel;
  bool dots;  // the streamed lines are dense; otherwise its columns must be
  int64_t block_lines, blocks, items;
} matvec_job;

static bool is_i4(const bl_product *product) { return product->streamed_dtype == BL_I4; }

// In elements. Arranging a line for 4-bit weights adds an eighth, and padding.
static int64_t held_stride(const bl_product *product) {
  return BL_ROUND_UP(product->depth + product->depth / 8, 256) + 256;
}

static bool starts_on_bytes(const bl_product *product) {
  const bl_tensor *weights = &product->bound->operands[BL_MATMUL_B];
  return weights->rank == 2 && (weights->offset | product->streamed.strides[BL_ROWS]) % 2 == 0;
}

bool bl_matvec_suits(const bl_product *product) {
  if (product->held_lines > BL_FEW_LINES || product->has_windows ||
      !product->microkernels->dot[product->streamed_dtype] ||
      (product->held_lines + 1) * held_stride(product) * product->size > BL_WORKSPACE_SIZE) {
    return false;
  }
  const int64_t *strides = product->streamed.strides;
  if (!product->is_quantised) {
    return bl_dtype_is_float(product->streamed_dtype) &&
           (strides[BL_COLUMNS] == 1 || strides[BL_ROWS] == 1);
  }
  return strides[BL_COLUMNS] == 1 && product->depth % BL_SCALE_BLOCK == 0 &&
         product->depth <= LONGEST_QUANTISED_DEPTH && (!is_i4(product) || starts_on_bytes(product));
}

static void read_held_lines(const bl_product *product, const bl_tile *matrix, void *scratch) {
  const int64_t stride = held_stride(product) * product->size;
  char *lines = bl_workspace_in(scratch), *spare = lines + product->held_lines * stride;
  for (int64_t line = 0; line < product->held_lines; line++) {
    char *values = is_i4(product) ? spare : lines + line * stride;
    for (int64_t first = 0; first < product->depth; first += LONGEST_DEPTH) {
      const bl_span depths = bl_span_from(first, LONGEST_DEPTH, product->depth);
      const bl_tile tile = bl_accessor_tile(&product->held, matrix, depths, (bl_span){line, 1});
      bl_accessor_copy(&product->held, &tile, values + first * product->size, scratch);
    }
    if (is_i4(product))
      product->microkernels->arrange_for_i4(lines + line * stride, values, product->depth);
  }
}

static bl_matvec aim_at_block(const matvec_job *job, const bl_tile *matrix, bl_span lines) {
  const bl_product *product = job->product;
  const bl_accessor *accessor = &product->streamed;
  const bl_tile tile = bl_accessor_tile(accessor, matrix, lines, (bl_span){0, product->depth});
  bl_matvec block = {
      .matrix = bl_accessor_address(accessor, &tile),
      .row_stride = accessor->strides[job->dots ? BL_ROWS : BL_COLUMNS] * accessor->size,
      .rows = job->dots ? lines.count : product->depth,
      .columns = job->dots ? product->depth : lines.count,
  };
  if (is_i4(product)) {
    block.matrix =
        accessor->data + (accessor->first_position + tile.offsets[accessor->operand]) / 2;
    block.row_stride /= 2;
  }
  return block;
}

static void run_block(const matvec_job *job, const bl_tile *matrix, bl_span lines, void *scratch) {
  const bl_product *product = job->product;
  bl_matvec block = aim_at_block(job, matrix, lines);
  block.out = bl_slot_in(scratch, BL_SLOT_RESULT);
  if (product->is_quantised) {
    block.scales =
        bl_product_read_scales(product, matrix, lines, (bl_span){0, product->depth}, scratch);
  }
  for (int64_t held = 0; held < product->held_lines; held++) {
    block.vector = bl_workspace_in(scratch) + held * held_stride(product) * product->size;
    if (!job->dots) memset(block.out, 0, lines.count * product->size + BL_WIDEST_VECTOR);
    job->microkernel(&block);
    if (product->has_addend) {
      const bl_tile tile = bl_accessor_tile(&product->addend, matrix, lines, (bl_span){held, 1});
      const bl_fold sum = {.values = bl_accessor_read(&product->addend, &tile,
                                                      bl_slot_in(scratch, BL_SLOT_INPUTS), scratch),
                           .rows = 1,
                           .columns = lines.count,
                           .totals = block.out};
      product->microkernels->columns.reduce[BL_SUM](&sum);
    }
    const bl_tile tile = bl_accessor_tile(&product->out, matrix, lines, (bl_span){held, 1});
    bl_accessor_write(&product->out, &tile, block.out, scratch);
  }
}

static void run_item(const void *context, int64_t item, void *scratch) {
  const matvec_job *job = context;
  const bl_product *product = job->product;
  const int64_t count = product->batch_count * job->blocks;
  const int64_t begin = bl_item_start(count, job->items, item);
  const int64_t end = bl_item_start(count, job->items, item + 1);
  bl_tile matrix;
  for (int64_t i = begin; i < end; i++) {
    const int64_t block = i % job->blocks;
    if (i == begin || block == 0) {
      matrix = bl_tile_at(&product->batch, i / job->blocks);
      read_held_lines(product, &matrix, scratch);
    }
    run_block(job, &matrix,
              bl_span_from(block * job->block_lines, job->block_lines, product->streamed_lines),
              scratch);
  }
}

// Blocks are as large as they can be, since the microkernels read them as a few runs, and short
// runs waste bandwidth.
static int64_t most_lines(const matvec_job *job) {
  const bl_product *product = job->product;
  int64_t most = MOST_LINES;
  if (!job->dots) return most;
  if (product->is_quantised) {
    most = BL_MIN(most, SCALE_BYTES / (product->depth / BL_SCALE_BLOCK * product->size));
  }
  if (product->held_lines > 1) {
    most = BL_MIN(most, BLOCK_BYTES / (product->depth * product->streamed.size));
  }
  return BL_MAX(most / 4 * 4, 4);
}

bl_status bl_matvec_run(const bl_product *product) {
  // The windows of a depthwise convolution along one axis are dense both ways; take the longer.
  const int64_t *strides = product->streamed.strides;
  const bool goes_across =
      strides[BL_ROWS] == 1 && !product->is_quantised && product->streamed_lines > product->depth;
  matvec_job job = {.product = product, .dots = strides[BL_COLUMNS] == 1 && !goes_across};
  job.microkernel = (job.dots ? product->microkernels->dot
                              : product->microkernels->add_rows)[product->streamed_dtype];
  const int64_t lines = product->streamed_lines, threads = bl_thread_pool_size();
  const int64_t line_bytes = product->depth * product->streamed.size;

  // Equal blocks, as many as a multiple of the threads. Across the lines they should be wide.
  job.blocks = BL_CEIL_DIV(lines, most_lines(&job));
  if (product->batch_count < threads) job.blocks = BL_ROUND_UP(job.blocks, threads);
  job.block_lines = BL_ROUND_UP(BL_CEIL_DIV(lines, job.blocks), job.dots ? 4 : 64);
  job.blocks = BL_CEIL_DIV(lines, job.block_lines);
  job.items = bl_item_count(product->batch_count * lines * BL_MIN(line_bytes, GRAIN_BYTES),
                            GRAIN_BYTES, BL_MIN(product->batch_count * job.blocks, 4 * threads));
  return bl_thread_pool_run(job.items, run_item, &job);
}
