#include "ops/elementwise/helpers/complex.h"

#include "ops/common/terms.h"

typedef struct {
  bl_tensor real, imaginary;
} parts;

static parts parts_of(const bl_tensor *tensor) {
  return (parts){bl_part(tensor, 0), bl_part(tensor, 1)};
}

static void map_parts_with(bl_plan *plan, bl_expression expression, const parts *out,
                           const parts *a, const parts *b, const bl_tensor *parameter) {
  const bl_dtype dtype = out->real.dtype;
  bl_map(plan, expression, dtype, &out->real, BL_INPUTS(&a->real, &b->real, parameter));
  bl_map(plan, expression, dtype, &out->imaginary,
         BL_INPUTS(&a->imaginary, &b->imaginary, parameter));
}

static void map_parts(bl_plan *plan, bl_expression expression, const parts *out, const parts *a,
                      const parts *b) {
  map_parts_with(plan, expression, out, a, b, NULL);
}

// out = a b, or a times the conjugate of b.
static void multiply(bl_plan *plan, const parts *out, const parts *a, const parts *b,
                     bool conjugate) {
  const bl_dtype dtype = out->real.dtype;
  const double sign = conjugate ? -1 : 1;
  BL_SET(&out->real, ADDCMUL, BL_TERM(MUL, &a->real, &b->real), &a->imaginary, &b->imaginary,
         BL_REAL(-sign));
  BL_SET(&out->imaginary, ADDCMUL, BL_TERM(MUL, &a->imaginary, &b->real), &a->real, &b->imaginary,
         BL_REAL(sign));
}

// Smith's method: a / b is a u' / (b u'), where u is b over its larger part, so nothing is squared.
static void divide(bl_plan *plan, const parts *out, const parts *a, const parts *b) {
  const bl_dtype dtype = out->real.dtype;
  const parts u = {bl_plan_temporary(plan, dtype, &b->real),
                   bl_plan_temporary(plan, dtype, &b->real)};
  const bl_tensor scale = bl_plan_temporary(plan, dtype, &b->real);
  const parts both = {scale, scale};
  map_parts(plan, BL_EXPR_ABS, &u, b, b);
  BL_SET(&scale, MAX, &u.real, &u.imaginary);
  map_parts(plan, BL_EXPR_DIV, &u, b, &both);
  BL_SET(&scale, ADD, BL_TERM(MUL, &b->real, &u.real), BL_TERM(MUL, &b->imaginary, &u.imaginary));
  multiply(plan, out, a, &u, true);
  map_parts(plan, BL_EXPR_DIV, out, out, &both);
}

void bl_complex_arithmetic(bl_plan *plan, bl_expression expression, const bl_tensor *out,
                           const bl_tensor *a, const bl_tensor *b) {
  const parts z = parts_of(out), x = parts_of(a), y = parts_of(b);
  if (expression == BL_EXPR_MUL) {
    multiply(plan, &z, &x, &y, false);
  } else if (expression == BL_EXPR_DIV) {
    divide(plan, &z, &x, &y);
  } else {
    map_parts(plan, expression, &z, &x, &y);
  }
}

void bl_complex_magnitude(bl_plan *plan, const bl_tensor *out, const bl_tensor *self) {
  const parts x = parts_of(self);
  bl_map(plan, BL_EXPR_MAGNITUDE, out->dtype, out, BL_INPUTS(&x.real, &x.imaginary));
}

void bl_complex_linear(bl_plan *plan, bl_expression expression, const bl_tensor *out,
                       const bl_tensor *const inputs[]) {
  const parts z = parts_of(out), x = parts_of(inputs[0]), y = inputs[1] ? parts_of(inputs[1]) : x;
  map_parts_with(plan, expression, &z, &x, &y, inputs[2]);
}

void bl_complex_direction(bl_plan *plan, const bl_tensor *out, const bl_tensor *self) {
  const parts z = parts_of(out), x = parts_of(self);
  const bl_tensor length = bl_plan_temporary(plan, z.real.dtype, self);
  const bl_tensor zero = bl_real(0), one = bl_real(1);
  bl_complex_magnitude(plan, &length, self);
  bl_map(plan, BL_EXPR_THRESHOLD, length.dtype, &length, BL_INPUTS(&length, &zero, &one));
  map_parts(plan, BL_EXPR_DIV, &z, &x, &(parts){length, length});
}

void bl_complex_test(bl_plan *plan, bl_expression test, bl_dtype dtype, const bl_tensor *out,
                     const bl_tensor *a, const bl_tensor *b) {
  const bl_dtype real = dtype == BL_C64 ? BL_F32 : BL_F64;
  if (test == BL_EXPR_EQ || test == BL_EXPR_NE) {
    const parts x = parts_of(a), y = parts_of(b);
    const bl_tensor second = bl_plan_temporary(plan, BL_BOOL, out);
    bl_map(plan, test, real, out, BL_INPUTS(&x.real, &y.real));
    bl_map(plan, test, real, &second, BL_INPUTS(&x.imaginary, &y.imaginary));
    bl_map(plan, test == BL_EXPR_EQ ? BL_EXPR_AND : BL_EXPR_OR, BL_BOOL, out,
           BL_INPUTS(out, &second));
    return;
  }
  const bl_tensor x = bl_plan_temporary(plan, real, a), y = bl_plan_temporary(plan, real, b);
  bl_complex_magnitude(plan, &x, a);
  bl_complex_magnitude(plan, &y, b);
  bl_map(plan, test, real, out, BL_INPUTS(&x, &y));
}

void bl_complex_conjugate(bl_plan *plan, const bl_tensor *out, const bl_tensor *self) {
  const parts z = parts_of(out), x = parts_of(self);
  bl_copy(plan, &z.real, &x.real);
  bl_map(plan, BL_EXPR_NEG, z.real.dtype, &z.imaginary, BL_INPUTS(&x.imaginary));
}

// The first half of an axis is multiplied by the second, until one element is left.
void bl_complex_product(bl_plan *plan, bl_axes axes, const bl_tensor *out, const bl_tensor *self) {
  bl_tensor left = bl_tensor_count(self) > 0 ? bl_converted(plan, self, out->dtype) : bl_real(1);
  for (int axis = 0; axis < left.rank; axis++) {
    while (axes >> axis & 1 && left.dims[axis] > 1) {
      const int64_t half = left.dims[axis] / 2, odd = left.dims[axis] % 2;
      const bl_tensor shape = bl_slice(&left, axis, 0, half + odd, 1);
      const bl_tensor next = bl_plan_temporary(plan, out->dtype, &shape);
      const bl_tensor first = bl_slice(&left, axis, 0, half, 1);
      const bl_tensor second = bl_slice(&left, axis, half + odd, half, 1);
      const bl_tensor products = bl_slice(&next, axis, 0, half, 1);
      const bl_tensor middle = bl_slice(&left, axis, half, odd, 1);
      const bl_tensor last = bl_slice(&next, axis, half, odd, 1);
      bl_complex_arithmetic(plan, BL_EXPR_MUL, &products, &first, &second);
      bl_copy(plan, &last, &middle);
      left = next;
    }
  }
  bl_copy(plan, out, &left);
}

void bl_complex_matmul(bl_plan *plan, const bl_tensor *out, const bl_tensor *a,
                       const bl_tensor *b) {
  const parts z = parts_of(out), x = parts_of(a), y = parts_of(b);
  const bl_dtype dtype = z.real.dtype;
  const bl_tensor first = bl_plan_temporary(plan, dtype, out);
  const bl_tensor second = bl_plan_temporary(plan, dtype, out);
  bl_matmul(plan, &first, &(bl_factors){.a = &x.real, .b = &y.real});
  bl_matmul(plan, &second, &(bl_factors){.a = &x.imaginary, .b = &y.imaginary});
  BL_SET(&z.real, SUB, &first, &second);
  bl_matmul(plan, &first, &(bl_factors){.a = &x.real, .b = &y.imaginary});
  bl_matmul(plan, &second, &(bl_factors){.a = &x.imaginary, .b = &y.real});
  BL_SET(&z.imaginary, ADD, &first, &second);
}
