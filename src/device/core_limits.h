// What a program has asked a device or a stream to keep to. Any thread may read or write it.
#ifndef BELAY_DEVICE_CORE_LIMITS_H
#define BELAY_DEVICE_CORE_LIMITS_H

#include <stdint.h>

typedef struct {
  _Atomic uint32_t plus_one[2];  // for cube and for vector cores; 0 if there is no limit
} bl_core_limits;

static inline void bl_core_limits_clear(bl_core_limits *limits) {
  limits->plus_one[0] = 0;
  limits->plus_one[1] = 0;
}

#endif
