// Device memory, threads, and sharing the runtime with AscendCL.
#include <acl/acl.h>
#include <pthread.h>
#include <stdlib.h>

#include "arrayfire/arrays.h"
#include "base/environment.h"

enum { MIB = 1 << 20, DEVICE_MIB = 64, THREADS = 4, ROUNDS = 200 };

static int start(void **state __attribute__((unused))) {
  setenv("BELAY_DEVICE_MEMORY", "64M", 1);
  return aclInit(NULL) || aclrtSetDevice(0);
}

static int stop(void **state __attribute__((unused))) { return aclFinalize(); }

static size_t used_bytes(void) {
  size_t unused = 0, all = 0;
  assert_int_equal(aclrtGetMemInfo(ACL_HBM_MEM, &unused, &all), ACL_SUCCESS);
  return all - unused;
}

TEST(views_and_constants_take_no_memory) {
  af_array matrix = numbers(512, 512, f32), views[5] = {0};
  const size_t used = used_bytes();
  OK(af_reorder(&views[0], matrix, 3, 1, 0, 2));
  OK(af_index(&views[1], matrix, 2, (const af_seq[]){{-1, 0, -2}, af_span}));
  OK(af_flat(&views[2], matrix));
  OK(af_tile(&views[3], matrix, 1, 1, 1000, 1));
  OK(af_constant(&views[4], 1, 1, (const dim_t[]){1LL << 40}, f32));
  assert_int_equal(used_bytes(), used);
  for (int i = 0; i < 5; i++) OK(af_release_array(views[i]));
  OK(af_release_array(matrix));
}

TEST(an_array_that_is_not_shared_changes_in_place) {
  af_array large = numbers(MIB, 10, s32), part = NULL;  // over half of the device
  OK(af_index(&part, large, 1, &(af_seq){5, 5, 1}));
  OK(af_assign_seq(&large, large, 1, &(af_seq){0, 0, 1}, part));
  int first = 0;
  OK(af_get_scalar(&first, large));
  assert_int_equal(first, 5);

  af_array sharer = NULL;
  OK(af_retain_array(&sharer, large));
  REFUSED(AF_ERR_NO_MEM, "bytes", af_assign_seq, &large, large, 1, &af_span, part);
  OK(af_release_array(sharer));
  OK(af_assign_seq(&large, large, 1, &af_span, part));
  assert_int_equal(total(large), 50L * MIB);
  OK(af_release_array(large));
  OK(af_release_array(part));
}

TEST(released_memory_is_kept_within_bounds_and_given_up_when_needed) {
  for (int size = 1; size <= 40; size++) OK(af_release_array(numbers(size, 50000, u8)));
  const size_t kept = used_bytes();
  assert_in_range(kept, MIB, DEVICE_MIB * MIB / 8);
  af_array again = numbers(40, 50000, u8);
  assert_int_equal(used_bytes(), kept);
  OK(af_release_array(again));
  OK(af_release_array(numbers(DEVICE_MIB, MIB, u8)));
}

TEST(an_upload_leaves_queued_work_its_input) {
  static const int ZEROS[100 * 1000];
  for (int round = 0; round < 20; round++) {
    af_array input = numbers(100, 1000, s32), largest = NULL, upload = NULL;
    OK(af_max(&largest, input, 1));
    OK(af_release_array(input));
    OK(af_create_array(&upload, ZEROS, 2, (const dim_t[]){100, 1000}, s32));
    assert_int_equal(total(upload), 0);
    assert_int_equal(total(largest), 100 * 99900 + 4950);
    OK(af_release_array(upload));
    OK(af_release_array(largest));
  }
}

TEST(an_array_can_start_from_ascendcl_memory) {
  void *memory = NULL;
  af_array array = NULL;
  assert_int_equal(aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
  assert_int_equal(aclrtMemset(memory, 64, 2, 64), ACL_SUCCESS);
  REFUSED(AF_ERR_ARG, "the source", af_device_array, &array, memory, 1, (const dim_t[]){999}, u8);
  OK(af_device_array(&array, memory, 1, (const dim_t[]){64}, u8));
  assert_int_equal(aclrtFree(memory), ACL_SUCCESS);
  assert_int_equal(total(array), 128);
  OK(af_release_array(array));
}

TEST(finalising_the_runtime_ends_its_arrays) {
  af_array old = numbers(10, 10, f32);
  OK(af_release_array(numbers(10, 10, f32)));
  assert_int_equal(stop(NULL) || start(NULL), 0);
  af_array fresh = numbers(10, 10, f32);
  REFUSED(AF_ERR_INVALID_ARRAY, "finalised", af_eval, old);
  OK(af_release_array(old));
  assert_int_equal(total(fresh), 4950);
  OK(af_release_array(fresh));
}

// Changes its own handle of an array that all the threads share. Returns NULL if all went well.
static void *change_a_copy(void *shared) {
  for (int round = 0; round < ROUNDS; round++) {
    af_array own = NULL, value = NULL;
    double sum = 0;
    const bool failed =
        af_retain_array(&own, shared) || af_constant(&value, round, 1, (const dim_t[]){1}, f32) ||
        af_assign_seq(&own, own, 1, &(af_seq){0, 0, 1}, value) || af_sum_all(&sum, NULL, own) ||
        af_release_array(own) || af_release_array(value);
    if (failed || sum != 4950 + round) return shared;
  }
  return NULL;
}

TEST(threads_share_arrays) {
  af_array shared = numbers(10, 10, f32);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, change_a_copy, shared), 0);
  }
  for (int i = 0; i < THREADS; i++) {
    void *failure = NULL;
    pthread_join(threads[i], &failure);
    assert_null(failure);
  }
  assert_int_equal(total(shared), 4950);
  OK(af_release_array(shared));
}

#define IN_A_SESSION(test) cmocka_unit_test_setup_teardown(test, start, stop)

int main(void) {
  clear_settings();
  const struct CMUnitTest tests[] = {
      IN_A_SESSION(views_and_constants_take_no_memory),
      IN_A_SESSION(an_array_that_is_not_shared_changes_in_place),
      IN_A_SESSION(released_memory_is_kept_within_bounds_and_given_up_when_needed),
      IN_A_SESSION(an_upload_leaves_queued_work_its_input),
      IN_A_SESSION(an_array_can_start_from_ascendcl_memory),
      IN_A_SESSION(finalising_the_runtime_ends_its_arrays),
      IN_A_SESSION(threads_share_arrays),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
