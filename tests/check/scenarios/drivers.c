// Programs for the tests of logs, injected faults, reports and traces.
#include <sys/resource.h>

#include "scenario.h"

// Prints the statuses of three launches, each with its synchronise.
DRIVER(three_launches) {
  aclTensor *out = vector(floats(4), 4);
  for (int i = 0; i < 3; i++) {
    const int launched = fill_ones(out, stream);
    printf("%d/%d ", launched, aclrtSynchronizeStream(stream));
  }
}

DRIVER(three_allocations) {
  for (int i = 0; i < 3; i++) {
    void *device = NULL, *host = NULL;
    const int status = aclrtMalloc(&device, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    printf("%d/%d ", status, aclrtMallocHost(&host, 64));
    if (device) OK(aclrtFree(device));
    if (host) OK(aclrtFreeHost(host));
  }
}

DRIVER(too_much_memory) {
  (void)aclrtMalloc(&(void *){NULL}, 1ULL << 46, ACL_MEM_MALLOC_HUGE_FIRST);
}

DRIVER(mismatched_shapes) { copy(vector(floats(4), 4), vector(floats(3), 3), stream); }

DRIVER(routine_refusals) {
  EXPECT(aclInit(NULL) == ACL_ERROR_REPEAT_INITIALIZE);
  OK(aclrtResetDevice(0));
  EXPECT(aclrtGetDevice(&(int32_t){0}) == ACL_ERROR_RT_CONTEXT_NULL);
  OK(aclrtSetDevice(0));
}

DRIVER(own_lines) {
  ACL_APP_LOG(ACL_INFO, "step %d", 1);
  ACL_APP_LOG(ACL_ERROR, "two\nlines");
}

// About 45 MB of numbered lines.
DRIVER(long_log) {
  for (int i = 0; i < 42000; i++) ACL_APP_LOG(ACL_ERROR, "%01000d", i);
}

DRIVER(no_room_for_files) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, 100});
  printf("%d\n", aclrtSetDevice(9));
}

DRIVER(repeated_mistakes) {
  aclTensor *too_long = vector(floats(3), 4);
  for (int i = 0; i < 1000; i++) fill_ones(too_long, stream);
  fill_ones(too_long, stream);
}

DRIVER(failing_itself) {
  (void)aclrtFree(&fixed);
  if (!fixed) abort();
  exit(3);
}

DRIVER(two_tracks) {
  aclTensor *large = matrix(floats(1 << 22), 1 << 11, 1 << 11, 1 << 11);
  aclTensor *small = vector(floats(8), 8), *index = indices(2, (int64_t[]){1, 0});
  aclTensor *out = vector(floats(2), 2);
  OK(fill_ones(large, other_stream));
  OK(aclrtStreamWaitEvent(stream, recorded(other_stream)));
  OK(gather(out, small, index));
  OK(move(pinned(8), floats(8), 8, stream));
  aclmdlRI graph = NULL;
  OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  OK(fill_ones(small, stream));
  OK(aclmdlRICaptureEnd(stream, &graph));
  for (int i = 0; i < 3; i++) OK(aclmdlRIExecuteAsync(graph, stream));
  OK(aclmdlRIDestroy(graph));
}

DRIVER(many_tasks) {
  aclTensor *out = vector(floats(4), 4);
  for (int i = 0; i < 5000; i++) OK(fill_ones(out, stream));
}
