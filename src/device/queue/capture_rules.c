#include "device/queue/capture_rules.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/thread.h"
#include "device/lock.h"
#include "device/runtime_rules.h"

// Changed under bl_objects_lock. Every copy asks whether it is NULL, so that needs no lock.
static bl_capture_watch *_Atomic watches;

bool bl_capture_is_under_way(void) { return watches != NULL; }

static _Thread_local bl_capture_mode thread_mode;

bl_capture_mode bl_capture_exchange_mode(bl_capture_mode mode) {
  const bl_capture_mode previous = thread_mode;
  thread_mode = mode;
  return previous;
}

bool bl_capture_restricts_thread(int device) {
  if (!atomic_load_explicit(&watches, memory_order_relaxed)) return false;
  if (thread_mode == BL_RESTRICTS_NONE) return false;
  bool restricts = false;
  bl_lock(&bl_objects_lock);
  for (const bl_capture_watch *each = watches; each; each = each->next) {
    const bool is_own = each->thread == bl_thread_id();
    const bool binds_all = each->mode == BL_RESTRICTS_ALL && thread_mode == BL_RESTRICTS_ALL;
    restricts |= each->device == device && (is_own ? each->mode != BL_RESTRICTS_NONE : binds_all);
  }
  bl_unlock(&bl_objects_lock);
  return restricts;
}

void bl_capture_watch_open(bl_capture_watch *watch, bl_capture_mode mode, bl_point origin) {
  *watch = (bl_capture_watch){.next = watches,
                              .mode = mode,
                              .device = origin.device,
                              .origin = origin.stream,
                              .thread = bl_thread_id()};
  watches = watch;
}

void bl_capture_watch_add(bl_capture_watch *watch, bl_branch_step step) {
  if (step.at.stream == watch->origin && step.awaited.stream == 0) return;
  if (watch->count == watch->capacity) {
    const size_t capacity = 2 * watch->capacity + 16;
    bl_branch_step *grown = reallocarray(watch->steps, capacity, sizeof *grown);
    watch->is_incomplete |= !grown;
    if (!grown) return;
    watch->steps = grown;
    watch->capacity = capacity;
  }
  watch->steps[watch->count++] = step;
}

// The latest point of `stream` that the origin waits for, which is added as 0 if need be.
static uint64_t *reach_of(bl_point *reached, size_t *count, int stream) {
  size_t i = 0;
  while (i < *count && reached[i].stream != stream) i++;
  if (i == *count) reached[(*count)++] = (bl_point){.stream = stream};
  return &reached[i].ticket;
}

// Returns a stream with a task that the origin does not wait for, or 0. A wait follows the point
// that it waits for, so one pass backwards finds all that the origin reaches.
static int find_unjoined(const bl_capture_watch *watch) {
  bl_point *reached = watch->is_incomplete ? NULL : calloc(2 * watch->count + 1, sizeof *reached);
  if (!reached) return 0;
  size_t count = 0;
  *reach_of(reached, &count, watch->origin) = UINT64_MAX;
  int unjoined = 0;
  for (size_t i = watch->count; i-- > 0 && unjoined == 0;) {
    const bl_branch_step *step = &watch->steps[i];
    const bool is_reached = step->at.ticket <= *reach_of(reached, &count, step->at.stream);
    if (step->awaited.stream == 0 && !is_reached) unjoined = step->at.stream;
    if (step->awaited.stream == 0 || !is_reached) continue;
    uint64_t *reach = reach_of(reached, &count, step->awaited.stream);
    *reach = BL_MAX(*reach, step->awaited.ticket);
  }
  free(reached);
  return unjoined;
}

bl_status bl_capture_watch_check_end(const bl_capture_watch *watch) {
  if (watch->mode != BL_RESTRICTS_NONE && watch->thread != bl_thread_id()) {
    BL_TRY(bl_runtime_rule_broken(BL_RULE_CAPTURE_ENDS_ON_OTHER_THREAD,
                                  "another thread began the capture, and its mode is not relaxed"));
  }
  const int unjoined = find_unjoined(watch);
  if (unjoined == 0) return BL_OK;
  return bl_runtime_rule_broken(BL_RULE_UNJOINED_STREAM,
                                "stream %d joined the capture, but stream %d does not wait for its "
                                "last task; record an event after that task, and wait for it",
                                unjoined, watch->origin);
}

void bl_capture_watch_close(bl_capture_watch *watch) {
  if (watches == watch) watches = watch->next;
  for (bl_capture_watch *each = watches; each; each = each->next) {
    if (each->next == watch) each->next = watch->next;
  }
  free(watch->steps);
}
