// ArrayFire programs as a shared library, for arrayfire_cases.py. An exception ends the process.
#include "../examples/cfar/detector.hpp"

namespace {

template <typename T>
T ten_operations(const T &a, const T &b, const T &c) {
  return (a * b + c) * (a - b) / (c + 2.0F) + a * 0.5F - b * c;
}

// Abramowitz and Stegun's formula 26.2.17, since NumPy has no erf.
af::array normal_cdf(const af::array &x) {
  const af::array k = 1 / (1 + 0.2316419F * af::abs(x));
  const af::array series =
      k * (0.31938153F +
           k * (-0.356563782F + k * (1.781477937F + k * (-1.821255978F + k * 1.330274429F))));
  const af::array tail = 0.39894228F * af::exp(-0.5F * x * x) * series;
  return af::select(x > 0, 1 - tail, tail);
}

struct workspace {
  af::array inputs[3], results[2];
};

}  // namespace

extern "C" {

workspace *upload(const float *rows, int count) {
  const auto row = [=](int number) { return af::array(count, rows + ptrdiff_t{number} * count); };
  return new workspace{{row(0), row(1), row(2)}, {}};
}

void download(const workspace *arrays, int number, float *out) {
  arrays->results[number].host(out);
}

void release(workspace *arrays) { delete arrays; }

void chain(workspace *arrays, int rounds) {
  for (int i = 0; i < rounds; i++) {
    arrays->results[0] = ten_operations(arrays->inputs[0], arrays->inputs[1], arrays->inputs[2]);
    arrays->results[0].eval();
    af::sync();
  }
}

void chain_by_hand(const float *__restrict rows, int count, float *__restrict out, int rounds) {
  const float *a = rows, *b = a + count, *c = b + count;
  for (int round = 0; round < rounds; round++) {
    for (int i = 0; i < count; i++) out[i] = ten_operations(a[i], b[i], c[i]);
    __asm__ volatile("" : : "r"(out) : "memory");
  }
}

// The prices of European calls and puts.
void black_scholes(workspace *arrays, float rate, float volatility) {
  const af::array &spot = arrays->inputs[0], &strike = arrays->inputs[1],
                  &years = arrays->inputs[2];
  const af::array spread = volatility * af::sqrt(years);
  const af::array d1 =
      (af::log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  const af::array discounted = strike * af::exp(-rate * years);
  arrays->results[0] = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  arrays->results[1] = arrays->results[0] - spot + discounted;
  af::eval(arrays->results[0], arrays->results[1]);
  af::sync();
}

float cfar_factor(double false_alarms) { return cfar::threshold_factor(false_alarms); }

void cfar_detect(const float *power, int size, float factor, char *targets) {
  cfar::detect(af::array(size, size, power), factor).host(targets);
}
}
