// The task that makes one queue wait for a point in another.
#ifndef BELAY_DEVICE_WAIT_H
#define BELAY_DEVICE_WAIT_H

#include "device/queue.h"

// Copies `mark`. Returns NULL, with a message, if there is no host memory. The task takes no lock
// when it is destroyed.
bl_task *bl_wait_task_create(bl_mark mark);

#endif
