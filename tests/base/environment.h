// Keeps the settings of whoever runs the tests out of them.
#ifndef BELAY_TESTS_ENVIRONMENT_H
#define BELAY_TESTS_ENVIRONMENT_H

#include <stdlib.h>

static inline void clear_settings(void) {
  static const char *const VARIABLES[] = {
      "BELAY_SOC",        "BELAY_DEVICES", "BELAY_DEVICE_MEMORY", "BELAY_BACKEND",
      "BELAY_SPECIALISE", "BELAY_THREADS", "BELAY_ISA",           "ASCEND_RT_VISIBLE_DEVICES",
  };
  for (size_t i = 0; i < sizeof VARIABLES / sizeof *VARIABLES; i++) unsetenv(VARIABLES[i]);
}

#endif
