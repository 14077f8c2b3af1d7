// Products of int8 matrices. An item takes a block of the results through the whole depth, and
// packs both operands a part of that at a time.
#include <string.h>

#include "backend/cpu/byte_microkernels.h"
#include "backend/cpu/matmul/matmul.h"

// With many rows, a panel fits the first-level cache. With a few, the time goes on reading b, so
// the blocks are wide and shallow if that follows its layout.
enum { MOST_ROWS = 384, COLUMNS = 512, DEPTH = 512 };
enum { FEW_ROWS = 16, WIDE_COLUMNS = 4096, SHALLOW_DEPTH = 32 };
enum { GRAIN = 1 << 20 };  // multiplications

typedef struct {
  uint32_t panels[COLUMNS * DEPTH / BL_QUAD];
  uint32_t sums[MOST_ROWS * COLUMNS];
  int8_t rows[MOST_ROWS * DEPTH];
  uint32_t corrections[MOST_ROWS];
} workspace;
_Static_assert(sizeof(workspace) <= BL_SCRATCH_SIZE, "a thread's scratch holds it");
_Static_assert((WIDE_COLUMNS * SHALLOW_DEPTH) <= COLUMNS * DEPTH &&
                   (WIDE_COLUMNS * FEW_ROWS) <= MOST_ROWS * COLUMNS,
               "wide blocks fit too");

typedef struct {
  const bl_bound_step *bound;
  const bl_byte_microkernels *microkernels;
  bl_tiling batch;
  int64_t rows, columns, depth;
  int64_t row_step, column_step, depth_step;
  int64_t row_blocks, column_blocks, blocks, items;
} byte_job;

static bl_byte_matrix block_of(const byte_job *job, int operand, const bl_tile *matrix,
                               bl_span rows, bl_span columns) {
  const bl_tensor *tensor = &job->bound->operands[operand];
  const int64_t *strides = &tensor->strides[tensor->rank - 2];
  const int64_t first = tensor->offset + matrix->offsets[operand] + rows.first * strides[0] +
                        columns.first * strides[1];
  return (bl_byte_matrix){(const int8_t *)job->bound->bases[operand] + first, rows.count,
                          columns.count, strides[0], strides[1]};
}

static void run_block(const byte_job *job, const bl_tile *matrix, bl_span rows, bl_span columns,
                      workspace *w) {
  const int64_t stride = BL_ROUND_UP(columns.count, job->microkernels->panel_width);
  memset(w->sums, 0, rows.count * stride * sizeof *w->sums);
  memset(w->corrections, 0, rows.count * sizeof *w->corrections);
  for (int64_t first = 0; first < job->depth; first += job->depth_step) {
    const bl_span depths = bl_span_from(first, job->depth_step, job->depth);
    const bl_byte_matrix a = block_of(job, BL_MATMUL_A, matrix, rows, depths);
    const bl_byte_matrix b = block_of(job, BL_MATMUL_B, matrix, depths, columns);
    job->microkernels->pack_rows(w->rows, w->corrections, &a);
    job->microkernels->pack_panels(w->panels, &b);
    job->microkernels->multiply(&(bl_byte_product){w->rows, w->panels, w->sums, rows.count,
                                                   columns.count,
                                                   BL_CEIL_DIV(depths.count, BL_QUAD), stride});
  }
  const bl_tensor *out = &job->bound->operands[BL_MATMUL_OUT];
  uint32_t *results = (uint32_t *)job->bound->bases[BL_MATMUL_OUT] + out->offset +
                      matrix->offsets[BL_MATMUL_OUT] + columns.first;
  for (int64_t r = 0; r < rows.count; r++) {
    uint32_t *restrict row = results + (rows.first + r) * out->strides[out->rank - 2];
    for (int64_t c = 0; c < columns.count; c++)
      row[c] = w->sums[r * stride + c] + w->corrections[r];
  }
}

static void run_item(const void *context, int64_t item, void *scratch) {
  const byte_job *job = context;
  const int64_t end = bl_item_start(job->blocks, job->items, item + 1);
  for (int64_t i = bl_item_start(job->blocks, job->items, item); i < end; i++) {
    const int64_t band = i / job->column_blocks;
    const bl_tile matrix = bl_tile_at(&job->batch, band / job->row_blocks);
    run_block(
        job, &matrix,
        bl_span_from(band % job->row_blocks * job->row_step, job->row_step, job->rows),
        bl_span_from(i % job->column_blocks * job->column_step, job->column_step, job->columns),
        scratch);
  }
}

bl_status bl_byte_products_run(const bl_bound_step *bound) {
  const bl_tensor *a = &bound->operands[BL_MATMUL_A], *b = &bound->operands[BL_MATMUL_B];
  byte_job job = {.bound = bound,
                  .microkernels = bl_cpu_microkernels()->bytes,
                  .rows = a->dims[a->rank - 2],
                  .columns = b->dims[b->rank - 1],
                  .depth = a->dims[a->rank - 1]};
  const int64_t batch =
      bl_tiling_of_batch(&job.batch, bound->operands, BL_MATMUL_B + 1, (const int[]){2, 2, 2});
  const bool is_wide = job.rows <= FEW_ROWS && b->strides[b->rank - 1] == 1;
  job.depth_step = is_wide ? SHALLOW_DEPTH : DEPTH;
  job.row_step = bl_even_step(job.rows, MOST_ROWS, BL_PANEL_ROWS);
  job.row_blocks = BL_CEIL_DIV(job.rows, job.row_step);

  const int64_t bands = batch * job.row_blocks, threads = bl_thread_pool_size();
  int64_t across = BL_CEIL_DIV(job.columns, is_wide ? WIDE_COLUMNS : COLUMNS);
  if (bands < threads) across = BL_ROUND_UP(across, threads);
  job.column_step = BL_ROUND_UP(BL_CEIL_DIV(job.columns, across), job.microkernels->panel_width);
  job.column_blocks = BL_CEIL_DIV(job.columns, job.column_step);
  job.blocks = bands * job.column_blocks;

  // Packing b takes about as long as multiplying it by FEW_ROWS rows.
  const double work =
      (double)(batch * job.columns) * (double)job.depth * (double)(job.rows + FEW_ROWS);
  job.items = bl_item_count((int64_t)BL_MIN(work, 0x1p60), GRAIN, job.blocks);
  return bl_thread_pool_run(job.items, run_item, &job);
}
