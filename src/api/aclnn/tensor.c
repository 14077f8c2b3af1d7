#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "api/aclnn/descriptor.h"
#include "api/aclnn/result.h"
#include "device/chip_rules.h"
#include "device/observer.h"

// Operators refuse ranks above BL_MAX_RANK; this limit only catches a count that is garbage.
enum { LONGEST_SHAPE = 64 };

static int64_t *dims_of(bl_tensor_descriptor *tensor) { return tensor->numbers; }
static int64_t *strides_of(bl_tensor_descriptor *tensor) { return tensor->numbers + tensor->rank; }
static int64_t *storage_of(bl_tensor_descriptor *tensor) {
  return tensor->numbers + 2 * tensor->rank;
}

bl_status bl_aclnn_check_dims(const char *name, const int64_t *dims, uint64_t count) {
  if (count > LONGEST_SHAPE) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "%sNum is %" PRIu64 "; it must be at most %d", name, count,
                   LONGEST_SHAPE);
  }
  if (count > 0) BL_TRY(bl_aclnn_check_pointer(name, dims));
  int64_t product = 1;
  for (uint64_t i = 0; i < count; i++) {
    if (dims[i] < 0) {
      return BL_FAIL(BL_INVALID_ARGUMENT, "%s[%" PRIu64 "] is %" PRId64 "; it must be at least 0",
                     name, i, dims[i]);
    }
    if (__builtin_mul_overflow(product, BL_MAX(dims[i], 1), &product) ||
        product > BL_MAX_ELEMENTS) {
      return BL_FAIL(BL_INVALID_ARGUMENT, "%s is %s, which overflows; the limit is 2^56 elements",
                     name, bl_shape_format((int)count, dims).text);
    }
  }
  return BL_OK;
}

// Fills in the view and its span. The strides of unit axes mean nothing, and may be garbage.
static bl_status measure(bl_tensor_descriptor *tensor) {
  bl_tensor *view = &tensor->view;
  const int64_t *dims = dims_of(tensor), *strides = strides_of(tensor);
  bool empty = false, overflows = view->offset > BL_MAX_ELEMENTS;
  for (uint64_t axis = 0; axis < tensor->rank; axis++) empty |= dims[axis] == 0;

  int64_t last = view->offset;
  for (uint64_t axis = 0; axis < tensor->rank; axis++) {
    const int64_t stride = empty || dims[axis] == 1 ? 0 : strides[axis];
    if (stride < 0) {
      return BL_FAIL(BL_INVALID_ARGUMENT,
                     "stride[%" PRIu64 "] is %" PRId64 "; it must be at least 0", axis, stride);
    }
    int64_t reach = 0;
    overflows |= __builtin_mul_overflow(stride, dims[axis] - 1, &reach) ||
                 __builtin_add_overflow(last, reach, &last) || last > BL_MAX_ELEMENTS;
    if (axis >= BL_MAX_RANK) continue;
    view->dims[axis] = dims[axis];
    view->strides[axis] = stride;
  }
  if (overflows) {
    return BL_FAIL(BL_INVALID_ARGUMENT,
                   "stride %s with offset %" PRId64 " overflows; a view may reach 2^56 elements",
                   bl_shape_format((int)tensor->rank, strides).text, view->offset);
  }
  const int64_t size = view->dtype == BL_FOREIGN_DTYPE ? 1 : bl_dtype_size(view->dtype);
  const int packing = view->dtype == BL_I4;
  tensor->begin = (view->offset >> packing) * size;
  tensor->size = empty ? 0 : ((last >> packing) + 1) * size - tensor->begin;
  return BL_OK;
}

static void store_layout(bl_tensor_descriptor *tensor, const int64_t *dims, const int64_t *strides,
                         const int64_t *storage) {
  int64_t dense = 1;
  for (uint64_t axis = tensor->rank; axis-- > 0;) {
    dims_of(tensor)[axis] = dims[axis];
    strides_of(tensor)[axis] = strides ? strides[axis] : dense;
    dense *= dims[axis];
  }
  for (uint64_t axis = 0; axis < tensor->storage_rank; axis++) {
    storage_of(tensor)[axis] = storage[axis];
  }
}

static bl_status check_layout(const int64_t *dims, uint64_t rank, int64_t offset,
                              const int64_t *storage, uint64_t storage_rank) {
  BL_TRY(bl_aclnn_check_dims("viewDims", dims, rank));
  // Callers derive the storage shape carelessly, and only the allocation bounds a view.
  if (storage_rank > LONGEST_SHAPE)
    return bl_aclnn_check_dims("storageDims", storage, storage_rank);
  if (offset < 0) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "offset is %" PRId64 "; it must be at least 0", offset);
  }
  return BL_OK;
}

// ggml's storage shapes leave the view's offset out and work on the chip, so this does too. Those
// of packed types may count bytes, and an unknown length is negative.
static bl_status check_storage(bl_tensor_descriptor *tensor) {
  const bl_dtype dtype = tensor->view.dtype;
  if (tensor->storage_rank == 0 || dtype == BL_I4 || dtype == BL_FOREIGN_DTYPE) return BL_OK;
  int64_t stored = 1, bytes = 0;
  for (uint64_t axis = 0; axis < tensor->storage_rank; axis++) {
    const int64_t length = storage_of(tensor)[axis];
    if (length < 0 || __builtin_mul_overflow(stored, length, &stored)) return BL_OK;
  }
  const int64_t size = bl_dtype_size(dtype);
  if (__builtin_mul_overflow(stored, size, &bytes) || tensor->size <= bytes) return BL_OK;
  return bl_chip_rule_broken(
      &(bl_chip_rule){.subject = "storageDims", .evidence = BL_EVIDENCE_WEAK},
      "the view of shape %s and strides %s spans %" PRId64
      " elements, but storageDims is %s, which holds %" PRId64,
      bl_shape_format((int)tensor->rank, dims_of(tensor)).text,
      bl_shape_format((int)tensor->rank, strides_of(tensor)).text, tensor->size / size,
      bl_shape_format((int)tensor->storage_rank, storage_of(tensor)).text, stored);
}

aclTensor *aclCreateTensor(const int64_t *viewDims, uint64_t viewDimsNum, aclDataType dataType,
                           const int64_t *stride, int64_t offset, aclFormat format,
                           const int64_t *storageDims, uint64_t storageDimsNum, void *tensorData) {
  if (!storageDims) storageDimsNum = 0;
  bl_tensor_descriptor *tensor = NULL;
  bl_dtype dtype = BL_FOREIGN_DTYPE;
  bl_status status = check_layout(viewDims, viewDimsNum, offset, storageDims, storageDimsNum);
  if (status == BL_OK) status = bl_aclnn_translate_dtype("dataType", dataType, &dtype);
  if (status == BL_OK) {
    status = bl_descriptor_allocate(
        sizeof *tensor + (2 * viewDimsNum + storageDimsNum) * sizeof(int64_t), &tensor);
  }
  if (status == BL_OK) {
    tensor->type = dataType;
    tensor->format = format;
    tensor->data = tensorData;
    tensor->rank = viewDimsNum;
    tensor->storage_rank = storageDimsNum;
    tensor->view = (bl_tensor){.dtype = dtype, .rank = (int8_t)viewDimsNum, .offset = offset};
    store_layout(tensor, viewDims, stride, storageDims);
    status = measure(tensor);
  }
  if (status == BL_OK && bl_observed()) status = check_storage(tensor);
  return bl_descriptor_publish(__func__, status, BL_HANDLE_TENSOR, tensor);
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor) {
  return BL_ACLNN_RESULT(bl_handle_destroy(BL_HANDLE_TENSOR, tensor, "tensor"));
}

void bl_tensor_descriptor_shorten(bl_tensor_descriptor *tensor, int axis, int64_t length,
                                  bool dense) {
  if (tensor->rank <= (uint64_t)axis) return;  // an address setter was given some other descriptor
  int64_t *dims = dims_of(tensor), stride = 1;
  dims[axis] = length;
  for (uint64_t later = tensor->rank; dense && axis > 0 && later-- > 0; stride *= dims[later]) {
    strides_of(tensor)[later] = stride;
  }
  measure(tensor);
}

// operator new[](size_t, const std::nothrow_t &), where the program has a C++ runtime.
extern void *new_array(size_t size, const void *nothrow) __asm__("_ZnamRKSt9nothrow_t")
    __attribute__((weak));

static bl_status read_numbers(const aclTensor *handle,
                              int64_t *(*numbers_of)(bl_tensor_descriptor *), int64_t **out_numbers,
                              uint64_t *out_count) {
  bl_tensor_descriptor *tensor = NULL;
  BL_TRY(bl_descriptor_find(BL_HANDLE_TENSOR, handle, "tensor", &tensor));
  BL_TRY(bl_aclnn_check_pointer("the array's address", out_numbers));
  BL_TRY(bl_aclnn_check_pointer("the count's address", out_count));
  const uint64_t count = numbers_of == storage_of ? tensor->storage_rank : tensor->rank;
  const size_t size = BL_MAX(count, 1) * sizeof(int64_t);
  int64_t *copy = new_array ? new_array(size, &size) : malloc(size);
  if (!copy) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for %zu bytes", size);
  *out_numbers = memcpy(copy, numbers_of(tensor), count * sizeof(int64_t));
  *out_count = count;
  return BL_OK;
}

aclnnStatus aclGetViewShape(const aclTensor *tensor, int64_t **viewDims, uint64_t *viewDimsNum) {
  return BL_ACLNN_RESULT(read_numbers(tensor, dims_of, viewDims, viewDimsNum));
}

aclnnStatus aclGetViewStrides(const aclTensor *tensor, int64_t **stridesValue,
                              uint64_t *stridesNum) {
  return BL_ACLNN_RESULT(read_numbers(tensor, strides_of, stridesValue, stridesNum));
}

aclnnStatus aclGetStorageShape(const aclTensor *tensor, int64_t **storageDims,
                               uint64_t *storageDimsNum) {
  return BL_ACLNN_RESULT(read_numbers(tensor, storage_of, storageDims, storageDimsNum));
}

static bl_status read_member(const aclTensor *handle, size_t offset, size_t size, const char *name,
                             void *out_value) {
  const char *tensor = NULL;
  BL_TRY(bl_descriptor_find(BL_HANDLE_TENSOR, handle, "tensor", &tensor));
  BL_TRY(bl_aclnn_check_pointer(name, out_value));
  memcpy(out_value, tensor + offset, size);
  return BL_OK;
}

#define READ_MEMBER(handle, member, out) \
  BL_ACLNN_RESULT(                       \
      read_member(handle, offsetof(bl_tensor_descriptor, member), sizeof *(out), #out, out))

aclnnStatus aclGetViewOffset(const aclTensor *tensor, int64_t *offset) {
  return READ_MEMBER(tensor, view.offset, offset);
}

aclnnStatus aclGetFormat(const aclTensor *tensor, aclFormat *format) {
  return READ_MEMBER(tensor, format, format);
}

aclnnStatus aclGetDataType(const aclTensor *tensor, aclDataType *dataType) {
  return READ_MEMBER(tensor, type, dataType);
}

aclnnStatus aclGetRawTensorAddr(const aclTensor *tensor, void **addr) {
  return READ_MEMBER(tensor, data, addr);
}

aclnnStatus aclSetRawTensorAddr(aclTensor *tensor, void *addr) {
  bl_tensor_descriptor *found = NULL;
  const bl_status status = bl_descriptor_find(BL_HANDLE_TENSOR, tensor, "tensor", &found);
  if (status == BL_OK) found->data = addr;
  return BL_ACLNN_RESULT(status);
}
