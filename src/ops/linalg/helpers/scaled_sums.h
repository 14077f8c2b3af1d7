// What becomes of the sums of a product whose factors may be quantised.
#ifndef BELAY_OPS_LINALG_HELPERS_SCALED_SUMS_H
#define BELAY_OPS_LINALG_HELPERS_SCALED_SUMS_H

#include "ops/common/arguments.h"

// Each is optional, and broadcasts to the sums.
typedef struct {
  const bl_tensor *bias;  // is added before the scales if it is int32, and otherwise after them
  const bl_tensor *scale, *row_scale;  // floats
  const bl_tensor *offset;
} bl_sum_scaling;

// Checks the types that go with int8 factors. The scale may still be packed.
bl_status bl_check_integer_scaling(const bl_sum_scaling *scaling, const bl_tensor *out);

// A term for `out`, before any rounding. An int32 output takes the bias alone.
bl_tensor bl_scaled_sums(bl_plan *plan, const bl_tensor *sums, const bl_sum_scaling *scaling,
                         const bl_tensor *out);

// Rounds and saturates for an int8 output.
void bl_store_scaled_sums(bl_plan *plan, const bl_tensor *out, const bl_tensor *values);

#endif
