#include "model/outcome.h"

#include <stdio.h>
#include <string.h>

static size_t output_count(const bl_manifest *manifest) {
  return manifest->tensor_count - manifest->input_count;
}

static void destroy(bl_object *object) {
  bl_model_outcome *self = (bl_model_outcome *)object;
  for (size_t i = 0; i < output_count(self->manifest); i++) free(self->outputs[i].owned);
  bl_object_release(&self->manifest->object);
  free(self);
}

bl_model_outcome *bl_model_outcome_create(bl_manifest *manifest, const bl_gear *gear) {
  bl_model_outcome *self = calloc(1, sizeof *self + output_count(manifest) * sizeof *self->outputs);
  if (!self) return NULL;
  bl_object_init(&self->object, destroy);
  bl_object_retain(&manifest->object);
  self->manifest = manifest;
  for (size_t i = 0; i < output_count(manifest); i++) {
    self->outputs[i].shape = gear->shapes[manifest->input_count + i];
  }
  return self;
}

bl_status bl_model_outcome_set_shape(bl_model_outcome *outcome, size_t index,
                                     bl_model_shape shape) {
  if (bl_model_shapes_equal(outcome->outputs[index].shape, shape)) return BL_OK;
  int64_t *dims = malloc((shape.rank + 1) * sizeof *dims);
  if (!dims) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a shape");
  free(outcome->outputs[index].owned);
  outcome->outputs[index].owned = memcpy(dims, shape.dims, shape.rank * sizeof *dims);
  outcome->outputs[index].shape = (bl_model_shape){shape.rank, dims};
  return BL_OK;
}

bl_status bl_model_outcome_end(bl_model_outcome *outcome, bl_status status) {
  outcome->status = status;
  if (status != BL_OK) {
    outcome->detail = *bl_error_details();
    (void)snprintf(outcome->message, sizeof outcome->message, "%s", bl_error_message());
  }
  outcome->has_ended = true;
  return status;
}

bl_status bl_model_outcome_status(const bl_model_outcome *outcome) {
  if (!outcome->has_ended) {
    return BL_FAIL(BL_NOT_READY, "the model's run has not finished; synchronise its stream first");
  }
  if (outcome->status != BL_OK) {
    bl_error_set("%s", outcome->message);
    *bl_error_details() = outcome->detail;
  }
  return outcome->status;
}
