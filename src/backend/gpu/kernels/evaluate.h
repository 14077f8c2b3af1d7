// The engine's expressions, applied to the inputs of a call. Operand 0 is its output.
#ifndef BELAY_BACKEND_GPU_KERNELS_EVALUATE_H
#define BELAY_BACKEND_GPU_KERNELS_EVALUATE_H

#include "backend/gpu/kernels/maths.h"
#include "backend/gpu/kernels/operand.h"
#include "engine/functions.h"

enum { OUT, INPUTS = GPU_OPERANDS - 1 };

enum {
#define NUMBER(name, ...) EXPRESSION_##name,
#define FLOAT NUMBER
#define INTEGER NUMBER
#define TEST NUMBER
#include "engine/expressions.def"
#undef NUMBER
#undef FLOAT
#undef INTEGER
};

#define NUMBER(name, operands, parameters, value) \
  case EXPRESSION_##name:                         \
    return (T)(value);
#if T_IS_FLOAT
#define FLOAT NUMBER
#define INTEGER(...)
#else
#define FLOAT(...)
#define INTEGER NUMBER
#endif

FOLDED T apply(int expression, T a, T b, T c, T d, T e) {
  switch (expression) {
#include "engine/expressions.def"
  }
  return a;
}

typedef struct {
  pack of[INPUTS];
} input_packs;

INLINE input_packs load_inputs(const gpu_call *call, offsets at) {
  input_packs inputs;
  EACH(i, INPUTS) inputs.of[i] = load_pack(call, 1 + i, at.of[1 + i]);
  return inputs;
}

INLINE T evaluate(const gpu_call *call, const input_packs *inputs, int element) {
  T x[INPUTS];
  EACH(i, INPUTS) x[i] = value_of(call, 1 + i, inputs->of[i].bits[element]);
  return apply((int)FORM(expression), x[0], x[1], x[2], x[3], x[4]);
}

#endif
