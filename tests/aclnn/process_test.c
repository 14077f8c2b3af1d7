// Operators in several threads and after a fork. Threads and children report by their results.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_reduce_sum.h"
#include "operands.h"

#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif

enum { COUNT = 200003, ROUNDS = 10, THREADS = 4 };  // COUNT is enough to use the pool

// Adds `step` to `sum` ROUNDS times, and totals `sum` after each. All the totals are exact.
typedef struct {
  operand sum, step, total;
  aclScalar *alpha;
  aclIntArray *axes;
  bool succeeded;
} job;

static job make_job(void) {
  const job made = {.sum = drawn(ACL_FLOAT, NUMBERS(COUNT), -4, 4, 1),
                    .step = drawn(ACL_FLOAT, NUMBERS(COUNT), -4, 4, 1),
                    .total = output(ACL_FLOAT, NUMBERS(1)),
                    .alpha = one(),
                    .axes = int_array(NUMBERS(0))};
  for (int i = 0; i < COUNT; i++) {
    made.sum.values[i] += ROUNDS * made.step.values[i];
    made.total.values[0] += made.sum.values[i];
  }
  return made;
}

static bool run_rounds(const job *work, aclrtStream own) {
  uint64_t size = 0;
  aclOpExecutor *next = NULL;
  for (int round = 0; round < ROUNDS; round++) {
    if (aclnnInplaceAddGetWorkspaceSize(work->sum.tensor, work->step.tensor, work->alpha, &size,
                                        &next) ||
        aclnnInplaceAdd(NULL, size, next, own) ||
        aclnnReduceSumGetWorkspaceSize(work->sum.tensor, work->axes, true, ACL_FLOAT,
                                       work->total.tensor, &size, &next) ||
        aclnnReduceSum(NULL, size, next, own)) {
      return false;
    }
  }
  float total = 0;
  return !aclrtSynchronizeStream(own) &&
         !aclrtMemcpy(&total, sizeof total, work->total.address, sizeof total,
                      ACL_MEMCPY_DEVICE_TO_HOST) &&
         total == work->total.values[0];
}

static void *run_on_own_stream(void *argument) {
  job *work = argument;
  aclrtStream own = NULL;
  work->succeeded = !aclrtSetDevice(0) && !aclrtCreateStream(&own) && run_rounds(work, own) &&
                    !aclrtDestroyStream(own);
  return NULL;
}

TEST(threads_with_their_own_streams_share_the_pool) {
  job jobs[THREADS];
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) jobs[i] = make_job();
  for (int i = 0; i < THREADS; i++) {
    assert_int_equal(pthread_create(&threads[i], NULL, run_on_own_stream, &jobs[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < THREADS; i++) {
    assert_true(jobs[i].succeeded);
    assert_values(jobs[i].sum, 0);
  }
}

TEST(parent_and_child_each_run_operators_after_a_fork) {
#if defined(__SANITIZE_THREAD__) || HAS_FEATURE(thread_sanitizer)
  skip();  // it ends a child that starts a thread, if its parent had several
#endif
  const job before = make_job(), after = make_job();
  assert_true(run_rounds(&before, stream));
  fflush(NULL);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    _exit(run_rounds(&after, stream) ? 0 : 1);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  assert_true(run_rounds(&after, stream));
  assert_values(after.sum, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      OPERATOR_TEST(threads_with_their_own_streams_share_the_pool),
      OPERATOR_TEST(parent_and_child_each_run_operators_after_a_fork),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
