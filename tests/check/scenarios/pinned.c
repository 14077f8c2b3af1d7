// The host's own loads and stores of pinned memory.
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "scenario.h"

static float *ones(size_t count) {
  float *data = floats(count);
  OK(fill_ones(vector(data, (int64_t)count), stream) || aclrtSynchronizeStream(stream));
  return data;
}

// Whether a system call can both read and write the float.
static bool suits_system_calls(float *address) {
  int ends[2];
  if (pipe(ends) != 0) return false;
  const bool works = write(ends[1], address, 4) == 4 && read(ends[0], address, 4) == 4;
  close(ends[0]);
  close(ends[1]);
  return works;
}

SCENARIO(reading_a_result_early) {
  volatile float *host = pinned(4);             // @allocated
  OK(move((float *)host, ones(4), 4, stream));  // @the earlier work was launched
  if (fixed) OK(aclrtSynchronizeStream(stream));
  usleep(10000);
  const float first = host[0];  // error: missing-sync
  OK(aclrtSynchronizeStream(stream));
  EXPECT(first == 1 && suits_system_calls((float *)host));
}

SCENARIO(overwriting_an_upload) {
  volatile float *host = pinned(5000);
  OK(move(floats(5000), (float *)host, 5000, stream));
  EXPECT(host[4999] == 0);  // two reads do not conflict
  if (fixed) OK(aclrtSynchronizeEvent(recorded(stream)));
  usleep(10000);
  host[4999] = 2;  // error: missing-sync
}

SCENARIO(touching_through_the_c_library) {
  float *host = pinned(1024), copied[1024];
  OK(move(host, ones(1024), 1024, stream));
  if (fixed) OK(aclrtSynchronizeStream(stream));
  usleep(10000);
  void *(*volatile library_copy)(void *, const void *, size_t) = memcpy;
  library_copy(copied, host, sizeof copied);  // error: missing-sync
}

SCENARIO(two_buffers_in_one_page) {
  float *host = pinned(8), *data = ones(4);
  OK(move(host, data, 4, stream));
  host[4] = 2;
  EXPECT(suits_system_calls(host + 4));
  OK(move(floats(4), host + (fixed ? 4 : 3), 4, other_stream));  // error: missing-sync
}

SCENARIO(freeing_under_a_copy) {
  float *host = new_pinned(4);
  OK(move(floats(4), host, 4, stream));
  if (fixed) OK(aclrtSynchronizeStream(stream));
  OK(aclrtFreeHost(host));  // error: missing-sync
}

SCENARIO(using_freed_pinned_memory) {
  volatile float *touched = new_pinned(4);
  float *uploaded = new_pinned(4);
  if (!fixed) OK(aclrtFreeHost((void *)touched) || aclrtFreeHost(uploaded));  // @freed
  touched[1] = 1;                          // error: use-after-free
  OK(move(floats(4), uploaded, 4, NULL));  // error: use-after-free
  if (fixed) OK(aclrtFreeHost((void *)touched) || aclrtFreeHost(uploaded));
}

static void consume(void *host) { EXPECT(*(float *)host == 1 && suits_system_calls(host)); }

SCENARIO(callbacks_between_copies) {
  float *host = pinned(4), *data = ones(4);
  for (int round = 0; round < 20; round++) {
    OK(move(host, data, 4, stream));
    OK(aclrtLaunchHostFunc(stream, consume, host));
  }
}

// The child gets its own pinned memory, and is not blamed for what its parent holds.
DRIVER(forking) {
  float *host = pinned(4);
  host[0] = 1;
  if (!fixed) aclCreateIntArray(NULL, 0);
  const pid_t child = fork();
  if (child == 0) {
    const bool inherited = host[0] == 1;
    host[1] = 3;
    OK(move(host + 2, host + 1, 1, NULL));
    if (!fixed) aclCreateFloatArray(NULL, 0);
    exit(inherited && host[2] == 3 ? 0 : 1);
  }
  host[0] = 2;
  int status = 0;
  waitpid(child, &status, 0);
  printf("child %d, parent has %g\n", WEXITSTATUS(status), host[1]);
}

static void exit_with_7(int number) {
  (void)number;
  _exit(7);
}

// Crashes while a page is guarded. The fixed form has a handler.
DRIVER(crashing) {
  if (fixed) signal(SIGSEGV, exit_with_7);
  OK(move(pinned(4), floats(4), 4, stream));
  *(volatile char *)mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1;
}
