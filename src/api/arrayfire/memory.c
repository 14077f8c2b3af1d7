// Memory that the program allocates, and the memory manager's figures.
#include <stdio.h>
#include <stdlib.h>

#include "api/arrayfire/array.h"
#include "device/memory/allocation.h"

#define REQUIRE_ALLOCATION(ptr, bytes) \
  REQUIRE_POINTER(ptr);                \
  REQUIRE(AF_ERR_ARG, (bytes) >= 0, "bytes is %lld; it must not be negative", bytes)

af_err af_alloc_host(void **ptr, dim_t bytes) {
  BEGIN();
  REQUIRE_ALLOCATION(ptr, bytes);
  void *memory = malloc(BL_MAX(bytes, 1));
  REQUIRE(AF_ERR_NO_MEM, memory, "the host cannot supply %lld bytes", bytes);
  *ptr = memory;
  return AF_SUCCESS;
}

af_err af_free_host(void *ptr) {
  free(ptr);
  return AF_SUCCESS;
}

af_err af_alloc_pinned(void **ptr, dim_t bytes) {
  BEGIN();
  REQUIRE_ALLOCATION(ptr, bytes);
  TRY(bl_af_enter(call));
  return bl_af_result(call, bl_allocate_pinned(BL_MAX(bytes, 1), ptr));
}

af_err af_free_pinned(void *ptr) {
  BEGIN();
  return ptr ? bl_af_result(call, bl_free_pinned(ptr, "ptr")) : AF_SUCCESS;
}

// The program's device memory is locked storage with no users.
static af_err allocate_device(bl_af_call *call, void **ptr, dim_t bytes) {
  REQUIRE_ALLOCATION(ptr, bytes);
  TRY(bl_af_enter(call));
  bl_af_storage *storage = NULL;
  TRY_STATUS(bl_af_storage_create(call->session, bytes, NULL, &storage));
  bl_status status = bl_af_storage_reserve(storage, true);
  if (status == BL_OK) status = bl_af_storage_lock(storage);
  if (status == BL_OK) *ptr = storage->address;
  bl_af_storage_release(storage);
  return bl_af_result(call, status);
}

static af_err free_device(bl_af_call *call, void *ptr) {
  if (!ptr) return AF_SUCCESS;
  TRY(bl_af_enter(call));
  bl_af_storage *storage = bl_af_locked_at(call->session, ptr);
  REQUIRE(AF_ERR_ARG, storage,
          "ptr (%p) is not device memory that this back end gave out, or has been freed", ptr);
  bl_af_storage_unlock(storage);
  return AF_SUCCESS;
}

#define DEVICE_ALLOCATOR(suffix)                            \
  af_err af_alloc_device##suffix(void **ptr, dim_t bytes) { \
    BEGIN();                                                \
    return allocate_device(call, ptr, bytes);               \
  }                                                         \
  af_err af_free_device##suffix(void *ptr) {                \
    BEGIN();                                                \
    return free_device(call, ptr);                          \
  }

DEVICE_ALLOCATOR()
DEVICE_ALLOCATOR(_v2)

af_err af_device_mem_info(size_t *alloc_bytes, size_t *alloc_buffers, size_t *lock_bytes,
                          size_t *lock_buffers) {
  BEGIN();
  TRY(bl_af_enter(call));
  const bl_af_memory_use *use = bl_af_session_memory(call->session);
  if (alloc_bytes) *alloc_bytes = use->bytes + use->spare_bytes;
  if (alloc_buffers) *alloc_buffers = use->buffers + use->spare_buffers;
  if (lock_bytes) *lock_bytes = use->bytes;
  if (lock_buffers) *lock_buffers = use->buffers;
  return AF_SUCCESS;
}

af_err af_print_mem_info(const char *title, int device) {
  BEGIN();
  TRY(bl_af_enter_device(call, device == -1 ? 0 : device));
  const bl_af_memory_use *use = bl_af_session_memory(call->session);
  if (title) puts(title);
  printf("In use: %zu bytes in %zu buffers\nSpare:  %zu bytes in %zu buffers\n", use->bytes,
         use->buffers, use->spare_bytes, use->spare_buffers);
  return AF_SUCCESS;
}

af_err af_device_gc(void) {
  BEGIN();
  TRY(bl_af_enter(call));
  bl_af_drop_spares(call->session);
  return AF_SUCCESS;
}

af_err af_set_mem_step_size(size_t step) {
  BEGIN();
  REQUIRE(AF_ERR_ARG, step > 0 && step <= BL_MAX_ELEMENTS, "step is %zu; it must be from 1 to 2^56",
          step);
  TRY(bl_af_enter(call));
  bl_af_session_memory(call->session)->step = step;
  return AF_SUCCESS;
}

af_err af_get_mem_step_size(size_t *step) {
  BEGIN();
  REQUIRE_POINTER(step);
  TRY(bl_af_enter(call));
  *step = bl_af_session_memory(call->session)->step;
  return AF_SUCCESS;
}
