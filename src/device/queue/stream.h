// A queue of tasks that run in order, apart from the thread that queued them.
// Every function may be called from any thread, and in the child of a fork.
#ifndef BELAY_DEVICE_QUEUE_STREAM_H
#define BELAY_DEVICE_QUEUE_STREAM_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"
#include "device/core_limits.h"
#include "device/queue/task.h"

typedef struct bl_stream bl_stream;

// Returns a reference to release. NULL names the default stream of the thread's context.
// Fails with BL_NO_CONTEXT if the thread has none.
BL_SHARED bl_status bl_stream_acquire(const void *handle, bl_stream **out_stream);

BL_SHARED void bl_stream_release(bl_stream *stream);

BL_SHARED int bl_stream_device(const bl_stream *stream);

BL_SHARED bl_core_limits *bl_stream_core_limits(bl_stream *stream);

// Takes ownership of `task`, even on failure. Waits while the queue is full.
BL_SHARED bl_status bl_stream_enqueue(bl_stream *stream, bl_task *task);

// Waits for the tasks queued so far, then reports the stream's first fault, if any, once.
// A negative `timeout_ms` means no limit, and lets the caller run the tasks itself.
BL_SHARED bl_status bl_stream_synchronize(bl_stream *stream, int64_t timeout_ms);

// Whether tasks go into a graph, by a capture or an update, instead of running.
BL_SHARED bool bl_stream_is_capturing(const bl_stream *stream);

// Unique among the process's streams.
BL_SHARED int bl_stream_id(const bl_stream *stream);

// Whether the tasks so far have finished. Never waits.
BL_SHARED bl_status bl_stream_query(bl_stream *stream, bool *out_idle);

// While this is set, a fault discards every later task, and every synchronise reports it.
BL_SHARED bl_status bl_stream_stop_on_failure(bl_stream *stream, bool stop);

// The first is for an interface that has no contexts, and the second uses the thread's.
BL_SHARED bl_status bl_stream_create(int device, void **out_handle);
BL_SHARED bl_status bl_stream_create_in_context(void **out_handle);

// Finishes the queued tasks first or, if `abandon` is set, discards those that have not started.
// Needs no context. Refuses a default stream.
BL_SHARED bl_status bl_stream_destroy(const void *handle, bool abandon);

// Waits for every stream of the device, then reports one stream's fault as above.
BL_SHARED bl_status bl_streams_synchronize(int device, int64_t timeout_ms);

#endif
