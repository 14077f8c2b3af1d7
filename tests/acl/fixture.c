#include "fixture.h"

#include "base/environment.h"

aclrtStream stream, other_stream;

static sem_t gate_reached, gate_opened;

int open_device(void **state) {
  (void)state;
  clear_settings();
  setenv("BELAY_DEVICES", "2", 1);
  setenv("BELAY_DEVICE_MEMORY", "64M", 1);
  setenv("BELAY_THREADS", "2", 1);
  sem_init(&gate_reached, 0, 0);
  sem_init(&gate_opened, 0, 0);
  return aclInit(NULL) || aclrtSetDevice(0) || aclrtCreateStream(&stream) ||
         aclrtCreateStream(&other_stream);
}

int close_device(void **state) {
  (void)state;
  open_gate();  // a failed test may have left it shut
  return aclFinalize();
}

static void wait_at_gate(void *unused) {
  (void)unused;
  sem_post(&gate_reached);
  sem_wait(&gate_opened);
}

void shut_gate(aclrtStream gated) { OK(aclrtLaunchHostFunc(gated, wait_at_gate, NULL)); }

void await_gate_reached(void) { sem_wait(&gate_reached); }

void open_gate(void) { sem_post(&gate_opened); }

void increment(void *counter) { (*(atomic_int *)counter)++; }

uint8_t *device_bytes(size_t size, int value) {
  void *address = NULL;
  OK(aclrtMalloc(&address, size, ACL_MEM_MALLOC_HUGE_FIRST));
  OK(aclrtMemset(address, size, value, size));
  return address;
}

uint8_t *pinned_bytes(size_t size, int value) {
  void *address = NULL;
  OK(aclrtMallocHost(&address, size));
  OK(aclrtMemset(address, size, value, size));
  return address;
}

size_t free_bytes(void) {
  size_t available = 0, total = 0;
  OK(aclrtGetMemInfo(ACL_HBM_MEM, &available, &total));
  return available;
}

bool holds(const void *address, size_t size, int value) {
  uint8_t *copy = malloc(size);
  const bool same = copy &&
                    aclrtMemcpy(copy, size, address, size, ACL_MEMCPY_DEFAULT) == ACL_SUCCESS &&
                    copy[0] == value && memcmp(copy, copy + 1, size - 1) == 0;
  free(copy);
  return same;
}

bool is_idle(aclrtStream queried) {
  aclrtStreamStatus status = ACL_STREAM_STATUS_RESERVED;
  OK(aclrtStreamQuery(queried, &status));
  return status == ACL_STREAM_STATUS_COMPLETE;
}

void run_on_another_thread(void *(*function)(void *), void *argument) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
  pthread_join(thread, NULL);
}

void begin_capture(void) { OK(aclmdlRICaptureBegin(stream, ACL_MODEL_RI_CAPTURE_MODE_GLOBAL)); }

aclmdlRI end_capture(void) {
  aclmdlRI graph = NULL;
  OK(aclmdlRICaptureEnd(stream, &graph));
  return graph;
}
