#include "runtime/torch_support.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/settings.h"
#include "base/torch_npu.h"
#include "device/chip_rules.h"
#include "device/observer.h"
#include "device/queue/capture_rules.h"
#include "report/backward_pass.h"
#include "runtime/torch_messages.h"

// ---- The task queue

static atomic_bool wanted_deep_queue;

// After a refusal, torch_npu's task queue raises one error and then drops all later work in
// silence. It also launches from a thread that has no Python frames, after the tensors have been
// deleted. A value that torch_npu refuses is left for it to refuse.
static void turn_off_task_queue(void) {
  const char *value = getenv("TASK_QUEUE_ENABLE");
  const long mode = value ? strtol(value, NULL, 10) : 1;
  if (mode == 1 || mode == 2) (void)setenv("TASK_QUEUE_ENABLE", "0", 1);
  if (mode == 2) wanted_deep_queue = true;
}

bl_status bl_torch_check_capture(void) {
  static const bl_chip_rule RULE = {
      .subject = "TASK_QUEUE_ENABLE", .evidence = BL_EVIDENCE_FIRM, .refusal = BL_WRONG_STATE};
  if (!wanted_deep_queue) return BL_OK;
  return bl_chip_rule_broken(
      &RULE, "torch_npu cannot capture a graph with TASK_QUEUE_ENABLE=2; use 0 or 1");
}

// ---- The caching allocator

// The allocator reports its blocks to libms_tools_ext.so if these variables show the vendor's
// memory tool. It reads them once, just after its first allocation, so they are set only from that
// allocation until its first report.
static struct {
  const char *name;
  const char *file;  // relative to Belay's libraries
  char *ours, *programs;
} variables[] = {{.name = "LD_PRELOAD", .file = "libascend_kernel_hook.so"},
                 {.name = "ASCEND_HOME_PATH", .file = ".."}};

enum { UNASKED, ASKED, ANSWERED };
static atomic_int request;

static bool find_variables(void) {
  Dl_info own = {0};
  if (!dladdr(variables, &own)) return false;
  const int folder = (int)(basename(own.dli_fname) - own.dli_fname);
  for (int i = 0; i < BL_COUNT(variables); i++) {
    if (asprintf(&variables[i].ours, "%.*s%s", folder, own.dli_fname, variables[i].file) < 0) {
      return false;
    }
  }
  return true;
}

static void ask_for_reports(const bl_region *region, bool blank) {
  (void)blank;
  if (region->kind == BL_REGION_PINNED) return;
  if (!atomic_compare_exchange_strong(&request, &(int){UNASKED}, ASKED)) return;
  for (int i = 0; i < BL_COUNT(variables); i++) {
    const char *value = getenv(variables[i].name);
    variables[i].programs = value ? strdup(value) : NULL;
    (void)setenv(variables[i].name, variables[i].ours, 1);
  }
}

static void restore_variables(void) {
  if (request != ASKED || atomic_exchange(&request, ANSWERED) != ASKED) return;
  for (int i = 0; i < BL_COUNT(variables); i++) {
    const char *name = variables[i].name, *value = variables[i].programs;
    (void)(value ? setenv(name, value, 1) : unsetenv(name));
  }
}

static void watch_allocator(void) {
  static bl_observer observer = {.allocated = ask_for_reports};
  const char *uncached = getenv("PYTORCH_NO_NPU_MEMORY_CACHING");
  if (uncached && strtol(uncached, NULL, 10) != 0) return;
  if (find_variables()) bl_observer_add(&observer);
}

void bl_torch_block_taken(const void *address, size_t size) {
  restore_variables();
  BL_EMIT(tensor_allocated, address, size, bl_capture_is_under_way());
}

void bl_torch_block_returned(const void *address) { BL_EMIT(tensor_deleted, address); }

// ---- Start-up

void bl_torch_support_start(void) {
  static atomic_flag has_started = ATOMIC_FLAG_INIT;
  if (!bl_torch_npu_detect()) return;
  turn_off_task_queue();
  bl_torch_messages_amend();
  if (!bl_site_here() || atomic_flag_test_and_set(&has_started)) return;
  bl_backward_passes_follow();
  if (bl_settings_want_checks()) watch_allocator();
}
