// What a program can ask about a compiled model.
#include <stdio.h>
#include <string.h>

#include "api/acl/model_entry.h"

_Static_assert(BL_MODEL_MOST_DIMS <= ACL_MAX_DIM_CNT, "every shape must fit the program's array");
_Static_assert(BL_MOST_GEARS <= ACL_MAX_BATCH_NUM, "so must every list of batch sizes");
_Static_assert(BL_MOST_GEARS <= ACL_MAX_HW_NUM, "and of image sizes");

typedef struct {
  bl_object object;
  bl_manifest *manifest;  // NULL until aclmdlGetDesc
} description;

typedef enum { INPUT, OUTPUT } side;

static void destroy(bl_object *object) {
  bl_object_release((bl_object *)((description *)object)->manifest);
  free(object);
}

aclmdlDesc *aclmdlCreateDesc(void) {
  return bl_acl_create(__func__, BL_HANDLE_MODEL_DESCRIPTION, sizeof(description), destroy);
}

aclError aclmdlDestroyDesc(aclmdlDesc *modelDesc) {
  description *self = NULL;
  TRY(bl_acl_find(BL_HANDLE_MODEL_DESCRIPTION, modelDesc, "modelDesc", (void *)&self));
  return RESULT(bl_handle_destroy(BL_HANDLE_MODEL_DESCRIPTION, modelDesc, "modelDesc"));
}

aclError aclmdlGetDesc(aclmdlDesc *modelDesc, uint32_t modelId) {
  description *self = NULL;
  HELD_MODEL(model);
  TRY(bl_acl_find(BL_HANDLE_MODEL_DESCRIPTION, modelDesc, "modelDesc", (void *)&self));
  TRY(bl_model_acquire(modelId, &model));
  bl_object_retain(&model->manifest->object);
  bl_object_release((bl_object *)self->manifest);
  self->manifest = model->manifest;
  return ACL_SUCCESS;
}

// These two log their refusal, and then return NULL.

static const bl_manifest *manifest_of(const char *entry, const aclmdlDesc *modelDesc) {
  description *self = NULL;
  if (bl_acl_find(BL_HANDLE_MODEL_DESCRIPTION, modelDesc, "modelDesc", (void *)&self) == BL_OK) {
    if (self->manifest) return self->manifest;
    bl_error_set("modelDesc describes no model; call aclmdlGetDesc first");
  }
  (void)bl_acl_refuse(entry, ACL_ERROR_INVALID_PARAM);
  return NULL;
}

static size_t count_of(const bl_manifest *manifest, side which) {
  if (!manifest) return 0;
  return which == INPUT ? manifest->input_count : manifest->tensor_count - manifest->input_count;
}

static const bl_model_tensor *first_of(const bl_manifest *manifest, side which) {
  return manifest->tensors + (which == INPUT ? 0 : manifest->input_count);
}

static const bl_model_tensor *tensor_of(const char *entry, const aclmdlDesc *modelDesc, side which,
                                        size_t index) {
  const bl_manifest *manifest = manifest_of(entry, modelDesc);
  if (!manifest) return NULL;
  if (index < count_of(manifest, which)) return first_of(manifest, which) + index;
  bl_error_set("index is %zu; it must be less than %zu", index, count_of(manifest, which));
  (void)bl_acl_refuse(entry, ACL_ERROR_INVALID_PARAM);
  return NULL;
}

static void fill_dims(const char *name, bl_model_shape shape, aclmdlIODims *out) {
  (void)snprintf(out->name, sizeof out->name, "%s", name);
  out->dimCount = shape.rank;
  memcpy(out->dims, shape.dims, shape.rank * sizeof *out->dims);
}

static bl_status find_name(const bl_manifest *manifest, side which, const char *name,
                           size_t *out_index) {
  for (size_t i = 0; i < count_of(manifest, which); i++) {
    if (strcmp(first_of(manifest, which)[i].name, name) != 0) continue;
    *out_index = i;
    return BL_OK;
  }
  if (count_of(manifest, which) == 0) return BL_FAIL(BL_NULL_ARGUMENT, "the model has no input");
  return BL_FAIL(BL_NULL_ARGUMENT, "the model has no %s of that name; it has, for example, %s",
                 which == INPUT ? "input" : "output", first_of(manifest, which)->label);
}

#define DESCRIBED(manifest)                                       \
  const bl_manifest *manifest = manifest_of(__func__, modelDesc); \
  if (!(manifest)) return ACL_ERROR_INVALID_PARAM

#define DEFINE_GETTER(type, name, qualifier, which, member, otherwise)            \
  type name(qualifier aclmdlDesc *modelDesc, size_t index) {                      \
    const bl_model_tensor *tensor = tensor_of(__func__, modelDesc, which, index); \
    return tensor ? (type)tensor->member : (otherwise);                           \
  }

#define DEFINE_GETTERS(Side, which)                                                                \
  DEFINE_GETTER(size_t, aclmdlGet##Side##SizeByIndex, , which, size, 0)                            \
  DEFINE_GETTER(const char *, aclmdlGet##Side##NameByIndex, const, which, name, "")                \
  DEFINE_GETTER(aclDataType, aclmdlGet##Side##DataType, const, which, type->acl, ACL_DT_UNDEFINED) \
  DEFINE_GETTER(aclFormat, aclmdlGet##Side##Format, const, which, format, ACL_FORMAT_UNDEFINED)    \
                                                                                                   \
  size_t aclmdlGetNum##Side##s(aclmdlDesc *modelDesc) {                                            \
    return count_of(manifest_of(__func__, modelDesc), which);                                      \
  }                                                                                                \
                                                                                                   \
  aclError aclmdlGet##Side##Dims(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims) {  \
    REQUIRE_POINTER(dims);                                                                         \
    const bl_model_tensor *tensor = tensor_of(__func__, modelDesc, which, index);                  \
    if (tensor) fill_dims(tensor->name, tensor->shape, dims);                                      \
    return tensor ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;                                         \
  }                                                                                                \
                                                                                                   \
  aclError aclmdlGet##Side##IndexByName(const aclmdlDesc *modelDesc, const char *name,             \
                                        size_t *index) {                                           \
    DESCRIBED(manifest);                                                                           \
    REQUIRE_POINTER(name);                                                                         \
    REQUIRE_POINTER(index);                                                                        \
    return RESULT(find_name(manifest, which, name, index));                                        \
  }

DEFINE_GETTERS(Input, INPUT)
DEFINE_GETTERS(Output, OUTPUT)

aclError aclmdlGetCurOutputDims(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims) {
  DESCRIBED(manifest);
  REQUIRE_POINTER(dims);
  const bl_model_tensor *tensor = tensor_of(__func__, modelDesc, OUTPUT, index);
  if (!tensor) return ACL_ERROR_INVALID_PARAM;
  const bl_gear *gear = &manifest->gears[manifest->chosen_gear];
  fill_dims(tensor->name, gear->shapes[manifest->input_count + index], dims);
  return ACL_SUCCESS;
}

static size_t gears_of_kind(const bl_manifest *manifest, bl_gear_kind kind) {
  return manifest->gear_kind == kind ? manifest->gear_count : 0;
}

aclError aclmdlGetDynamicBatch(const aclmdlDesc *modelDesc, aclmdlBatch *batch) {
  DESCRIBED(manifest);
  REQUIRE_POINTER(batch);
  batch->batchCount = gears_of_kind(manifest, BL_GEARS_BATCH);
  for (size_t i = 0; i < batch->batchCount; i++) batch->batch[i] = manifest->gears[i].key.dims[0];
  return ACL_SUCCESS;
}

aclError aclmdlGetDynamicHW(const aclmdlDesc *modelDesc, size_t index, aclmdlHW *hw) {
  (void)index;
  DESCRIBED(manifest);
  REQUIRE_POINTER(hw);
  hw->hwCount = gears_of_kind(manifest, BL_GEARS_IMAGE);
  for (size_t i = 0; i < hw->hwCount; i++) {
    memcpy(hw->hw[i], manifest->gears[i].key.dims, sizeof hw->hw[i]);
  }
  return ACL_SUCCESS;
}

aclError aclmdlGetInputDynamicGearCount(const aclmdlDesc *modelDesc, size_t index,
                                        size_t *gearCount) {
  (void)index;
  DESCRIBED(manifest);
  REQUIRE_POINTER(gearCount);
  *gearCount = gears_of_kind(manifest, BL_GEARS_DIMS);
  return ACL_SUCCESS;
}

aclError aclmdlGetInputDynamicDims(const aclmdlDesc *modelDesc, size_t index, aclmdlIODims *dims,
                                   size_t gearCount) {
  (void)index;
  DESCRIBED(manifest);
  REQUIRE_POINTER(dims);
  const size_t count = gears_of_kind(manifest, BL_GEARS_DIMS);
  REQUIRE(gearCount >= count, "gearCount is %zu; it must be the model's %zu", gearCount, count);
  for (size_t i = 0; i < count; i++) fill_dims("", manifest->gears[i].key, &dims[i]);
  return ACL_SUCCESS;
}
