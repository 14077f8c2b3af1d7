#include "device/transfer.h"

#include <stdlib.h>
#include <string.h>

#include "device/device.h"
#include "device/lock.h"
#include "device/memory.h"
#include "device/stream_state.h"

// One side of a transfer, from its first byte to its last.
typedef struct {
  const char *name;
  const void *address;
  size_t size;
  int owner;
  bl_object *pin;
} side;

typedef struct {
  bl_task task;
  const bl_memory_backend *backend;
  bl_byte_copy copy;  // a fill uses only the target and the width
  uint8_t value;
  side target, source;
  void *snapshot;  // owned: the source of a captured upload from pageable memory
} transfer;

static bool is_device(const side *checked) { return checked->owner >= 0; }

static bl_status run_copy(bl_task *task) {
  const transfer *self = (transfer *)task;
  const bl_on_device sides = {is_device(&self->target), is_device(&self->source)};
  return self->backend->copy(task->lane, &self->copy, sides);
}

static bl_status run_fill(bl_task *task) {
  const transfer *self = (transfer *)task;
  return self->backend->fill(task->lane, self->copy.target, is_device(&self->target), self->value,
                             self->copy.width);
}

static void release_memory(transfer *self) {
  bl_object_release(self->target.pin);
  bl_object_release(self->source.pin);
  free(self->snapshot);
}

static void destroy_transfer(bl_task *task) {
  release_memory((transfer *)task);
  free(task);
}

static bl_status locate(const char *name, const void *address, size_t pitch,
                        const bl_byte_copy *shape, side *out) {
  *out = (side){.name = name, .address = address};
  if (__builtin_mul_overflow(shape->height - 1, pitch, &out->size) ||
      __builtin_add_overflow(out->size, shape->width, &out->size)) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "%s: %zu rows, %zu bytes apart, exceed the address space",
                   name, shape->height, pitch);
  }
  const bl_status status = bl_memory_locate(address, out->size, &out->owner, &out->pin);
  if (status != BL_OK) bl_error_prefix(name);
  return status;
}

// For a side that turned out to be pageable: a failed pin says where it lies.
static bl_status refuse_pageable(const side *refused) {
  bl_object *pin = NULL;
  (void)bl_memory_pin(0, refused->address, refused->size, &pin);
  bl_object_release(pin);
  bl_error_prefix(refused->name);
  return BL_INVALID_ARGUMENT;
}

static bl_status check_copy(const transfer *self, bl_device_claim claim) {
  const side *target = &self->target, *source = &self->source;
  const bool only_reversed =
      claim.target != claim.source && (is_device(target) || is_device(source));
  if (!only_reversed) {
    if (claim.target && target->owner == BL_PAGEABLE) return refuse_pageable(target);
    if (claim.source && source->owner == BL_PAGEABLE) return refuse_pageable(source);
  }
  if (is_device(target) && is_device(source) &&
      !bl_device_can_touch(target->owner, source->owner) &&
      !bl_device_can_touch(source->owner, target->owner)) {
    return BL_FAIL(BL_INVALID_ARGUMENT,
                   "the source is on device %d and the destination on device %d; enable peer "
                   "access first",
                   source->owner, target->owner);
  }
  return BL_OK;
}

// A graph outlasts the call, so it gets its own copy of a pageable source.
static bl_status prepare_for_capture(transfer *self, const bl_stream *stream) {
  if (self->target.owner == BL_PAGEABLE) {
    return bl_stream_check_not_capturing(stream, "copy to host memory that is not pinned");
  }
  const size_t size = self->source.size;
  self->snapshot = malloc(size);
  if (!self->snapshot) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for %zu bytes", size);
  self->copy.source = memcpy(self->snapshot, self->copy.source, size);
  return BL_OK;
}

// Running the transfer here, once the stream has caught up, keeps the pageable memory out of the
// queue. A fault that has stopped the stream stops it too.
static bl_status run_in_stream_order(transfer *self, bl_stream *stream) {
  const bl_mark end = bl_queue_end(stream->queue);
  const bl_status status = bl_mark_wait(end, BL_FOREVER);
  bl_mark_release(end);
  BL_TRY(status);
  BL_TRY(bl_queue_check_not_stopped(stream->queue));
  return self->task.run(&self->task);
}

// If the transfer is queued, its memory passes to the queued copy and `self` is left empty.
static bl_status start(transfer *self, bl_stream *stream) {
  self->backend = bl_devices_backend();
  if (!stream) return self->task.run(&self->task);
  if (self->target.owner == BL_PAGEABLE || self->source.owner == BL_PAGEABLE) {
    if (!bl_stream_is_capturing(stream)) return run_in_stream_order(self, stream);
    BL_TRY(prepare_for_capture(self, stream));
  }
  transfer *queued = malloc(sizeof *queued);
  if (!queued) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a %s", self->task.name);
  *queued = *self;
  *self = (transfer){0};
  queued->task.destroy = destroy_transfer;
  return bl_stream_enqueue(stream, &queued->task);
}

static bl_status start_copy(transfer *self, bl_device_claim claim, bl_stream *stream) {
  const bl_byte_copy *copy = &self->copy;
  BL_TRY(locate("the destination", copy->target, copy->target_pitch, copy, &self->target));
  BL_TRY(locate("the source", copy->source, copy->source_pitch, copy, &self->source));
  BL_TRY(check_copy(self, claim));
  return start(self, stream);
}

bl_status bl_transfer_copy(const bl_byte_copy *copy, bl_device_claim claim, bl_stream *stream) {
  if (copy->width == 0 || copy->height == 0) return BL_OK;
  transfer self = {.task = {.name = "copy", .run = run_copy}, .copy = *copy};
  const bl_status status = start_copy(&self, claim, stream);
  release_memory(&self);
  return status;
}

static bl_status start_fill(transfer *self, bl_stream *stream) {
  BL_TRY(locate("the destination", self->copy.target, 0, &self->copy, &self->target));
  if (self->target.owner == BL_PAGEABLE) return refuse_pageable(&self->target);
  return start(self, stream);
}

bl_status bl_transfer_fill(void *target, uint8_t value, size_t size, bl_stream *stream) {
  if (size == 0) return BL_OK;
  transfer self = {.task = {.name = "fill", .run = run_fill},
                   .copy = {.target = target, .width = size, .height = 1},
                   .value = value};
  const bl_status status = start_fill(&self, stream);
  release_memory(&self);
  return status;
}
