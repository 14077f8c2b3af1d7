#include "check/checks.h"

#include "check/host/blocks.h"
#include "check/host/handles.h"
#include "check/host/host_access.h"
#include "check/state.h"
#include "device/lock.h"

int bl_check_generation = 1;
static atomic_bool started;

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

void bl_check_lock(void) { bl_lock(&lock); }
void bl_check_unlock(void) { bl_unlock(&lock); }
bool bl_check_lock_unless_held(void) { return pthread_mutex_lock(&lock) == 0; }

// The lock knows its owner by a thread id, which is another one in the child.
static void resume_child(void) {
  bl_check_generation++;
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
  pthread_mutex_init(&lock, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

__attribute__((constructor(BL_FORK_ORDER_OBSERVERS))) static void guard_fork(void) {
  pthread_atfork(bl_check_lock, bl_check_unlock, resume_child);
}

bl_finding bl_finding_about(const bl_task *task, bl_finding_level level, bl_finding_kind kind) {
  bl_finding finding = {.level = level, .kind = kind, .places = {{"launched", task->site}}};
  if (task->captured || task->shares_entry) finding.operation = task->name;
  if (task->captured) {
    finding.places[0].label = "replayed";
    finding.places[1] = (bl_place){"captured", task->captured->site};
  }
  return finding;
}

void bl_checks_start(const bl_soc *soc) {
  // In the order in which they hear an event.
  bl_observer *const observers[] = {
      &bl_blocks_observer,      &bl_replays_observer,   &bl_bounds_observer,
      &bl_ordering_observer,    &bl_unwritten_observer, &bl_guard_observer,
      &bl_host_access_observer, &bl_faults_observer,    &bl_handles_observer,
      &bl_branches_observer,    &bl_kernel_observer,    &bl_tensor_bounds_observer,
  };
  for (int i = BL_COUNT(observers); i-- > 0;) bl_observer_add(observers[i]);
  bl_handles_check_start();
  bl_host_accesses_start(soc);
  started = true;
}

bool bl_checks_want_workspaces(void) {
  bl_check_lock();
  const bool wanted = started && bl_tensors_allocated == 0;
  bl_check_unlock();
  return wanted;
}

void bl_checks_finish(void) {
  bl_check_lock();
  bl_handles_report_leaks();
  bl_blocks_report_leaks();
  bl_check_unlock();
}
