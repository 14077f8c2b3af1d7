#include "fixture.h"

static uint64_t this_thread(void) { return (uint64_t)pthread_self(); }

static void note_thread(void *out) { *(uint64_t *)out = this_thread(); }

TEST(a_host_function_never_runs_on_the_waiting_thread) {
  uint8_t *bytes = device_bytes(8, 0);
  for (int round = 0; round < 100; round++) {
    uint64_t thread = this_thread();
    OK(aclrtMemsetAsync(bytes, 8, 7, 8, stream));
    OK(aclrtLaunchHostFunc(stream, note_thread, &thread));
    OK(aclrtSynchronizeStream(stream));
    assert_int_not_equal(thread, this_thread());
  }
}

static void wait_for_own_stream(void *out) {
  aclError *codes = out;
  aclrtSetDevice(0);
  codes[0] = aclrtSynchronizeStream(stream);
  codes[1] = aclrtSynchronizeDevice();
  codes[2] = aclrtDestroyStream(stream);
  codes[3] = aclrtResetDeviceForce(0);
  codes[4] = aclFinalize();
}

TEST(a_callback_that_would_deadlock_gets_an_error) {
  aclError from_worker[5] = {0}, from_subscriber[5] = {0};
  OK(aclrtLaunchHostFunc(stream, wait_for_own_stream, from_worker));
  OK(aclrtSubscribeReport(this_thread(), stream));
  OK(aclrtLaunchCallback(wait_for_own_stream, from_subscriber, ACL_CALLBACK_BLOCK, stream));
  OK(aclrtProcessReport(-1));
  OK(aclrtSynchronizeStream(stream));
  const aclError expected[5] = {107000, 107000, 107000, 107000, 207000};
  assert_memory_equal(from_worker, expected, sizeof expected);
  assert_memory_equal(from_subscriber, expected, sizeof expected);
}

TEST(a_blocking_callback_holds_its_stream_until_it_is_processed) {
  uint64_t thread = 0;
  OK(aclrtSubscribeReport(this_thread(), stream));
  OK(aclrtLaunchCallback(note_thread, &thread, ACL_CALLBACK_BLOCK, stream));
  REFUSED(aclrtSynchronizeStreamWithTimeout(stream, 5), 507046, "time-out");
  OK(aclrtProcessReport(-1));
  assert_int_equal(thread, this_thread());
  OK(aclrtSynchronizeStream(stream));
}

TEST(other_callbacks_wait_to_be_processed_one_at_a_time) {
  atomic_int first = 0, second = 0;
  OK(aclrtSubscribeReport(this_thread(), stream));
  shut_gate(stream);
  OK(aclrtLaunchCallback(increment, &first, ACL_CALLBACK_NO_BLOCK, stream));
  OK(aclrtLaunchCallback(increment, &second, ACL_CALLBACK_NO_BLOCK, stream));
  REFUSED(aclrtProcessReport(1), 507012, "time-out");
  open_gate();
  OK(aclrtSynchronizeStream(stream));
  OK(aclrtUnSubscribeReport(this_thread(), stream));
  OK(aclrtProcessReport(-1));
  assert_true(first == 1 && second == 0);
  OK(aclrtProcessReport(-1));
  assert_int_equal(second, 1);
}

TEST(subscriptions_are_checked) {
  REFUSED(aclrtLaunchCallback(increment, NULL, ACL_CALLBACK_BLOCK, stream), 107015, "subscribed");
  REFUSED(aclrtProcessReport(-1), 107012, "not subscribed");
  OK(aclrtSubscribeReport(this_thread(), stream));
  REFUSED(aclrtSubscribeReport(1, stream), 107011, "already");
  REFUSED(aclrtUnSubscribeReport(1, stream), 107011, "not subscribed");
  OK(aclrtDestroyStream(stream));
  REFUSED(aclrtProcessReport(-1), 107012, "not subscribed");
}

TEST(a_callback_that_loses_its_thread_is_a_fault) {
  OK(aclrtSubscribeReport(this_thread(), stream));
  OK(aclrtLaunchCallback(increment, NULL, ACL_CALLBACK_BLOCK, stream));
  OK(aclrtUnSubscribeReport(this_thread(), stream));
  REFUSED(aclrtSynchronizeStream(stream), 107000, "lost its subscribed thread");
}

TEST(unprocessed_callbacks_do_not_hold_up_finalising) {
  atomic_int calls = 0;
  OK(aclrtSubscribeReport(this_thread(), stream));
  OK(aclrtLaunchCallback(increment, &calls, ACL_CALLBACK_NO_BLOCK, stream));
  OK(aclrtSynchronizeStream(stream));
  OK(aclrtLaunchCallback(increment, &calls, ACL_CALLBACK_BLOCK, stream));
  OK(aclFinalize());
  OK(aclInit(NULL));
  REFUSED(aclrtProcessReport(-1), 107012, "not subscribed");
  assert_int_equal(calls, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(a_host_function_never_runs_on_the_waiting_thread),
      DEVICE_TEST(a_callback_that_would_deadlock_gets_an_error),
      DEVICE_TEST(a_blocking_callback_holds_its_stream_until_it_is_processed),
      DEVICE_TEST(other_callbacks_wait_to_be_processed_one_at_a_time),
      DEVICE_TEST(subscriptions_are_checked),
      DEVICE_TEST(a_callback_that_loses_its_thread_is_a_fault),
      DEVICE_TEST(unprocessed_callbacks_do_not_hold_up_finalising),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
