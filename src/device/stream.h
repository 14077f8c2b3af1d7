// A queue of tasks that run in order, apart from the thread that queued them.
// Every function may be called from any thread, and in the child of a fork.
#ifndef BELAY_DEVICE_STREAM_H
#define BELAY_DEVICE_STREAM_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"
#include "device/task.h"

typedef struct bl_stream bl_stream;

// Returns a reference to release. NULL names the default stream of the thread's context.
// Fails with BL_NO_CONTEXT if the thread has none.
BL_SHARED bl_status bl_stream_acquire(const void *handle, bl_stream **out_stream);

BL_SHARED void bl_stream_release(bl_stream *stream);

BL_SHARED int bl_stream_device(const bl_stream *stream);

// Takes ownership of `task`, even on failure. Waits while the queue is full.
BL_SHARED bl_status bl_stream_enqueue(bl_stream *stream, bl_task *task);

// Waits for the tasks queued so far, then reports the stream's first fault, if any, once.
// A negative `timeout_ms` means no limit, and lets the caller run the tasks itself.
BL_SHARED bl_status bl_stream_synchronize(bl_stream *stream, int64_t timeout_ms);

// Whether tasks go into a graph instead of running.
BL_SHARED bool bl_stream_is_capturing(const bl_stream *stream);

#endif
