// Runs a queue's tasks, on a waiting thread or on the queue's worker, and pauses them for a fork.
#include <string.h>

#include "base/spin.h"
#include "base/thread.h"
#include "device/lock.h"
#include "device/observer.h"
#include "device/queue/admission.h"

// Signalling the worker at each launch would cost more than a small operator. Instead it looks
// once a doze while the queue is in use, and sleeps after IDLE_DOZES without a new task. It leaves
// tasks to a thread that is still adding more, and may be about to wait, for up to PATIENT_DOZES.
enum { DOZE_NS = 400000, IDLE_DOZES = 5, PATIENT_DOZES = 5 };

// A doze is longer by DOZE_NS for each CROWD of workers that are dozing already. Otherwise a
// hundred of them would fill a processor with wake-ups, and keep the lock from the program.
enum { CROWD = 8 };
static int dozers;

static atomic_int forks;  // while positive, no task starts
static int batches;       // threads inside run_batch
static pthread_cond_t batches_ended = PTHREAD_COND_INITIALIZER;

static bool forking(void) { return atomic_load_explicit(&forks, memory_order_relaxed) > 0; }

// Whether the next task depends on how the issued ones end.
static bool awaits_native_stream(const bl_queue *queue) {
  if (bl_queue_completed(queue) == queue->started) return false;
  return queue->first->kind != BL_TASK_DEVICE ||
         (queue->stop_on_failure && (queue->retiring || queue->native->may_have_faulted));
}

static bool can_start(const bl_queue *queue) {
  return queue->first && !queue->running && !forking() && !awaits_native_stream(queue);
}

static bool can_start_batch(const bl_queue *queue, uint64_t ticket) {
  return can_start(queue) && queue->first->kind == BL_TASK_DEVICE && queue->started < ticket;
}

static bl_status run_observed(bl_queue *queue, bl_task *task, bl_point point) {
  if (task->kind == BL_TASK_HOST) BL_EMIT(callback_started, point);
  const bl_status status = bl_timing_run(task, point, queue->native, &queue->clock);
  if (task->kind == BL_TASK_HOST) BL_EMIT(callback_returned);
  return status;
}

// Called without the lock.
static void run_task(bl_queue *queue, bl_task *task, uint64_t ticket) {
  if (atomic_load_explicit(&queue->discarding, memory_order_relaxed)) return;
  const bl_status status = bl_observed() ? run_observed(queue, task, bl_queue_point(queue, ticket))
                                         : bl_task_run(task, queue->native);
  if (status != BL_OK) {
    bl_lock(&bl_queues_lock);
    bl_queue_record_fault(queue, status, task, ticket);
    bl_unlock(&bl_queues_lock);
  }
}

// `last_link` is the link of the last task of the list that starts with `first`.
static void put_back(bl_queue *queue, bl_task *first, bl_task **last_link) {
  *last_link = queue->first;
  if (!queue->first) queue->last_link = last_link;
  queue->first = first;
}

// Takes the whole list, so that the lock is needed only twice, and puts back what is left.
static void run_batch(bl_queue *queue, uint64_t ticket) {
  bl_task *const first = queue->first, *task = first, *last = NULL;
  bl_task **last_link = queue->last_link;
  uint64_t started = queue->started;
  if (queue->native && queue->stop_on_failure) ticket = started + 1;  // see awaits_native_stream
  queue->first = NULL;
  queue->last_link = &queue->first;
  queue->running = true;
  batches++;
  bl_unlock(&bl_queues_lock);
  do {
    bl_task *next = task->link;
    run_task(queue, task, ++started);
    if (queue->native) {
      last = task;
    } else {
      task->destroy(task);
      atomic_store_explicit(&queue->completed, started, memory_order_release);
    }
    task = next;
  } while (task && task->kind == BL_TASK_DEVICE && started < ticket && !forking() &&
           started < atomic_load_explicit(&queue->awaited, memory_order_relaxed));
  bl_lock(&bl_queues_lock);
  queue->started = started;
  if (last) {
    last->link = NULL;
    *queue->last_issued_link = first;
    queue->last_issued_link = &last->link;
  }
  if (task) put_back(queue, task, last_link);
  if (--batches == 0 && forking()) pthread_cond_broadcast(&batches_ended);
  queue->running = false;
  bl_queue_wake_waiters(queue);
}

static void run_blocking(bl_queue *queue) {
  bl_task *task = queue->first;
  const uint64_t ticket = ++queue->started;
  queue->first = task->link;
  if (!queue->first) queue->last_link = &queue->first;
  queue->running = true;
  queue->blocking = task;
  bl_unlock(&bl_queues_lock);
  run_task(queue, task, ticket);
  bl_lock(&bl_queues_lock);
  queue->blocking = NULL;  // a child must not find a destroyed task here
  bl_unlock(&bl_queues_lock);
  task->destroy(task);
  bl_lock(&bl_queues_lock);
  atomic_store_explicit(&queue->completed, ticket, memory_order_release);
  queue->running = false;
  // Each waiter has hurried the worker, which goes straight on. Waking them at every wait of a
  // stream that joins n others, and that they wait for, would take n squared wake-ups.
  if (ticket >= atomic_load(&queue->awaited)) bl_queue_wake_waiters(queue);
}

bool bl_runner_help(bl_queue *queue, uint64_t ticket) {
  if (can_start_batch(queue, ticket)) {
    run_batch(queue, ticket);
  } else if (!bl_queue_retire(queue, ticket)) {
    return false;
  }
  // A worker that cannot start now is reported by the next call that needs it.
  if (queue->first || queue->issued) (void)bl_runner_hurry(queue, queue->urgent);
  return true;
}

void bl_runner_issue(bl_queue *queue) {
  while (can_start_batch(queue, queue->submitted)) run_batch(queue, queue->submitted);
  if (bl_queue_completed(queue) < queue->urgent) (void)bl_runner_hurry(queue, queue->urgent);
}

static bool has_work(const bl_queue *queue) { return can_start(queue) || queue->issued; }

// What the worker saw when it last looked.
typedef struct {
  uint64_t submitted, completed;
  int idle_dozes, stalled_dozes;
} observation;

// Decides, after a doze, whether the tasks so far have waited long enough.
static void look(bl_queue *queue, observation *seen) {
  const bool quiet = queue->submitted == seen->submitted;
  if (quiet && queue->held) bl_admission_look(queue);
  if (quiet || queue->first) bl_queue_retire_if_idle(queue);
  const uint64_t completed = bl_queue_completed(queue);
  const bool stalled = can_start(queue) && completed == seen->completed;
  seen->stalled_dozes = stalled ? seen->stalled_dozes + 1 : 0;
  seen->idle_dozes = quiet && !has_work(queue) && !queue->held ? seen->idle_dozes + 1 : 0;
  if (can_start(queue) && (quiet || seen->stalled_dozes >= PATIENT_DOZES)) {
    queue->urgent = queue->submitted;
  }
  seen->submitted = queue->submitted;
  seen->completed = completed;
}

static void run_urgent(bl_queue *queue) {
  while (bl_queue_completed(queue) < queue->urgent) {
    const int64_t start = bl_monotonic_ns();
    if (can_start_batch(queue, queue->urgent)) {
      run_batch(queue, queue->urgent);
    } else if (can_start(queue) && queue->started < queue->urgent) {
      run_blocking(queue);
    } else if (bl_queue_retire(queue, queue->urgent)) {
      continue;
    } else {
      break;
    }
    // Tasks that came during a long one have waited long enough.
    if (bl_monotonic_ns() - start > DOZE_NS) queue->urgent = queue->submitted;
  }
}

// Returns false if the worker was woken early.
static bool doze(bl_queue *queue) {
  const int64_t length = (int64_t)DOZE_NS * (1 + dozers / CROWD);
  dozers++;
  const bool woken = bl_condition_wait(&queue->wake, &bl_queues_lock, bl_monotonic_ns() + length);
  dozers--;
  return !woken;
}

static void *worker_main(void *argument) {
  bl_queue *queue = argument;
  observation seen = {0};
  pthread_setname_np(pthread_self(), "belay-stream");
  bl_queue_hold_up(queue);
  bl_lock(&bl_queues_lock);
  for (run_urgent(queue); !queue->closed; run_urgent(queue)) {
    if (seen.idle_dozes >= IDLE_DOZES && queue->submitted == seen.submitted && !has_work(queue)) {
      queue->worker_state = BL_WORKER_ASLEEP;
      (void)bl_condition_wait(&queue->wake, &bl_queues_lock, BL_FOREVER);
      queue->worker_state = BL_WORKER_AWAKE;
      seen.idle_dozes = 0;
      seen.submitted = queue->submitted;
    } else if (doze(queue)) {
      look(queue, &seen);
    }
  }
  bl_unlock(&bl_queues_lock);
  return NULL;
}

static bl_status start_worker(bl_queue *queue) {
  const int error = bl_thread_start(&queue->worker, worker_main, queue);
  if (error == 0) return BL_OK;
  return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "cannot start a thread for stream %d: %s", queue->id,
                 strerror(error));
}

bl_status bl_runner_rouse(bl_queue *queue) {
  if (queue->worker_state == BL_WORKER_NONE) BL_TRY(start_worker(queue));
  if (queue->worker_state == BL_WORKER_ASLEEP) pthread_cond_signal(&queue->wake);
  queue->worker_state = BL_WORKER_AWAKE;
  return BL_OK;
}

bl_status bl_runner_hurry(bl_queue *queue, uint64_t ticket) {
  BL_TRY(bl_runner_rouse(queue));
  queue->urgent = BL_MAX(queue->urgent, ticket);
  if (has_work(queue) && bl_queue_completed(queue) < queue->urgent) {
    pthread_cond_signal(&queue->wake);
  }
  return BL_OK;
}

// A fork waits for the device tasks that have started, so the child's memory holds no half result.
static void pause_for_fork(void) {
  bl_lock(&bl_queues_lock);
  atomic_fetch_add(&forks, 1);
  while (batches > 0) pthread_cond_wait(&batches_ended, &bl_queues_lock);
}

static void resume_parent(void) {
  atomic_fetch_sub(&forks, 1);
  for (bl_queue *queue = bl_open_queues; queue; queue = queue->next) {
    if (queue->first) (void)bl_runner_hurry(queue, queue->urgent);
    bl_queue_wake_waiters(queue);
  }
  bl_unlock(&bl_queues_lock);
}

// A wait can start again. A call into the program cannot, and counts as done.
static void forget_worker(bl_queue *queue) {
  if (queue->blocking && queue->blocking->kind == BL_TASK_WAIT) {
    put_back(queue, queue->blocking, &queue->blocking->link);
    queue->started--;
  } else if (queue->running) {
    atomic_fetch_add(&queue->completed, 1);
  }
  queue->blocking = NULL;
  queue->running = false;
  queue->worker_state = BL_WORKER_NONE;
}

// No driver works in a child, so what was issued can never be retired.
static void forget_issued(bl_queue *queue) {
  atomic_store(&queue->completed, queue->started);
  queue->issued = NULL;
  queue->last_issued_link = &queue->issued;
  queue->retiring = false;
}

// The child's queues stand still until it uses them.
static void resume_child(void) {
  atomic_store(&forks, 0);
  dozers = 0;
  bl_condition_init(&batches_ended);
  for (bl_queue *queue = bl_open_queues; queue; queue = queue->next) {
    bl_condition_init(&queue->wake);
    bl_condition_init(&queue->progress);
    const bool has_worker = queue->worker_state != BL_WORKER_NONE;
    if (has_worker && !pthread_equal(queue->worker, pthread_self())) forget_worker(queue);
    if (queue->native && !queue->running) forget_issued(queue);
  }
  bl_unlock(&bl_queues_lock);
}

__attribute__((constructor(BL_FORK_ORDER_QUEUES))) static void guard_fork(void) {
  pthread_atfork(pause_for_fork, resume_parent, resume_child);
}
