#include "backend/gpu/cuda/api.h"

struct bl_cuda_state bl_cuda;

int bl_cuda_enter(void) {
  if (bl_libraries_are_forked()) return BL_CUDA_FORKED;
  return bl_cuda.api.cuCtxPushCurrent_v2(bl_cuda.context);
}

int bl_cuda_leave(int result) {
  void *context = NULL;
  (void)bl_cuda.api.cuCtxPopCurrent_v2(&context);
  return result;
}

bl_status bl_cuda_check(const char *function, int result) {
  if (result == CUDA_SUCCESS) return BL_OK;
  if (result == BL_CUDA_FORKED) return bl_libraries_refuse_fork();
  const char *name = NULL, *meaning = NULL;
  (void)bl_cuda.api.cuGetErrorName(result, &name);
  (void)bl_cuda.api.cuGetErrorString(result, &meaning);
  bl_error_set("%s failed with %s (%d): %s", function, name ? name : "an unknown error", result,
               meaning ? meaning : "the driver does not say why");
  if (result == CUDA_OUT_OF_MEMORY) return BL_OUT_OF_DEVICE_MEMORY;
  const bool is_fault = result == CUDA_ILLEGAL_ADDRESS || result == CUDA_MISALIGNED_ADDRESS;
  return is_fault ? BL_DEVICE_FAULT : BL_DRIVER_ERROR;
}
