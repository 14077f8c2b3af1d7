#include "api/acl/dataset.h"

#include "device/chip_rules.h"
#include "runtime/runtime.h"

// The program may have destroyed it, though it should not.
static void drop(const aclTensorDesc *made) {
  bl_object_release(bl_handle_remove(BL_HANDLE_TENSOR_DESCRIPTION, made));
}

static void destroy(bl_object *object) {
  bl_dataset *self = (bl_dataset *)object;
  for (size_t i = 0; i < self->count; i++) {
    drop(self->entries[i].made);
    free(self->entries[i].dims);
  }
  bl_object_release((bl_object *)self->outcome);
  free(self->entries);
  free(self);
}

aclmdlDataset *aclmdlCreateDataset(void) {
  return bl_acl_create(__func__, BL_HANDLE_DATASET, sizeof(bl_dataset), destroy);
}

aclError aclmdlDestroyDataset(const aclmdlDataset *dataset) {
  bl_dataset *self = NULL;
  TRY(bl_dataset_find(dataset, "dataset", &self));
  return RESULT(bl_handle_destroy(BL_HANDLE_DATASET, dataset, "dataset"));
}

aclError aclmdlAddDatasetBuffer(aclmdlDataset *dataset, aclDataBuffer *dataBuffer) {
  bl_dataset *self = NULL;
  bl_object *buffer = NULL;
  TRY(bl_dataset_find(dataset, "dataset", &self));
  TRY(bl_acl_find(BL_HANDLE_DATA_BUFFER, dataBuffer, "dataBuffer", (void *)&buffer));
  if (self->count == self->capacity) {
    bl_dataset_entry *grown = reallocarray(self->entries, 2 * self->count + 4, sizeof *grown);
    REQUIRE_OR(ACL_ERROR_BAD_ALLOC, grown, "no host memory");
    self->entries = grown;
    self->capacity = 2 * self->count + 4;
  }
  self->entries[self->count++] = (bl_dataset_entry){.buffer = dataBuffer};
  return ACL_SUCCESS;
}

size_t aclmdlGetDatasetNumBuffers(const aclmdlDataset *dataset) {
  bl_dataset *self = NULL;
  return RESULT(bl_dataset_find(dataset, "dataset", &self)) == ACL_SUCCESS ? self->count : 0;
}

static bl_status find_entry(const aclmdlDataset *dataset, size_t index, bl_dataset **out) {
  BL_TRY(bl_dataset_find(dataset, "dataset", out));
  if (index < (*out)->count) return BL_OK;
  return BL_FAIL(BL_NULL_ARGUMENT, "index is %zu, but the dataset has %zu buffers; it must be less",
                 index, (*out)->count);
}

aclDataBuffer *aclmdlGetDatasetBuffer(const aclmdlDataset *dataset, size_t index) {
  bl_dataset *self = NULL;
  if (RESULT(find_entry(dataset, index, &self)) != ACL_SUCCESS) return NULL;
  return self->entries[index].buffer;
}

// Releases disagree about the 310B.
static bl_status check_chip_has_free_axes(void) {
  BL_TRY(bl_runtime_start());
  const bl_soc *soc = bl_runtime_soc();
  if (soc->line != BL_LINE_310 && soc->line != BL_LINE_310B) return BL_OK;
  const bl_chip_rule rule = {
      .subject = "chip",
      .evidence = soc->line == BL_LINE_310 ? BL_EVIDENCE_FIRM : BL_EVIDENCE_WEAK,
      .refusal = BL_UNSUPPORTED,
      .source = soc->line != BL_LINE_310
                    ? NULL
                    : "https://www.hiascend.com/document/detail/en/canncommercial/800/apiref/"
                      "appdevgapi/aclcppdevg_03_1443.html"};
  return bl_chip_rule_broken(
      &rule, "%s is published to lack this call; convert the model with gears", soc->name);
}

aclError aclmdlSetDatasetTensorDesc(aclmdlDataset *dataset, aclTensorDesc *tensorDesc,
                                    size_t index) {
  bl_dataset *self = NULL;
  bl_object *description = NULL;
  TRY(find_entry(dataset, index, &self));
  TRY(bl_acl_find(BL_HANDLE_TENSOR_DESCRIPTION, tensorDesc, "tensorDesc", (void *)&description));
  TRY(check_chip_has_free_axes());
  const size_t rank = aclGetTensorDescNumDims(tensorDesc);
  int64_t *dims = calloc(rank + 1, sizeof *dims);
  REQUIRE_OR(ACL_ERROR_BAD_ALLOC, dims, "no host memory");
  for (size_t axis = 0; axis < rank; axis++) dims[axis] = aclGetTensorDescDim(tensorDesc, axis);
  bl_dataset_entry *entry = &self->entries[index];
  free(entry->dims);
  entry->given = tensorDesc;
  entry->dims = dims;
  entry->rank = (int)rank;
  return ACL_SUCCESS;
}

static bool describes(const aclTensorDesc *made, aclDataType type, bl_model_shape shape) {
  bool is_same = bl_handle_peek(BL_HANDLE_TENSOR_DESCRIPTION, made) &&
                 aclGetTensorDescType(made) == type &&
                 aclGetTensorDescNumDims(made) == (size_t)shape.rank;
  for (int axis = 0; is_same && axis < shape.rank; axis++) {
    is_same = aclGetTensorDescDim(made, axis) == shape.dims[axis];
  }
  return is_same;
}

static bl_status describe(bl_dataset *self, size_t index, aclTensorDesc **out) {
  bl_dataset_entry *entry = &self->entries[index];
  const bl_manifest *manifest = self->outcome ? self->outcome->manifest : NULL;
  if (!manifest || manifest->input_count + index >= manifest->tensor_count) {
    *out = entry->given;
    return *out ? BL_OK : BL_FAIL(BL_NULL_ARGUMENT, "no run has described buffer %zu yet", index);
  }
  BL_TRY(bl_model_outcome_status(self->outcome));
  const bl_model_tensor *output = &manifest->tensors[manifest->input_count + index];
  const bl_model_shape shape = self->outcome->outputs[index].shape;
  if (!describes(entry->made, output->type->acl, shape)) {
    drop(entry->made);
    entry->made = aclCreateTensorDesc(output->type->acl, shape.rank, shape.dims, output->format);
  }
  *out = entry->made;
  return BL_OK;
}

aclTensorDesc *aclmdlGetDatasetTensorDesc(const aclmdlDataset *dataset, size_t index) {
  bl_dataset *self = NULL;
  aclTensorDesc *found = NULL;
  const bl_status status = find_entry(dataset, index, &self);
  (void)RESULT(status == BL_OK ? describe(self, index, &found) : status);
  return found;
}
