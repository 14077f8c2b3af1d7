// Convolutions of signals, and the filters that are made of them.
#include "af/signal.h"
#include "api/arrayfire/functions/common/windows.h"
#include "api/arrayfire/functions/signal/fourier.h"
#include "ops/linalg/helpers/lapack.h"

// With more taps than this, three Fourier transforms are quicker than the sums.
enum { MOST_DIRECT_TAPS = 1024 };

// What is kept of a whole convolution: all of it, or as much as the signal from its middle or
// start.
typedef enum { WHOLE, MIDDLE, START } extent;

static bl_af_window window_of(int rank, const bl_tensor *filter, extent kept) {
  bl_af_window window = {.rank = rank, .size = *filter};
  for (int dim = 0; dim < rank; dim++) {
    const int64_t reach = bl_af_dim(filter, dim) - 1;
    window.before[dim] = kept == MIDDLE ? reach / 2 : reach;
    window.after[dim] = kept == WHOLE ? reach : reach - window.before[dim];
  }
  return window;
}

static bl_tensor convolve_directly(bl_af_call *call, bl_tensor x, bl_tensor filter,
                                   const bl_af_window *window) {
  x = bl_af_bordered(call, x, filter.dtype, window, NUMBER(0));
  for (int dim = 0; dim < window->rank; dim++) filter = bl_reverse_axis(&filter, BL_AF_AXIS(dim));
  return bl_af_without_taps(bl_af_sum_of_products(
      call, bl_af_tap_axes(window), bl_af_taps(x, window), bl_af_taps(filter, window)));
}

// The next length with no prime factor above 5.
static int64_t smooth_length(int64_t least) {
  int64_t best = INT64_MAX;
  for (int64_t fives = 1; fives < 2 * least; fives *= 5) {
    for (int64_t odd = fives; odd < 2 * least; odd *= 3) {
      int64_t length = odd;
      while (length < least) length *= 2;
      best = BL_MIN(best, length);
    }
  }
  return best;
}

static af_err convolve_spectra(bl_af_call *call, bl_tensor x, bl_tensor filter,
                               const bl_af_window *window, bl_tensor *out_result) {
  const int rank = window->rank;
  bl_tensor size = bl_af_column(1);
  for (int dim = 0; dim < rank; dim++) {
    const int64_t whole = bl_af_dim(&x, dim) + bl_af_dim(&filter, dim) - 1;
    size = bl_af_resized(size, dim, smooth_length(whole));
  }
  TRY(bl_af_check_fourier_size(call, rank, &size));
  const bl_tensor signals = bl_af_fourier(call, AS(filter.dtype, x), rank, size, false);
  const bl_tensor gains = bl_af_fourier(call, filter, rank, size, false);
  bl_tensor y = bl_af_fourier(call, OP(MUL, signals, gains), rank, size, true);
  for (int dim = 0; dim < rank; dim++) {
    const int64_t first = bl_af_dim(&filter, dim) - 1 - window->before[dim];
    y = bl_af_along(y, dim, first, bl_af_dim(&x, dim) + window->after[dim] - first);
  }
  if (!bl_dtype_is_complex(filter.dtype)) y = bl_part(&y, 0);
  y = OP(DIV, y, NUMBER(bl_tensor_count(&size)));
  *out_result = bl_dtype_category(x.dtype) < BL_CATEGORY_FLOAT ? OP(ROUND, y) : y;
  return AF_SUCCESS;
}

// Neither is empty. Integers are convolved as f32.
static af_err convolve(bl_af_call *call, bl_tensor x, bl_tensor filter, int rank, extent kept,
                       af_conv_domain domain, bl_tensor *out_result) {
  const bl_axes spatial = BL_AF_ALL_AXES & ~(BL_AF_ALL_AXES >> rank);
  const bl_tensor signals = bl_collapse(&x, spatial), filters = bl_collapse(&filter, spatial);
  bl_tensor batch;
  REQUIRE(AF_ERR_ARG, bl_af_common_shape(&signals, &filters, &batch),
          "%s has dims %s and %s has dims %s; from dimension %d on, each must be equal or 1",
          x.name, DIMS(&x), filter.name, DIMS(&filter), rank);
  TRY(bl_af_check_conversion(call, &filter, x.dtype));
  filter = AS(bl_af_floating(x.dtype), filter);
  const bl_af_window window = window_of(rank, &filter, kept);
  const int64_t taps = bl_tensor_count(&filter) / bl_tensor_count(&filters);
  if (domain == AF_CONV_FREQ || (domain == AF_CONV_AUTO && taps > MOST_DIRECT_TAPS)) {
    return convolve_spectra(call, x, filter, &window, out_result);
  }
  *out_result = convolve_directly(call, x, filter, &window);
  return AF_SUCCESS;
}

static af_err read_mode(bl_af_call *call, af_conv_mode mode, extent *out_kept) {
  REQUIRE(AF_ERR_ARG, (unsigned)mode <= AF_CONV_EXPAND,
          "mode is %d; it must be AF_CONV_DEFAULT or AF_CONV_EXPAND", (int)mode);
  *out_kept = mode == AF_CONV_EXPAND ? WHOLE : MIDDLE;
  return AF_SUCCESS;
}

// As in ArrayFire, the rank is at most that of either array, and any other dimension is a batch.
static af_err convolve_arrays(bl_af_call *call, af_array *out, af_array signal, af_array filter,
                              int rank, extent kept, af_conv_domain domain) {
  REQUIRE(AF_ERR_ARG, (unsigned)domain <= AF_CONV_FREQ,
          "domain is %d; it must be an af_conv_domain, from 0 to 2", (int)domain);
  READ(x, signal, BL_AF_NOT_HALF);
  READ(h, filter, BL_AF_ANY);
  rank = BL_MIN(rank, BL_MIN(bl_af_numdims(&x), bl_af_numdims(&h)));
  bl_tensor y = x;
  if (rank > 0) TRY(convolve(call, x, h, rank, kept, domain, &y));
  return bl_af_deliver(call, y, x.dtype, out);
}

#define CONVOLUTIONS(rank)                                                                     \
  af_err af_convolve##rank(af_array *out, af_array signal, af_array filter, af_conv_mode mode, \
                           af_conv_domain domain) {                                            \
    BEGIN();                                                                                   \
    extent kept = MIDDLE;                                                                      \
    TRY(read_mode(call, mode, &kept));                                                         \
    return convolve_arrays(call, out, signal, filter, rank, kept, domain);                     \
  }                                                                                            \
  af_err af_fft_convolve##rank(af_array *out, af_array signal, af_array filter,                \
                               af_conv_mode mode) {                                            \
    BEGIN();                                                                                   \
    extent kept = MIDDLE;                                                                      \
    TRY(read_mode(call, mode, &kept));                                                         \
    return convolve_arrays(call, out, signal, filter, rank, kept, AF_CONV_FREQ);               \
  }

CONVOLUTIONS(1)
CONVOLUTIONS(2)
CONVOLUTIONS(3)

af_err af_convolve2_sep(af_array *out, af_array col_filter, af_array row_filter, af_array signal,
                        af_conv_mode mode) {
  BEGIN();
  extent kept = MIDDLE;
  TRY(read_mode(call, mode, &kept));
  READ(x, signal, BL_AF_NOT_HALF);
  READ(down, col_filter, BL_AF_ANY);
  READ(across, row_filter, BL_AF_ANY);
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &x, 2, AF_MAX_DIMS));
  bl_tensor y = x;
  for (int dim = 0; dim < 2; dim++) {
    bl_tensor h = dim ? across : down;
    REQUIRE(AF_ERR_ARG, bl_af_long_dims(&h) <= 1 && bl_tensor_count(&h) > 0,
            "%s has dims %s; it must be a vector", h.name, DIMS(&h));
    h = bl_af_as_column(call, h);
    TRY(convolve(call, y, dim ? bl_transposed(&h) : h, dim + 1, kept, AF_CONV_SPATIAL, &y));
  }
  return bl_af_deliver(call, y, x.dtype, out);
}

af_err af_fir(af_array *y, af_array b, af_array x) {
  BEGIN();
  return convolve_arrays(call, y, x, b, 1, START, AF_CONV_AUTO);
}

// The feedback is a banded triangular system, each of whose columns is `a`. Signals that share `a`
// are its right-hand sides.
static bl_tensor feed_back(bl_af_call *call, bl_tensor y, bl_tensor a) {
  const int64_t length = bl_af_dim(&y, 0), width = BL_MIN(bl_af_dim(&a, 0), length);
  const int64_t lines = bl_tensor_count(&y) / length;
  const int64_t systems = bl_af_numdims(&a) > 1 || lines > INT32_MAX ? lines : 1;
  const bl_tensor wanted = bl_af_resized(systems > 1 ? y : a, 0, width);
  a = bl_af_filled(call, a.dtype, wanted, bl_af_along(a, 0, 0, width));
  a = bl_reshaped(call->plan, &a, 3, (int64_t[]){systems, 1, width});
  const bl_tensor band =
      bl_af_filled(call, a.dtype, bl_shape(3, (int64_t[]){systems, length, width}), a);
  y = bl_af_filled(call, y.dtype, y, y);
  bl_tensor sides = bl_reshaped(call->plan, &y, 3, (int64_t[]){systems, lines / systems, length});
  bl_tensor_make_dense(&sides);
  bl_call_library(call->plan, (bl_routine){.kind = BL_ROUTINE_BANDED_SOLVE}, 1,
                  BL_OPERANDS(&sides, &band));
  return y;
}

af_err af_iir(af_array *y, af_array b, af_array a, af_array x) {
  BEGIN();
  READ(signals, x, BL_AF_FLOATING);
  READ(forward, b, BL_AF_ANY);
  READ(back, a, BL_AF_ANY);
  TRY(bl_af_check_same_type(call, AF_ERR_ARG, &forward, &signals));
  TRY(bl_af_check_same_type(call, AF_ERR_ARG, &back, &signals));
  if (bl_tensor_count(&signals) == 0) return bl_af_give(call, &signals, y);
  const bl_tensor wanted = bl_af_resized(forward, 0, bl_af_dim(&back, 0));
  REQUIRE(
      AF_ERR_ARG,
      bl_tensor_same_shape(&back, &wanted) && bl_tensor_count(&back) && bl_tensor_count(&forward),
      "b has dims %s and a has dims %s; they must have elements, and differ only in their rows",
      DIMS(&forward), DIMS(&back));
  REQUIRE(AF_ERR_SIZE, bl_af_dim(&signals, 0) <= INT32_MAX,
          "x has dims %s; a signal may have at most %d samples", DIMS(&signals), INT32_MAX);
  const bl_tensor first = bl_af_along(back, 0, 0, 1);
  bl_tensor result = OP(DIV, forward, first);
  result.name = forward.name;
  TRY(convolve(call, signals, result, 1, START, AF_CONV_SPATIAL, &result));
  if (bl_af_dim(&back, 0) > 1) result = feed_back(call, result, OP(DIV, back, first));
  return bl_af_deliver(call, result, signals.dtype, y);
}
