// Filters that look at the window round each pixel.
#include "af/image.h"
#include "af/signal.h"
#include "api/arrayfire/functions/common/windows.h"
#include "api/arrayfire/functions/reduce/lines.h"

static bl_tensor plane(int64_t rows, int64_t columns) {
  return bl_af_resized(bl_af_column(rows), 1, columns);
}

static af_err check_window(bl_af_call *call, dim_t length, dim_t width) {
  REQUIRE(AF_ERR_ARG, length == width && width > 0 && width <= INT16_MAX,
          "the window is %lld x %lld; as in ArrayFire it must be square, with a side from 1 to %d",
          length, width, INT16_MAX);
  return AF_SUCCESS;
}

static af_err filter_medians(bl_af_call *call, af_array *out, af_array in, int rank, dim_t length,
                             dim_t width, af_border_type edge_pad) {
  TRY(check_window(call, length, width));
  REQUIRE(AF_ERR_ARG, (unsigned)edge_pad <= AF_PAD_SYM,
          "edge_pad is %d; it must be AF_PAD_ZERO or AF_PAD_SYM", (int)edge_pad);
  READ(x, in, BL_AF_PIXELS);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, 1, AF_MAX_DIMS));
  rank = BL_MIN(rank, bl_af_numdims(&x));
  const bl_af_window window = bl_af_centred_window(rank, plane(width, width));
  bl_tensor taps =
      bl_af_taps(edge_pad == AF_PAD_SYM ? bl_af_extended(call, x, &window, true)
                                        : bl_af_bordered(call, x, x.dtype, &window, NUMBER(0)),
                 &window);
  for (int i = 0; i < rank; i++) taps = bl_move_axis(&taps, 0, taps.rank - 1);
  bl_tensor lines = bl_insert_axis(&x, AF_MAX_DIMS, rank == 2 ? width * width : width), middles[2];
  lines = bl_reshaped(call->plan, &taps, lines.rank, lines.dims);
  TRY(bl_af_middles(call, lines, AF_MAX_DIMS, middles));
  bl_tensor result = middles[0];
  if (width % 2 == 0) {
    const bl_dtype dtype = bl_dtype_is_float(x.dtype) ? x.dtype : BL_I64;
    const bl_tensor sum = OP(ADD, AS(dtype, middles[0]), middles[1]);
    result = dtype == BL_I64 ? OP(DIV_TRUNC, sum, bl_integer(2)) : OP(MUL, sum, NUMBER(0.5));
  }
  return bl_af_deliver(call, bl_reshaped(call->plan, &result, AF_MAX_DIMS, x.dims), x.dtype, out);
}

af_err af_medfilt1(af_array *out, af_array in, dim_t width, af_border_type edge_pad) {
  BEGIN();
  return filter_medians(call, out, in, 1, width, width, edge_pad);
}

// Pixels outside the image, and NaN, do not count. Without a `mask`, all the taps do.
static bl_tensor extremes(bl_af_call *call, bl_combiner combiner, bl_tensor x,
                          const bl_af_window *window, const bl_tensor *mask) {
  x = bl_af_numbers(&x);
  const bl_tensor identity = bl_identity(combiner, x.dtype);
  x = bl_af_bordered(call, bl_af_without_nan(call, x, identity), x.dtype, window, identity);
  const bl_axes axes = bl_af_tap_axes(window);
  const bl_tensor taps = bl_af_taps(x, window), shape = bl_collapse(&taps, axes);
  if (!mask) return bl_af_without_taps(bl_af_fold(call, combiner, axes, x.dtype, taps));
  const bl_tensor counts = bl_af_taps(OP(GT, *mask, NUMBER(0)), window);
  const bl_tensor result = bl_plan_temporary(call->plan, x.dtype, &shape);
  bl_reduce(call->plan, combiner, axes, BL_EXPR_WHERE, x.dtype, &result,
            BL_INPUTS(&taps, &identity, &counts));
  return bl_af_without_taps(result);
}

static af_err filter_extremes(bl_af_call *call, af_array *out, af_array in, bl_combiner combiner,
                              dim_t length, dim_t width, af_border_type edge_pad) {
  TRY(check_window(call, length, width));
  REQUIRE(AF_ERR_ARG, edge_pad == AF_PAD_ZERO, "edge_pad is %d; it must be AF_PAD_ZERO",
          (int)edge_pad);
  READ(x, in, BL_AF_PIXELS);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, 2, AF_MAX_DIMS));
  const bl_af_window down = bl_af_centred_window(1, plane(length, 1));
  const bl_af_window across = bl_af_centred_window(2, plane(1, width));
  const bl_tensor columns = extremes(call, combiner, x, &down, NULL);
  return bl_af_deliver(call, extremes(call, combiner, columns, &across, NULL), x.dtype, out);
}

#define FILTER(name, function, kind)                                                            \
  af_err name(af_array *out, af_array in, dim_t length, dim_t width, af_border_type edge_pad) { \
    BEGIN();                                                                                    \
    return function(call, out, in, kind, length, width, edge_pad);                              \
  }

FILTER(af_medfilt, filter_medians, 2)
FILTER(af_medfilt2, filter_medians, 2)
FILTER(af_minfilt, filter_extremes, BL_MINIMUM)
FILTER(af_maxfilt, filter_extremes, BL_MAXIMUM)

static af_err morph(bl_af_call *call, af_array *out, af_array in, af_array mask, int rank,
                    bl_combiner combiner) {
  READ(x, in, BL_AF_PIXELS);
  READ(element, mask, BL_AF_REAL | BL_AF_HALF);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, rank, AF_MAX_DIMS));
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &element, rank, rank));
  const bl_af_window window = bl_af_centred_window(rank, element);
  const bl_tensor result = extremes(call, combiner, x, &window, &element);
  // A b8 window with no taps that count has an identity of s8.
  return bl_af_deliver(call, x.dtype == BL_BOOL ? OP(MAX, result, NUMBER(0)) : result, x.dtype,
                       out);
}

#define MORPH(name, rank, combiner)                        \
  af_err name(af_array *out, af_array in, af_array mask) { \
    BEGIN();                                               \
    return morph(call, out, in, mask, rank, combiner);     \
  }

MORPH(af_dilate, 2, BL_MAXIMUM)
MORPH(af_erode, 2, BL_MINIMUM)
MORPH(af_dilate3, 3, BL_MAXIMUM)
MORPH(af_erode3, 3, BL_MINIMUM)

// The difference along `dim`, smoothed along the other. `x` has a border of one pixel.
static bl_tensor sobel_along(bl_af_call *call, bl_tensor x, int dim) {
  const int other = 1 - dim;
  const int64_t length = bl_af_dim(&x, dim) - 2, width = bl_af_dim(&x, other) - 2;
  const bl_tensor rise = OP(SUB, bl_af_along(x, dim, 2, length), bl_af_along(x, dim, 0, length));
  return OP(ADD, OP(ADD, bl_af_along(rise, other, 0, width), bl_af_along(rise, other, 2, width)),
            bl_af_along(rise, other, 1, width), NUMBER(2));
}

af_err af_sobel_operator(af_array *dx, af_array *dy, af_array img, unsigned ker_size) {
  BEGIN();
  REQUIRE(AF_ERR_ARG, ker_size == 3, "ker_size is %u; as in ArrayFire, it must be 3", ker_size);
  READ(x, img, BL_AF_PIXELS);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, 2, AF_MAX_DIMS));
  const bl_dtype dtype = bl_dtype_is_float(x.dtype) ? x.dtype : BL_I32;
  const bl_af_window window = bl_af_centred_window(2, plane(3, 3));
  x = bl_af_extended(call, AS(dtype, x), &window, true);
  return DELIVER_ALL({sobel_along(call, x, 0), dtype, dx}, {sobel_along(call, x, 1), dtype, dy});
}

// -(d / sigma)^2 / 2, for each distance d from the middle of `length` places along `dim`.
static bl_tensor bell_exponents(bl_af_call *call, bl_dtype dtype, int dim, int64_t length,
                                double sigma) {
  const bl_tensor distances =
      OP(SUB, AS(dtype, bl_af_places(dim, length)), NUMBER((double)(length - 1) / 2));
  return OP(MUL, OP(SQUARE, OP(DIV, distances, NUMBER(sigma))), NUMBER(-0.5));
}

af_err af_gaussian_kernel(af_array *out, int rows, int cols, double sigma_r, double sigma_c) {
  BEGIN();
  REQUIRE(AF_ERR_SIZE, rows > 0 && cols > 0, "rows is %d and cols is %d; both must be positive",
          rows, cols);
  TRY(bl_af_open_plan(call));
  const bl_tensor bell =
      OP(EXP, OP(ADD, bell_exponents(call, BL_F32, 0, rows, sigma_r > 0 ? sigma_r : rows / 4.0),
                 bell_exponents(call, BL_F32, 1, cols, sigma_c > 0 ? sigma_c : cols / 4.0)));
  return bl_af_deliver(call, OP(DIV, bell, SUM_OVER(BL_AF_ALL_AXES, bell)), BL_F32, out);
}

// As in ArrayFire, `is_color` is accepted and ignored: each channel is filtered alone.
af_err af_bilateral(af_array *out, af_array in, float spatial_sigma, float chromatic_sigma,
                    bool is_color) {
  BEGIN();
  (void)is_color;
  READ(x, in, BL_AF_PIXELS);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, 2, AF_MAX_DIMS));
  REQUIRE(AF_ERR_ARG, spatial_sigma > 0 && chromatic_sigma > 0,
          "the sigmas are %g and %g; both must be positive", spatial_sigma, chromatic_sigma);
  // These are ArrayFire's largest sigma, and its radius for one.
  const float sigma = BL_MIN(spatial_sigma, 11.5F);
  const int64_t radius = BL_MAX((int64_t)(sigma * 1.5F), 1), side = 2 * radius + 1;
  x = AS(bl_af_floating(x.dtype), x);
  const bl_af_window window = bl_af_centred_window(2, plane(side, side));
  const bl_af_window column = bl_af_centred_window(1, window.size);
  const bl_tensor extended = bl_af_extended(call, x, &window, false);
  const bl_tensor centres = bl_insert_axis(&x, 0, 1);
  const bl_tensor nearness = OP(ADD, bell_exponents(call, x.dtype, 0, side, sigma),
                                bell_exponents(call, x.dtype, 1, side, sigma));
  // A column of the window at a time, so that the weights take little memory.
  bl_tensor total = NUMBER(0), weight = NUMBER(0);
  for (int64_t j = 0; j < side; j++) {
    const bl_tensor taps = bl_af_taps(bl_af_along(extended, 1, j, bl_af_dim(&x, 1)), &column);
    const bl_tensor contrast = OP(SQUARE, OP(DIV, OP(SUB, taps, centres), NUMBER(chromatic_sigma)));
    const bl_tensor weights = OP(
        EXP, OP(SUB, bl_af_taps(bl_af_along(nearness, 1, j, 1), &column), contrast, NUMBER(0.5)));
    total = OP(ADD, total, bl_af_sum_of_products(call, 1, weights, taps));
    weight = OP(ADD, weight, SUM_OVER(1, weights));
  }
  return bl_af_deliver(call, bl_af_without_taps(OP(DIV, total, weight)), x.dtype, out);
}
