// The opaque pointers that programs hold. A handle is a slot number and a generation, never an
// address, so a destroyed, mistyped or invented one is refused instead of dereferenced.
// Every function may be called from any thread, and in the child of a fork.
#ifndef BELAY_BASE_HANDLE_H
#define BELAY_BASE_HANDLE_H

#include <stdint.h>

#include "base/object.h"
#include "base/status.h"

typedef enum {
  BL_HANDLE_CONTEXT = 1,
  BL_HANDLE_STREAM,
  BL_HANDLE_EVENT,
  BL_HANDLE_PHYSICAL_MEMORY,
  BL_HANDLE_GRAPH,
  BL_HANDLE_TASK_GROUP,
  BL_HANDLE_COMMUNICATOR,
  BL_HANDLE_TENSOR,
  BL_HANDLE_SCALAR,
  BL_HANDLE_INT_ARRAY,
  BL_HANDLE_FLOAT_ARRAY,
  BL_HANDLE_BOOL_ARRAY,
  BL_HANDLE_TENSOR_LIST,
  BL_HANDLE_SCALAR_LIST,
  BL_HANDLE_EXECUTOR,
  BL_HANDLE_PROFILER_CONFIG,
  BL_HANDLE_TENSOR_DESCRIPTION,
  BL_HANDLE_DATA_BUFFER,
  BL_HANDLE_MODEL_DESCRIPTION,
  BL_HANDLE_DATASET,
  BL_HANDLE_ATTRIBUTES,
  BL_HANDLE_ARRAYFIRE_ARRAY,
  BL_HANDLE_ARRAYFIRE_ENGINE,
} bl_handle_kind;

// On success the table takes over the caller's reference to `object`.
BL_SHARED bl_status bl_handle_create(bl_handle_kind kind, bl_object *object, void **out_handle);

// The next three return NULL unless `handle` is live and of this kind.

// Borrows the object without locking. It is valid until some thread removes the handle.
BL_SHARED bl_object *bl_handle_peek(bl_handle_kind kind, const void *handle);

// Returns a new reference, which outlasts a concurrent removal.
BL_SHARED bl_object *bl_handle_acquire(bl_handle_kind kind, const void *handle);

// Ends the handle and returns the table's reference.
BL_SHARED bl_object *bl_handle_remove(bl_handle_kind kind, const void *handle);

// Explains a failed look-up of the argument `name`: BL_NULL_ARGUMENT or BL_BAD_HANDLE.
BL_SHARED bl_status bl_handle_refuse(bl_handle_kind kind, const void *handle, const char *name);

// Ends the handle and drops the table's reference, or refuses the argument `name`. It may be NULL.
BL_SHARED bl_status bl_handle_destroy(bl_handle_kind kind, const void *handle, const char *name);

// Says that the program has been given the handle, and is to destroy it.
BL_SHARED void bl_handle_hand_over(const void *handle);

// The observer of handles. Its functions are called without the table's lock, though perhaps with
// the caller's own. A refusal has left its message.
typedef struct {
  void (*handed_over)(const void *handle);
  void (*removed)(const void *handle);
  void (*refused)(bl_handle_kind wanted, const void *handle);
} bl_handle_observer;

void bl_handles_observe(const bl_handle_observer *observer);

// These only take a handle apart. No two live handles have the same slot, and slots are dense.
bl_handle_kind bl_handle_kind_of(const void *handle);
int32_t bl_handle_slot(const void *handle);

const char *bl_handle_kind_name(bl_handle_kind kind);

#endif
