// Each scenario has one mistake, which the variable FIXED corrects. The line that must be
// reported ends with the scenario's name.
#include "scenario.h"

#define FIXED (getenv("FIXED") != NULL)

int undeclared = 1, linked = 1, declared = 1;
#pragma omp declare target link(linked)
#pragma omp declare target(declared)

static volatile int sink;

static int read_undeclared(void) { return undeclared; }  // undeclared_global
static int read_linked(void) { return linked; }          // link_not_mapped

static void store_through(int *p, int mapped) {
#pragma omp target map(p [0:mapped])
  p[0] = 1;  // small_heap large_heap stack early_heap
}

SCENARIO(small_heap) { store_through(counting(1), FIXED); }
SCENARIO(large_heap) { store_through(counting(1 << 20), FIXED); }

static int *early;
__attribute__((constructor)) static void allocate_early(void) { early = counting(1); }
SCENARIO(early_heap) { store_through(early, FIXED); }

SCENARIO(stack) {
  int local[1] = {0};
  store_through(local, FIXED);
}

SCENARIO(not_attached) {
  struct {
    int *values;
  } holder = {counting(N)};
  int *values = holder.values;
  const int fixed = FIXED;
#pragma omp target data map(to : holder, values [0:N])
#pragma omp target data if (fixed) map(holder.values [0:N])
#pragma omp target
  holder.values[1]++;  // not_attached
}

SCENARIO(past_the_end) {
  int *a = counting(N), length = N - 1 + FIXED;
#pragma omp target teams distribute parallel for map(a [0:length])
  for (int i = 0; i < N; i++) {
    a[i]++;  // past_the_end
  }
}

SCENARIO(before_the_start) {
  int *a = counting(N), first = !FIXED;
#pragma omp target map(a [first:4])
  a[1] = a[0];  // before_the_start
}

SCENARIO(device_memory_on_host) {
  int *memory = omp_target_alloc(sizeof *memory, FIXED ? omp_get_initial_device() : 0);
  *memory = 1;  // device_memory_on_host
  omp_target_free(memory, omp_get_initial_device());
}

SCENARIO(device_heap_on_host) {
  int *memory = NULL;
  const int on_device = !FIXED;
#pragma omp target if (on_device) map(from : memory)
  memory = calloc(1, sizeof *memory);
  sink = *memory;  // device_heap_on_host
}

SCENARIO(copy_too_long) {
  int *memory = omp_target_alloc(16, 0), *a = counting(N), host = omp_get_initial_device();
  omp_target_memcpy(memory, a, 17 - FIXED, 0, 0, 0, host);  // copy_too_long
  omp_target_free(memory, 0);
}

SCENARIO(freed_twice) {
  int *memory = omp_target_alloc(16, 0);
  if (!FIXED) omp_target_free(memory, 0);
  omp_target_free(memory, 0);  // freed_twice
  sink = 0;
}

SCENARIO(used_after_free) {
  int *memory = omp_target_alloc(16, 0);
  if (!FIXED) omp_target_free(memory, 0);
#pragma omp target is_device_ptr(memory)
  *memory = 1;  // used_after_free
  omp_target_free(memory, 0);
}

SCENARIO(mapping_grows) {
  int *a = counting(N), length = 4 + FIXED;
#pragma omp target data map(a [0:length])
#pragma omp target map(a [0:5])  // mapping_grows
  a[0]++;
}

SCENARIO(undeclared_global) {
  int seen = FIXED;
#pragma omp target map(seen)
  if (!seen) seen = read_undeclared();
}

SCENARIO(link_not_mapped) {
  int seen = 0;
#pragma omp target data if (FIXED) map(to : linked)
#pragma omp target map(from : seen)
  seen = read_linked();
}

SCENARIO(allocated_only) {
  int *a = counting(N), seen = 0;
#pragma omp target data map(alloc : a [0:N])
  {
#pragma omp target update if (FIXED) to(a [0:N])
#pragma omp target map(from : seen)
    seen = a[3];  // allocated_only
  }
}

SCENARIO(stale_on_device) {
  int *a = counting(N), seen = 0;
#pragma omp target data map(to : a [0:N])
  {
    memset(a, 1, (N - sink) * sizeof *a);
#pragma omp target update if (FIXED) to(a [0:N])
#pragma omp target map(from : seen)
    seen = a[3];  // stale_on_device
  }
}

SCENARIO(never_copied_back) {
  int *a = counting(N);
#pragma omp target data if (FIXED) map(a [0:N])
#pragma omp target map(to : a [0:N])
  a[2] = 50;
  sink = a[1];
  sink = a[2];  // never_copied_back
}

SCENARIO(result_dropped) {
  int *a = counting(N), seen = 0;
#pragma omp target data if (FIXED) map(to : a [0:N])
  {
#pragma omp target map(to : a [0:N])
    a[2] = 50;
#pragma omp target map(to : a [0:N]) map(from : seen)
    seen = a[2];  // result_dropped
  }
}

SCENARIO(global_stale_on_device) {
  int seen = 0;
  declared = 2;
#pragma omp target update if (FIXED) to(declared)
#pragma omp target map(from : seen)
  seen = declared;  // global_stale_on_device
}

SCENARIO(global_stale_on_host) {
#pragma omp target
  declared = 3;
#pragma omp target update if (FIXED) from(declared)
  sink = declared;  // global_stale_on_host
}

SCENARIO(garbage_copied_back) {
  int *a = counting(N), written = FIXED ? N : N / 2;
#pragma omp target map(from : a [0:N])  // garbage_copied_back
  for (int i = 0; i < written; i++) a[i] = -1;
}

SCENARIO(garbage_read) {
  int *a = counting(N), written = N - !FIXED;
#pragma omp target map(from : a [0:N])
  for (int i = 0; i < written; i++) a[i] = -1;
  sink = a[N - 1];  // garbage_read
}

SCENARIO(host_write_lost) {
  int *a = counting(N);
#pragma omp target enter data map(to : a [0:N])
  a[1] = 10;
#pragma omp target update if (FIXED) to(a [0:N])
#pragma omp target exit data map(from : a [0:N])  // host_write_lost
  sink = 0;
}

SCENARIO(still_mapped) {
  int *a = counting(N);
#pragma omp target enter data map(to : a [0:N])  // still_mapped
#pragma omp target exit data if (FIXED) map(release : a [0:N])
}
