// Back ends, their devices, and host memory.
#include <stdio.h>
#include <stdlib.h>

#include "api/arrayfire/array.h"

static const af_backend BACKENDS[BL_BACKEND_COUNT] = {
    [BL_BACKEND_CPU] = AF_BACKEND_CPU,
    [BL_BACKEND_OPENCL] = AF_BACKEND_OPENCL,
    [BL_BACKEND_CUDA] = AF_BACKEND_CUDA,
};

af_err af_set_backend(af_backend backend) {
  BEGIN();
  if (backend == AF_BACKEND_DEFAULT) return bl_af_choose_backend(call, NULL);
  for (int i = 0; i < BL_BACKEND_COUNT; i++) {
    if (BACKENDS[i] == backend) return bl_af_choose_backend(call, &(bl_backend){i});
  }
  REQUIRE(AF_ERR_LOAD_LIB, backend != AF_BACKEND_ONEAPI, "Belay has no oneAPI back end");
  return REFUSE(AF_ERR_ARG, "backend is %d; it must be one af_backend", (int)backend);
}

af_err af_get_active_backend(af_backend *backend) {
  BEGIN();
  REQUIRE_POINTER(backend);
  bl_backend current = BL_BACKEND_CPU;
  TRY(bl_af_current_backend(call, &current));
  *backend = BACKENDS[current];
  return AF_SUCCESS;
}

af_err af_get_available_backends(int *backends) {
  BEGIN();
  REQUIRE_POINTER(backends);
  *backends = 0;
  for (int i = 0; i < BL_BACKEND_COUNT; i++) {
    bl_backend_info info;
    if (bl_runtime_probe(i, &info) == BL_OK) *backends |= (int)BACKENDS[i];
  }
  bl_error_clear();
  return AF_SUCCESS;
}

af_err af_get_backend_id(af_backend *backend, af_array in) {
  BEGIN();
  REQUIRE_POINTER(backend);
  bl_af_array *array = NULL;
  TRY(bl_af_find(call, in, "in", &array));
  *backend = BACKENDS[bl_af_session_backend(array->session)];
  return AF_SUCCESS;
}

af_err af_info(void) {
  BEGIN();
  TRY(bl_af_enter(call));
  const bl_backend_info *info = bl_af_session_info(call->session);
  printf("Belay " BELAY_VERSION " (ArrayFire " AF_VERSION " interface, %s back end)\n",
         bl_backend_name(bl_af_session_backend(call->session)));
  printf("[0] %s, %zu MiB\n", info->device, info->capacity >> 20);
  return AF_SUCCESS;
}

af_err af_get_device_count(int *count) {
  BEGIN();
  REQUIRE_POINTER(count);
  TRY(bl_af_enter(call));
  *count = 1;
  return AF_SUCCESS;
}

af_err af_get_device(int *device) {
  BEGIN();
  REQUIRE_POINTER(device);
  TRY(bl_af_enter(call));
  *device = 0;
  return AF_SUCCESS;
}

static af_err enter_device(bl_af_call *call, int device) {
  REQUIRE(AF_ERR_ARG, device == 0, "device is %d; the only device is 0", device);
  return bl_af_enter(call);
}

af_err af_set_device(int device) {
  BEGIN();
  return enter_device(call, device);
}

af_err af_get_dbl_support(bool *available, int device) {
  BEGIN();
  REQUIRE_POINTER(available);
  TRY(enter_device(call, device));
  *available = bl_af_session_info(call->session)->has_fp64;
  return AF_SUCCESS;
}

// Every back end stores halves itself, and computes with them in single precision.
af_err af_get_half_support(bool *available, int device) {
  BEGIN();
  REQUIRE_POINTER(available);
  TRY(enter_device(call, device));
  *available = true;
  return AF_SUCCESS;
}

af_err af_sync(int device) {
  BEGIN();
  TRY(enter_device(call, device == -1 ? 0 : device));
  return bl_af_result(call, bl_af_session_wait(call->session));
}

af_err af_alloc_host(void **ptr, dim_t bytes) {
  BEGIN();
  REQUIRE_POINTER(ptr);
  REQUIRE(AF_ERR_ARG, bytes >= 0, "bytes is %lld; it must not be negative", bytes);
  void *memory = malloc(BL_MAX(bytes, 1));
  REQUIRE(AF_ERR_NO_MEM, memory, "the host cannot supply %lld bytes", bytes);
  *ptr = memory;
  return AF_SUCCESS;
}

af_err af_free_host(void *ptr) {
  free(ptr);
  return AF_SUCCESS;
}
