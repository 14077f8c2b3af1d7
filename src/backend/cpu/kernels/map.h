// A map kernel for each expression that has a meaning in the element type being compiled.
#ifndef BELAY_BACKEND_CPU_KERNELS_MAP_H
#define BELAY_BACKEND_CPU_KERNELS_MAP_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/kernels/maths.h"

// A uniform input has a step of 0, so one loop serves every mix of scalars and tensors.
typedef struct {
  const char *next[BL_MAX_INPUTS];
  int64_t steps[BL_MAX_INPUTS];
} cursor;

ALWAYS_INLINE cursor open_inputs(const bl_values *inputs, int count) {
  cursor opened = {.next = {NULL}};
#pragma GCC unroll 5
  for (int i = 0; i < count; i++) {
    opened.next[i] = inputs[i].data;
    opened.steps[i] = inputs[i].uniform ? 0 : VECTOR_BYTES;
  }
  return opened;
}

ALWAYS_INLINE T take(cursor *from, int input, int count) {
  if (input >= count) return K(0);
  const T vector = load(from->next[input]);
  from->next[input] += from->steps[input];
  return vector;
}

#define TAKE_INPUTS(count)                                                              \
  __attribute__((unused)) const T a = take(&from, 0, count), b = take(&from, 1, count), \
                                  c = take(&from, 2, count), d = take(&from, 3, count), \
                                  e = take(&from, 4, count)

#define NUMBER(name, operands, parameters, value)                                \
  static void map_##name(char *out, const bl_values *inputs, int64_t count) {    \
    cursor from = open_inputs(inputs, (operands) + (parameters));                \
    for (const char *end = out + count * SIZE; out < end; out += VECTOR_BYTES) { \
      TAKE_INPUTS((operands) + (parameters));                                    \
      store(out, value);                                                         \
    }                                                                            \
  }

#define TEST(name, operands, parameters, value)                               \
  static void map_##name(char *out, const bl_values *inputs, int64_t count) { \
    cursor from = open_inputs(inputs, (operands) + (parameters));             \
    for (const char *end = out + count; out < end; out += VECTOR_BYTES) {     \
      MASK conditions[SIZE];                                                  \
      _Pragma("GCC unroll 8") for (int i = 0; i < SIZE; i++) {                \
        TAKE_INPUTS((operands) + (parameters));                               \
        conditions[i] = (MASK)(value);                                        \
      }                                                                       \
      store_bools(out, conditions);                                           \
    }                                                                         \
  }

#if T_IS_FLOAT
#define FLOAT NUMBER
#define INTEGER(...)
#else
#define FLOAT(...)
#define INTEGER NUMBER
#endif

#include "engine/expressions.def"

// From here on, including expressions.def gives the entries of bl_typed_kernels.map.
#undef NUMBER
#undef TEST
#define NUMBER(name, ...) [BL_EXPR_##name] = map_##name,
#define TEST NUMBER

#endif
