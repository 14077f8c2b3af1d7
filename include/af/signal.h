// Fourier transforms, convolution, filters and interpolation.
#ifndef AF_SIGNAL_H
#define AF_SIGNAL_H

#include "af/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// The result is multiplied by `scale`. If all the lengths are positive, `in` is first cut or padded
// with zeros to them. r2c keeps the first half of dimension 0, and c2r takes that.
#define AF_DETAIL_TRANSFORMS(fft, ...)                                                \
  AFAPI af_err af_##fft(af_array *out, af_array in, double scale, __VA_ARGS__);       \
  AFAPI af_err af_i##fft(af_array *out, af_array in, double scale, __VA_ARGS__);      \
  AFAPI af_err af_##fft##_r2c(af_array *out, af_array in, double scale, __VA_ARGS__); \
  AFAPI af_err af_##fft##_c2r(af_array *out, af_array in, double scale, bool is_odd); \
  AFAPI af_err af_##fft##_inplace(af_array in, double scale);                         \
  AFAPI af_err af_i##fft##_inplace(af_array in, double scale);
AF_DETAIL_TRANSFORMS(fft, dim_t n0)
AF_DETAIL_TRANSFORMS(fft2, dim_t n0, dim_t n1)
AF_DETAIL_TRANSFORMS(fft3, dim_t n0, dim_t n1, dim_t n2)
#undef AF_DETAIL_TRANSFORMS
AFAPI af_err af_set_fft_plan_cache_size(size_t cache_size);

#define AF_DETAIL_CONVOLUTIONS(rank)                                                  \
  AFAPI af_err af_convolve##rank(af_array *out, af_array signal, af_array filter,     \
                                 af_conv_mode mode, af_conv_domain domain);           \
  AFAPI af_err af_fft_convolve##rank(af_array *out, af_array signal, af_array filter, \
                                     af_conv_mode mode);
AF_DETAIL_CONVOLUTIONS(1)
AF_DETAIL_CONVOLUTIONS(2)
AF_DETAIL_CONVOLUTIONS(3)
#undef AF_DETAIL_CONVOLUTIONS
AFAPI af_err af_convolve2_sep(af_array *out, af_array col_filter, af_array row_filter,
                              af_array signal, af_conv_mode mode);
AFAPI af_err af_convolve2_nn(af_array *out, af_array signal, af_array filter, unsigned stride_dims,
                             const dim_t *strides, unsigned padding_dims, const dim_t *paddings,
                             unsigned dilation_dims, const dim_t *dilations);

AFAPI af_err af_fir(af_array *y, af_array b, af_array x);
AFAPI af_err af_iir(af_array *y, af_array b, af_array a, af_array x);
AFAPI af_err af_medfilt(af_array *out, af_array in, dim_t length, dim_t width,
                        af_border_type edge_pad);
AFAPI af_err af_medfilt1(af_array *out, af_array in, dim_t width, af_border_type edge_pad);
AFAPI af_err af_medfilt2(af_array *out, af_array in, dim_t length, dim_t width,
                         af_border_type edge_pad);

// Element i lies at i, or at start + i step. The _v2 forms change `*out` unless it is null.
#define AF_DETAIL_APPROXIMATION(name, ...)                                               \
  AFAPI af_err name(af_array *out, af_array in, __VA_ARGS__, af_interp_type method,      \
                    float off_grid);                                                     \
  AFAPI af_err name##_v2(af_array *out, af_array in, __VA_ARGS__, af_interp_type method, \
                         float off_grid);
AF_DETAIL_APPROXIMATION(af_approx1, af_array pos)
AF_DETAIL_APPROXIMATION(af_approx2, af_array pos0, af_array pos1)
AF_DETAIL_APPROXIMATION(af_approx1_uniform, af_array pos, int dim, double start, double step)
AF_DETAIL_APPROXIMATION(af_approx2_uniform, af_array pos0, int dim0, double start0, double step0,
                        af_array pos1, int dim1, double start1, double step1)
#undef AF_DETAIL_APPROXIMATION

#ifdef __cplusplus
}

#include "af/array.h"

namespace af {

namespace detail {

// The transforms of one rank, under the same parameters for each.
template <int rank>
struct fourier;

#define AF_DETAIL_TRANSFORMS(rank, fft, ...)                               \
  template <>                                                              \
  struct fourier<rank> {                                                   \
    static array forward(const array &in, double scale, const dim4 &n) {   \
      return make(af_##fft, in.get(), scale, __VA_ARGS__);                 \
    }                                                                      \
    static array inverse(const array &in, double scale, const dim4 &n) {   \
      return make(af_i##fft, in.get(), scale, __VA_ARGS__);                \
    }                                                                      \
    static array from_real(const array &in, double scale, const dim4 &n) { \
      return make(af_##fft##_r2c, in.get(), scale, __VA_ARGS__);           \
    }                                                                      \
    static array to_real(const array &in, double scale, bool is_odd) {     \
      return make(af_##fft##_c2r, in.get(), scale, is_odd);                \
    }                                                                      \
  };
AF_DETAIL_TRANSFORMS(1, fft, n[0])
AF_DETAIL_TRANSFORMS(2, fft2, n[0], n[1])
AF_DETAIL_TRANSFORMS(3, fft3, n[0], n[1], n[2])
#undef AF_DETAIL_TRANSFORMS

// How many points a transform of `in` has, if it is given `lengths`.
inline double points(const array &in, unsigned rank, const dim4 &lengths) {
  double given = 1, own = 1;
  for (unsigned dim = 0; dim < rank; dim++) {
    given *= lengths[dim] > 0 ? static_cast<double>(lengths[dim]) : 0;
    own *= static_cast<double>(in.dims(dim));
  }
  return given > 0 ? given : own;
}

// For the functions that take their rank from their arrays.
template <typename Function>
Function of_rank(unsigned rank, Function first, Function second, Function third) {
  return rank <= 1 ? first : rank == 2 ? second : third;
}

inline unsigned least_rank(const array &a, const array &b) {
  return a.numdims() < b.numdims() ? a.numdims() : b.numdims();
}

inline unsigned transform_rank(const array &in) {
  if (in.numdims() >= 1 && in.numdims() <= 3) return in.numdims();
  throw exception("dft: the array must have from 1 to 3 dimensions", AF_ERR_NOT_SUPPORTED);
}

}  // namespace detail

// Of the inverses, only ifft and ifftInPlace and their like divide by the number of points.
#define AF_DETAIL_TRANSFORMS(rank, fft, lengths, ...)                                          \
  inline array fft##Norm(const array &in, double scale, __VA_ARGS__) {                         \
    return detail::fourier<rank>::forward(in, scale, lengths);                                 \
  }                                                                                            \
  inline array i##fft##Norm(const array &in, double scale, __VA_ARGS__) {                      \
    return detail::fourier<rank>::inverse(in, scale, lengths);                                 \
  }                                                                                            \
  inline array fft(const array &in, __VA_ARGS__) {                                             \
    return detail::fourier<rank>::forward(in, 1, lengths);                                     \
  }                                                                                            \
  inline array i##fft(const array &in, __VA_ARGS__) {                                          \
    return detail::fourier<rank>::inverse(in, 1 / detail::points(in, rank, lengths), lengths); \
  }                                                                                            \
  inline void fft##InPlace(array &in, double scale = 1) {                                      \
    detail::check(af_##fft##_inplace(in.get(), scale));                                        \
  }                                                                                            \
  inline void i##fft##InPlace(array &in, double scale = 1) {                                   \
    detail::check(af_i##fft##_inplace(in.get(), scale / detail::points(in, rank, dim4(0))));   \
  }
AF_DETAIL_TRANSFORMS(1, fft, dim4(n0), dim_t n0 = 0)
AF_DETAIL_TRANSFORMS(2, fft2, dim4(n0, n1), dim_t n0 = 0, dim_t n1 = 0)
AF_DETAIL_TRANSFORMS(3, fft3, dim4(n0, n1, n2), dim_t n0 = 0, dim_t n1 = 0, dim_t n2 = 0)
#undef AF_DETAIL_TRANSFORMS

// These transform every dimension that the array has.
#define AF_DETAIL_TRANSFORMS(name, way)                                                           \
  inline array name(const array &in, double scale, const dim4 &lengths) {                         \
    return detail::of_rank(detail::transform_rank(in), detail::fourier<1>::way,                   \
                           detail::fourier<2>::way, detail::fourier<3>::way)(in, scale, lengths); \
  }                                                                                               \
  inline array name(const array &in, const dim4 &lengths = dim4(0)) { return name(in, 1, lengths); }
AF_DETAIL_TRANSFORMS(dft, forward)
AF_DETAIL_TRANSFORMS(idft, inverse)
#undef AF_DETAIL_TRANSFORMS

// A scale of 0 stands for 1 here, and in fftC2R for one over the number of points.
template <int rank>
array fftR2C(const array &in, const dim4 &lengths, double scale = 1) {
  return detail::fourier<rank>::from_real(in, scale == 0 ? 1 : scale, lengths);
}

template <int rank>
array fftR2C(const array &in, double scale = 1) {
  return fftR2C<rank>(in, in.dims(), scale);
}

template <int rank>
array fftC2R(const array &in, bool is_odd = false, double scale = 1) {
  dim4 lengths = in.dims();
  lengths[0] = 2 * (lengths[0] - 1) + is_odd;
  return detail::fourier<rank>::to_real(
      in, scale == 0 ? 1 / detail::points(in, rank, lengths) : scale, is_odd);
}

inline void setFFTPlanCacheSize(size_t cache_size) {
  detail::check(af_set_fft_plan_cache_size(cache_size));
}

// Without a number, the rank is the lesser of the two arrays'.
#define AF_DETAIL_CONVOLUTIONS(suffix, rank)                                                       \
  inline array convolve##suffix(const array &signal, const array &filter,                          \
                                convMode mode = AF_CONV_DEFAULT,                                   \
                                convDomain domain = AF_CONV_AUTO) {                                \
    return detail::make(detail::of_rank(rank, af_convolve1, af_convolve2, af_convolve3),           \
                        signal.get(), filter.get(), mode, domain);                                 \
  }                                                                                                \
  inline array fftConvolve##suffix(const array &signal, const array &filter,                       \
                                   convMode mode = AF_CONV_DEFAULT) {                              \
    return detail::make(                                                                           \
        detail::of_rank(rank, af_fft_convolve1, af_fft_convolve2, af_fft_convolve3), signal.get(), \
        filter.get(), mode);                                                                       \
  }
AF_DETAIL_CONVOLUTIONS(, detail::least_rank(signal, filter))
AF_DETAIL_CONVOLUTIONS(1, 1)
AF_DETAIL_CONVOLUTIONS(2, 2)
AF_DETAIL_CONVOLUTIONS(3, 3)
#undef AF_DETAIL_CONVOLUTIONS

inline array convolve(const array &col_filter, const array &row_filter, const array &signal,
                      convMode mode = AF_CONV_DEFAULT) {
  return detail::make(af_convolve2_sep, col_filter.get(), row_filter.get(), signal.get(), mode);
}

inline array convolve2NN(const array &signal, const array &filter, const dim4 &stride,
                         const dim4 &padding, const dim4 &dilation) {
  return detail::make(af_convolve2_nn, signal.get(), filter.get(), 2U, stride.get(), 2U,
                      padding.get(), 2U, dilation.get());
}

inline array fir(const array &b, const array &x) { return detail::make(af_fir, b.get(), x.get()); }

inline array iir(const array &b, const array &a, const array &x) {
  return detail::make(af_iir, b.get(), a.get(), x.get());
}

inline array medfilt1(const array &in, dim_t width = 3, borderType edge_pad = AF_PAD_ZERO) {
  return detail::make(af_medfilt1, in.get(), width, edge_pad);
}

inline array medfilt2(const array &in, dim_t length = 3, dim_t width = 3,
                      borderType edge_pad = AF_PAD_ZERO) {
  return detail::make(af_medfilt2, in.get(), length, width, edge_pad);
}

inline array medfilt(const array &in, dim_t length = 3, dim_t width = 3,
                     borderType edge_pad = AF_PAD_ZERO) {
  return detail::make(af_medfilt, in.get(), length, width, edge_pad);
}

inline array approx1(const array &in, const array &pos, interpType method = AF_INTERP_LINEAR,
                     float off_grid = 0) {
  return detail::make(af_approx1, in.get(), pos.get(), method, off_grid);
}

inline array approx1(const array &in, const array &pos, int dim, double start, double step,
                     interpType method = AF_INTERP_LINEAR, float off_grid = 0) {
  return detail::make(af_approx1_uniform, in.get(), pos.get(), dim, start, step, method, off_grid);
}

inline array approx2(const array &in, const array &pos0, const array &pos1,
                     interpType method = AF_INTERP_LINEAR, float off_grid = 0) {
  return detail::make(af_approx2, in.get(), pos0.get(), pos1.get(), method, off_grid);
}

inline array approx2(const array &in, const array &pos0, int dim0, double start0, double step0,
                     const array &pos1, int dim1, double start1, double step1,
                     interpType method = AF_INTERP_LINEAR, float off_grid = 0) {
  return detail::make(af_approx2_uniform, in.get(), pos0.get(), dim0, start0, step0, pos1.get(),
                      dim1, start1, step1, method, off_grid);
}

}  // namespace af
#endif

#endif
