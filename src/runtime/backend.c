#include "runtime/backend.h"

#include "backend/cpu/compute.h"
#include "backend/gpu/gpu.h"
#include "base/host.h"

bl_status bl_runtime_probe(bl_backend backend, bl_backend_info *out) {
  if (backend == BL_BACKEND_CPU) {
    *out = (bl_backend_info){"the host's processors", bl_host_memory(""), true};
    return BL_OK;
  }
  const bl_gpu_device *device = NULL;
  BL_TRY(bl_gpu_probe(backend, &device));
  *out = (bl_backend_info){device->name, device->capacity, device->has_fp64};
  return BL_OK;
}

bl_status bl_backend_open(bl_backend backend, const bl_settings *settings,
                          const bl_compute **out_compute) {
  if (backend != BL_BACKEND_CPU) return bl_gpu_open(backend, settings, out_compute);
  *out_compute = bl_cpu_compute(settings->isa);
  return BL_OK;
}
