// Finds a graph that is replayed after one of its tensors has been deleted. The addresses cannot
// tell, as the allocator soon lends them to another tensor, so each captured task keeps the records
// of the tensors that it was given.
#include <search.h>
#include <stdlib.h>

#include "check/host/blocks.h"
#include "check/state.h"

typedef struct held {
  struct held *next;
  const char *name;  // of the argument
  bl_block_record *tensor;
} held;

typedef struct {
  const bl_task *task;
  held *tensors;
} capture;

static void *captures;  // a tree of tsearch

static int compare(const void *a, const void *b) {
  const uintptr_t left = (uintptr_t)((const capture *)a)->task;
  const uintptr_t right = (uintptr_t)((const capture *)b)->task;
  return (left > right) - (left < right);
}

static capture *find(const bl_task *task) {
  capture *const *found = tfind(&(capture){.task = task}, &captures, compare);
  return found ? *found : NULL;
}

static void hold(void *context, const bl_argument *argument) {
  capture *self = context;
  bl_block_record *tensor = argument->size ? bl_piece_at(argument->address) : NULL;
  held *added = tensor && tensor->is_tensor ? bl_findings_need(malloc(sizeof *added)) : NULL;
  if (!added) return;
  *added = (held){self->tensors, argument->name, tensor};
  self->tensors = added;
  tensor->references++;
}

static void destroy(capture *self) {
  for (held *each = self->tensors, *next = NULL; each; each = next) {
    next = each->next;
    bl_block_release(each->tensor);
    free(each);
  }
  free(self);
}

static void on_captured(const bl_task *task) {
  capture *self = bl_findings_need(calloc(1, sizeof *self));
  if (!self) return;
  self->task = task;
  bl_check_lock();
  bl_task_describe(task, (bl_task_visitor){.argument = hold, .context = self});
  if (!self->tensors || !bl_findings_need(tsearch(self, &captures, compare))) destroy(self);
  bl_check_unlock();
}

static void on_capture_dropped(const bl_task *task) {
  bl_check_lock();
  capture *self = find(task);
  if (self) {
    (void)tdelete(self, &captures, compare);
    destroy(self);
  }
  bl_check_unlock();
}

static void report(const bl_task *task, const held *deleted) {
  bl_finding finding = bl_finding_about(task, BL_FINDING_ERROR, BL_FINDING_USE_AFTER_FREE);
  finding.subject = deleted->name;
  finding.help =
      "a graph keeps addresses, not tensors; keep the tensor as long as the graph, and give it new "
      "values with copy_()";
  bl_block_places(deleted->tensor, &finding.places[BL_OWN_PLACE]);
  bl_finding_report(&finding, "%s is a tensor that has been deleted since the capture",
                    deleted->name);
}

static void on_replayed(const bl_task *task, int device) {
  (void)device;
  bl_check_lock();
  const capture *self = find(task->captured);
  for (const held *each = self ? self->tensors : NULL; each; each = each->next) {
    if (each->tensor->is_freed) report(task, each);
  }
  bl_check_unlock();
}

bl_observer bl_replays_observer = {
    .task_captured = on_captured, .capture_dropped = on_capture_dropped, .replayed = on_replayed};
