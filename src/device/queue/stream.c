#include "device/queue/stream.h"

#include <stdlib.h>

#include "device/context.h"
#include "device/lock.h"
#include "device/observer.h"
#include "device/queue/callback.h"
#include "device/queue/graph.h"
#include "device/queue/stream_state.h"
#include "device/queue/task_group.h"
#include "device/runtime_rules.h"
#include "report/finding.h"

static void destroy_stream(bl_object *object) {
  bl_stream *stream = (bl_stream *)object;
  bl_queue_release(stream->queue);
  free(stream);
}

static bl_status create(int device, const void *context, bool is_default, void **out_handle) {
  bl_findings_note_use();
  bl_queue *queue = NULL;
  BL_TRY(bl_queue_create(device, &queue));
  bl_stream *stream = malloc(sizeof *stream);
  if (!stream) {
    bl_queue_close(queue);
    bl_queue_release(queue);
    return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a stream");
  }
  *stream =
      (bl_stream){.device = device, .context = context, .is_default = is_default, .queue = queue};
  const bl_status status =
      bl_resource_publish(BL_HANDLE_STREAM, &stream->resource, destroy_stream, out_handle);
  if (status != BL_OK) bl_queue_close(queue);  // an open queue outlasts its last release
  return status;
}

bl_status bl_stream_create(int device, void **out_handle) {
  return create(device, NULL, false, out_handle);
}

bl_status bl_stream_create_in_context(void **out_handle) {
  bl_context_info current;
  BL_TRY(bl_context_describe(&current));
  return create(current.device, current.handle, false, out_handle);
}

bl_status bl_stream_create_default(int device, void **out_handle) {
  return create(device, NULL, true, out_handle);
}

void bl_stream_close(const void *handle, bool abandon) {
  bl_stream *stream = (bl_stream *)bl_handle_acquire(BL_HANDLE_STREAM, handle);
  if (!stream) return;
  // The handle stays live meanwhile, as the remaining host functions may use it.
  if (abandon) {
    bl_queue_abandon(stream->queue);
    bl_callbacks_forget(stream);
  }
  const bl_mark end = bl_queue_end(stream->queue);
  (void)bl_mark_wait(end, BL_FOREVER);
  bl_mark_release(end);

  bl_object *owned = bl_resource_withdraw(BL_HANDLE_STREAM, handle);
  if (owned) {
    bl_capture_leave(stream);
    bl_callbacks_forget(stream);
    bl_queue_close(stream->queue);
  }
  bl_object_release(owned);
  bl_stream_release(stream);
}

bl_status bl_stream_destroy(const void *handle, bool abandon) {
  bl_stream *stream = (bl_stream *)bl_handle_acquire(BL_HANDLE_STREAM, handle);
  if (!stream) return bl_handle_refuse(BL_HANDLE_STREAM, handle, "stream");
  const bool is_default = stream->is_default;
  const bool is_held_up = stream->queue == bl_queue_held_up();
  bl_stream_release(stream);
  if (is_default) return BL_FAIL(BL_INVALID_ARGUMENT, "a default stream ends with its context");
  if (is_held_up) return BL_FAIL(BL_WRONG_STATE, "a callback cannot destroy its own stream");
  bl_stream_close(handle, abandon);
  return BL_OK;
}

static void warn_of_other_context(const bl_stream *stream) {
  const bool has_ended = !bl_handle_peek(BL_HANDLE_CONTEXT, stream->context);
  (void)bl_runtime_rule_broken(
      BL_RULE_STREAM_OF_OTHER_CONTEXT, "stream %d was made in a context of device %d that %s",
      bl_stream_id(stream), stream->device,
      has_ended ? "has been reset or destroyed since; create the stream again"
                : "is not the thread's; set that device or context first");
}

bl_status bl_stream_acquire(const void *handle, bl_stream **out_stream) {
  bl_context_info current;
  BL_TRY(bl_context_describe(&current));
  if (!handle) handle = current.default_stream;
  bl_stream *stream = *out_stream = (bl_stream *)bl_handle_acquire(BL_HANDLE_STREAM, handle);
  if (!stream) return bl_handle_refuse(BL_HANDLE_STREAM, handle, "stream");
  if (stream->context && stream->context != current.handle) warn_of_other_context(stream);
  return BL_OK;
}

void bl_stream_release(bl_stream *stream) { bl_object_release((bl_object *)stream); }

bl_core_limits *bl_stream_core_limits(bl_stream *stream) { return &stream->core_limits; }

int bl_stream_device(const bl_stream *stream) { return stream->device; }

int bl_stream_id(const bl_stream *stream) { return bl_queue_id(stream->queue); }

bool bl_stream_is_capturing(const bl_stream *stream) {
  return atomic_load_explicit(&stream->capture, memory_order_relaxed) != NULL ||
         atomic_load_explicit(&stream->group, memory_order_relaxed) != NULL;
}

bl_status bl_stream_check_not_capturing(const bl_stream *stream, const char *action) {
  if (!bl_stream_is_capturing(stream)) return BL_OK;
  return BL_FAIL(BL_CAPTURING, "stream %d is capturing a graph, so it cannot %s",
                 bl_stream_id(stream), action);
}

bl_status bl_stream_enqueue(bl_stream *stream, bl_task *task) {
  if (bl_observed()) bl_observe_request(task, stream->device);
  if (atomic_load_explicit(&stream->group, memory_order_relaxed)) {
    return bl_task_group_submit(stream, task);
  }
  const bl_status status = bl_stream_is_capturing(stream) ? bl_capture_submit(stream, task)
                                                          : bl_queue_submit(stream->queue, task);
  if (status != BL_OK) task->destroy(task);
  return status;
}

bl_status bl_stream_synchronize(bl_stream *stream, int64_t timeout_ms) {
  BL_TRY(bl_stream_check_not_capturing(stream, "be synchronised"));
  return bl_queue_synchronize(stream->queue, bl_deadline_after(timeout_ms));
}

bl_status bl_streams_synchronize(int device, int64_t timeout_ms) {
  return bl_queues_synchronize(device, bl_deadline_after(timeout_ms));
}

bl_status bl_stream_query(bl_stream *stream, bool *out_idle) {
  BL_TRY(bl_stream_check_not_capturing(stream, "be queried"));
  const bl_mark end = bl_queue_end(stream->queue);
  *out_idle = bl_mark_poll(end);
  bl_mark_release(end);
  return BL_OK;
}

bl_status bl_stream_stop_on_failure(bl_stream *stream, bool stop) {
  if (stream->is_default) {
    BL_TRY(bl_runtime_rule_broken(BL_RULE_FAILURE_MODE_OF_DEFAULT,
                                  "a default stream has no failure mode; create a stream"));
  }
  if (atomic_exchange(&stream->has_failure_mode, true)) {
    BL_TRY(bl_runtime_rule_broken(BL_RULE_FAILURE_MODE_TWICE,
                                  "the failure mode of stream %d has been set before, and a chip "
                                  "allows that once",
                                  bl_stream_id(stream)));
  }
  bl_queue_stop_on_failure(stream->queue, stop);
  return BL_OK;
}
