// How many cores of each type operators may use: a stream's own limit, or else its device's, or
// else all. On a chip the limits affect only the time taken, so Belay's operators ignore them.
#include "api/acl/entry.h"
#include "device/context.h"
#include "device/device.h"
#include "runtime/runtime.h"

// The stream whose limits the thread's operators use.
static _Thread_local struct {
  bool is_set;
  aclrtStream stream;
} used;

static uint32_t chip_cores(aclrtDevResLimitType type) {
  const bl_soc *soc = bl_runtime_soc();
  return type == ACL_RT_DEV_RES_CUBE_CORE ? soc->cores : soc->vector_cores;
}

static uint32_t limit_or(const bl_core_limits *limits, aclrtDevResLimitType type, uint32_t other) {
  const uint32_t stored = limits->plus_one[type];
  return stored > 0 ? stored - 1 : other;
}

static uint32_t device_limit(int device, aclrtDevResLimitType type) {
  return limit_or(bl_device_core_limits(device), type, chip_cores(type));
}

static uint32_t stream_limit(bl_stream *stream, aclrtDevResLimitType type) {
  return limit_or(bl_stream_core_limits(stream), type,
                  device_limit(bl_stream_device(stream), type));
}

static bl_status set_limit(bl_core_limits *limits, aclrtDevResLimitType type, uint32_t value) {
  if (value > chip_cores(type)) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "value is %u; it must be at most %u, the %s cores of %s",
                   value, chip_cores(type), type == ACL_RT_DEV_RES_CUBE_CORE ? "cube" : "vector",
                   bl_runtime_soc()->name);
  }
  limits->plus_one[type] = value + 1;
  return BL_OK;
}

#define REQUIRE_TYPE(type) REQUIRE_UP_TO(type, ACL_RT_DEV_RES_VECTOR_CORE)

aclError aclrtGetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t *value) {
  REQUIRE_TYPE(type);
  REQUIRE_POINTER(value);
  TRY(bl_acl_check_device(deviceId, "deviceId"));
  *value = device_limit(deviceId, type);
  return ACL_SUCCESS;
}

aclError aclrtSetDeviceResLimit(int32_t deviceId, aclrtDevResLimitType type, uint32_t value) {
  REQUIRE_TYPE(type);
  TRY(bl_acl_check_device(deviceId, "deviceId"));
  return RESULT(set_limit(bl_device_core_limits(deviceId), type, value));
}

aclError aclrtResetDeviceResLimit(int32_t deviceId) {
  TRY(bl_acl_check_device(deviceId, "deviceId"));
  bl_core_limits_clear(bl_device_core_limits(deviceId));
  return ACL_SUCCESS;
}

aclError aclrtGetStreamResLimit(aclrtStream stream, aclrtDevResLimitType type, uint32_t *value) {
  REQUIRE_TYPE(type);
  REQUIRE_POINTER(value);
  ACQUIRE_STREAM(held, stream);
  *value = stream_limit(held, type);
  return ACL_SUCCESS;
}

aclError aclrtSetStreamResLimit(aclrtStream stream, aclrtDevResLimitType type, uint32_t value) {
  REQUIRE_TYPE(type);
  ACQUIRE_STREAM(held, stream);
  return RESULT(set_limit(bl_stream_core_limits(held), type, value));
}

aclError aclrtResetStreamResLimit(aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  bl_core_limits_clear(bl_stream_core_limits(held));
  return ACL_SUCCESS;
}

aclError aclrtUseStreamResInCurrentThread(aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  used.is_set = true;
  used.stream = stream;
  return ACL_SUCCESS;
}

aclError aclrtUnuseStreamResInCurrentThread(aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  if (used.stream == stream) used.is_set = false;
  return ACL_SUCCESS;
}

aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t *value) {
  REQUIRE_TYPE(type);
  REQUIRE_POINTER(value);
  // A stream's limits end with it.
  if (used.is_set && (!used.stream || bl_handle_peek(BL_HANDLE_STREAM, used.stream))) {
    ACQUIRE_STREAM(held, used.stream);
    *value = stream_limit(held, type);
    return ACL_SUCCESS;
  }
  int device = 0;
  TRY(bl_context_device(&device));
  *value = device_limit(device, type);
  return ACL_SUCCESS;
}
