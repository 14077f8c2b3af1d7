#include "device/queue/graph.h"

#include "api/acl/entry.h"
#include "device/queue/task_group.h"
#include "device/runtime_rules.h"
#include "runtime/runtime.h"
#include "runtime/torch_support.h"

static bl_status check_chip(void) {
  const bl_soc *soc = bl_runtime_soc();
  if (soc->line == BL_LINE_A2 || soc->line == BL_LINE_A3) return BL_OK;
  return bl_runtime_rule_broken(BL_RULE_CAPTURE_ON_CHIP, "%s cannot capture graphs", soc->name);
}

aclError aclmdlRICaptureBegin(aclrtStream stream, aclmdlRICaptureMode mode) {
  REQUIRE_UP_TO(mode, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
  ACQUIRE_STREAM(held, stream);
  TRY(check_chip());
  TRY(bl_torch_check_capture());
  return RESULT(bl_capture_begin(held, (bl_capture_mode)mode));
}

aclError aclmdlRICaptureThreadExchangeMode(aclmdlRICaptureMode *mode) {
  REQUIRE_POINTER(mode);
  REQUIRE_UP_TO(*mode, ACL_MODEL_RI_CAPTURE_MODE_RELAXED);
  *mode = (aclmdlRICaptureMode)bl_capture_exchange_mode((bl_capture_mode)*mode);
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureEnd(aclrtStream stream, aclmdlRI *modelRI) {
  REQUIRE_POINTER(modelRI);
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_acl_hand_over(bl_capture_end(held, modelRI), modelRI));
}

aclError aclmdlRICaptureGetInfo(aclrtStream stream, aclmdlRICaptureStatus *status,
                                aclmdlRI *modelRI) {
  ACQUIRE_STREAM(held, stream);
  void *graph = bl_capture_graph(held);
  if (status)
    *status = graph ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE;
  if (modelRI) *modelRI = graph;
  return ACL_SUCCESS;
}

aclError aclmdlRICaptureTaskGrpBegin(aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_task_group_begin(held));
}

aclError aclmdlRICaptureTaskGrpEnd(aclrtStream stream, aclrtTaskGrp *handle) {
  REQUIRE_POINTER(handle);
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_task_group_end(held, handle));
}

aclError aclmdlRICaptureTaskUpdateBegin(aclrtStream stream, aclrtTaskGrp handle) {
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_task_update_begin(held, handle));
}

aclError aclmdlRICaptureTaskUpdateEnd(aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_task_update_end(held));
}

aclError aclmdlRIExecute(aclmdlRI modelRI, int32_t timeout) {
  REQUIRE_TIMEOUT(timeout);
  ACQUIRE_STREAM(held, NULL);
  TRY(bl_graph_replay(modelRI, held));
  return RESULT(bl_stream_synchronize(held, timeout));
}

aclError aclmdlRIExecuteAsync(aclmdlRI modelRI, aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_graph_replay(modelRI, held));
}

aclError aclmdlRIDestroy(aclmdlRI modelRI) { return RESULT(bl_graph_destroy(modelRI)); }
