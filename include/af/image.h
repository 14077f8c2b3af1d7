// Images: files, warps, filters, histograms and colour. The channels lie along dimension 2.
#ifndef AF_IMAGE_H
#define AF_IMAGE_H

#include "af/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

// The plain forms load f32 with the file's levels, and save after scaling to 8 bits.
AFAPI af_err af_load_image(af_array *out, const char *filename, bool is_color);
AFAPI af_err af_save_image(const char *filename, af_array in);
AFAPI af_err af_load_image_native(af_array *out, const char *filename);
AFAPI af_err af_save_image_native(const char *filename, af_array in);
// `ptr` is opaque, and lasts until it is deleted.
AFAPI af_err af_save_image_memory(void **ptr, af_array in, af_image_format format);
AFAPI af_err af_load_image_memory(af_array *out, const void *ptr);
AFAPI af_err af_delete_image_memory(void *ptr);
AFAPI af_err af_is_image_io_available(bool *out);

// A function whose name ends in _v2 changes `*out` unless that is null.
AFAPI af_err af_resize(af_array *out, af_array in, dim_t odim0, dim_t odim1, af_interp_type method);
AFAPI af_err af_rotate(af_array *out, af_array in, float theta, bool crop, af_interp_type method);
AFAPI af_err af_translate(af_array *out, af_array in, float trans0, float trans1, dim_t odim0,
                          dim_t odim1, af_interp_type method);
AFAPI af_err af_scale(af_array *out, af_array in, float scale0, float scale1, dim_t odim0,
                      dim_t odim1, af_interp_type method);
AFAPI af_err af_skew(af_array *out, af_array in, float skew0, float skew1, dim_t odim0, dim_t odim1,
                     af_interp_type method, bool inverse);
AFAPI af_err af_transform(af_array *out, af_array in, af_array transform, dim_t odim0, dim_t odim1,
                          af_interp_type method, bool inverse);
AFAPI af_err af_transform_v2(af_array *out, af_array in, af_array transform, dim_t odim0,
                             dim_t odim1, af_interp_type method, bool inverse);
AFAPI af_err af_transform_coordinates(af_array *out, af_array tf, float d0, float d1);
AFAPI af_err af_wrap(af_array *out, af_array in, dim_t ox, dim_t oy, dim_t wx, dim_t wy, dim_t sx,
                     dim_t sy, dim_t px, dim_t py, bool is_column);
AFAPI af_err af_wrap_v2(af_array *out, af_array in, dim_t ox, dim_t oy, dim_t wx, dim_t wy,
                        dim_t sx, dim_t sy, dim_t px, dim_t py, bool is_column);

AFAPI af_err af_gradient(af_array *dx, af_array *dy, af_array in);
AFAPI af_err af_sobel_operator(af_array *dx, af_array *dy, af_array img, unsigned ker_size);
AFAPI af_err af_gaussian_kernel(af_array *out, int rows, int cols, double sigma_r, double sigma_c);
AFAPI af_err af_bilateral(af_array *out, af_array in, float spatial_sigma, float chromatic_sigma,
                          bool is_color);
AFAPI af_err af_minfilt(af_array *out, af_array in, dim_t length, dim_t width,
                        af_border_type edge_pad);
AFAPI af_err af_maxfilt(af_array *out, af_array in, dim_t length, dim_t width,
                        af_border_type edge_pad);
AFAPI af_err af_dilate(af_array *out, af_array in, af_array mask);
AFAPI af_err af_erode(af_array *out, af_array in, af_array mask);
AFAPI af_err af_dilate3(af_array *out, af_array in, af_array mask);
AFAPI af_err af_erode3(af_array *out, af_array in, af_array mask);
AFAPI af_err af_regions(af_array *out, af_array in, af_connectivity connectivity, af_dtype type);

AFAPI af_err af_histogram(af_array *out, af_array in, unsigned nbins, double minval, double maxval);
AFAPI af_err af_hist_equal(af_array *out, af_array in, af_array hist);
AFAPI af_err af_sat(af_array *out, af_array in);
AFAPI af_err af_moments(af_array *out, af_array in, af_moment_type moment);
AFAPI af_err af_moments_all(double *out, af_array in, af_moment_type moment);

AFAPI af_err af_rgb2gray(af_array *out, af_array in, float red, float green, float blue);
AFAPI af_err af_gray2rgb(af_array *out, af_array in, float red, float green, float blue);
AFAPI af_err af_rgb2hsv(af_array *out, af_array in);
AFAPI af_err af_hsv2rgb(af_array *out, af_array in);
AFAPI af_err af_rgb2ycbcr(af_array *out, af_array in, af_ycc_std standard);
AFAPI af_err af_ycbcr2rgb(af_array *out, af_array in, af_ycc_std standard);
AFAPI af_err af_color_space(af_array *out, af_array in, af_cspace_t to, af_cspace_t from);

#ifdef __cplusplus
}

#include "af/algorithm.h"

namespace af {

inline array loadImage(const char *filename, bool is_color = false) {
  return detail::make(af_load_image, filename, is_color);
}
inline void saveImage(const char *filename, const array &in) {
  detail::check(af_save_image(filename, in.get()));
}
inline array loadImageNative(const char *filename) {
  return detail::make(af_load_image_native, filename);
}
inline void saveImageNative(const char *filename, const array &in) {
  detail::check(af_save_image_native(filename, in.get()));
}
inline void *saveImageMem(const array &in, imageFormat format = AF_FIF_PNG) {
  return detail::get(af_save_image_memory, in.get(), format);
}
inline array loadImageMem(const void *ptr) { return detail::make(af_load_image_memory, ptr); }
inline void deleteImageMem(void *ptr) { detail::check(af_delete_image_memory(ptr)); }
inline bool isImageIOAvailable() { return detail::get(af_is_image_io_available); }

inline array resize(const array &in, dim_t odim0, dim_t odim1,
                    interpType method = AF_INTERP_NEAREST) {
  return detail::make(af_resize, in.get(), odim0, odim1, method);
}

inline array resize(float scale0, float scale1, const array &in,
                    interpType method = AF_INTERP_NEAREST) {
  return resize(in, static_cast<dim_t>(static_cast<float>(in.dims(0)) * scale0),
                static_cast<dim_t>(static_cast<float>(in.dims(1)) * scale1), method);
}

inline array resize(float factor, const array &in, interpType method = AF_INTERP_NEAREST) {
  return resize(factor, factor, in, method);
}

inline array rotate(const array &in, float theta, bool crop = true,
                    interpType method = AF_INTERP_NEAREST) {
  return detail::make(af_rotate, in.get(), theta, crop, method);
}

inline array translate(const array &in, float trans0, float trans1, dim_t odim0 = 0,
                       dim_t odim1 = 0, interpType method = AF_INTERP_NEAREST) {
  return detail::make(af_translate, in.get(), trans0, trans1, odim0, odim1, method);
}

inline array scale(const array &in, float scale0, float scale1, dim_t odim0 = 0, dim_t odim1 = 0,
                   interpType method = AF_INTERP_NEAREST) {
  return detail::make(af_scale, in.get(), scale0, scale1, odim0, odim1, method);
}

inline array skew(const array &in, float skew0, float skew1, dim_t odim0 = 0, dim_t odim1 = 0,
                  bool is_inverse = true, interpType method = AF_INTERP_NEAREST) {
  return detail::make(af_skew, in.get(), skew0, skew1, odim0, odim1, method, is_inverse);
}

inline array transform(const array &in, const array &matrices, dim_t odim0 = 0, dim_t odim1 = 0,
                       interpType method = AF_INTERP_NEAREST, bool is_inverse = true) {
  return detail::make(af_transform, in.get(), matrices.get(), odim0, odim1, method, is_inverse);
}

inline array transformCoordinates(const array &tf, float d0, float d1) {
  return detail::make(af_transform_coordinates, tf.get(), d0, d1);
}

// Each wx by wy window becomes a column, or a row. They lie sx and sy apart, after px and py zeros
// have been put on each side.
inline array unwrap(const array &in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px = 0,
                    dim_t py = 0, bool is_column = true) {
  return detail::make(af_unwrap, in.get(), wx, wy, sx, sy, px, py, is_column);
}

// The reverse, into an image of ox by oy. Windows that overlap are added.
inline array wrap(const array &in, dim_t ox, dim_t oy, dim_t wx, dim_t wy, dim_t sx, dim_t sy,
                  dim_t px = 0, dim_t py = 0, bool is_column = true) {
  return detail::make(af_wrap, in.get(), ox, oy, wx, wy, sx, sy, px, py, is_column);
}

inline void grad(array &dx, array &dy, const array &in) {
  detail::make_two(dx, dy, af_gradient, in.get());
}

inline void sobel(array &dx, array &dy, const array &img, unsigned ker_size = 3) {
  detail::make_two(dx, dy, af_sobel_operator, img.get(), ker_size);
}

// The gradient's length, or if `is_fast` the sum of its parts' sizes.
inline array sobel(const array &img, unsigned ker_size = 3, bool is_fast = false) {
  array dx, dy;
  sobel(dx, dy, img, ker_size);
  return is_fast ? abs(dx) + abs(dy) : sqrt(dx * dx + dy * dy);
}

inline array gaussianKernel(int rows, int cols, double sigma_r = 0, double sigma_c = 0) {
  return detail::make(af_gaussian_kernel, rows, cols, sigma_r, sigma_c);
}

inline array bilateral(const array &in, float spatial_sigma, float chromatic_sigma,
                       bool is_color = false) {
  return detail::make(af_bilateral, in.get(), spatial_sigma, chromatic_sigma, is_color);
}

inline array minfilt(const array &in, dim_t length = 3, dim_t width = 3,
                     borderType edge_pad = AF_PAD_ZERO) {
  return detail::make(af_minfilt, in.get(), length, width, edge_pad);
}

inline array maxfilt(const array &in, dim_t length = 3, dim_t width = 3,
                     borderType edge_pad = AF_PAD_ZERO) {
  return detail::make(af_maxfilt, in.get(), length, width, edge_pad);
}

#define AF_DETAIL_MORPH(name)                             \
  inline array name(const array &in, const array &mask) { \
    return detail::make(af_##name, in.get(), mask.get()); \
  }
AF_DETAIL_MORPH(dilate)
AF_DETAIL_MORPH(erode)
AF_DETAIL_MORPH(dilate3)
AF_DETAIL_MORPH(erode3)
#undef AF_DETAIL_MORPH

inline array regions(const array &in, connectivity neighbours = AF_CONNECTIVITY_4,
                     dtype type = f32) {
  return detail::make(af_regions, in.get(), neighbours, type);
}

inline array histogram(const array &in, unsigned nbins, double minval, double maxval) {
  return detail::make(af_histogram, in.get(), nbins, minval, maxval);
}

inline array histogram(const array &in, unsigned nbins) {
  return in.isempty() ? in : histogram(in, nbins, min<double>(in), max<double>(in));
}

inline array histEqual(const array &in, const array &hist) {
  return detail::make(af_hist_equal, in.get(), hist.get());
}

inline array sat(const array &in) { return detail::make(af_sat, in.get()); }

inline array moments(const array &in, momentType moment = AF_MOMENT_FIRST_ORDER) {
  return detail::make(af_moments, in.get(), moment);
}

inline void moments(double *out, const array &in, momentType moment = AF_MOMENT_FIRST_ORDER) {
  detail::check(af_moments_all(out, in.get(), moment));
}

inline array rgb2gray(const array &in, float red = 0.2126F, float green = 0.7152F,
                      float blue = 0.0722F) {
  return detail::make(af_rgb2gray, in.get(), red, green, blue);
}

inline array gray2rgb(const array &in, float red = 1, float green = 1, float blue = 1) {
  return detail::make(af_gray2rgb, in.get(), red, green, blue);
}

inline array rgb2hsv(const array &in) { return detail::make(af_rgb2hsv, in.get()); }
inline array hsv2rgb(const array &in) { return detail::make(af_hsv2rgb, in.get()); }
inline array rgb2ycbcr(const array &in, YCCStd standard = AF_YCC_601) {
  return detail::make(af_rgb2ycbcr, in.get(), standard);
}
inline array ycbcr2rgb(const array &in, YCCStd standard = AF_YCC_601) {
  return detail::make(af_ycbcr2rgb, in.get(), standard);
}
inline array colorSpace(const array &in, CSpace to, CSpace from) {
  return detail::make(af_color_space, in.get(), to, from);
}

}  // namespace af
#endif

#endif
