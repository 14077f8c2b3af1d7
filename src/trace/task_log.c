#include "trace/task_log.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/spin.h"
#include "base/thread.h"
#include "device/lock.h"
#include "device/observer.h"
#include "trace/task_arguments.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int file = -1;
static _Atomic uint64_t logged_devices;  // written under the lock

int64_t bl_task_log_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_RAW, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool is_logged(bl_point point) {
  return point.stream != 0 && logged_devices >> point.device & 1;
}

// Takes over `record`, which may be NULL.
static void append(json_t *record) {
  char *text = json_dumps(record, JSON_COMPACT);
  bl_lock(&lock);
  if (logged_devices && (!text || dprintf(file, "%s\n", text) < 0)) {
    (void)fprintf(stderr, "belay: warning: the profile ends here, as it cannot be written: %s\n",
                  strerror(errno));
    logged_devices = 0;
  }
  bl_unlock(&lock);
  free(text);
  json_decref(record);
}

static void on_submitted(const bl_task *task, bl_point point) {
  if (!is_logged(point) || !bl_task_original(task)->describe) return;
  append(json_pack("{si sI sI si}", "stream", point.stream, "ticket", (json_int_t)point.ticket,
                   "queued", (json_int_t)bl_task_log_now(), "thread", bl_thread_id()));
}

static void on_ran(const bl_task *task, bl_point point, int64_t start_ns, int64_t end_ns) {
  if (!is_logged(point)) return;
  const int64_t lead = bl_task_log_now() - bl_monotonic_ns();
  size_t bytes = 0;
  append(json_pack("{si sI si ss sI sI so}", "stream", point.stream, "ticket",
                   (json_int_t)point.ticket, "device", point.device, "name", task->name, "start",
                   (json_int_t)start_ns + lead, "end", (json_int_t)end_ns + lead, "arguments",
                   bl_task_arguments(task, &bytes)));
}

static void lock_log(void) { bl_lock(&lock); }
static void unlock_log(void) { bl_unlock(&lock); }

static void leave_log(void) {
  logged_devices = 0;
  unlock_log();
}

__attribute__((constructor(BL_FORK_ORDER_OBSERVERS))) static void guard_fork(void) {
  pthread_atfork(lock_log, unlock_log, leave_log);
}

void bl_task_log_set(int descriptor, uint64_t devices) {
  static bl_observer observer = {.submitted = on_submitted, .ran = on_ran};
  static bool is_added;
  bl_lock(&lock);
  if (devices && !is_added) {
    bl_observer_add(&observer);
    is_added = true;
  }
  file = descriptor;
  logged_devices = devices;
  bl_unlock(&lock);
}
