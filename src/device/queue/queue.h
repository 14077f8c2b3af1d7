// The order and the running of one stream's tasks. A worker thread runs them if nobody else does,
// but a thread that waits for them runs them itself, which is far quicker than waking the worker.
// If the queue has a native stream, the submitter issues each task at once, and waiting retires
// them. Any thread may call any function; those that wait need no lock to be held.
#ifndef BELAY_DEVICE_QUEUE_QUEUE_H
#define BELAY_DEVICE_QUEUE_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"
#include "device/queue/task.h"

// A submitter that finds this many tasks unfinished first waits for half of them.
enum { BL_QUEUE_DEPTH = 4096 };

enum { BL_EVERY_DEVICE = -1 };

typedef struct bl_queue bl_queue;

// A point in a queue: it is reached when `ticket` tasks have finished or been discarded.
// It holds a reference to the queue. A zeroed mark has been reached.
typedef struct bl_mark {
  bl_queue *queue;
  uint64_t ticket;
} bl_mark;

// The queue lasts until it has been both closed and released.
bl_status bl_queue_create(int device, bl_queue **out_queue);
void bl_queue_release(bl_queue *queue);

// Refuses new tasks, waits for the others and ends the worker. Not for a thread that holds it up.
void bl_queue_close(bl_queue *queue);

// From now on tasks are discarded instead of started.
void bl_queue_abandon(bl_queue *queue);

// On a chip each live graph holds a stream, so graphs count towards the limit on streams.
void bl_queues_count_graph(int device, int change);

// Unique among the process's queues.
int bl_queue_id(const bl_queue *queue);

bool bl_queue_has_native_stream(const bl_queue *queue);

// While this is set, a fault discards every later task and is reported again and again.
void bl_queue_stop_on_failure(bl_queue *queue, bool stop);
bool bl_queue_stops_on_failure(bl_queue *queue);

// Returns the fault that has stopped the queue, if one has.
bl_status bl_queue_check_not_stopped(bl_queue *queue);

// Waits for room, then appends one task. On failure the caller keeps it.
bl_status bl_queue_submit(bl_queue *queue, bl_task *task);

// The parts of bl_queue_submit, for callers that append under bl_objects_lock. `first` starts a
// list that ends with a NULL link. `out_end` may be NULL; it is the point after the list.
void bl_queue_wait_for_space(bl_queue *queue);
bl_status bl_queue_append(bl_queue *queue, bl_task *first, bl_mark *out_end);
void bl_queue_issue(bl_queue *queue);

// The point after all the tasks so far.
bl_mark bl_queue_end(bl_queue *queue);

// Waits for the tasks so far, then reports the first fault once. See bl_mark_wait.
bl_status bl_queue_synchronize(bl_queue *queue, int64_t deadline);

// These wait for every queue of a device. The first is for Belay's own ends, and leaves held tasks
// out. The others are for the program's (see bl_mark_join). Only the last reports a fault.
bl_status bl_queues_wait(int device, int64_t deadline);
bl_status bl_queues_join(int device, int64_t deadline);
bl_status bl_queues_synchronize(int device, int64_t deadline);

// Whether observers have yet to hear of some queued task (admission.h). Any lock may be held.
BL_SHARED bool bl_queues_hold_tasks(void);

// Clears every queue's fault, so that stopped ones run again. Returns one that was never reported.
bl_status bl_queues_forget_faults(void);

// The queue that cannot go on until the calling thread returns from a callback, or NULL. Waiting
// for it fails instead of hanging. Workers set it themselves.
const bl_queue *bl_queue_held_up(void);
void bl_queue_hold_up(const bl_queue *queue);

bl_mark bl_mark_copy(bl_mark mark);
void bl_mark_release(bl_mark mark);

// Needs a queue.
bl_point bl_mark_point(bl_mark mark);

// Whether the mark has been reached. Polling also sets the worker going if it has not, and is for
// the program's questions: the observers hear what it has learnt.
bool bl_mark_reached(bl_mark mark);
bool bl_mark_poll(bl_mark mark);

// Fails with BL_TIMEOUT, or with BL_WRONG_STATE if the caller holds the queue up. Only a caller
// with no deadline runs tasks, since any of them may be long.
bl_status bl_mark_wait(bl_mark mark, int64_t deadline);

// A wait that the program may rely on, and that the observers therefore hear of.
bl_status bl_mark_join(bl_mark mark, int64_t deadline);

// Returns the unreported fault of a task before the mark, and leaves it unreported.
bl_status bl_mark_fault(bl_mark mark);

#endif
