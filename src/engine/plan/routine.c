#include "engine/plan/routine.h"

const char *const BL_ROUTINE_NAMES[BL_ROUTINE_COUNT] = {
    [BL_ROUTINE_LU] = "lu",
    [BL_ROUTINE_LU_SOLVE] = "lu-solve",
    [BL_ROUTINE_TRIANGULAR_SOLVE] = "triangular-solve",
    [BL_ROUTINE_BANDED_SOLVE] = "banded-solve",
    [BL_ROUTINE_CHOLESKY] = "cholesky",
    [BL_ROUTINE_QR] = "qr",
    [BL_ROUTINE_ORTHOGONAL] = "orthogonal",
    [BL_ROUTINE_SVD] = "svd",
    [BL_ROUTINE_FOURIER] = "fourier",
};
