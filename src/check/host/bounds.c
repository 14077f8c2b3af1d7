// Checks that each argument of a task lies in live memory, within the size that was asked for.
#include <stdio.h>
#include <string.h>

#include "check/host/blocks.h"
#include "check/host/guard.h"
#include "check/host/handles.h"
#include "check/state.h"
#include "device/device.h"
#include "device/memory/memory.h"

// A pointer this close after a block was probably computed from it.
enum { NEARBY = 4096 };

typedef struct {
  const bl_task *task;
  int device;
  const bl_argument *argument;
} subject;

typedef struct {
  char text[BL_MESSAGE_SIZE / 2];
} description;

// Such as "self (float32 [4, 2], 32 bytes at 0x1000)".
static description describe(const bl_argument *argument) {
  description result = {""};
  FILE *out = fmemopen(result.text, sizeof result.text, "w");
  if (!out) return result;
  fprintf(out, "%s (", argument->name);
  if (argument->dtype) fprintf(out, "%s [", argument->dtype);
  for (int axis = 0; axis < argument->rank; axis++) {
    fprintf(out, "%s%lld", axis ? ", " : "", (long long)argument->dims[axis]);
  }
  fprintf(out, "%s%zu bytes at %p)", argument->dtype ? "], " : "", argument->size,
          (void *)(argument->address + argument->begin));
  (void)fclose(out);
  return result;
}

static bl_finding finding_for(const subject *self, bl_finding_kind kind,
                              const bl_block_record *block, const char *help) {
  bl_finding finding = bl_finding_about(self->task, BL_FINDING_ERROR, kind);
  finding.subject = self->argument->name;
  finding.help = help;
  finding.places[BL_OWN_PLACE] = (bl_place){"described", bl_handles_origin(self->argument->handle)};
  bl_block_places(block, &finding.places[BL_OWN_PLACE + 1]);
  return finding;
}

static void report_freed(const subject *self, const bl_block_record *block) {
  const bl_finding finding = finding_for(self, BL_FINDING_USE_AFTER_FREE, block,
                                         "free memory after the last launch or copy that uses it");
  bl_finding_report(&finding, "%s lies in a %s of %zu bytes that has been released",
                    describe(self->argument).text, bl_block_name(block), block->size);
  bl_guard_lift(block);  // a copy may go ahead, as it would without the checks
}

static void report_overrun(const subject *self, const bl_block_record *block, size_t excess) {
  const bool is_padded = excess <= block->range.size - block->size;
  bl_finding finding = finding_for(
      self, BL_FINDING_OUT_OF_BOUNDS, block,
      is_padded ? "the allocation's padding hides this on the hardware, but a pool would not"
                : "compare the shape, strides, offset and dtype with the size that was allocated");
  if (self->argument->is_workspace) {
    finding.level = BL_FINDING_WARNING;
    finding.help = "allocate the size that phase one gives, for each call";
  }
  bl_finding_report(&finding, "%s ends %zu bytes past the %s of %zu bytes",
                    describe(self->argument).text, excess, bl_block_name(block), block->size);
}

static void report_unmapped(const subject *self, const bl_block_record *block, const char *why,
                            const char *help) {
  const bl_finding finding = finding_for(self, BL_FINDING_UNMAPPED, block, help);
  bl_finding_report(&finding, "%s %s", describe(self->argument).text, why);
}

// The bytes by which an argument ends after the block, or 0.
static size_t excess_over(const bl_argument *argument, const bl_block_record *block) {
  const uintptr_t limit = block->range.start + block->size;
  uintptr_t end = 0;
  if (__builtin_add_overflow(argument->address + argument->begin, argument->size, &end)) {
    end = UINTPTR_MAX;
  }
  return end > limit ? end - limit : 0;
}

static void check_stray(const subject *self) {
  const bl_argument *argument = self->argument;
  if (argument->residence == BL_ANY_MEMORY) return;
  const bl_block_record *below = bl_block_below(argument->address);
  if (below && !below->is_freed && below->kind != BL_REGION_PINNED &&
      argument->address - bl_range_end(&below->range) < NEARBY) {
    report_overrun(self, below, excess_over(argument, below));
  } else {
    report_unmapped(self, NULL, "is not in device memory",
                    "is it a host address, or was it freed long ago?");
  }
}

// Returns false if it has reported the block.
static bool check_owner(const subject *self, const bl_block_record *block) {
  if (block->is_freed) {
    // Unless it is held, the host may have the addresses now.
    if (block->hold || self->argument->residence != BL_ANY_MEMORY) report_freed(self, block);
  } else if (self->argument->residence != BL_DEVICE_ONLY) {
    return true;
  } else if (block->device == BL_HOST) {
    report_unmapped(self, block, "is in pinned host memory", "copy it to the device first");
  } else if (!bl_device_can_touch(self->device, block->device)) {
    report_unmapped(self, block, "is on another device", "enable peer access, or copy it over");
  } else {
    return true;
  }
  return false;
}

// An operator may delete a temporary tensor just before it launches the work that uses it, which is
// safe. Python is then still on the same line.
static bool is_operators_temporary(const bl_block_record *piece, const bl_site *launched) {
  const bl_site *freed = piece->freed;
  return piece->is_tensor && freed && launched && freed->python_size == launched->python_size &&
         memcmp(freed->python, launched->python, freed->python_size) == 0;
}

static void check_piece(const subject *self) {
  const bl_argument *argument = self->argument;
  // A pool passes either the piece's address, or its own with an offset.
  const bl_block_record *piece = bl_piece_at(argument->address);
  const bl_block_record *inner = argument->begin > 0 && !(piece && piece->is_tensor)
                                     ? bl_piece_at(argument->address + argument->begin)
                                     : NULL;
  if (inner) piece = inner;
  if (!piece) return;
  const size_t excess = excess_over(argument, piece);
  if (piece->is_freed && !is_operators_temporary(piece, self->task->site)) {
    report_freed(self, piece);
  } else if (excess > 0) {
    report_overrun(self, piece, excess);
  }
}

// No public page says what a chip does with such a tensor, so it is only a warning.
static void check_alignment(const subject *self) {
  const bl_argument *argument = self->argument;
  const size_t excess = argument->alignment > 1 ? argument->address % argument->alignment : 0;
  if (excess == 0) return;
  bl_finding finding = finding_for(self, BL_FINDING_MISALIGNED, bl_block_at(argument->address),
                                   "round the address up to a multiple of the element's size");
  finding.level = BL_FINDING_WARNING;
  bl_finding_report(&finding, "%s starts %zu byte%s past a multiple of %zu",
                    describe(argument).text, excess, excess == 1 ? "" : "s", argument->alignment);
}

// A pool that has got a tensor back before its last launch may lend it out as the workspace.
static void check_beside_workspace(void *context, const bl_access *access) {
  const subject *self = context;
  const bl_argument *workspace = self->argument;
  const bl_footprint bytes = {.first = (intptr_t)workspace->address,
                              .unit = (int64_t)workspace->size};
  if (access->name == workspace->name || !bl_footprints_meet(&access->bytes, &bytes)) return;
  bl_finding finding = finding_for(self, BL_FINDING_RACE, bl_block_at(workspace->address),
                                   "give the workspace memory that no tensor of the call has");
  finding.level = BL_FINDING_WARNING;
  bl_finding_report(&finding, "%s overlaps %s, which a chip would then overwrite",
                    describe(workspace).text, access->name);
}

// Pools that follow the order of a stream get a workspace back before the stream runs, and ggml's
// even before phase two, so a piece that has been returned is no mistake.
static void check_workspace(subject *self) {
  if (self->task->captured) return;
  bl_task_describe(self->task,
                   (bl_task_visitor){.access = check_beside_workspace, .context = self});
}

static void check_argument(void *context, const bl_argument *argument) {
  subject *self = context;
  self->argument = argument;
  if (argument->size == 0) return;
  if (!self->task->captured) check_alignment(self);
  const bl_block_record *block = bl_block_at(argument->address);
  if (!block) {
    check_stray(self);
    return;
  }
  // Adjacent mappings form one extent.
  for (; check_owner(self, block); block = bl_block_at(bl_range_end(&block->range))) {
    const size_t excess = excess_over(argument, block);
    const bl_block_record *next = excess ? bl_block_at(bl_range_end(&block->range)) : NULL;
    if (next && next->kind == BL_REGION_MAPPING && block->kind == BL_REGION_MAPPING) continue;
    if (excess > 0) {
      report_overrun(self, block, excess);
    } else if (argument->is_workspace) {
      check_workspace(self);
    } else if (!self->task->captured) {  // pools lend a graph's pieces out again on purpose
      check_piece(self);
    }
    return;
  }
}

static void check_task(const bl_task *task, int device) {
  subject self = {task, device, NULL};
  bl_check_lock();
  bl_task_describe(task, (bl_task_visitor){.argument = check_argument, .context = &self});
  bl_check_unlock();
}

// Memory may have been freed since the capture.
bl_observer bl_bounds_observer = {.requested = check_task, .replayed = check_task};
