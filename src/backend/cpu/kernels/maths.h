// Everything that an expression may call, for the element type being compiled.
#ifndef BELAY_BACKEND_CPU_KERNELS_MATHS_H
#define BELAY_BACKEND_CPU_KERNELS_MATHS_H

#if T_IS_FLOAT
#include "backend/cpu/kernels/float_maths.h"
#else
#include "backend/cpu/kernels/integer_maths.h"
#endif

#include "engine/functions.h"

#endif
