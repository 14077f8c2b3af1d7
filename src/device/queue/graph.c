#include "device/queue/graph.h"

#include <stdlib.h>

#include "base/thread.h"
#include "device/limits.h"
#include "device/lock.h"
#include "device/observer.h"
#include "device/queue/stream_state.h"
#include "device/queue/task_group.h"
#include "device/queue/wait.h"
#include "device/resource.h"

// Under bl_objects_lock. The tasks are constant once the capture has ended.
typedef struct bl_graph {
  bl_resource resource;
  int device;
  const bl_stream *origin;  // NULL after the capture; until then the handle cannot be destroyed
  bl_task *first, **last_link;
  size_t count;
  bool needs_host;  // some task is not a BL_TASK_DEVICE, or differs from replay to replay
  bl_mark last_replay;
  bl_capture_watch watch;  // while there is an origin

  // Only the replay that is running uses these.
  int latest_stream;           // the id of the stream that it last ran on
  bl_native_stream *recorder;  // holds all the tasks' work, for that stream
  bool unrecordable;
} bl_graph;

// Stands for a captured task in a queue, which can then treat a replay like any other work.
typedef struct {
  bl_task task;
  struct replay *owner;
} step;

typedef struct replay {
  bl_graph *graph;  // a reference
  int stream;
  bool may_record;
  bool issued_whole;  // the first step has issued the work of them all
  step steps[];
} replay;

static void drop_recorder(bl_graph *graph) {
  if (graph->recorder) graph->recorder->backend->close(graph->recorder);
  graph->recorder = NULL;
}

static void destroy_graph(bl_object *object) {
  bl_graph *graph = (bl_graph *)object;
  drop_recorder(graph);
  for (bl_task *task = graph->first, *next = NULL; task; task = next) {
    next = task->link;
    BL_EMIT(capture_dropped, task);
    task->destroy(task);
  }
  bl_mark_release(graph->last_replay);
  bl_queues_count_graph(graph->device, -1);
  free(graph);
}

bl_status bl_capture_begin(bl_stream *stream, bl_capture_mode mode) {
  if (stream->is_default) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "a default stream cannot capture; create a stream");
  }
  bl_graph *graph = calloc(1, sizeof *graph);
  if (!graph) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a graph");
  graph->device = stream->device;
  graph->origin = stream;
  graph->last_link = &graph->first;
  bl_queues_count_graph(graph->device, 1);
  void *handle = NULL;
  BL_TRY(bl_resource_publish(BL_HANDLE_GRAPH, &graph->resource, destroy_graph, &handle));

  bl_lock(&bl_objects_lock);
  const bl_status status = bl_stream_check_not_capturing(stream, "begin another");
  if (status == BL_OK) {
    stream->capture = graph;
    bl_capture_watch_open(&graph->watch, mode, bl_capture_point(stream));
  }
  bl_unlock(&bl_objects_lock);
  if (status != BL_OK) (void)bl_resource_destroy(BL_HANDLE_GRAPH, handle, "graph");
  return status;
}

bl_point bl_capture_point(const bl_stream *stream) {
  static _Atomic uint64_t last_ticket;
  return (bl_point){stream->device, bl_stream_id(stream), ++last_ticket};
}

// Ends the capture that `stream` began and returns the graph's handle, or NULL. Needs the lock.
static void *end_capture(bl_stream *stream) {
  bl_graph *graph = stream->capture;
  if (!graph || graph->origin != stream) return NULL;
  graph->origin = NULL;
  bl_capture_watch_close(&graph->watch);
  BL_EMIT(capture_ended, graph);
  stream->capture = NULL;
  for (bl_resource *other = bl_resource_first(BL_HANDLE_STREAM); other; other = other->next) {
    if (((bl_stream *)other)->capture == graph) ((bl_stream *)other)->capture = NULL;
  }
  return graph->resource.handle;
}

bl_status bl_capture_end(bl_stream *stream, void **out_graph) {
  if (stream->capture && stream->group) {
    bl_capture_leave(stream);
    return BL_FAIL(BL_WRONG_STATE, "stream %d is in a task group; end that before the capture",
                   bl_stream_id(stream));
  }
  bl_lock(&bl_objects_lock);
  const bl_graph *graph = stream->capture;
  const bl_status status =
      graph && graph->origin == stream ? bl_capture_watch_check_end(&graph->watch) : BL_OK;
  void *handle = end_capture(stream);
  bl_unlock(&bl_objects_lock);
  if (status != BL_OK) {
    (void)bl_resource_destroy(BL_HANDLE_GRAPH, handle, "graph");
    return status;
  }
  if (!handle) {
    return BL_FAIL(BL_WRONG_STATE, "no capture was begun on stream %d", bl_stream_id(stream));
  }
  *out_graph = handle;
  return BL_OK;
}

void bl_capture_leave(bl_stream *stream) {
  bl_task_group_abandon(stream);
  bl_lock(&bl_objects_lock);
  void *handle = end_capture(stream);
  stream->capture = NULL;
  bl_unlock(&bl_objects_lock);
  if (handle) (void)bl_resource_destroy(BL_HANDLE_GRAPH, handle, "graph");
}

void *bl_capture_graph(const bl_stream *stream) {
  if (!bl_stream_is_capturing(stream)) return NULL;
  bl_lock(&bl_objects_lock);
  const bl_graph *graph = stream->capture;
  void *handle = graph ? graph->resource.handle : NULL;
  bl_unlock(&bl_objects_lock);
  return handle;
}

// Needs the lock.
static bl_status add_task(bl_graph *graph, bl_task *task) {
  if (graph->count == BL_MOST_HELD_TASKS) {
    return BL_FAIL(BL_OVER_LIMIT, "the graph has reached the limit of %d tasks; end the capture",
                   BL_MOST_HELD_TASKS);
  }
  task->link = NULL;
  *graph->last_link = task;
  graph->last_link = &task->link;
  task->thread = bl_thread_id();
  graph->count++;
  graph->needs_host |= task->kind != BL_TASK_DEVICE || task->spawn;
  return BL_OK;
}

bl_status bl_capture_submit(bl_stream *stream, bl_task *task) {
  bl_lock(&bl_objects_lock);
  bl_graph *graph = stream->capture;
  const bl_status status = graph ? add_task(graph, task) : BL_OK;
  if (graph && status == BL_OK) {
    const bl_point point = bl_capture_point(stream);
    bl_capture_watch_add(&graph->watch, (bl_branch_step){.at = point});
    BL_EMIT(branch_took, graph, task, point);
    BL_EMIT(task_captured, task);
  }
  bl_unlock(&bl_objects_lock);
  return graph ? status : bl_queue_submit(stream->queue, task);
}

// Needs the lock.
static bl_status join(bl_stream *stream, bl_graph *graph) {
  if (!graph || !graph->origin || stream->capture == graph) return BL_OK;
  BL_TRY(bl_stream_check_not_capturing(stream, "wait for an event of another capture"));
  if (stream->is_default || stream->device != graph->device) {
    return BL_FAIL(BL_CAPTURING,
                   "the event is part of a capture, which only a created stream of device %d can "
                   "join",
                   graph->device);
  }
  if (!bl_handle_peek(BL_HANDLE_STREAM, stream->resource.handle)) {
    return bl_handle_refuse(BL_HANDLE_STREAM, stream->resource.handle, "stream");
  }
  stream->capture = graph;
  return BL_OK;
}

bl_status bl_capture_join(bl_stream *stream, const void *graph_handle, bl_point awaited) {
  bl_lock(&bl_objects_lock);
  bl_graph *graph = (bl_graph *)bl_handle_peek(BL_HANDLE_GRAPH, graph_handle);
  const bl_status status = join(stream, graph);
  if (graph && stream->capture == graph) {
    const bl_point point = bl_capture_point(stream);
    bl_capture_watch_add(&graph->watch, (bl_branch_step){point, awaited});
    BL_EMIT(branch_waits, graph, point, awaited);
  }
  bl_unlock(&bl_objects_lock);
  return status;
}

static bl_status record(bl_graph *graph, bl_native_stream *native) {
  BL_TRY(native->backend->begin_recording(native, &graph->recorder));
  bl_status status = BL_OK;
  for (bl_task *task = graph->first; task && status == BL_OK; task = task->link) {
    status = bl_task_run(task, graph->recorder);
  }
  const bl_status ended = native->backend->end_recording(graph->recorder);
  return status == BL_OK ? ended : status;
}

// Recording costs more than a replay, so it waits for the second on one stream. If it fails, the
// tasks run one by one and any that is at fault says so itself.
static bool has_recording(const replay *self, bl_native_stream *native) {
  bl_graph *graph = self->graph;
  const bool repeats = graph->latest_stream == self->stream;
  graph->latest_stream = self->stream;
  if (!repeats) drop_recorder(graph);
  if (!repeats || !self->may_record || !native->backend->begin_recording) return false;
  if (!graph->recorder && !graph->unrecordable && record(graph, native) != BL_OK) {
    graph->unrecordable = true;
    drop_recorder(graph);
    bl_error_clear();
  }
  return graph->recorder != NULL;
}

static bl_status run_step(bl_task *task) {
  replay *self = ((step *)task)->owner;
  bl_native_stream *native = task->native;
  if (native && task == &self->steps[0].task && has_recording(self, native)) {
    self->issued_whole = true;
    return native->backend->replay(native, self->graph->recorder);
  }
  return self->issued_whole ? BL_OK : bl_task_run(task->captured, native);
}

static void keep_step(bl_task *task) { (void)task; }

static void destroy_last_step(bl_task *task) {
  replay *self = ((step *)task)->owner;
  bl_object_release(&self->graph->resource.object);
  free(self);
}

static void destroy_list(bl_task *first) {
  for (bl_task *next = NULL; first; first = next) {
    next = first->link;
    first->destroy(first);
  }
}

static bl_task *create_step(replay *self, step *place, const bl_task *captured) {
  *place = (step){.task = {.name = captured->name,
                           .run = run_step,
                           .destroy = keep_step,
                           .awaited = captured->awaited,
                           .kind = captured->kind},
                  .owner = self};
  return &place->task;
}

// Returns the list of the replay's tasks, or NULL if memory is short. The graph must not be empty.
static bl_task *create_replay(bl_graph *graph, bl_queue *queue) {
  replay *self = malloc(sizeof *self + (graph->count + 1) * sizeof(step));
  if (!self) return NULL;
  bl_object_retain(&graph->resource.object);
  // A recording could not stop at a fault, nor show observers its tasks one by one.
  const bl_site *site = bl_site_here();
  *self = (replay){
      .graph = graph,
      .stream = bl_queue_id(queue),
      .may_record = !graph->needs_host && !bl_observed() && !bl_queue_stops_on_failure(queue)};
  bl_task *first = NULL, **link = &first, *captured = graph->first, *last = NULL;
  step *place = self->steps;
  bool ends_with_step = false;
  for (; captured; captured = captured->link, link = &last->link) {
    bl_task *task =
        captured->spawn ? captured->spawn(captured) : create_step(self, place++, captured);
    if (!task) break;
    task->site = site;
    task->captured = captured;
    *link = last = task;
    ends_with_step = !captured->spawn;
  }
  // A step of its own must keep the graph alive until the last spawned task has ended.
  if (!ends_with_step) {
    static const bl_task END = {.name = "graph"};
    *link = last = create_step(self, place, &END);
    last->run = bl_task_do_nothing;
  }
  // NOLINTBEGIN(clang-analyzer-unix.Malloc): the last step lies in `self`, and frees it
  last->destroy = destroy_last_step;
  if (!captured) return first;
  destroy_list(first);
  return NULL;
  // NOLINTEND(clang-analyzer-unix.Malloc)
}

// Needs the lock, which makes the order of replays the same in the graph and in the queues.
static bl_status append_replay(bl_graph *graph, bl_queue *queue, bl_task *first) {
  const bl_mark previous = graph->last_replay;
  bl_task *wait = NULL;
  if (previous.queue && previous.queue != queue && (bl_observed() || !bl_mark_reached(previous))) {
    wait = bl_wait_task_create(previous, false);
    if (!wait) return BL_OUT_OF_HOST_MEMORY;
    wait->link = first;
  }
  const bl_status status = bl_queue_append(queue, wait ? wait : first, &graph->last_replay);
  if (status == BL_OK) {
    bl_mark_release(previous);
  } else if (wait) {
    wait->destroy(wait);
  }
  return status;
}

static bl_status replay_graph(bl_graph *graph, bl_stream *stream) {
  BL_TRY(bl_stream_check_not_capturing(stream, "replay one"));
  if (graph->device != stream->device) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "the graph is of device %d, but the stream of device %d",
                   graph->device, stream->device);
  }
  if (!graph->first) return BL_OK;
  bl_task *first = create_replay(graph, stream->queue);
  if (!first) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a replay");
  bl_queue_wait_for_space(stream->queue);
  bl_lock(&bl_objects_lock);
  const bl_status status = append_replay(graph, stream->queue, first);
  bl_unlock(&bl_objects_lock);
  if (status != BL_OK) destroy_list(first);
  bl_queue_issue(stream->queue);
  return status;
}

static bl_status check_captured(const bl_graph *graph) {
  bl_lock(&bl_objects_lock);
  const bool capturing = graph->origin != NULL;
  bl_unlock(&bl_objects_lock);
  if (!capturing) return BL_OK;
  return BL_FAIL(BL_CAPTURING, "the graph is still being captured; end the capture first");
}

bl_status bl_graph_replay(const void *handle, bl_stream *stream) {
  bl_graph *graph = (bl_graph *)bl_handle_acquire(BL_HANDLE_GRAPH, handle);
  if (!graph) return bl_handle_refuse(BL_HANDLE_GRAPH, handle, "the graph");
  bl_status status = check_captured(graph);
  if (status == BL_OK) status = replay_graph(graph, stream);
  bl_object_release(&graph->resource.object);
  return status;
}

bl_status bl_graph_destroy(const void *handle) {
  bl_graph *graph = (bl_graph *)bl_handle_acquire(BL_HANDLE_GRAPH, handle);
  if (!graph) return bl_handle_refuse(BL_HANDLE_GRAPH, handle, "the graph");
  const bl_status status = check_captured(graph);
  bl_object_release(&graph->resource.object);
  return status == BL_OK ? bl_resource_destroy(BL_HANDLE_GRAPH, handle, "the graph") : status;
}
