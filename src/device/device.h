// The devices that the program sees: their capacity, and who may touch whose memory.
// Lock-free. Apart from bl_devices_configure, any thread may call any function.
#ifndef BELAY_DEVICE_DEVICE_H
#define BELAY_DEVICE_DEVICE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/status.h"
#include "device/core_limits.h"
#include "device/memory/backend.h"
#include "device/soc.h"

// Call while no other thread uses the devices. They start empty, with no peer access.
void bl_devices_configure(const bl_soc *soc, int count, size_t capacity);
const bl_soc *bl_devices_soc(void);

// Chooses the back end of the memory, streams and transfers that are made from now on.
void bl_devices_use(const bl_memory_backend *backend);
BL_SHARED const bl_memory_backend *bl_devices_backend(void);

// Fails with BL_BAD_DEVICE, naming the argument `name`, unless the device exists.
BL_SHARED bl_status bl_device_check(long device, const char *name);

// The rest need devices that exist.

// Counts bytes against the capacity, or fails with BL_OUT_OF_DEVICE_MEMORY.
bl_status bl_device_charge(int device, size_t size);
void bl_device_refund(int device, size_t size);
BL_SHARED void bl_device_memory_info(int device, size_t *out_free, size_t *out_total);

BL_SHARED bl_core_limits *bl_device_core_limits(int device);

// Access goes one way. A device can always touch its own memory.
BL_SHARED void bl_device_enable_peer_access(int device, int peer);
bool bl_device_can_touch(int device, int owner);

#endif
