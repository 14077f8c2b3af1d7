// A thread's floating-point mode: rounding, flushing of denormals, and traps. Programs change it,
// if only by linking with -ffast-math, but a result must not depend on the thread that computes it.
#ifndef BELAY_BASE_FLOAT_MODE_H
#define BELAY_BASE_FLOAT_MODE_H

#include <stdint.h>

#if defined(__x86_64__)
enum { BL_IEEE_FLOAT_MODE = 0x1F80 };

// Leaves out the flags that record past exceptions.
static inline uint64_t bl_float_mode(void) { return __builtin_ia32_stmxcsr() & ~0x3FU; }

static inline void bl_set_float_mode(uint64_t mode) {
  __builtin_ia32_ldmxcsr((uint32_t)mode | (__builtin_ia32_stmxcsr() & 0x3FU));
}
#else
enum { BL_IEEE_FLOAT_MODE = 0 };

static inline uint64_t bl_float_mode(void) {
  uint64_t mode;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}

static inline void bl_set_float_mode(uint64_t mode) {
  __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#endif

#endif
