// One run of a model, as a task on a stream. Any thread may call any function.
#ifndef BELAY_MODEL_RUN_H
#define BELAY_MODEL_RUN_H

#include "device/queue/stream.h"
#include "model/model.h"
#include "model/outcome.h"

// What the program gives for one input or output.
typedef struct {
  void *address;
  size_t size;
  bool has_shape;  // only an input with free axes needs one
  bl_model_shape shape;
} bl_model_buffer;

// `buffers` has an entry for each of the model's tensors, and `name` is static. A buffer that is
// too short is refused; one that is not in device memory makes the task fault. The caller gets a
// reference to the outcome.
BL_SHARED bl_status bl_model_launch(bl_model *model, const char *name, size_t gear,
                                    const bl_model_buffer *buffers, bl_stream *stream,
                                    bl_model_outcome **out_outcome);

#endif
