#include "engine/run/launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/recycler.h"
#include "device/fault/fault.h"
#include "device/fault/injection.h"
#include "device/memory/hidden.h"
#include "device/memory/memory.h"
#include "device/observer.h"
#include "device/queue/backlog.h"
#include "engine/run/describe.h"
#include "engine/run/overlap.h"
#include "engine/run/tiles.h"

// Why a task will fault without running.
typedef struct {
  bl_status status;
  bl_error_detail detail;
  char message[];
} refusal;

// One allocation: this, then three arrays with an entry for each buffer.
typedef struct {
  bl_task task;
  bl_plan *plan;
  refusal *refused;  // usually NULL
  bl_workspace workspace;
  bool has_live_workspace;
  bl_object **pins;
  char **addresses;
  char **bases;  // the addresses of the present run, with temporaries and snapshots filled in
} launch;

// Launches with up to this many buffers all take the same size, and are recycled.
enum { FEW_BUFFERS = 8 };
static bl_recycler spare_launches;

static size_t size_for(int32_t buffers) { return sizeof(launch) + 3 * sizeof(void *) * buffers; }

static bl_status copy_literal(const launch *self, const bl_bound_step *bound) {
  const size_t size = bl_tensor_count(bound->operands) * bl_dtype_size(bound->step->dtype);
  const bl_byte_copy copy = {bound->bases[0], bound->step->literal, size, size, size, 1};
  return self->plan->compute->memory->copy(bound->native, &copy, (bl_on_device){true, false});
}

static bl_status run_step(const launch *self, int32_t number, int64_t round) {
  bl_bound_step bound;
  bl_bind_step(self->plan, self->bases, number, &bound);
  bound.native = self->task.native;
  if (bound.step->primitive == BL_LITERAL) return copy_literal(self, &bound);
  bl_tensor moved[BL_MAX_FUSED_OPERANDS];
  if (round > 0) bl_move_to_round(&bound, round, moved);
  return self->plan->compute->run[bound.step->primitive](&bound);
}

// Runs the steps from `first` up to `end`. `*group` is the next group, before and afterwards.
static bl_status run_range(const launch *self, int32_t first, int32_t end, int64_t round,
                           const bl_group **group) {
  const bl_plan *plan = self->plan;
  for (int32_t s = first; s < end;) {
    if (*group && s == (*group)->first_step) {
      BL_TRY(plan->compute->run_group(
          &(bl_bound_group){plan, *group, self->bases, self->task.native, round}));
      s += (*group)->step_count;
      *group = (*group)->next;
    } else if (bl_plan_steps(plan)[s].primitive == BL_LOOP) {
      const int32_t body = s + 1;
      const bl_group *first_group = *group;
      s = bl_plan_loop_end(plan, s);
      for (int64_t r = 0; body < s && r < bl_plan_steps(plan)[body].rounds; r++) {
        *group = first_group;
        BL_TRY(run_range(self, body, s, r, group));
      }
    } else {
      BL_TRY(run_step(self, s++, round));
    }
  }
  return BL_OK;
}

// `grouping` is NULL to run every step whole.
static bl_status run_steps(const launch *self, const bl_grouping *grouping) {
  const bl_group *group = grouping ? grouping->groups : NULL;
  return run_range(self, 0, self->plan->steps.count, 0, &group);
}

// The plan's groups, unless the arguments overlap in a way that makes tiles depend on each other.
static const bl_grouping *usable_grouping(const launch *self) {
  const bl_grouping *grouping = self->plan->grouping;
  for (const bl_group *group = grouping ? grouping->groups : NULL; group; group = group->next) {
    if (bl_group_has_hazard(&(bl_bound_group){self->plan, group, self->bases, NULL, 0}))
      return NULL;
  }
  return grouping;
}

static int64_t temporaries_size(const bl_plan *plan, const bl_grouping *grouping) {
  return grouping ? grouping->scratch_size : plan->scratch_size;
}

// An input that the plan would overwrite too early is read from a snapshot instead. Marks each with
// a NULL base, and returns the bytes they need.
static int64_t mark_snapshots(launch *self) {
  const bl_plan *plan = self->plan;
  bl_find_safe_buffers(plan, self->addresses, self->bases);
  int64_t size = 0;
  for (int32_t i = 0; i < plan->buffers.count; i++) {
    const bl_buffer *buffer = &bl_plan_buffers(plan)[i];
    if (self->bases[i] != self->addresses[i]) size += BL_ROUND_UP(buffer->size, BL_CACHE_LINE);
  }
  return size;
}

// From device memory. A copy to the host is complete on return.
static bl_status copy_bytes(const launch *self, void *target, bool on_device, const void *source,
                            size_t size) {
  bl_native_stream *native = self->task.native;
  BL_TRY(self->plan->compute->memory->copy(native,
                                           &(bl_byte_copy){target, source, size, size, size, 1},
                                           (bl_on_device){on_device, true}));
  return native && !on_device ? native->backend->finish(native) : BL_OK;
}

static bl_status place_in_scratch(launch *self, const bl_grouping *grouping, char *scratch) {
  const bl_plan *plan = self->plan;
  char *snapshot = scratch + temporaries_size(plan, grouping);
  for (int32_t i = 0; i < plan->buffers.count; i++) {
    const bl_buffer *buffer = &bl_plan_buffers(plan)[i];
    if (buffer->role == BL_TEMPORARY) {
      if (grouping && grouping->placements[i].in_tile) continue;
      self->bases[i] = scratch + (grouping ? grouping->placements[i].offset : buffer->begin);
    } else if (!self->bases[i] && buffer->size > 0) {
      BL_TRY(copy_bytes(self, snapshot, true, self->addresses[i] + buffer->begin, buffer->size));
      self->bases[i] = (char *)((uintptr_t)snapshot - buffer->begin);
      snapshot += BL_ROUND_UP(buffer->size, BL_CACHE_LINE);
    }
  }
  return BL_OK;
}

static bl_status report_wrapped_index(const launch *self) {
  const bl_plan *plan = self->plan;
  int64_t least = 0;
  BL_TRY(copy_bytes(self, &least, false, self->bases[plan->watched_index.buffer], sizeof least));
  if (least < 0) BL_EMIT(index_wrapped, &self->task, plan->watched_index.name, least);
  return BL_OK;
}

static bl_status run_in_scratch(launch *self, const bl_grouping *grouping, char *scratch) {
  bl_plan *plan = self->plan;
  BL_TRY(place_in_scratch(self, grouping, scratch));
  BL_TRY(run_steps(self, grouping));
  if (plan->watched_index.name) BL_TRY(report_wrapped_index(self));
  if (plan->counted.output_count == 0) return BL_OK;
  int64_t length = 0;
  const char *left = self->bases[plan->counted.buffer] + plan->counted.offset;
  BL_TRY(copy_bytes(self, &length, false, left, sizeof length));
  atomic_store(&plan->counted.length, length);
  return BL_OK;
}

static bool suits_stream(const launch *self) {
  const bl_native_stream *native = self->task.native;
  return (native ? native->backend : NULL) == self->plan->compute->memory->native_streams;
}

static bl_status run(bl_task *task) {
  launch *self = (launch *)task;
  bl_plan *plan = self->plan;
  if (self->refused) {
    bl_error_set("%s", self->refused->message);
    *bl_error_details() = self->refused->detail;
    return self->refused->status;
  }
  if (!suits_stream(self)) {
    return BL_FAIL(BL_WRONG_STATE,
                   "the back end changed between making the stream and the operator");
  }

  const int64_t snapshots_size = mark_snapshots(self);
  const bl_grouping *grouping = usable_grouping(self);
  const int64_t scratch_size = temporaries_size(plan, grouping) + snapshots_size;
  for (int32_t i = 0; bl_hides_memory && i < plan->buffers.count; i++) {
    self->bases[i] = bl_behind(self->bases[i]);
  }
  if (scratch_size == 0) return run_steps(self, grouping);

  char *scratch = plan->compute->acquire_scratch(task->native, scratch_size);
  if (!scratch) {
    return BL_FAIL(BL_OUT_OF_DEVICE_MEMORY, "no memory for %" PRId64 " bytes of temporaries",
                   scratch_size);
  }
  const bl_status status = run_in_scratch(self, grouping, scratch);
  plan->compute->release_scratch(task->native, scratch);
  return status;
}

static bl_status (*chosen_watcher)(const bl_running_launch *running);

void bl_launch_watch(bl_status (*watcher)(const bl_running_launch *running)) {
  chosen_watcher = watcher;
}

bl_status bl_launch_perform(const bl_running_launch *running) { return run(running->task); }

bl_status bl_launch_read(const bl_running_launch *running, void *target, const void *source,
                         size_t size) {
  return copy_bytes((const launch *)running->task, target, false, source, size);
}

static bl_status run_watched(bl_task *task) {
  const launch *self = (const launch *)task;
  if (self->refused || !suits_stream(self)) return run(task);
  return chosen_watcher(&(bl_running_launch){task, self->plan, self->addresses});
}

static void describe_workspace(const launch *self, const bl_task_visitor *visitor) {
  const bl_argument argument = {.name = "workspace",
                                .address = (uintptr_t)self->workspace.address,
                                .size = self->workspace.size,
                                .is_workspace = true};
  const bl_access access = {
      .name = argument.name,
      .bytes = {.first = (intptr_t)argument.address, .unit = (int64_t)argument.size},
      .writes = true};
  if (visitor->argument) visitor->argument(visitor->context, &argument);
  if (visitor->access && self->has_live_workspace) visitor->access(visitor->context, &access);
}

static void describe(const bl_task *task, const bl_task_visitor *visitor) {
  const launch *self = (const launch *)task;
  if (visitor->argument) bl_describe_arguments(self->plan, self->addresses, visitor);
  if (visitor->access && !self->refused) bl_describe_accesses(self->plan, self->addresses, visitor);
  if (self->workspace.size > 0) describe_workspace(self, visitor);
}

static void destroy(bl_task *task) {
  launch *self = (launch *)task;
  const int32_t count = self->plan->buffers.count;
  for (int32_t i = 0; i < count; i++) bl_object_release(self->pins[i]);
  bl_object_release(&self->plan->object);
  if (self->refused) free(self->refused);
  if (count <= FEW_BUFFERS) {
    bl_recycler_give(&spare_launches, self);
  } else {
    free(self);
  }
}

static bl_status pin_buffers(launch *self, int device) {
  for (int32_t i = 0; i < self->plan->buffers.count; i++) {
    const bl_buffer *buffer = &bl_plan_buffers(self->plan)[i];
    if (buffer->role == BL_TEMPORARY || buffer->size == 0) continue;
    // From the tensor's own address, or an offset could carry the view into another allocation.
    const bl_status status =
        bl_memory_pin(device, buffer->address, buffer->begin + buffer->size, &self->pins[i]);
    if (status == BL_OK) continue;
    bl_error_prefix(buffer->name);
    return status;
  }
  return BL_OK;
}

// Pins the task's memory, unless it is bound to fault.
static bl_status foresee_fault(launch *self, int device) {
  BL_TRY(bl_inject(BL_INJECT_TASK, self->plan->name));
  if (!self->plan->scalar_input) return pin_buffers(self, device);
  bl_error_set("%s has rank 0, but this AI CPU operator needs at least rank 1",
               self->plan->scalar_input);
  *bl_error_details() =
      (bl_error_detail){.cause = BL_CAUSE_SCALAR_INPUT, .code = BL_AICPU_EXCEPTION};
  return BL_DEVICE_FAULT;
}

// Takes over the thread's message, for the task to report.
static bool keep_refusal(launch *self, bl_status status) {
  const size_t size = strlen(bl_error_message()) + 1;
  self->refused = malloc(sizeof *self->refused + size);
  if (!self->refused) return false;
  *self->refused = (refusal){status, *bl_error_details()};
  memcpy(self->refused->message, bl_error_message(), size);
  bl_error_clear();
  return true;
}

// A bad workspace is no fault, as the steps do not use it.
static void take_workspace(launch *self, int device, bl_workspace workspace) {
  bl_object *pin = NULL;
  const bl_status status = bl_memory_pin(device, workspace.address, workspace.size, &pin);
  bl_object_release(pin);
  if (status != BL_OK) bl_error_clear();
  self->workspace = workspace;
  self->has_live_workspace = status == BL_OK && !self->refused;
}

bl_status bl_launch(bl_plan *plan, bl_stream *stream) {
  return bl_launch_in(plan, stream, (bl_workspace){0});
}

bl_status bl_launch_in(bl_plan *plan, bl_stream *stream, bl_workspace workspace) {
  const size_t bytes = bl_plan_bytes(plan);
  if (bytes >= BL_HEAVY_TASK_BYTES) bl_stream_wait_for_space(stream, bytes);
  const int32_t count = plan->buffers.count;
  launch *self = count <= FEW_BUFFERS ? bl_recycler_take(&spare_launches, size_for(FEW_BUFFERS))
                                      : malloc(size_for(count));
  if (!self) {
    bl_object_release(&plan->object);
    return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a task");
  }
  *self = (launch){.task = {.name = plan->name,
                            .shares_entry = plan->shares_entry,
                            .run = chosen_watcher ? run_watched : run,
                            .destroy = destroy,
                            .describe = describe},
                   .plan = plan};
  self->pins = (bl_object **)(self + 1);
  self->addresses = (char **)(self->pins + count);
  self->bases = self->addresses + count;
  for (int32_t i = 0; i < count; i++) {
    self->pins[i] = NULL;
    self->addresses[i] = bl_plan_buffers(plan)[i].address;
  }

  const bl_status fault = foresee_fault(self, bl_stream_device(stream));
  if (fault != BL_OK && !keep_refusal(self, fault)) {
    destroy(&self->task);
    return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a task");
  }
  if (workspace.size > 0) take_workspace(self, bl_stream_device(stream), workspace);
  return bl_stream_enqueue(stream, &self->task);
}
