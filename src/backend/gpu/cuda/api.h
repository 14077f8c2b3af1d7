// The parts of CUDA's driver interface that Belay calls, so that building it needs no toolkit.
#ifndef BELAY_BACKEND_GPU_CUDA_API_H
#define BELAY_BACKEND_GPU_CUDA_API_H

#include <stddef.h>
#include <stdint.h>

#include "backend/gpu/library.h"

enum {
  CUDA_SUCCESS = 0,
  CUDA_OUT_OF_MEMORY = 2,
  CUDA_NO_DEVICE = 100,
  CUDA_NOT_READY = 600,
  CUDA_ILLEGAL_ADDRESS = 700,
  CUDA_MISALIGNED_ADDRESS = 716,
  BL_CUDA_FORKED = -1,
};

typedef struct {
  size_t x, y;
  int memory_type;
  const void *host, *device;
  void *array;
  size_t pitch;
} bl_cuda_side;

typedef struct {
  bl_cuda_side source, target;
  size_t width, height;
} bl_cuda_copy_2d;

typedef struct {
  int type, id;
} bl_cuda_location;

typedef struct {
  int type, handle_types;
  bl_cuda_location location;
  void *windows_data;
  uint64_t flags;
} bl_cuda_page_properties;

typedef struct {
  bl_cuda_location location;
  int flags;
} bl_cuda_access;

// Handles and device addresses are all pointers here, as only 64-bit hosts are supported.
#define BL_CUDA_FUNCTIONS(X)                                                                 \
  X(int, cuInit, unsigned)                                                                   \
  X(int, cuGetErrorName, int, const char **)                                                 \
  X(int, cuGetErrorString, int, const char **)                                               \
  X(int, cuDeviceGet, int *, int)                                                            \
  X(int, cuDeviceGetName, char *, int, int)                                                  \
  X(int, cuDeviceGetAttribute, int *, int, int)                                              \
  X(int, cuDeviceTotalMem_v2, size_t *, int)                                                 \
  X(int, cuDevicePrimaryCtxRetain, void **, int)                                             \
  X(int, cuCtxPushCurrent_v2, void *)                                                        \
  X(int, cuCtxPopCurrent_v2, void **)                                                        \
  X(int, cuMemAlloc_v2, void **, size_t)                                                     \
  X(int, cuMemFree_v2, void *)                                                               \
  X(int, cuMemHostAlloc, void **, size_t, unsigned)                                          \
  X(int, cuMemFreeHost, void *)                                                              \
  X(int, cuMemAddressReserve, void **, size_t, size_t, void *, uint64_t)                     \
  X(int, cuMemAddressFree, void *, size_t)                                                   \
  X(int, cuMemCreate, void **, size_t, const bl_cuda_page_properties *, uint64_t)            \
  X(int, cuMemRelease, void *)                                                               \
  X(int, cuMemMap, void *, size_t, size_t, void *, uint64_t)                                 \
  X(int, cuMemUnmap, void *, size_t)                                                         \
  X(int, cuMemSetAccess, void *, size_t, const bl_cuda_access *, size_t)                     \
  X(int, cuMemcpyAsync, void *, const void *, size_t, void *)                                \
  X(int, cuMemcpy2DAsync_v2, const bl_cuda_copy_2d *, void *)                                \
  X(int, cuMemsetD8Async, void *, unsigned char, size_t, void *)                             \
  X(int, cuStreamCreate, void **, unsigned)                                                  \
  X(int, cuStreamDestroy_v2, void *)                                                         \
  X(int, cuStreamSynchronize, void *)                                                        \
  X(int, cuStreamQuery, void *)                                                              \
  X(int, cuStreamWaitEvent, void *, void *, unsigned)                                        \
  X(int, cuStreamBeginCapture_v2, void *, int)                                               \
  X(int, cuStreamEndCapture, void *, void **)                                                \
  X(int, cuGraphInstantiateWithFlags, void **, void *, uint64_t)                             \
  X(int, cuGraphDestroy, void *)                                                             \
  X(int, cuGraphLaunch, void *, void *)                                                      \
  X(int, cuGraphExecDestroy, void *)                                                         \
  X(int, cuEventCreate, void **, unsigned)                                                   \
  X(int, cuEventRecord, void *, void *)                                                      \
  X(int, cuEventSynchronize, void *)                                                         \
  X(int, cuEventElapsedTime, float *, void *, void *)                                        \
  X(int, cuEventDestroy_v2, void *)                                                          \
  X(int, cuModuleLoadData, void **, const void *)                                            \
  X(int, cuModuleGetFunction, void **, void *, const char *)                                 \
  X(int, cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, void *, void **, void **)

// Constant once the driver has started.
extern struct bl_cuda_state {
  struct {
    BL_CUDA_FUNCTIONS(BL_LIBRARY_MEMBER)
  } api;
  int device;
  void *context;  // the device's primary one, which other users of CUDA in the process share
} bl_cuda;

// A call runs between these, so that the thread's own context is left as it was.
// bl_cuda_leave returns `result`, and must follow only a success.
int bl_cuda_enter(void);
int bl_cuda_leave(int result);

// Maps a result to a status, with a message that names `function`.
bl_status bl_cuda_check(const char *function, int result);

#define BL_CUDA_RESULT(function, ...)                                     \
  __extension__({                                                         \
    const int entered = bl_cuda_enter();                                  \
    entered ? entered : bl_cuda_leave(bl_cuda.api.function(__VA_ARGS__)); \
  })
#define BL_CUDA(function, ...) bl_cuda_check(#function, BL_CUDA_RESULT(function, __VA_ARGS__))

#endif
