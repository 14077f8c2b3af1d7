// The events of the device model. Checks, the trace and verbose logs observe them; with no observer
// an event costs one branch.
//
// Events come from any thread, often with the device model's locks held, so an observer may take
// only locks of its own, which a fork must take later than those. What it is given lasts only for
// the call. It must not touch device memory, which may be a GPU's.
#ifndef BELAY_DEVICE_OBSERVER_H
#define BELAY_DEVICE_OBSERVER_H

#include "device/fault/fault.h"
#include "device/memory/region.h"
#include "device/queue/task.h"
#include "report/finding.h"

struct bl_core;
struct bl_core_access;
struct bl_core_work;
struct bl_grid;

// Any member may be NULL.
typedef struct bl_observer {
  struct bl_observer *next;  // the list's

  // An allocation or a mapping. It is `blank` unless its memory has been mapped before.
  void (*allocated)(const bl_region *region, bool blank);
  // The program has been given the region at `address`, and is to release it.
  void (*handed_over)(const void *address);
  // No lock is held. A reference to an allocation keeps its addresses from being used again.
  void (*freed)(bl_region *region);
  void (*free_refused)(bl_region_kind kind, const void *address);
  // No lock is held. The back end is out of memory, so references should go.
  void (*memory_short)(void);

  // The program's own allocator has lent out part of a region, or got it back.
  void (*piece_taken)(const void *address, size_t size);
  void (*piece_returned)(const void *address);
  // torch_npu's allocator has done so, for a tensor. The size includes padding. What it lends out
  // during a capture comes from a pool that graphs share.
  void (*tensor_allocated)(const void *address, size_t size, bool during_capture);
  void (*tensor_deleted)(const void *address);

  // The program has asked for work, which may now be queued, captured, done at once or refused.
  // `device` is BL_HOST for work that no stream will do.
  void (*requested)(const bl_task *task, int device);
  // A replay is to run the task that this one stands for. For a member of a task group, that is
  // settled only just before it is submitted.
  void (*replayed)(const bl_task *task, int device);
  // The task, which may be part of a replay, has its place in a stream. It has not started. Behind
  // a wait for a signal this comes late, once the signal is known (queue/admission.h).
  void (*submitted)(const bl_task *task, bl_point point);
  // The calling thread is about to do the work itself.
  void (*performing)(const bl_task *task);
  // The work took this time, by bl_monotonic_ns(). The stream is 0 if it was performed at once.
  void (*ran)(const bl_task *task, bl_point point, int64_t start_ns, int64_t end_ns);
  void (*faulted)(const bl_fault *fault);
  // The task has counted `index` from the end, which the operator's page does not allow.
  void (*index_wrapped)(const bl_task *task, const char *argument, int64_t index);
  // Device memory has been, or may be, written in a way that no task or instruction describes.
  void (*written_unseen)(uintptr_t start, size_t size);

  // Each stream in a capture is a branch of the graph. Its points have rising tickets, which are
  // unrelated to those of its queued tasks.
  void (*branch_took)(const void *graph, const bl_task *task, bl_point point);
  void (*branch_waits)(const void *graph, bl_point waiter, bl_point awaited);
  void (*capture_ended)(const void *graph);
  // A graph keeps the task, from its capture or from an update, or is about to destroy it.
  void (*task_captured)(const bl_task *task);
  void (*capture_dropped)(const bl_task *task);

  // The program has learnt that the tasks up to `point` are over. Belay's own waits do not count.
  void (*host_reached)(bl_point point);
  // A stream calls into the program, and waits for it to return.
  void (*callback_started)(bl_point point);
  void (*callback_returned)(void);

  // A kernel runs. Only a serial grid has these events, so those of one grid never overlap.
  void (*grid_started)(struct bl_grid *grid);
  void (*grid_ended)(struct bl_grid *grid);
  // These and the rest of the group come from the core's own thread.
  void (*block_started)(const struct bl_core *core);
  void (*block_ended)(const struct bl_core *core);
  // An instruction starts, or one of the parts that a header makes it of. `name` is static.
  void (*core_began)(const char *name, const bl_site *site, int pipe, bool is_part);
  void (*core_worked)(const struct bl_core_work *work);
  void (*core_accessed)(const struct bl_core_access *access);
  // On-chip bytes count as written, or as unwritten unless it `writes`, with no access.
  void (*core_assumed)(const struct bl_core_access *range);
  // An access leaves live global memory. An observer may add to the finding that will say so.
  void (*core_strayed)(uintptr_t address, bl_finding *finding);
  // What a pipe or a core did before it releases a flag, which is any address, comes before what
  // another does after acquiring it.
  void (*pipe_released)(int pipe, const void *flag);
  void (*pipe_acquired)(int pipe, const void *flag);
  void (*core_released)(const struct bl_core *core, const void *flag);
  void (*core_acquired)(const struct bl_core *core, const void *flag);

  // Queued work has finished, and all that the devices hold is about to be freed.
  void (*stopping)(void);
} bl_observer;

extern BL_SHARED bl_observer *_Atomic bl_observers;

static inline bool bl_observed(void) {
  return __builtin_expect(atomic_load_explicit(&bl_observers, memory_order_relaxed) != NULL, 0);
}

#define BL_EMIT(event, ...)                                           \
  do {                                                                \
    if (!bl_observed()) break;                                        \
    for (bl_observer *each = bl_observers; each; each = each->next) { \
      if (each->event) each->event(__VA_ARGS__);                      \
    }                                                                 \
  } while (0)

// It hears each event before the observers that were added earlier, and stays for good. Call while
// the devices hold nothing, unless it can do with any part of a task's events.
void bl_observer_add(bl_observer *observer);

// Whether some observer wants the event `ran`, which costs a clock or two fences for each task.
bool bl_observers_want_times(void);

// Gives the task its site and emits `requested`. Call only if bl_observed().
void bl_observe_request(bl_task *task, int device);

#endif
