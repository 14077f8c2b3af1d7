// Choosing a gear, and running a compiled model.
#include <stdio.h>
#include <string.h>

#include "api/acl/dataset.h"
#include "base/unsupported.h"
#include "device/chip_rules.h"
#include "device/context.h"
#include "device/fault/injection.h"
#include "model/mistakes.h"
#include "model/run.h"
#include "runtime/runtime.h"

static bl_status refuse_gear(const bl_manifest *manifest, bl_model_shape key) {
  char list[BL_MESSAGE_SIZE / 2] = "";
  for (size_t i = 0; i < manifest->gear_count; i++) {
    const size_t used = strlen(list);
    (void)snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "",
                   bl_model_shape_label(manifest->gears[i].key).text);
  }
  return bl_model_mistake(BL_FINDING_MISMATCH, ACL_ERROR_INVALID_PARAM,
                          "pad the data to one of the gears, or convert the model with this one",
                          "%s is none of the model's gears, which are %s",
                          bl_model_shape_label(key).text, list);
}

static bl_status choose_gear(uint32_t modelId, const aclmdlDataset *handle, size_t index,
                             bl_gear_kind kind, bl_model_shape key) {
  static const char *const FLAGS[] = {[BL_GEARS_BATCH] = "--dynamic_batch_size",
                                      [BL_GEARS_IMAGE] = "--dynamic_image_size",
                                      [BL_GEARS_DIMS] = "--dynamic_dims"};
  bl_dataset *dataset = NULL;
  HELD_MODEL(model);
  BL_TRY(bl_dataset_find(handle, "dataset", &dataset));
  BL_TRY(bl_model_acquire(modelId, &model));
  bl_manifest *manifest = model->manifest;
  if (manifest->gear_kind != kind) {
    return bl_model_mistake(BL_FINDING_MISMATCH, ACL_ERROR_MODEL_NOT_DYNAMIC, NULL,
                            "the model was not converted with %s", FLAGS[kind]);
  }
  if (index + 1 != manifest->input_count || index >= dataset->count) {
    return bl_model_mistake(
        BL_FINDING_MISMATCH, ACL_ERROR_INVALID_PARAM,
        "add a buffer for the input " ACL_DYNAMIC_TENSOR_NAME ", and pass that input's index",
        "index is %zu and the dataset has %zu buffers; they must be %zu and %zu", index,
        dataset->count, manifest->input_count - 1, manifest->input_count);
  }
  for (size_t gear = 0; gear < manifest->gear_count; gear++) {
    if (!bl_model_shapes_equal(manifest->gears[gear].key, key)) continue;
    dataset->geared_model = modelId;
    manifest->chosen_gear = dataset->gear = gear;
    return BL_OK;
  }
  return refuse_gear(manifest, key);
}

aclError aclmdlSetDynamicBatchSize(uint32_t modelId, aclmdlDataset *dataset, size_t index,
                                   uint64_t batchSize) {
  const bl_model_shape key = {1, (int64_t[]){(int64_t)batchSize}};
  return RESULT(choose_gear(modelId, dataset, index, BL_GEARS_BATCH, key));
}

aclError aclmdlSetDynamicHWSize(uint32_t modelId, aclmdlDataset *dataset, size_t index,
                                uint64_t height, uint64_t width) {
  const bl_model_shape key = {2, (int64_t[]){(int64_t)height, (int64_t)width}};
  return RESULT(choose_gear(modelId, dataset, index, BL_GEARS_IMAGE, key));
}

aclError aclmdlSetInputDynamicDims(uint32_t modelId, aclmdlDataset *dataset, size_t index,
                                   const aclmdlIODims *dims) {
  REQUIRE_POINTER(dims);
  REQUIRE(dims->dimCount <= ACL_MAX_DIM_CNT, "dimCount is %zu; it must be at most %d",
          dims->dimCount, ACL_MAX_DIM_CNT);
  const bl_model_shape key = {(int)dims->dimCount, dims->dims};
  return RESULT(choose_gear(modelId, dataset, index, BL_GEARS_DIMS, key));
}

static bl_status read_dataset(const bl_dataset *dataset, const bl_model *model, bool is_input,
                              bl_model_buffer *buffers) {
  const bl_manifest *manifest = model->manifest;
  const size_t first = is_input ? 0 : manifest->input_count;
  const size_t count = is_input ? manifest->input_count : manifest->tensor_count - first;
  const char *name = is_input ? "input" : "output";
  if (dataset->count != count) {
    return bl_model_mistake(
        BL_FINDING_MISMATCH,
        is_input ? ACL_ERROR_MODEL_INPUT_NOT_MATCH : ACL_ERROR_MODEL_OUTPUT_NOT_MATCH,
        is_input && manifest->gear_kind != BL_GEARS_NONE
            ? "a model with gears has one more input, " ACL_DYNAMIC_TENSOR_NAME
            : "add one buffer for each, in the order of the model's description",
        "%s has %zu buffers, but the model has %zu %s%s", name, dataset->count, count, name,
        count == 1 ? "" : "s");
  }
  for (size_t i = 0; i < count; i++) {
    const bl_dataset_entry *entry = &dataset->entries[i];
    bl_object *live = NULL;
    BL_TRY(
        bl_acl_find(BL_HANDLE_DATA_BUFFER, entry->buffer, model->labels[first + i], (void *)&live));
    buffers[first + i] = (bl_model_buffer){aclGetDataBufferAddr(entry->buffer),
                                           aclGetDataBufferSizeV2(entry->buffer),
                                           entry->dims != NULL,
                                           {entry->rank, entry->dims}};
  }
  return BL_OK;
}

// The page of aclmdlLoadFromFile asks for one context, but not every release is known to insist.
static bl_status check_context(const bl_model *model, const bl_stream *stream) {
  int device = 0;
  void *context = NULL;
  BL_TRY(bl_context_device(&device));
  BL_TRY(bl_context_current(&context));
  if (device == model->device) device = bl_stream_device(stream);
  if (device != model->device) {
    return bl_model_mistake(BL_FINDING_MISMATCH, ACL_ERROR_RT_MODEL_CONTEXT,
                            "load, run and unload a model in one context",
                            "the model was loaded on device %d, but is run on device %d",
                            model->device, device);
  }
  if (context == model->context) return BL_OK;
  const bl_chip_rule rule = {.subject = "context", .evidence = BL_EVIDENCE_WEAK};
  return bl_chip_rule_broken(&rule, "the model was loaded in another context%s",
                             bl_handle_peek(BL_HANDLE_CONTEXT, model->context)
                                 ? "; make that current"
                                 : ", which has been reset or destroyed since; load it again");
}

static bl_status launch(const char *entry, bl_model *model, const bl_dataset *input,
                        bl_dataset *output, bl_stream *stream) {
  const bl_manifest *manifest = model->manifest;
  BL_TRY(check_context(model, stream));
  BL_TRY(bl_inject(BL_INJECT_CALL, entry));
  bl_model_buffer *buffers = calloc(manifest->tensor_count, sizeof *buffers);
  if (!buffers) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory to run the model");
  const size_t gear = input->geared_model == model->id ? input->gear : manifest->largest_gear;
  bl_model_outcome *outcome = NULL;
  bl_status status = read_dataset(input, model, true, buffers);
  if (status == BL_OK) status = read_dataset(output, model, false, buffers);
  if (status == BL_OK) status = bl_model_launch(model, entry, gear, buffers, stream, &outcome);
  free(buffers);
  BL_TRY(status);
  bl_object_release((bl_object *)output->outcome);
  output->outcome = outcome;
  return BL_OK;
}

aclError aclmdlExecute(uint32_t modelId, const aclmdlDataset *input, aclmdlDataset *output) {
  bl_dataset *inputs = NULL, *outputs = NULL;
  HELD_MODEL(model);
  TRY(bl_model_acquire(modelId, &model));
  TRY(bl_dataset_find(input, "input", &inputs));
  TRY(bl_dataset_find(output, "output", &outputs));
  ACQUIRE_STREAM(own, model->stream);
  TRY(launch(__func__, model, inputs, outputs, own));
  // The stream's fault may be that of another thread's run, so the outcome decides.
  const bl_status status = bl_stream_synchronize(own, -1);
  if (status != BL_OK && status != BL_DEVICE_FAULT) return RESULT(status);
  return RESULT(bl_model_outcome_status(outputs->outcome));
}

aclError aclmdlExecuteAsync(uint32_t modelId, const aclmdlDataset *input, aclmdlDataset *output,
                            aclrtStream stream) {
  bl_dataset *inputs = NULL, *outputs = NULL;
  HELD_MODEL(model);
  TRY(bl_model_acquire(modelId, &model));
  TRY(bl_dataset_find(input, "input", &inputs));
  TRY(bl_dataset_find(output, "output", &outputs));
  ACQUIRE_STREAM(held, stream);
  TRY(launch(__func__, model, inputs, outputs, held));
  const bool blocks = bl_runtime_blocks_launches() && !bl_stream_is_capturing(held);
  return blocks ? RESULT(bl_stream_synchronize(held, -1)) : ACL_SUCCESS;
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter): it always refuses
aclError aclmdlCreateAndGetOpDesc(uint32_t deviceId, uint32_t streamId, uint32_t taskId,
                                  char *opName, size_t opNameLen, aclTensorDesc **inputDesc,
                                  size_t *numInputs, aclTensorDesc **outputDesc,
                                  size_t *numOutputs) {
  (void)bl_unsupported(__func__);
  return bl_acl_refuse(__func__, BL_ACL_UNSUPPORTED);
}
// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
