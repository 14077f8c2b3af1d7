// Turns a status into what an aclnn entry point returns.
#ifndef BELAY_API_ACLNN_RESULT_H
#define BELAY_API_ACLNN_RESULT_H

#include "aclnn/acl_meta.h"
#include "base/status.h"

// Logs the failure, puts the entry point's name in front of the thread's message, and returns the
// code.
BL_SHARED aclnnStatus bl_aclnn_failure(const char *entry, bl_status status);

static inline aclnnStatus bl_aclnn_result(const char *entry, bl_status status) {
  return status == BL_OK ? ACLNN_SUCCESS : bl_aclnn_failure(entry, status);
}

#define BL_ACLNN_RESULT(status) bl_aclnn_result(__func__, status)

static inline bl_status bl_aclnn_check_pointer(const char *name, const void *pointer) {
  return pointer ? BL_OK : BL_FAIL(BL_NULL_ARGUMENT, "%s is null; pass a valid pointer", name);
}

#endif
