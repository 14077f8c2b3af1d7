#include "fixture.h"

static aclmdlRI graph_captured_by(aclrtStream queried) {
  aclmdlRICaptureStatus status = ACL_MODEL_RI_CAPTURE_STATUS_INVALIDATED;
  aclmdlRI graph = NULL;
  OK(aclmdlRICaptureGetInfo(queried, &status, &graph));
  assert_int_equal(status,
                   graph ? ACL_MODEL_RI_CAPTURE_STATUS_ACTIVE : ACL_MODEL_RI_CAPTURE_STATUS_NONE);
  return graph;
}

TEST(tasks_run_at_each_replay_and_not_at_capture) {
  uint8_t *source = device_bytes(8, 1), *target = device_bytes(8, 0);
  atomic_int calls = 0;
  begin_capture();
  aclmdlRI graph = graph_captured_by(stream);
  OK(aclrtMemcpyAsync(target, 8, source, 8, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
  OK(aclrtLaunchHostFunc(stream, increment, &calls));
  assert_ptr_equal(end_capture(), graph);
  assert_null(graph_captured_by(stream));
  OK(aclrtSynchronizeDevice());
  assert_true(holds(target, 8, 0));
  for (int round = 1; round <= 3; round++) {
    OK(aclrtMemsetAsync(source, 8, round, 8, stream));
    OK(aclmdlRIExecuteAsync(graph, stream));
    OK(aclrtSynchronizeStream(stream));
    assert_true(holds(target, 8, round));
    assert_int_equal(calls, round);
  }
}

TEST(a_replay_outlasts_the_graph_and_its_memory) {
  uint8_t *middle = device_bytes(8, 0), *target = device_bytes(8, 0), host[8];
  memset(host, 7, 8);
  begin_capture();
  OK(aclrtMemcpyAsync(middle, 8, host, 8, ACL_MEMCPY_HOST_TO_DEVICE, stream));
  OK(aclrtMemcpyAsync(target, 8, middle, 8, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
  aclmdlRI graph = end_capture();
  memset(host, 1, 8);
  shut_gate(stream);
  OK(aclmdlRIExecuteAsync(graph, stream));
  OK(aclmdlRIDestroy(graph));
  OK(aclrtFree(middle));
  open_gate();
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(target, 8, 7));
  REFUSED(aclmdlRIExecuteAsync(graph, stream), 107017, "destroyed");
}

TEST(replays_on_two_streams_take_turns) {
  atomic_int calls = 0;
  begin_capture();
  OK(aclrtLaunchHostFunc(stream, increment, &calls));
  aclmdlRI graph = end_capture();
  shut_gate(stream);
  OK(aclmdlRIExecuteAsync(graph, stream));
  OK(aclmdlRIExecuteAsync(graph, other_stream));
  REFUSED(aclrtSynchronizeStreamWithTimeout(other_stream, 5), 507046, "time-out");
  open_gate();
  OK(aclrtSynchronizeStream(other_stream));
  assert_int_equal(calls, 2);
}

TEST(a_stream_joins_the_capture_through_an_event) {
  aclrtEvent event = NULL;
  aclmdlRI unused = NULL;
  uint8_t *first = device_bytes(8, 0), *second = device_bytes(8, 0);
  OK(aclrtCreateEvent(&event));
  begin_capture();
  OK(aclrtMemsetAsync(first, 8, 7, 8, stream));
  OK(aclrtRecordEvent(event, stream));
  REFUSED(aclrtSynchronizeEvent(event), 107027, "capture");
  OK(aclrtStreamWaitEvent(other_stream, event));
  assert_ptr_equal(graph_captured_by(other_stream), graph_captured_by(stream));
  OK(aclrtMemcpyAsync(second, 8, first, 8, ACL_MEMCPY_DEVICE_TO_DEVICE, other_stream));
  OK(aclrtRecordEvent(event, other_stream));
  OK(aclrtStreamWaitEvent(stream, event));
  REFUSED(aclmdlRICaptureEnd(other_stream, &unused), 107000, "no capture was begun");
  aclmdlRI graph = end_capture();
  OK(aclrtSynchronizeStream(other_stream));
  assert_true(holds(second, 8, 0));
  OK(aclmdlRIExecute(graph, -1));
  assert_true(holds(second, 8, 7));
}

TEST(calls_that_need_results_are_refused_during_capture) {
  uint8_t *bytes = device_bytes(8, 0), host[8];
  REFUSED(aclmdlRICaptureBegin(NULL, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL), 107000, "default stream");
  begin_capture();
  aclmdlRI graph = graph_captured_by(stream);
  REFUSED(aclrtSynchronizeStream(stream), 107027, "capturing");
  REFUSED(aclrtMemcpyAsync(host, 8, bytes, 8, ACL_MEMCPY_DEVICE_TO_HOST, stream), 107027, "pinned");
  REFUSED(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_RELAXED), 107027, "another");
  REFUSED(aclmdlRIExecuteAsync(graph, other_stream), 107027, "end the capture");
  REFUSED(aclmdlRIDestroy(graph), 107027, "end the capture");
  OK(aclmdlRIExecute(end_capture(), -1));
  OK(aclrtSetDevice(1));
  REFUSED(aclmdlRIExecute(graph, -1), 107000, "device 0");
}

TEST(destroying_the_stream_abandons_its_capture) {
  uint8_t *bytes = device_bytes(8, 0);
  begin_capture();
  aclmdlRI graph = graph_captured_by(stream);
  OK(aclrtMemsetAsync(bytes, 8, 7, 8, stream));
  OK(aclrtDestroyStream(stream));
  REFUSED(aclmdlRIDestroy(graph), 107017, "destroyed");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(tasks_run_at_each_replay_and_not_at_capture),
      DEVICE_TEST(a_replay_outlasts_the_graph_and_its_memory),
      DEVICE_TEST(replays_on_two_streams_take_turns),
      DEVICE_TEST(a_stream_joins_the_capture_through_an_event),
      DEVICE_TEST(calls_that_need_results_are_refused_during_capture),
      DEVICE_TEST(destroying_the_stream_abandons_its_capture),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
