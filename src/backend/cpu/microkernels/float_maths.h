// The CPU's m_ functions for floats. engine/plan/functions.h says what they must do.
#ifndef BELAY_BACKEND_CPU_MICROKERNELS_FLOAT_MATHS_H
#define BELAY_BACKEND_CPU_MICROKERNELS_FLOAT_MATHS_H

#include <math.h>
#include <sleef.h>

#include "backend/cpu/microkernels/vector.h"

#if T_IS_DOUBLE
#define BY_WIDTH(single, double) double
#else
#define BY_WIDTH(single, double) single
#endif

#if VECTOR_BYTES == 64
#define SLEEF_SHAPE BY_WIDTH(f16, d8)
#define SLEEF_ISA avx512f
#elif VECTOR_BYTES == 32
#define SLEEF_SHAPE BY_WIDTH(f8, d4)
#define SLEEF_ISA avx2
#elif defined(__x86_64__)
#define SLEEF_SHAPE BY_WIDTH(f4, d2)
#define SLEEF_ISA sse2
#else
#define SLEEF_SHAPE BY_WIDTH(f4, d2)
#define SLEEF_ISA advsimd
#endif

// SLEEF(exp, u10) is Sleef_expf8_u10avx2 for float under AVX2. u10 means within 1.0 ulp.
#define SLEEF(name, accuracy) PASTE(PASTE(Sleef_, name, SLEEF_SHAPE, _), accuracy, SLEEF_ISA, )
#define LIBM(name) BY_WIDTH(name##f, name)
#define X86_FLOAT(operation) X86(operation, BY_WIDTH(_ps, _pd))
#define NEON_FLOAT(operation) PASTE(operation, q_f, ELEMENT_BITS, )

ALWAYS_INLINE T m_abs(T x) { return (T)((MASK)x & ~(MASK)K(-0.0)); }
ALWAYS_INLINE T m_copysign(T x, T sign) {
  return (T)((MASK)m_abs(x) | ((MASK)sign & (MASK)K(-0.0)));
}

#if defined(__x86_64__)
// The instruction gives its second operand on a tie or a NaN, so one of the two orders has it.
ALWAYS_INLINE T m_min(T x, T y) {
  return (T)((MASK)X86_FLOAT(min)(x, y) | (MASK)X86_FLOAT(min)(y, x));
}
ALWAYS_INLINE T m_max(T x, T y) { return -m_min(-x, -y); }
#define m_sqrt X86_FLOAT(sqrt)
#else
#define m_min NEON_FLOAT(vmin)
#define m_max NEON_FLOAT(vmax)
#define m_sqrt NEON_FLOAT(vsqrt)
#endif

#if VECTOR_BYTES > 16 || defined(__aarch64__)
#define HAS_FUSED_MULTIPLY_ADD 1
#else
#define HAS_FUSED_MULTIPLY_ADD 0
#endif

// x * y + z, fused where the instruction set can. Only for what need not give the same bits on all.
ALWAYS_INLINE T multiply_add(T x, T y, T z) {
#if VECTOR_BYTES > 16
  return X86_FLOAT(fmadd)(x, y, z);
#elif defined(__aarch64__)
  return NEON_FLOAT(vfma)(z, x, y);
#else
  return x * y + z;
#endif
}

#if VECTOR_BYTES == 64
#define ROUND(x, name, direction) X86_FLOAT(roundscale)(x, (direction) | _MM_FROUND_NO_EXC)
#elif VECTOR_BYTES == 32
#define ROUND(x, name, direction) X86_FLOAT(round)(x, (direction) | _MM_FROUND_NO_EXC)
#else
#define ROUND(x, name, direction) SLEEF(name, )(x)
#endif
ALWAYS_INLINE T m_ceil(T x) { return ROUND(x, ceil, _MM_FROUND_TO_POS_INF); }
ALWAYS_INLINE T m_floor(T x) { return ROUND(x, floor, _MM_FROUND_TO_NEG_INF); }
ALWAYS_INLINE T m_rint(T x) { return ROUND(x, rint, _MM_FROUND_TO_NEAREST_INT); }
ALWAYS_INLINE T m_trunc(T x) { return ROUND(x, trunc, _MM_FROUND_TO_ZERO); }

#define m_cbrt SLEEF(cbrt, u10)
#define m_tgamma SLEEF(tgamma, u10)
#define m_lgamma SLEEF(lgamma, u10)
#define m_exp2 SLEEF(exp2, u10)
#define m_pow SLEEF(pow, u10)
#define m_tan SLEEF(tan, u35)
#define m_asin SLEEF(asin, u35)
#define m_acos SLEEF(acos, u35)
#define m_atan SLEEF(atan, u35)
#define m_atan2 SLEEF(atan2, u35)
#define m_atanh SLEEF(atanh, u10)

#if T_IS_SINGLE
#include "backend/cpu/microkernels/single_maths.h"
#else
#define m_exp SLEEF(exp, u10)
#define exp_of_negative m_exp
#define m_tanh SLEEF(tanh, u10)
#define m_erf SLEEF(erf, u10)
#endif

// SLEEF promises nothing for the largest arguments of some functions; libm redoes those lanes.
#define WITHIN(name, limit)                                 \
  static T m_##name(T x) {                                  \
    T result = SLEEF(name, u10)(x);                         \
    const MASK beyond = m_abs(x) > K(limit);                \
    if (!any_lane(beyond)) return result;                   \
    for (int lane = 0; lane < LANES; lane++) {              \
      if (beyond[lane]) result[lane] = LIBM(name)(x[lane]); \
    }                                                       \
    return result;                                          \
  }
WITHIN(sinh, BY_WIDTH(88, 709))
WITHIN(cosh, BY_WIDTH(88, 709))
WITHIN(asinh, BY_WIDTH(1e19, 1e154))
WITHIN(acosh, BY_WIDTH(1e19, 1e154))

#if T_IS_SINGLE && HAS_FUSED_MULTIPLY_ADD
#include "backend/cpu/microkernels/fused_maths.h"
#else
#define m_expm1 SLEEF(expm1, u10)
#define m_log SLEEF(log, u35)
#define m_log2 SLEEF(log2, u10)
#define m_log10 SLEEF(log10, u10)
#define m_sin SLEEF(sin, u35)
#define m_cos SLEEF(cos, u35)
#define m_erfc SLEEF(erfc, u15)
WITHIN(log1p, BY_WIDTH(1e37, 1e306))
#endif

// Exact only for moderate quotients of normal numbers. One that has rounded up is 1 too large.
ALWAYS_INLINE T moderate_fmod(T x, T y) {
  if (!HAS_FUSED_MULTIPLY_ADD) return SLEEF(fmod, )(x, y);
  const T rest = multiply_add(-m_trunc(m_abs(x / y)), m_abs(y), m_abs(x));
  return m_copysign(SELECT(rest < K(0), rest + m_abs(y), rest), x);
}

static T m_fmod(T x, T y) {
  const T limit = K(BY_WIDTH(0x1p23, 0x1p52));
  const MASK usual = (m_abs(x) < m_abs(y) * limit) & (m_abs(y) > K(1e-30)) & (m_abs(y) < K(1e30));
  T result = moderate_fmod(SELECT(usual, x, K(0)), SELECT(usual, y, K(1)));
  if (!any_lane(~usual)) return result;
  for (int lane = 0; lane < LANES; lane++) {
    if (!usual[lane]) result[lane] = LIBM(fmod)(x[lane], y[lane]);
  }
  return result;
}

#endif
