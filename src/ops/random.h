// Random numbers. Each is a function of a seed and its place in that seed's stream, so every back
// end gives the same bits.
#ifndef BELAY_OPS_RANDOM_H
#define BELAY_OPS_RANDOM_H

#include "ops/arguments.h"

// Fills `out`, which is dense, in row-major order with numbers of the SplitMix64 stream of `seed`,
// after the first `used`. Floats lie in [0, 1), and integers take any value. Returns how many
// numbers it takes: one for each element, or two if they are complex.
BL_SHARED int64_t bl_random_uniform(bl_plan *plan, uint64_t seed, int64_t used,
                                    const bl_tensor *out);

#endif
