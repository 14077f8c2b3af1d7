// What driver.c takes from the other files of this folder. Functions are as in bl_gpu_driver.
#ifndef BELAY_BACKEND_GPU_OPENCL_PARTS_H
#define BELAY_BACKEND_GPU_OPENCL_PARTS_H

#include "backend/gpu/driver.h"

bl_status bl_opencl_probe(bl_gpu_device *out_device);

bl_status bl_opencl_compile(const char *source, void **out_kernel, bl_gpu_binary *out_binary);
bl_status bl_opencl_load(const bl_gpu_binary *binary, void **out_kernel);

extern const bl_memory_backend bl_opencl_memory;

// Waits for every stream. Needs the lock below.
bl_status bl_opencl_finish_all(void);

// A place in a buffer. Both members are zero for an address that has none.
typedef struct {
  void *buffer;
  size_t offset;
} bl_opencl_place;

// A buffer may be replaced unless this is held, from finding a place until it has been enqueued.
// It also guards the arguments of kernels and the list of streams.
// Locking fails in the child of a fork.
bl_status bl_opencl_lock(void);
void bl_opencl_unlock(void);
bl_opencl_place bl_opencl_find(const void *address);

#endif
