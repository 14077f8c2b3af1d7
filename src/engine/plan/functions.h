// The m_ functions that are composed from others, in the dialect of expressions.def.
//
// A back end includes this once for each type, after it has defined T, MASK (the type of a
// condition), K, SELECT, T_IS_FLOAT, T_IS_DOUBLE and its own:
//   all types   m_abs m_min m_max m_fmod m_pow
//               (m_min and m_max propagate NaN, and order -0 below +0)
//   integers    m_divide_trunc; it and m_fmod give 0 for a divisor of 0, and never trap
//   floats      m_copysign, m_sqrt, the four roundings and the transcendental functions
//   vectors     VECTOR_BYTES and any_lane, if T is one
#ifndef BELAY_ENGINE_PLAN_FUNCTIONS_H
#define BELAY_ENGINE_PLAN_FUNCTIONS_H

#ifdef VECTOR_BYTES
#define IN_ANY_LANE(condition) any_lane((MASK)(condition))
#else
#define IN_ANY_LANE(condition) (condition)
#endif

// Whether a truncating division that left `remainder` has rounded up instead of down.
static inline MASK m_rounded_up(T remainder, T divisor) {
  return (remainder != K(0)) & ((remainder < K(0)) ^ (divisor < K(0)));
}

static inline T m_remainder(T x, T y) {
  const T remainder = m_fmod(x, y);
  return SELECT(m_rounded_up(remainder, y), remainder + y, remainder);
}

#if T_IS_FLOAT

static inline MASK m_is_finite(T x) { return m_abs(x) < K(INFINITY); }
static inline MASK m_is_inf(T x) { return m_abs(x) == K(INFINITY); }
static inline T m_divide_trunc(T x, T y) { return m_trunc(x / y); }

// Not floor(x / y), which is wrong when the quotient rounds up to an integer.
static inline T m_divide_floor(T x, T y) {
  const T remainder = m_fmod(x, y);
  const T nearly = (x - remainder) / y - SELECT(m_rounded_up(remainder, y), K(1), K(0));
  const T below = m_floor(nearly);
  const T whole = SELECT(nearly - below > K(0.5), below + K(1), below);
  return SELECT(y == K(0), x / y, SELECT(nearly == K(0), m_copysign(K(0), x / y), whole));
}

// That of an infinity is 0.
static inline T m_fraction(T x) { return SELECT(m_is_inf(x), K(0), x - m_trunc(x)); }

// IEEE 754's remainder, whose quotient rounds to the nearest integer, and a tie to an even one.
static inline T m_nearest_remainder(T x, T y) {
  const T size = m_abs(y), rest = m_fmod(m_abs(x), size + size), once = rest - size;
  const T nearest =
      SELECT(rest + rest > size, SELECT(once + once >= size, once - size, once), rest);
  return nearest * m_copysign(K(1), x);
}

// Of x + iy. Scaling by the larger part keeps the squares in range.
static inline T m_magnitude(T x, T y) {
  const T larger = m_max(m_abs(x), m_abs(y)), ratio = m_min(m_abs(x), m_abs(y)) / larger;
  const T finite = SELECT(larger == K(0), K(0), larger * m_sqrt(K(1) + ratio * ratio));
  return SELECT(m_is_inf(x) | m_is_inf(y), K(INFINITY), finite);
}

static inline T m_leaky(T x, T slope) { return SELECT(x > K(0), x, x * slope); }
static inline T m_silu(T x) { return x / (K(1) + m_exp(-x)); }

// A back end may have a quicker one, and then defines the name as a macro.
#ifndef m_normal_cdf
static inline T m_normal_cdf(T x) { return K(0.5) * (K(1) + m_erf(x * K(0.70710678118654752))); }
#endif

static inline T m_gelu(T x) { return x * m_normal_cdf(x); }

// (1 + tanh(u)) / 2 is the sigmoid of 2u.
static inline T m_gelu_tanh(T x) {
  return x / (K(1) + m_exp(K(-1.5957691216057308) * x * (K(1) + K(0.044715) * x * x)));
}

// tanh(log(1 + e)) is n / (n + 2), for n = e(e + 2). Above 20 it is 1.
static inline T m_mish(T x) {
  const T e = m_exp(x);
  const T n = e * (e + K(2));
  return SELECT(x > K(20), x, x * (n / (n + K(2))));
}

static inline T m_hardsigmoid(T x) { return m_min(m_max(x + K(3), K(0)), K(6)) / K(6); }

// The slope of x sigmoid(u), given u and x times the slope of u.
static inline T m_gated_slope(T u, T x_slope) {
  const T gate = K(1) / (K(1) + m_exp(-u));
  return gate * (K(1) + x_slope * (K(1) - gate));
}

static inline T m_gelu_slope(T x) {
  return m_normal_cdf(x) + x * K(0.3989422804014327) * m_exp(K(-0.5) * x * x);
}

static inline T m_gelu_tanh_slope(T x) {
  const T linear = K(1.5957691216057308) * x, cubic = K(0.044715) * x * x * linear;
  return m_gated_slope(linear + cubic, linear + K(3) * cubic);
}

// With n as in m_mish, the slope of n / (n + 2) is 4e(e + 1) / (n + 2)^2.
static inline T m_mish_slope(T x) {
  const T e = m_exp(x);
  const T n = e * (e + K(2)), share = K(2) / (n + K(2));
  return SELECT(x > K(20), K(1), share * (K(0.5) * n + x * (share * e * (e + K(1)))));
}

// A parabola within `width` of 0, which joins two lines of slope 1 and -1.
static inline T m_smooth_abs(T x, T width) {
  return SELECT(m_abs(x) < width, K(0.5) * x * x / width, m_abs(x) - K(0.5) * width);
}

static inline T m_sinc(T x) {
  const T angle = x * K(3.14159265358979324);
  return SELECT(x == K(0), K(1), m_sin(angle) / angle);
}

// In the base whose natural logarithm is `unit`. Equal infinities are no distance apart.
static inline T m_log_add_exp(T x, T y, T unit) {
  const T distance = SELECT(x == y, K(0), m_abs(x - y));
  // The last term restores what rounding took from the sum, at far less cost than m_log1p.
  const T lesser = m_exp(-distance * unit), sum = K(1) + lesser;
  return m_max(x, y) + (m_log(sum) + (lesser - (sum - K(1))) / sum) / unit;
}

// One step of Halley's method towards erf(y) = x, for x >= 0. Near 1 only erfc has the digits.
static inline T m_erfinv_step(T y, T x) {
  const T error = SELECT(x < K(0.5), m_erf(y) - x, (K(1) - x) - m_erfc(y));
  const T newton = error * m_exp(y * y) * K(0.88622692545275801);
  return y - newton / (K(1) + y * newton);
}

// Starts from Winitzki's closed form, which is good to 0.2%; each step triples the digits.
static inline T m_erfinv(T signed_x) {
  const T x = m_abs(signed_x);
  const T w = -m_log((K(1) - x) * (K(1) + x));
  const T t = K(4.3307467508) - K(0.5) * w;
  const T u = m_max(w, K(0)) / K(0.147);
  T y = m_erfinv_step(m_sqrt(m_sqrt(t * t + u) - t), x);
  const MASK is_rough = x > K(T_IS_DOUBLE ? 0 : 0.99);
  if (IN_ANY_LANE(is_rough)) y = SELECT(is_rough, m_erfinv_step(y, x), y);
  if (T_IS_DOUBLE) y = m_erfinv_step(y, x);
  // Near 0 the start is only absolutely accurate, and the series needs just two terms.
  y = SELECT(x < K(1e-4), K(0.88622692545275801) * x * (K(1) + K(0.26179938779914943) * x * x), y);
  return m_copysign(SELECT(x == K(1), K(INFINITY), y), signed_x);
}

#else

static inline MASK m_is_finite(T x) { return (x & K(0)) == K(0); }
static inline MASK m_is_inf(T x) { return (x & K(0)) != K(0); }
static inline T m_ceil(T x) { return x; }
static inline T m_floor(T x) { return x; }
static inline T m_rint(T x) { return x; }
static inline T m_trunc(T x) { return x; }

static inline T m_divide_floor(T x, T y) {
  return m_divide_trunc(x, y) - SELECT(m_rounded_up(m_fmod(x, y), y), K(1), K(0));
}

// Euclid's. A lane that has finished keeps its result, as its remainders stay 0.
static inline T m_gcd(T x, T y) {
  while (IN_ANY_LANE(y != K(0))) {
    const T remainder = m_fmod(x, y);
    x = SELECT(y == K(0), x, y);
    y = remainder;
  }
  return m_abs(x);
}

// Output number `n`, from 1, of the generator SplitMix64. It means something only in uint64.
static inline T m_split_mix(T n, T seed) {
  const T state = seed + n * K(0x9e3779b97f4a7c15);
  const T once = (state ^ (state >> K(30))) * K(0xbf58476d1ce4e5b9);
  const T twice = (once ^ (once >> K(27))) * K(0x94d049bb133111eb);
  return twice ^ (twice >> K(31));
}

// Sixteen bits that depend on all of `x` and `key`.
static inline T m_scramble(T x, T key) {
  const T once = (x ^ key) * K(0x7feb352d);
  return ((once ^ (once >> K(15))) * K(0x846ca68b)) >> K(16);
}

// Where a permutation of [0, count), chosen by two keys, puts `x`. It is a Feistel network on a
// grid of `rows` by 2^`bits` places, both at most 2^16, which is applied again to a result that
// lies beyond the count. It means something only in uint32.
static inline T m_shuffle(T x, T count, T bits, T key, T other_key) {
  const T last_column = (K(1) << bits) - K(1), rows = (count + last_column) >> bits;
  for (T pending = SELECT(x < count, K(1), K(0)); IN_ANY_LANE(pending != K(0));) {
    T row = x >> bits, column = x & last_column, round_key = key;
    for (int round = 0; round < 3; round++) {
      row += (m_scramble(column, round_key) * rows) >> K(16);
      row = SELECT(row < rows, row, row - rows);
      column = (column + m_scramble(row, round_key + other_key)) & last_column;
      round_key = round_key * K(0x9e3779b9) + other_key;
    }
    x = SELECT(pending != K(0), (row << bits) | column, x);
    pending = SELECT(x < count, K(0), pending);
  }
  return x;
}

#endif
#endif
