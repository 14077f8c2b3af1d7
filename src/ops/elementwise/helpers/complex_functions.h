// The expressions that have a form for complex numbers.
#ifndef BELAY_OPS_ELEMENTWISE_HELPERS_COMPLEX_FUNCTIONS_H
#define BELAY_OPS_ELEMENTWISE_HELPERS_COMPLEX_FUNCTIONS_H

#include "ops/common/arguments.h"

// out = expression(inputs), computed in the complex type `dtype`. The shapes have been validated.
// Refuses an expression that has no such form. Branch cuts are C's, and take the sign of a zero.
BL_SHARED bl_status bl_complex_map(bl_plan *plan, bl_expression expression, bl_dtype dtype,
                                   const bl_tensor *out, const bl_tensor *const inputs[]);

#endif
