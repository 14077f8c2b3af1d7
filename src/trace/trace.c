// A device is a "process" of the trace, and a stream a "thread". Process 0 is the host, whose
// tracks hold the copies that its threads do themselves.
#include "trace/trace.h"

#include <jansson.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/spin.h"
#include "base/thread.h"
#include "device/lock.h"
#include "device/observer.h"
#include "report/output_file.h"
#include "trace/task_arguments.h"
#include "trace/trace_summary.h"

// The Trace Event format leaves otherData to the writer.
#define STAMP "{\"format\":\"belay-trace\",\"version\":1,\"belay\":\"" BELAY_VERSION "\"}"
#define OPENING "{\"otherData\":" STAMP ",\"displayTimeUnit\":\"ns\",\"traceEvents\":["
#define CLOSING "\n]}\n"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bl_output_file file;
static struct {
  char *text;  // what the file lacks yet
  size_t size, capacity;
  bool has_opening, has_events, inherited, lacks_events;
  void *tracks;  // a tree of tsearch, whose keys are numbers
  bl_trace_summary summary;
} trace;

static int append(const char *text, size_t size, void *unused) {
  (void)unused;
  if (trace.size + size > trace.capacity) {
    const size_t capacity = 2 * (trace.size + size);
    char *grown = realloc(trace.text, capacity);
    if (!grown) return -1;
    trace.text = grown;
    trace.capacity = capacity;
  }
  memcpy(trace.text + trace.size, text, size);
  trace.size += size;
  return 0;
}

static bool append_text(const char *text) { return append(text, strlen(text), NULL) == 0; }

static void lose_event(void) {
  if (!trace.lacks_events)
    fputs("belay: warning: no host memory for the trace; it has gaps\n", stderr);
  trace.lacks_events = true;
}

// Each task is written as it ends, since nothing can be written once a signal kills the process.
static void flush(bool is_last) {
  const size_t closing = strlen(CLOSING);
  if (!trace.has_opening) {
    bl_output_file_append(&file, OPENING CLOSING, strlen(OPENING CLOSING), closing, false);
    trace.has_opening = true;
  }
  if (trace.size == 0) {
    bl_output_file_append(&file, CLOSING, closing, closing, is_last);
  } else if (append_text(CLOSING)) {
    bl_output_file_append(&file, trace.text, trace.size, closing, is_last);
    trace.size = 0;
  }
}

// Takes over `event`, which may be NULL.
static void add_event(json_t *event) {
  const size_t size = trace.size;
  if (event && append_text(trace.has_events ? ",\n" : "\n") &&
      json_dump_callback(event, append, NULL, JSON_COMPACT | JSON_REAL_PRECISION(16)) == 0) {
    trace.has_events = true;
  } else {
    trace.size = size;
    lose_event();
  }
  json_decref(event);
}

static int compare_keys(const void *a, const void *b) { return (a > b) - (a < b); }

static void name_once(const char *what, int process, int thread, const char *word, int number) {
  const void *key = (void *)((uintptr_t)(process + 1) << 32 | (unsigned)thread);
  if (tfind(key, &trace.tracks, compare_keys) || !tsearch(key, &trace.tracks, compare_keys)) return;
  add_event(json_pack("{ss ss si si s{so}}", "name", what, "ph", "M", "pid", process, "tid", thread,
                      "args", "name",
                      number < 0 ? json_string(word) : json_sprintf("%s %d", word, number)));
}

// Takes over `event`, and puts it on the track for `point`.
static void add_to_track(json_t *event, bl_point point) {
  const bool on_host = point.stream == 0;
  const int process = on_host ? 0 : 1 + point.device;
  const int thread = on_host ? bl_thread_id() : point.stream;
  name_once("process_name", process, 0, on_host ? "Host" : "Device", process - 1);
  name_once("thread_name", process, thread, on_host ? "Thread" : "Stream", thread);
  if (json_object_set_new(event, "pid", json_integer(process)) == 0 &&
      json_object_set_new(event, "tid", json_integer(thread)) == 0) {
    add_event(event);
  } else {
    json_decref(event);
    lose_event();
  }
  flush(false);
}

static void on_ran(const bl_task *task, bl_point point, int64_t start_ns, int64_t end_ns) {
  size_t bytes = 0;
  json_t *arguments = bl_task_arguments(task, &bytes);
  json_t *event =
      json_pack("{ss ss sf sf s{so* sI so}}", "name", task->name, "ph", "X", "ts",
                (double)start_ns / 1e3, "dur", (double)(end_ns - start_ns) / 1e3, "args", "task_id",
                point.stream ? json_integer(bl_task_id(point)) : NULL, "bytes", (json_int_t)bytes,
                "arguments", arguments);
  bl_lock(&lock);
  add_to_track(event, point);
  bl_trace_summary_add(&trace.summary, task->name, end_ns - start_ns, bytes);
  bl_unlock(&lock);
}

static void on_faulted(const bl_fault *fault) {
  json_t *event =
      json_pack("{ss ss ss sf s{ss* si si ss}}", "name", "fault", "ph", "i", "s", "t", "ts",
                (double)bl_monotonic_ns() / 1e3, "args", "task",
                fault->task ? fault->task->name : NULL, "task_id", (int)bl_task_id(fault->point),
                "code", fault->detail.code, "message", fault->message);
  bl_lock(&lock);
  add_to_track(event, fault->point);
  bl_unlock(&lock);
}

static void lock_trace(void) { bl_lock(&lock); }
static void unlock_trace(void) { bl_unlock(&lock); }

static void keep_key(void *key) { (void)key; }

static void start_own_trace(void) {
  bl_output_file_leave(&file);
  tdestroy(trace.tracks, keep_key);
  trace.tracks = NULL;
  trace.size = trace.summary.count = 0;
  trace.has_opening = trace.has_events = false;
  trace.inherited = true;
  unlock_trace();
}

__attribute__((constructor(BL_FORK_ORDER_OBSERVERS))) static void guard_fork(void) {
  pthread_atfork(lock_trace, unlock_trace, start_own_trace);
}

bl_status bl_trace_start(const char *path) {
  static bl_observer observer = {.ran = on_ran, .faulted = on_faulted};
  BL_TRY(bl_output_file_init(&file, path, BL_OUTPUT_TRACE));
  lock_trace();
  flush(false);
  unlock_trace();
  bl_observer_add(&observer);
  return BL_OK;
}

void bl_trace_finish(void) {
  bl_lock(&lock);
  if (trace.has_events || !trace.inherited) {
    flush(true);
    bl_trace_summary_print(&trace.summary, file.failed ? NULL : file.path);
  }
  bl_unlock(&lock);
}
