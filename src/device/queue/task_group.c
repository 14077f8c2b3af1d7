#include "device/queue/task_group.h"

#include <stdlib.h>
#include <string.h>

#include "device/lock.h"
#include "device/observer.h"
#include "device/queue/graph.h"
#include "device/queue/stream_state.h"
#include "device/runtime_rules.h"

// The tasks of a group as the capture or one update gave them. Constant once a group has it.
typedef struct {
  bl_object object;
  size_t count;
  bl_task **tasks;
} version;

typedef struct {
  bl_object object;
  void *handle;
  int device;
  version *current;  // a reference, under bl_queues_lock
} group;

typedef struct bl_open_group {
  group *target;   // a reference
  version *fresh;  // a reference
  bool is_update;
} bl_open_group;

// Stands for one of a group's tasks, in its graph or in a replay.
typedef struct {
  bl_task task;
  group *owner;  // a reference
  size_t index;
  version *taken;  // a reference; NULL in the graph, and until it is admitted
} member;

static void destroy_version(bl_object *object) {
  version *self = (version *)object;
  for (size_t i = 0; i < self->count; i++) {
    BL_EMIT(capture_dropped, self->tasks[i]);
    self->tasks[i]->destroy(self->tasks[i]);
  }
  free((void *)self->tasks);
  free(self);
}

static void destroy_group(bl_object *object) {
  bl_object_release((bl_object *)((group *)object)->current);
  free(object);
}

static void destroy_member(bl_task *task) {
  member *self = (member *)task;
  bl_object_release((bl_object *)self->taken);
  bl_object_release(&self->owner->object);
  free(self);
}

static member *create_member(group *owner, size_t index, bl_task task) {
  member *self = malloc(sizeof *self);
  if (!self) return NULL;
  bl_object_retain(&owner->object);
  *self = (member){.task = task, .owner = owner, .index = index};
  return self;
}

// ---- In a replay

static bool take_current(bl_task *task, const bl_mark *start, bool may_look) {
  (void)start, (void)may_look;
  member *self = (member *)task;
  self->taken = self->owner->current;
  bl_object_retain(&self->taken->object);
  task->captured = self->taken->tasks[self->index];
  task->name = task->captured->name;
  task->kind = task->captured->kind;
  BL_EMIT(replayed, task, self->owner->device);
  return true;
}

static bl_status run_taken(bl_task *task) { return bl_task_run(task->captured, task->native); }

static bl_task *spawn(const bl_task *captured) {
  const member *self = (const member *)captured;
  const bl_task task = {.run = run_taken, .destroy = destroy_member, .admit = take_current};
  return (bl_task *)create_member(self->owner, self->index, task);
}

// ---- In the graph

// Observers ask for this only during the capture.
static void describe_first_version(const bl_task *task, const bl_task_visitor *visitor) {
  const member *self = (const member *)task;
  bl_task_describe(self->owner->current->tasks[self->index], *visitor);
}

static void end_with_graph(bl_task *task) {
  bl_object_release(bl_handle_remove(BL_HANDLE_TASK_GROUP, ((member *)task)->owner->handle));
  destroy_member(task);
}

static bl_status capture(bl_stream *stream, member *self) {
  if (!self) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a task group");
  const bl_status status = stream->capture
                               ? bl_capture_submit(stream, &self->task)
                               : BL_FAIL(BL_WRONG_STATE, "the capture ended before its task group");
  if (status != BL_OK) destroy_member(&self->task);
  return status;
}

static bl_status add_to_version(version *self, bl_task *task) {
  bl_task **tasks = (bl_task **)reallocarray((void *)self->tasks, self->count + 1, sizeof *tasks);
  if (!tasks) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a task group");
  self->tasks = tasks;
  tasks[self->count++] = task;
  BL_EMIT(task_captured, task);
  return BL_OK;
}

bl_status bl_task_group_submit(bl_stream *stream, bl_task *task) {
  const bl_open_group *open = stream->group;
  const bl_status status = add_to_version(open->fresh, task);
  if (status != BL_OK) task->destroy(task);
  if (status != BL_OK || open->is_update) return status;
  const bl_task stand_in = {.name = task->name,
                            .run = bl_task_do_nothing,
                            .destroy = destroy_member,
                            .describe = describe_first_version,
                            .spawn = spawn,
                            .site = task->site};
  return capture(stream, create_member(open->target, open->fresh->count - 1, stand_in));
}

// ---- Opening and closing

// Takes over a reference to `target`.
static bl_status open_on(bl_stream *stream, group *target, bool is_update) {
  bl_open_group *open = malloc(sizeof *open);
  version *fresh = calloc(1, sizeof *fresh);
  if (!target || !open || !fresh) {
    bl_object_release((bl_object *)target);
    free(open);
    free(fresh);
    return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a task group");
  }
  bl_object_init(&fresh->object, destroy_version);
  *open = (bl_open_group){target, fresh, is_update};
  stream->group = open;
  return BL_OK;
}

void bl_task_group_abandon(bl_stream *stream) {
  bl_open_group *open = atomic_exchange(&stream->group, NULL);
  if (!open) return;
  bl_object_release(&open->fresh->object);
  bl_object_release(&open->target->object);
  free(open);
}

bl_status bl_task_group_check_none(const bl_stream *stream) {
  const bl_open_group *open = stream->group;
  if (!open) return BL_OK;
  return BL_FAIL(BL_WRONG_STATE, "stream %d is in a task %s; end that first", bl_stream_id(stream),
                 open->is_update ? "update" : "group");
}

static bl_status check_open(const bl_stream *stream, bool is_update) {
  const bl_open_group *open = stream->group;
  if (open && open->is_update == is_update) return BL_OK;
  return BL_FAIL(BL_WRONG_STATE, "no task %s was begun on stream %d",
                 is_update ? "update" : "group", bl_stream_id(stream));
}

bl_status bl_task_group_begin(bl_stream *stream) {
  if (!stream->capture) {
    return BL_FAIL(BL_WRONG_STATE,
                   "stream %d is not capturing, but a task group is part of a graph",
                   bl_stream_id(stream));
  }
  BL_TRY(bl_task_group_check_none(stream));
  group *self = calloc(1, sizeof *self);
  if (self) bl_object_init(&self->object, destroy_group);
  BL_TRY(open_on(stream, self, false));
  self->device = stream->device;
  self->current = stream->group->fresh;
  bl_object_retain(&self->current->object);
  return BL_OK;
}

// A last task, which does nothing, ends the handle when the graph is destroyed.
static bl_status publish(bl_stream *stream, group *self, void **out_handle) {
  const bl_task last = {.name = "task group", .run = bl_task_do_nothing, .destroy = end_with_graph};
  BL_TRY(capture(stream, create_member(self, 0, last)));
  BL_TRY(bl_handle_create(BL_HANDLE_TASK_GROUP, &self->object, &self->handle));
  bl_object_retain(&self->object);
  *out_handle = self->handle;
  return BL_OK;
}

bl_status bl_task_group_end(bl_stream *stream, void **out_handle) {
  BL_TRY(check_open(stream, false));
  const bl_status status = publish(stream, stream->group->target, out_handle);
  bl_task_group_abandon(stream);
  return status;
}

bl_status bl_task_update_begin(bl_stream *stream, const void *handle) {
  BL_TRY(bl_task_group_check_none(stream));
  BL_TRY(bl_stream_check_not_capturing(stream, "update a task group"));
  group *self = (group *)bl_handle_acquire(BL_HANDLE_TASK_GROUP, handle);
  if (!self) return bl_handle_refuse(BL_HANDLE_TASK_GROUP, handle, "handle");
  const int device = self->device;
  if (device == stream->device) return open_on(stream, self, true);
  bl_object_release(&self->object);
  return BL_FAIL(BL_INVALID_ARGUMENT, "the task group is of device %d, but the stream of device %d",
                 device, stream->device);
}

static bl_status check_alike(const version *old, const version *fresh) {
  if (fresh->count != old->count) {
    return BL_FAIL(BL_WRONG_STATE,
                   "the update has %zu tasks, but the group has %zu; they must be equally many",
                   fresh->count, old->count);
  }
  for (size_t i = 0; i < old->count; i++) {
    const char *was = old->tasks[i]->name, *is = fresh->tasks[i]->name;
    if (strcmp(was, is) == 0) continue;
    return bl_runtime_rule_broken(
        BL_RULE_UPDATE_WITH_OTHER_TASK,
        "task %zu of the update is %s, but the group's is %s; a chip needs "
        "tasks of the same number and type",
        i, is, was);
  }
  return BL_OK;
}

bl_status bl_task_update_end(bl_stream *stream) {
  BL_TRY(check_open(stream, true));
  bl_open_group *open = stream->group;
  bl_lock(&bl_queues_lock);
  version *old = open->target->current;
  const bl_status status = check_alike(old, open->fresh);
  if (status == BL_OK) {
    open->target->current = open->fresh;
    open->fresh = old;
  }
  bl_unlock(&bl_queues_lock);
  bl_task_group_abandon(stream);
  return status;
}
