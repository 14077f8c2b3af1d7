// One piece of queued work. Its creator embeds it in a larger struct and sets `name`, `run` and
// `destroy`, and perhaps the members from `describe` to `kind`; the others must start as zero.
#ifndef BELAY_DEVICE_QUEUE_TASK_H
#define BELAY_DEVICE_QUEUE_TASK_H

#include "base/status.h"
#include "device/memory/access.h"
#include "device/queue/native_stream.h"
#include "report/site.h"

typedef enum {
  BL_TASK_DEVICE,  // finishes unaided, so any thread may run it
  BL_TASK_WAIT,    // blocks until other work is done; only the stream's worker runs it
  BL_TASK_HOST,    // calls the program; only the stream's worker runs it
} bl_task_kind;

// The end of a task in its stream. A stream's tickets count from 1.
typedef struct {
  int device, stream;
  uint64_t ticket;
} bl_point;

struct bl_mark;

typedef struct bl_task {
  struct bl_task *link;  // belongs to the stream or graph that holds the task
  const char *name;      // outlives the task; goes in front of a fault's message

  // Runs with no lock held: never if the task is discarded, and once for each replay if it was
  // captured, though never twice at a time. A failure leaves its text in bl_error_message().
  bl_status (*run)(struct bl_task *task);

  // Called once, on any thread, with no lock held.
  void (*destroy)(struct bl_task *task);

  // For observers, if the task touches memory that the program can. May be called at any time.
  void (*describe)(const struct bl_task *task, const bl_task_visitor *visitor);
  // For observers, if the stream's later tasks wait for a point in another.
  const struct bl_mark *awaited;

  // Called with bl_queues_lock when the tasks before it, which end at `start`, have been admitted.
  // It may change `kind` and `*awaited`. False holds the task, and it is asked again later. If it
  // `may_look`, those tasks have also finished, and it may read device memory.
  bool (*admit)(struct bl_task *task, const struct bl_mark *start, bool may_look);
  // If the task is captured, each replay queues what this returns: NULL if memory is short.
  struct bl_task *(*spawn)(const struct bl_task *task);

  bool shares_entry;  // many kinds of work have its entry point, so findings give `name` instead
  bl_task_kind kind;
  int thread;           // the one that queued it
  const bl_site *site;  // where the program asked for it; NULL unless there are checks
  struct bl_timing *timing;
  bl_native_stream
      *native;      // set for each run: where to issue the work, or NULL to do it before returning
  bl_fence *fence;  // `run` may set it to a fence just after its work, which lasts until `destroy`
  struct bl_task *captured;  // in a replay, the graph's task that this one stands for
} bl_task;

static inline bl_status bl_task_do_nothing(bl_task *task) {
  (void)task;
  return BL_OK;
}

static inline const bl_task *bl_task_original(const bl_task *task) {
  return task->captured ? task->captured : task;
}

static inline void bl_task_describe(const bl_task *task, bl_task_visitor visitor) {
  const bl_task *original = bl_task_original(task);
  if (original->describe) original->describe(original, &visitor);
}

static inline bl_status bl_task_run(bl_task *task, bl_native_stream *native) {
  task->native = native;
  if (native) native->task = task;
  return task->run(task);
}

#endif
