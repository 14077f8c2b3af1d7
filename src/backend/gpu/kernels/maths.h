// The GPUs' m_ functions. engine/plan/functions.h says what they must do.
// A chain has this file once for each type: see depends_on_type in source_writer.c.
#ifndef BELAY_BACKEND_GPU_KERNELS_MATHS_H
#define BELAY_BACKEND_GPU_KERNELS_MATHS_H

#include "backend/gpu/kernels/value.h"

#define MASK int
#define K(constant) ((T)(constant))
#define SELECT(condition, yes, no) ((condition) ? (T)(yes) : (T)(no))

#if T_IS_FLOAT

#undef OWN
#if T_IS_DOUBLE
#define OWN(function) function
#else
#define OWN SINGLE
#endif

#define m_abs OWN(fabs)
#define m_acos OWN(acos)
#define m_acosh OWN(acosh)
#define m_asin OWN(asin)
#define m_asinh OWN(asinh)
#define m_atan OWN(atan)
#define m_atan2 OWN(atan2)
#define m_atanh OWN(atanh)
#define m_cbrt OWN(cbrt)
#define m_ceil OWN(ceil)
#define m_copysign OWN(copysign)
#define m_cos OWN(cos)
#define m_cosh OWN(cosh)
#define m_erf OWN(erf)
#define m_erfc OWN(erfc)
#define m_exp OWN(exp)
#define m_exp2 OWN(exp2)
#define m_expm1 OWN(expm1)
#define m_floor OWN(floor)
#define m_fmod OWN(fmod)
#define m_lgamma OWN(lgamma)
#define m_log OWN(log)
#define m_log10 OWN(log10)
#define m_log1p OWN(log1p)
#define m_log2 OWN(log2)
#define m_pow OWN(pow)
#define m_rint OWN(rint)
#define m_sin OWN(sin)
#define m_sinh OWN(sinh)
#define m_sqrt OWN(sqrt)
#define m_tan OWN(tan)
#define m_tanh OWN(tanh)
#define m_tgamma OWN(tgamma)
#define m_trunc OWN(trunc)
#define multiply_add OWN(fma)

#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800 && !T_IS_DOUBLE
#define EXTREME_INSTRUCTION(function, name)                       \
  INLINE T function(T x, T y) {                                   \
    T z;                                                          \
    asm(#name ".NaN.f32 %0, %1, %2;" : "=f"(z) : "f"(x), "f"(y)); \
    return z;                                                     \
  }
EXTREME_INSTRUCTION(m_min, min)
EXTREME_INSTRUCTION(m_max, max)
#else
// Where neither is less, the union of their bits is a NaN if either was, and -0 if either was.
INLINE T m_min(T x, T y) { return x < y ? x : y < x ? y : from_bits(to_bits(x) | to_bits(y)); }
INLINE T m_max(T x, T y) { return -m_min(-x, -y); }
#endif

#else

// Unsigned arithmetic wraps.
INLINE T m_negated(T x) { return (T)(0 - (uint64_t)x); }
INLINE T m_times(T x, T y) { return (T)((uint64_t)x * (uint64_t)y); }

INLINE T m_abs(T x) { return x < K(0) ? m_negated(x) : x; }
INLINE T m_min(T x, T y) { return x < y ? x : y; }
INLINE T m_max(T x, T y) { return x > y ? x : y; }

INLINE T m_divide_trunc(T x, T y) {
  if (y == K(0)) return K(0);
  return is_signed(T_DTYPE) && y == K(-1) ? m_negated(x) : (T)(x / y);
}

INLINE T m_fmod(T x, T y) { return SELECT(y == K(0), 0, x - m_times(m_divide_trunc(x, y), y)); }

// With a negative exponent, only the powers of 1 and -1 are whole.
INLINE T m_pow(T base, T exponent) {
  if (exponent < K(0)) return m_abs(base) != K(1) ? K(0) : exponent & K(1) ? base : K(1);
  T power = K(1);
  for (; exponent != K(0); exponent >>= 1, base = m_times(base, base)) {
    if (exponent & K(1)) power = m_times(power, base);
  }
  return power;
}

#endif

INLINE T combine(int combiner, T x, T y) {
  if (combiner == BL_SUM) return x + y;
  if (combiner == BL_PRODUCT) return x * y;
  return combiner == BL_MAXIMUM ? m_max(x, y) : m_min(x, y);
}

#endif
