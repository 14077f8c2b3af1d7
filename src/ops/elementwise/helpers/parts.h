// A complex tensor as two real ones, for the files that implement complex.h.
#ifndef BELAY_OPS_ELEMENTWISE_HELPERS_PARTS_H
#define BELAY_OPS_ELEMENTWISE_HELPERS_PARTS_H

#include "engine/tensor/tensor.h"

typedef struct {
  bl_tensor real, imaginary;
} parts;

static inline parts parts_of(const bl_tensor *tensor) {
  return (parts){bl_part(tensor, 0), bl_part(tensor, 1)};
}

#endif
