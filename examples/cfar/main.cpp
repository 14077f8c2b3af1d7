// Plants targets in a noisy range-Doppler map, finds them again with OS-CFAR, and draws the result.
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

std::vector<float> make_map(const std::vector<Target> &targets) {
  std::vector<float> power(SIZE * SIZE);
  af::setSeed(1);
  af::randu(SIZE, SIZE).host(power.data());
  for (int cell = 0; cell < SIZE * SIZE; cell++) {
    power[cell] =
        static_cast<float>(-std::log1p(-power[cell]) * mean_noise(cell % SIZE, cell / SIZE));
  }
  for (const Target &target : targets) {
    const double noise = mean_noise(target.range, target.doppler);
    power[cell_of(target)] = static_cast<float>(noise * std::pow(10, target.decibels / 10));
  }
  return power;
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
  const std::vector<float> power = make_map(targets);

  const af::array map(SIZE, SIZE, power.data());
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
