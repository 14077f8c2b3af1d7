#include "base/handle.h"

#include <pthread.h>
#include <stdlib.h>

#include "base/check.h"

static atomic_int destroyed;

static void count_and_free(bl_object *object) {
  destroyed++;
  free(object);
}

static void *create(bl_handle_kind kind) {
  void *handle = NULL;
  bl_object *object = malloc(sizeof *object);
  if (!object) abort();
  bl_object_init(object, count_and_free);
  if (bl_handle_create(kind, object, &handle) != BL_OK) abort();
  return handle;
}

TEST(a_reference_outlasts_the_handle) {
  destroyed = 0;
  void *handle = create(BL_HANDLE_TENSOR);
  bl_object *held = bl_handle_acquire(BL_HANDLE_TENSOR, handle);
  assert_ptr_equal(held, bl_handle_peek(BL_HANDLE_TENSOR, handle));
  bl_object_release(bl_handle_remove(BL_HANDLE_TENSOR, handle));
  assert_int_equal(destroyed, 0);
  assert_null(bl_handle_acquire(BL_HANDLE_TENSOR, handle));
  assert_null(bl_handle_remove(BL_HANDLE_TENSOR, handle));
  bl_object_release(held);
  assert_int_equal(destroyed, 1);
}

TEST(a_refusal_says_what_the_handle_is) {
  void *old = create(BL_HANDLE_EVENT);
  bl_object_release(bl_handle_remove(BL_HANDLE_EVENT, old));
  void *reused = create(BL_HANDLE_EVENT);
  int local = 0;
  const struct {
    bl_handle_kind kind;
    const void *handle;
    bl_status status;
    const char *text;
  } cases[] = {
      {BL_HANDLE_EVENT, NULL, BL_NULL_ARGUMENT, "x is null"},
      {BL_HANDLE_EVENT, old, BL_BAD_HANDLE, "has been destroyed"},
      {BL_HANDLE_STREAM, reused, BL_BAD_HANDLE, "of kind 'event'"},
      {BL_HANDLE_EVENT, &local, BL_BAD_HANDLE, "pass a live event handle"},
      {BL_HANDLE_EVENT, (void *)16, BL_BAD_HANDLE, "is not a handle"},
  };
  for (int i = 0; i < BL_COUNT(cases); i++) {
    assert_null(bl_handle_peek(cases[i].kind, cases[i].handle));
    assert_int_equal(bl_handle_refuse(cases[i].kind, cases[i].handle, "x"), cases[i].status);
    assert_contains(bl_error_message(), cases[i].text);
  }
  bl_object_release(bl_handle_remove(BL_HANDLE_EVENT, reused));
}

enum { THREADS = 4, HANDLES_EACH = 5000 };

static void *churn(void *unused) {
  void *handles[HANDLES_EACH];
  for (int i = 0; i < HANDLES_EACH; i++) handles[i] = create(BL_HANDLE_SCALAR);
  for (int i = 0; i < HANDLES_EACH; i++) {
    bl_object_release(bl_handle_remove(BL_HANDLE_SCALAR, handles[i]));
  }
  return unused;
}

TEST(threads_get_distinct_handles) {
  destroyed = 0;
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, churn, NULL), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  assert_int_equal(destroyed, THREADS * HANDLES_EACH);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_reference_outlasts_the_handle),
      cmocka_unit_test(a_refusal_says_what_the_handle_is),
      cmocka_unit_test(threads_get_distinct_handles),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
