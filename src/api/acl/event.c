#include "device/queue/event.h"

#include "api/acl/entry.h"
#include "device/context.h"
#include "device/queue/signal.h"

static bl_status create_event(aclrtEvent *out_event, uint32_t flag, bl_event_maker maker) {
  const bool is_external = flag == ACL_EVENT_EXTERNAL && maker == BL_EVENT_WITH_FLAG;
  if (!is_external &&
      flag & ~(ACL_EVENT_SYNC | ACL_EVENT_CAPTURE_STREAM_PROGRESS | ACL_EVENT_TIME_LINE)) {
    return BL_FAIL(
        BL_UNSUPPORTED,
        "flag is %#x; Belay supports ACL_EVENT_SYNC, ACL_EVENT_CAPTURE_STREAM_PROGRESS "
        "and ACL_EVENT_TIME_LINE, or ACL_EVENT_EXTERNAL alone in aclrtCreateEventWithFlag",
        flag);
  }
  bl_event_kind kind = {.maker = maker,
                        .timed = flag & ACL_EVENT_TIME_LINE,
                        .syncs = flag & ACL_EVENT_SYNC || is_external,
                        .is_external = is_external};
  BL_TRY(bl_context_device(&kind.device));
  return bl_acl_hand_over(bl_event_create(kind, out_event), out_event);
}

aclError aclrtCreateEvent(aclrtEvent *event) {
  REQUIRE_POINTER(event);
  return RESULT_WHERE(create_event(event, ACL_EVENT_SYNC | ACL_EVENT_TIME_LINE, BL_EVENT_PLAIN),
                      BL_OVER_LIMIT, ACL_ERROR_RT_NO_EVENT_RESOURCE);
}

aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag) {
  REQUIRE_POINTER(event);
  return RESULT_WHERE(create_event(event, flag, BL_EVENT_WITH_FLAG), BL_OVER_LIMIT,
                      ACL_ERROR_RT_NO_EVENT_RESOURCE);
}

aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag) {
  REQUIRE_POINTER(event);
  return RESULT_WHERE(create_event(event, flag, BL_EVENT_EX), BL_OVER_LIMIT,
                      ACL_ERROR_RT_NO_EVENT_RESOURCE);
}

aclError aclrtDestroyEvent(aclrtEvent event) { return RESULT(bl_event_destroy(event)); }

aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_event_record(event, held));
}

aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  ACQUIRE_STREAM(held, stream);
  TRY(bl_event_check_use(event, BL_USE_RESET));
  return RESULT(bl_event_reset(event, held));
}

aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  ACQUIRE_STREAM(held, stream);
  TRY(bl_event_check_use(event, BL_USE_WAIT));
  return RESULT(bl_event_block_stream(event, held));
}

aclError aclrtSynchronizeEvent(aclrtEvent event) { return RESULT(bl_event_synchronize(event, -1)); }

aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t timeout) {
  REQUIRE_TIMEOUT(timeout);
  return RESULT_WHERE(bl_event_synchronize(event, timeout), BL_TIMEOUT,
                      ACL_ERROR_RT_EVENT_SYNC_TIMEOUT);
}

aclError aclrtQueryEvent(aclrtEvent event, aclrtEventStatus *status) {
  bool complete = false;
  REQUIRE_POINTER(status);
  TRY(bl_event_check_use(event, BL_USE_OLD_QUERY));
  TRY(bl_event_is_complete(event, &complete));
  *status = complete ? ACL_EVENT_STATUS_COMPLETE : ACL_EVENT_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
  bool complete = false;
  REQUIRE_POINTER(status);
  TRY(bl_event_is_complete(event, &complete));
  *status = complete ? ACL_EVENT_RECORDED_STATUS_COMPLETE : ACL_EVENT_RECORDED_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

aclError aclrtQueryEventWaitStatus(aclrtEvent event, aclrtEventWaitStatus *status) {
  bool over = false;
  REQUIRE_POINTER(status);
  TRY(bl_event_check_use(event, BL_USE_WAIT_QUERY));
  TRY(bl_event_waits_are_over(event, &over));
  *status = over ? ACL_EVENT_WAIT_STATUS_COMPLETE : ACL_EVENT_WAIT_STATUS_NOT_READY;
  return ACL_SUCCESS;
}

static bl_status elapsed_ms(aclrtEvent start, aclrtEvent end, float *out_ms) {
  int64_t ns = 0;
  BL_TRY(bl_event_elapsed(start, end, &ns));
  *out_ms = (float)((double)ns / 1e6);
  return BL_OK;
}

aclError aclrtEventElapsedTime(float *ms, aclrtEvent startEvent, aclrtEvent endEvent) {
  REQUIRE_POINTER(ms);
  return RESULT_WHERE(elapsed_ms(startEvent, endEvent, ms), BL_WRONG_STATE,
                      ACL_ERROR_RT_EVENT_TIMESTAMP_INVALID);
}

aclError aclrtValueWrite(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
  REQUIRE_POINTER(devAddr);
  REQUIRE_ZERO(flag);
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_signal_enqueue_at(devAddr, BL_WRITE, value, held));
}

aclError aclrtValueWait(void *devAddr, uint64_t value, uint32_t flag, aclrtStream stream) {
  REQUIRE_POINTER(devAddr);
  REQUIRE_UP_TO(flag, ACL_STREAM_WAIT_VALUE_NOR);
  ACQUIRE_STREAM(held, stream);
  return RESULT(bl_signal_enqueue_at(devAddr, (bl_signal_action)flag, value, held));
}
