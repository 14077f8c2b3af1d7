// Views that share memory. An operator acts as if it read all its inputs before it wrote.
#include "aclnnop/aclnn_add.h"
#include "aclnnop/aclnn_neg.h"
#include "operands.h"

enum { COUNT = 70001, SIDE = 259 };  // enough to be divided among threads

static aclTensor *slice(operand whole, int64_t first, int64_t step) {
  return view_of(whole, NUMBERS(COUNT), NUMBERS(step), first);
}

TEST(interleaved_views_leave_each_other_alone) {
  const operand all = counting(3 * COUNT, 0);
  RUN(aclnnNeg, slice(all, 0, 3), slice(all, 1, 3));
  for (int i = 0; i < COUNT; i++) all.values[3 * i + 1] = -3 * i;
  assert_values(all, 0);
}

TEST(an_output_may_start_inside_its_input) {
  const operand all = counting(COUNT + 1, 0);
  RUN(aclnnNeg, slice(all, 0, 1), slice(all, 1, 1));
  for (int i = 0; i < COUNT; i++) all.values[i + 1] = -i;
  assert_values(all, 0);
}

TEST(an_output_may_lie_between_two_inputs) {
  const operand all = counting(COUNT + 10, 0);
  RUN(aclnnAdd, slice(all, 0, 1), slice(all, 10, 1), one(), slice(all, 5, 1));
  for (int i = 0; i < COUNT; i++) all.values[i + 5] = 2 * i + 10;
  assert_values(all, 0);
}

TEST(a_matrix_may_gain_its_own_transpose) {
  const operand all = counting(SIDE * SIDE, 0);
  RUN(aclnnInplaceAdd, view_of(all, NUMBERS(SIDE, SIDE), NUMBERS(SIDE, 1), 0),
      view_of(all, NUMBERS(SIDE, SIDE), NUMBERS(1, SIDE), 0), one());
  for (int r = 0; r < SIDE; r++) {
    for (int c = 0; c < SIDE; c++) all.values[r * SIDE + c] += c * SIDE + r;
  }
  assert_values(all, 0);
}

TEST(a_vector_may_gain_its_own_first_element) {
  const operand all = counting(COUNT, 1);
  RUN(aclnnInplaceAdd, all.tensor, slice(all, 0, 0), one());
  assert_sequence(all, 2, 1);
}

TEST(garbage_strides_on_unit_axes_are_not_followed) {
  const operand all = counting(COUNT, 1);
  const numbers shape = NUMBERS(1, COUNT, 1);
  RUN(aclnnNeg, view_of(all, shape, NUMBERS(INT64_MIN, 1, INT64_MAX), 0),
      view_of(all, shape, NUMBERS(INT64_MAX, 1, -7), 0));
  assert_sequence(all, -1, -1);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      OPERATOR_TEST(interleaved_views_leave_each_other_alone),
      OPERATOR_TEST(an_output_may_start_inside_its_input),
      OPERATOR_TEST(an_output_may_lie_between_two_inputs),
      OPERATOR_TEST(a_matrix_may_gain_its_own_transpose),
      OPERATOR_TEST(a_vector_may_gain_its_own_first_element),
      OPERATOR_TEST(garbage_strides_on_unit_axes_are_not_followed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
