// The numbers that choose among the methods of ArrayFire's functions.
#ifndef AF_OPTIONS_H
#define AF_OPTIONS_H

typedef enum { AF_BINARY_ADD, AF_BINARY_MUL, AF_BINARY_MIN, AF_BINARY_MAX } af_binary_op;

// The default is the population's.
typedef enum { AF_VARIANCE_DEFAULT, AF_VARIANCE_SAMPLE, AF_VARIANCE_POPULATION } af_var_bias;

// The default is the greatest. Belay's order is always stable.
typedef enum {
  AF_TOPK_DEFAULT = 0,
  AF_TOPK_MIN = 1,
  AF_TOPK_MAX = 2,
  AF_TOPK_STABLE = 4,
  AF_TOPK_STABLE_MIN = 5,
  AF_TOPK_STABLE_MAX = 6
} af_topk_function;

typedef enum {
  AF_MAT_NONE = 0,
  AF_MAT_TRANS = 1,
  AF_MAT_CTRANS = 2,
  AF_MAT_CONJ = 4,
  AF_MAT_UPPER = 32,
  AF_MAT_LOWER = 64,
  AF_MAT_DIAG_UNIT = 128,
  AF_MAT_SYM = 512,
  AF_MAT_POSDEF = 1024,
  AF_MAT_ORTHOG = 2048,
  AF_MAT_TRI_DIAG = 4096,
  AF_MAT_BLOCK_DIAG = 8192
} af_mat_prop;

typedef enum {
  AF_NORM_VECTOR_1,
  AF_NORM_VECTOR_INF,
  AF_NORM_VECTOR_2,
  AF_NORM_VECTOR_P,
  AF_NORM_MATRIX_1,
  AF_NORM_MATRIX_INF,
  AF_NORM_MATRIX_2,
  AF_NORM_MATRIX_L_PQ,
  AF_NORM_EUCLID = AF_NORM_VECTOR_2
} af_norm_type;

// By default a convolution has the size of its signal.
typedef enum { AF_CONV_DEFAULT, AF_CONV_EXPAND } af_conv_mode;

typedef enum { AF_CONV_AUTO, AF_CONV_SPATIAL, AF_CONV_FREQ } af_conv_domain;

// The default is the data's.
typedef enum {
  AF_CONV_GRADIENT_DEFAULT,
  AF_CONV_GRADIENT_FILTER,
  AF_CONV_GRADIENT_DATA,
  AF_CONV_GRADIENT_BIAS
} af_conv_gradient_type;

typedef enum {
  AF_INTERP_NEAREST,
  AF_INTERP_LINEAR,
  AF_INTERP_BILINEAR,
  AF_INTERP_CUBIC,
  AF_INTERP_LOWER,
  AF_INTERP_LINEAR_COSINE,
  AF_INTERP_BILINEAR_COSINE,
  AF_INTERP_BICUBIC,
  AF_INTERP_CUBIC_SPLINE,
  AF_INTERP_BICUBIC_SPLINE
} af_interp_type;

typedef enum { AF_PAD_ZERO, AF_PAD_SYM, AF_PAD_CLAMP_TO_EDGE, AF_PAD_PERIODIC } af_border_type;

typedef enum { AF_CONNECTIVITY_4 = 4, AF_CONNECTIVITY_8 = 8 } af_connectivity;

typedef enum { AF_GRAY, AF_RGB, AF_HSV, AF_YCbCr } af_cspace_t;

typedef enum { AF_YCC_601 = 601, AF_YCC_709 = 709, AF_YCC_2020 = 2020 } af_ycc_std;

typedef enum {
  AF_MOMENT_M00 = 1,
  AF_MOMENT_M01 = 2,
  AF_MOMENT_M10 = 4,
  AF_MOMENT_M11 = 8,
  AF_MOMENT_FIRST_ORDER = 15
} af_moment_type;

// Belay writes BMP, JPEG and PNG.
typedef enum {
  AF_FIF_BMP = 0,
  AF_FIF_ICO = 1,
  AF_FIF_JPEG = 2,
  AF_FIF_JNG = 3,
  AF_FIF_PNG = 13,
  AF_FIF_PPM = 14,
  AF_FIF_PPMRAW = 15,
  AF_FIF_TIFF = 18,
  AF_FIF_PSD = 20,
  AF_FIF_HDR = 26,
  AF_FIF_EXR = 29,
  AF_FIF_JP2 = 31,
  AF_FIF_RAW = 34
} af_image_format;

#ifdef __cplusplus
namespace af {
using binaryOp = af_binary_op;
using varBias = af_var_bias;
using topkFunction = af_topk_function;
using matProp = af_mat_prop;
using normType = af_norm_type;
using convMode = af_conv_mode;
using convDomain = af_conv_domain;
using convGradientType = af_conv_gradient_type;
using interpType = af_interp_type;
using borderType = af_border_type;
using connectivity = af_connectivity;
using CSpace = af_cspace_t;
using YCCStd = af_ycc_std;
using momentType = af_moment_type;
using imageFormat = af_image_format;
}  // namespace af
#endif

#endif
