// An executor's life, from phase one until its work has run.
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_cat.h"
#include "aclnnop/aclnn_masked_select.h"
#include "aclnnop/aclnn_neg.h"
#include "aclnnop/aclnn_sub.h"
#include "operands.h"

enum { COUNT = 37 };

static operand floats(int64_t count) { return output(ACL_FLOAT, NUMBERS(count)); }

static bool is_untouched(operand out) {
  OK(aclrtSynchronizeStream(stream));
  return holds(out.address, out.count * sizeof(float), 0x55);
}

TEST(an_executor_runs_once) {
  const operand sum = counting(COUNT, 0);
  RUN(aclnnInplaceAdd, sum.tensor, counting(COUNT, 5).tensor, one());
  REFUSED(LAUNCH(aclnnInplaceAdd), ACLNN_ERR_PARAM_INVALID, "has been destroyed");
  REFUSED(aclDestroyAclOpExecutor(executor), ACLNN_ERR_PARAM_INVALID, "has been destroyed");
  assert_sequence(sum, 5, 2);
}

TEST(another_operator_leaves_an_executor_alone) {
  const operand out = floats(COUNT);
  PLAN(aclnnNeg, counting(COUNT, 1).tensor, out.tensor);
  REFUSED(LAUNCH(aclnnAdd), ACLNN_ERR_PARAM_INVALID, "belongs to aclnnNeg");
  assert_true(is_untouched(out));
  OK(LAUNCH(aclnnNeg));
  assert_sequence(out, -1, -1);
}

TEST(an_executor_may_be_destroyed_unlaunched) {
  const operand out = floats(COUNT);
  PLAN(aclnnNeg, counting(COUNT, 1).tensor, out.tensor);
  OK(aclDestroyAclOpExecutor(executor));
  REFUSED(LAUNCH(aclnnNeg), ACLNN_ERR_PARAM_INVALID, "has been destroyed");
  assert_true(is_untouched(out));
}

TEST(null_arguments_have_their_codes) {
  aclTensor *tensor = floats(COUNT).tensor;
  REFUSED(aclnnNegGetWorkspaceSize(NULL, tensor, &workspace_size, &executor), 161001, "self");
  REFUSED(aclnnNegGetWorkspaceSize(tensor, tensor, NULL, &executor), 161001, "workspaceSize");
  REFUSED(aclnnNegGetWorkspaceSize(tensor, tensor, &workspace_size, NULL), 161001, "executor");
  REFUSED(aclnnNeg(NULL, 0, NULL, stream), 161001, "executor is null");
  REFUSED(aclSetAclOpExecutorRepeatable(NULL), 561103, "executor is null");
  REFUSED(aclDestroyAclOpExecutor(NULL), 561103, "executor is null");
  REFUSED(aclSetInputTensorAddr(NULL, 0, tensor, NULL), 561103, "executor is null");
  PLAN(aclnnNeg, tensor, tensor);
  REFUSED(aclSetOutputTensorAddr(executor, 0, NULL, NULL), 561103, "tensor is null");
  REFUSED(aclSetTensorAddr(executor, 0, NULL, NULL), 561103, "tensor is null");
  OK(aclDestroyAclOpExecutor(executor));
}

static void *launch_on_default_stream(void *out_status) {
  *(aclnnStatus *)out_status = aclnnNeg(NULL, workspace_size, executor, NULL);
  return NULL;
}

TEST(a_thread_without_a_context_cannot_launch) {
  const operand out = floats(COUNT);
  aclnnStatus status = ACLNN_SUCCESS;
  PLAN(aclnnNeg, counting(COUNT, 1).tensor, out.tensor);
  run_on_another_thread(launch_on_default_stream, &status);
  assert_int_equal(status, 107002);
  OK(LAUNCH(aclnnNeg));
  assert_sequence(out, -1, -1);
}

TEST(descriptors_may_go_once_phase_one_returns) {
  const operand x = counting(COUNT, 0), y = counting(COUNT, 1), out = floats(COUNT);
  aclScalar *alpha = aclCreateScalar(&(float){3}, ACL_FLOAT);
  PLAN(aclnnAdd, x.tensor, y.tensor, alpha, out.tensor);
  OK(aclDestroyTensor(x.tensor));
  OK(aclDestroyScalar(alpha));
  shut_gate(stream);
  OK(LAUNCH(aclnnAdd));
  OK(aclDestroyTensor(y.tensor));
  OK(aclDestroyTensor(out.tensor));
  open_gate();
  assert_sequence(out, 3, 4);
}

TEST(queued_work_keeps_freed_memory_until_it_has_run) {
  const operand out = floats(COUNT);
  const size_t free_before = free_bytes();
  const operand in = counting(COUNT, 1);
  shut_gate(stream);
  RUN(aclnnNeg, in.tensor, out.tensor);
  OK(aclrtFree(in.address));
  const operand successor = floats(COUNT);
  open_gate();
  assert_sequence(out, -1, -1);
  OK(aclrtFree(successor.address));
  assert_int_equal(free_bytes(), free_before);
}

TEST(memory_freed_before_the_launch_faults_the_stream) {
  const operand in = counting(COUNT, 1);
  PLAN(aclnnNeg, in.tensor, floats(COUNT).tensor);
  OK(aclrtFree(in.address));
  OK(LAUNCH(aclnnNeg));
  REFUSED(aclrtSynchronizeStream(stream), ACL_ERROR_RT_VECTOR_CORE_EXCEPTION, "self");
}

// Every launch is queued before any runs, so each must have kept its own addresses.
TEST(each_setter_redirects_later_launches_only) {
  const operand x = counting(COUNT, 100), y = counting(COUNT, 10);
  const operand new_x = counting(COUNT, 200), new_y = counting(COUNT, 20);
  const operand outs[] = {floats(COUNT), floats(COUNT), floats(COUNT), floats(COUNT)};
  aclTensor *out = outs[0].tensor;
  PLAN(aclnnSub, x.tensor, y.tensor, one(), out);
  OK(aclSetAclOpExecutorRepeatable(executor));
  shut_gate(stream);
  OK(LAUNCH(aclnnSub));
  OK(aclSetInputTensorAddr(executor, 1, y.tensor, new_y.address));
  OK(aclSetOutputTensorAddr(executor, 0, out, outs[1].address));
  OK(LAUNCH(aclnnSub));
  OK(aclSetTensorAddr(executor, 0, x.tensor, new_x.address));
  OK(aclSetTensorAddr(executor, 2, out, outs[2].address));
  OK(LAUNCH(aclnnSub));
  OK(aclSetRawTensorAddr(y.tensor, y.address));
  OK(aclSetRawTensorAddr(out, outs[3].address));
  OK(LAUNCH(aclnnSub));
  OK(aclDestroyAclOpExecutor(executor));
  open_gate();
  assert_sequence(outs[0], 90, 0);
  assert_sequence(outs[1], 80, 0);
  assert_sequence(outs[2], 180, 0);
  assert_sequence(outs[3], 190, 0);
}

TEST(setters_count_each_member_of_a_list) {
  const operand head = counting(3, 0), tail = counting(4, 50), out = floats(7);
  aclTensorList *list = aclCreateTensorList((const aclTensor *[]){head.tensor, tail.tensor}, 2);
  PLAN(aclnnCat, list, 0, out.tensor);
  OK(aclSetAclOpExecutorRepeatable(executor));
  OK(aclSetInputTensorAddr(executor, 1, tail.tensor, counting(4, 3).address));
  REFUSED(aclSetInputTensorAddr(executor, 2, tail.tensor, NULL), 161002, "index is 2");
  REFUSED(aclSetOutputTensorAddr(executor, 1, out.tensor, NULL), 161002, "index is 1");
  REFUSED(aclSetTensorAddr(executor, 3, out.tensor, NULL), 161002, "index is 3");
  OK(aclDestroyTensorList(list));
  OK(LAUNCH(aclnnCat));
  assert_sequence(out, 0, 1);
  OK(aclDestroyAclOpExecutor(executor));
}

TEST(a_graph_replays_operators_on_current_data) {
  const operand in = counting(COUNT, 1), negated = floats(COUNT), sum = counting(COUNT, 0);
  aclmdlRI graph = NULL;
  OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  RUN(aclnnNeg, in.tensor, negated.tensor);
  RUN(aclnnInplaceAdd, sum.tensor, negated.tensor, one());
  OK(aclmdlRICaptureEnd(stream, &graph));
  OK(aclDestroyTensor(in.tensor));
  assert_true(is_untouched(negated));
  OK(aclmdlRIExecuteAsync(graph, stream));
  assert_sequence(sum, -1, 0);
  for (int i = 0; i < COUNT; i++) in.values[i] = 2 * i;
  upload(in);
  OK(aclmdlRIExecuteAsync(graph, stream));
  OK(aclmdlRIExecuteAsync(graph, stream));
  OK(aclmdlRIDestroy(graph));
  assert_sequence(sum, -1, -4);
}

static operand every_third(void) {
  const operand mask = output(ACL_BOOL, NUMBERS(COUNT));
  for (int i = 0; i < COUNT; i++) mask.values[i] = i % 3 == 0;
  upload(mask);
  return mask;
}

TEST(masked_select_shrinks_its_output_descriptor) {
  operand out = floats(COUNT);
  int64_t *dims = NULL;
  uint64_t rank = 0;
  RUN(aclnnMaskedSelect, counting(COUNT, 1).tensor, every_third().tensor, out.tensor);
  OK(aclGetViewShape(out.tensor, &dims, &rank));
  out.count = dims[0];
  release_numbers(dims);
  assert_int_equal(rank, 1);
  assert_int_equal(out.count, 13);
  assert_sequence(out, 1, 3);
}

TEST(masked_select_cannot_be_captured) {
  aclmdlRI graph = NULL;
  PLAN(aclnnMaskedSelect, counting(COUNT, 1).tensor, every_third().tensor, floats(COUNT).tensor);
  OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL));
  REFUSED(LAUNCH(aclnnMaskedSelect), ACLNN_ERR_PARAM_INVALID, "being captured");
  OK(aclmdlRICaptureEnd(stream, &graph));
  OK(LAUNCH(aclnnMaskedSelect));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      OPERATOR_TEST(an_executor_runs_once),
      OPERATOR_TEST(another_operator_leaves_an_executor_alone),
      OPERATOR_TEST(an_executor_may_be_destroyed_unlaunched),
      OPERATOR_TEST(null_arguments_have_their_codes),
      OPERATOR_TEST(a_thread_without_a_context_cannot_launch),
      OPERATOR_TEST(descriptors_may_go_once_phase_one_returns),
      OPERATOR_TEST(queued_work_keeps_freed_memory_until_it_has_run),
      OPERATOR_TEST(memory_freed_before_the_launch_faults_the_stream),
      OPERATOR_TEST(each_setter_redirects_later_launches_only),
      OPERATOR_TEST(setters_count_each_member_of_a_list),
      OPERATOR_TEST(a_graph_replays_operators_on_current_data),
      OPERATOR_TEST(masked_select_shrinks_its_output_descriptor),
      OPERATOR_TEST(masked_select_cannot_be_captured),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
