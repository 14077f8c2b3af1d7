// Compiled kernels on disk. Any number of threads and processes may share the folder. Nothing here
// fails: a file that is damaged, or cannot be written, only costs a compilation.
#ifndef BELAY_BACKEND_GPU_CACHE_H
#define BELAY_BACKEND_GPU_CACHE_H

#include "backend/gpu/driver.h"

typedef struct {
  uint64_t words[2];
} bl_digest;

// Not cryptographic: it detects accidents. Start from a zeroed digest.
bl_digest bl_digest_add(bl_digest digest, const void *bytes, size_t size);

// False if there is no sound entry.
bool bl_cache_read(bl_digest key, bl_gpu_binary *out_binary);
void bl_cache_write(bl_digest key, const bl_gpu_binary *binary);

#endif
