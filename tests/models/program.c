// Usage: program MODEL MISTAKE VALUE. Runs a model with VALUE in each float of its first input, and
// prints the first float of its output. A comment marks the line that each mistake is found at.
#include <acl/acl.h>
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *mistake;

static bool makes(const char *name) { return strcmp(mistake, name) == 0; }

static void check(aclError code) {
  if (code != ACL_SUCCESS) printf("%d %s\n", code, aclGetRecentErrMsg());
}

static void *add_buffer(aclmdlDataset *dataset, size_t size, size_t allocated) {
  void *memory = NULL;
  check(aclrtMalloc(&memory, allocated, ACL_MEM_MALLOC_HUGE_FIRST));
  check(aclmdlAddDatasetBuffer(dataset, aclCreateDataBuffer(memory, size)));
  return memory;
}

static int count_threads(void) {
  int count = 0;
  DIR *folder = opendir("/proc/self/task");
  for (const struct dirent *each; folder && (each = readdir(folder));)
    count += *each->d_name != '.';
  if (folder) closedir(folder);
  return count;
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  mistake = argv[2];
  float values[64], result = 0;
  for (int i = 0; i < 64; i++) values[i] = strtof(argv[3], NULL);
  uint32_t model = 0;
  aclrtStream stream = NULL;
  check(aclInit(NULL));
  check(aclrtSetDevice(0));
  check(aclrtCreateStream(&stream));
  check(aclmdlLoadFromFile(argv[1], &model));
  if (model == 0) {
    const char *setting = getenv("ORT_DISABLE_TELEMETRY");
    printf("telemetry disabled: %s\n", setting ? setting : "0");
    return 1;
  }
  if (makes("count-threads")) printf("%d threads\n", count_threads());

  aclmdlDesc *desc = aclmdlCreateDesc();
  aclmdlDataset *inputs = aclmdlCreateDataset(), *outputs = aclmdlCreateDataset();
  check(aclmdlGetDesc(desc, model));
  const size_t size = aclmdlGetInputSizeByIndex(desc, 0);
  const size_t output_size = aclmdlGetOutputSizeByIndex(desc, 0);
  void *input = add_buffer(inputs, makes("short-buffer") ? size - 4 : size, size);
  void *output = add_buffer(outputs, output_size, makes("short-memory") ? 4 : output_size);
  void *selector = aclmdlGetNumInputs(desc) > 1 ? add_buffer(inputs, 8, 8) : NULL;
  if (makes("late-input")) {
    check(aclrtMemsetAsync(input, size, 0, size, stream));
  } else if (!makes("no-input")) {
    check(aclrtMemcpy(input, size, values, size, ACL_MEMCPY_HOST_TO_DEVICE));
  }
  if (makes("host-pointer")) aclUpdateDataBuffer(aclmdlGetDatasetBuffer(inputs, 0), values, size);
  const uint64_t batch = makes("wrong-gear") ? 3 : 2;
  if (selector) check(aclmdlSetDynamicBatchSize(model, inputs, 1, batch));  // wrong-gear
  aclrtContext other = NULL;
  if (makes("other-context")) check(aclrtCreateContext(&other, 0));
  if (makes("ended-context")) {
    check(aclrtResetDevice(0));
    check(aclrtSetDevice(0));
  }
  if (makes("unloaded")) check(aclmdlUnload(model));

  if (makes("no-wait") || makes("exit-early")) {
    check(aclmdlExecuteAsync(model, inputs, outputs, stream));
    if (makes("exit-early")) return 0;
  } else {
    check(aclmdlExecute(model, inputs, outputs));  // any other
  }
  check(aclrtMemcpy(&result, 4, output, 4, ACL_MEMCPY_DEVICE_TO_HOST));  // no-wait
  printf("%g\n", result);

  check(aclrtDestroyStream(stream));
  check(aclrtFree(input));
  check(aclrtFree(output));
  if (selector) check(aclrtFree(selector));
  check(aclFinalize());
  return 0;
}
