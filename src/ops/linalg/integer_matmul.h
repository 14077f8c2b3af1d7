// Products of int8 activations and int8 weights. The sums are exact, in int32.
#ifndef BELAY_OPS_LINALG_INTEGER_MATMUL_H
#define BELAY_OPS_LINALG_INTEGER_MATMUL_H

#include "ops/common/arguments.h"

typedef struct {
  const bl_tensor *a, *b;
  bool transposes_a, transposes_b;
  const bl_tensor *scale;  // for all columns or for each, and perhaps packed

  // These are optional.
  const bl_tensor *offset;
  const bl_tensor *row_scale;
  const bl_tensor *bias;

  // These belong to ways of quantising that Belay lacks. They must be absent, empty or 0.
  const bl_tensor *unsupported[3];
  int64_t group_size;
} bl_integer_factors;

// out = (a b + bias) scale row_scale + offset. A bias of floats comes after the scales instead,
// and an int32 output takes no scale.
BL_SHARED bl_status bl_op_integer_matmul(bl_plan *plan, bl_integer_factors factors,
                                         const bl_tensor *out);

#endif
