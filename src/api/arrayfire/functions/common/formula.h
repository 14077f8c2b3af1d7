// Formulas over tensors that are passed by value, so that they nest. Each result is a new temporary
// in the plan of `call`, which the macros take from the scope. Operands broadcast, and may be
// constants of rank 0. A b8 operand counts as the numbers that it holds.
#ifndef BELAY_API_ARRAYFIRE_FUNCTIONS_COMMON_FORMULA_H
#define BELAY_API_ARRAYFIRE_FUNCTIONS_COMMON_FORMULA_H

#include "api/arrayfire/array.h"
#include "ops/common/views.h"

#define BL_AF_AXES(dim) (1U << BL_AF_AXIS(dim))
enum { BL_AF_ALL_AXES = (1 << AF_MAX_DIMS) - 1 };

// The type in which a formula of floats is worked out for elements of `dtype`.
static inline bl_dtype bl_af_floating(bl_dtype dtype) { return dtype >= BL_F32 ? dtype : BL_F32; }

static inline bl_dtype bl_af_real_type(bl_dtype dtype) {
  return dtype == BL_C64 ? BL_F32 : dtype == BL_C128 ? BL_F64 : dtype;
}

static inline bl_dtype bl_af_complex_type(bl_dtype dtype) {
  return bl_af_real_type(dtype) == BL_F64 ? BL_C128 : BL_C64;
}

// `count` elements of `dim`, from `first`.
static inline bl_tensor bl_af_along(bl_tensor x, int dim, int64_t first, int64_t count) {
  return bl_slice(&x, x.rank - 1 - dim, first, count, 1);
}

static inline bl_tensor bl_af_part(bl_tensor x, int part) { return bl_part(&x, part); }

// The shape of `x` with another length for `dim`.
static inline bl_tensor bl_af_resized(bl_tensor x, int dim, int64_t length) {
  x.dims[BL_AF_AXIS(dim)] = length;
  return bl_shape(AF_MAX_DIMS, x.dims);
}

// 0, 1, 2... along `dim`, as int64. The other dimensions have length 1.
bl_tensor bl_af_places(int dim, int64_t count);

// An expression of the engine's, in the type to which the operands that are not constants promote.
// Complex operands suit only ADD, SUB, MUL and DIV.
bl_tensor bl_af_apply(bl_af_call *call, bl_expression expression, int count,
                      const bl_tensor inputs[]);
#define OP(expression, ...)                                                                     \
  bl_af_apply(call, BL_EXPR_##expression, sizeof(bl_tensor[]){__VA_ARGS__} / sizeof(bl_tensor), \
              (const bl_tensor[]){__VA_ARGS__})
#define NUMBER(value) bl_real((double)(value))

// `x` itself if it has this type, otherwise a converted copy.
bl_tensor bl_af_as(bl_af_call *call, bl_dtype dtype, bl_tensor x);
#define AS(dtype, x) bl_af_as(call, dtype, x)

// A dense temporary with the dims of `shape` that holds `x`.
bl_tensor bl_af_filled(bl_af_call *call, bl_dtype dtype, bl_tensor shape, bl_tensor x);

// Writes `x` to `out`, which is part of a temporary or an output.
void bl_af_put(bl_af_call *call, bl_tensor out, bl_tensor x);

// `yes` and `no` have one type, or one of them is a constant.
bl_tensor bl_af_choose(bl_af_call *call, bl_tensor condition, bl_tensor yes, bl_tensor no);
#define CHOOSE(condition, yes, no) bl_af_choose(call, condition, yes, no)

// These three take real tensors too.
bl_tensor bl_af_conjugate(bl_af_call *call, bl_tensor x);
bl_tensor bl_af_magnitude(bl_af_call *call, bl_tensor x);
bl_tensor bl_af_without_nan(bl_af_call *call, bl_tensor x, bl_tensor replacement);

// All the elements as one column.
bl_tensor bl_af_as_column(bl_af_call *call, bl_tensor x);

// Combines `x` over `axes` in `dtype`. A complex one can only be summed.
bl_tensor bl_af_fold(bl_af_call *call, bl_combiner combiner, bl_axes axes, bl_dtype dtype,
                     bl_tensor x);
#define SUM_OVER(axes, x) bl_af_total(call, axes, x)

static inline bl_tensor bl_af_total(bl_af_call *call, bl_axes axes, bl_tensor x) {
  return bl_af_fold(call, BL_SUM, axes, x.dtype, x);
}

// The sum of a b over `axes`, without storing the products. Both have one floating type.
bl_tensor bl_af_sum_of_products(bl_af_call *call, bl_axes axes, bl_tensor a, bl_tensor b);

// The elements of `x` at `places` along `dim`, which are integers that lie within it.
bl_tensor bl_af_take(bl_af_call *call, bl_tensor x, int dim, bl_tensor places);

// Combines each element of `x` with that of `out` at its place along `dim`. A negative place is
// skipped, and no place lies past the end. For BL_REPLACE, the places of a line are distinct.
void bl_af_spread(bl_af_call *call, bl_combiner combiner, bl_tensor out, int dim, bl_tensor places,
                  bl_tensor x);

#endif
