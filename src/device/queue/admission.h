// A queue may run a task, and observers hear of it, only once it has been admitted. That happens as
// it is appended, unless it waits for something that the program has yet to ask for. Then it and
// all later tasks are held, so a task's waits are always known when observers hear of it.
// Every function but bl_admission_warn needs bl_queues_lock.
#ifndef BELAY_DEVICE_QUEUE_ADMISSION_H
#define BELAY_DEVICE_QUEUE_ADMISSION_H

#include "device/queue/queue_state.h"

// Another thread may still record the event, so a long wait is only suspicious.
enum { BL_SUSPICIOUS_MS = 10000 };

// Gives each task of the list a ticket, and admits whatever can then be admitted, in any queue.
bl_status bl_admission_append(bl_queue *queue, bl_task *first);

// Looks at every held task again.
void bl_admission_retry(void);

// For the worker of a queue that holds tasks: lets the first look at device memory.
void bl_admission_look(bl_queue *queue);

// Abandons each queue that holds tasks.
void bl_admission_abandon_held(void);

// Sleeps on the queue's `progress` while its tasks are held. Returns false if the deadline passed.
// A queue that has stopped at a fault lets them go instead.
bool bl_admission_await(bl_queue *queue, int64_t deadline);

// Reports a wait for a signal that has become suspicious, if there are checks.
void bl_admission_warn(const bl_queue *queue, const bl_task *wait);

#endif
