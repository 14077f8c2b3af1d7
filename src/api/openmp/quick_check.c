// The commonest hooks of GCC's instrumentation. They are linked into the program, since a call to a
// shared library costs more than the check.
#include "api/openmp/quick_check.h"

#include <string.h>

#define HOOK(name, bits, writes, is_fine)                                      \
  void bl_hook_##name(void *address) __asm__("__tsan_" #name);                 \
  void bl_hook_##name(void *address) {                                         \
    const bl_omp_window *window = &bl_omp_checked_window;                      \
    const size_t offset = (uintptr_t)address - window->start;                  \
    uint##bits##_t states = 0;                                                 \
    if (__builtin_expect(offset < window->size, 1)) {                          \
      memcpy(&states, window->states + offset, sizeof states);                 \
      if (__builtin_expect(is_fine, 1)) return;                                \
    }                                                                          \
    bl_omp_check(address, sizeof states, writes, __builtin_return_address(0)); \
  }

#define HOOKS(size, bits)                                                                         \
  HOOK(read##size, bits, false, (states & window->read_mask) == (uint##bits##_t)window->readable) \
  HOOK(write##size, bits, true, states == (uint##bits##_t)window->written)
HOOKS(1, 8)
HOOKS(2, 16)
HOOKS(4, 32)
HOOKS(8, 64)
