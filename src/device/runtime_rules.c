#include "device/runtime_rules.h"

#include <stdarg.h>
#include <stdio.h>

#include "device/chip_rules.h"
#include "device/device.h"

#define PAGE(name, release) "the page of " name ", CANN " release
#define FIRM(subject, status, code, source) \
  { {NULL, subject, BL_EVIDENCE_FIRM, status, source}, code }
#define WEAK(subject, status, source) \
  { {NULL, subject, BL_EVIDENCE_WEAK, status, source}, 0 }

// A code of 0 leaves it to the entry point, which has one for each status.
static const struct {
  bl_chip_rule rule;
  int code;
} RULES[BL_RULE_COUNT] = {
    [BL_RULE_STREAM_COUNT] =
        FIRM("streams", BL_OVER_LIMIT, 0, PAGE("aclrtCreateStream", "8.3.RC1")),
    [BL_RULE_DISPUTED_STREAM_COUNT] =
        WEAK("streams", BL_OVER_LIMIT,
             PAGE("aclrtCreateStream", "8.3.RC1") "; that of 8.0.RC2 allows 2048"),
    [BL_RULE_GRAPHS_HOLD_STREAMS] =
        WEAK("graphs", BL_OVER_LIMIT, PAGE("aclmdlRICaptureBegin", "8.1.RC1")),
    [BL_RULE_STREAM_OF_OTHER_CONTEXT] =
        WEAK("context", BL_WRONG_STATE, "the description of error 107003"),
    [BL_RULE_COPY_ON_OTHER_DEVICE] =
        FIRM("context", BL_WRONG_STATE, 107003, "kvcache-ai/Mooncake, pull request 3993"),
    [BL_RULE_FAILURE_MODE_OF_DEFAULT] =
        FIRM("stream", BL_INVALID_ARGUMENT, 0, PAGE("aclrtSetStreamFailureMode", "8.5")),
    [BL_RULE_FAILURE_MODE_TWICE] =
        WEAK("mode", BL_WRONG_STATE,
             PAGE("aclrtSetStreamFailureMode", "8.5") "; that of 8.0 has no such limit"),
    [BL_RULE_USE_AFTER_FORK] =
        WEAK("fork", BL_WRONG_STATE, "the constraints of AscendCL, CANN 6.3.RC2"),

    [BL_RULE_EVENT_COUNT] =
        FIRM("events", BL_OVER_LIMIT, 207007,
             "the pages of aclrtCreateEvent and aclrtCreateEventWithFlag, CANN 8.0 and 8.5"),
    [BL_RULE_EX_EVENT_COUNT] = WEAK("events", BL_OVER_LIMIT,
                                    PAGE("aclrtCreateEventExWithFlag",
                                         "8.5") "; torch_npu's source says that there is no limit"),
    [BL_RULE_EX_EVENT_USE] =
        FIRM("event", BL_INVALID_ARGUMENT, 0, PAGE("aclrtCreateEventExWithFlag", "8.5")),
    [BL_RULE_EVENT_WITHOUT_SYNC] =
        WEAK("flag", BL_INVALID_ARGUMENT,
             PAGE("aclrtCreateEventWithFlag", "8.5") "; some releases of torch_npu do it"),

    [BL_RULE_COPY_KIND] = WEAK("kind", BL_INVALID_ARGUMENT, NULL),
    [BL_RULE_QUEUED_HOST_COPY] =
        FIRM("host copy", BL_UNSUPPORTED, 0, PAGE("aclrtMemcpyAsync", "8.0")),
    [BL_RULE_COPY_2D_KIND] = WEAK("direction", BL_UNSUPPORTED, PAGE("aclrtMemcpy2dAsync", "8.0")),
    [BL_RULE_COPY_2D_HEIGHT] =
        FIRM("height", BL_INVALID_ARGUMENT, 0, PAGE("aclrtMemcpy2dAsync", "8.2.RC1")),

    [BL_RULE_CAPTURE_ON_CHIP] =
        WEAK("chip", BL_UNSUPPORTED,
             PAGE("aclmdlRICaptureBegin", "8.1.RC1") "; later releases add chips"),
    [BL_RULE_TRANSFER_IN_CAPTURE] =
        FIRM("capture", BL_CAPTURING, 107030,
             PAGE("aclmdlRICaptureThreadExchangeMode", "8.5") "; vllm-ascend, issue 11912"),
    [BL_RULE_PAGEABLE_IN_CAPTURE] = WEAK(
        "capture", BL_CAPTURING,
        PAGE("aclmdlRICaptureThreadExchangeMode", "8.5") "; the guide of 8.2.RC1 does not list it"),
    [BL_RULE_SYNCHRONIZE_IN_CAPTURE] = WEAK("capture", BL_CAPTURING, "inferred from error 107027"),
    [BL_RULE_CAPTURE_ENDS_ON_OTHER_THREAD] =
        WEAK("thread", BL_WRONG_STATE, PAGE("aclmdlRICaptureEnd", "9.1")),
    [BL_RULE_UNJOINED_STREAM] =
        FIRM("branch", BL_WRONG_STATE, 107025, "the guide to cross-stream capture, CANN 9.0"),
    [BL_RULE_UPDATE_WITH_OTHER_TASK] =
        WEAK("task", BL_WRONG_STATE, PAGE("aclmdlRICaptureTaskUpdateBegin", "8.5")),
};

bl_status bl_runtime_rule_broken(bl_runtime_rule rule, const char *format, ...) {
  char message[BL_MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  const bl_status status = bl_chip_rule_broken(&RULES[rule].rule, "%s", message);
  if (status != BL_OK) bl_error_details()->code = RULES[rule].code;
  return status;
}

// A 310P has 1,024 streams, but its runtime keeps one. No page that was read limits a 310.
static const struct {
  int streams, sync_events;
} LIMITS[BL_LINE_COUNT] = {
    [BL_LINE_A3] = {1984, 65536},  [BL_LINE_A2] = {1984, 65536},
    [BL_LINE_310B] = {512, 65536}, [BL_LINE_310P] = {1023, 1023},
    [BL_LINE_910] = {2048, 65535}, [BL_LINE_310] = {INT32_MAX, 65536},
};

bl_status bl_check_stream_count(int device, int streams, int graphs) {
  const bl_soc *soc = bl_devices_soc();
  const int most = LIMITS[soc->line].streams;
  if (streams + graphs <= most) return BL_OK;
  if (streams <= most) {
    return bl_runtime_rule_broken(
        BL_RULE_GRAPHS_HOLD_STREAMS,
        "device %d has %d streams and %d graphs, each of which holds a stream, but %s has only %d",
        device, streams, graphs, soc->name, most);
  }
  return bl_runtime_rule_broken(
      soc->line == BL_LINE_A2 ? BL_RULE_DISPUTED_STREAM_COUNT : BL_RULE_STREAM_COUNT,
      "too many streams: device %d has reached %s's limit of %d, counting one for each context; "
      "destroy some first",
      device, soc->name, most);
}

int bl_most_sync_events(void) { return LIMITS[bl_devices_soc()->line].sync_events; }
