#include "base/handle.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

// From the top: kind, generation, slot. They fit 47 bits, as a user-space address would.
enum { SLOT_BITS = 24, GENERATION_BITS = 18, KIND_SHIFT = SLOT_BITS + GENERATION_BITS };
enum { SLOT_LIMIT = 1 << SLOT_BITS, PAGE_SLOTS = 1 << 12, NO_SLOT = -1 };

typedef struct {
  _Atomic uintptr_t handle;  // 0 while the slot is free
  bl_object *_Atomic object;
  uint32_t generation;
  int32_t next_free;
} slot;

// Pages are never freed or moved, which lets readers go without the lock.
static slot *_Atomic pages[SLOT_LIMIT / PAGE_SLOTS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int32_t slots_used;
static int32_t first_free = NO_SLOT;
static const bl_handle_observer *_Atomic current_observer;

static const char *const KIND_NAMES[] = {
    [BL_HANDLE_CONTEXT] = "context",
    [BL_HANDLE_STREAM] = "stream",
    [BL_HANDLE_EVENT] = "event",
    [BL_HANDLE_PHYSICAL_MEMORY] = "physical memory",
    [BL_HANDLE_GRAPH] = "captured graph",
    [BL_HANDLE_TASK_GROUP] = "task group",
    [BL_HANDLE_COMMUNICATOR] = "communicator",
    [BL_HANDLE_TENSOR] = "tensor",
    [BL_HANDLE_SCALAR] = "scalar",
    [BL_HANDLE_INT_ARRAY] = "int array",
    [BL_HANDLE_FLOAT_ARRAY] = "float array",
    [BL_HANDLE_BOOL_ARRAY] = "bool array",
    [BL_HANDLE_TENSOR_LIST] = "tensor list",
    [BL_HANDLE_SCALAR_LIST] = "scalar list",
    [BL_HANDLE_EXECUTOR] = "executor",
    [BL_HANDLE_PROFILER_CONFIG] = "profiler configuration",
    [BL_HANDLE_TENSOR_DESCRIPTION] = "tensor description",
    [BL_HANDLE_DATA_BUFFER] = "data buffer",
    [BL_HANDLE_MODEL_DESCRIPTION] = "model description",
    [BL_HANDLE_DATASET] = "dataset",
    [BL_HANDLE_ATTRIBUTES] = "attribute set",
    [BL_HANDLE_ARRAYFIRE_ARRAY] = "ArrayFire array",
    [BL_HANDLE_ARRAYFIRE_ENGINE] = "ArrayFire random engine",
};

static void lock_table(void) { pthread_mutex_lock(&lock); }
static void unlock_table(void) { pthread_mutex_unlock(&lock); }

// Registered first, so that it is the last lock taken before a fork: others are held around it.
__attribute__((constructor(101))) static void guard_fork(void) {
  pthread_atfork(lock_table, unlock_table, unlock_table);
}

int32_t bl_handle_slot(const void *handle) { return (int32_t)((uintptr_t)handle % SLOT_LIMIT); }

bl_handle_kind bl_handle_kind_of(const void *handle) { return (uintptr_t)handle >> KIND_SHIFT; }

const char *bl_handle_kind_name(bl_handle_kind kind) { return KIND_NAMES[kind]; }

void bl_handles_observe(const bl_handle_observer *observer) { current_observer = observer; }

void bl_handle_hand_over(const void *handle) {
  const bl_handle_observer *observer = current_observer;
  if (observer) observer->handed_over(handle);
}

static slot *slot_at(int32_t index) {
  slot *page = atomic_load_explicit(&pages[index / PAGE_SLOTS], memory_order_acquire);
  return page ? &page[index % PAGE_SLOTS] : NULL;
}

static slot *find_live(bl_handle_kind kind, const void *handle) {
  if ((uintptr_t)handle >> KIND_SHIFT != kind) return NULL;
  slot *found = slot_at(bl_handle_slot(handle));
  const bool live =
      found && atomic_load_explicit(&found->handle, memory_order_acquire) == (uintptr_t)handle;
  return live ? found : NULL;
}

static bl_status take_slot(int32_t *out_index) {
  if (first_free != NO_SLOT) {
    *out_index = first_free;
    first_free = slot_at(first_free)->next_free;
    return BL_OK;
  }
  if (slots_used == SLOT_LIMIT) {
    return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "%d handles are live; destroy some first", SLOT_LIMIT);
  }
  if (slots_used % PAGE_SLOTS == 0) {
    slot *page = calloc(PAGE_SLOTS, sizeof *page);
    if (!page) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for another handle");
    atomic_store_explicit(&pages[slots_used / PAGE_SLOTS], page, memory_order_release);
  }
  *out_index = slots_used++;
  return BL_OK;
}

bl_status bl_handle_create(bl_handle_kind kind, bl_object *object, void **out_handle) {
  int32_t index = 0;
  lock_table();
  const bl_status status = take_slot(&index);
  if (status == BL_OK) {
    slot *taken = slot_at(index);
    taken->generation = (taken->generation + 1) % (1U << GENERATION_BITS);
    const uintptr_t handle =
        (uintptr_t)kind << KIND_SHIFT | (uintptr_t)taken->generation << SLOT_BITS | index;
    atomic_store_explicit(&taken->object, object, memory_order_relaxed);
    atomic_store_explicit(&taken->handle, handle, memory_order_release);
    *out_handle = (void *)handle;
  }
  unlock_table();
  return status;
}

bl_object *bl_handle_peek(bl_handle_kind kind, const void *handle) {
  slot *found = find_live(kind, handle);
  return found ? atomic_load_explicit(&found->object, memory_order_relaxed) : NULL;
}

bl_object *bl_handle_acquire(bl_handle_kind kind, const void *handle) {
  lock_table();
  bl_object *object = bl_handle_peek(kind, handle);
  if (object) bl_object_retain(object);
  unlock_table();
  return object;
}

bl_object *bl_handle_remove(bl_handle_kind kind, const void *handle) {
  // Before the slot can be taken again.
  const bl_handle_observer *observer = current_observer;
  if (observer && find_live(kind, handle)) observer->removed(handle);
  bl_object *object = NULL;
  lock_table();
  slot *found = find_live(kind, handle);
  if (found) {
    object = atomic_load_explicit(&found->object, memory_order_relaxed);
    atomic_store_explicit(&found->handle, 0, memory_order_relaxed);
    atomic_store_explicit(&found->object, NULL, memory_order_relaxed);
    found->next_free = first_free;
    first_free = bl_handle_slot(handle);
  }
  unlock_table();
  return object;
}

static bl_status explain(bl_handle_kind kind, const void *handle, const char *name) {
  const char *wanted = KIND_NAMES[kind];
  if (!handle) return BL_FAIL(BL_NULL_ARGUMENT, "%s is null; pass a live %s handle", name, wanted);

  const uintptr_t claimed = (uintptr_t)handle >> KIND_SHIFT;
  const bool plausible =
      claimed > 0 && claimed < (uintptr_t)BL_COUNT(KIND_NAMES) && slot_at(bl_handle_slot(handle));
  if (!plausible) {
    return BL_FAIL(BL_BAD_HANDLE, "%s (%p) is not a handle; pass a live %s handle", name, handle,
                   wanted);
  }
  if (claimed != kind) {
    return BL_FAIL(BL_BAD_HANDLE, "%s (%p) is a handle of kind '%s'; pass a live %s handle", name,
                   handle, KIND_NAMES[claimed], wanted);
  }
  return BL_FAIL(BL_BAD_HANDLE, "%s (%p) has been destroyed; pass a live %s handle", name, handle,
                 wanted);
}

bl_status bl_handle_refuse(bl_handle_kind kind, const void *handle, const char *name) {
  const bl_status status = explain(kind, handle, name);
  const bl_handle_observer *observer = current_observer;
  if (observer && handle) observer->refused(kind, handle);
  return status;
}

bl_status bl_handle_destroy(bl_handle_kind kind, const void *handle, const char *name) {
  if (!handle) return BL_OK;
  bl_object *object = bl_handle_remove(kind, handle);
  if (!object) return bl_handle_refuse(kind, handle, name);
  bl_object_release(object);
  return BL_OK;
}
