#include "trace/task_arguments.h"

typedef struct {
  json_t *arguments;
  size_t bytes;
} tally;

static void add_argument(void *context, const bl_argument *argument) {
  if (argument->is_workspace) return;  // only the checks ask for one
  tally *self = context;
  json_t *shape = argument->dtype ? json_array() : NULL;
  for (int axis = 0; axis < argument->rank; axis++) {
    json_array_append_new(shape, json_integer(argument->dims[axis]));
  }
  json_array_append_new(self->arguments, json_pack("{ss ss* so* sI}", "name", argument->name,
                                                   "dtype", argument->dtype, "shape", shape,
                                                   "bytes", (json_int_t)argument->bytes));
  self->bytes += argument->bytes;
}

json_t *bl_task_arguments(const bl_task *task, size_t *out_bytes) {
  tally found = {json_array(), 0};
  bl_task_describe(task, (bl_task_visitor){.argument = add_argument, .context = &found});
  *out_bytes = found.bytes;
  return found.arguments;
}
