// Means, variances, medians and correlation.
#include "af/statistics.h"

#include "api/arrayfire/functions/reduce/lines.h"

typedef enum { MEAN, VARIANCE, DEVIATION, MEDIAN } statistic;

// The elements that go into each result, in the type of the arithmetic.
typedef struct {
  bl_tensor values;
  bl_tensor weights;  // if there are any
  bl_tensor size;     // how many elements, or their total weight
  bl_axes axes;
  bl_dtype result_type;
} sample;

static sample sample_of(bl_af_call *call, bl_tensor x, bl_axes axes) {
  const bl_dtype dtype = BL_AF_LONGS >> x.dtype & 1 ? BL_F64 : bl_af_floating(x.dtype);
  const bl_tensor line = bl_collapse(&x, ~axes);
  return (sample){.values = AS(dtype, x),
                  .size = NUMBER(bl_tensor_count(&line)),
                  .axes = axes,
                  .result_type = x.dtype == BL_F16 ? BL_F16 : dtype};
}

// Empty weights stand for none.
static af_err weigh(bl_af_call *call, af_array weights, sample *s) {
  READ(w, weights, BL_AF_ANY);
  TRY(bl_af_check_type(call, AF_ERR_ARG, &w, BL_AF_FLOATS));
  if (bl_tensor_count(&w) == 0) return AF_SUCCESS;
  REQUIRE(AF_ERR_ARG, bl_tensor_broadcasts_to(&w, &s->values),
          "weights has dims %s and in has dims %s; each of the former must be equal or 1", DIMS(&w),
          DIMS(&s->values));
  w = AS(bl_af_real_type(s->values.dtype), w);
  s->weights = bl_broadcast(&w, &s->values);
  s->size = SUM_OVER(s->axes, s->weights);
  return AF_SUCCESS;
}

static bl_tensor average(bl_af_call *call, const sample *s, bl_tensor x, af_var_bias bias) {
  const bool is_weighted = s->size.source != BL_CONSTANT;
  bl_tensor divisor = s->size;
  if (bias == AF_VARIANCE_SAMPLE) {
    divisor = is_weighted ? OP(SUB, divisor, NUMBER(1)) : NUMBER(divisor.real - 1);
  }
  return OP(DIV, SUM_OVER(s->axes, is_weighted ? OP(MUL, x, s->weights) : x), divisor);
}

static bl_tensor mean_of(bl_af_call *call, const sample *s) {
  return average(call, s, s->values, AF_VARIANCE_POPULATION);
}

// As in ArrayFire, a complex deviation is squared, not multiplied by its conjugate.
static bl_tensor variance_of(bl_af_call *call, const sample *s, bl_tensor mean, af_var_bias bias) {
  const bl_tensor deviations = OP(SUB, s->values, mean);
  return average(call, s, OP(MUL, deviations, deviations), bias);
}

static af_err check_bias(bl_af_call *call, af_var_bias bias) {
  REQUIRE(AF_ERR_ARG, (unsigned)bias <= AF_VARIANCE_POPULATION,
          "bias is %d; it must be an af_var_bias, from 0 to 2", (int)bias);
  return AF_SUCCESS;
}

static af_err check_dim(bl_af_call *call, dim_t dim) {
  REQUIRE(AF_ERR_ARG, dim >= 0 && dim < AF_MAX_DIMS, "dim is %lld; it must be from 0 to 3", dim);
  return AF_SUCCESS;
}

static af_err find_median(bl_af_call *call, bl_tensor x, const dim_t *dim, bl_tensor *out_result) {
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &x, 1, AF_MAX_DIMS));
  bl_tensor middles[2];
  TRY(bl_af_middles(call, dim ? x : bl_af_as_column(call, x), BL_AF_AXIS(dim ? *dim : 0), middles));
  // A single number is given as a double, which holds any integer of 32 bits.
  const bl_dtype dtype = !dim && BL_AF_WORDS >> x.dtype & 1 ? BL_F64 : bl_af_floating(x.dtype);
  *out_result = AS(dtype, middles[0]);
  if (middles[0].buffer == middles[1].buffer) return AF_SUCCESS;
  *out_result = OP(ADD, OP(MUL, *out_result, NUMBER(0.5)), AS(dtype, middles[1]), NUMBER(0.5));
  return AF_SUCCESS;
}

// Without `dim`, it takes all the elements.
static af_err compute(bl_af_call *call, statistic kind, af_array in, const af_array *weights,
                      af_var_bias bias, const dim_t *dim, bl_af_delivery *result) {
  static const unsigned TYPES[] = {BL_AF_ANY, BL_AF_ANY, BL_AF_REAL, BL_AF_PIXELS & ~BL_AF_B8};
  if (dim) TRY(check_dim(call, *dim));
  TRY(check_bias(call, bias));
  READ(x, in, TYPES[kind]);
  result->dtype = bl_af_floating(x.dtype);
  if (kind == MEDIAN) return find_median(call, x, dim, &result->x);
  sample s = sample_of(call, x, dim ? BL_AF_AXES(*dim) : BL_AF_ALL_AXES);
  if (weights) TRY(weigh(call, *weights, &s));
  result->dtype = s.result_type;
  result->x = mean_of(call, &s);
  if (kind != MEAN) result->x = variance_of(call, &s, result->x, bias);
  if (kind == DEVIATION) result->x = OP(SQRT, result->x);
  return AF_SUCCESS;
}

// A statistic along a dimension, and of all the elements. The last arguments are a parameter after
// `in`, with its comma.
#define STATISTIC(along, whole, kind, weights, bias, ...)             \
  af_err along(af_array *out, af_array in __VA_ARGS__, dim_t dim) {   \
    BEGIN();                                                          \
    bl_af_delivery result;                                            \
    TRY(compute(call, kind, in, weights, bias, &dim, &result));       \
    return bl_af_deliver(call, result.x, result.dtype, out);          \
  }                                                                   \
  af_err whole(double *real, double *imag, af_array in __VA_ARGS__) { \
    BEGIN();                                                          \
    bl_af_delivery result;                                            \
    TRY(compute(call, kind, in, weights, bias, NULL, &result));       \
    return bl_af_deliver_number(call, result.x, real, imag);          \
  }

#define NO_BIAS AF_VARIANCE_POPULATION
#define BIAS_OF(is_sample) ((is_sample) ? AF_VARIANCE_SAMPLE : AF_VARIANCE_POPULATION)

STATISTIC(af_mean, af_mean_all, MEAN, NULL, NO_BIAS, )
STATISTIC(af_mean_weighted, af_mean_all_weighted, MEAN, &weights, NO_BIAS, , af_array weights)
STATISTIC(af_var, af_var_all, VARIANCE, NULL, BIAS_OF(is_sample), , bool is_sample)
STATISTIC(af_var_v2, af_var_all_v2, VARIANCE, NULL, bias, , af_var_bias bias)
STATISTIC(af_var_weighted, af_var_all_weighted, VARIANCE, &weights, NO_BIAS, , af_array weights)
STATISTIC(af_stdev, af_stdev_all, DEVIATION, NULL, NO_BIAS, )
STATISTIC(af_stdev_v2, af_stdev_all_v2, DEVIATION, NULL, bias, , af_var_bias bias)
STATISTIC(af_median, af_median_all, MEDIAN, NULL, NO_BIAS, )

af_err af_meanvar(af_array *mean, af_array *var, af_array in, af_array weights, af_var_bias bias,
                  dim_t dim) {
  BEGIN();
  TRY(check_dim(call, dim));
  TRY(check_bias(call, bias));
  READ(x, in, BL_AF_ANY);
  sample s = sample_of(call, x, BL_AF_AXES(dim));
  if (weights) TRY(weigh(call, weights, &s));
  const bl_tensor means = mean_of(call, &s);
  return DELIVER_ALL({means, s.result_type, mean},
                     {variance_of(call, &s, means, bias), s.result_type, var});
}

// The deviations of two arrays, each from the mean of all its elements.
static af_err read_deviations(bl_af_call *call, af_array X, af_array Y, bl_tensor out_pair[2]) {
  READ(x, X, BL_AF_REAL);
  READ(y, Y, BL_AF_REAL);
  TRY(bl_af_check_same_type(call, AF_ERR_ARG, &x, &y));
  TRY(bl_af_check_same_dims(call, AF_ERR_ARG, &x, &y));
  for (int i = 0; i < 2; i++) {
    const sample s = sample_of(call, i ? y : x, BL_AF_ALL_AXES);
    out_pair[i] = OP(SUB, s.values, mean_of(call, &s));
  }
  out_pair[0].name = "X";
  return AF_SUCCESS;
}

static af_err covary(bl_af_call *call, af_array *out, af_array X, af_array Y, af_var_bias bias) {
  TRY(check_bias(call, bias));
  bl_tensor pair[2];
  TRY(read_deviations(call, X, Y, pair));
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &pair[0], 0, 2));
  const sample products = sample_of(call, OP(MUL, pair[0], pair[1]), BL_AF_AXES(0));
  return bl_af_deliver(call, average(call, &products, products.values, bias), pair[0].dtype, out);
}

af_err af_cov(af_array *out, af_array X, af_array Y, bool is_sample) {
  BEGIN();
  return covary(call, out, X, Y, BIAS_OF(is_sample));
}

af_err af_cov_v2(af_array *out, af_array X, af_array Y, af_var_bias bias) {
  BEGIN();
  return covary(call, out, X, Y, bias);
}

af_err af_corrcoef(double *real, double *imag, af_array X, af_array Y) {
  BEGIN();
  bl_tensor pair[2];
  TRY(read_deviations(call, X, Y, pair));
  bl_tensor result = bl_af_sum_of_products(call, BL_AF_ALL_AXES, pair[0], pair[1]);
  for (int i = 0; i < 2; i++) {
    result =
        OP(DIV, result, OP(SQRT, bl_af_sum_of_products(call, BL_AF_ALL_AXES, pair[i], pair[i])));
  }
  return bl_af_deliver_number(call, result, real, imag);
}
