// A task's arguments, as the trace and the profiler show them.
#ifndef BELAY_TRACE_TASK_ARGUMENTS_H
#define BELAY_TRACE_TASK_ARGUMENTS_H

#include <jansson.h>

#include "device/queue/task.h"

// A new array, or NULL if memory is short. `out_bytes` gets the sum of their sizes.
json_t *bl_task_arguments(const bl_task *task, size_t *out_bytes);

#endif
