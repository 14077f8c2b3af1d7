#include "device/allocation.h"

#include <stdint.h>
#include <stdlib.h>

#include "device/device.h"
#include "device/lock.h"
#include "device/memory.h"
#include "device/queue.h"
#include "device/region.h"

typedef struct {
  bl_region region;
  void (*deallocate)(void *address, size_t size);  // a pin may outlast the choice of back end
} allocation;

static void destroy_allocation(bl_object *object) {
  allocation *self = (allocation *)object;
  self->deallocate(bl_region_address(&self->region), self->region.range.size);
  free(self);
}

// A size too large to round is too large to allocate as well.
static size_t rounded(size_t size) {
  return size > PTRDIFF_MAX ? size : BL_ROUND_UP(size, BL_ALLOCATION_UNIT);
}

static void *allocate(bl_region_kind kind, int device, size_t requested, size_t size) {
  const bl_memory_backend *backend = bl_devices_backend();
  allocation *self = size <= PTRDIFF_MAX ? malloc(sizeof *self) : NULL;
  const bool pinned = kind == BL_REGION_PINNED;
  void *(*const supply)(size_t) = pinned ? backend->allocate_pinned : backend->allocate;
  void *address = self ? supply(size) : NULL;
  // Queued work may be all that still holds memory which the program has freed.
  if (self && !address && bl_queues_wait(BL_EVERY_DEVICE, BL_FOREVER) == BL_OK) {
    address = supply(size);
  }
  if (!address) {
    free(self);
    return NULL;
  }
  *self = (allocation){
      .region = {.range = {.start = (uintptr_t)address, .size = size},
                 .kind = kind,
                 .device = device,
                 .requested = requested},
      .deallocate = pinned ? backend->deallocate_pinned : backend->deallocate,
  };
  bl_object_init(&self->region.object, destroy_allocation);
  bl_lock(&bl_memory_lock);
  bl_range_map_insert(&bl_regions, &self->region.range);
  bl_unlock(&bl_memory_lock);
  return address;
}

bl_status bl_allocate_device(int device, size_t size, size_t padding, void **out_address) {
  BL_TRY(bl_device_charge(device, rounded(size)));
  *out_address = allocate(BL_REGION_DEVICE, device, size, rounded(size) + padding);
  if (*out_address) return BL_OK;
  bl_device_refund(device, rounded(size));
  return BL_FAIL(BL_OUT_OF_DEVICE_MEMORY, "the back end cannot supply %zu bytes", size);
}

bl_status bl_allocate_pinned(size_t size, void **out_address) {
  *out_address = allocate(BL_REGION_PINNED, BL_HOST, size, size);
  if (*out_address) return BL_OK;
  return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "the host cannot supply %zu bytes", size);
}

static bl_status free_region(bl_region_kind kind, void *address, const char *name) {
  bl_lock(&bl_memory_lock);
  bl_region *region = bl_region_starting_at(kind, address, name);
  if (region) bl_range_map_remove(&bl_regions, &region->range);
  bl_unlock(&bl_memory_lock);
  if (!region) return BL_INVALID_ARGUMENT;
  if (kind == BL_REGION_DEVICE) bl_device_refund(region->device, rounded(region->requested));
  bl_object_release(&region->object);
  return BL_OK;
}

bl_status bl_free_device(void *address, const char *name) {
  return free_region(BL_REGION_DEVICE, address, name);
}

bl_status bl_free_pinned(void *address, const char *name) {
  return free_region(BL_REGION_PINNED, address, name);
}

void bl_free_all_device_memory(void) {
  for (void *address; (address = bl_region_any(BL_REGION_DEVICE));) {
    (void)bl_free_device(address, "address");
  }
}
