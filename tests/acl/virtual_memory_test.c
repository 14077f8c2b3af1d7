#include "fixture.h"

#define PAGE (2 * MIB)

static aclrtPhysicalMemProp properties = {
    .memAttr = ACL_HBM_MEM_HUGE,
    .location = {.id = 0, .type = ACL_MEM_LOCATION_TYPE_DEVICE},
};

_Static_assert(sizeof properties == 32 && offsetof(aclrtPhysicalMemProp, location) == 12,
               "the layout that clients are built with");

static uint8_t *reserve(size_t pages) {
  void *address = NULL;
  OK(aclrtReserveMemAddress(&address, pages * PAGE, 0, NULL, 1));
  return address;
}

static aclrtDrvMemHandle map_new(uint8_t *address, size_t size, int value) {
  aclrtDrvMemHandle handle = NULL;
  OK(aclrtMallocPhysical(&handle, size, &properties, 0));
  OK(aclrtMapMem(address, size, 0, handle, 0));
  OK(aclrtMemset(address, size, value, size));
  return handle;
}

TEST(addresses_cost_no_memory) {
  size_t granularity = 0;
  OK(aclrtMemGetAllocationGranularity(&properties, ACL_RT_MEM_ALLOC_GRANULARITY_RECOMMENDED,
                                      &granularity));
  assert_int_equal(granularity, PAGE);
  uint8_t *base = reserve(4096);
  assert_int_equal((uintptr_t)base % PAGE, 0);
  assert_int_equal(free_bytes(), CAPACITY);
  REFUSED(aclrtMemset(base, 8, 0, 8), 107000, "nothing is mapped");
  OK(aclrtReleaseMemAddress(base));
}

TEST(a_range_may_span_adjacent_mappings) {
  uint8_t *base = reserve(5);
  map_new(base, PAGE, 1);
  map_new(base + PAGE, 2 * PAGE, 1);
  map_new(base + 4 * PAGE, PAGE, 1);
  OK(aclrtMemsetAsync(base + 8, 3 * PAGE, 2, 3 * PAGE - 8, stream));
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(base + 8, 3 * PAGE - 8, 2));
  REFUSED(aclrtMemset(base, 5 * PAGE, 0, 5 * PAGE), 107000, "past the mapping");
}

TEST(contents_follow_the_physical_memory) {
  uint8_t *base = reserve(2);
  aclrtDrvMemHandle first = map_new(base, PAGE, 1), second = map_new(base + PAGE, PAGE, 2);
  OK(aclrtUnmapMem(base));
  OK(aclrtUnmapMem(base + PAGE));
  assert_false(holds(base, 8, 1));
  OK(aclrtMapMem(base, PAGE, 0, second, 0));
  OK(aclrtMapMem(base + PAGE, PAGE, 0, first, 0));
  assert_true(holds(base, PAGE, 2) && holds(base + PAGE, PAGE, 1));
}

TEST(memory_counts_until_it_is_both_freed_and_unmapped) {
  aclrtDrvMemHandle too_much = NULL;
  uint8_t *base = reserve(1);
  OK(aclrtFreePhysical(map_new(base, PAGE, 1)));
  assert_true(holds(base, PAGE, 1));
  REFUSED(aclrtMallocPhysical(&too_much, CAPACITY, &properties, 0), 207001, "free");
  OK(aclrtUnmapMem(base));
  assert_int_equal(free_bytes(), CAPACITY);
}

TEST(queued_work_keeps_its_mappings_across_a_reset) {
  uint8_t *base = reserve(2), *result = device_bytes(2 * PAGE, 0);
  aclrtDrvMemHandle first = map_new(base, PAGE, 7), second = map_new(base + PAGE, PAGE, 7);
  OK(aclrtResetDevice(0));
  OK(aclrtSetDevice(0));
  shut_gate(stream);
  OK(aclrtMemcpyAsync(result, 2 * PAGE, base, 2 * PAGE, ACL_MEMCPY_DEVICE_TO_DEVICE, stream));
  OK(aclrtSetDevice(1));
  OK(aclrtResetDevice(1));  // the thread now has no context
  OK(aclrtUnmapMem(base));
  OK(aclrtUnmapMem(base + PAGE));
  OK(aclrtFreePhysical(first));
  OK(aclrtFreePhysical(second));
  OK(aclrtReleaseMemAddress(base));
  open_gate();
  OK(aclrtSetDevice(0));
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(result, 2 * PAGE, 7));
}

TEST(a_new_mapping_waits_for_work_on_the_old_one) {
  uint8_t *base = reserve(2);
  aclrtDrvMemHandle old = map_new(base, PAGE, 1);
  OK(aclrtMemsetAsync(base, PAGE, 2, PAGE, stream));
  OK(aclrtUnmapMem(base));
  map_new(base, PAGE, 3);
  OK(aclrtMapMem(base + PAGE, PAGE, 0, old, 0));
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(base, PAGE, 3) && holds(base + PAGE, PAGE, 2));
}

TEST(a_new_mapping_does_not_wait_for_a_held_stream) {
  uint8_t *base = reserve(1);
  aclrtEvent flag = NULL;
  OK(aclrtCreateEventWithFlag(&flag, ACL_EVENT_EXTERNAL));
  map_new(base, PAGE, 1);
  OK(aclrtStreamWaitEvent(stream, flag));
  OK(aclrtMemsetAsync(base, 8, 3, 8, stream));
  OK(aclrtUnmapMem(base));
  map_new(base, PAGE, 2);
  OK(aclrtRecordEvent(flag, other_stream));
  OK(aclrtSynchronizeStream(stream));
  assert_true(holds(base, 8, 3) && holds(base + 8, 8, 2));
}

TEST(a_graph_uses_whatever_is_mapped_at_its_addresses) {
  aclmdlRI graph = NULL;
  uint8_t *base = reserve(2);
  aclrtDrvMemHandle old = map_new(base, PAGE, 1);
  OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  OK(aclrtMemsetAsync(base, PAGE, 9, PAGE, stream));
  OK(aclmdlRICaptureEnd(stream, &graph));
  OK(aclrtUnmapMem(base));
  map_new(base, PAGE, 2);
  OK(aclrtMapMem(base + PAGE, PAGE, 0, old, 0));
  OK(aclmdlRIExecute(graph, -1));
  assert_true(holds(base, PAGE, 9) && holds(base + PAGE, PAGE, 1));
  OK(aclrtUnmapMem(base));
  OK(aclmdlRIExecute(graph, -1));  // writes to nothing, without crashing
}

TEST(bad_mappings_are_refused) {
  aclrtDrvMemHandle spare = NULL;
  void *address = NULL;
  uint8_t *base = reserve(3);
  aclrtDrvMemHandle mapped = map_new(base, PAGE, 1);
  OK(aclrtMallocPhysical(&spare, 2 * PAGE, &properties, 0));
  REFUSED(aclrtMapMem(base, 2 * PAGE, 0, spare, 0), 107000, "overlap");
  REFUSED(aclrtMapMem(base + 2 * PAGE, 2 * PAGE, 0, spare, 0), 107000, "one reserved range");
  REFUSED(aclrtMapMem(base + 64, 2 * PAGE, 0, spare, 0), 107000, "multiple");
  REFUSED(aclrtMapMem(base + PAGE, PAGE, 0, spare, 0), 107000, "size is");
  REFUSED(aclrtMapMem(base + PAGE, 2 * PAGE, 8, spare, 0), 100000, "offset is 8");
  REFUSED(aclrtMapMem(base + PAGE, PAGE, 0, mapped, 0), 207000, "one address at a time");
  REFUSED(aclrtMapMem(base + PAGE, PAGE, 0, stream, 0), 107017, "stream");
  REFUSED(aclrtUnmapMem(base + PAGE), 107000, "not a live mapping");
  REFUSED(aclrtFree(base), 107000, "mapping");
  REFUSED(aclrtReleaseMemAddress(base), 107000, "unmap it first");
  REFUSED(aclrtReserveMemAddress(&address, SIZE_MAX, 0, NULL, 0), 207001, "addresses");
  assert_true(holds(base, PAGE, 1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      DEVICE_TEST(addresses_cost_no_memory),
      DEVICE_TEST(a_range_may_span_adjacent_mappings),
      DEVICE_TEST(contents_follow_the_physical_memory),
      DEVICE_TEST(memory_counts_until_it_is_both_freed_and_unmapped),
      DEVICE_TEST(queued_work_keeps_its_mappings_across_a_reset),
      DEVICE_TEST(a_new_mapping_waits_for_work_on_the_old_one),
      DEVICE_TEST(a_new_mapping_does_not_wait_for_a_held_stream),
      DEVICE_TEST(a_graph_uses_whatever_is_mapped_at_its_addresses),
      DEVICE_TEST(bad_mappings_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
