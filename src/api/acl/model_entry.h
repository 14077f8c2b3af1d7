// What the entry points for compiled models share.
#ifndef BELAY_API_ACL_MODEL_ENTRY_H
#define BELAY_API_ACL_MODEL_ENTRY_H

#include "api/acl/entry.h"
#include "model/model.h"

// These calls have one code for every bad argument, where the runtime's have several.
static inline bl_status bl_acl_find(bl_handle_kind kind, const void *handle, const char *name,
                                    void *out_object) {
  bl_object *found = *(bl_object **)out_object = bl_handle_peek(kind, handle);
  if (found) return BL_OK;
  (void)bl_handle_refuse(kind, handle, name);
  bl_error_details()->code = ACL_ERROR_INVALID_PARAM;
  return BL_BAD_HANDLE;
}

// Returns a handle to `size` bytes of zeros that start with a bl_object, or NULL.
static inline void *bl_acl_create(const char *entry, bl_handle_kind kind, size_t size,
                                  void (*destroy)(bl_object *)) {
  bl_object *object = calloc(1, size);
  void *handle = NULL;
  if (object) bl_object_init(object, destroy);
  const bl_status status = object
                               ? bl_acl_hand_over(bl_handle_create(kind, object, &handle), &handle)
                               : BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory");
  if (bl_acl_result(entry, status) != ACL_SUCCESS) free(object);
  return handle;
}

static inline void bl_acl_release_model(bl_model **model) {
  bl_object_release((bl_object *)*model);
}

// Declares a model that is released when the function returns.
#define HELD_MODEL(name) __attribute__((cleanup(bl_acl_release_model))) bl_model *name = NULL

#endif
