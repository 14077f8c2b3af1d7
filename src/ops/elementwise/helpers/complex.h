// Complex arithmetic, composed from maps over the parts. Like the primitives, these expect
// validated arguments. Inputs may be real or constants, and `out` overlaps none of them.
#ifndef BELAY_OPS_ELEMENTWISE_HELPERS_COMPLEX_H
#define BELAY_OPS_ELEMENTWISE_HELPERS_COMPLEX_H

#include "ops/common/arguments.h"

// out = a `expression` b in the complex type of `out`, for ADD, SUB, MUL or DIV.
BL_SHARED void bl_complex_arithmetic(bl_plan *plan, bl_expression expression, const bl_tensor *out,
                                     const bl_tensor *a, const bl_tensor *b);

// For NEG, or ADD or SUB with a real parameter, which treat both parts alike.
void bl_complex_linear(bl_plan *plan, bl_expression expression, const bl_tensor *out,
                       const bl_tensor *const inputs[]);

// out = self over its magnitude, or 0 for 0.
void bl_complex_direction(bl_plan *plan, const bl_tensor *out, const bl_tensor *self);

// Compares in the complex type `dtype`. EQ and NE look at both parts; other tests, at magnitudes.
BL_SHARED void bl_complex_test(bl_plan *plan, bl_expression test, bl_dtype dtype,
                               const bl_tensor *out, const bl_tensor *a, const bl_tensor *b);

// `out` is real.
BL_SHARED void bl_complex_magnitude(bl_plan *plan, const bl_tensor *out, const bl_tensor *self);

BL_SHARED void bl_complex_conjugate(bl_plan *plan, const bl_tensor *out, const bl_tensor *self);

// The product over `axes`, in the complex type of `out`, which has the rank of `self`.
void bl_complex_product(bl_plan *plan, bl_axes axes, const bl_tensor *out, const bl_tensor *self);

// out = a b over the last two axes. All three have one complex type, and are in memory.
BL_SHARED void bl_complex_matmul(bl_plan *plan, const bl_tensor *out, const bl_tensor *a,
                                 const bl_tensor *b);

#endif
