// Discrete Fourier transforms over the first `rank` dimensions, not scaled. Each of those is first
// cut or padded with zeros to its length in `size`, which is from 1 to INT32_MAX.
#ifndef BELAY_API_ARRAYFIRE_FUNCTIONS_SIGNAL_FOURIER_H
#define BELAY_API_ARRAYFIRE_FUNCTIONS_SIGNAL_FOURIER_H

#include "api/arrayfire/functions/common/results.h"

bl_tensor bl_af_fourier(bl_af_call *call, bl_tensor x, int rank, bl_tensor size, bool inverse);

af_err bl_af_check_fourier_size(bl_af_call *call, int rank, const bl_tensor *size);

#endif
