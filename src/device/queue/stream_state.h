// What a stream shares with the contexts, events, graphs and callbacks that act on it.
#ifndef BELAY_DEVICE_QUEUE_STREAM_STATE_H
#define BELAY_DEVICE_QUEUE_STREAM_STATE_H

#include <stdatomic.h>

#include "device/queue/queue.h"
#include "device/queue/stream.h"
#include "device/resource.h"

struct bl_stream {
  bl_resource resource;
  int device;
  const void *context;  // the handle of the one that the program made it in; otherwise NULL
  bool is_default;
  atomic_bool has_failure_mode;  // the program has set one
  bl_core_limits core_limits;
  bl_queue *queue;
  // The graph that takes its tasks, or NULL. Written and dereferenced under bl_objects_lock.
  struct bl_graph *_Atomic capture;
  struct bl_open_group *_Atomic group;  // the task group or update that takes them first, or NULL
};

bl_status bl_stream_create_default(int device, void **out_handle);

// Like bl_stream_destroy, but for any stream, and it does nothing if the handle is not live.
void bl_stream_close(const void *handle, bool abandon);

// Fails with BL_CAPTURING if the stream is capturing; `action` completes "it cannot ...".
bl_status bl_stream_check_not_capturing(const bl_stream *stream, const char *action);

#endif
