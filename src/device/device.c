#include "device/device.h"

#include <stdatomic.h>
#include <stdint.h>

#include "base/settings.h"
#include "device/fault/injection.h"

static struct {
  const bl_soc *soc;
  int count;
  size_t capacity;
  const bl_memory_backend *_Atomic backend;
  atomic_size_t used[BL_MAX_DEVICES];
  _Atomic uint64_t peers[BL_MAX_DEVICES];  // a bit for each device
  bl_core_limits core_limits[BL_MAX_DEVICES];
} devices;

void bl_devices_configure(const bl_soc *soc, int count, size_t capacity) {
  devices.soc = soc;
  devices.count = count;
  devices.capacity = capacity;
  for (int device = 0; device < BL_MAX_DEVICES; device++) {
    atomic_store(&devices.used[device], 0);
    atomic_store(&devices.peers[device], 0);
    bl_core_limits_clear(&devices.core_limits[device]);
  }
}

const bl_soc *bl_devices_soc(void) { return devices.soc; }

bl_core_limits *bl_device_core_limits(int device) { return &devices.core_limits[device]; }

void bl_devices_use(const bl_memory_backend *backend) { devices.backend = backend; }

const bl_memory_backend *bl_devices_backend(void) { return devices.backend; }

bl_status bl_device_check(long device, const char *name) {
  if (device >= 0 && device < devices.count) return BL_OK;
  if (devices.count == 0) {
    return BL_FAIL(BL_BAD_DEVICE, "%s is %ld, but ASCEND_RT_VISIBLE_DEVICES hides every device",
                   name, device);
  }
  return BL_FAIL(BL_BAD_DEVICE,
                 "%s is %ld; it must be from 0 to %d (see BELAY_DEVICES and "
                 "ASCEND_RT_VISIBLE_DEVICES)",
                 name, device, devices.count - 1);
}

bl_status bl_device_charge(int device, size_t size) {
  BL_TRY(bl_inject(BL_INJECT_ALLOCATION, NULL));
  size_t used = atomic_load(&devices.used[device]);
  while (size <= devices.capacity - used) {
    if (atomic_compare_exchange_weak(&devices.used[device], &used, used + size)) return BL_OK;
  }
  return BL_FAIL(BL_OUT_OF_DEVICE_MEMORY,
                 "%zu bytes are wanted, but device %d has %zu of %zu free (BELAY_DEVICE_MEMORY "
                 "sets its capacity)",
                 size, device, devices.capacity - used, devices.capacity);
}

void bl_device_refund(int device, size_t size) { atomic_fetch_sub(&devices.used[device], size); }

void bl_device_memory_info(int device, size_t *out_free, size_t *out_total) {
  *out_free = devices.capacity - atomic_load(&devices.used[device]);
  *out_total = devices.capacity;
}

void bl_device_enable_peer_access(int device, int peer) {
  atomic_fetch_or(&devices.peers[device], 1ULL << peer);
}

bool bl_device_can_touch(int device, int owner) {
  return device == owner || (atomic_load(&devices.peers[device]) >> owner & 1);
}
