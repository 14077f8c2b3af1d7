// Borders and sliding windows, over the first `rank` dimensions.
#ifndef BELAY_API_ARRAYFIRE_FUNCTIONS_COMMON_WINDOWS_H
#define BELAY_API_ARRAYFIRE_FUNCTIONS_COMMON_WINDOWS_H

#include "api/arrayfire/functions/common/formula.h"

// A window has the dims of `size`. That of element i starts at i - before.
typedef struct {
  int rank;
  bl_tensor size;
  int64_t before[AF_MAX_DIMS], after[AF_MAX_DIMS];
} bl_af_window;

// One window for each element, which is its middle, or the later of two.
bl_af_window bl_af_centred_window(int rank, bl_tensor size);

// `x` in `dtype`, with a border of the constant `filler`.
bl_tensor bl_af_bordered(bl_af_call *call, bl_tensor x, bl_dtype dtype, const bl_af_window *window,
                         bl_tensor filler);

// `x` with a border that mirrors it about its outermost elements, or else repeats those.
bl_tensor bl_af_extended(bl_af_call *call, bl_tensor x, const bl_af_window *window, bool mirrors);

// A view of each window that fits in `x`. The axes of its taps come before the usual four. Applied
// to a filter of the window's size, it lines that up with the taps.
bl_tensor bl_af_taps(bl_tensor x, const bl_af_window *window);

static inline bl_axes bl_af_tap_axes(const bl_af_window *window) {
  return (1U << window->rank) - 1;
}

// The last four axes of `x`, whose others have length 1.
bl_tensor bl_af_without_taps(bl_tensor x);

#endif
