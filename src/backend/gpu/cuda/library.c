// Chooses the toolkit's library for a library step.
#include "backend/library/host.h"

#include "backend/gpu/cuda/api.h"
#include "backend/gpu/cuda/parts.h"

// cuSOLVER takes a launch or more for each matrix, so the host is quicker with many small ones.
enum { FEW_MATRICES = 16, SMALL_MATRIX = 32 * 32 };

static bl_status call(const bl_bound_step *bound) {
  if (bound->step->routine.kind == BL_ROUTINE_FOURIER) return bl_cufft_transform(bound);
  if (bound->step->routine.kind == BL_ROUTINE_BANDED_SOLVE ||
      bl_dtype_is_complex(bound->step->dtype)) {
    return BL_UNSUPPORTED;
  }
  const int64_t *dims = bound->operands[0].dims;
  if (dims[0] > FEW_MATRICES && dims[1] * dims[2] <= SMALL_MATRIX &&
      bl_host_library_load(bound->step->routine.kind) == BL_OK) {
    return BL_UNSUPPORTED;
  }
  if (bound->step->routine.kind == BL_ROUTINE_TRIANGULAR_SOLVE) return bl_cublas_solve(bound);
  return bl_cusolver_call(bound);
}

bl_status bl_cuda_call_library(const bl_bound_step *bound) {
  BL_TRY(bl_cuda_check("cuCtxPushCurrent", bl_cuda_enter()));
  const bl_status status = call(bound);
  (void)bl_cuda_leave(CUDA_SUCCESS);
  return status;
}
