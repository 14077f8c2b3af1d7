// The clock and the pause for short busy waits.
#ifndef BELAY_BASE_SPIN_H
#define BELAY_BASE_SPIN_H

#include <stdint.h>
#include <time.h>

static inline int64_t bl_monotonic_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline void bl_spin_pause(void) {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

#endif
