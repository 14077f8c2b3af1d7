// A fault in the words of the hardware's logs, which people and tools search for. The line that
// starts with "Belay:" is our own.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "device/fault/fault.h"
#include "device/fault/log.h"

typedef enum { OTHER_UNIT, AI_CPU, AI_CORE, VECTOR_CORE } unit;

typedef struct {
  int code, task_result;
  unit faulted;
  const char *reason;
} code_row;

static const code_row *row_for(int code) {
  static const code_row ROWS[] = {
      {107000, 0, OTHER_UNIT, "invalid value"},
      {107001, 0, OTHER_UNIT, "invalid device id"},
      {107002, 0, OTHER_UNIT, "context pointer null"},
      {107017, 0, OTHER_UNIT, "invalid handle"},
      {107027, 0, OTHER_UNIT, "stream is captured"},
      {207000, 0, OTHER_UNIT, "feature not support"},
      {207001, 0, OTHER_UNIT, "driver error:out of memory"},
      {207004, 0, OTHER_UNIT, "no valid device"},
      {207007, 0, OTHER_UNIT, "no event resource"},
      {207008, 0, OTHER_UNIT, "no stream resource"},
      {207012, 0, OTHER_UNIT, "over limit"},
      {507011, 0x91, OTHER_UNIT, "the model stream execute failed"},
      {507014, 0x25, AI_CORE, "aicore timeout"},
      {507015, 0x26, AI_CORE, "aicore exception"},
      {507017, 0, AI_CPU, "aicpu timeout"},
      {507018, 0x2a, AI_CPU, "aicpu exception"},
      {507034, 0x30, VECTOR_CORE, "vector core timeout"},
      {507035, 0x31, VECTOR_CORE, "vector core exception"},
      {507046, 0, OTHER_UNIT, "stream sync timeout"},
      {507047, 0, OTHER_UNIT, "event sync timeout"},
      {0, 0, OTHER_UNIT, "runtime error"},
  };
  const code_row *row = ROWS;
  while (row->code && row->code != code) row++;
  return row;
}

const char *bl_code_reason(int code) { return row_for(code)->reason; }

int bl_code_task_result(int code) { return row_for(code)->task_result; }

#define HOST(...) BL_LOG_HOST(BL_LOG_ERROR, "RUNTIME", __VA_ARGS__)
#define DEVICE(...) BL_LOG_DEVICE(fault->point.device, __VA_ARGS__)

static void log_aicpu(const bl_fault *fault, const char *name, const char *ids) {
  const int stream = fault->point.stream;
  const uint32_t task = bl_task_id(fault->point);
  if (fault->detail.cause == BL_CAUSE_SCALAR_INPUT) {
    DEVICE("AICPU", "GetInputAndCheck", "Shape must be at least rank [1] but is rank [0]");
    DEVICE("AICPU", "Compute", "GetInputAndCheck failed");
  }
  DEVICE("CCECPU", "TransformKernelErrorCode",
         "[AICPU_PROCESSER] call aicpu api RunCpuKernel in libcpu_kernels.so failed, ret:%u.",
         UINT32_MAX);
  DEVICE("CCECPU", "PostProcessTsKernelTask",
         " Aicpu engine process failed, result[%u], opName[%s], streamId[%d], taskId[%u].",
         UINT32_MAX, name, stream, task);
  HOST("ProcessAicpuErrorInfo", "report error module_type=0, module_name=E39999");
  HOST("ProcessAicpuErrorInfo",
       "An exception occurred during AICPU execution, stream_id:%d, task_id:%u, errcode:5, "
       "msg:aicpu execute failed.",
       stream, task);
  HOST("PrintAicpuErrorInfo",
       "Aicpu kernel execute failed, %s, fault so_name=, fault kernel_name=, fault op_name=%s, "
       "extend_info=(info_type:4, info_len:%zu, msg_info:%s).",
       ids, name, strlen(name), name);
}

static void log_core(const bl_fault *fault, const char *name, const char *ids, unit faulted) {
  const bl_error_detail *detail = &fault->detail;
  const bool bad_address = detail->cause == BL_CAUSE_OTHER;
  if (detail->cause == BL_CAUSE_INDEX) {
    HOST("PrintAssertInfo",
         "[ASSERT] %s:0: Assertion `(%" PRId64 " <= index && index < %" PRId64 ")' Index %" PRId64
         " out of range[0 %" PRId64 ")!",
         name, detail->lowest, detail->length, detail->index, detail->length);
  }
  HOST("ProcessStarsCoreErrorInfo",
       "The error from device(chipId:%d, dieId:0), serial number is 1, there is an %s error "
       "exception, core id is 0, error code = %#x.",
       fault->point.device, faulted == AI_CORE ? "aicore" : "aivec", bad_address ? 0x800000 : 0);
  HOST("ProcessStarsCoreErrorInfo", "The extend info: errcode:(%#x, 0, 0) errorStr: %s.",
       bad_address ? 0x800000 : 0,
       bad_address ? "The DDR address of the MTE instruction is out of range"
                   : "timeout or trap error");
  HOST("PrintErrorInfoForDavinciTask",
       "Aicore kernel execute failed, %s, report_stream_id=%d, fault kernel_name=%s.", ids,
       fault->point.stream, name);
}

void bl_fault_log(const bl_fault *fault) {
  const char *called = fault->task ? fault->task->name : "";
  const char *name = strncmp(called, "aclnn", 5) == 0 ? called + 5 : called;
  if (*fault->detail.node) name = fault->detail.node;
  const bl_point point = fault->point;
  char ids[128];
  (void)snprintf(ids, sizeof ids, "device_id=%d, stream_id=%d, task_id=%u, flip_num=%" PRIu64,
                 point.device, point.stream, bl_task_id(point), (point.ticket - 1) >> 16);
  if (fault->status == BL_DEVICE_FAULT) {
    const code_row *row = row_for(fault->detail.code);
    if (row->faulted == AI_CPU) log_aicpu(fault, name, ids);
    if (row->faulted > AI_CPU) log_core(fault, name, ids, row->faulted);
    if (row->task_result) {
      HOST("ReportExceptProc",
           "Task exception! device_id=%d, stream_id=%d, task_id=%u, type=%d, retCode=%#x, [%s].",
           point.device, point.stream, bl_task_id(point), row->faulted == AI_CPU, row->task_result,
           row->reason);
      HOST("PreCheckTaskErr", "Kernel task happen error, retCode=%#x, [%s].", row->task_result,
           row->reason);
    }
  }
  HOST("ReportFault", "Belay: %s: %s (%s)", called, fault->message, ids);
}
