// Functions that add pixels up: histograms, summed areas, moments and overlapping windows.
#include "af/image.h"
#include "api/arrayfire/functions/reduce/lines.h"

// Each image as one column.
static bl_tensor pixel_columns(bl_af_call *call, bl_tensor x) {
  const int64_t count = bl_af_dim(&x, 0) * bl_af_dim(&x, 1);
  const bl_tensor shape = bl_af_resized(bl_af_resized(x, 0, count), 1, 1);
  return bl_reshaped(call->plan, &x, AF_MAX_DIMS, shape.dims);
}

// What lies beyond either end goes to the bin there, and NaN to the first.
static bl_tensor bins_at(bl_af_call *call, bl_tensor places, int64_t count) {
  return OP(CLAMP, AS(BL_I64, places), bl_integer(0), bl_integer(count - 1));
}

af_err af_histogram(af_array *out, af_array in, unsigned nbins, double minval, double maxval) {
  BEGIN();
  READ(x, in, BL_AF_REAL | BL_AF_HALF);
  if (bl_tensor_count(&x) == 0) return bl_af_give(call, &x, out);
  REQUIRE(AF_ERR_ARG, nbins > 0, "nbins is 0; it must be positive");
  x = pixel_columns(call, AS(bl_af_floating(x.dtype), x));
  const bl_tensor places = OP(DIV, OP(SUB, x, NUMBER(minval)), NUMBER((maxval - minval) / nbins));
  const bl_tensor counts = bl_af_filled(call, BL_U32, bl_af_resized(x, 0, nbins), bl_integer(0));
  const bl_tensor one = bl_af_filled(call, BL_U32, bl_af_column(1), bl_integer(1));
  bl_af_spread(call, BL_SUM, counts, 0, bins_at(call, places, nbins), one);
  return bl_af_deliver(call, counts, BL_U32, out);
}

af_err af_hist_equal(af_array *out, af_array in, af_array hist) {
  BEGIN();
  READ(x, in, BL_AF_REAL & ~BL_AF_B8);
  READ(counts, hist, BL_AF_REAL);
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &counts, 1, 1));
  const int64_t levels = bl_af_dim(&counts, 0);
  const bl_tensor totals = bl_af_running(call, BL_SUM, AS(BL_F32, counts), 0, NULL);
  const bl_tensor above = OP(SUB, totals, bl_af_along(totals, 0, 0, 1));
  const bl_tensor scale = OP(DIV, NUMBER(levels - 1), bl_af_along(above, 0, levels - 1, 1));
  return bl_af_deliver(call, bl_af_take(call, OP(MUL, above, scale), 0, bins_at(call, x, levels)),
                       x.dtype, out);
}

af_err af_sat(af_array *out, af_array in) {
  BEGIN();
  READ(x, in, BL_AF_REAL);
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &x, 2, AF_MAX_DIMS));
  x = AS(bl_af_total_type(bl_af_numbers(&x).dtype), x);
  for (int dim = 0; dim < 2; dim++) x = bl_af_running(call, BL_SUM, x, dim, NULL);
  return bl_af_deliver(call, x, x.dtype, out);
}

// A column for each image. Bit n of `moment` asks for the sum of pixel i^(n & 1) j^(n >> 1).
static af_err find_moments(bl_af_call *call, af_array in, af_moment_type moment, int most_dims,
                           bl_tensor *out_moments) {
  READ(x, in, BL_AF_PIXELS);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, 1, most_dims));
  REQUIRE(AF_ERR_ARG, moment > 0 && moment <= AF_MOMENT_FIRST_ORDER,
          "moment is %d; it must combine af_moment_type's values, from 1 to 15", (int)moment);
  x = AS(bl_af_floating(x.dtype), x);
  const bl_tensor shape = bl_af_resized(bl_af_resized(x, 0, __builtin_popcount(moment)), 1, 1);
  *out_moments = bl_plan_temporary(call->plan, BL_F32, &shape);
  for (int bit = 0, row = 0; bit < 4; bit++) {
    if (!(moment >> bit & 1)) continue;
    bl_tensor terms = x;
    for (int dim = 0; dim < 2; dim++) {
      if (bit >> dim & 1) terms = OP(MUL, terms, bl_af_places(dim, bl_af_dim(&x, dim)));
    }
    bl_af_put(call, bl_af_along(*out_moments, 0, row++, 1),
              SUM_OVER(BL_AF_AXES(0) | BL_AF_AXES(1), terms));
  }
  return AF_SUCCESS;
}

af_err af_moments(af_array *out, af_array in, af_moment_type moment) {
  BEGIN();
  bl_tensor moments;
  TRY(find_moments(call, in, moment, AF_MAX_DIMS, &moments));
  return bl_af_deliver(call, moments, BL_F32, out);
}

af_err af_moments_all(double *out, af_array in, af_moment_type moment) {
  BEGIN();
  REQUIRE_POINTER(out);
  bl_tensor moments;
  float values[4];
  TRY(find_moments(call, in, moment, 2, &moments));
  TRY(bl_af_to_host(call, moments, BL_F32, values));
  for (int i = 0; i < bl_af_dim(&moments, 0); i++) out[i] = values[i];
  return AF_SUCCESS;
}

// How the windows of wrap lie along one of the first two dimensions of its result.
typedef struct {
  dim_t length, width, step, pad;
} slide;

static af_err count_windows(bl_af_call *call, slide along, char letter, int64_t *out_count) {
  REQUIRE(AF_ERR_ARG, along.width > 0 && along.step > 0,
          "w%c is %lld and s%c is %lld; both must be positive", letter, along.width, letter,
          along.step);
  REQUIRE(AF_ERR_SIZE,
          along.length > 0 && along.pad >= 0 && BL_MAX(along.pad, along.length) < 1 << 29,
          "o%c is %lld and p%c is %lld; the first must be from 1, the second from 0, and both "
          "below 2^29",
          letter, along.length, letter, along.pad);
  const int64_t slack = along.length + 2 * along.pad - along.width;
  REQUIRE(AF_ERR_SIZE, slack >= 0, "w%c is %lld; it must fit the %lld elements with their padding",
          letter, along.width, along.length + 2 * along.pad);
  *out_count = 1 + slack / along.step;
  return AF_SUCCESS;
}

static af_err wrap(bl_af_call *call, af_array *out, bool reuses, af_array in, slide down,
                   slide across, bool is_column) {
  REQUIRE_POINTER(out);
  READ(x, in, BL_AF_NOT_HALF);
  int64_t rows = 0, columns = 0;
  TRY(count_windows(call, down, 'x', &rows));
  TRY(count_windows(call, across, 'y', &columns));
  const bl_tensor patches = is_column ? x : bl_transposed(&x);
  REQUIRE(AF_ERR_SIZE,
          bl_af_dim(&patches, 0) == down.width * across.width &&
              bl_af_dim(&patches, 1) == rows * columns,
          "in has dims %s; it must hold %" PRId64 " windows of %lld elements", DIMS(&x),
          rows * columns, down.width * across.width);

  // The place of each cell of each window in the padded image.
  const int64_t height = down.length + 2 * down.pad, width = across.length + 2 * across.pad;
  bl_tensor places = bl_shape(4, (const int64_t[]){columns, rows, across.width, down.width});
  places.strides[0] = columns > 1 ? across.step * height : 0;
  places.strides[1] = rows > 1 ? down.step : 0;
  places.strides[2] = height;
  places.strides[3] = 1;
  places = bl_af_as_column(call, bl_af_filled(call, BL_I64, places, places));

  const bl_tensor cells = pixel_columns(call, bl_af_numbers(&patches));
  const bl_tensor padded = bl_af_resized(bl_af_resized(x, 0, height), 1, width);
  TRY(bl_af_check_size(call, &padded));
  const bl_tensor sums = bl_af_filled(call, cells.dtype, padded, NUMBER(0));
  bl_af_spread(call, BL_SUM, pixel_columns(call, sums), 0, places, cells);
  const bl_tensor result =
      bl_af_along(bl_af_along(sums, 0, down.pad, down.length), 1, across.pad, across.length);
  return (reuses ? bl_af_deliver_reusing : bl_af_deliver)(call, result, x.dtype, out);
}

#define WRAP(name, reuses)                                                                  \
  af_err name(af_array *out, af_array in, dim_t ox, dim_t oy, dim_t wx, dim_t wy, dim_t sx, \
              dim_t sy, dim_t px, dim_t py, bool is_column) {                               \
    BEGIN();                                                                                \
    return wrap(call, out, reuses, in, (slide){ox, wx, sx, px}, (slide){oy, wy, sy, py},    \
                is_column);                                                                 \
  }

WRAP(af_wrap, false)
WRAP(af_wrap_v2, true)
