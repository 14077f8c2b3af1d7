// The example's detector as a shared library, for cfar_cases.py to call from host to host.
#include "../examples/cfar/detector.hpp"

extern "C" float cfar_factor(double false_alarms) { return cfar::threshold_factor(false_alarms); }

// Returns null, or else why it failed.
extern "C" const char *cfar_detect(const float *power, int size, float factor, char *targets) {
  static af::exception failure;
  try {
    cfar::detect(af::array(size, size, power), factor).host(targets);
    return nullptr;
  } catch (const af::exception &error) {
    failure = error;
    return failure.what();
  }
}
