// --check-finite for a model: finds the first node whose values a chip could not hold.
#ifndef BELAY_MODEL_OVERFLOW_H
#define BELAY_MODEL_OVERFLOW_H

#include "device/queue/task.h"
#include "model/model.h"

// Runs the graph with its probes, which leaves the program's memory alone. Fails if the graph does.
bl_status bl_model_check_overflow(const bl_model *model, const bl_task *task,
                                  const bl_session_value *inputs, size_t input_count);

#endif
