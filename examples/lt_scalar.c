// Finds the temperatures below freezing: compares a tensor with a scalar on the device.
//
//   belay cc lt_scalar.c -o lt_scalar && ./lt_scalar
//
// It uses nothing but AscendCL and aclnn, so it is not tied to Belay.
#include <acl/acl.h>
#include <aclnnop/aclnn_lt_scalar.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 6 };

static void check(int code, const char *call) {
  if (code == ACL_SUCCESS) return;
  const char *message = aclGetRecentErrMsg();
  fprintf(stderr, "%s failed with %d: %s\n", call, code, message ? message : "no message");
  exit(EXIT_FAILURE);
}
#define CHECK(call) check(call, #call)

static void *device_memory(size_t size) {
  void *memory = NULL;
  if (size > 0) CHECK(aclrtMalloc(&memory, size, ACL_MEM_MALLOC_HUGE_FIRST));
  return memory;
}

// A tensor only describes memory; it does not own it.
static aclTensor *describe_vector(aclDataType type, void *data) {
  const int64_t length = COUNT, stride = 1;
  return aclCreateTensor(&length, 1, type, &stride, 0, ACL_FORMAT_ND, &length, 1, data);
}

static void less_than(const float *values, float limit, bool *out, aclrtStream stream) {
  const size_t input_size = COUNT * sizeof *values, output_size = COUNT * sizeof *out;
  void *input_data = device_memory(input_size);
  void *output_data = device_memory(output_size);
  CHECK(aclrtMemcpy(input_data, input_size, values, input_size, ACL_MEMCPY_HOST_TO_DEVICE));

  aclTensor *input = describe_vector(ACL_FLOAT, input_data);
  aclTensor *output = describe_vector(ACL_BOOL, output_data);
  aclScalar *other = aclCreateScalar(&limit, ACL_FLOAT);

  // Phase one checks the arguments, and so refuses a descriptor that could not be created.
  uint64_t workspace_size = 0;
  aclOpExecutor *executor = NULL;
  CHECK(aclnnLtScalarGetWorkspaceSize(input, other, output, &workspace_size, &executor));

  // Phase two only queues the work. The result is there once the stream has caught up.
  void *workspace = device_memory(workspace_size);
  CHECK(aclnnLtScalar(workspace, workspace_size, executor, stream));
  CHECK(aclrtSynchronizeStream(stream));
  CHECK(aclrtMemcpy(out, output_size, output_data, output_size, ACL_MEMCPY_DEVICE_TO_HOST));

  CHECK(aclDestroyScalar(other));
  CHECK(aclDestroyTensor(output));
  CHECK(aclDestroyTensor(input));
  if (workspace) CHECK(aclrtFree(workspace));
  CHECK(aclrtFree(output_data));
  CHECK(aclrtFree(input_data));
}

int main(void) {
  aclrtStream stream = NULL;
  CHECK(aclInit(NULL));
  CHECK(aclrtSetDevice(0));
  CHECK(aclrtCreateStream(&stream));

  const float celsius[COUNT] = {2.5F, 0.0F, -1.5F, -4.0F, -0.5F, 3.0F};
  bool freezing[COUNT];
  less_than(celsius, 0.0F, freezing, stream);

  printf("aclnnLtScalar on %s\n", aclrtGetSocName());
  for (int i = 0; i < COUNT; i++) {
    printf("%4.1f < 0 is %s\n", celsius[i], freezing[i] ? "true" : "false");
  }

  CHECK(aclrtDestroyStream(stream));
  CHECK(aclrtResetDevice(0));
  CHECK(aclFinalize());
  return EXIT_SUCCESS;
}
