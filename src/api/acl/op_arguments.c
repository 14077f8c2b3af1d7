// Tensor descriptions, data buffers and attribute sets: the arguments of aclopCompileAndExecute.
#include "api/acl/op_arguments.h"

#include <stdlib.h>
#include <string.h>

#include "api/acl/entry.h"

enum { MOST_DIMS = 128 };

typedef struct {
  bl_object object;
  aclDataType type;
  aclFormat format, stored_format;
  size_t rank;
  int64_t dims[];
} description;

typedef struct {
  bl_object object;
  void *data;
  size_t size;
} data_buffer;

// Takes over `object`, which is from malloc and may be NULL.
static void *publish(const char *entry, bl_handle_kind kind, bl_object *object) {
  void *handle = NULL;
  bl_status status = BL_OK;
  if (object) {
    bl_object_init(object, bl_object_free);
    status = bl_acl_hand_over(bl_handle_create(kind, object, &handle), &handle);
  } else {
    status = BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory");
  }
  if (bl_acl_result(entry, status) != ACL_SUCCESS) free(object);
  return handle;
}

// Explains why `object` is NULL, if it is.
static void *found(const char *entry, bl_object *object, bl_handle_kind kind, const void *handle) {
  if (object) return object;
  (void)bl_handle_refuse(kind, handle, "the first argument");
  (void)bl_acl_refuse(entry, ACL_ERROR_INVALID_PARAM);
  return NULL;
}

#define FIND(kind, handle) found(__func__, bl_handle_peek(kind, handle), kind, handle)
#define CHECKED(kind, handle) (FIND(kind, handle) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM)

static aclError destroy(const char *entry, bl_handle_kind kind, const void *handle) {
  if (bl_handle_destroy(kind, handle, "the first argument") == BL_OK) return ACL_SUCCESS;
  return bl_acl_refuse(entry, ACL_ERROR_INVALID_PARAM);
}

aclTensorDesc *aclCreateTensorDesc(aclDataType dataType, int numDims, const int64_t *dims,
                                   aclFormat format) {
  if (numDims < 0 || numDims > MOST_DIMS || (numDims > 0 && !dims)) {
    bl_error_set("numDims is %d; it must be from 0 to %d, with that many dims", numDims, MOST_DIMS);
    (void)bl_acl_refuse(__func__, ACL_ERROR_INVALID_PARAM);
    return NULL;
  }
  description *self = malloc(sizeof *self + numDims * sizeof *dims);
  if (self)
    *self =
        (description){.type = dataType, .format = format, .stored_format = format, .rank = numDims};
  if (self && numDims > 0) memcpy(self->dims, dims, numDims * sizeof *dims);
  return publish(__func__, BL_HANDLE_TENSOR_DESCRIPTION, (bl_object *)self);
}

void aclDestroyTensorDesc(const aclTensorDesc *desc) {
  (void)destroy(__func__, BL_HANDLE_TENSOR_DESCRIPTION, desc);
}

aclDataType aclGetTensorDescType(const aclTensorDesc *desc) {
  const description *self = FIND(BL_HANDLE_TENSOR_DESCRIPTION, desc);
  return self ? self->type : ACL_DT_UNDEFINED;
}

aclFormat aclGetTensorDescFormat(const aclTensorDesc *desc) {
  const description *self = FIND(BL_HANDLE_TENSOR_DESCRIPTION, desc);
  return self ? self->format : ACL_FORMAT_UNDEFINED;
}

size_t aclGetTensorDescNumDims(const aclTensorDesc *desc) {
  const description *self = FIND(BL_HANDLE_TENSOR_DESCRIPTION, desc);
  return self ? self->rank : 0;
}

aclError aclGetTensorDescDimV2(const aclTensorDesc *desc, size_t index, int64_t *dimSize) {
  const description *self = FIND(BL_HANDLE_TENSOR_DESCRIPTION, desc);
  if (!self) return ACL_ERROR_INVALID_PARAM;
  REQUIRE_POINTER(dimSize);
  REQUIRE(index < self->rank, "index is %zu; it must be less than %zu", index, self->rank);
  *dimSize = self->dims[index];
  return ACL_SUCCESS;
}

aclError aclSetTensorFormat(aclTensorDesc *desc, aclFormat format) {
  description *self = FIND(BL_HANDLE_TENSOR_DESCRIPTION, desc);
  if (!self) return ACL_ERROR_INVALID_PARAM;
  self->stored_format = format;
  return ACL_SUCCESS;
}

int64_t bl_acl_plain_size(const aclTensorDesc *desc) {
  const description *self = (description *)bl_handle_peek(BL_HANDLE_TENSOR_DESCRIPTION, desc);
  if (!self || self->stored_format != self->format) return -1;
  int64_t size = (int64_t)aclDataTypeSize(self->type);
  if (size == 0) return -1;
  for (size_t axis = 0; axis < self->rank; axis++) {
    if (self->dims[axis] < 0 || __builtin_mul_overflow(size, self->dims[axis], &size)) return -1;
  }
  return size;
}

aclDataBuffer *aclCreateDataBuffer(void *data, size_t size) {
  data_buffer *self = malloc(sizeof *self);
  if (self) *self = (data_buffer){.data = data, .size = size};
  return publish(__func__, BL_HANDLE_DATA_BUFFER, (bl_object *)self);
}

aclError aclDestroyDataBuffer(const aclDataBuffer *dataBuffer) {
  return destroy(__func__, BL_HANDLE_DATA_BUFFER, dataBuffer);
}

aclError aclUpdateDataBuffer(aclDataBuffer *dataBuffer, void *data, size_t size) {
  data_buffer *self = FIND(BL_HANDLE_DATA_BUFFER, dataBuffer);
  if (!self) return ACL_ERROR_INVALID_PARAM;
  self->data = data;
  self->size = size;
  return ACL_SUCCESS;
}

void *aclGetDataBufferAddr(const aclDataBuffer *dataBuffer) {
  const data_buffer *self = FIND(BL_HANDLE_DATA_BUFFER, dataBuffer);
  return self ? self->data : NULL;
}

size_t aclGetDataBufferSizeV2(const aclDataBuffer *dataBuffer) {
  const data_buffer *self = FIND(BL_HANDLE_DATA_BUFFER, dataBuffer);
  return self ? self->size : 0;
}

aclopAttr *aclopCreateAttr(void) {
  return publish(__func__, BL_HANDLE_ATTRIBUTES, malloc(sizeof(bl_object)));
}

void aclopDestroyAttr(const aclopAttr *attr) {
  (void)destroy(__func__, BL_HANDLE_ATTRIBUTES, attr);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters): only a compiler would read them

void aclSetTensorDescName(aclTensorDesc *desc, const char *name) {
  (void)FIND(BL_HANDLE_TENSOR_DESCRIPTION, desc);
}

aclError aclSetTensorShape(aclTensorDesc *desc, int numDims, const int64_t *dims) {
  return CHECKED(BL_HANDLE_TENSOR_DESCRIPTION, desc);
}

aclError aclSetTensorPlaceMent(aclTensorDesc *desc, aclMemType memType) {
  return CHECKED(BL_HANDLE_TENSOR_DESCRIPTION, desc);
}

#define DEFINE_SETTER(Kind, ...)                                                    \
  aclError aclopSetAttr##Kind(aclopAttr *attr, const char *attrName, __VA_ARGS__) { \
    REQUIRE_POINTER(attrName);                                                      \
    return CHECKED(BL_HANDLE_ATTRIBUTES, attr);                                     \
  }

DEFINE_SETTER(Bool, uint8_t attrValue)
DEFINE_SETTER(Int, int64_t attrValue)
DEFINE_SETTER(Float, float attrValue)
DEFINE_SETTER(String, const char *attrValue)
DEFINE_SETTER(DataType, aclDataType attrValue)
DEFINE_SETTER(ListBool, int numValues, const uint8_t *values)
DEFINE_SETTER(ListInt, int numValues, const int64_t *values)
DEFINE_SETTER(ListFloat, int numValues, const float *values)
DEFINE_SETTER(ListListInt, int numLists, const int *numValues, const int64_t *const values[])
// NOLINTEND(misc-unused-parameters)
