#include "api/aclnn/result.h"

aclnnStatus bl_aclnn_failure(const char *entry, bl_status status) {
  bl_error_prefix(entry);
  switch (status) {
    case BL_NULL_ARGUMENT:
      return ACLNN_ERR_PARAM_NULLPTR;
    case BL_INVALID_ARGUMENT:
    case BL_BAD_HANDLE:
    case BL_UNSUPPORTED:
      return ACLNN_ERR_PARAM_INVALID;
    case BL_NO_CONTEXT:
      return ACL_ERROR_RT_CONTEXT_NULL;
    case BL_OUT_OF_HOST_MEMORY:
    case BL_OUT_OF_DEVICE_MEMORY:
      return ACL_ERROR_RT_MEMORY_ALLOCATION;
    case BL_DEVICE_FAULT:
      return ACL_ERROR_RT_VECTOR_CORE_EXCEPTION;
    default:
      return ACLNN_ERR_RUNTIME_ERROR;
  }
}
