// Intermediate results, for operators that are formulas. A term is a new temporary of `dtype`.
// A term costs no memory where the passes can inline it, so a formula is best written plainly.
// Like the primitives, these functions expect inputs that have been validated.
#ifndef BELAY_OPS_COMMON_TERMS_H
#define BELAY_OPS_COMMON_TERMS_H

#include "ops/common/arguments.h"

// A constant input, which lives until the end of the enclosing block.
#define BL_REAL(value) ((const bl_tensor[]){bl_real(value)})
#define BL_WHOLE(value) ((const bl_tensor[]){bl_integer(value)})

// expression(inputs), in the shape that they broadcast to. A test gives bool, whatever `dtype` is.
BL_SHARED bl_tensor bl_term(bl_plan *plan, bl_expression expression, bl_dtype dtype,
                            const bl_tensor *const inputs[]);

// A pointer to a new term, so that terms nest: BL_TERM(MUL, x, BL_TERM(EXP, y)). It takes `plan`
// and `dtype` from the scope, and lives until the end of the enclosing block.
#define BL_TERM(expression, ...) \
  ((const bl_tensor[]){bl_term(plan, BL_EXPR_##expression, dtype, BL_INPUTS(__VA_ARGS__))})

// out = expression(inputs), with `plan` and `dtype` from the scope.
#define BL_SET(out, expression, ...) \
  bl_map(plan, BL_EXPR_##expression, dtype, out, BL_INPUTS(__VA_ARGS__))

// The sum of expression(inputs) over `axes` of the first input, which keep a length of 1.
bl_tensor bl_sum_term(bl_plan *plan, bl_axes axes, bl_expression expression, bl_dtype dtype,
                      const bl_tensor *const inputs[]);

// A pointer to the sum of `terms` over `axes`, as BL_TERM gives one.
#define BL_SUM_OVER(axes, terms) \
  ((const bl_tensor[]){bl_sum_term(plan, axes, BL_EXPR_COPY, dtype, BL_INPUTS(terms))})

// A temporary with the batch axes of `like`, which are all but its last two.
bl_tensor bl_new_matrices(bl_plan *plan, bl_dtype dtype, const bl_tensor *like, int64_t rows,
                          int64_t columns);

// The type in which a formula of floats is worked out: float64 if one of `tensors` has it, and
// otherwise float32. Absent tensors and constants do not count.
bl_dtype bl_term_dtype(const bl_tensor *const tensors[BL_MAX_INPUTS]);

// out = x scale + shift, in the type of `out`.
void bl_map_affine(bl_plan *plan, const bl_tensor *out, const bl_tensor *x, double scale,
                   double shift);

// Totals are results that several steps add up, which 16-bit floats must not round in between.
// They start as zeros of out's arithmetic type: `out` itself, or a temporary for bl_finish_output.
bl_tensor bl_start_totals(bl_plan *plan, const bl_tensor *out);
void bl_add_to_totals(bl_plan *plan, const bl_tensor *totals, const bl_tensor *terms);
void bl_add_products_to_totals(bl_plan *plan, const bl_tensor *totals, const bl_tensor *a,
                               const bl_tensor *b);

#endif
