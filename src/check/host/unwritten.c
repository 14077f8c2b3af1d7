// Warns of reads of device memory that nothing has written. It keeps the ranges that are still
// unwritten, which in most programs are few. When in doubt it takes bytes to be written.
#include "check/host/unwritten.h"

#include <stdlib.h>
#include <string.h>

#include "base/torch_npu.h"
#include "check/host/blocks.h"
#include "check/state.h"
#include "device/queue/queue.h"
#include "report/python_stack.h"

// A write with more runs than this counts as having filled its gaps, and a read looks at no more
// ranges.
enum { MOST_RUNS = 256 };

typedef struct {
  bl_range range;
  bool is_mixed;  // a copy of partly written memory, in which some unknown bytes are unwritten
} gap;

static bl_range_map unwritten;

static bool is_mixed(const bl_range *range) { return ((const gap *)range)->is_mixed; }

static void add_gap(uintptr_t start, uintptr_t end, bool mixed) {
  gap *added = start < end ? bl_findings_need(malloc(sizeof *added)) : NULL;
  if (!added) return;
  *added = (gap){{.start = start, .size = end - start}, mixed};
  bl_range_map_insert(&unwritten, &added->range);
}

static void mark_written(uintptr_t start, size_t size) {
  for (bl_range *met; (met = bl_range_map_overlap(&unwritten, start, size));) {
    bl_range_map_remove(&unwritten, met);
    if (!is_mixed(met)) {
      add_gap(met->start, start, false);
      add_gap(start + size, bl_range_end(met), false);
    }
    free(met);
  }
}

static void mark_unwritten(uintptr_t start, size_t size, bool mixed) {
  mark_written(start, size);
  add_gap(start, start + size, mixed);
}

static void mark_runs(const bl_footprint *bytes, int rank, uintptr_t first) {
  if (rank == 0) {
    mark_written(first, bytes->unit);
    return;
  }
  for (int64_t i = 0; i < bytes->dims[rank - 1]; i++) {
    mark_runs(bytes, rank - 1, first + i * bytes->strides[rank - 1]);
  }
}

static bool has_few_runs(const bl_footprint *bytes) {
  int64_t runs = 1;
  for (int axis = 0; axis < bytes->rank && runs <= MOST_RUNS; axis++) {
    runs *= BL_MIN(bytes->dims[axis], MOST_RUNS + 1);
  }
  return runs <= MOST_RUNS;
}

static bool covers(const bl_range *range, const bl_footprint *bytes) {
  return !is_mixed(range) && range->start <= (uintptr_t)bytes->first &&
         bl_range_end(range) >= (uintptr_t)bl_footprint_end(bytes);
}

static bool meets(const bl_range *range, const bl_footprint *bytes) {
  const bl_footprint own = {.first = (intptr_t)range->start, .unit = (int64_t)range->size};
  if (!is_mixed(range)) return bl_footprints_meet(&own, bytes);
  return bytes->first <= own.first && bytes->first + bytes->unit >= own.first + own.unit;
}

// `last` is the last unwritten range within the access's span.
static const bl_range *find_read(const bl_access *access, const bl_range *last) {
  const uintptr_t first = access->bytes.first;
  // PyTorch pads what it gathers to one length, and leaves the padding unwritten.
  const bool may_be_padded = access->is_sent && bl_torch_npu_is_loaded();
  if (access->sparse || may_be_padded) return covers(last, &access->bytes) ? last : NULL;
  for (int tried = 0; last && bl_range_end(last) > first && tried < MOST_RUNS; tried++) {
    if (meets(last, &access->bytes)) return last;
    last = bl_range_map_below(&unwritten, last->start - 1);
  }
  return NULL;
}

// Its fallback to the CPU downloads all of an operator's tensors, even the outputs, and it warms a
// graph up with empty gradients.
static bool is_pytorchs_habit(const bl_task *task) {
  const bl_site *site = task->site;
  return bl_called_within(BL_TORCH_CPU_FALLBACK, BL_DEEPEST_SEARCH) ||
         (site && memmem(site->python, site->python_size, BL_GRAPHING_FUNCTION,
                         sizeof BL_GRAPHING_FUNCTION));
}

static void report(const bl_task *task, const bl_access *access, const bl_range *range,
                   uintptr_t end) {
  const uintptr_t first = BL_MAX(range->start, (uintptr_t)access->bytes.first);
  const bl_block_record *block = bl_piece_at(first);
  if (!block) block = bl_block_at(first);
  if (!block || block->is_freed || is_pytorchs_habit(task)) return;
  bl_finding finding = bl_finding_about(task, BL_FINDING_WARNING, BL_FINDING_UNINITIALISED);
  finding.subject = access->name;
  finding.help = block->is_tensor
                     ? "torch.empty and its like hold old data; use torch.zeros, or fill it first"
                     : "new device memory holds old data; copy to it or fill it first";
  bl_block_places(block, &finding.places[BL_OWN_PLACE]);
  bl_finding_report(&finding,
                    "%s is read, but nothing has written %sbytes %zu to %zu of its %s of %zu bytes",
                    access->name, is_mixed(range) ? "some of the data that were copied to " : "",
                    (size_t)(first - block->range.start),
                    (size_t)(BL_MIN(end, bl_range_end(range)) - 1 - block->range.start),
                    bl_block_name(block), block->size);
}

typedef struct {
  const bl_task *task;
  // A read of unwritten bytes that the next access copies, and the gap that it meets, or NULL.
  bl_access source;
  const bl_range *met;
} visit;

// PyTorch pads, clones and moves tensors that have yet to be filled, so in its programs a copy
// within the device hands on the state of its source. Returns false if the target counts as
// written.
static bool finish_copy(visit *self, const bl_footprint *target) {
  const bl_range *met = self->met;
  self->met = NULL;
  const bl_block_record *block = bl_block_at(target->first);
  if (!block || block->kind == BL_REGION_PINNED) {
    report(self->task, &self->source, met, bl_footprint_end(&self->source.bytes));
    return false;
  }
  const bool is_whole = covers(met, &self->source.bytes);
  if (target->rank == 0) mark_unwritten(target->first, target->unit, !is_whole);
  return target->rank == 0 || is_whole;
}

static void check_access(void *context, const bl_access *access) {
  visit *self = context;
  const bl_footprint *bytes = &access->bytes;
  if (self->met && finish_copy(self, bytes)) return;
  const uintptr_t first = bytes->first, end = bl_footprint_end(bytes);
  const bl_range *last = bl_range_map_overlap(&unwritten, first, end - first);
  if (!last) return;
  if (!access->writes) {
    const bl_range *read = find_read(access, last);
    if (read && access->is_copied && bl_torch_npu_is_loaded()) {
      self->source = *access;
      self->met = read;
    } else if (read) {
      report(self->task, access, read, end);
    }
  } else if (has_few_runs(bytes)) {
    mark_runs(bytes, bytes->rank, first);
  } else {
    mark_written(first, end - first);
  }
}

// Work that is properly ordered is also submitted in that order.
static void check_task(const bl_task *task) {
  visit self = {.task = task};
  bl_check_lock();
  bl_task_describe(task, (bl_task_visitor){.access = check_access, .context = &self});
  bl_check_unlock();
}

static void on_submitted(const bl_task *task, bl_point point) {
  (void)point;
  check_task(task);
}

// The host writes pinned memory unseen.
static void on_allocated(const bl_region *region, bool blank) {
  if (!blank || region->kind == BL_REGION_PINNED) return;
  bl_check_lock();
  mark_written(region->range.start, region->range.size);
  add_gap(region->range.start, region->range.start + region->requested, false);
  bl_check_unlock();
}

static void on_freed(bl_region *region) {
  bl_check_lock();
  mark_written(region->range.start, region->range.size);
  bl_check_unlock();
}

// A held task, which is checked late, may have yet to read what the last owner of a piece wrote. So
// a piece or a tensor that is lent out meanwhile counts as written.
static void on_piece_taken(const void *address, size_t size) {
  if (bl_queues_hold_tasks()) return;
  const uintptr_t start = (uintptr_t)address;
  bl_check_lock();
  const bl_block_record *block = bl_block_at(start);
  if (size > 0 && block && !block->is_freed && block->kind != BL_REGION_PINNED) {
    mark_unwritten(start, BL_MIN(size, bl_range_end(&block->range) - start), false);
  }
  bl_check_unlock();
}

static void on_tensor_allocated(const void *address, size_t size, bool during_capture) {
  (void)during_capture;
  if (bl_queues_hold_tasks()) return;
  bl_check_lock();
  if (bl_piece_at((uintptr_t)address)) mark_unwritten((uintptr_t)address, size, false);
  bl_check_unlock();
}

// Otherwise the padding of every tensor that there has been would stay in the map.
static void on_tensor_deleted(const void *address) {
  bl_check_lock();
  const bl_block_record *tensor = bl_piece_at((uintptr_t)address);
  if (tensor) mark_written(tensor->range.start, tensor->range.size);
  bl_check_unlock();
}

// Kernels move whole units, so torch_npu pads a tensor for them to read past its end.
static bool is_tensors_padding(const bl_range *range, uintptr_t read_end) {
  enum { UNIT = 32 };
  const bl_block_record *tensor = bl_piece_at(range->start);
  return tensor && tensor->is_tensor && bl_range_end(range) == bl_range_end(&tensor->range) &&
         read_end <= BL_ROUND_UP(range->start, UNIT);
}

bool bl_is_partly_unwritten(uintptr_t start, size_t size) {
  bl_check_lock();
  const bl_range *last = bl_range_map_overlap(&unwritten, start, size);
  if (last && last->start > start && is_tensors_padding(last, start + size)) {
    mark_written(last->start, start + size - last->start);
    last = bl_range_map_overlap(&unwritten, start, size);
  }
  const bool found =
      last && meets(last, &(bl_footprint){.first = (intptr_t)start, .unit = (int64_t)size});
  bl_check_unlock();
  return found;
}

void bl_assume_written(uintptr_t start, size_t size) {
  bl_check_lock();
  mark_written(start, size);
  bl_check_unlock();
}

bl_observer bl_unwritten_observer = {
    .allocated = on_allocated,
    .freed = on_freed,
    .piece_taken = on_piece_taken,
    .tensor_allocated = on_tensor_allocated,
    .tensor_deleted = on_tensor_deleted,
    .submitted = on_submitted,
    .performing = check_task,
};
