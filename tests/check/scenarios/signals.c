// External events and words of memory, for which a stream may wait before they are given.
#include "scenario.h"

static aclrtEvent external_event(void) {
  aclrtEvent event = NULL;
  OK(aclrtCreateEventWithFlag(&event, ACL_EVENT_EXTERNAL));
  return event;
}

SCENARIO(external_event_recorded_too_early) {
  aclTensor *shared = vector(blank_floats(4), 4);
  aclrtEvent flag = external_event();
  OK(fill_ones(shared, other_stream));
  OK(aclrtStreamWaitEvent(stream, flag));
  OK(copy(vector(floats(4), 4), shared, stream));
  if (!fixed) OK(aclrtRecordEvent(flag, other_stream));
  OK(fill_ones(shared, other_stream));  // error: missing-sync
  if (fixed) OK(aclrtRecordEvent(flag, other_stream));
  OK(aclrtDestroyEvent(flag));
}

SCENARIO(each_wait_for_one_written_value_follows_it) {
  aclTensor *shared = vector(floats(4), 4), *out = vector(floats(4), 4);
  float *word = floats(2);
  OK(fill_ones(shared, other_stream));
  OK(aclrtValueWrite(word, 1, 0, other_stream));
  for (int i = 0; i < 2; i++) {
    OK(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_EQ, stream));
    OK(copy(out, shared, stream));
  }
}

SCENARIO(free_under_a_held_replay) {
  float *data = new_floats(4);
  aclrtEvent flag = external_event();
  aclmdlRI graph = NULL;
  OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  OK(aclrtStreamWaitEvent(stream, flag));
  OK(fill_ones(vector(data, 4), stream));
  OK(aclmdlRICaptureEnd(stream, &graph));
  if (!fixed) OK(aclrtFree(data));
  OK(aclmdlRIExecuteAsync(graph, stream));  // error: use-after-free
  if (fixed) OK(aclrtFree(data));
  OK(aclrtRecordEvent(flag, other_stream));
  OK(aclmdlRIDestroy(graph) || aclrtDestroyEvent(flag));
}

// The default stream waits for one that is held.
DRIVER(event_that_comes_late) {
  aclrtEvent flag = external_event();
  OK(aclrtStreamWaitEvent(stream, flag));
  OK(aclrtStreamWaitEvent(NULL, recorded(stream)));
  EXPECT(aclrtSynchronizeStreamWithTimeout(NULL, 11000) != ACL_SUCCESS);
  OK(aclrtRecordEvent(flag, other_stream));
  OK(aclrtDestroyEvent(flag));
}

static void pause_briefly(void *unused) {
  (void)unused;
  usleep(100000);
}

// The stream has not run the write when it is asked to wait.
DRIVER(value_that_is_undone) {
  float *word = floats(2);
  OK(aclrtLaunchHostFunc(stream, pause_briefly, NULL));
  OK(aclrtValueWrite(word, 1, 0, stream));
  OK(aclrtMemsetAsync(word, 8, 0, 8, stream));
  OK(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_EQ, stream));
  EXPECT(aclrtSynchronizeStreamWithTimeout(stream, 12000) != ACL_SUCCESS);
  OK(aclrtValueWrite(word, 1, 0, other_stream));
}
