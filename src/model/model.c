#include "model/model.h"

#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <string.h>

#include "acl/acl_base.h"
#include "device/context.h"
#include "device/device.h"
#include "device/queue/stream.h"
#include "model/mistakes.h"

// No other lock is taken under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bl_model *models;
static uint32_t latest_id;  // programs take 0 for no model
static void *known_labels;

static void lock_models(void) { pthread_mutex_lock(&lock); }
static void unlock_models(void) { pthread_mutex_unlock(&lock); }

__attribute__((constructor)) static void guard_fork(void) {
  pthread_atfork(lock_models, unlock_models, unlock_models);
}

size_t bl_model_work_size(const bl_container *container) {
  enum { LEAST = 512, MOST = 1 << 30 };
  size_t size = LEAST;
  for (size_t i = 0; i < container->manifest->tensor_count; i++) {
    size = BL_MAX(size, container->manifest->tensors[i].size);
  }
  return BL_MIN(size, MOST);
}

size_t bl_model_weights_size(const bl_container *container) { return container->graph_size; }

static int compare_labels(const void *a, const void *b) { return strcmp(a, b); }

// NULL if memory is short.
static const char *lasting(const char *label) {
  char *copy = strdup(label);
  lock_models();
  char *const *found = copy ? (char *const *)tsearch(copy, &known_labels, compare_labels) : NULL;
  const char *kept = found ? *found : NULL;
  unlock_models();
  if (kept != copy) free(copy);
  return kept;
}

static void destroy(bl_object *object) {
  bl_model *self = (bl_model *)object;
  bl_session_destroy(self->session);
  bl_session_destroy(self->probed);
  bl_object_release(&self->manifest->object);
  free((void *)self->labels);
  free(self);
}

// Gives back what belongs to the device, which queued runs and graphs may outlast.
static void retire(bl_model *self) {
  if (self->stream) (void)bl_stream_destroy(self->stream, false);
  bl_device_refund(self->device, self->charge);
  bl_object_release(&self->object);
}

static bl_status open_graph(const char *onnx, size_t size, int threads, bl_session **out) {
  const bl_status status = bl_session_create(onnx, size, threads, out);
  if (status != BL_DEVICE_FAULT) return status;
  bl_error_prefix("ONNX Runtime cannot load the model's graph");
  bl_error_details()->code = ACL_ERROR_DESERIALIZE_MODEL;
  return BL_INVALID_ARGUMENT;
}

static bl_status set_up(bl_model *self, const bl_container *container,
                        const bl_settings *settings) {
  const bl_manifest *manifest = self->manifest;
  self->labels = (const char **)calloc(manifest->tensor_count, sizeof *self->labels);
  for (size_t i = 0; i < manifest->tensor_count; i++) {
    if (!self->labels || !(self->labels[i] = lasting(manifest->tensors[i].label))) {
      return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a model");
    }
  }
  const size_t charge = (self->work.address ? 0 : bl_model_work_size(container)) +
                        (self->weights.address ? 0 : bl_model_weights_size(container));
  BL_TRY(bl_device_charge(self->device, charge));
  self->charge = charge;
  BL_TRY(bl_context_current(&self->context));
  BL_TRY(bl_stream_create(self->device, &self->stream));
  BL_TRY(open_graph(container->graph, container->graph_size, settings->threads, &self->session));
  if (!settings->check_finite || manifest->probe_count == 0) return BL_OK;
  return open_graph(container->graph, container->graph_size + container->probes_size,
                    settings->threads, &self->probed);
}

bl_status bl_model_load(const bl_container *container, int device, const bl_settings *settings,
                        bl_model_memory work, bl_model_memory weights, uint32_t *out_id) {
  bl_model *self = malloc(sizeof *self);
  if (!self) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a model");
  *self = (bl_model){
      .device = device, .manifest = container->manifest, .work = work, .weights = weights};
  bl_object_init(&self->object, destroy);
  bl_object_retain(&self->manifest->object);
  const bl_status status = set_up(self, container, settings);
  if (status != BL_OK) {
    retire(self);
    return status;
  }
  lock_models();
  *out_id = self->id = ++latest_id;
  self->next = models;
  models = self;
  unlock_models();
  return BL_OK;
}

// Needs the lock.
static bl_model **link_to(uint32_t id) {
  bl_model **link = &models;
  while (*link && (*link)->id != id) link = &(*link)->next;
  return link;
}

static bl_status refuse_id(uint32_t id) {
  return bl_model_mistake(BL_FINDING_BAD_HANDLE, ACL_ERROR_INVALID_MODEL_ID,
                          "unload a model once, after its last use and before aclFinalize",
                          "modelId is %" PRIu32 ", but no such model is loaded", id);
}

bl_status bl_model_acquire(uint32_t id, bl_model **out_model) {
  lock_models();
  bl_model *found = *out_model = *link_to(id);
  if (found) bl_object_retain(&found->object);
  unlock_models();
  return found ? BL_OK : refuse_id(id);
}

// Takes the first of all if `id` is NULL.
static bool unload(const uint32_t *id) {
  lock_models();
  bl_model **link = id ? link_to(*id) : &models, *found = *link;
  if (found) *link = found->next;
  unlock_models();
  if (found) retire(found);
  return found != NULL;
}

bl_status bl_model_unload(uint32_t id) { return unload(&id) ? BL_OK : refuse_id(id); }

void bl_models_unload_all(void) {
  while (unload(NULL)) continue;
}
