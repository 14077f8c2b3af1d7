#include "backend/gpu/opencl/api.h"

enum { NO_BUFFER_MEMORY = -4, NO_RESOURCES = -5, NO_HOST_MEMORY = -6 };

struct bl_opencl_state bl_opencl;

bl_status bl_opencl_check(const char *function, int result) {
  switch (result) {
    case 0:
      return BL_OK;
    case BL_OPENCL_FORKED:
      return bl_libraries_refuse_fork();
    case NO_BUFFER_MEMORY:
    case NO_RESOURCES:
      return BL_FAIL(BL_OUT_OF_DEVICE_MEMORY, "%s failed (%d): the device is out of %s", function,
                     result, result == NO_RESOURCES ? "resources" : "memory");
    case NO_HOST_MEMORY:
      return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "%s failed: the host is out of memory", function);
    default:
      return BL_FAIL(BL_DRIVER_ERROR, "%s failed with OpenCL error %d", function, result);
  }
}
