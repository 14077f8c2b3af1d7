// Messages and findings about a model's calls and runs.
#ifndef BELAY_MODEL_MISTAKES_H
#define BELAY_MODEL_MISTAKES_H

#include "device/queue/task.h"
#include "model/manifest.h"
#include "report/finding.h"

// Refuses the call that the program is making with AscendCL's `code`, and reports it under --check.
BL_SHARED bl_status bl_model_mistake(bl_finding_kind kind, int code, const char *help,
                                     const char *format, ...) BL_PRINTF(4);

// The rest return BL_DEVICE_FAULT.

// For a model whose manifest names an AI CPU operator with a scalar input.
bl_status bl_model_scalar_fault(const bl_manifest *manifest);

// Turns ONNX Runtime's message, which is the thread's, into the fault of the node that it names.
bl_status bl_model_node_fault(const bl_task *task);

// For an output that turns out larger than its buffer.
bl_status bl_model_output_fault(const bl_task *task, const char *label, bl_model_shape shape,
                                size_t needed, size_t given);

#endif
