// Tensors, scalars, arrays and lists. None of them needs a device.
#include "base/environment.h"
#include "operands.h"

#define NOT_CREATED(call, text)                  \
  do {                                           \
    assert_null(call);                           \
    assert_contains(aclGetRecentErrMsg(), text); \
  } while (0)

static aclTensor *create(numbers shape, const int64_t *strides, int64_t offset) {
  return aclCreateTensor(shape.at, shape.count, ACL_FLOAT, strides, offset, ACL_FORMAT_ND, NULL, 0,
                         NULL);
}

static void assert_numbers(aclnnStatus (*getter)(const aclTensor *, int64_t **, uint64_t *),
                           const aclTensor *tensor, numbers expected) {
  int64_t *found = NULL;
  uint64_t count = 99;
  OK(getter(tensor, &found, &count));
  assert_int_equal(count, expected.count);
  assert_memory_equal(found, expected.at, count * sizeof *found);
  release_numbers(found);
}

TEST(a_tensor_keeps_copies_of_its_arguments) {
  int64_t dims[] = {2, 3}, strides[] = {1, 4}, storage[] = {40}, offset = 0;
  aclTensor *tensor =
      aclCreateTensor(dims, 2, ACL_INT16, strides, 5, ACL_FORMAT_NCHW, storage, 1, dims);
  dims[0] = strides[0] = storage[0] = 7;
  assert_numbers(aclGetViewShape, tensor, NUMBERS(2, 3));
  assert_numbers(aclGetViewStrides, tensor, NUMBERS(1, 4));
  assert_numbers(aclGetStorageShape, tensor, NUMBERS(40));
  aclFormat format = ACL_FORMAT_ND;
  aclDataType type = ACL_FLOAT;
  void *address = NULL;
  OK(aclGetViewOffset(tensor, &offset));
  OK(aclGetFormat(tensor, &format));
  OK(aclGetDataType(tensor, &type));
  OK(aclGetRawTensorAddr(tensor, &address));
  assert_int_equal(offset, 5);
  assert_int_equal(format, ACL_FORMAT_NCHW);
  assert_int_equal(type, ACL_INT16);
  assert_ptr_equal(address, dims);
  OK(aclSetRawTensorAddr(tensor, strides));
  OK(aclGetRawTensorAddr(tensor, &address));
  assert_ptr_equal(address, strides);
  OK(aclDestroyTensor(tensor));
}

TEST(null_strides_mean_row_major_order) {
  aclTensor *tensor = create(NUMBERS(2, 3, 4), NULL, 0);
  assert_numbers(aclGetViewStrides, tensor, NUMBERS(12, 4, 1));
  OK(aclDestroyTensor(tensor));
}

TEST(a_tensor_may_have_no_axes) {
  aclTensor *tensor = aclCreateTensor(NULL, 0, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL);
  assert_numbers(aclGetViewShape, tensor, (numbers){0});
  OK(aclDestroyTensor(tensor));
}

TEST(strides_that_are_never_followed_may_be_garbage) {
  const numbers strides = NUMBERS(INT64_MIN, 1, INT64_MAX);
  aclTensor *units = create(NUMBERS(1, 3, 1), strides.at, 0);
  aclTensor *empty = create(NUMBERS(5, 0, 5), strides.at, 0);
  assert_numbers(aclGetViewStrides, units, strides);
  assert_numbers(aclGetViewShape, empty, NUMBERS(5, 0, 5));
  OK(aclDestroyTensor(units));
  OK(aclDestroyTensor(empty));
}

TEST(negative_layouts_are_refused) {
  NOT_CREATED(create(NUMBERS(2, -3), NULL, 0), "viewDims[1] is -3");
  NOT_CREATED(create(NUMBERS(2, 3), NUMBERS(-3, 1).at, 9), "stride[0] is -3");
  NOT_CREATED(create(NUMBERS(2, 3), NULL, -1), "offset is -1");
}

TEST(overflowing_layouts_are_refused) {
  const int64_t large = INT64_C(1) << 32;
  NOT_CREATED(create(NUMBERS(large, large), NULL, 0), "overflows");
  NOT_CREATED(create(NUMBERS(0, large, large), NULL, 0), "overflows");
  NOT_CREATED(create(NUMBERS(3), NUMBERS(INT64_MAX).at, 0), "overflows");
  NOT_CREATED(create(NUMBERS(2, 2), NUMBERS(INT64_MAX, INT64_MAX).at, 0), "overflows");
  NOT_CREATED(create(NUMBERS(2), NULL, INT64_MAX), "overflows");
}

TEST(garbage_counts_pointers_and_types_are_refused) {
  const int64_t dims[] = {2};
  const aclDataType unknown = (aclDataType)999;
  NOT_CREATED(aclCreateTensor(NULL, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL),
              "viewDims is null");
  NOT_CREATED(aclCreateTensor(dims, UINT64_MAX, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL),
              "viewDimsNum");
  NOT_CREATED(aclCreateTensor(dims, 1, ACL_FLOAT, NULL, 0, ACL_FORMAT_ND, dims, UINT64_MAX, NULL),
              "storageDimsNum");
  NOT_CREATED(aclCreateTensor(dims, 1, unknown, NULL, 0, ACL_FORMAT_ND, NULL, 0, NULL), "dataType");
  NOT_CREATED(aclCreateScalar(NULL, ACL_FLOAT), "value is null");
  NOT_CREATED(aclCreateScalar(&(double){0}, unknown), "dataType");
  NOT_CREATED(aclCreateIntArray(NULL, 1), "value is null");
  NOT_CREATED(aclCreateIntArray(dims, UINT64_MAX), "size is");
}

TEST(getters_refuse_null_arguments) {
  aclTensor *tensor = create(NUMBERS(2), NULL, 0);
  int64_t *dims = NULL, offset = 0;
  uint64_t count = 0;
  REFUSED(aclGetViewOffset(NULL, &offset), ACLNN_ERR_PARAM_NULLPTR, "tensor is null");
  REFUSED(aclGetViewOffset(tensor, NULL), ACLNN_ERR_PARAM_NULLPTR, "offset is null");
  REFUSED(aclGetViewShape(tensor, NULL, &count), ACLNN_ERR_PARAM_NULLPTR, "is null");
  REFUSED(aclGetViewShape(tensor, &dims, NULL), ACLNN_ERR_PARAM_NULLPTR, "is null");
  REFUSED(aclGetIntArraySize(NULL, &count), ACLNN_ERR_PARAM_NULLPTR, "array is null");
  OK(aclDestroyTensor(tensor));
}

TEST(a_destroyed_handle_stays_dead_when_another_is_made) {
  aclTensor *first = create(NUMBERS(2), NULL, 0);
  OK(aclDestroyTensor(first));
  aclTensor *second = create(NUMBERS(3), NULL, 0);
  REFUSED(aclDestroyTensor(first), ACLNN_ERR_PARAM_INVALID, "has been destroyed");
  REFUSED(aclSetRawTensorAddr(first, NULL), ACLNN_ERR_PARAM_INVALID, "has been destroyed");
  REFUSED(aclDestroyScalar((aclScalar *)second), ACLNN_ERR_PARAM_INVALID, "of kind");
  REFUSED(aclDestroyTensor((aclTensor *)&second), ACLNN_ERR_PARAM_INVALID, "not a handle");
  assert_numbers(aclGetViewShape, second, NUMBERS(3));
  OK(aclDestroyTensor(second));
}

TEST(destroying_null_succeeds) {
  OK(aclDestroyTensor(NULL));
  OK(aclDestroyScalar(NULL));
  OK(aclDestroyIntArray(NULL));
  OK(aclDestroyFloatArray(NULL));
  OK(aclDestroyBoolArray(NULL));
  OK(aclDestroyTensorList(NULL));
  OK(aclDestroyScalarList(NULL));
}

#define CHECK_ARRAY(Name, items, count)                                              \
  do {                                                                               \
    acl##Name *array = aclCreate##Name(items, count);                                \
    uint64_t size = 99;                                                              \
    OK(aclGet##Name##Size(array, &size));                                            \
    assert_int_equal(size, count);                                                   \
    OK(aclDestroy##Name(array));                                                     \
    REFUSED(aclDestroy##Name(array), ACLNN_ERR_PARAM_INVALID, "has been destroyed"); \
  } while (0)

TEST(arrays_know_their_sizes) {
  CHECK_ARRAY(IntArray, NULL, 0);
  CHECK_ARRAY(IntArray, (int64_t[2]){0}, 2);
  CHECK_ARRAY(FloatArray, (float[3]){0}, 3);
  CHECK_ARRAY(BoolArray, (bool[5]){0}, 5);
}

TEST(a_list_destroys_each_live_member_once) {
  const aclTensor *repeated = create(NUMBERS(2), NULL, 0), *gone = create(NUMBERS(2), NULL, 0);
  const aclTensor *tensors[] = {repeated, gone, NULL, repeated};
  OK(aclDestroyTensor(gone));
  const aclTensor *bystander = create(NUMBERS(2), NULL, 0);
  CHECK_ARRAY(TensorList, tensors, 4);
  REFUSED(aclDestroyTensor(repeated), ACLNN_ERR_PARAM_INVALID, "has been destroyed");
  OK(aclDestroyTensor(bystander));

  const aclScalar *scalar = aclCreateScalar(&(float){1}, ACL_FLOAT);
  CHECK_ARRAY(ScalarList, &scalar, 1);
  REFUSED(aclDestroyScalar(scalar), ACLNN_ERR_PARAM_INVALID, "has been destroyed");
}

int main(void) {
  clear_settings();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_tensor_keeps_copies_of_its_arguments),
      cmocka_unit_test(null_strides_mean_row_major_order),
      cmocka_unit_test(a_tensor_may_have_no_axes),
      cmocka_unit_test(strides_that_are_never_followed_may_be_garbage),
      cmocka_unit_test(negative_layouts_are_refused),
      cmocka_unit_test(overflowing_layouts_are_refused),
      cmocka_unit_test(garbage_counts_pointers_and_types_are_refused),
      cmocka_unit_test(getters_refuse_null_arguments),
      cmocka_unit_test(a_destroyed_handle_stays_dead_when_another_is_made),
      cmocka_unit_test(destroying_null_succeeds),
      cmocka_unit_test(arrays_know_their_sizes),
      cmocka_unit_test(a_list_destroys_each_live_member_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
