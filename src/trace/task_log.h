// A record of when tasks were queued and when they ran, which a program turns on and off. It is a
// file with a JSON object on each line, for `msprof`. Times are those of CLOCK_MONOTONIC_RAW, which
// torch_npu's profiler uses for the host's operators. Any thread may call these.
#ifndef BELAY_TRACE_TASK_LOG_H
#define BELAY_TRACE_TASK_LOG_H

#include <stdint.h>

#include "base/macros.h"

BL_SHARED int64_t bl_task_log_now(void);

// Appends the tasks of `devices`, which has a bit for each, to the open file `descriptor`. With no
// devices the log stops, and the file may then be closed. A fork's child starts with no log.
BL_SHARED void bl_task_log_set(int descriptor, uint64_t devices);

#endif
