// What follows from the basic getters of a tensor description or a data buffer.
#include "api/acl/entry.h"

// False if an axis is free or the count is absurd.
static bool count_elements(const aclTensorDesc *desc, size_t *out_count) {
  *out_count = 1;
  for (size_t axis = 0, rank = aclGetTensorDescNumDims(desc); axis < rank; axis++) {
    const int64_t length = aclGetTensorDescDim(desc, axis);
    if (length < 0 || __builtin_mul_overflow(*out_count, length, out_count)) return false;
  }
  return bl_handle_peek(BL_HANDLE_TENSOR_DESCRIPTION, desc) != NULL;
}

int64_t aclGetTensorDescDim(const aclTensorDesc *desc, size_t index) {
  int64_t length = -1;
  (void)aclGetTensorDescDimV2(desc, index, &length);
  return length;
}

size_t aclGetTensorDescElementCount(const aclTensorDesc *desc) {
  size_t count = 0;
  return count_elements(desc, &count) ? count : 0;
}

size_t aclGetTensorDescSize(const aclTensorDesc *desc) {
  size_t size = 0;
  if (!count_elements(desc, &size)) return 0;
  return __builtin_mul_overflow(size, aclDataTypeSize(aclGetTensorDescType(desc)), &size) ? 0
                                                                                          : size;
}

static void *refuse_without_node(const char *entry) {
  bl_error_set("desc must come from aclmdlCreateAndGetOpDesc, which Belay does not support");
  (void)bl_acl_refuse(entry, BL_ACL_UNSUPPORTED);
  return NULL;
}

aclTensorDesc *aclGetTensorDescByIndex(aclTensorDesc *desc, size_t index) {
  (void)desc, (void)index;
  return refuse_without_node(__func__);
}

void *aclGetTensorDescAddress(const aclTensorDesc *desc) {
  (void)desc;
  return refuse_without_node(__func__);
}

uint32_t aclGetDataBufferSize(const aclDataBuffer *dataBuffer) {
  return (uint32_t)aclGetDataBufferSizeV2(dataBuffer);
}
