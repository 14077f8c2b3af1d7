// Reductions: along a dimension, of all the elements, by key and with indices.
#include "af/algorithm.h"
#include "api/arrayfire/functions/reduce/lines.h"
#include "api/arrayfire/lazy.h"
#include "ops/index/select.h"

typedef struct {
  bl_combiner combiner;
  bool is_of_truths;
  const double *nan_value;  // what NaN counts as, or NULL
} reduction;

// What a reduction combines, and in which type.
typedef struct {
  bl_tensor values;
  bl_dtype dtype;
} terms;

static terms terms_of(bl_af_call *call, reduction kind, bl_tensor x) {
  const bool is_extreme = kind.combiner >= BL_MAXIMUM;
  if (kind.is_of_truths || (x.dtype == BL_BOOL && !is_extreme)) {
    return (terms){AS(BL_BOOL, x), kind.combiner == BL_SUM ? BL_U32 : BL_BOOL};
  }
  const bl_dtype dtype = is_extreme ? x.dtype : bl_af_total_type(x.dtype);
  if (is_extreme && bl_dtype_is_float(dtype)) {
    x = bl_af_without_nan(call, x, bl_identity(kind.combiner, dtype));
  } else if (kind.nan_value) {
    x = bl_af_without_nan(call, x.dtype == BL_F16 ? AS(dtype, x) : x, NUMBER(*kind.nan_value));
  }
  return (terms){x, dtype};
}

// The extreme of each line that is not empty, and its place. As in ArrayFire, the first of equal
// maxima wins, and the last of equal minima. With `lengths`, only so many of each line compete.
static void find_extremes(bl_af_call *call, bl_combiner combiner, bl_tensor x, int dim,
                          const bl_tensor *lengths, bl_tensor *out_values, bl_tensor *out_places) {
  const int axis = BL_AF_AXIS(dim);
  const bool is_complex = bl_dtype_is_complex(x.dtype);
  bl_tensor keys = is_complex ? bl_af_magnitude(call, x) : bl_af_numbers(&x);
  const bl_tensor worst = bl_identity(combiner, keys.dtype), shape = bl_af_resized(x, dim, 1);
  keys = bl_af_without_nan(call, keys, worst);
  if (lengths) keys = CHOOSE(OP(LT, bl_af_places(dim, x.dims[axis]), *lengths), keys, worst);
  if (combiner == BL_MINIMUM) keys = bl_reverse_axis(&keys, axis);
  *out_values = bl_plan_temporary(call->plan, keys.dtype, &shape);
  *out_places = bl_plan_temporary(call->plan, BL_I64, &shape);
  bl_arg_reduce(call->plan, combiner, axis, out_values, out_places, &keys);
  if (combiner == BL_MINIMUM) *out_places = OP(SUB, bl_integer(x.dims[axis] - 1), *out_places);
  if (is_complex) *out_values = bl_af_take(call, x, dim, *out_places);
}

enum { ALL_DIMS = -1 };

static bl_tensor reduce(bl_af_call *call, reduction kind, bl_tensor source, int dim) {
  const terms all = terms_of(call, kind, source);
  if (!bl_dtype_is_complex(all.dtype) || kind.combiner == BL_SUM || !bl_tensor_count(&source)) {
    // Along a dimension, an empty array stays empty.
    const bl_axes axes = dim == ALL_DIMS           ? BL_AF_ALL_AXES
                         : bl_af_dim(&source, dim) ? BL_AF_AXES(dim)
                                                   : 0;
    const bl_tensor result = bl_af_fold(call, kind.combiner, axes, all.dtype, all.values);
    if (bl_dtype_is_complex(all.dtype) && kind.combiner != BL_SUM) {
      bl_af_put(call, bl_part(&result, 1), NUMBER(0));
    }
    return result;
  }
  bl_tensor x = dim == ALL_DIMS ? bl_af_as_column(call, all.values) : all.values, places;
  dim = BL_MAX(dim, 0);
  if (kind.combiner == BL_PRODUCT) {
    return bl_af_along(bl_af_running(call, BL_PRODUCT, x, dim, NULL), dim, bl_af_dim(&x, dim) - 1,
                       1);
  }
  find_extremes(call, kind.combiner, x, dim, NULL, &x, &places);
  return x;
}

// A pending expression joins the reduction's plan, unless the reduction rounds. Fusing may change
// the order of its terms, and the result must not depend on whether `in` has been evaluated.
static af_err read_terms(bl_af_call *call, reduction kind, af_array in, bl_tensor *out_tensor) {
  bl_af_array *array = NULL;
  TRY(bl_af_find(call, in, "in", &array));
  const bool rounds = !kind.is_of_truths && kind.combiner < BL_MAXIMUM &&
                      bl_dtype_category(array->view.dtype) >= BL_CATEGORY_FLOAT;
  TRY((rounds ? bl_af_input : bl_af_term)(call, in, "in", out_tensor));
  *out_tensor = bl_af_stored(call, out_tensor);
  return AF_SUCCESS;
}

static af_err reduce_to_array(bl_af_call *call, reduction kind, af_array *out, af_array in,
                              int dim) {
  bl_tensor x;
  TRY(read_terms(call, kind, in, &x));
  const bl_tensor result = reduce(call, kind, x, dim);
  return bl_af_deliver(call, result, result.dtype, out);
}

// Unlike a u32, this cannot overflow.
static bl_tensor count_all(bl_af_call *call, bl_tensor x) {
  return bl_af_fold(call, BL_SUM, BL_AF_ALL_AXES, BL_I64, AS(BL_BOOL, x));
}

static af_err reduce_to_number(bl_af_call *call, reduction kind, double *real, double *imag,
                               af_array in) {
  bl_tensor x;
  TRY(read_terms(call, kind, in, &x));
  const bool counts = kind.is_of_truths && kind.combiner == BL_SUM;
  return bl_af_deliver_number(call, counts ? count_all(call, x) : reduce(call, kind, x, ALL_DIMS),
                              real, imag);
}

// `runs` numbers the places along `dim`.
static bl_tensor reduce_runs(bl_af_call *call, bl_combiner combiner, terms all, int dim,
                             bl_tensor runs, int64_t count) {
  const bl_tensor shape = bl_af_resized(all.values, dim, count);
  runs = bl_swap_axes(&runs, BL_AF_AXIS(0), BL_AF_AXIS(dim));
  if (bl_dtype_is_complex(all.dtype) && combiner != BL_SUM) {
    const bl_tensor ends = bl_af_filled(call, BL_I64, bl_af_places(dim, count), bl_integer(0));
    const bl_tensor places = bl_af_places(dim, bl_af_dim(&runs, dim));
    bl_af_spread(call, BL_MAXIMUM, ends, dim, runs, bl_af_filled(call, BL_I64, places, places));
    return bl_af_take(call, bl_af_running(call, combiner, all.values, dim, &runs), dim, ends);
  }
  const bl_dtype dtype = all.dtype == BL_BOOL ? BL_I8 : bl_dtype_arithmetic(all.dtype);
  const bl_tensor totals =
      bl_af_filled(call, dtype, shape, bl_identity(combiner, bl_af_real_type(dtype)));
  bl_af_spread(call, combiner, totals, dim, runs, AS(dtype, all.values));
  return totals;
}

static af_err reduce_by_key(bl_af_call *call, reduction kind, af_array *keys_out,
                            af_array *vals_out, af_array keys, af_array vals, int dim) {
  REQUIRE_DIM(dim);
  KEPT(kept_keys);
  KEPT(kept_runs);
  READ(k, keys, BL_AF_WORDS);
  READ(x, vals, BL_AF_ANY);
  const int64_t length = bl_af_dim(&x, dim);
  REQUIRE(AF_ERR_ARG, bl_af_long_dims(&k) <= 1 && length > 0 && bl_tensor_count(&k) == length,
          "keys has dims %s and vals has dims %s; keys must be a vector as long as dimension %d, "
          "and not empty",
          DIMS(&k), DIMS(&x), dim);
  k = bl_af_as_column(call, k);
  bl_tensor runs = bl_af_run_numbers(call, bl_af_run_starts(call, k, 0), 0);
  TRY(bl_af_keep(call, k, k.dtype, &kept_keys));
  TRY(bl_af_keep(call, runs, BL_I64, &kept_runs));
  int64_t count = 0;
  TRY(bl_af_count_runs(call, runs, &count));

  TRY(bl_af_read(call, vals, "vals", BL_AF_ANY, &x));
  TRY(bl_af_recall(call, &kept_keys, &k));
  TRY(bl_af_recall(call, &kept_runs, &runs));
  const terms all = terms_of(call, kind, x);
  return DELIVER_ALL(
      {reduce_runs(call, BL_MAXIMUM, (terms){k, k.dtype}, 0, runs, count), k.dtype, keys_out},
      {reduce_runs(call, kind.combiner, all, dim, runs, count), all.dtype, vals_out});
}

// The four forms of a reduction. The last arguments are their last parameter, with its comma.
#define REDUCTION(name, by_key, combiner, is_of_truths, nan_value, ...)                            \
  af_err name(af_array *out, af_array in, int dim __VA_ARGS__) {                                   \
    BEGIN();                                                                                       \
    REQUIRE_DIM(dim);                                                                              \
    return reduce_to_array(call, (reduction){combiner, is_of_truths, nan_value}, out, in, dim);    \
  }                                                                                                \
  af_err name##_all(double *real, double *imag, af_array in __VA_ARGS__) {                         \
    BEGIN();                                                                                       \
    return reduce_to_number(call, (reduction){combiner, is_of_truths, nan_value}, real, imag, in); \
  }                                                                                                \
  af_err name##_all_array(af_array *out, af_array in __VA_ARGS__) {                                \
    BEGIN();                                                                                       \
    return reduce_to_array(call, (reduction){combiner, is_of_truths, nan_value}, out, in,          \
                           ALL_DIMS);                                                              \
  }                                                                                                \
  af_err by_key(af_array *keys_out, af_array *vals_out, af_array keys, af_array vals,              \
                int dim __VA_ARGS__) {                                                             \
    BEGIN();                                                                                       \
    return reduce_by_key(call, (reduction){combiner, is_of_truths, nan_value}, keys_out, vals_out, \
                         keys, vals, dim);                                                         \
  }

REDUCTION(af_sum, af_sum_by_key, BL_SUM, false, NULL, )
REDUCTION(af_product, af_product_by_key, BL_PRODUCT, false, NULL, )
REDUCTION(af_min, af_min_by_key, BL_MINIMUM, false, NULL, )
REDUCTION(af_max, af_max_by_key, BL_MAXIMUM, false, NULL, )
REDUCTION(af_all_true, af_all_true_by_key, BL_MINIMUM, true, NULL, )
REDUCTION(af_any_true, af_any_true_by_key, BL_MAXIMUM, true, NULL, )
REDUCTION(af_count, af_count_by_key, BL_SUM, true, NULL, )
REDUCTION(af_sum_nan, af_sum_by_key_nan, BL_SUM, false, &nan_value, , double nan_value)
REDUCTION(af_product_nan, af_product_by_key_nan, BL_PRODUCT, false, &nan_value, , double nan_value)

static af_err check_places_fit(bl_af_call *call, const bl_tensor *x, int64_t count) {
  REQUIRE(AF_ERR_SIZE, count - 1 <= UINT32_MAX, "in has dims %s; its positions do not fit u32",
          DIMS(x));
  return AF_SUCCESS;
}

static af_err index_extremes(bl_af_call *call, bl_combiner combiner, af_array *out, af_array *idx,
                             af_array in, const af_array *ragged_len, int dim) {
  REQUIRE_DIM(dim);
  READ(x, in, BL_AF_ANY);
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &x, 1, AF_MAX_DIMS));
  TRY(check_places_fit(call, &x, bl_af_dim(&x, dim)));
  bl_tensor lengths, values = bl_af_resized(x, dim, 1), places;
  if (ragged_len) {
    TRY(bl_af_read(call, *ragged_len, "ragged_len", BL_AF_ANY, &lengths));
    values.name = "the result";
    TRY(bl_af_check_same_dims(call, AF_ERR_ARG, &lengths, &values));
    TRY(bl_af_check_type(call, AF_ERR_TYPE, &lengths, 1U << BL_U32));
  }
  find_extremes(call, combiner, x, dim, ragged_len ? &lengths : NULL, &values, &places);
  return DELIVER_ALL({values, x.dtype, out}, {places, BL_U32, idx});
}

static af_err index_extreme(bl_af_call *call, bl_combiner combiner, double *real, double *imag,
                            unsigned *idx, af_array in) {
  REQUIRE_POINTER(real);
  REQUIRE_POINTER(idx);
  KEPT(kept);
  READ(x, in, BL_AF_NOT_HALF);
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &x, 1, AF_MAX_DIMS));
  TRY(check_places_fit(call, &x, bl_tensor_count(&x)));
  bl_tensor value, place;
  find_extremes(call, combiner, bl_af_as_column(call, x), 0, NULL, &value, &place);
  TRY(bl_af_keep(call, place, BL_U32, &kept));
  TRY(bl_af_deliver_number(call, value, real, imag));
  TRY(bl_af_recall(call, &kept, &place));
  return bl_af_to_host(call, place, BL_U32, idx);
}

#define INDEXED_REDUCTION(name, combiner)                                     \
  af_err name(af_array *out, af_array *idx, af_array in, int dim) {           \
    BEGIN();                                                                  \
    return index_extremes(call, combiner, out, idx, in, NULL, dim);           \
  }                                                                           \
  af_err name##_all(double *real, double *imag, unsigned *idx, af_array in) { \
    BEGIN();                                                                  \
    return index_extreme(call, combiner, real, imag, idx, in);                \
  }

INDEXED_REDUCTION(af_imin, BL_MINIMUM)
INDEXED_REDUCTION(af_imax, BL_MAXIMUM)

af_err af_max_ragged(af_array *out, af_array *idx, af_array in, af_array ragged_len, int dim) {
  BEGIN();
  return index_extremes(call, BL_MAXIMUM, out, idx, in, &ragged_len, dim);
}

// Counting first costs a wait, which the result's dims need anyway, and saves its spare room.
af_err af_where(af_array *out, af_array in) {
  BEGIN();
  READ(source, in, BL_AF_ANY);
  const int64_t total = bl_tensor_count(&source);
  TRY(check_places_fit(call, &source, total));
  int64_t count = 0;
  TRY(bl_af_to_host(call, count_all(call, source), BL_I64, &count));
  bl_tensor result = bl_af_column(count);
  TRY(bl_af_output(call, BL_U32, &result, &result));
  if (count > 0) {
    TRY(bl_af_read(call, in, "in", BL_AF_ANY, &source));
    source = bl_af_numbers(&source);
    const bl_tensor flat = bl_reshaped(call->plan, &source, 1, &total);
    const bl_tensor rows = bl_reshaped(call->plan, &result, 2, (const int64_t[]){count, 1});
    TRY_STATUS(bl_op_nonzero(call->plan, &flat, &rows));
  }
  return bl_af_give(call, &result, out);
}
