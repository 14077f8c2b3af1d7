// How the latest run of a model's task ended. It outlasts the task, and holds none of its memory.
// One thread at a time writes it, and any may read it once it has ended.
#ifndef BELAY_MODEL_OUTCOME_H
#define BELAY_MODEL_OUTCOME_H

#include "model/manifest.h"

typedef struct {
  bl_object object;
  bl_manifest *manifest;
  atomic_bool has_ended;
  bl_status status;
  bl_error_detail detail;
  char message[BL_MESSAGE_SIZE];
  struct {
    bl_model_shape shape;
    int64_t *owned;
  } outputs[];
} bl_model_outcome;

// The outputs start with the shapes of the gear. NULL if memory is short.
bl_model_outcome *bl_model_outcome_create(bl_manifest *manifest, const bl_gear *gear);

// Copies the shape.
bl_status bl_model_outcome_set_shape(bl_model_outcome *outcome, size_t index, bl_model_shape shape);

// A failure takes a copy of the thread's message. Returns `status`.
bl_status bl_model_outcome_end(bl_model_outcome *outcome, bl_status status);

// Fails as the run did, or with BL_NOT_READY.
BL_SHARED bl_status bl_model_outcome_status(const bl_model_outcome *outcome);

#endif
