// An object that the program holds by a handle, and that shutdown must be able to find.
// Call with no lock held, except where noted.
#ifndef BELAY_DEVICE_RESOURCE_H
#define BELAY_DEVICE_RESOURCE_H

#include "base/handle.h"

// Embed as the first member.
typedef struct bl_resource {
  bl_object object;
  void *handle;
  struct bl_resource *next, **link;  // under bl_objects_lock
} bl_resource;

// Gives the resource its handle, which owns the first reference. Calls `destroy` on failure.
bl_status bl_resource_publish(bl_handle_kind kind, bl_resource *resource,
                              void (*destroy)(bl_object *), void **out_handle);

// Ends the handle and returns its reference, or NULL if it is not live.
bl_object *bl_resource_withdraw(bl_handle_kind kind, const void *handle);

// Ends the handle and drops its reference. A refusal calls the argument `name`.
bl_status bl_resource_destroy(bl_handle_kind kind, const void *handle, const char *name);

// A live handle of this kind, or NULL.
void *bl_resource_any(bl_handle_kind kind);

// The start of the list of live resources of this kind. Needs bl_objects_lock.
bl_resource *bl_resource_first(bl_handle_kind kind);

#endif
