// Means, variances, medians, correlation and the greatest few.
#ifndef AF_STATISTICS_H
#define AF_STATISTICS_H

#include "af/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// A function whose name has "all" takes all the elements, and its `imag` may be null. `is_sample`
// is what ArrayFire calls `isbiased`: it divides by one less than the count.
AFAPI af_err af_mean(af_array *out, af_array in, dim_t dim);
AFAPI af_err af_mean_all(double *real, double *imag, af_array in);
AFAPI af_err af_mean_weighted(af_array *out, af_array in, af_array weights, dim_t dim);
AFAPI af_err af_mean_all_weighted(double *real, double *imag, af_array in, af_array weights);
AFAPI af_err af_var(af_array *out, af_array in, bool is_sample, dim_t dim);
AFAPI af_err af_var_all(double *real, double *imag, af_array in, bool is_sample);
AFAPI af_err af_var_v2(af_array *out, af_array in, af_var_bias bias, dim_t dim);
AFAPI af_err af_var_all_v2(double *real, double *imag, af_array in, af_var_bias bias);
AFAPI af_err af_var_weighted(af_array *out, af_array in, af_array weights, dim_t dim);
AFAPI af_err af_var_all_weighted(double *real, double *imag, af_array in, af_array weights);
// `weights` may be null or empty.
AFAPI af_err af_meanvar(af_array *mean, af_array *var, af_array in, af_array weights,
                        af_var_bias bias, dim_t dim);
AFAPI af_err af_stdev(af_array *out, af_array in, dim_t dim);
AFAPI af_err af_stdev_all(double *real, double *imag, af_array in);
AFAPI af_err af_stdev_v2(af_array *out, af_array in, af_var_bias bias, dim_t dim);
AFAPI af_err af_stdev_all_v2(double *real, double *imag, af_array in, af_var_bias bias);
AFAPI af_err af_median(af_array *out, af_array in, dim_t dim);
AFAPI af_err af_median_all(double *real, double *imag, af_array in);
AFAPI af_err af_cov(af_array *out, af_array X, af_array Y, bool is_sample);
AFAPI af_err af_cov_v2(af_array *out, af_array X, af_array Y, af_var_bias bias);
AFAPI af_err af_corrcoef(double *real, double *imag, af_array X, af_array Y);
AFAPI af_err af_topk(af_array *values, af_array *indices, af_array in, int k, int dim,
                     af_topk_function function);

#ifdef __cplusplus
}

#include "af/results.h"

namespace af {

namespace detail {

inline dim_t statistic_dim(const array &in, dim_t dim) {
  return dim == -1 ? chosen_dim(in, -1) : dim;
}

}  // namespace detail

// mean(a) works along one dimension, by default the first that is not 1. mean<T>(a) takes them all.
#define AF_DETAIL_STATISTIC(name)                                             \
  inline array name(const array &in, dim_t dim = -1) {                        \
    return detail::make(af_##name, in.get(), detail::statistic_dim(in, dim)); \
  }                                                                           \
  template <typename T>                                                       \
  T name(const array &in) {                                                   \
    return detail::make_number<T>(af_##name##_all, in.get());                 \
  }
AF_DETAIL_STATISTIC(mean)
AF_DETAIL_STATISTIC(stdev)
AF_DETAIL_STATISTIC(median)
#undef AF_DETAIL_STATISTIC

// These have one more parameter.
#define AF_DETAIL_STATISTIC(name, suffix, parameter, argument)                                  \
  inline array name(const array &in, parameter, dim_t dim = -1) {                               \
    return detail::make(af_##name##suffix, in.get(), argument, detail::statistic_dim(in, dim)); \
  }                                                                                             \
  template <typename T>                                                                         \
  T name(const array &in, parameter) {                                                          \
    return detail::make_number<T>(af_##name##_all##suffix, in.get(), argument);                 \
  }
AF_DETAIL_STATISTIC(mean, _weighted, const array &weights, weights.get())
AF_DETAIL_STATISTIC(var, _weighted, const array &weights, weights.get())
AF_DETAIL_STATISTIC(var, , bool is_sample = false, is_sample)
AF_DETAIL_STATISTIC(var, _v2, varBias bias, bias)
AF_DETAIL_STATISTIC(stdev, _v2, varBias bias, bias)
#undef AF_DETAIL_STATISTIC

inline void meanvar(array &means, array &variances, const array &in, const array &weights,
                    varBias bias = AF_VARIANCE_POPULATION, dim_t dim = -1) {
  detail::make_two(means, variances, af_meanvar, in.get(), weights.get(), bias,
                   detail::statistic_dim(in, dim));
}

inline array cov(const array &X, const array &Y, bool is_sample = false) {
  return detail::make(af_cov, X.get(), Y.get(), is_sample);
}

inline array cov(const array &X, const array &Y, varBias bias) {
  return detail::make(af_cov_v2, X.get(), Y.get(), bias);
}

template <typename T>
T corrcoef(const array &X, const array &Y) {
  return detail::make_number<T>(af_corrcoef, X.get(), Y.get());
}

inline void topk(array &values, array &indices, const array &in, int k, int dim = -1,
                 topkFunction function = AF_TOPK_MAX) {
  detail::make_two(values, indices, af_topk, in.get(), k, dim, function);
}

}  // namespace af
#endif

#endif
