// Bad arguments get ArrayFire's code and a message, and change nothing.
#include <math.h>

#include "arrayfire/arrays.h"
#include "base/environment.h"

static af_array out, matrix, wide, integers, mask, complexes;

static int make_arrays(void **state __attribute__((unused))) {
  out = NULL;
  matrix = numbers(3, 4, f32);
  wide = numbers(3, 5, f32);
  integers = numbers(3, 4, s32);
  mask = numbers(3, 4, b8);
  complexes = numbers(3, 4, c32);
  return 0;
}

static int check_unchanged(void **state __attribute__((unused))) {
  assert_null(out);
  assert_int_equal(total(matrix), 66);
  const af_array all[] = {matrix, wide, integers, mask, complexes};
  for (size_t i = 0; i < sizeof all / sizeof *all; i++) OK(af_release_array(all[i]));
  return 0;
}

TEST(handles) {
  af_array released = numbers(2, 2, f32);
  OK(af_release_array(released));
  OK(af_release_array(NULL));
  REFUSED(AF_ERR_INVALID_ARRAY, "has been released", af_release_array, released);
  REFUSED(AF_ERR_INVALID_ARRAY, "rhs (", af_add, &out, matrix, released, false);
  REFUSED(AF_ERR_INVALID_ARRAY, "is not an array", af_eval, &released);
  REFUSED(AF_ERR_ARG, "in is null", af_flat, &out, NULL);
  REFUSED(AF_ERR_ARG, "out is null", af_abs, NULL, matrix);
  REFUSED(AF_ERR_ARG, "data is null", af_get_data_ptr, NULL, matrix);
  REFUSED(AF_ERR_ARG, "result is null", af_get_type, NULL, matrix);
  REFUSED(AF_ERR_NOT_SUPPORTED, "no sparse arrays", af_sparse_get_values, &out, matrix);
}

TEST(a_message_is_taken_once) {
  assert_int_equal(af_set_device(1), AF_ERR_ARG);
  OK(af_set_device(0));
  char *message = NULL;
  dim_t length = 0;
  af_get_last_error(&message, &length);
  assert_string_equal(message, "af_set_device: device is 1; the only device is 0");
  assert_int_equal(length, strlen(message));
  OK(af_free_host(message));
  af_get_last_error(&message, &length);
  assert_null(message);
  assert_int_equal(length, 0);
}

TEST(creation) {
  const dim_t two[] = {2, 2}, negative[] = {2, -1}, huge[] = {1LL << 40, 1LL << 40};
  REFUSED(AF_ERR_ARG, "ndims is 5", af_randu, &out, 5, two, f32);
  REFUSED(AF_ERR_ARG, "dims is null", af_randu, &out, 1, NULL, f32);
  REFUSED(AF_ERR_SIZE, "dims[1] is -1", af_constant, &out, 0, 2, negative, f32);
  REFUSED(AF_ERR_SIZE, "too large", af_create_handle, &out, 2, huge, u8);
  REFUSED(AF_ERR_NO_MEM, "bytes", af_randu, &out, 1, (const dim_t[]){1LL << 50}, f32);
  REFUSED(AF_ERR_TYPE, "type is 14", af_create_handle, &out, 2, two, (af_dtype)14);
  REFUSED(AF_ERR_TYPE, "c32 or c64", af_constant_complex, &out, 1, 1, 2, two, f32);
  REFUSED(AF_ERR_ARG, "data is null", af_create_array, &out, NULL, 2, two, f32);
  REFUSED(AF_ERR_ARG, "seq_dim is 4", af_range, &out, 2, two, 4, f32);
  REFUSED(AF_ERR_ARG, "backend is 3", af_set_backend, (af_backend)3);
  REFUSED(AF_ERR_LOAD_LIB, "oneAPI", af_set_backend, AF_BACKEND_ONEAPI);
}

TEST(shapes) {
  REFUSED(AF_ERR_SIZE, "as many elements", af_moddims, &out, matrix, 1, (const dim_t[]){11});
  REFUSED(AF_ERR_SIZE, "0, 1, 1, 3", af_reorder, &out, matrix, 0, 1, 1, 3);
  REFUSED(AF_ERR_SIZE, "once", af_reorder, &out, matrix, 0, 1, 2, 99);
  REFUSED(AF_ERR_SIZE, "positive", af_tile, &out, matrix, 1, 0, 1, 1);
  REFUSED(AF_ERR_SIZE, "too large", af_tile, &out, matrix, ~0U, ~0U, ~0U, ~0U);
  REFUSED(AF_ERR_SIZE, "only in dimension 0", af_join, &out, 0, matrix, wide);
  REFUSED(AF_ERR_ARG, "types f32 and s32", af_join, &out, 0, matrix, integers);
  REFUSED(AF_ERR_ARG, "wx is 4", af_unwrap, &out, matrix, 4, 1, 1, 1, 0, 0, true);
  REFUSED(AF_ERR_ARG, "sy is 0", af_unwrap, &out, matrix, 1, 1, 1, 0, 0, 0, true);
  REFUSED(AF_ERR_ARG, "px is 2", af_unwrap, &out, matrix, 2, 1, 1, 1, 2, 0, true);
}

TEST(operands) {
  REFUSED(AF_ERR_SIZE, "[3, 4, 1, 1] and rhs has dims [3, 5, 1, 1]", af_add, &out, matrix, wide,
          true);
  REFUSED(AF_ERR_TYPE, "must be real", af_mod, &out, matrix, complexes, false);
  REFUSED(AF_ERR_TYPE, "integers", af_bitand, &out, matrix, integers, false);
  REFUSED(AF_ERR_TYPE, "imaginary", af_cast, &out, complexes, f32);
  REFUSED(AF_ERR_TYPE, "must be real", af_sort, &out, complexes, 0, true);
  REFUSED(AF_ERR_ARG, "dim is -1", af_sum, &out, matrix, -1);
  REFUSED(AF_ERR_SIZE, "a column for each row", af_matmul, &out, matrix, wide, 0, 0);
  REFUSED(AF_ERR_DIFF_TYPE, "c32", af_matmul, &out, matrix, complexes, AF_MAT_TRANS, 0);
  REFUSED(AF_ERR_TYPE, "s32", af_matmul, &out, integers, integers, AF_MAT_TRANS, 0);
  REFUSED(AF_ERR_NOT_SUPPORTED, "option for rhs", af_matmul, &out, matrix, matrix, 0, AF_MAT_CONJ);
}

TEST(choices) {
  REFUSED(AF_ERR_ARG, "cond has type s32", af_select, &out, integers, matrix, matrix);
  REFUSED(AF_ERR_ARG, "b has type s32", af_replace, matrix, mask, integers);
  REFUSED(AF_ERR_SIZE, "equal or 1", af_select, &out, mask, matrix, wide);
  REFUSED(AF_ERR_SIZE, "that of a", af_replace, matrix, mask, wide);
  REFUSED(AF_ERR_SIZE, "must be equal", af_replace_scalar, wide, mask, 0);
}

TEST(indices) {
  REFUSED(AF_ERR_SIZE, "passes the end", af_index, &out, matrix, 1, &(af_seq){0, 12, 1});
  REFUSED(AF_ERR_SIZE, "passes the end", af_index, &out, matrix, 1, &(af_seq){0, INFINITY, 1});
  REFUSED(AF_ERR_ARG, "no elements", af_index, &out, matrix, 1, &(af_seq){-13, 2, 1});
  REFUSED(AF_ERR_ARG, "no elements", af_index, &out, matrix, 1, &(af_seq){3, 2, 1});
  REFUSED(AF_ERR_ARG, "no elements", af_index, &out, matrix, 1, &(af_seq){NAN, 2, 1});
  REFUSED(AF_ERR_ARG, "whole step", af_index, &out, matrix, 1, &(af_seq){0, 2, 0.5});
  REFUSED(AF_ERR_ARG, "ndims is 5", af_index, &out, matrix, 5, &af_span);
  REFUSED(AF_ERR_ARG, "indices is null", af_index_gen, &out, matrix, 1, NULL);
  REFUSED(AF_ERR_ARG, "type b8", af_index_gen, &out, matrix, 1, &(af_index_t){.idx.arr = mask});
  REFUSED(AF_ERR_ARG, "must be a vector", af_lookup, &out, matrix, integers, 0);

  const af_seq all[] = {af_span, af_span};
  REFUSED(AF_ERR_SIZE, "pick [3, 4, 1, 1]", af_assign_seq, &matrix, matrix, 2, all, wide);
  REFUSED(AF_ERR_TYPE, "imaginary", af_assign_seq, &matrix, matrix, 2, all, complexes);
}

#define WITH_ARRAYS(test) cmocka_unit_test_setup_teardown(test, make_arrays, check_unchanged)

int main(void) {
  clear_settings();
  const struct CMUnitTest tests[] = {
      WITH_ARRAYS(handles),  WITH_ARRAYS(a_message_is_taken_once),
      WITH_ARRAYS(creation), WITH_ARRAYS(shapes),
      WITH_ARRAYS(operands), WITH_ARRAYS(choices),
      WITH_ARRAYS(indices),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
