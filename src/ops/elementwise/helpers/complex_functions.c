// Elementary functions of z = x + iy. The inverses follow Kahan's "Branch Cuts for Complex
// Elementary Functions", so the sign of a zero chooses the side of a cut.
#include "ops/common/terms.h"
#include "ops/elementwise/helpers/complex.h"
#include "ops/elementwise/helpers/parts.h"

// Each formula works in `dtype`, the type of the parts of `out`.
typedef void formula(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                     const bl_tensor *y);

static void from_polar(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *radius,
                       const bl_tensor *angle) {
  const bl_tensor *sine = BL_TERM(SIN, angle);
  BL_SET(&out->real, MUL, radius, BL_TERM(COS, angle));
  // A real number stays real when it overflows.
  BL_SET(&out->imaginary, WHERE, BL_TERM(MUL, radius, sine), sine, sine);
}

static void exponential(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                        const bl_tensor *y) {
  from_polar(plan, dtype, out, BL_TERM(EXP, x), y);
}

static void logarithm(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                      const bl_tensor *y) {
  BL_SET(&out->real, LOG, BL_TERM(MAGNITUDE, x, y));
  BL_SET(&out->imaginary, ATAN2, y, x);
}

// The larger part of the root comes from a sum that cannot cancel, and the other from that.
static parts root_of(bl_plan *plan, bl_dtype dtype, const bl_tensor *x, const bl_tensor *y) {
  const bl_tensor *half = BL_REAL(0.5), *half_length = BL_TERM(MUL, BL_TERM(MAGNITUDE, x, y), half);
  const bl_tensor *larger = BL_TERM(SQRT, BL_TERM(ADD, half_length, BL_TERM(ABS, x), half));
  const bl_tensor *divisor = BL_TERM(THRESHOLD, larger, BL_REAL(0), BL_REAL(1));
  const bl_tensor *smaller = BL_TERM(DIV, BL_TERM(MUL, BL_TERM(ABS, y), half), divisor);
  const bl_tensor *is_left = BL_TERM(LT, x, BL_REAL(0));
  return (parts){*BL_TERM(WHERE, smaller, larger, is_left),
                 *BL_TERM(COPY_SIGN, BL_TERM(WHERE, larger, smaller, is_left), y)};
}

static void square_root(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                        const bl_tensor *y) {
  const parts root = root_of(plan, dtype, x, y);
  bl_copy(plan, &out->real, &root.real);
  bl_copy(plan, &out->imaginary, &root.imaginary);
}

static void hyperbolic_sine(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                            const bl_tensor *y) {
  BL_SET(&out->real, MUL, BL_TERM(SINH, x), BL_TERM(COS, y));
  BL_SET(&out->imaginary, MUL, BL_TERM(COSH, x), BL_TERM(SIN, y));
}

static void hyperbolic_cosine(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                              const bl_tensor *y) {
  BL_SET(&out->real, MUL, BL_TERM(COSH, x), BL_TERM(COS, y));
  BL_SET(&out->imaginary, MUL, BL_TERM(SINH, x), BL_TERM(SIN, y));
}

static void cosine(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                   const bl_tensor *y) {
  hyperbolic_cosine(plan, dtype, out, BL_TERM(NEG, y), x);
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y), divided through by cosh^2 x, which may
// overflow.
static void hyperbolic_tangent(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                               const bl_tensor *y) {
  const bl_tensor *tangent = BL_TERM(TANH, x), *scale = BL_TERM(COSH, x);
  const bl_tensor *scaled = BL_TERM(DIV, BL_TERM(COS, y), scale);
  const bl_tensor *divisor = BL_TERM(ADDCMUL, BL_TERM(SQUARE, tangent), scaled, scaled);
  BL_SET(&out->real, DIV, tangent, divisor);
  BL_SET(&out->imaginary, DIV, BL_TERM(MUL, BL_TERM(DIV, BL_TERM(SIN, y), scale), scaled), divisor);
}

// The roots of 1 - z and 1 + z.
#define ROOTS_AROUND_ONE(below, above)                                                    \
  const parts below = root_of(plan, dtype, BL_TERM(SUB, BL_REAL(1), x), BL_TERM(NEG, y)), \
              above = root_of(plan, dtype, BL_TERM(ADD, BL_REAL(1), x), y)

// a b + sign c d
#define PRODUCTS(a, b, sign, c, d) \
  BL_TERM(ADDCMUL, BL_TERM(MUL, &(a), &(b)), &(c), &(d), BL_REAL(sign))

static void arcsine(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                    const bl_tensor *y) {
  ROOTS_AROUND_ONE(p, q);
  BL_SET(&out->real, ATAN2, x, PRODUCTS(p.real, q.real, -1, p.imaginary, q.imaginary));
  BL_SET(&out->imaginary, ASINH, PRODUCTS(p.real, q.imaginary, -1, p.imaginary, q.real));
}

static void arccosine(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                      const bl_tensor *y) {
  ROOTS_AROUND_ONE(p, q);
  BL_SET(&out->real, MUL, BL_TERM(ATAN2, &p.real, &q.real), BL_REAL(2));
  BL_SET(&out->imaginary, ASINH, PRODUCTS(q.real, p.imaginary, -1, q.imaginary, p.real));
}

// It is the arccosine times whichever of i and -i makes its real part positive.
static void area_cosine(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                        const bl_tensor *y) {
  const parts angle = {bl_plan_temporary(plan, dtype, x), bl_plan_temporary(plan, dtype, x)};
  arccosine(plan, dtype, &angle, x, y);
  BL_SET(&out->real, ABS, &angle.imaginary);
  BL_SET(&out->imaginary, COPY_SIGN, &angle.real, y);
}

static void area_tangent(bl_plan *plan, bl_dtype dtype, const parts *out, const bl_tensor *x,
                         const bl_tensor *y) {
  const bl_tensor *one = BL_REAL(1), *size = BL_TERM(ABS, x), *gap = BL_TERM(SUB, one, size);
  const bl_tensor *distance = BL_TERM(MAGNITUDE, gap, y);
  const bl_tensor *ratio = BL_TERM(DIV, BL_TERM(DIV, size, distance), distance);
  const bl_tensor *area = BL_TERM(LOG1P, BL_TERM(MUL, ratio, BL_REAL(4)));
  BL_SET(&out->real, COPY_SIGN, BL_TERM(MUL, area, BL_REAL(0.25)), x);
  const bl_tensor *run = PRODUCTS(*gap, *BL_TERM(ADD, one, size), -1, *y, *y);
  BL_SET(&out->imaginary, MUL, BL_TERM(ATAN2, BL_TERM(ADD, y, y), run), BL_REAL(0.5));
}

// An odd function becomes its circular or hyperbolic twin when the parts change places on both
// sides.
static const struct {
  formula *steps;
  bool exchanges_parts;
} FUNCTIONS[BL_EXPRESSION_COUNT] = {
    [BL_EXPR_EXP] = {exponential},
    [BL_EXPR_LOG] = {logarithm},
    [BL_EXPR_SQRT] = {square_root},
    [BL_EXPR_SINH] = {hyperbolic_sine},
    [BL_EXPR_SIN] = {hyperbolic_sine, true},
    [BL_EXPR_COSH] = {hyperbolic_cosine},
    [BL_EXPR_COS] = {cosine},
    [BL_EXPR_TANH] = {hyperbolic_tangent},
    [BL_EXPR_TAN] = {hyperbolic_tangent, true},
    [BL_EXPR_ASIN] = {arcsine},
    [BL_EXPR_ASINH] = {arcsine, true},
    [BL_EXPR_ACOS] = {arccosine},
    [BL_EXPR_ACOSH] = {area_cosine},
    [BL_EXPR_ATANH] = {area_tangent},
    [BL_EXPR_ATAN] = {area_tangent, true},
};

void bl_complex_function(bl_plan *plan, bl_expression function, const bl_tensor *out,
                         const bl_tensor *self) {
  const int first = FUNCTIONS[function].exchanges_parts;
  const parts result = {bl_part(out, first), bl_part(out, !first)};
  const bl_tensor x = bl_part(self, first), y = bl_part(self, !first);
  FUNCTIONS[function].steps(plan, result.real.dtype, &result, &x, &y);
}

void bl_complex_power(bl_plan *plan, const bl_tensor *out, const bl_tensor *base,
                      const bl_tensor *exponent) {
  const parts result = parts_of(out), z = parts_of(base), w = parts_of(exponent);
  const bl_dtype dtype = result.real.dtype;
  const bl_tensor *length = BL_TERM(MAGNITUDE, &z.real, &z.imaginary);
  const bl_tensor *angle = BL_TERM(ATAN2, &z.imaginary, &z.real);
  const bl_tensor *damping = BL_TERM(EXP, BL_TERM(NEG, BL_TERM(MUL, &w.imaginary, angle)));
  const bl_tensor *turn =
      BL_TERM(X_LOG_Y, &w.imaginary, BL_TERM(WHERE, length, BL_REAL(1), length));
  from_polar(plan, dtype, &result, BL_TERM(MUL, BL_TERM(POW, length, &w.real), damping),
             BL_TERM(ADDCMUL, turn, &w.real, angle));
}
