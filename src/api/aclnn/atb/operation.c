#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/aclnn/atb/kind.h"
#include "api/aclnn/descriptor.h"
#include "api/aclnn/executor.h"
#include "api/aclnn/result.h"
#include "api/aclnn/trait.h"
#include "device/observer.h"
#include "engine/passes/passes.h"
#include "runtime/runtime.h"

enum { MOST_TENSORS = 8 };

struct bl_atb_operation {
  const bl_atb_kind *kind;
  uint32_t input_count;
  bl_plan *plan;                  // a reference; NULL unless the latest setup succeeded
  int32_t buffers[MOST_TENSORS];  // the plan's for each place, or -1
  _Alignas(int64_t) char parameters[];
};

struct bl_atb_call {
  bl_atb_operation *operation;
  const bl_atb_pack *pack;
  bl_plan *plan;
  int64_t *host_values;
};

static bl_atb_code result(const char *name, bl_status status) {
  if (status == BL_OK) return BL_ATB_OK;
  (void)bl_aclnn_failure(name, status);
  (void)fprintf(stderr, "belay: %s\n", bl_error_message());
  if (status == BL_OUT_OF_HOST_MEMORY) return BL_ATB_OUT_OF_HOST_MEMORY;
  const bool is_callers =
      status == BL_INVALID_ARGUMENT || status == BL_NULL_ARGUMENT || status == BL_UNSUPPORTED;
  return is_callers ? BL_ATB_INVALID_PARAM : BL_ATB_RUNTIME_FAILED;
}

bl_atb_code bl_atb_refuse(const char *name) {
  return result(name, BL_FAIL(BL_UNSUPPORTED, "Belay lacks this part of ATB"));
}

static bl_status create(const bl_atb_kind *kind, const void *parameters, bl_atb_operation **out) {
  uint32_t input_count = 0;
  BL_TRY(kind->check(parameters, &input_count));
  bl_atb_operation *self = *out = malloc(sizeof *self + kind->parameter_size);
  if (!self) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for an operation");
  *self = (bl_atb_operation){.kind = kind, .input_count = input_count};
  memcpy(self->parameters, parameters, kind->parameter_size);
  return BL_OK;
}

bl_atb_code bl_atb_create(const bl_atb_kind *kind, const void *parameters,
                          bl_atb_operation **out_operation) {
  return result(kind->name, create(kind, parameters, out_operation));
}

void bl_atb_destroy(bl_atb_operation *operation) {
  bl_object_release((bl_object *)operation->plan);
  free(operation);
}

const char *bl_atb_name(const bl_atb_operation *operation) { return operation->kind->name; }

uint32_t bl_atb_input_count(const bl_atb_operation *operation) { return operation->input_count; }

uint32_t bl_atb_output_count(const bl_atb_operation *operation) {
  return operation->kind->output_count;
}

uint64_t bl_atb_tensor_size(const bl_atb_tensor *tensor) {
  uint64_t size = tensor->rank > 0 ? aclDataTypeSize(tensor->type) : 0;
  for (uint64_t i = 0; i < BL_MIN(tensor->rank, BL_ATB_MAX_RANK); i++) size *= tensor->dims[i];
  return size;
}

// ---- Tensors

static const bl_atb_tensor *tensor_at(const bl_atb_pack *pack, size_t place) {
  const bool is_input = place < pack->inputs.count;
  const bl_atb_tensors *list = is_input ? &pack->inputs : &pack->outputs;
  return &(list->heap ? list->heap : list->in_place)[is_input ? place : place - pack->inputs.count];
}

static bl_status check_counts(const bl_atb_operation *self, const bl_atb_pack *pack) {
  BL_REQUIRE(
      pack->inputs.count == self->input_count && pack->outputs.count == self->kind->output_count,
      "there are %zu inputs and %zu outputs; there must be %u and %u", pack->inputs.count,
      pack->outputs.count, self->input_count, self->kind->output_count);
  return BL_OK;
}

static bl_status read_view(const bl_atb_tensor *given, const char *name, bl_dtype_set dtypes,
                           bl_tensor *out_view) {
  bl_dtype dtype = BL_FOREIGN_DTYPE;
  BL_TRY(bl_aclnn_translate_dtype(name, given->type, &dtype));
  if (!(dtypes >> dtype & 1)) return bl_trait_refuse_dtype(name, given->type, dtypes);
  BL_REQUIRE(given->format == ACL_FORMAT_ND, "%s has the format %d; it must be ND", name,
             given->format);
  BL_REQUIRE(given->rank >= 1 && given->rank <= BL_ATB_MAX_RANK,
             "%s has rank %" PRIu64 "; it must be from 1 to %d", name, given->rank,
             BL_ATB_MAX_RANK);
  BL_TRY(bl_aclnn_check_dims(name, given->dims, given->rank));
  *out_view = bl_shape((int)given->rank, given->dims);
  out_view->name = name;
  out_view->source = BL_MEMORY;
  out_view->dtype = dtype;
  bl_tensor_make_dense(out_view);
  return BL_OK;
}

static bl_status take(bl_atb_call *call, uint32_t place, const char *name, bl_dtype_set dtypes,
                      bl_role role, bl_tensor *out_tensor) {
  const bl_atb_tensor *given = tensor_at(call->pack, place);
  BL_TRY(read_view(given, name, dtypes, out_tensor));
  BL_REQUIRE(given->on_device || !given->on_host, "%s is on the host; it must be on the device",
             name);
  const bl_buffer buffer = {.name = name,
                            .address = given->on_device,
                            .size = (int64_t)bl_atb_tensor_size(given),
                            .role = role};
  out_tensor->buffer = call->operation->buffers[place] = bl_plan_add_buffer(call->plan, &buffer);
  if (bl_observed()) bl_plan_add_argument(call->plan, out_tensor);
  return BL_OK;
}

bl_status bl_atb_take(bl_atb_call *call, uint32_t place, const char *name, bl_dtype_set dtypes,
                      bl_tensor *out_tensor) {
  const bl_role role = place < call->operation->input_count ? BL_INPUT : BL_OUTPUT;
  return take(call, place, name, dtypes, role, out_tensor);
}

bl_status bl_atb_take_in_place(bl_atb_call *call, uint32_t input_place, uint32_t place,
                               const char *name, bl_dtype_set dtypes, bl_tensor *out_tensor) {
  BL_REQUIRE(
      tensor_at(call->pack, input_place)->on_device == tensor_at(call->pack, place)->on_device,
      "%s is changed in place, so its input and its output must be one tensor", name);
  return take(call, place, name, dtypes, BL_INPUT_OUTPUT, out_tensor);
}

bl_status bl_atb_take_from_host(bl_atb_call *call, uint32_t place, const char *name,
                                int64_t **out_values, int64_t *out_count) {
  const bl_atb_tensor *given = tensor_at(call->pack, place);
  bl_tensor view = {0};
  BL_TRY(read_view(given, name, 1 << BL_I32, &view));
  BL_REQUIRE(given->on_host, "%s is on the device; it must be on the host", name);
  const int64_t count = *out_count = bl_tensor_count(&view);
  *out_values = call->host_values = calloc(count + 1, sizeof(int64_t));
  if (!*out_values) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for %s", name);
  for (int64_t i = 0; i < count; i++) (*out_values)[i] = ((const int32_t *)given->on_host)[i];
  return BL_OK;
}

// ---- Setting up and running

static bl_status setup(bl_atb_operation *self, const bl_atb_pack *pack) {
  BL_TRY(bl_runtime_start());
  BL_TRY(check_counts(self, pack));
  bl_atb_call call = {self, pack, (bl_plan *)bl_executor_create(self->kind->name), NULL};
  if (!call.plan) return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for a plan");
  call.plan->shares_entry = true;
  memset(self->buffers, -1, sizeof self->buffers);
  bl_status status = self->kind->build(call.plan, &call, self->parameters);
  free(call.host_values);
  if (status == BL_OK) status = bl_run_passes(call.plan, bl_runtime_settings()->print_plans);
  if (status == BL_OK) {
    self->plan = call.plan;
  } else {
    bl_object_release(&call.plan->object);
  }
  return status;
}

bl_atb_code bl_atb_setup(bl_atb_operation *operation, const bl_atb_pack *pack) {
  bl_object_release((bl_object *)operation->plan);
  operation->plan = NULL;
  return result(operation->kind->name, setup(operation, pack));
}

static bl_status follow_tensors(const bl_atb_operation *self, const bl_atb_pack *pack) {
  BL_TRY(check_counts(self, pack));
  for (uint32_t place = 0; place < self->input_count + self->kind->output_count; place++) {
    if (self->buffers[place] < 0) continue;
    const bl_atb_tensor *given = tensor_at(pack, place);
    bl_buffer *buffer = &bl_plan_buffers(self->plan)[self->buffers[place]];
    BL_REQUIRE((int64_t)bl_atb_tensor_size(given) == buffer->size,
               "%s has another size than at the setup; call Setup again", buffer->name);
    if (buffer->address != given->on_device) buffer->address = given->on_device;
  }
  return BL_OK;
}

static bl_status execute(const bl_atb_operation *self, const bl_atb_pack *pack, void *handle) {
  BL_REQUIRE(self->plan, "the operation is not set up; call Setup first");
  BL_TRY(follow_tensors(self, pack));
  bl_stream *stream = NULL;
  BL_TRY(bl_stream_acquire(handle, &stream));
  bl_object_retain(&self->plan->object);
  const bl_status status = bl_launch(self->plan, stream);
  bl_stream_release(stream);
  return status;
}

bl_atb_code bl_atb_execute(bl_atb_operation *operation, const bl_atb_pack *pack, void *stream) {
  return result(operation->kind->name, execute(operation, pack, stream));
}
