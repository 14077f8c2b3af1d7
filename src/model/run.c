#include "model/run.h"

#include <string.h>

#include "acl/acl_base.h"
#include "check/state.h"
#include "device/device.h"
#include "device/fault/injection.h"
#include "device/memory/hidden.h"
#include "device/memory/memory.h"
#include "model/mistakes.h"
#include "model/overflow.h"

typedef enum { READ, WRITTEN, ONLY_NEEDED } use;

// Memory that the run was given.
typedef struct {
  const char *label;
  const bl_model_tensor *tensor;  // NULL for the model's own memory
  use use;
  bool is_open;  // an output whose shape only the run tells, and whose size is its buffer's
  char *address;
  size_t size;
  bl_model_shape shape;
  bl_object *pin;
} operand;

// One allocation: this, an operand for each tensor and two more, then the dims that inputs bring.
typedef struct {
  bl_task task;
  bl_model *model;
  bl_model_outcome *outcome;
  bool is_doomed;  // the outcome holds the fault already
  size_t count;
  operand operands[];
} run;

static bl_status short_of_memory(void) {
  return BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory to run the model");
}

// The copy is complete on return.
static bl_status copy(const run *self, void *target, const void *source, size_t size,
                      bl_on_device sides) {
  bl_native_stream *native = self->task.native;
  if (size == 0) return BL_OK;
  if (!native) {
    memcpy(bl_behind(target), source, size);
    return BL_OK;
  }
  BL_TRY(bl_devices_backend()->copy(native, &(bl_byte_copy){target, source, size, size, size, 1},
                                    sides));
  return native->backend->finish(native);
}

static bl_status receive(void *context, size_t index, const bl_session_value *made) {
  run *self = context;
  const operand *output = &self->operands[self->model->manifest->input_count + index];
  size_t size = 0;
  (void)bl_model_shape_size(made->shape, made->type, &size);
  if (size > output->size) {
    return bl_model_output_fault(&self->task, output->label, made->shape, size, output->size);
  }
  if (!output->is_open && !bl_model_shapes_equal(made->shape, output->shape)) {
    return BL_FAIL(BL_DEVICE_FAULT, "%s has the shape %s, not %s", output->label,
                   bl_model_shape_label(made->shape).text,
                   bl_model_shape_label(output->shape).text);
  }
  BL_TRY(bl_model_outcome_set_shape(self->outcome, index, made->shape));
  return copy(self, output->address, made->data, size, (bl_on_device){.target = true});
}

// ONNX Runtime may write an output before it has read all of an input in the same memory.
static bool can_compute_in_place(const run *self, const operand *output) {
  if (self->task.native || output->is_open || output->size == 0) return false;
  for (const operand *each = self->operands; each->tensor; each++) {
    if (each != output && each->address < output->address + output->size &&
        output->address < each->address + each->size) {
      return false;
    }
  }
  return true;
}

// On a GPU the inputs are copied to the host, into memory that the caller frees.
static bl_status gather_inputs(const run *self, bl_session_value *values, size_t *out_count) {
  for (size_t i = 0; i < self->model->manifest->input_count; i++) {
    const operand *input = &self->operands[i];
    if (input->use != READ) continue;
    void *data = self->task.native ? malloc(input->size + 1) : bl_behind(input->address);
    values[(*out_count)++] =
        (bl_session_value){input->tensor->value, input->tensor->type, input->shape, data};
    if (!self->task.native) continue;
    if (!data) return short_of_memory();
    BL_TRY(copy(self, data, input->address, input->size, (bl_on_device){.source = true}));
  }
  return BL_OK;
}

static bl_status compute(run *self, bl_session_value *values, size_t fed) {
  const bl_model *model = self->model;
  const size_t first = model->manifest->input_count, end = model->manifest->tensor_count;
  const bool lacks_check =
      model->probed && bl_model_check_overflow(model, &self->task, values, fed) != BL_OK;
  for (size_t i = first; i < end; i++) {
    const operand *output = &self->operands[i];
    values[i] =
        (bl_session_value){output->tensor->value, output->tensor->type, output->shape, NULL};
    if (can_compute_in_place(self, output)) values[i].data = bl_behind(output->address);
  }
  const bl_status status =
      bl_session_run(model->session, values, fed, values + first, end - first, receive, self);
  if (lacks_check && status == BL_OK) {
    const bl_finding finding =
        bl_finding_about(&self->task, BL_FINDING_WARNING, BL_FINDING_NOT_FINITE);
    bl_finding_report(&finding, "the model could not be checked for overflow: %s",
                      bl_error_message());
    bl_error_clear();
  }
  const bool is_unexplained = status == BL_DEVICE_FAULT && bl_error_details()->code == 0;
  return is_unexplained ? bl_model_node_fault(&self->task) : status;
}

static bl_status perform(bl_task *task) {
  run *self = (run *)task;
  if (self->is_doomed) return bl_model_outcome_status(self->outcome);
  self->outcome->has_ended = false;
  bl_session_value *values = calloc(self->count, sizeof *values);
  size_t fed = 0;
  bl_status status = values ? gather_inputs(self, values, &fed) : short_of_memory();
  if (status == BL_OK) status = compute(self, values, fed);
  for (size_t i = 0; task->native && i < fed; i++) free(values[i].data);
  free(values);
  return bl_model_outcome_end(self->outcome, status);
}

static void describe(const bl_task *task, const bl_task_visitor *visitor) {
  const run *self = (const run *)task;
  for (const operand *each = self->operands; each < self->operands + self->count; each++) {
    bl_argument argument = {.name = each->label,
                            .address = (uintptr_t)each->address,
                            .size = each->size,
                            .bytes = each->size};
    if (each->tensor && !each->is_open) {
      argument.alignment = each->tensor->type->size;
      argument.dtype = each->tensor->type->name;
      argument.rank = each->shape.rank;
      argument.dims = each->shape.dims;
    }
    const bl_access access = {
        .name = each->label,
        .bytes = {.first = (intptr_t)each->address, .unit = (int64_t)each->size},
        .writes = each->use == WRITTEN,
        .is_guess = each->is_open};
    if (each->size == 0) continue;
    if (visitor->argument) visitor->argument(visitor->context, &argument);
    if (visitor->access && !self->is_doomed && each->use != ONLY_NEEDED) {
      visitor->access(visitor->context, &access);
    }
  }
}

static void destroy(bl_task *task) {
  run *self = (run *)task;
  for (size_t i = 0; i < self->count; i++) bl_object_release(self->operands[i].pin);
  bl_object_release((bl_object *)self->outcome);
  bl_object_release(&self->model->object);
  free(self);
}

static bl_status check_free_shape(const bl_model_tensor *input, const bl_model_buffer *given) {
  static const char HELP[] = "give each input's shape with aclmdlSetDatasetTensorDesc";
  if (!given->has_shape) {
    return bl_model_mistake(BL_FINDING_MISMATCH, ACL_ERROR_MODEL_INPUT_NOT_MATCH, HELP,
                            "%s has free axes, %s, but no shape has been set for it", input->label,
                            bl_model_shape_label(input->shape).text);
  }
  size_t size = 0;
  bool fits = given->shape.rank == input->lowest.rank &&
              bl_model_shape_size(given->shape, input->type, &size);
  for (int axis = 0; fits && axis < given->shape.rank; axis++) {
    const int64_t length = given->shape.dims[axis], highest = input->highest.dims[axis];
    fits = length >= input->lowest.dims[axis] && (highest == BL_FREE_AXIS || length <= highest);
  }
  if (fits) return BL_OK;
  return bl_model_mistake(BL_FINDING_MISMATCH, ACL_ERROR_MODEL_INPUT_NOT_MATCH,
                          "compare the shape with atc's --input_shape",
                          "%s is given the shape %s; it must be from %s to %s", input->label,
                          bl_model_shape_label(given->shape).text,
                          bl_model_shape_label(input->lowest).text,
                          bl_model_shape_label(input->highest).text);
}

// `*dims` is where the next input's may be copied to.
static bl_status take_buffer(run *self, size_t index, const bl_gear *gear,
                             const bl_model_buffer *given, int64_t **dims) {
  const bl_manifest *manifest = self->model->manifest;
  const bl_model_tensor *tensor = &manifest->tensors[index];
  const bool is_input = index < manifest->input_count;
  operand *taken = &self->operands[index];
  *taken = (operand){.label = self->model->labels[index],
                     .tensor = tensor,
                     .use = is_input ? READ : WRITTEN,
                     .address = given->address,
                     .size = given->size,
                     .shape = gear->shapes[index]};
  if (!tensor->value) taken->use = ONLY_NEEDED;
  if (is_input && tensor->lowest.rank > 0) {
    BL_TRY(check_free_shape(tensor, given));
    taken->shape = (bl_model_shape){given->shape.rank, *dims};
    *dims = mempcpy(*dims, given->shape.dims, given->shape.rank * sizeof **dims);
  }
  taken->is_open = !bl_model_shape_size(taken->shape, tensor->type, &taken->size);
  if (taken->size <= given->size) return BL_OK;
  return bl_model_mistake(
      BL_FINDING_OUT_OF_BOUNDS,
      is_input ? ACL_ERROR_MODEL_INPUT_NOT_MATCH : ACL_ERROR_MODEL_OUTPUT_NOT_MATCH,
      manifest->gear_kind == BL_GEARS_NONE
          ? "compare the data's type and shape with the model's description"
          : "choose the gear for this dataset first; without a choice the largest one runs",
      "%s (%s %s) needs %zu bytes, but its buffer has %zu", tensor->label, tensor->type->name,
      bl_model_shape_label(taken->shape).text, taken->size, given->size);
}

// Pins the task's memory, unless it is bound to fault.
static bl_status foresee_fault(run *self) {
  BL_TRY(bl_inject(BL_INJECT_TASK, self->task.name));
  for (operand *each = self->operands; each < self->operands + self->count; each++) {
    if (bl_memory_pin(self->model->device, each->address, each->size, &each->pin) == BL_OK)
      continue;
    bl_error_prefix(each->label);
    bl_error_details()->code = ACL_ERROR_RT_MODEL_EXECUTE;
    return BL_DEVICE_FAULT;
  }
  const bl_manifest *manifest = self->model->manifest;
  return manifest->scalar_node ? bl_model_scalar_fault(manifest) : BL_OK;
}

static bl_status prepare(run *self, const bl_gear *gear, const bl_model_buffer *buffers) {
  const bl_model *model = self->model;
  const size_t count = model->manifest->tensor_count;
  int64_t *dims = (int64_t *)(self->operands + self->count);
  for (size_t i = 0; i < count; i++) BL_TRY(take_buffer(self, i, gear, &buffers[i], &dims));
  self->operands[count] = (operand){"the work memory", .use = WRITTEN,
                                    .address = model->work.address, .size = model->work.size};
  self->operands[count + 1] =
      (operand){"the weights' memory", .use = ONLY_NEEDED, .address = model->weights.address,
                .size = model->weights.size};
  self->outcome = bl_model_outcome_create(model->manifest, gear);
  if (!self->outcome) return short_of_memory();
  const bl_status fault = foresee_fault(self);
  if (fault != BL_OK) {
    self->is_doomed = true;
    (void)bl_model_outcome_end(self->outcome, fault);
    bl_error_clear();
  }
  return BL_OK;
}

bl_status bl_model_launch(bl_model *model, const char *name, size_t gear,
                          const bl_model_buffer *buffers, bl_stream *stream,
                          bl_model_outcome **out_outcome) {
  const bl_manifest *manifest = model->manifest;
  const size_t count = manifest->tensor_count + 2;
  size_t dims = 0;
  for (size_t i = 0; i < manifest->input_count; i++) dims += manifest->tensors[i].lowest.rank;
  run *self = calloc(1, sizeof *self + count * sizeof(operand) + dims * sizeof(int64_t));
  if (!self) return short_of_memory();
  self->task = (bl_task){.name = name, .run = perform, .destroy = destroy, .describe = describe};
  self->model = model;
  self->count = count;
  bl_object_retain(&model->object);
  bl_status status = prepare(self, &manifest->gears[gear], buffers);
  if (status != BL_OK) {
    destroy(&self->task);
    return status;
  }
  bl_model_outcome *outcome = self->outcome;
  bl_object_retain(&outcome->object);
  status = bl_stream_enqueue(stream, &self->task);
  if (status == BL_OK) {
    *out_outcome = outcome;
  } else {
    bl_object_release(&outcome->object);
  }
  return status;
}
