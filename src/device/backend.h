// What the device model needs from a back end's memory. Addresses are real virtual ranges of this
// process. Any thread may call any entry; the caller has validated every range.
#ifndef BELAY_DEVICE_BACKEND_H
#define BELAY_DEVICE_BACKEND_H

#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

enum { BL_MEMORY_ALIGNMENT = 128, BL_HUGE_PAGE = 2 << 20 };

// `height` rows of `width` bytes; a pitch is the distance from one row's start to the next's.
typedef struct {
  void *target;
  const void *source;
  size_t target_pitch, source_pitch;
  size_t width, height;
} bl_copy;

typedef struct {
  // The most that a device could hold, in bytes.
  size_t (*capacity)(void);

  // Aligned to BL_MEMORY_ALIGNMENT, or from BL_HUGE_PAGE bytes up to that. NULL on failure.
  void *(*allocate)(size_t size);
  void (*deallocate)(void *address, size_t size);

  // Virtual memory, in multiples of BL_HUGE_PAGE. `reserve` returns addresses that have no memory,
  // at `hint` if that is free, or NULL. `move` hands the contents of an allocation, or of a range
  // that they were moved to, to another range; `source` then stays accessible, with any contents.
  void *(*reserve)(size_t size, size_t alignment, void *hint);
  void (*unreserve)(void *address, size_t size);
  bl_status (*move)(void *target, void *source, size_t size);

  // Either side may be host memory. A copy of one row may overlap itself.
  bl_status (*copy)(const bl_copy *copy);
  bl_status (*fill)(void *target, uint8_t value, size_t size);
} bl_memory_backend;

#endif
