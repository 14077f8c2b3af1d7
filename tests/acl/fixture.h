// What the runtime's tests share: an open device, and ways to hold a stream up without timing.
#ifndef BELAY_TESTS_ACL_FIXTURE_H
#define BELAY_TESTS_ACL_FIXTURE_H

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

#include "acl/acl.h"
#include "base/check.h"

#define MIB ((size_t)1 << 20)
#define CAPACITY (64 * MIB)

#define OK(call) assert_int_equal(call, ACL_SUCCESS)

// The call returns `code`, and its message holds `text`.
#define REFUSED(call, code, text)                \
  do {                                           \
    assert_int_equal(call, code);                \
    assert_contains(aclGetRecentErrMsg(), text); \
  } while (0)

// Two devices of CAPACITY bytes; device 0 is set, and has these two streams.
extern aclrtStream stream, other_stream;
int open_device(void **state);

// Leaves it to aclFinalize to free whatever the test made.
int close_device(void **state);

#define DEVICE_TEST(name) cmocka_unit_test_setup_teardown(name, open_device, close_device)

// Queues a host function that returns only after open_gate. One gate may be shut at a time.
void shut_gate(aclrtStream gated);
void await_gate_reached(void);
void open_gate(void);

// These capture `stream`, in the global mode.
void begin_capture(void);
aclmdlRI end_capture(void);

// A host function whose argument is an atomic_int.
void increment(void *counter);

uint8_t *device_bytes(size_t size, int value);
uint8_t *pinned_bytes(size_t size, int value);
size_t free_bytes(void);

// Whether all `size` bytes have this value, read with aclrtMemcpy.
bool holds(const void *address, size_t size, int value);

bool is_idle(aclrtStream queried);

void run_on_another_thread(void *(*function)(void *), void *argument);

#endif
