#include "device/queue/queue.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/settings.h"
#include "base/thread.h"
#include "device/device.h"
#include "device/limits.h"
#include "device/lock.h"
#include "device/observer.h"
#include "device/queue/admission.h"
#include "device/runtime_rules.h"

bl_queue *bl_open_queues;
static int open_counts[BL_MAX_DEVICES], graph_counts[BL_MAX_DEVICES];  // under bl_queues_lock

static _Thread_local const bl_queue *held_up;

const bl_queue *bl_queue_held_up(void) { return held_up; }

void bl_queue_hold_up(const bl_queue *queue) { held_up = queue; }

// The link that points at `queue`; for NULL, the end of the list.
static bl_queue **link_to(const bl_queue *queue) {
  bl_queue **link = &bl_open_queues;
  while (*link && *link != queue) link = &(*link)->next;
  return link;
}

// Needs the lock.
static bl_status check_count(int device) {
  BL_TRY(bl_check_stream_count(device, open_counts[device] + 1, graph_counts[device]));
  if (open_counts[device] < BL_MOST_STREAMS) return BL_OK;
  return BL_FAIL(BL_OVER_LIMIT,
                 "too many streams: device %d has reached the limit of %d, counting one for each "
                 "context; destroy some first",
                 device, BL_MOST_STREAMS);
}

static bl_status add_to_list(bl_queue *queue) {
  static int last_id;
  bl_lock(&bl_queues_lock);
  const bl_status status = check_count(queue->device);
  if (status == BL_OK) {
    open_counts[queue->device]++;
    queue->id = ++last_id;
    bl_object_retain(&queue->object);
    *link_to(NULL) = queue;
  }
  bl_unlock(&bl_queues_lock);
  return status;
}

void bl_queues_count_graph(int device, int change) {
  bl_lock(&bl_queues_lock);
  graph_counts[device] += change;
  // This can only warn.
  if (change > 0) (void)bl_check_stream_count(device, open_counts[device], graph_counts[device]);
  bl_unlock(&bl_queues_lock);
}

bl_status bl_queue_create(int device, bl_queue **out_queue) {
  bl_queue *queue = calloc(1, sizeof *queue);
  if (!queue) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a stream");
  bl_object_init(&queue->object, bl_object_free);
  queue->device = device;
  queue->last_held_link = &queue->held;
  queue->last_link = &queue->first;
  queue->last_issued_link = &queue->issued;
  atomic_init(&queue->awaited, UINT64_MAX);
  // The conditions are never destroyed: that frees nothing on Linux, and in the child of a fork it
  // could wait for a thread that is not there.
  bl_condition_init(&queue->progress);
  bl_condition_init(&queue->wake);
  const bl_native_stream_backend *native_streams = bl_devices_backend()->native_streams;
  bl_status status = native_streams ? native_streams->open(&queue->native) : BL_OK;
  if (status == BL_OK) {
    status = add_to_list(queue);
    if (status != BL_OK && native_streams) native_streams->close(queue->native);
  }
  if (status == BL_OK) {
    *out_queue = queue;
  } else {
    free(queue);
  }
  return status;
}

void bl_queue_release(bl_queue *queue) { bl_object_release((bl_object *)queue); }

int bl_queue_id(const bl_queue *queue) { return queue->id; }

bool bl_queue_has_native_stream(const bl_queue *queue) { return queue->native != NULL; }

// Needs the lock.
static uint64_t unfinished(const bl_queue *queue) {
  return queue->submitted - bl_queue_completed(queue);
}

// Needs the lock, and drops it while it runs tasks or sleeps.
static bl_status wait_until(bl_queue *queue, uint64_t ticket, int64_t deadline) {
  for (bool expired = false; bl_queue_completed(queue) < ticket;) {
    if (deadline == BL_FOREVER && bl_runner_help(queue, ticket)) continue;
    if (held_up == queue) {
      return BL_FAIL(BL_WRONG_STATE,
                     "a callback of stream %d cannot wait for that stream, which waits for it",
                     queue->id);
    }
    if (expired) {
      return BL_FAIL(BL_TIMEOUT, "the time-out passed; tasks left on stream %d: %llu", queue->id,
                     (unsigned long long)unfinished(queue));
    }
    BL_TRY(bl_runner_hurry(queue, ticket));
    if (ticket < atomic_load(&queue->awaited)) atomic_store(&queue->awaited, ticket);
    if (bl_queue_completed(queue) >= ticket) break;
    expired = ticket > queue->admitted
                  ? !bl_admission_await(queue, deadline)
                  : !bl_condition_wait(&queue->progress, &bl_queues_lock, deadline);
  }
  return BL_OK;
}

void bl_queue_close(bl_queue *queue) {
  bl_lock(&bl_queues_lock);
  queue->closing = true;
  // This fails only in the child of a fork that cannot start a thread; its tasks then never run.
  (void)wait_until(queue, queue->submitted, BL_FOREVER);
  queue->closed = true;
  *link_to(queue) = queue->next;
  open_counts[queue->device]--;
  const bool has_worker = queue->worker_state != BL_WORKER_NONE;
  pthread_cond_signal(&queue->wake);
  bl_unlock(&bl_queues_lock);
  if (has_worker) pthread_join(queue->worker, NULL);
  BL_EMIT(host_reached, bl_queue_point(queue, queue->submitted));
  bl_object_release((bl_object *)queue->clock.fence);
  if (queue->native) queue->native->backend->close(queue->native);
  bl_queue_release(queue);
}

void bl_queue_abandon(bl_queue *queue) {
  bl_lock(&bl_queues_lock);
  queue->abandoned = true;
  bl_queue_update_discarding(queue);
  bl_admission_retry();
  bl_unlock(&bl_queues_lock);
}

void bl_queue_stop_on_failure(bl_queue *queue, bool stop) {
  bl_lock(&bl_queues_lock);
  queue->stop_on_failure = stop;
  bl_queue_update_discarding(queue);
  bl_unlock(&bl_queues_lock);
}

bool bl_queue_stops_on_failure(bl_queue *queue) {
  bl_lock(&bl_queues_lock);
  const bool stops = queue->stop_on_failure;
  bl_unlock(&bl_queues_lock);
  return stops;
}

// Needs the lock. A thread that cannot wait, or may have yet to record what the held tasks wait
// for, lets the queue grow instead.
static void wait_for_space(bl_queue *queue) {
  if (unfinished(queue) < BL_QUEUE_DEPTH || held_up == queue || queue->held) return;
  (void)wait_until(queue, queue->submitted - BL_QUEUE_DEPTH / 2, BL_FOREVER);
}

// Needs the lock.
static bl_status append(bl_queue *queue, bl_task *first) {
  if (queue->closing) {
    return BL_FAIL(BL_BAD_HANDLE, "another thread has destroyed stream %d", queue->id);
  }
  if (unfinished(queue) >= BL_MOST_HELD_TASKS && (held_up == queue || queue->held)) {
    return BL_FAIL(BL_OVER_LIMIT, "stream %d has reached the limit of %d unfinished tasks, and %s",
                   queue->id, BL_MOST_HELD_TASKS,
                   queue->held ? "they wait for an external event that is not recorded"
                               : "its own callback cannot wait for them");
  }
  if (queue->worker_state != BL_WORKER_AWAKE) BL_TRY(bl_runner_rouse(queue));
  return bl_admission_append(queue, first);
}

bl_status bl_queue_submit(bl_queue *queue, bl_task *task) {
  task->link = NULL;
  bl_lock(&bl_queues_lock);
  wait_for_space(queue);
  const bl_status status = append(queue, task);
  if (queue->native) bl_runner_issue(queue);
  bl_unlock(&bl_queues_lock);
  return status;
}

void bl_queue_issue(bl_queue *queue) {
  if (!queue->native) return;
  bl_lock(&bl_queues_lock);
  bl_runner_issue(queue);
  bl_unlock(&bl_queues_lock);
}

void bl_queue_wait_for_space(bl_queue *queue) {
  bl_lock(&bl_queues_lock);
  wait_for_space(queue);
  bl_unlock(&bl_queues_lock);
}

bl_status bl_queue_append(bl_queue *queue, bl_task *first, bl_mark *out_end) {
  bl_lock(&bl_queues_lock);
  const bl_status status = append(queue, first);
  if (status == BL_OK && out_end) *out_end = bl_mark_copy((bl_mark){queue, queue->submitted});
  bl_unlock(&bl_queues_lock);
  return status;
}

bl_mark bl_queue_end(bl_queue *queue) {
  bl_lock(&bl_queues_lock);
  const bl_mark end = bl_mark_copy((bl_mark){queue, queue->submitted});
  bl_unlock(&bl_queues_lock);
  return end;
}

void bl_queue_record_fault(bl_queue *queue, bl_status status, const bl_task *task,
                           uint64_t ticket) {
  bl_error_detail *detail = bl_error_details();
  if (status == BL_DEVICE_FAULT && detail->code == 0) detail->code = BL_VECTOR_CORE_EXCEPTION;
  bl_fault_raise(&(bl_fault){task, bl_queue_point(queue, ticket), task ? task->thread : 0, status,
                             bl_error_message(), *detail});
  if (task) bl_error_prefix(task->name);
  if (queue->fault == BL_OK || ticket < queue->fault_ticket) {
    queue->fault = status;
    queue->fault_ticket = ticket;
    queue->fault_was_reported = false;
    queue->fault_detail = *detail;
    (void)snprintf(queue->fault_text, sizeof queue->fault_text, "%s", bl_error_message());
    bl_queue_update_discarding(queue);
  }
  bl_error_clear();  // it belongs to whoever synchronises
}

// Needs the lock.
static bl_status peek_fault(bl_queue *queue) {
  if (queue->fault == BL_OK) return BL_OK;
  queue->fault_was_reported = true;
  bl_error_set("%s", queue->fault_text);
  *bl_error_details() = queue->fault_detail;
  return queue->fault;
}

// Needs the lock.
static bl_status take_fault(bl_queue *queue) {
  const bl_status fault = peek_fault(queue);
  if (!queue->stop_on_failure) queue->fault = BL_OK;
  return fault;
}

static bl_status once_handled(bl_status status) {
  if (status != BL_OK && status != BL_TIMEOUT) bl_faults_await_handler();
  return status;
}

bl_status bl_queue_check_not_stopped(bl_queue *queue) {
  bl_lock(&bl_queues_lock);
  const bl_status status = queue->stop_on_failure ? peek_fault(queue) : BL_OK;
  bl_unlock(&bl_queues_lock);
  return status;
}

bl_status bl_queue_synchronize(bl_queue *queue, int64_t deadline) {
  bl_lock(&bl_queues_lock);
  const uint64_t end = queue->submitted;
  bl_status status = wait_until(queue, end, deadline);
  if (status == BL_OK) {
    BL_EMIT(host_reached, bl_queue_point(queue, end));
    status = take_fault(queue);
  }
  bl_unlock(&bl_queues_lock);
  return once_handled(status);
}

static bool serves(const bl_queue *queue, int device) {
  return device == BL_EVERY_DEVICE || queue->device == device;
}

// `previous` may be NULL. If it has left the list, the search starts again and skips the ids
// already seen. To observers a queue is unfinished until the program has waited for it.
static bl_mark next_unfinished(int device, const bl_queue *previous) {
  const int after_id = previous ? previous->id : 0;
  bl_mark end = {0};
  bl_lock(&bl_queues_lock);
  bl_queue *queue = previous && !previous->closed ? previous->next : bl_open_queues;
  for (; queue && !end.queue; queue = queue->next) {
    if ((unfinished(queue) > 0 || bl_observed()) && queue->id > after_id && serves(queue, device)) {
      end = bl_mark_copy((bl_mark){queue, queue->submitted});
    }
  }
  bl_unlock(&bl_queues_lock);
  return end;
}

// Held tasks may be waiting for the caller's next call.
static bl_status wait_for_admitted(bl_mark mark, int64_t deadline) {
  bl_lock(&bl_queues_lock);
  mark.ticket = BL_MIN(mark.ticket, mark.queue->admitted);
  bl_unlock(&bl_queues_lock);
  return bl_mark_wait(mark, deadline);
}

static bl_status wait_for_each(int device, int64_t deadline, bl_status (*wait)(bl_mark, int64_t)) {
  bl_status status = BL_OK;
  for (bl_mark end = next_unfinished(device, NULL); end.queue;) {
    status = wait(end, deadline);
    const bl_mark next = status == BL_OK ? next_unfinished(device, end.queue) : (bl_mark){0};
    bl_mark_release(end);
    end = next;
  }
  return status;
}

bl_status bl_queues_wait(int device, int64_t deadline) {
  return wait_for_each(device, deadline, wait_for_admitted);
}

bl_status bl_queues_join(int device, int64_t deadline) {
  return wait_for_each(device, deadline, bl_mark_join);
}

bl_status bl_queues_synchronize(int device, int64_t deadline) {
  BL_TRY(bl_queues_join(device, deadline));
  bl_status status = BL_OK;
  bl_lock(&bl_queues_lock);
  for (bl_queue *queue = bl_open_queues; queue && status == BL_OK; queue = queue->next) {
    if (serves(queue, device)) status = take_fault(queue);
  }
  bl_unlock(&bl_queues_lock);
  return once_handled(status);
}

bl_status bl_queues_forget_faults(void) {
  bl_status unreported = BL_OK;
  bl_lock(&bl_queues_lock);
  for (bl_queue *queue = bl_open_queues; queue; queue = queue->next) {
    if (unreported == BL_OK && !queue->fault_was_reported) unreported = peek_fault(queue);
    queue->fault = BL_OK;
    bl_queue_update_discarding(queue);
  }
  bl_unlock(&bl_queues_lock);
  return unreported;
}

bl_mark bl_mark_copy(bl_mark mark) {
  if (mark.queue) bl_object_retain(&mark.queue->object);
  return mark;
}

void bl_mark_release(bl_mark mark) { bl_queue_release(mark.queue); }

bl_point bl_mark_point(bl_mark mark) { return bl_queue_point(mark.queue, mark.ticket); }

bool bl_mark_reached(bl_mark mark) {
  return !mark.queue || bl_queue_completed(mark.queue) >= mark.ticket;
}

bool bl_mark_poll(bl_mark mark) {
  if (bl_mark_reached(mark)) return bl_mark_join(mark, BL_FOREVER) == BL_OK;
  bl_lock(&bl_queues_lock);
  if (!bl_mark_reached(mark)) (void)bl_runner_hurry(mark.queue, mark.ticket);
  bl_unlock(&bl_queues_lock);
  return false;
}

bl_status bl_mark_wait(bl_mark mark, int64_t deadline) {
  if (bl_mark_reached(mark)) return BL_OK;
  bl_lock(&bl_queues_lock);
  const bl_status status = wait_until(mark.queue, mark.ticket, deadline);
  bl_unlock(&bl_queues_lock);
  return status;
}

bl_status bl_mark_join(bl_mark mark, int64_t deadline) {
  BL_TRY(bl_mark_wait(mark, deadline));
  if (mark.queue) BL_EMIT(host_reached, bl_mark_point(mark));
  return BL_OK;
}

bl_status bl_mark_fault(bl_mark mark) {
  if (!mark.queue) return BL_OK;
  bl_lock(&bl_queues_lock);
  const bl_status status = mark.queue->fault_ticket <= mark.ticket ? peek_fault(mark.queue) : BL_OK;
  bl_unlock(&bl_queues_lock);
  return once_handled(status);
}
