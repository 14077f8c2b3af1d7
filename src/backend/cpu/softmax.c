// Fused softmax: a tile is a few whole lines of the axis.
#include "backend/cpu/drivers.h"
#include "backend/cpu/port.h"

enum { OUT, INPUT };

// Along any axis but the fastest, longer lines leave a tile too few of them to use cache lines
// well.
enum { LONGEST_STRIDED_LINE = 256, GRAIN = 4096 };

typedef struct {
  bl_tiling tiling;
  bl_port out, input;
  bl_softmax_kernel *kernel;
  int64_t tiles, items;
} softmax_job;

bool bl_cpu_fuses_softmax(const bl_step *step, const bl_tensor *const operands[]) {
  const int axis = __builtin_ctz(step->axes);
  const int64_t length = operands[INPUT]->dims[axis];
  if (operands[INPUT]->strides[axis] != 1 || operands[OUT]->strides[axis] != 1) {
    return length <= LONGEST_STRIDED_LINE;
  }
  const bool converts =
      operands[INPUT]->dtype != step->dtype || operands[OUT]->dtype != step->dtype;
  return !converts || length * bl_dtype_size(step->dtype) <= BL_SLOT_SIZE;
}

static void run_item(const void *context, int64_t item, void *scratch) {
  const softmax_job *job = context;
  const int64_t end = bl_item_start(job->tiles, job->items, item + 1);
  for (int64_t place = bl_item_start(job->tiles, job->items, item); place < end; place++) {
    bl_tile tile = {.extent = {job->tiling.extent[BL_COLUMNS]}};
    bl_tile_move(&tile, &job->tiling, BL_UNMARKED_LOOPS, place);
    const char *in = bl_port_read(&job->input, &tile, bl_slot_in(scratch, BL_SLOT_INPUTS), scratch);
    char *out = bl_port_destination(&job->out, &tile, bl_slot_in(scratch, BL_SLOT_RESULT));
    job->kernel(out, in, tile.extent[BL_ROWS], tile.extent[BL_COLUMNS]);
    bl_port_write(&job->out, &tile, out, scratch);
  }
  if (job->out.streams) bl_cpu_kernels()->finish_streaming();
}

bl_status bl_cpu_softmax(const bl_bound_step *bound) {
  const bl_step *step = bound->step;
  softmax_job job;
  bl_space *space = &job.tiling.space;
  bl_space_init(space, bound->operands, 2, INPUT, step->axes);
  bl_space_promote_fastest(space, true, BL_COLUMNS);
  bl_space_promote_fastest(space, false, BL_ROWS);
  bl_port_open_input(&job.input, bound, space, INPUT, step->dtype, step->dtype);
  bl_port_open_output(&job.out, bound, space, OUT, step->dtype, step->dtype);

  const int64_t length = space->loops[BL_COLUMNS].length, size = bl_dtype_size(step->dtype);
  const int64_t count = bl_tensor_count(&bound->operands[OUT]);
  job.out.streams = bl_cpu_outgrows_cache(count * job.out.size) && job.out.data != job.input.data &&
                    job.out.strides[BL_COLUMNS] == 1 && length * size <= BL_SLOT_SIZE;
  bl_tiling_fill(&job.tiling, BL_MAX(length, 2 * BL_TILE_BYTES / size));
  const bl_typed_kernels *typed = bl_cpu_kernels()->typed[step->dtype];
  job.kernel = step->expression == BL_EXPR_LOG_SOFTMAX ? typed->log_softmax : typed->softmax;
  job.tiles = bl_tiling_count(&job.tiling, BL_UNMARKED_LOOPS);
  job.items = bl_item_count(count, GRAIN, job.tiles);
  return bl_pool_run(job.items, run_item, &job);
}
