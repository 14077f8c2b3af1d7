#include <sched.h>

#include "fixture.h"

static aclrtEvent new_event(void) {
  aclrtEvent event = NULL;
  OK(aclrtCreateEvent(&event));
  return event;
}

// The two queries give "complete" opposite values.
static bool is_complete(aclrtEvent event) {
  aclrtEventStatus old_status = ACL_EVENT_STATUS_RESERVED;
  aclrtEventRecordedStatus status = ACL_EVENT_RECORDED_STATUS_NOT_READY;
  OK(aclrtQueryEventStatus(event, &status));
  OK(aclrtQueryEvent(event, &old_status));
  return status == 1 && old_status == 0;
}

TEST(an_event_marks_a_point_in_its_stream) {
  aclrtEvent before = new_event(), after = new_event();
  uint8_t *bytes = device_bytes(8, 0);
  OK(aclrtMemsetAsync(bytes, 8, 7, 8, stream));
  OK(aclrtRecordEvent(before, stream));
  shut_gate(stream);
  OK(aclrtRecordEvent(after, stream));
  OK(aclrtSynchronizeEvent(before));
  assert_true(holds(bytes, 8, 7) && is_complete(before));
  assert_false(is_complete(after));
  REFUSED(aclrtSynchronizeEventWithTimeout(after, 1), 507047, "time-out");
  open_gate();
  while (!is_complete(after)) sched_yield();
}

TEST(a_wait_outlasts_its_event) {
  aclrtEvent event = new_event();
  aclrtEventWaitStatus wait = ACL_EVENT_WAIT_STATUS_RESERVED;
  uint8_t *first = device_bytes(8, 0), *second = device_bytes(8, 1);
  shut_gate(stream);
  OK(aclrtMemsetAsync(first, 8, 7, 8, stream));
  OK(aclrtRecordEvent(event, stream));
  OK(aclrtStreamWaitEvent(other_stream, event));
  OK(aclrtMemcpyAsync(second, 8, first, 8, ACL_MEMCPY_DEVICE_TO_DEVICE, other_stream));
  OK(aclrtQueryEventWaitStatus(event, &wait));
  assert_int_equal(wait, ACL_EVENT_WAIT_STATUS_NOT_READY);
  OK(aclrtRecordEvent(event, NULL));
  OK(aclrtDestroyEvent(event));
  REFUSED(aclrtSynchronizeStreamWithTimeout(other_stream, 5), 507046, "time-out");
  open_gate();
  OK(aclrtSynchronizeStream(other_stream));
  assert_true(holds(second, 8, 7));
}

TEST(two_streams_can_take_turns) {
  enum { TURNS = 500 };
  aclrtEvent event = new_event();
  uint8_t *bytes = device_bytes(TURNS + 1, 0);
  OK(aclrtMemset(bytes, 1, 7, 1));
  for (int i = 0; i < TURNS; i++) {
    aclrtStream own = i % 2 ? stream : other_stream;
    OK(aclrtStreamWaitEvent(own, event));
    OK(aclrtMemcpyAsync(bytes + i + 1, 1, bytes + i, 1, ACL_MEMCPY_DEVICE_TO_DEVICE, own));
    OK(aclrtRecordEvent(event, own));
  }
  OK(aclrtSynchronizeEvent(event));
  assert_true(holds(bytes, TURNS + 1, 7));
}

TEST(times_are_taken_when_the_stream_arrives) {
  aclrtEvent start = new_event(), end = new_event(), meanwhile = new_event();
  float ms = 0;
  REFUSED(aclrtEventElapsedTime(&ms, start, end), 107006, "startEvent has not been recorded");
  OK(aclrtRecordEvent(start, stream));
  shut_gate(stream);
  OK(aclrtRecordEvent(end, stream));
  REFUSED(aclrtEventElapsedTime(&ms, start, end), 507006, "endEvent");
  OK(aclrtRecordEvent(meanwhile, other_stream));
  open_gate();
  OK(aclrtDestroyStream(stream));
  OK(aclrtEventElapsedTime(&ms, start, end));
  assert_true(ms > 0);
  OK(aclrtEventElapsedTime(&ms, meanwhile, end));
  assert_true(ms >= 0);
}

TEST(timing_needs_its_flag) {
  aclrtEvent timed = NULL, untimed = NULL;
  float ms = 1;
  OK(aclrtCreateEventWithFlag(&timed, ACL_EVENT_TIME_LINE));
  OK(aclrtCreateEventExWithFlag(&untimed, ACL_EVENT_SYNC));
  OK(aclrtRecordEvent(timed, stream));
  OK(aclrtRecordEvent(untimed, stream));
  OK(aclrtEventElapsedTime(&ms, timed, timed));
  assert_true(ms == 0);
  REFUSED(aclrtEventElapsedTime(&ms, timed, untimed), 107006, "endEvent has no time");
  REFUSED(aclrtCreateEventWithFlag(&timed, ACL_EVENT_EXTERNAL | ACL_EVENT_SYNC), 207000,
          "flag is 0x21");
}

TEST(a_reset_takes_effect_in_stream_order) {
  aclrtEvent event = new_event();
  assert_false(is_complete(event));
  OK(aclrtSynchronizeEvent(event));
  OK(aclrtRecordEvent(event, stream));
  shut_gate(stream);
  OK(aclrtResetEvent(event, stream));
  assert_true(is_complete(event));
  open_gate();
  OK(aclrtSynchronizeStream(stream));
  assert_false(is_complete(event));
  OK(aclrtRecordEvent(event, stream));
  assert_true(is_complete(event));
}

TEST(bad_handles_are_refused) {
  aclrtEvent event = new_event();
  REFUSED(aclrtRecordEvent(stream, event), 107017, "of kind 'event'");
  OK(aclrtDestroyEvent(event));
  REFUSED(aclrtRecordEvent(event, stream), 107017, "destroyed");
  REFUSED(aclrtStreamWaitEvent(stream, event), 107017, "destroyed");
  REFUSED(aclrtSynchronizeEvent(NULL), 100000, "event is null");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(an_event_marks_a_point_in_its_stream),
      DEVICE_TEST(a_wait_outlasts_its_event),
      DEVICE_TEST(two_streams_can_take_turns),
      DEVICE_TEST(times_are_taken_when_the_stream_arrives),
      DEVICE_TEST(timing_needs_its_flag),
      DEVICE_TEST(a_reset_takes_effect_in_stream_order),
      DEVICE_TEST(bad_handles_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
