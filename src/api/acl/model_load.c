// Loading and unloading compiled models.
#include <stdio.h>

#include "api/acl/model_entry.h"
#include "device/chip_rules.h"
#include "device/context.h"
#include "device/fault/injection.h"
#include "device/memory/memory.h"
#include "model/mistakes.h"
#include "runtime/runtime.h"

#define HELD_CONTAINER(name) __attribute__((cleanup(bl_container_close))) bl_container name = {0}

// A program that has not chosen a chip has said nothing that the model could contradict.
static bl_status check_chip(const bl_soc *compiled_for) {
  const bl_soc *soc = bl_runtime_soc();
  if (compiled_for->line == soc->line || !bl_setting_value("BELAY_SOC")) return BL_OK;
  const bl_chip_rule rule = {.subject = "chip", .evidence = BL_EVIDENCE_WEAK};
  return bl_chip_rule_broken(&rule,
                             "the model was converted for %s, so %s would not load it; convert it "
                             "with --soc_version=%s",
                             compiled_for->name, soc->name, soc->name);
}

// Leaves the size that the model uses.
static bl_status check_lent(bl_model_memory *memory, size_t needed, int device, const char *name) {
  if (!memory->address) {
    memory->size = 0;
    return BL_OK;
  }
  if (memory->size < needed) {
    return bl_model_mistake(BL_FINDING_OUT_OF_BOUNDS, ACL_ERROR_INVALID_PARAM,
                            "allocate the sizes that aclmdlQuerySize gives",
                            "%sSize is %zu; it must be at least %zu", name, memory->size, needed);
  }
  memory->size = needed;
  bl_object *pin = NULL;
  if (bl_memory_pin(device, memory->address, needed, &pin) != BL_OK) {
    return bl_model_mistake(BL_FINDING_UNMAPPED, ACL_ERROR_INVALID_PARAM,
                            "allocate it with aclrtMalloc", "%sPtr: %s", name, bl_error_message());
  }
  bl_object_release(pin);
  return BL_OK;
}

// Either `path` or `bytes` names the model.
typedef struct {
  const char *path;
  const void *bytes;
  size_t size;
} source;

// Few programs print the thread's message, and a bare code would not tell why a file that a chip
// loads is refused here.
static bl_status announced(bl_status status) {
  if (status == BL_OK) return status;
  const int code = bl_error_details()->code;
  if (code == ACL_ERROR_PARSE_MODEL || code == ACL_ERROR_MODEL_SIZE_INVALID ||
      code == ACL_ERROR_DESERIALIZE_MODEL) {
    (void)fprintf(stderr, "belay: error: %s\n", bl_error_message());
  }
  return status;
}

static bl_status open_source(source model, bl_container *out) {
  if (model.path) return announced(bl_container_read(model.path, out));
  if (!model.bytes)
    return BL_FAIL(BL_NULL_ARGUMENT, "the model is null; it must be a valid pointer");
  if (bl_memory_owner_at(model.bytes) >= 0) {
    return bl_model_mistake(BL_FINDING_UNMAPPED, ACL_ERROR_INVALID_PARAM,
                            "read the file into host memory",
                            "model is in device memory; it must be the host's");
  }
  return announced(bl_container_open(model.bytes, model.size, out));
}

static bl_status load(const char *entry, source model, uint32_t *modelId, bl_model_memory work,
                      bl_model_memory weights) {
  if (!modelId) return BL_FAIL(BL_NULL_ARGUMENT, "modelId is null; it must be a valid pointer");
  int device = 0;
  BL_TRY(bl_context_device(&device));
  BL_TRY(bl_inject(BL_INJECT_CALL, entry));
  HELD_CONTAINER(container);
  BL_TRY(open_source(model, &container));
  BL_TRY(check_chip(container.manifest->soc));
  BL_TRY(check_lent(&work, bl_model_work_size(&container), device, "work"));
  BL_TRY(check_lent(&weights, bl_model_weights_size(&container), device, "weight"));
  return announced(
      bl_model_load(&container, device, bl_runtime_settings(), work, weights, modelId));
}

static const bl_model_memory NONE;

aclError aclmdlLoadFromFile(const char *modelPath, uint32_t *modelId) {
  return RESULT(load(__func__, (source){.path = modelPath}, modelId, NONE, NONE));
}

aclError aclmdlLoadFromMem(const void *model, size_t modelSize, uint32_t *modelId) {
  return RESULT(load(__func__, (source){NULL, model, modelSize}, modelId, NONE, NONE));
}

aclError aclmdlLoadFromFileWithMem(const char *modelPath, uint32_t *modelId, void *workPtr,
                                   size_t workSize, void *weightPtr, size_t weightSize) {
  return RESULT(load(__func__, (source){.path = modelPath}, modelId,
                     (bl_model_memory){workPtr, workSize},
                     (bl_model_memory){weightPtr, weightSize}));
}

aclError aclmdlLoadFromMemWithMem(const void *model, size_t modelSize, uint32_t *modelId,
                                  void *workPtr, size_t workSize, void *weightPtr,
                                  size_t weightSize) {
  return RESULT(load(__func__, (source){NULL, model, modelSize}, modelId,
                     (bl_model_memory){workPtr, workSize},
                     (bl_model_memory){weightPtr, weightSize}));
}

static bl_status query(source model, size_t *workSize, size_t *weightSize) {
  if (!workSize || !weightSize) {
    return BL_FAIL(BL_NULL_ARGUMENT, "workSize and weightSize must be valid pointers");
  }
  HELD_CONTAINER(container);
  BL_TRY(open_source(model, &container));
  *workSize = bl_model_work_size(&container);
  *weightSize = bl_model_weights_size(&container);
  return BL_OK;
}

aclError aclmdlQuerySize(const char *fileName, size_t *workSize, size_t *weightSize) {
  return RESULT(query((source){.path = fileName}, workSize, weightSize));
}

aclError aclmdlQuerySizeFromMem(const void *model, size_t modelSize, size_t *workSize,
                                size_t *weightSize) {
  return RESULT(query((source){NULL, model, modelSize}, workSize, weightSize));
}

aclError aclmdlUnload(uint32_t modelId) { return RESULT(bl_model_unload(modelId)); }
