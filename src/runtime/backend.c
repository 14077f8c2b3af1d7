#include "runtime/backend.h"

#include "backend/cpu/compute.h"
#include "base/host.h"

bl_status bl_runtime_probe(bl_backend backend, bl_backend_info *out) {
  if (backend != BL_BACKEND_CPU) return BL_FAIL(BL_UNSUPPORTED, "this build lacks it");
  *out = (bl_backend_info){"the host's processors", bl_host_memory(""), true};
  return BL_OK;
}

bl_status bl_backend_open(bl_backend backend, const bl_settings *settings,
                          const bl_compute **out_compute) {
  bl_backend_info info;
  BL_TRY(bl_runtime_probe(backend, &info));
  *out_compute = bl_cpu_compute(settings->isa);
  return BL_OK;
}
