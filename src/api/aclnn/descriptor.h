// What lies behind the handles of tensors, scalars, arrays and lists.
#ifndef BELAY_API_ACLNN_DESCRIPTOR_H
#define BELAY_API_ACLNN_DESCRIPTOR_H

#include "api/aclnn/data_type.h"
#include "base/handle.h"
#include "engine/tensor/tensor.h"

typedef struct {
  bl_object object;
  aclDataType type;
  aclFormat format;
  void *data;
  int64_t begin, size;  // the bytes that the view spans, from `data`
  bl_tensor view;       // complete only if the rank is at most BL_MAX_RANK
  uint64_t rank, storage_rank;
  int64_t numbers[];  // as they were given: dims, strides, storage dims
} bl_tensor_descriptor;

typedef struct {
  bl_object object;
  aclDataType type;
  bl_tensor constant;
} bl_scalar_descriptor;

// The items of a list are handles.
typedef struct {
  bl_object object;
  uint64_t count;
  _Alignas(int64_t) char items[];
} bl_array_descriptor;

// Borrows the descriptor behind the argument `name`.
static inline bl_status bl_descriptor_find(bl_handle_kind kind, const void *handle,
                                           const char *name, void *out_descriptor) {
  bl_object *object = bl_handle_peek(kind, handle);
  __builtin_memcpy(out_descriptor, &object, sizeof object);
  if (object) return BL_OK;
  bl_handle_refuse(kind, handle, name);
  return handle ? BL_BAD_HANDLE : BL_NULL_ARGUMENT;
}

// Refuses negative lengths, and a shape whose elements cannot be counted.
BL_SHARED bl_status bl_aclnn_check_dims(const char *name, const int64_t *dims, uint64_t count);

// Allocates `size` bytes that start with a bl_object, whose last release frees them.
bl_status bl_descriptor_allocate(size_t size, void *out_descriptor);

// The end of an aclCreate function: returns a handle for `descriptor` if `status` is BL_OK.
// Otherwise releases it, if there is one, and returns NULL.
void *bl_descriptor_publish(const char *entry, bl_status status, bl_handle_kind kind,
                            void *descriptor);

// Cuts `axis` to `length`. If `dense`, the strides close up the gaps that this would leave.
void bl_tensor_descriptor_shorten(bl_tensor_descriptor *tensor, int axis, int64_t length,
                                  bool dense);

#endif
