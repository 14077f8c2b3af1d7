// Task groups and external events, with which a server changes a graph between its replays.
#include "base/macros.h"
#include "fixture.h"

static aclrtEvent external_event(void) {
  aclrtEvent event = NULL;
  OK(aclrtCreateEventWithFlag(&event, ACL_EVENT_EXTERNAL));
  return event;
}

static aclrtTaskGrp capture_fill(uint8_t *bytes, int value) {
  aclrtTaskGrp group = NULL;
  OK(aclmdlRICaptureTaskGrpBegin(stream));
  OK(aclrtMemsetAsync(bytes, 8, value, 8, stream));
  OK(aclmdlRICaptureTaskGrpEnd(stream, &group));
  return group;
}

static void update_fill(aclrtTaskGrp group, uint8_t *bytes, int value) {
  OK(aclmdlRICaptureTaskUpdateBegin(other_stream, group));
  OK(aclrtMemsetAsync(bytes, 8, value, 8, other_stream));
  OK(aclmdlRICaptureTaskUpdateEnd(other_stream));
}

static void copy(uint8_t *target, const uint8_t *source, aclrtStream on) {
  OK(aclrtMemcpyAsync(target, 8, source, 8, ACL_MEMCPY_DEVICE_TO_DEVICE, on));
}

TEST(an_update_changes_later_replays_only) {
  uint8_t *first = device_bytes(8, 0), *second = device_bytes(8, 0);
  begin_capture();
  aclrtTaskGrp group = capture_fill(first, 1);
  aclmdlRI graph = end_capture();
  shut_gate(stream);
  OK(aclmdlRIExecuteAsync(graph, stream));
  update_fill(group, second, 2);
  open_gate();
  OK(aclrtSynchronizeDevice());
  assert_true(holds(first, 8, 1) && holds(second, 8, 0));
  OK(aclmdlRIExecuteAsync(graph, stream));
  OK(aclmdlRIDestroy(graph));
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(second, 8, 2));
  REFUSED(aclmdlRICaptureTaskUpdateBegin(other_stream, group), 107017, "destroyed");
}

TEST(a_replay_waits_for_the_updates_that_follow_it) {
  enum { LAYERS = 3 };
  uint8_t *middle = device_bytes(8, 0), *results[LAYERS];
  aclrtEvent events[LAYERS];
  aclrtTaskGrp groups[LAYERS];
  for (int i = 0; i < LAYERS; i++) results[i] = device_bytes(8, 0);
  begin_capture();
  for (int i = 0; i < LAYERS; i++) {
    events[i] = external_event();
    OK(aclrtStreamWaitEvent(stream, events[i]));
    OK(aclrtResetEvent(events[i], stream));
    groups[i] = capture_fill(middle, 0);
    copy(results[i], middle, stream);
  }
  aclmdlRI graph = end_capture();
  for (int round = 1; round <= 20; round++) {
    OK(aclmdlRIExecuteAsync(graph, stream));
    for (int i = 0; i < LAYERS; i++) {
      assert_false(is_idle(stream));
      update_fill(groups[i], middle, 10 * round + i);
      OK(aclrtRecordEvent(events[i], other_stream));
    }
    OK(aclrtSynchronizeStream(stream));
    for (int i = 0; i < LAYERS; i++) assert_true(holds(results[i], 8, 10 * round + i));
  }
}

TEST(a_held_stream_holds_its_waiters_and_follows_the_recording_stream) {
  uint8_t *source = device_bytes(8, 0), *middle = device_bytes(8, 0), *target = device_bytes(8, 0);
  aclrtEvent flag = external_event(), copied = NULL;
  OK(aclrtCreateEvent(&copied));
  OK(aclrtStreamWaitEvent(stream, flag));
  copy(middle, source, stream);
  OK(aclrtRecordEvent(copied, stream));
  OK(aclrtStreamWaitEvent(NULL, copied));
  copy(target, middle, NULL);
  REFUSED(aclrtSynchronizeStreamWithTimeout(NULL, 5), 507046, "time-out");
  shut_gate(other_stream);
  OK(aclrtMemsetAsync(source, 8, 7, 8, other_stream));
  OK(aclrtRecordEvent(flag, other_stream));
  REFUSED(aclrtSynchronizeStreamWithTimeout(NULL, 5), 507046, "time-out");
  open_gate();
  OK(aclrtSynchronizeStream(NULL));
  assert_true(holds(target, 8, 7));
}

TEST(a_graph_can_record_an_external_event) {
  uint8_t *source = device_bytes(8, 0), *target = device_bytes(8, 0);
  aclrtEvent flag = external_event();
  begin_capture();
  OK(aclrtMemsetAsync(source, 8, 7, 8, stream));
  OK(aclrtRecordEvent(flag, stream));
  aclmdlRI graph = end_capture();
  OK(aclrtStreamWaitEvent(other_stream, flag));
  copy(target, source, other_stream);
  assert_false(is_idle(other_stream));
  OK(aclmdlRIExecuteAsync(graph, stream));
  OK(aclrtSynchronizeStream(other_stream));
  assert_true(holds(target, 8, 7));
}

TEST(a_held_stream_takes_more_than_its_depth_and_can_be_destroyed) {
  uint8_t *bytes = device_bytes(8, 0);
  OK(aclrtStreamWaitEvent(stream, external_event()));
  for (int i = 0; i < 5000; i++) OK(aclrtMemsetAsync(bytes, 8, 7, 8, stream));
  OK(aclrtDestroyStreamForce(stream));
  assert_true(holds(bytes, 8, 0));
}

TEST(a_value_holds_a_replay_as_torch_npu_arranges_it) {
  uint8_t *bytes = device_bytes(8, 0);
  void *word = NULL;
  begin_capture();
  OK(aclrtMalloc(&word, 32, ACL_MEM_MALLOC_NORMAL_ONLY));
  REFUSED(aclrtMemset(word, 32, 0, 32), 107030, "captur");
  aclmdlRICaptureMode mode = ACL_MODEL_RI_CAPTURE_MODE_RELAXED;
  OK(aclmdlRICaptureThreadExchangeMode(&mode));
  assert_int_equal(mode, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL);
  OK(aclrtMemset(word, 32, 0, 32));
  OK(aclmdlRICaptureThreadExchangeMode(&mode));
  OK(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_EQ, stream));
  OK(aclrtValueWrite(word, 0, 0, stream));
  aclrtTaskGrp group = capture_fill(bytes, 0);
  aclmdlRI graph = end_capture();
  for (int round = 1; round <= 5; round++) {
    OK(aclmdlRIExecuteAsync(graph, stream));
    REFUSED(aclrtSynchronizeStreamWithTimeout(stream, 3), 507046, "time-out");
    update_fill(group, bytes, round);
    OK(aclrtValueWrite(word, 1, 0, other_stream));
    OK(aclrtSynchronizeStream(stream));
    assert_true(holds(bytes, 8, round) && holds(word, 8, 0));
  }
}

TEST(each_relation_ends_a_wait_whatever_writes_the_word) {
  static const struct {
    uint32_t flag;
    uint64_t value, too_early, right;
  } WAITS[] = {{ACL_STREAM_WAIT_VALUE_GEQ, 5, 4, 6},
               {ACL_STREAM_WAIT_VALUE_GEQ, UINT64_MAX, UINT64_MAX - 1, 1},
               {ACL_STREAM_WAIT_VALUE_EQ, 5, 6, 5},
               {ACL_STREAM_WAIT_VALUE_AND, 6, 9, 3},
               {ACL_STREAM_WAIT_VALUE_NOR, ~UINT64_C(6), 6, 2}};
  uint8_t *word = device_bytes(8, 0);
  for (int i = 0; i < 2 * BL_COUNT(WAITS); i++) {
    const __typeof__(*WAITS) *wait = &WAITS[i / 2];
    OK(aclrtValueWrite(word, wait->right, 0, stream));
    OK(aclrtMemcpyAsync(word, 8, &wait->too_early, 8, ACL_MEMCPY_HOST_TO_DEVICE, stream));
    if (i % 2) OK(aclrtValueWrite(word, wait->too_early, 0, stream));
    OK(aclrtSynchronizeStream(stream));
    OK(aclrtValueWait(word, wait->value, wait->flag, stream));
    REFUSED(aclrtSynchronizeStreamWithTimeout(stream, 3), 507046, "time-out");
    OK(aclrtMemcpyAsync(word, 8, &wait->right, 8, ACL_MEMCPY_HOST_TO_DEVICE, other_stream));
    OK(aclrtSynchronizeStream(stream));
  }
  uint64_t on_host = 0;
  REFUSED(aclrtValueWait(&on_host, 0, 0, stream), 107000, "devAddr");
  REFUSED(aclrtValueWait(word, 0, 4, stream), 100000, "flag is 4");
  OK(aclrtValueWait(word, 99, ACL_STREAM_WAIT_VALUE_EQ, stream));  // aclFinalize must not hang
}

TEST(a_replay_waits_again_if_a_fill_has_cleared_the_word) {
  uint8_t *bytes = device_bytes(8, 0), *word = device_bytes(8, 0);
  aclrtEvent cleared = NULL;
  OK(aclrtCreateEvent(&cleared));
  begin_capture();
  OK(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_EQ, stream));
  aclrtTaskGrp group = capture_fill(bytes, 0);
  aclmdlRI graph = end_capture();
  // No wait uses this write, as when the word's memory has belonged to another event.
  OK(aclrtValueWrite(word, 1, 0, other_stream));
  OK(aclrtSynchronizeStream(other_stream));
  OK(aclrtMemset(word, 8, 0, 8));
  for (int round = 1; round <= 3; round++) {
    shut_gate(stream);
    OK(aclrtMemsetAsync(word, 8, 0, 8, stream));
    OK(aclrtRecordEvent(cleared, stream));
    OK(aclmdlRIExecuteAsync(graph, stream));
    open_gate();
    OK(aclrtSynchronizeEvent(cleared));
    update_fill(group, bytes, round);
    OK(aclrtValueWrite(word, 1, 0, other_stream));
    OK(aclrtSynchronizeStream(stream));
    assert_true(holds(bytes, 8, round));
  }
}

TEST(finalising_ends_a_wait_whose_write_was_undone) {
  uint8_t *word = device_bytes(8, 0);
  shut_gate(stream);
  OK(aclrtValueWrite(word, 1, 0, stream));
  OK(aclrtMemsetAsync(word, 8, 0, 8, stream));
  OK(aclrtValueWait(word, 1, ACL_STREAM_WAIT_VALUE_EQ, stream));
  open_gate();
  REFUSED(aclrtSynchronizeStreamWithTimeout(stream, 3), 507046, "time-out");
}

TEST(misplaced_calls_are_refused_and_change_nothing) {
  uint8_t *bytes = device_bytes(8, 0);
  aclrtTaskGrp none = NULL;
  aclrtEvent flag = external_event();
  REFUSED(aclmdlRICaptureTaskGrpBegin(stream), 107000, "not capturing");
  REFUSED(aclmdlRICaptureTaskUpdateEnd(stream), 107000, "no task update");
  begin_capture();
  REFUSED(aclmdlRICaptureTaskGrpEnd(stream, &none), 107000, "no task group");
  aclrtTaskGrp group = capture_fill(bytes, 1);
  REFUSED(aclmdlRICaptureTaskUpdateBegin(stream, group), 107027, "capturing");
  aclmdlRI graph = end_capture();

  OK(aclmdlRICaptureTaskUpdateBegin(other_stream, group));
  REFUSED(aclrtRecordEvent(flag, other_stream), 107000, "in a task update");
  for (int i = 0; i < 2; i++) OK(aclrtMemsetAsync(bytes, 8, 2, 8, other_stream));
  REFUSED(aclmdlRICaptureTaskUpdateEnd(other_stream), 107000, "has 2 tasks, but the group has 1");
  OK(aclmdlRIExecute(graph, -1));
  assert_true(holds(bytes, 8, 1));

  begin_capture();
  OK(aclmdlRICaptureTaskGrpBegin(stream));
  OK(aclrtMemsetAsync(bytes, 8, 3, 8, stream));
  REFUSED(aclmdlRICaptureEnd(stream, &graph), 107000, "in a task group");
  OK(aclrtSynchronizeStream(stream));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(an_update_changes_later_replays_only),
      DEVICE_TEST(a_replay_waits_for_the_updates_that_follow_it),
      DEVICE_TEST(a_held_stream_holds_its_waiters_and_follows_the_recording_stream),
      DEVICE_TEST(a_graph_can_record_an_external_event),
      DEVICE_TEST(a_held_stream_takes_more_than_its_depth_and_can_be_destroyed),
      DEVICE_TEST(a_value_holds_a_replay_as_torch_npu_arranges_it),
      DEVICE_TEST(each_relation_ends_a_wait_whatever_writes_the_word),
      DEVICE_TEST(a_replay_waits_again_if_a_fill_has_cleared_the_word),
      DEVICE_TEST(finalising_ends_a_wait_whose_write_was_undone),
      DEVICE_TEST(misplaced_calls_are_refused_and_change_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
