// Reductions, scans, sorting and sets. min and max ignore NaN, and compare complex numbers by
// magnitude. Sorting is stable, with NaN above every number.
#ifndef AF_ALGORITHM_H
#define AF_ALGORITHM_H

#include "af/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// Each reduction has four forms: along a dimension, of all the elements as a number or as an array,
// and of each run of equal keys. `imag` may be null.
#define AF_DETAIL_REDUCTION(name)                                                        \
  AFAPI af_err af_##name(af_array *out, af_array in, int dim);                           \
  AFAPI af_err af_##name##_all(double *real, double *imag, af_array in);                 \
  AFAPI af_err af_##name##_all_array(af_array *out, af_array in);                        \
  AFAPI af_err af_##name##_by_key(af_array *keys_out, af_array *vals_out, af_array keys, \
                                  af_array vals, int dim);
AF_DETAIL_REDUCTION(sum)
AF_DETAIL_REDUCTION(product)
AF_DETAIL_REDUCTION(min)
AF_DETAIL_REDUCTION(max)
AF_DETAIL_REDUCTION(all_true)
AF_DETAIL_REDUCTION(any_true)
AF_DETAIL_REDUCTION(count)
#undef AF_DETAIL_REDUCTION

// In these, each NaN counts as `nan_value`.
#define AF_DETAIL_REDUCTION(name)                                                              \
  AFAPI af_err af_##name##_nan(af_array *out, af_array in, int dim, double nan_value);         \
  AFAPI af_err af_##name##_nan_all(double *real, double *imag, af_array in, double nan_value); \
  AFAPI af_err af_##name##_nan_all_array(af_array *out, af_array in, double nan_value);        \
  AFAPI af_err af_##name##_by_key_nan(af_array *keys_out, af_array *vals_out, af_array keys,   \
                                      af_array vals, int dim, double nan_value);
AF_DETAIL_REDUCTION(sum)
AF_DETAIL_REDUCTION(product)
#undef AF_DETAIL_REDUCTION

// The first of equal maxima wins, and the last of equal minima.
AFAPI af_err af_imin(af_array *out, af_array *idx, af_array in, int dim);
AFAPI af_err af_imax(af_array *out, af_array *idx, af_array in, int dim);
AFAPI af_err af_imin_all(double *real, double *imag, unsigned *idx, af_array in);
AFAPI af_err af_imax_all(double *real, double *imag, unsigned *idx, af_array in);
AFAPI af_err af_max_ragged(af_array *out, af_array *idx, af_array in, af_array ragged_len, int dim);

AFAPI af_err af_accum(af_array *out, af_array in, int dim);
AFAPI af_err af_scan(af_array *out, af_array in, int dim, af_binary_op op, bool inclusive);
AFAPI af_err af_scan_by_key(af_array *out, af_array key, af_array in, int dim, af_binary_op op,
                            bool inclusive);
AFAPI af_err af_diff1(af_array *out, af_array in, int dim);
AFAPI af_err af_diff2(af_array *out, af_array in, int dim);

AFAPI af_err af_sort(af_array *out, af_array in, unsigned dim, bool ascending);
AFAPI af_err af_sort_index(af_array *out, af_array *indices, af_array in, unsigned dim,
                           bool ascending);
AFAPI af_err af_sort_by_key(af_array *out_keys, af_array *out_values, af_array keys,
                            af_array values, unsigned dim, bool ascending);

// A set is a vector. Each result is a column that ascends.
AFAPI af_err af_set_unique(af_array *out, af_array in, bool is_sorted);
AFAPI af_err af_set_union(af_array *out, af_array first, af_array second, bool is_unique);
AFAPI af_err af_set_intersect(af_array *out, af_array first, af_array second, bool is_unique);

#ifdef __cplusplus
}

#include "af/arith.h"
#include "af/results.h"

namespace af {

// sum(a) works along one dimension, by default the first that is not 1. sum<T>(a) takes them all.
#define AF_DETAIL_REDUCTION(name, c_name)                                                         \
  inline array name(const array &in, int dim = -1) {                                              \
    return detail::make(af_##c_name, in.get(), detail::chosen_dim(in, dim));                      \
  }                                                                                               \
  template <typename T>                                                                           \
  T name(const array &in) {                                                                       \
    return detail::make_number<T>(af_##c_name##_all, in.get());                                   \
  }                                                                                               \
  template <>                                                                                     \
  inline array name<array>(const array &in) {                                                     \
    return detail::make(af_##c_name##_all_array, in.get());                                       \
  }                                                                                               \
  inline void name##ByKey(array &keys_out, array &vals_out, const array &keys, const array &vals, \
                          int dim = -1) {                                                         \
    detail::make_two(keys_out, vals_out, af_##c_name##_by_key, keys.get(), vals.get(),            \
                     detail::chosen_dim(vals, dim));                                              \
  }
AF_DETAIL_REDUCTION(sum, sum)
AF_DETAIL_REDUCTION(product, product)
AF_DETAIL_REDUCTION(min, min)
AF_DETAIL_REDUCTION(max, max)
AF_DETAIL_REDUCTION(allTrue, all_true)
AF_DETAIL_REDUCTION(anyTrue, any_true)
AF_DETAIL_REDUCTION(count, count)
#undef AF_DETAIL_REDUCTION

#define AF_DETAIL_REDUCTION(name)                                                                 \
  inline array name(const array &in, int dim, double nan_value) {                                 \
    return detail::make(af_##name##_nan, in.get(), detail::chosen_dim(in, dim), nan_value);       \
  }                                                                                               \
  template <typename T>                                                                           \
  T name(const array &in, double nan_value) {                                                     \
    return detail::make_number<T>(af_##name##_nan_all, in.get(), nan_value);                      \
  }                                                                                               \
  template <>                                                                                     \
  inline array name<array>(const array &in, double nan_value) {                                   \
    return detail::make(af_##name##_nan_all_array, in.get(), nan_value);                          \
  }                                                                                               \
  inline void name##ByKey(array &keys_out, array &vals_out, const array &keys, const array &vals, \
                          int dim, double nan_value) {                                            \
    detail::make_two(keys_out, vals_out, af_##name##_by_key_nan, keys.get(), vals.get(),          \
                     detail::chosen_dim(vals, dim), nan_value);                                   \
  }
AF_DETAIL_REDUCTION(sum)
AF_DETAIL_REDUCTION(product)
#undef AF_DETAIL_REDUCTION

#define AF_DETAIL_REDUCTION(name)                                                         \
  inline void name(array &values, array &indices, const array &in, int dim = -1) {        \
    detail::make_two(values, indices, af_i##name, in.get(), detail::chosen_dim(in, dim)); \
  }                                                                                       \
  template <typename T>                                                                   \
  void name(T *value, unsigned *place, const array &in) {                                 \
    *value = detail::make_number<T>(af_i##name##_all, place, in.get());                   \
  }
AF_DETAIL_REDUCTION(min)
AF_DETAIL_REDUCTION(max)
#undef AF_DETAIL_REDUCTION

// Only the first `ragged_len` elements of each line compete.
inline void max(array &values, array &indices, const array &in, const array &ragged_len, int dim) {
  detail::make_two(values, indices, af_max_ragged, in.get(), ragged_len.get(), dim);
}

inline array accum(const array &in, int dim = 0) { return detail::make(af_accum, in.get(), dim); }

inline array scan(const array &in, int dim = 0, binaryOp op = AF_BINARY_ADD,
                  bool inclusive = true) {
  return detail::make(af_scan, in.get(), dim, op, inclusive);
}

inline array scanByKey(const array &key, const array &in, int dim = 0, binaryOp op = AF_BINARY_ADD,
                       bool inclusive = true) {
  return detail::make(af_scan_by_key, key.get(), in.get(), dim, op, inclusive);
}

inline array diff1(const array &in, int dim = 0) { return detail::make(af_diff1, in.get(), dim); }
inline array diff2(const array &in, int dim = 0) { return detail::make(af_diff2, in.get(), dim); }

inline array sort(const array &in, unsigned dim = 0, bool ascending = true) {
  return detail::make(af_sort, in.get(), dim, ascending);
}

inline void sort(array &out, array &indices, const array &in, unsigned dim = 0,
                 bool ascending = true) {
  detail::make_two(out, indices, af_sort_index, in.get(), dim, ascending);
}

inline void sort(array &out_keys, array &out_values, const array &keys, const array &values,
                 unsigned dim = 0, bool ascending = true) {
  detail::make_two(out_keys, out_values, af_sort_by_key, keys.get(), values.get(), dim, ascending);
}

inline array setUnique(const array &in, bool is_sorted = false) {
  return detail::make(af_set_unique, in.get(), is_sorted);
}

inline array setUnion(const array &first, const array &second, bool is_unique = false) {
  return detail::make(af_set_union, first.get(), second.get(), is_unique);
}

inline array setIntersect(const array &first, const array &second, bool is_unique = false) {
  return detail::make(af_set_intersect, first.get(), second.get(), is_unique);
}

}  // namespace af
#endif

#endif
