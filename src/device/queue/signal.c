#include "device/queue/signal.h"

#include <stdlib.h>

#include "device/lock.h"
#include "device/queue/queue.h"

// Under bl_queues_lock.
typedef struct {
  bl_object object;
  bl_mark set_at;  // without a queue while the flag is clear
} signal;

typedef struct {
  bl_task task;
  signal *target;  // a reference
  bl_signal_action action;
  bl_mark awaited;
} signal_task;

static void destroy_signal(bl_object *object) {
  bl_mark_release(((signal *)object)->set_at);
  free(object);
}

bl_object *bl_signal_create(void) {
  signal *self = calloc(1, sizeof *self);
  if (self) bl_object_init(&self->object, destroy_signal);
  return (bl_object *)self;
}

static bool admit(bl_task *task, const bl_mark *start) {
  signal_task *self = (signal_task *)task;
  bl_mark *set_at = &self->target->set_at;
  if (self->action != BL_SIGNAL_WAIT) {
    bl_mark_release(*set_at);
    *set_at = self->action == BL_SIGNAL_SET ? bl_mark_copy(*start) : (bl_mark){0};
    return true;
  }
  if (!set_at->queue) return false;
  if (set_at->queue != start->queue) self->awaited = bl_mark_copy(*set_at);
  if (!bl_mark_reached(self->awaited)) task->kind = BL_TASK_WAIT;
  return true;
}

static bl_status run(bl_task *task) {
  return bl_mark_wait(((signal_task *)task)->awaited, BL_FOREVER);
}

static void destroy_task(bl_task *task) {
  signal_task *self = (signal_task *)task;
  bl_mark_release(self->awaited);
  bl_object_release(&self->target->object);
  free(self);
}

static bl_task *spawn(const bl_task *captured);

static bl_task *create_task(signal *target, bl_signal_action action) {
  signal_task *self = malloc(sizeof *self);
  if (!self) return NULL;
  bl_object_retain(&target->object);
  *self = (signal_task){.task = {.name = action == BL_SIGNAL_WAIT ? "wait" : "event",
                                 .run = run,
                                 .destroy = destroy_task,
                                 .admit = admit,
                                 .spawn = spawn,
                                 .awaited = &self->awaited},
                        .target = target,
                        .action = action};
  return &self->task;
}

static bl_task *spawn(const bl_task *captured) {
  const signal_task *self = (const signal_task *)captured;
  return create_task(self->target, self->action);
}

bl_status bl_signal_enqueue(bl_object *object, bl_signal_action action, bl_stream *stream) {
  bl_task *task = create_task((signal *)object, action);
  if (!task) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for an event's task");
  return bl_stream_enqueue(stream, task);
}
