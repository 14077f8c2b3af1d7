// The models that are loaded, each with a number of its own. Any thread may call any function.
#ifndef BELAY_MODEL_MODEL_H
#define BELAY_MODEL_MODEL_H

#include "base/settings.h"
#include "model/container.h"
#include "model/session.h"

typedef struct {
  void *address;
  size_t size;
} bl_model_memory;

// Constant once it is loaded.
typedef struct bl_model {
  bl_object object;
  struct bl_model *next;  // the list's
  uint32_t id;
  int device;
  void *context;
  void *stream;  // for the runs that the program waits for at once
  bl_manifest *manifest;
  const char **labels;  // of the tensors; they last as long as the process, as observers need
  bl_session *session;
  bl_session *probed;  // the graph with its probes; NULL without --check-finite
  // What the program has lent it. Nothing is kept there, but runs count as using it.
  bl_model_memory work, weights;
  size_t charge;  // what it takes of the device's capacity instead
} bl_model;

// Estimates of what a chip would need.
BL_SHARED size_t bl_model_work_size(const bl_container *container);
BL_SHARED size_t bl_model_weights_size(const bl_container *container);

// The model belongs to the thread's context, whose device is `device`. Either memory may have no
// address.
BL_SHARED bl_status bl_model_load(const bl_container *container, int device,
                                  const bl_settings *settings, bl_model_memory work,
                                  bl_model_memory weights, uint32_t *out_id);

// Returns a reference.
BL_SHARED bl_status bl_model_acquire(uint32_t id, bl_model **out_model);

// Runs that are queued still finish.
BL_SHARED bl_status bl_model_unload(uint32_t id);

void bl_models_unload_all(void);

#endif
