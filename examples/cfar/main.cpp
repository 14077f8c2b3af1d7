// Simulates a radar's echoes from targets among clutter. Two Fourier transforms turn those into a
// range-Doppler map, in which OS-CFAR finds the targets again. It then draws the result.
//
//   belay c++ -O2 examples/cfar/main.cpp -o cfar
//   belay run --backend opencl -- ./cfar cfar.bmp
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <vector>

#include "detector.hpp"
#include "picture.hpp"

namespace {

constexpr int SIZE = 1024;  // rows are range, and columns Doppler
constexpr double FALSE_ALARMS = 1e-9;

struct Target {
  int range, doppler;
  double decibels;  // above the mean noise there
};

int cell_of(const Target &target) { return target.range + target.doppler * SIZE; }

std::vector<Target> plant_targets() {
  std::vector<Target> targets;
  targets.reserve(28);
  for (int i = 0; i < 20; i++)
    targets.push_back({40 + 49 * i, (150 + 397 * i) % SIZE, 18.0 + i % 7});
  // Weak targets beside strong ones, which would hide them from a detector that took the mean.
  for (int i = 0; i < 4; i++) {
    targets.push_back({130 + 250 * i, 230 + 188 * i, 45});
    targets.push_back({133 + 250 * i, 232 + 188 * i, 19});
  }
  return targets;
}

// Ground clutter lies around zero Doppler, and fades with range. No fixed threshold suits it.
double mean_noise(int range, int doppler) {
  const double from_zero = (doppler - SIZE / 2.0) / 45;
  return 1 + 3000 * std::exp(-from_zero * from_zero / 2 - range / 400.0);
}

// What each cell reflects: an amplitude, and a random phase.
std::vector<af::cfloat> make_scene(const std::vector<Target> &targets) {
  std::vector<af::cfloat> scene(SIZE * SIZE);
  af::setSeed(1);
  af::randu(SIZE, SIZE, c32).host(scene.data());
  const auto reflect = [](af::cfloat &cell, double power) {
    const double amplitude = std::sqrt(power), phase = 2 * af::Pi * cell.imag;
    cell = {static_cast<float>(amplitude * std::cos(phase)),
            static_cast<float>(amplitude * std::sin(phase))};
  };
  for (int cell = 0; cell < SIZE * SIZE; cell++) {
    reflect(scene[cell], -std::log1p(-scene[cell].real) * mean_noise(cell % SIZE, cell / SIZE));
  }
  for (const Target &target : targets) {
    const double noise = mean_noise(target.range, target.doppler);
    reflect(scene[cell_of(target)], noise * std::pow(10, target.decibels / 10));
  }
  return scene;
}

// What a frequency-modulated radar samples, with a column for each chirp. A cell's range gives its
// frequency within a chirp, and its speed that from one chirp to the next.
af::array simulate_echoes(const std::vector<af::cfloat> &scene) {
  return af::ifft2(af::shift(af::array(SIZE, SIZE, scene.data()), 0, -SIZE / 2));
}

// The power in each cell, with zero Doppler in the middle.
af::array range_doppler_map(const af::array &echoes) {
  const af::array by_range = af::fft(echoes);
  const af::array by_doppler = af::shift(af::fft(by_range.T()).T(), 0, SIZE / 2);
  return af::real(by_doppler * af::conjg(by_doppler));
}

Picture draw_map(const std::vector<float> &power) {
  Picture picture(SIZE, SIZE);
  for (int cell = 0; cell < SIZE * SIZE; cell++) {
    const double level = std::min(std::log10(1 + power[cell]) / 4.5, 1.0);
    const auto shade = [level](double gamma) {
      return static_cast<uint8_t>(255 * std::pow(level, gamma));
    };
    picture.set(cell / SIZE, cell % SIZE, {shade(1.6), shade(1.1), shade(0.6)});
  }
  return picture;
}

bool run(const char *path) {
  const std::vector<Target> targets = plant_targets();
  const af::array map = range_doppler_map(simulate_echoes(make_scene(targets)));
  std::vector<float> power(SIZE * SIZE);
  map.host(power.data());

  const af::array cells = af::where(cfar::detect(map, cfar::threshold_factor(FALSE_ALARMS)));
  std::vector<int> unexplained(cells.elements());
  cells.as(s32).host(unexplained.data());

  const Colour green{60, 255, 90}, yellow{255, 220, 0}, red{255, 60, 60};
  Picture picture = draw_map(power);
  size_t found = 0;
  for (const Target &target : targets) {
    const auto match = std::find(unexplained.begin(), unexplained.end(), cell_of(target));
    const bool detected = match != unexplained.end();
    if (detected) unexplained.erase(match);
    found += detected;
    picture.ring(target.doppler, target.range, static_cast<int>(target.decibels / 2),
                 detected ? green : yellow);
    std::printf("range %4d, Doppler %4d, %2.0f dB: %s\n", target.range, target.doppler,
                target.decibels, detected ? "found" : "missed");
  }
  for (const int cell : unexplained) picture.ring(cell / SIZE, cell % SIZE, 9, red);
  std::printf("%zu of %zu targets found, %zu false alarms\n", found, targets.size(),
              unexplained.size());

  if (picture.save(path)) return found == targets.size();
  std::perror(path);
  return false;
}

}  // namespace

int main(int argc, char **argv) {
  try {
    return run(argc > 1 ? argv[1] : "cfar.bmp") ? 0 : 1;
  } catch (const af::exception &error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
