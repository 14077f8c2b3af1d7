// Gives a compiled operator's arguments the handles that phase one takes, and runs both phases.
// From there on it is an aclnn call to the chip's rules, the checks, the trace and the logs.
#include "api/aclnn/compiled.h"

#include <stdio.h>
#include <string.h>

#include "api/aclnn/descriptor.h"
#include "api/aclnn/executor.h"
#include "api/aclnn/result.h"
#include "ops/common/arguments.h"

static const bl_compiled_operator *find_operator(const char *name) {
  for (const bl_compiled_operator *each = BL_COMPILED_OPERATORS; each->op; each++) {
    if (strcmp(each->op->name, name) == 0) return each;
  }
  return NULL;
}

bool bl_compiled_operator_exists(const char *name) { return find_operator(name) != NULL; }

static bl_status check_buffer(const char *name, const bl_compiled_tensor *given, int64_t needed) {
  BL_REQUIRE(given->size >= (size_t)needed,
             "the buffer of %s holds %zu bytes; its description needs %" PRId64, name, given->size,
             needed);
  return BL_OK;
}

static bl_status bind_tensor(const bl_slot *slot, const bl_compiled_tensor *given,
                             bl_slot_value *out_value) {
  // For an input that it has no use for, torch_npu passes a tensor of rank 0 to a gradient.
  if (!given || given->type == ACL_DT_UNDEFINED || (slot->optional && given->rank == 0)) {
    return BL_OK;
  }
  BL_REQUIRE(!given->is_on_host, "%s is placed on the host; it must be on the device", slot->name);
  out_value->tensor = aclCreateTensor(given->dims, given->rank, given->type, NULL, 0, given->format,
                                      NULL, 0, given->data);
  if (!out_value->tensor) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "%s: %s", slot->name, bl_error_message());
  }
  const bl_tensor_descriptor *tensor = NULL;
  BL_TRY(bl_descriptor_find(BL_HANDLE_TENSOR, out_value->tensor, slot->name, &tensor));
  return check_buffer(slot->name, given, tensor->size);
}

static bl_status bind_ints(const int64_t *values, size_t count, bl_slot_value *out_value) {
  out_value->ints = aclCreateIntArray(values, count);
  return out_value->ints ? BL_OK : BL_OUT_OF_HOST_MEMORY;
}

static bl_status bind_host_ints(const bl_slot *slot, const bl_compiled_tensor *given,
                                bl_slot_value *out_value) {
  int64_t values[2 * BL_MAX_RANK];
  BL_REQUIRE(given && given->is_on_host && given->rank == 1 && given->dims[0] >= 0 &&
                 given->dims[0] <= BL_COUNT(values) && (given->data || given->dims[0] == 0) &&
                 (given->type == ACL_INT32 || given->type == ACL_INT64),
             "%s must be a vector of at most %d int32 or int64, placed on the host", slot->name,
             BL_COUNT(values));
  const bl_dtype dtype = given->type == ACL_INT32 ? BL_I32 : BL_I64;
  const int64_t count = given->dims[0], size = bl_dtype_size(dtype);
  BL_TRY(check_buffer(slot->name, given, count * size));
  for (int64_t i = 0; i < count; i++) {
    values[i] = bl_constant_load(slot->name, dtype, (const char *)given->data + i * size).integer;
  }
  return bind_ints(values, count, out_value);
}

static bl_status check_only(const bl_slot *slot, const bl_slot_value *value) {
  char number[32];
  const char *text = number;
  if (slot->attribute_kind == BL_ATTRIBUTE_STRING) {
    text = value->string;
  } else if (slot->attribute_kind == BL_ATTRIBUTE_BOOL) {
    text = value->flag ? "true" : "false";
  } else if (slot->attribute_kind == BL_ATTRIBUTE_FLOAT) {
    (void)snprintf(number, sizeof number, "%.9g", value->real + 0.0);
  } else {
    (void)snprintf(number, sizeof number, "%" PRId64, value->integer);
  }
  BL_REQUIRE(strcmp(text, slot->only) == 0, "%s is %s; for Belay it must be %s", slot->name, text,
             slot->only);
  return BL_OK;
}

static bl_status bind_attribute(const bl_slot *slot, const bl_attribute *given,
                                bl_slot_value *out_value) {
  static const char *const SETTERS[] = {"Bool", "Int", "Float", "String", "ListInt"};
  while (given && strcmp(given->name, slot->name) != 0) given = given->next;
  const bool is_ignored = slot->optional && !slot->only;
  if (is_ignored || (!given && slot->optional)) return BL_OK;
  BL_REQUIRE(given && given->kind == slot->attribute_kind,
             "the attribute %s is %s; set it with aclopSetAttr%s", slot->name,
             given ? "of another type" : "not set", SETTERS[slot->attribute_kind]);
  if (given->kind == BL_ATTRIBUTE_INTS) {
    return bind_ints((const int64_t *)given->bytes, given->size / sizeof(int64_t), out_value);
  }
  if (given->kind == BL_ATTRIBUTE_STRING) {
    out_value->string = given->bytes;
  } else {
    memcpy(out_value, given->bytes, given->size);
  }
  return slot->only ? check_only(slot, out_value) : BL_OK;
}

static bool has_attribute(const bl_compiled_operator *op, const char *name) {
  for (int i = 0; i < op->slot_count; i++) {
    if (op->slots[i].kind == BL_SLOT_ATTRIBUTE && strcmp(op->slots[i].name, name) == 0) return true;
  }
  return false;
}

// Inputs and outputs at the end may be left out.
static const bl_compiled_tensor *take(const bl_compiled_tensor *tensors, int count, int *taken) {
  const int index = (*taken)++;
  return index < count ? &tensors[index] : NULL;
}

static bl_status bind_slots(const bl_compiled_operator *op, const bl_compiled_call *call,
                            bl_slot_value values[]) {
  int inputs = 0, outputs = 0;
  for (int i = 0; i < op->slot_count; i++) {
    const bl_slot *slot = &op->slots[i];
    if (slot->kind == BL_SLOT_ATTRIBUTE) {
      BL_TRY(bind_attribute(slot, call->attributes, &values[i]));
    } else if (slot->kind == BL_SLOT_OUTPUT) {
      BL_TRY(bind_tensor(slot, take(call->outputs, call->output_count, &outputs), &values[i]));
    } else if (slot->kind == BL_SLOT_INPUT) {
      BL_TRY(bind_tensor(slot, take(call->inputs, call->input_count, &inputs), &values[i]));
    } else {
      BL_TRY(bind_host_ints(slot, take(call->inputs, call->input_count, &inputs), &values[i]));
    }
  }
  BL_TRY(bl_check_range("numInputs", call->input_count, 0, inputs));
  BL_TRY(bl_check_range("numOutputs", call->output_count, 0, outputs));
  for (const bl_attribute *each = call->attributes; each; each = each->next) {
    BL_REQUIRE(has_attribute(op, each->name), "the attribute %s is set, but Belay does not know it",
               each->name);
  }
  return BL_OK;
}

static void release_slots(const bl_compiled_operator *op, const bl_slot_value values[]) {
  for (int i = 0; i < op->slot_count; i++) {
    const bl_slot *slot = &op->slots[i];
    if (slot->kind == BL_SLOT_INPUT || slot->kind == BL_SLOT_OUTPUT) {
      (void)aclDestroyTensor(values[i].tensor);
    } else if (slot->attribute_kind == BL_ATTRIBUTE_INTS) {
      (void)aclDestroyIntArray(values[i].ints);
    }
  }
}

static aclnnStatus run_phases(const bl_compiled_operator *op, const bl_slot_value values[],
                              aclrtStream stream) {
  uint64_t workspace_size = 0;
  aclOpExecutor *handle = NULL;
  aclnnStatus code = op->phase_one(values, &workspace_size, &handle);
  if (code != ACLNN_SUCCESS) return code;
  // The program has no workspace to give, so the checks must not ask for one.
  bl_executor *executor = (bl_executor *)bl_handle_peek(BL_HANDLE_EXECUTOR, handle);
  executor->workspace_size = 0;
  executor->plan.shares_entry = true;
  code = bl_executor_launch(op->op->name, NULL, 0, handle, stream);
  if (bl_handle_peek(BL_HANDLE_EXECUTOR, handle)) (void)aclDestroyAclOpExecutor(handle);
  return code;
}

int bl_compiled_operator_launch(const bl_compiled_call *call, aclrtStream stream) {
  const bl_compiled_operator *op = find_operator(call->name);
  bl_slot_value values[BL_MOST_SLOTS] = {0};
  aclnnStatus code = bl_aclnn_result(op->op->name, bind_slots(op, call, values));
  if (code == ACLNN_SUCCESS) code = run_phases(op, values, stream);
  release_slots(op, values);
  return code;
}
