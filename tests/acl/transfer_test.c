#include <stdlib.h>
#include <sys/mman.h>

#include "fixture.h"

// Large enough for the thread pool, and not a multiple of its pieces.
#define LARGE (3 * MIB + 17)

static uint8_t pattern[LARGE], result[LARGE];

static void prepare_buffers(void) {
  for (size_t i = 0; i < LARGE; i++) pattern[i] = (uint8_t)(i % 251);
  memset(result, 0xFF, LARGE);
}

TEST(bytes_make_the_round_trip) {
  const size_t sizes[] = {1, 4097, LARGE};
  prepare_buffers();
  for (int i = 0; i < 3; i++) {
    const size_t size = sizes[i];
    uint8_t *first = device_bytes(size, 0), *second = device_bytes(size + 1, 9);
    OK(aclrtMemcpy(first, size, pattern, size, ACL_MEMCPY_HOST_TO_DEVICE));
    OK(aclrtMemcpy(second, size, first, size, ACL_MEMCPY_DEVICE_TO_DEVICE));
    OK(aclrtMemcpy(result, size, second, size, ACL_MEMCPY_DEVICE_TO_HOST));
    assert_memory_equal(result, pattern, size);
    assert_true(holds(second + size, 1, 9));
  }
}

TEST(a_copy_may_overlap_itself) {
  prepare_buffers();
  uint8_t *bytes = device_bytes(LARGE + 5, 0);
  OK(aclrtMemcpy(bytes, LARGE, pattern, LARGE, ACL_MEMCPY_HOST_TO_DEVICE));
  OK(aclrtMemcpy(bytes + 5, LARGE, bytes, LARGE, ACL_MEMCPY_DEVICE_TO_DEVICE));
  OK(aclrtMemcpy(result, LARGE, bytes + 5, LARGE, ACL_MEMCPY_DEVICE_TO_HOST));
  assert_memory_equal(result, pattern, LARGE);
}

TEST(pointers_decide_the_direction) {
  uint8_t *bytes = device_bytes(8, 7), host[8] = {0};
  OK(aclrtMemcpy(host, 8, bytes, 8, ACL_MEMCPY_HOST_TO_DEVICE));
  assert_int_equal(host[7], 7);
  OK(aclrtMemcpy(bytes, 8, "xxxxxxxx", 8, ACL_MEMCPY_HOST_TO_HOST));
  assert_true(holds(bytes, 8, 'x'));
}

TEST(rows_leave_their_gaps_alone) {
  enum { WIDTH = 1000, HEIGHT = 2000, SOURCE_PITCH = 1003, TARGET_PITCH = 1024 };
  const size_t size = (size_t)HEIGHT * TARGET_PITCH;
  prepare_buffers();
  uint8_t *bytes = device_bytes(size, 0xEE);
  OK(aclrtMemcpy2dAsync(bytes, TARGET_PITCH, pattern, SOURCE_PITCH, WIDTH, HEIGHT,
                        ACL_MEMCPY_HOST_TO_DEVICE, stream));
  OK(aclrtSynchronizeStream(stream));
  OK(aclrtMemcpy2d(result, WIDTH + 1, bytes, TARGET_PITCH, WIDTH + 1, HEIGHT,
                   ACL_MEMCPY_DEVICE_TO_HOST));
  for (size_t row = 0; row < HEIGHT; row++) {
    assert_memory_equal(result + row * (WIDTH + 1), pattern + row * SOURCE_PITCH, WIDTH);
    assert_int_equal(result[row * (WIDTH + 1) + WIDTH], 0xEE);
  }
}

TEST(a_fill_sets_only_its_bytes) {
  uint8_t *bytes = device_bytes(LARGE + 2, 1);
  OK(aclrtMemsetAsync(bytes + 1, LARGE, 0x1234, LARGE, NULL));
  OK(aclrtSynchronizeStream(NULL));
  assert_true(holds(bytes, 1, 1) && holds(bytes + LARGE + 1, 1, 1));
  assert_true(holds(bytes + 1, LARGE, 0x34));
}

TEST(a_plain_copy_waits_for_no_stream) {
  uint8_t *bytes = device_bytes(64, 1), *pinned = pinned_bytes(64, 2);
  shut_gate(stream);
  OK(aclrtMemcpyAsync(bytes, 64, pinned, 64, ACL_MEMCPY_HOST_TO_DEVICE, stream));
  OK(aclrtFreeHost(pinned));
  assert_true(holds(bytes, 64, 1));
  open_gate();
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(bytes, 64, 2));
}

TEST(pageable_copies_finish_in_order_before_they_return) {
  uint8_t *bytes = device_bytes(64, 1), host[64];
  OK(aclrtMemsetAsync(bytes, 64, 2, 64, stream));
  OK(aclrtMemcpyAsync(host, 64, bytes, 64, ACL_MEMCPY_DEVICE_TO_HOST, stream));
  assert_int_equal(host[63], 2);
  OK(aclrtMemsetAsync(bytes, 64, 3, 64, stream));
  OK(aclrtMemcpyAsync(bytes, 64, host, 64, ACL_MEMCPY_HOST_TO_DEVICE, stream));
  memset(host, 4, 64);
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(bytes, 64, 2));
}

TEST(a_refused_transfer_writes_nothing) {
  const aclrtMemcpyKind up = ACL_MEMCPY_HOST_TO_DEVICE, down = ACL_MEMCPY_DEVICE_TO_HOST;
  uint8_t *bytes = device_bytes(64, 7), host[256] = {0};
  REFUSED(aclrtMemcpy(bytes, 8, host, 9, up), 107000, "count is 9; it must be at most destMax");
  REFUSED(aclrtMemcpy(bytes, 256, host, 256, up), 107000, "192 bytes past");
  REFUSED(aclrtMemcpyAsync(host, 256, bytes, 256, down, stream), 107000, "the source: ");
  REFUSED(aclrtMemcpy(bytes, SIZE_MAX, host, SIZE_MAX, up), 107000, "address space");
  REFUSED(aclrtMemcpy(bytes, 8, NULL, 8, up), 100000, "src is null");
  REFUSED(aclrtMemcpy(bytes, 8, host, 8, (aclrtMemcpyKind)77), 107000, "kind is 77");
  REFUSED(aclrtMemcpy2d(bytes, 4, host, 8, 8, 2, up), 107000, "dpitch");
  REFUSED(aclrtMemcpy2d(bytes, SIZE_MAX / 2, host, 8, 8, 4, up), 107000, "address space");
  REFUSED(aclrtMemset(bytes, 8, 0, 9), 107000, "maxCount");
  REFUSED(aclrtMemset(bytes, 256, 0, 256), 107000, "past");
  REFUSED(aclrtMemset(host, 8, 1, 8), 107000, "not in live device memory");
  OK(aclrtMemcpy(NULL, 0, NULL, 0, up));
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(bytes, 64, 7) && holds(host, 256, 0));
}

TEST(stale_pointers_are_refused) {
  uint8_t *live = device_bytes(64, 0), *freed = device_bytes(64, 0), host[64] = {0};
  OK(aclrtFree(freed));
  REFUSED(aclrtMemcpy(freed, 64, host, 64, ACL_MEMCPY_HOST_TO_DEVICE), 107000, "freed");
  REFUSED(aclrtMemcpy(live, 64, freed, 64, ACL_MEMCPY_DEVICE_TO_DEVICE), 107000, "freed");

  void *unmapped = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(munmap(unmapped, MIB), 0);
  REFUSED(aclrtMemcpy(live, 64, unmapped, 64, ACL_MEMCPY_HOST_TO_DEVICE), 107000, "nor mapped");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(bytes_make_the_round_trip),
      DEVICE_TEST(a_copy_may_overlap_itself),
      DEVICE_TEST(pointers_decide_the_direction),
      DEVICE_TEST(rows_leave_their_gaps_alone),
      DEVICE_TEST(a_fill_sets_only_its_bytes),
      DEVICE_TEST(a_plain_copy_waits_for_no_stream),
      DEVICE_TEST(pageable_copies_finish_in_order_before_they_return),
      DEVICE_TEST(a_refused_transfer_writes_nothing),
      DEVICE_TEST(stale_pointers_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
