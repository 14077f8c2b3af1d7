#include "api/aclnn/executor.h"

#include <inttypes.h>
#include <stdio.h>

#include "api/aclnn/descriptor.h"
#include "api/aclnn/result.h"
#include "base/recycler.h"
#include "check/checks.h"
#include "device/chip_rules.h"
#include "device/observer.h"
#include "engine/run/comm_rank.h"
#include "engine/run/launch.h"
#include "runtime/runtime.h"

static bl_recycler spare_executors;

static void destroy(bl_object *object) {
  bl_plan_deinit((bl_plan *)object);
  bl_recycler_give(&spare_executors, object);
}

bl_executor *bl_executor_create(const char *name) {
  bl_executor *executor = bl_recycler_take(&spare_executors, sizeof *executor);
  if (!executor) return NULL;
  bl_plan_init(&executor->plan, name, destroy);
  executor->repeatable = false;
  executor->launch = NULL;
  return executor;
}

uint64_t bl_executor_largest_workspace(void) {
  enum { LARGEST = 4096 };
  return bl_observed() && bl_checks_want_workspaces() ? LARGEST : 0;
}

// Clients hand the workspace back to their pool before the stream runs, so launches own their
// scratch memory instead. Under the checks the program's code for workspaces is to run all the
// same. The size follows the largest tensor's, so that one that was meant for a smaller call is too
// short. Only what passes between a product and a collective does lie in the workspace.
uint64_t bl_executor_ask_for_workspace(bl_executor *executor) {
  enum { UNIT = 512 };
  const int64_t largest = (int64_t)bl_executor_largest_workspace();
  const bl_plan *plan = &executor->plan;
  int64_t size = 0;
  if (largest > 0 && plan->steps.count > 0) {
    for (int32_t i = 0; i < plan->buffers.count; i++) {
      size = BL_MAX(size, bl_plan_buffers(plan)[i].size);
    }
  }
  const uint64_t needed = plan->exchange ? bl_exchange_workspace_size(plan) : 0;
  size = BL_MIN(BL_ROUND_UP(size, UNIT), largest);
  return executor->workspace_size = needed > 0 ? needed : (uint64_t)size;
}

// The part of the program's workspace that the launch counts as using.
static bl_workspace accept_workspace(const bl_executor *executor, bl_workspace given) {
  const uint64_t asked = executor->workspace_size;
  if (asked == 0 || (given.address && given.size >= asked)) {
    return (bl_workspace){given.address, asked};
  }
  // A weak rule never refuses.
  const bl_chip_rule rule = {.subject = "workspace", .evidence = BL_EVIDENCE_WEAK};
  char mistake[64] = "workspace is null";
  if (given.address) (void)snprintf(mistake, sizeof mistake, "workspaceSize is %zu", given.size);
  (void)bl_chip_rule_broken(&rule,
                            "%s, but phase one asked for %" PRIu64
                            " bytes; allocate the size that it gives, which on a chip varies",
                            mistake, asked);
  return (bl_workspace){given.address, given.address ? given.size : 0};
}

static bl_tensor_descriptor *owner_of(const bl_buffer *buffer) {
  return (bl_tensor_descriptor *)bl_handle_peek(BL_HANDLE_TENSOR, buffer->owner);
}

// Picks up what aclSetRawTensorAddr did to the descriptors that still exist.
static void refresh_addresses(bl_plan *plan) {
  for (int32_t i = 0; i < plan->buffers.count; i++) {
    bl_buffer *buffer = &bl_plan_buffers(plan)[i];
    const bl_tensor_descriptor *owner = owner_of(buffer);
    if (owner && owner->data != buffer->address) buffer->address = owner->data;
  }
}

// The caller reads the output's shape straight after phase two, so that has to wait for it.
static bl_status launch_and_count(bl_plan *plan, bl_stream *stream, bl_workspace workspace) {
  bl_object_retain(&plan->object);
  bl_status status = bl_launch_in(plan, stream, workspace);
  if (status == BL_OK) status = bl_stream_synchronize(stream, -1);
  for (int32_t i = 0; status == BL_OK && i < plan->counted.output_count; i++) {
    const bl_counted_output *counted = &plan->counted.outputs[i];
    bl_tensor_descriptor *out = owner_of(&bl_plan_buffers(plan)[counted->buffer]);
    if (!out) continue;
    bl_tensor_descriptor_shorten(out, counted->axis, atomic_load(&plan->counted.length),
                                 counted->dense);
  }
  bl_object_release(&plan->object);
  return status;
}

// Gives the launch a reference. It is the handle's own unless the executor is repeatable.
static bl_status claim(bl_executor *executor, aclOpExecutor *handle) {
  if (executor->repeatable) {
    refresh_addresses(&executor->plan);
    bl_object_retain(&executor->plan.object);
  } else if (!bl_handle_remove(BL_HANDLE_EXECUTOR, handle)) {
    return bl_handle_refuse(BL_HANDLE_EXECUTOR, handle, "executor");
  }
  return BL_OK;
}

static bl_status launch_its_own_way(bl_executor *executor, aclOpExecutor *handle, bl_stream *stream,
                                    aclrtStream stream_handle, bl_workspace workspace) {
  BL_TRY(claim(executor, handle));
  const bl_status status = executor->launch(executor, stream, stream_handle, workspace);
  bl_object_release(&executor->plan.object);
  return status;
}

static bl_status launch_on(bl_executor *executor, aclOpExecutor *handle, bl_stream *stream,
                           bl_workspace workspace) {
  bl_plan *plan = &executor->plan;
  const bool counted = plan->counted.output_count > 0;
  if (counted && bl_stream_is_capturing(stream)) {
    return BL_FAIL(BL_UNSUPPORTED,
                   "stream is being captured, but the output's shape depends on the data; "
                   "launch this operator outside the capture");
  }
  BL_TRY(claim(executor, handle));
  if (counted) return launch_and_count(plan, stream, workspace);
  if (plan->exchange) return bl_launch_and_exchange(plan, stream, workspace);
  BL_TRY(bl_launch_in(plan, stream, workspace));
  const bool blocks = bl_runtime_blocks_launches() && !bl_stream_is_capturing(stream);
  return blocks ? bl_stream_synchronize(stream, -1) : BL_OK;
}

static bl_status launch(const char *name, bl_workspace workspace, aclOpExecutor *handle,
                        aclrtStream stream_handle) {
  bl_executor *executor = NULL;
  BL_TRY(bl_descriptor_find(BL_HANDLE_EXECUTOR, handle, "executor", &executor));
  if (executor->plan.name != name) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "executor belongs to %s; pass one from %sGetWorkspaceSize",
                   executor->plan.name, name);
  }
  bl_stream *stream = NULL;
  BL_TRY(bl_stream_acquire(stream_handle, &stream));
  const bl_status status =
      executor->launch ? launch_its_own_way(executor, handle, stream, stream_handle, workspace)
                       : launch_on(executor, handle, stream, accept_workspace(executor, workspace));
  bl_stream_release(stream);
  return status;
}

aclnnStatus bl_executor_launch(const char *name, const void *workspace, uint64_t workspace_size,
                               aclOpExecutor *handle, aclrtStream stream) {
  return bl_aclnn_result(name,
                         launch(name, (bl_workspace){workspace, workspace_size}, handle, stream));
}

// The executor's own functions have a code of their own for a null argument.
static aclnnStatus executor_result(const char *entry, bl_status status) {
  const aclnnStatus code = bl_aclnn_result(entry, status);
  return code == ACLNN_ERR_PARAM_NULLPTR ? ACLNN_ERR_INNER_NULLPTR : code;
}

aclnnStatus aclSetAclOpExecutorRepeatable(aclOpExecutor *executor) {
  bl_executor *found = NULL;
  const bl_status status = bl_descriptor_find(BL_HANDLE_EXECUTOR, executor, "executor", &found);
  if (status == BL_OK) found->repeatable = true;
  return executor_result(__func__, status);
}

aclnnStatus aclDestroyAclOpExecutor(aclOpExecutor *executor) {
  return executor_result(__func__, executor
                                       ? bl_handle_destroy(BL_HANDLE_EXECUTOR, executor, "executor")
                                       : bl_handle_refuse(BL_HANDLE_EXECUTOR, NULL, "executor"));
}

static bl_status set_address(aclOpExecutor *handle, bl_role roles, size_t index,
                             aclTensor *tensor_handle, void *address) {
  bl_executor *executor = NULL;
  bl_tensor_descriptor *tensor = NULL;
  BL_TRY(bl_descriptor_find(BL_HANDLE_EXECUTOR, handle, "executor", &executor));
  BL_TRY(bl_descriptor_find(BL_HANDLE_TENSOR, tensor_handle, "tensor", &tensor));
  size_t seen = 0;
  for (int32_t i = 0; i < executor->plan.buffers.count; i++) {
    bl_buffer *buffer = &bl_plan_buffers(&executor->plan)[i];
    if (!(buffer->role & roles) || seen++ != index) continue;
    buffer->owner = tensor_handle;
    buffer->address = tensor->data = address;
    return BL_OK;
  }
  return BL_FAIL(BL_INVALID_ARGUMENT, "index is %zu, but %s has %zu such tensors; it must be less",
                 index, executor->plan.name, seen);
}

aclnnStatus aclSetInputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                  void *addr) {
  return executor_result(__func__, set_address(executor, BL_INPUT, index, tensor, addr));
}

aclnnStatus aclSetOutputTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor,
                                   void *addr) {
  return executor_result(__func__, set_address(executor, BL_OUTPUT, index, tensor, addr));
}

aclnnStatus aclSetTensorAddr(aclOpExecutor *executor, size_t index, aclTensor *tensor, void *addr) {
  return executor_result(__func__, set_address(executor, BL_INPUT_OUTPUT, index, tensor, addr));
}
