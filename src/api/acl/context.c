#include "device/context.h"

#include "api/acl/entry.h"

aclError aclrtCreateContext(aclrtContext *context, int32_t deviceId) {
  REQUIRE_POINTER(context);
  TRY(bl_acl_check_device(deviceId, "deviceId"));
  return RESULT(bl_acl_hand_over(bl_context_create(deviceId, context), context));
}

aclError aclrtDestroyContext(aclrtContext context) { return RESULT(bl_context_destroy(context)); }

aclError aclrtSetCurrentContext(aclrtContext context) {
  return RESULT(bl_context_make_current(context));
}

aclError aclrtGetCurrentContext(aclrtContext *context) {
  REQUIRE_POINTER(context);
  *context = NULL;
  return RESULT(bl_context_current(context));
}
