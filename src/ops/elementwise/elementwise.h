// Operators that apply one expression to broadcast inputs.
#ifndef BELAY_OPS_ELEMENTWISE_ELEMENTWISE_H
#define BELAY_OPS_ELEMENTWISE_ELEMENTWISE_H

#include "ops/common/arguments.h"

// Any row of expressions.def, with the usual broadcasting and promotion. Operands may be complex if
// helpers/complex_functions.c has the expression.
BL_SHARED bl_status bl_op_map(bl_plan *plan, bl_expression expression, const bl_tensor *out,
                              const bl_tensor *const inputs[]);

BL_SHARED bl_status bl_op_bitwise_not(bl_plan *plan, const bl_tensor *self, const bl_tensor *out);

// Either bound may be absent.
BL_SHARED bl_status bl_op_clamp(bl_plan *plan, const bl_tensor *self, const bl_tensor *low,
                                const bl_tensor *high, const bl_tensor *out);

// out = scalar - alpha self. The scalar is first rounded to a float tensor's type, as PyTorch's CPU
// does and op-plugin's tests require.
BL_SHARED bl_status bl_op_subtract_from(bl_plan *plan, const bl_tensor *self,
                                        const bl_tensor *scalar, const bl_tensor *alpha,
                                        const bl_tensor *out);

// `mode` is 0 for the true quotient, 1 to round it towards zero and 2 to round it down.
BL_SHARED bl_status bl_op_divide(bl_plan *plan, const bl_tensor *self, const bl_tensor *other,
                                 int mode, const bl_tensor *out);

BL_SHARED bl_status bl_op_power(bl_plan *plan, const bl_tensor *self, const bl_tensor *exponent,
                                const bl_tensor *out);

#endif
