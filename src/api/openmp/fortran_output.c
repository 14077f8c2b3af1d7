// A print statement is often the only read of a result, and libgfortran does it unseen. The linker
// sends those calls here; like quick_check.c, this is linked into the instrumented program.
#include "api/openmp/quick_check.h"

// gfortran's, since release 8. Strides count elements.
typedef struct {
  const char *data;
  size_t offset, element_size;
  int version;
  signed char rank, type;
  short attribute;
  ptrdiff_t span;
  struct {
    ptrdiff_t stride, lower, upper;
  } axes[];
} descriptor;

#define WRAPPER(name, ...)                                                               \
  void bl_real_##name(__VA_ARGS__) __asm__("__real__gfortran_transfer_" #name "_write"); \
  void bl_wrap_##name(__VA_ARGS__) __asm__("__wrap__gfortran_transfer_" #name "_write"); \
  void bl_wrap_##name(__VA_ARGS__)

#define SCALAR(name)                                               \
  WRAPPER(name, void *statement, const void *value, int kind) {    \
    bl_omp_check(value, kind, false, __builtin_return_address(0)); \
    bl_real_##name(statement, value, kind);                        \
  }
SCALAR(integer)
SCALAR(real)
SCALAR(logical)

static void check_axis(const descriptor *array, const char *start, int axis, const void *caller) {
  if (axis < 0) {
    bl_omp_check(start, array->element_size, false, caller);
    return;
  }
  const ptrdiff_t step = array->axes[axis].stride * (ptrdiff_t)array->element_size;
  for (ptrdiff_t i = 0; i <= array->axes[axis].upper - array->axes[axis].lower; i++) {
    check_axis(array, start + i * step, axis - 1, caller);
  }
}

WRAPPER(array, void *statement, const descriptor *array, int kind, size_t length) {
  if (array->data) check_axis(array, array->data, array->rank - 1, __builtin_return_address(0));
  bl_real_array(statement, array, kind, length);
}
