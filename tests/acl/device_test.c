#include "fixture.h"

static int32_t current_device(void) {
  int32_t device = -1;
  return aclrtGetDevice(&device) == ACL_SUCCESS ? device : -1;
}

TEST(the_chip_describes_itself) {
  int64_t cores = 0, vector_cores = 0;
  aclrtRunMode mode = ACL_DEVICE;
  OK(aclGetDeviceCapability(1, ACL_DEVICE_INFO_AI_CORE_NUM, &cores));
  OK(aclGetDeviceCapability(1, ACL_DEVICE_INFO_VECTOR_CORE_NUM, &vector_cores));
  OK(aclrtGetRunMode(&mode));
  assert_int_equal(cores, 20);
  assert_int_equal(vector_cores, 40);
  assert_int_equal(mode, ACL_HOST);
  REFUSED(aclGetDeviceCapability(2, ACL_DEVICE_INFO_L2_SIZE, &cores), 107001, "deviceId is 2");
  REFUSED(aclGetDeviceCapability(0, ACL_DEVICE_INFO_UNDEFINED, &cores), 100000, "deviceInfo is -1");
}

static void *call_without_context(void *out) {
  aclError *codes = out;
  void *result = NULL;
  char byte = 0;
  codes[0] = aclrtMalloc(&result, 8, ACL_MEM_MALLOC_HUGE_FIRST);
  codes[1] = aclrtCreateStream(&result);
  codes[2] = aclrtCreateEvent(&result);
  codes[3] = aclrtSynchronizeStream(NULL);
  codes[4] = aclrtSynchronizeStream(stream);
  codes[5] = aclrtSynchronizeDevice();
  codes[6] = aclrtMemcpy(&byte, 1, "x", 1, ACL_MEMCPY_HOST_TO_HOST);
  return NULL;
}

TEST(a_new_thread_has_no_context) {
  aclError codes[7] = {0};
  run_on_another_thread(call_without_context, codes);
  for (int i = 0; i < 7; i++) assert_int_equal(codes[i], 107002);
}

static void *adopt_context(void *context) {
  const bool adopted =
      aclrtSetCurrentContext(*(aclrtContext *)context) == 0 && current_device() == 1;
  if (!adopted) *(aclrtContext *)context = NULL;
  return NULL;
}

TEST(each_thread_chooses_its_context) {
  aclrtContext primary = NULL, created = NULL;
  int32_t first_id = 0, second_id = 0;
  OK(aclrtGetCurrentContext(&primary));
  OK(aclrtStreamGetId(NULL, &first_id));
  OK(aclrtCreateContext(&created, 1));
  OK(aclrtStreamGetId(NULL, &second_id));
  assert_int_equal(current_device(), 1);
  assert_int_not_equal(first_id, second_id);

  OK(aclrtSetCurrentContext(primary));
  run_on_another_thread(adopt_context, &created);
  assert_non_null(created);
  assert_int_equal(current_device(), 0);

  OK(aclrtSetCurrentContext(created));
  OK(aclrtDestroyContext(created));
  REFUSED(aclrtSynchronizeDevice(), 107002, "destroyed");
  REFUSED(aclrtSetCurrentContext(created), 107017, "destroyed");
  REFUSED(aclrtDestroyContext(primary), 107000, "reset the device");
}

TEST(resets_are_counted) {
  OK(aclrtSetDevice(0));
  OK(aclrtResetDevice(0));
  assert_int_equal(current_device(), 0);
  OK(aclrtResetDevice(0));
  assert_int_equal(current_device(), -1);
  OK(aclrtResetDevice(0));

  OK(aclrtSetDevice(0));
  OK(aclrtSetDevice(0));
  OK(aclrtResetDeviceForce(0));
  assert_int_equal(current_device(), -1);
}

TEST(a_reset_finishes_work_and_leaves_objects_to_destroy) {
  aclrtEvent event = NULL;
  OK(aclrtCreateEvent(&event));
  uint8_t *bytes = device_bytes(64, 7), *result = pinned_bytes(64, 0);
  OK(aclrtMemcpyAsync(result, 64, bytes, 64, ACL_MEMCPY_DEVICE_TO_HOST, stream));
  OK(aclrtResetDevice(0));
  assert_int_equal(result[63], 7);
  OK(aclrtDestroyEvent(event));
  OK(aclrtDestroyStream(stream));
  OK(aclrtFree(bytes));
  OK(aclrtFreeHost(result));
}

TEST(copies_between_devices_need_peer_access) {
  int32_t can = 0;
  const uint8_t *source = device_bytes(64, 7);
  OK(aclrtSetDevice(1));
  uint8_t *target = device_bytes(64, 0);
  OK(aclrtDeviceCanAccessPeer(&can, 0, 1));
  assert_int_equal(can, 1);
  REFUSED(aclrtMemcpy(target, 64, source, 64, ACL_MEMCPY_DEVICE_TO_DEVICE), 107000, "peer access");
  REFUSED(aclrtDeviceEnablePeerAccess(2, 0), 107001, "peerDeviceId is 2");
  OK(aclrtDeviceEnablePeerAccess(0, 0));
  OK(aclrtDeviceEnablePeerAccess(0, 0));
  OK(aclrtDeviceEnablePeerAccess(1, 0));
  OK(aclrtMemcpy(target, 64, source, 64, ACL_MEMCPY_DEVICE_TO_DEVICE));
  assert_true(holds(target, 64, 7));
}

TEST(null_outputs_are_refused_by_name) {
  size_t size = 0;
  REFUSED(aclrtGetDeviceCount(NULL), 100000, "count is null");
  REFUSED(aclrtGetRunMode(NULL), 100000, "runMode is null");
  REFUSED(aclrtCreateContext(NULL, 0), 100000, "context is null");
  REFUSED(aclrtGetCurrentContext(NULL), 100000, "context is null");
  REFUSED(aclrtDeviceCanAccessPeer(NULL, 0, 1), 100000, "canAccessPeer is null");
  REFUSED(aclrtCreateStream(NULL), 100000, "stream is null");
  REFUSED(aclrtStreamQuery(stream, NULL), 100000, "status is null");
  REFUSED(aclrtCreateEvent(NULL), 100000, "event is null");
  REFUSED(aclrtMalloc(NULL, 8, ACL_MEM_MALLOC_HUGE_FIRST), 100000, "devPtr is null");
  REFUSED(aclrtGetMemInfo(ACL_HBM_MEM, &size, NULL), 100000, "totalBytes is null");
  REFUSED(aclrtLaunchHostFunc(stream, NULL, NULL), 100000, "fn is null");
  REFUSED(aclmdlRICaptureEnd(stream, NULL), 100000, "modelRI is null");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(the_chip_describes_itself),
      DEVICE_TEST(a_new_thread_has_no_context),
      DEVICE_TEST(each_thread_chooses_its_context),
      DEVICE_TEST(resets_are_counted),
      DEVICE_TEST(a_reset_finishes_work_and_leaves_objects_to_destroy),
      DEVICE_TEST(copies_between_devices_need_peer_access),
      DEVICE_TEST(null_outputs_are_refused_by_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
