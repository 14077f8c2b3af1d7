#include "device/resource.h"

#include <stddef.h>

#include "device/lock.h"

// The device model's kinds come first in bl_handle_kind.
static bl_resource *live[BL_HANDLE_GRAPH + 1];

bl_status bl_resource_publish(bl_handle_kind kind, bl_resource *resource,
                              void (*destroy)(bl_object *), void **out_handle) {
  bl_object_init(&resource->object, destroy);
  bl_lock(&bl_objects_lock);
  const bl_status status = bl_handle_create(kind, &resource->object, &resource->handle);
  if (status == BL_OK) {
    resource->next = live[kind];
    resource->link = &live[kind];
    if (resource->next) resource->next->link = &resource->next;
    live[kind] = resource;
    *out_handle = resource->handle;
  }
  bl_unlock(&bl_objects_lock);
  if (status != BL_OK) destroy(&resource->object);
  return status;
}

bl_object *bl_resource_withdraw(bl_handle_kind kind, const void *handle) {
  bl_lock(&bl_objects_lock);
  bl_resource *resource = (bl_resource *)bl_handle_remove(kind, handle);
  if (resource) {
    *resource->link = resource->next;
    if (resource->next) resource->next->link = resource->link;
  }
  bl_unlock(&bl_objects_lock);
  return (bl_object *)resource;
}

bl_status bl_resource_destroy(bl_handle_kind kind, const void *handle, const char *name) {
  bl_object *object = bl_resource_withdraw(kind, handle);
  if (!object) return bl_handle_refuse(kind, handle, name);
  bl_object_release(object);
  return BL_OK;
}

void *bl_resource_any(bl_handle_kind kind) {
  bl_lock(&bl_objects_lock);
  void *handle = live[kind] ? live[kind]->handle : NULL;
  bl_unlock(&bl_objects_lock);
  return handle;
}

bl_resource *bl_resource_first(bl_handle_kind kind) { return live[kind]; }
