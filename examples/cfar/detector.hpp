// An ordered-statistic constant-false-alarm-rate (OS-CFAR) radar detector.
//
// A cell is a target if its power is some factor above the noise around it. The noise is estimated
// by one rank of the sorted neighbours, so a second target among them does not hide the first.
#ifndef BELAY_EXAMPLES_CFAR_DETECTOR_HPP
#define BELAY_EXAMPLES_CFAR_DETECTOR_HPP

#include <arrayfire.h>

#include <algorithm>

namespace cfar {

// The neighbours lie within REACH cells, but beyond GUARD, which the target itself may spill into.
constexpr int REACH = 3, GUARD = 1, SIDE = 2 * REACH + 1;
constexpr int NEIGHBOURS = SIDE * SIDE - (2 * GUARD + 1) * (2 * GUARD + 1);
constexpr int RANK = NEIGHBOURS * 3 / 4;  // from 1

// Columns at a time. The windows are 49 times the size of the map, and a strip's fit in a cache.
constexpr int STRIP = 16;

// The factor at which exponentially distributed noise gives false alarms with this probability.
inline float threshold_factor(double false_alarms) {
  double low = 0, high = 1e6;
  while (high - low > 1e-6) {
    const double factor = (low + high) / 2;
    double probability = 1;
    for (int i = 0; i < RANK; i++) probability *= (NEIGHBOURS - i) / (NEIGHBOURS - i + factor);
    (probability > false_alarms ? low : high) = factor;
  }
  return static_cast<float>(high);
}

// The places of an axis with REACH more at each end, which wrap round.
inline af::array wrapped(dim_t length) {
  return (af::range(af::dim4(length + 2 * REACH), 0, s32) + (length - REACH)) % length;
}

// `power` is a range-Doppler map. The result is true at each target.
inline af::array detect(const af::array &power, float factor) {
  const dim_t rows = power.dims(0), columns = power.dims(1);
  const af::array padded = power(wrapped(rows), wrapped(columns));
  const af::array offset = af::abs(af::range(af::dim4(SIDE, SIDE)) - REACH);
  const af::array neighbours = af::where(offset > GUARD || offset.T() > GUARD);

  af::array noise(rows, columns);
  for (dim_t first = 0; first < columns; first += STRIP) {
    const dim_t last = std::min(first + STRIP, columns) - 1;
    const af::array strip = padded(af::span, af::seq(first, last + 2 * REACH));
    // A row for each cell, holding its window.
    const af::array windows = af::unwrap(strip, SIDE, SIDE, 1, 1, 0, 0, false);
    const af::array sorted = af::sort(af::lookup(windows, neighbours, 1), 1);
    noise(af::span, af::seq(first, last)) =
        af::moddims(sorted.col(RANK - 1), rows, last - first + 1);
  }
  return power > factor * noise;
}

}  // namespace cfar

#endif
