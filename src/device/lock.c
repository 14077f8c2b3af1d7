#include "device/lock.h"

#include <errno.h>
#include <time.h>

#include "base/spin.h"

enum { NS_PER_MS = 1000000, NS_PER_SECOND = 1000000000 };

pthread_mutex_t bl_objects_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t bl_queues_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_mutex_t bl_memory_lock = PTHREAD_MUTEX_INITIALIZER;

static void lock_memory(void) { bl_lock(&bl_memory_lock); }
static void unlock_memory(void) { bl_unlock(&bl_memory_lock); }
static void lock_objects(void) { bl_lock(&bl_objects_lock); }
static void unlock_objects(void) { bl_unlock(&bl_objects_lock); }

__attribute__((constructor(BL_FORK_ORDER_MEMORY))) static void guard_memory(void) {
  pthread_atfork(lock_memory, unlock_memory, unlock_memory);
}

__attribute__((constructor(BL_FORK_ORDER_OBJECTS))) static void guard_objects(void) {
  pthread_atfork(lock_objects, unlock_objects, unlock_objects);
}

int64_t bl_deadline_after(int64_t timeout_ms) {
  if (timeout_ms < 0 || timeout_ms > BL_FOREVER / 2 / NS_PER_MS) return BL_FOREVER;
  return bl_monotonic_ns() + timeout_ms * NS_PER_MS;
}

void bl_condition_init(pthread_cond_t *condition) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &attributes);
  pthread_condattr_destroy(&attributes);
}

bool bl_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline) {
  if (deadline == BL_FOREVER) return pthread_cond_wait(condition, lock) == 0;
  const struct timespec until = {deadline / NS_PER_SECOND, deadline % NS_PER_SECOND};
  return pthread_cond_timedwait(condition, lock, &until) != ETIMEDOUT;
}
