// General matrix products. An item packs a block of the held operand into panels, which stay in the
// second-level cache, and passes strips of the streamed operand over them.
#include <limits.h>

#include "backend/cpu/matmul/matmul.h"
#include "backend/cpu/steps/steps.h"

enum {
  STRIP = 4 * BL_PANEL_ROWS,  // streamed lines
  FEWEST_COLUMNS = 128,       // that the panels have room for; this limits the depth of a pass
  WIDE_BLOCK = 512,
  LEAST_PANELS_BYTES = 320 * 1024,
  MOST_PANELS_BYTES = 512 * 1024,
  GRAIN = 256 * 1024,  // multiplications
};
_Static_assert(BL_SCALE_BLOCK % BL_NARROW_DEPTH == 0, "a pass must suit narrow panels");
_Static_assert(MOST_PANELS_BYTES / FEWEST_COLUMNS * STRIP <= BL_SLOT_SIZE, "a strip must fit");

typedef struct {
  const bl_product *product;
  bl_pack_microkernel *pack;
  bl_panel_microkernel *multiply;
  bool holds_in_place;   // only a last, narrow panel is packed
  bool is_narrow;        // its panels are packed many depths at a time
  int64_t width;         // of a panel
  int64_t panels_bytes;  // the start of the workspace; the sums have the rest
  int64_t depth_step, held_step, streamed_step;
  int64_t held_blocks, streamed_blocks, items;
} panels_job;

// One pass of an item: a block of results, and some of the depth.
typedef struct {
  bl_tile matrix;
  bl_span held, depths;
  int64_t padded_depth;  // to whole pairs, where bfloat16 is multiplied in those
  int64_t sums_stride;
  char *panels;
  void *scratch;
} pass;

static void lower_to(_Atomic int *least, int found) {
  int known = atomic_load_explicit(least, memory_order_relaxed);
  while (found < known && !atomic_compare_exchange_weak(least, &known, found)) continue;
}

static void lower_exponent(const bl_product *product, _Atomic int *least, const char *block,
                           int64_t rows, int64_t row_stride, int64_t count) {
  lower_to(least, product->microkernels->least_bf16_exponent(block, rows, row_stride, count));
}

static int64_t first_packed(const panels_job *job, const pass *now) {
  return job->holds_in_place ? now->held.count / job->width * job->width : 0;
}

// Reads in pieces that follow the operand's layout.
static void pack_held(const panels_job *job, const pass *now) {
  const bl_product *product = job->product;
  const bool along_depth = product->held.strides[BL_ROWS] == 1;
  const bool by_panel = along_depth || job->holds_in_place || job->is_narrow;
  const int64_t columns = by_panel ? job->width : now->held.count;
  const int64_t size = product->held.dense_size;
  const int64_t rows = by_panel ? BL_TILE_BYTES / size / job->width : product->size / size;
  const int64_t panel_size = now->padded_depth * job->width;
  for (int64_t c = first_packed(job, now); c < now->held.count; c += columns) {
    for (int64_t k = 0; k < now->depths.count; k += rows) {
      const bl_span depths = {now->depths.first + k, BL_MIN(rows, now->depths.count - k)};
      const bl_span held = {now->held.first + c, BL_MIN(columns, now->held.count - c)};
      const bl_tile tile = bl_accessor_tile(&product->held, &now->matrix, depths, held);
      for (int64_t r = 0; r < rows && !by_panel; r++) {
        bl_accessor_prefetch_row(&product->held, &tile, 4 + r);
      }
      const char *block = bl_accessor_read(&product->held, &tile,
                                           bl_slot_in(now->scratch, BL_SLOT_INPUTS), now->scratch);
      char *first = now->panels + (c / job->width * panel_size + k * job->width) * size;
      job->pack(first, panel_size, block, depths.count, held.count);
      if (!product->pairs_bf16) continue;
      lower_exponent(product, &product->pairs_bf16->held, block, 1, 0, depths.count * held.count);
    }
  }
}

static const char *read_quantised_strip(const bl_product *product, const pass *now, bl_span lines) {
  const bl_accessor *accessor = &product->streamed;
  const int64_t depth = now->depths.count, blocks = BL_CEIL_DIV(depth, BL_SCALE_BLOCK);
  const char *scales =
      bl_product_read_scales(product, &now->matrix, lines, now->depths, now->scratch);
  char *strip = bl_slot_in(now->scratch, BL_SLOT_INPUTS);
  char *staging = bl_slot_in(now->scratch, BL_SLOT_INPUTS + 1);
  const bl_tile tile = bl_accessor_tile(accessor, &now->matrix, lines, now->depths);
  const bool packed = product->streamed_dtype == BL_I4;
  const bool direct = !packed && accessor->strides[BL_COLUMNS] == 1;
  if (!packed && !direct) bl_accessor_copy(accessor, &tile, staging, now->scratch);
  for (int64_t line = 0; line < lines.count; line++) {
    const int64_t offset = tile.offsets[accessor->operand] + line * accessor->strides[BL_ROWS];
    if (packed) {
      product->microkernels->unpack_i4((int8_t *)staging + line * depth, accessor->data,
                                       accessor->first_position + offset,
                                       accessor->strides[BL_COLUMNS], depth);
    }
    product->microkernels->dequantise(strip + line * depth * product->size,
                                      direct ? accessor->data + offset : staging + line * depth,
                                      scales + line * blocks * product->size, depth);
  }
  return strip;
}

// Whether the copy of a strip has a row for each depth, as the operand does.
static bool stays_across(const bl_product *product) {
  return !product->is_quantised && !product->pairs_bf16 &&
         product->streamed.strides[BL_ROWS] == 1 && product->streamed.strides[BL_COLUMNS] > 1;
}

static const char *read_strip(const bl_product *product, const pass *now, bl_span lines) {
  if (product->is_quantised) return read_quantised_strip(product, now, lines);
  char *strip = bl_slot_in(now->scratch, BL_SLOT_INPUTS);
  if (stays_across(product)) {
    bl_accessor across = product->streamed;
    across.strides[BL_ROWS] = across.strides[BL_COLUMNS];
    across.strides[BL_COLUMNS] = 1;
    const bl_tile tile = bl_accessor_tile(&across, &now->matrix, now->depths, lines);
    return bl_accessor_read(&across, &tile, strip, now->scratch);
  }
  const bl_tile tile = bl_accessor_tile(&product->streamed, &now->matrix, lines, now->depths);
  if (now->padded_depth == now->depths.count) {
    return bl_accessor_read(&product->streamed, &tile, strip, now->scratch);
  }
  bl_read_rows(&product->streamed, &tile, strip, now->padded_depth, now->scratch);
  for (int64_t line = 1; line <= lines.count; line++) {
    ((uint16_t *)strip)[line * now->padded_depth - 1] = 0;
  }
  return strip;
}

// Where line `line` of the streamed operand starts in this pass. It may lie beyond the operand.
static const char *line_address(const bl_product *product, const pass *now, int64_t line) {
  const bl_accessor *accessor = &product->streamed;
  const int64_t offset = now->matrix.offsets[accessor->operand] +
                         line * accessor->strides[BL_ROWS] +
                         now->depths.first * accessor->strides[BL_COLUMNS];
  const bool packed = product->streamed_dtype == BL_I4;
  return (const char *)((uintptr_t)accessor->data + (packed
                                                         ? (accessor->first_position + offset) / 2
                                                         : offset * accessor->size));
}

static void multiply_strip(const panels_job *job, const pass *now, bl_span lines, char *sums,
                           bool accumulates, char *results) {
  const bl_product *product = job->product;
  const int64_t depth = now->padded_depth, size = product->held.dense_size;
  const bl_accessor *accessor = &product->streamed;
  const bool direct =
      !product->is_quantised && bl_accessor_is_direct(accessor) && depth == now->depths.count;
  const bl_tile held = bl_accessor_tile(&product->held, &now->matrix, now->depths, now->held);
  const int64_t unpacked = first_packed(job, now);
  const char *strip =
      direct ? line_address(product, now, lines.first) : read_strip(product, now, lines);
  int least_exponent = INT_MAX;
  bl_panel_product panel = {
      .least_exponent = &least_exponent,
      .row_stride = direct || stays_across(product) ? accessor->strides[BL_ROWS] : depth,
      .depth_stride = stays_across(product) ? lines.count : 1,
      .sums_stride = now->sums_stride,
      .results_stride = product->out.strides[BL_ROWS],
      .depth = depth,
      .accumulates = accumulates,
  };
  // While this strip is multiplied, the calls share out the fetching of the next one.
  const int64_t calls =
      BL_CEIL_DIV(lines.count, BL_PANEL_ROWS) * BL_CEIL_DIV(now->held.count, job->width);
  const bool contiguous = product->streamed.strides[BL_ROWS] == depth;
  const int64_t lines_a_call = contiguous ? BL_CEIL_DIV(STRIP, calls) : 1;
  panel.ahead_step = lines_a_call * product->streamed.strides[BL_COLUMNS] * product->streamed.size;
  int64_t fetched = 0;
  for (int64_t row = 0; row < lines.count; row += BL_PANEL_ROWS) {
    panel.scalars = strip + row * panel.row_stride * size;
    panel.rows = BL_MIN(BL_PANEL_ROWS, lines.count - row);
    for (int64_t c = 0; c < now->held.count; c += job->width, fetched += lines_a_call) {
      if (fetched >= STRIP) panel.ahead_step = 0;
      panel.ahead = line_address(product, now, lines.first + STRIP + BL_MIN(fetched, STRIP - 1));
      panel.vectors = c < unpacked ? bl_accessor_address(&product->held, &held) + c * size
                                   : now->panels + c * depth * size;
      panel.vectors_stride = c < unpacked ? product->held.strides[BL_ROWS] : job->width;
      panel.sums = sums + (row * now->sums_stride + c) * product->size;
      if (results) panel.results = results + (row * panel.results_stride + c) * product->size;
      panel.columns = BL_MIN(job->width, now->held.count - c);
      job->multiply(&panel);
    }
  }
  if (job->is_narrow) {
    lower_to(&product->pairs_bf16->streamed, least_exponent);
  } else if (product->pairs_bf16 && now->held.first == 0) {
    lower_exponent(product, &product->pairs_bf16->streamed, strip, lines.count, panel.row_stride,
                   depth);
  }
}

static void run_pass(const panels_job *job, const pass *now, bl_span streamed) {
  const bl_product *product = job->product;
  if (product->has_windows) {
    bl_windows windows = {.data = bl_accessor_address(&product->held, &now->matrix)};
    bl_list_windows(product, now->depths, now->held, &windows, now->scratch);
    product->microkernels->pack_windows(now->panels, &windows);
  } else {
    pack_held(job, now);
  }
  const bool is_first = now->depths.first == 0;
  const bool is_last = now->depths.first + now->depths.count == product->depth;
  for (int64_t done = 0; done < streamed.count; done += STRIP) {
    const bl_span lines = {streamed.first + done, BL_MIN(STRIP, streamed.count - done)};
    char *sums = now->panels + job->panels_bytes;
    if (!is_first || !is_last) sums += done * now->sums_stride * product->size;
    if (is_first && product->has_addend) {
      const bl_tile tile = bl_accessor_tile(&product->addend, &now->matrix, lines, now->held);
      bl_accessor_read_padded(&product->addend, &tile, sums, now->sums_stride, now->scratch);
      // A bfloat16 that has been widened is itself, beside 16 bits of 0.
      if (product->pairs_bf16) {
        lower_exponent(product, &product->pairs_bf16->addend, sums, lines.count,
                       2 * now->sums_stride, 2 * now->held.count);
      }
    }
    const bool accumulates = !is_first || product->has_addend;
    const bl_tile tile = bl_accessor_tile(&product->out, &now->matrix, lines, now->held);
    char *results = is_last && bl_accessor_is_direct(&product->out)
                        ? bl_accessor_address(&product->out, &tile)
                        : NULL;
    multiply_strip(job, now, lines, sums, accumulates, results);
    if (is_last && !results) {
      bl_accessor_write_padded(&product->out, &tile, sums, now->sums_stride, now->scratch);
    }
  }
}

static void run_item(const void *context, int64_t item, void *scratch) {
  const panels_job *job = context;
  const bl_product *product = job->product;
  const int64_t per_matrix = job->held_blocks * job->streamed_blocks;
  const int64_t count = product->batch_count * per_matrix;
  const int64_t begin = bl_item_start(count, job->items, item);
  const int64_t end = bl_item_start(count, job->items, item + 1);
  for (int64_t i = begin; i < end; i++) {
    const int64_t block = i % per_matrix;
    const bl_span streamed = bl_span_from(block / job->held_blocks * job->streamed_step,
                                          job->streamed_step, product->streamed_lines);
    pass now = {
        .matrix = bl_tile_at(&product->batch, i / per_matrix),
        .held = bl_span_from(block % job->held_blocks * job->held_step, job->held_step,
                             product->held_lines),
        .panels = bl_workspace_in(scratch),
        .scratch = scratch,
    };
    now.sums_stride = BL_ROUND_UP(now.held.count, job->width);
    for (int64_t first = 0; first < product->depth; first += job->depth_step) {
      now.depths = bl_span_from(first, job->depth_step, product->depth);
      now.padded_depth = BL_ROUND_UP(now.depths.count, product->pairs_bf16 ? 2 : 1);
      run_pass(job, &now, streamed);
    }
  }
}

// A batch of a few tokens would leave most of a wide panel's lanes idle. The depth must repay
// adding up the lanes of each sum.
static bool suits_narrow_panels(const bl_product *product) {
  return product->pairs_bf16 && product->held_lines <= 3 * BL_NARROW_WIDTH &&
         product->depth % BL_NARROW_DEPTH == 0 && product->depth >= 8 * BL_NARROW_DEPTH;
}

bl_status bl_panels_run(const bl_product *product) {
  const bl_typed_microkernels *microkernels = product->microkernels;
  panels_job job = {product, microkernels->pack_panels, microkernels->multiply_panel,
                    .width = microkernels->panel_width};
  job.is_narrow = suits_narrow_panels(product);
  if (job.is_narrow) {
    job.pack = microkernels->pack_narrow_panels;
    job.multiply = microkernels->multiply_narrow_panel;
    job.width = BL_NARROW_WIDTH;
  } else if (product->pairs_bf16) {
    job.pack = microkernels->pack_bf16_panels;
    job.multiply = microkernels->multiply_bf16_panel;
  }
  const int64_t size = product->held.dense_size, threads = bl_thread_pool_size();
  const bool has_space = bl_cpu_second_cache_size() >= 2 * MOST_PANELS_BYTES;
  job.panels_bytes = has_space ? MOST_PANELS_BYTES : LEAST_PANELS_BYTES;
  // With one strip, each panel is used too seldom to repay packing it from the same cache.
  job.holds_in_place = product->streamed_lines <= STRIP && !product->has_windows &&
                       !product->pairs_bf16 && bl_accessor_is_direct(&product->held) &&
                       product->depth * product->held_lines * size <= job.panels_bytes;
  // A strip that lies across the depth is copied again for each block of held lines, so those
  // blocks are then wide. A shallow one also fits the cache, whatever its stride.
  const int64_t columns = product->streamed.strides[BL_COLUMNS] > 1 ? WIDE_BLOCK : FEWEST_COLUMNS;
  job.depth_step = bl_even_step(product->depth, job.panels_bytes / columns / size, BL_SCALE_BLOCK);
  const int64_t widest =
      product->has_windows ? BL_MOST_PACKED_COLUMNS : BL_MAX(columns, BL_MOST_PACKED_COLUMNS);
  const int64_t most_held = BL_MIN(job.panels_bytes / size / job.depth_step, widest);
  job.held_step = bl_even_step(product->held_lines, most_held, job.width);
  job.held_blocks = BL_CEIL_DIV(product->held_lines, job.held_step);
  if (product->batch_count == 1 && job.held_blocks > threads) {
    const int64_t share = BL_CEIL_DIV(product->held_lines, BL_ROUND_UP(job.held_blocks, threads));
    job.held_step = BL_ROUND_UP(share, job.width);
    job.held_blocks = BL_CEIL_DIV(product->held_lines, job.held_step);
  }

  // Each further block of streamed lines packs the held operand again, so there are only as many as
  // the sums need room for, and as keep the threads evenly busy.
  const int64_t lines = product->streamed_lines, others = product->batch_count * job.held_blocks;
  const int64_t most_lines =
      (BL_WORKSPACE_SIZE - job.panels_bytes) / product->size / job.held_step / STRIP * STRIP;
  int64_t blocks = job.depth_step >= product->depth ? 1 : BL_CEIL_DIV(lines, most_lines);
  const int64_t work = bl_product_work(product);
  while (work >= 2 * GRAIN && others * blocks < 8 * threads && others * blocks % threads != 0 &&
         (blocks + 1) * STRIP <= lines) {
    blocks++;
  }
  job.streamed_step = BL_ROUND_UP(BL_CEIL_DIV(lines, blocks), BL_PANEL_ROWS);
  job.streamed_blocks = BL_CEIL_DIV(lines, job.streamed_step);
  job.items = bl_item_count(work, GRAIN, others * job.streamed_blocks);
  return bl_thread_pool_run(job.items, run_item, &job);
}
