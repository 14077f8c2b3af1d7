#include "device/teardown.h"

#include "device/context.h"
#include "device/lock.h"
#include "device/memory/allocation.h"
#include "device/memory/virtual_memory.h"
#include "device/observer.h"
#include "device/queue/callback.h"
#include "device/queue/signal.h"
#include "device/queue/stream_state.h"
#include "device/resource.h"

static void destroy_all(bl_handle_kind kind) {
  for (void *handle; (handle = bl_resource_any(kind));) {
    (void)bl_resource_destroy(kind, handle, "handle");
  }
}

void bl_devices_tear_down(void) {
  bl_callbacks_forget_all();  // a subscriber that has gone must not hold a stream up
  bl_signals_shut_down();
  (void)bl_queues_join(BL_EVERY_DEVICE, BL_FOREVER);
  bl_faults_await_handler();
  BL_EMIT(stopping);
  bl_context_destroy_all();
  for (void *handle; (handle = bl_resource_any(BL_HANDLE_STREAM));) bl_stream_close(handle, false);
  bl_callbacks_drop_due();
  destroy_all(BL_HANDLE_EVENT);
  destroy_all(BL_HANDLE_GRAPH);
  bl_virtual_release_all();
  bl_free_all_device_memory();
}
