// Making arrays, rearranging them, and choosing between them.
#ifndef AF_DATA_H
#define AF_DATA_H

#include "af/c_api.h"

#ifdef __cplusplus

#include "af/array.h"

namespace af {

#define AF_DETAIL_TYPE dtype type = static_cast<dtype>(dtype_traits<T>::ctype)
template <typename T>
array constant(T value, const dim4 &dims, AF_DETAIL_TYPE) {
  return array(detail::number(value).filling(dims, type));
}
template <typename T>
array constant(T value, dim_t d0, AF_DETAIL_TYPE) {
  return constant(value, dim4(d0), type);
}
template <typename T>
array constant(T value, dim_t d0, dim_t d1, AF_DETAIL_TYPE) {
  return constant(value, dim4(d0, d1), type);
}
template <typename T>
array constant(T value, dim_t d0, dim_t d1, dim_t d2, AF_DETAIL_TYPE) {
  return constant(value, dim4(d0, d1, d2), type);
}
template <typename T>
array constant(T value, dim_t d0, dim_t d1, dim_t d2, dim_t d3, AF_DETAIL_TYPE) {
  return constant(value, dim4(d0, d1, d2, d3), type);
}
#undef AF_DETAIL_TYPE

AF_DETAIL_MAKER(identity)

inline array range(const dim4 &dims, int seq_dim = -1, dtype type = f32) {
  return detail::make(af_range, AF_MAX_DIMS, dims.get(), seq_dim, type);
}
inline array range(dim_t d0, dim_t d1 = 1, dim_t d2 = 1, dim_t d3 = 1, int seq_dim = -1,
                   dtype type = f32) {
  return range(dim4(d0, d1, d2, d3), seq_dim, type);
}

inline array iota(const dim4 &dims, const dim4 &repeats = dim4(1), dtype type = f32) {
  return detail::make(af_iota, AF_MAX_DIMS, dims.get(), AF_MAX_DIMS, repeats.get(), type);
}

inline array flat(const array &in) { return detail::make(af_flat, in.get()); }

inline array moddims(const array &in, const dim4 &dims) {
  return detail::make(af_moddims, in.get(), AF_MAX_DIMS, dims.get());
}
inline array moddims(const array &in, dim_t d0, dim_t d1 = 1, dim_t d2 = 1, dim_t d3 = 1) {
  return moddims(in, dim4(d0, d1, d2, d3));
}
// A template, so that moddims(a, 3, 0) does not take the 0 for a pointer.
template <typename Length>
array moddims(const array &in, unsigned ndims, const Length *dims) {
  return detail::make(af_moddims, in.get(), ndims, dims);
}

inline array flip(const array &in, unsigned dim) { return detail::make(af_flip, in.get(), dim); }

inline array pad(const array &in, const dim4 &before, const dim4 &after, borderType kind) {
  return detail::make(af_pad, in.get(), AF_MAX_DIMS, before.get(), AF_MAX_DIMS, after.get(), kind);
}

// Takes a diagonal out of each matrix, or makes a matrix of each column.
inline array diag(const array &in, int above = 0, bool extract = true) {
  return detail::make(extract ? af_diag_extract : af_diag_create, in.get(), above);
}

inline array lower(const array &in, bool is_unit_diag = false) {
  return detail::make(af_lower, in.get(), is_unit_diag);
}
inline array upper(const array &in, bool is_unit_diag = false) {
  return detail::make(af_upper, in.get(), is_unit_diag);
}

inline array reorder(const array &in, unsigned x, unsigned y = 1, unsigned z = 2, unsigned w = 3) {
  return detail::make(af_reorder, in.get(), x, y, z, w);
}

inline array tile(const array &in, unsigned x, unsigned y = 1, unsigned z = 1, unsigned w = 1) {
  return detail::make(af_tile, in.get(), x, y, z, w);
}
inline array tile(const array &in, const dim4 &repeats) {
  unsigned counts[AF_MAX_DIMS];
  for (unsigned dim = 0; dim < AF_MAX_DIMS; dim++) {
    counts[dim] = static_cast<unsigned>(repeats[dim]);
    if (counts[dim] != repeats[dim]) {
      throw exception("tile: each repeat must be from 1 to 2^32 - 1", AF_ERR_SIZE);
    }
  }
  return tile(in, counts[0], counts[1], counts[2], counts[3]);
}

inline array shift(const array &in, int x, int y = 0, int z = 0, int w = 0) {
  return detail::make(af_shift, in.get(), x, y, z, w);
}

inline array join(int dim, const array &first, const array &second) {
  return detail::make(af_join, dim, first.get(), second.get());
}
inline array join(int dim, const array &first, const array &second, const array &third) {
  const af_array pieces[] = {first.get(), second.get(), third.get()};
  return detail::make(af_join_many, dim, 3U, pieces);
}
inline array join(int dim, const array &first, const array &second, const array &third,
                  const array &fourth) {
  const af_array pieces[] = {first.get(), second.get(), third.get(), fourth.get()};
  return detail::make(af_join_many, dim, 4U, pieces);
}

// `a` where `cond` is true, and `b` elsewhere. A number takes the type of the other.
inline array select(const array &cond, const array &a, const array &b) {
  return detail::make(af_select, cond.get(), a.get(), b.get());
}
inline array select(const array &cond, const array &a, const detail::number &b) {
  if (b.is_complex()) return select(cond, a, array(b.filling(dim4(1), a.type())));
  if (!b.is_integer()) return detail::make(af_select_scalar_r, cond.get(), a.get(), b.value.real);
  if (b.type == u64) return detail::make(af_select_scalar_r_ulong, cond.get(), a.get(), b.bits());
  return detail::make(af_select_scalar_r_long, cond.get(), a.get(), b.integer);
}
inline array select(const array &cond, const detail::number &a, const array &b) {
  if (a.is_complex()) return select(cond, array(a.filling(dim4(1), b.type())), b);
  if (!a.is_integer()) return detail::make(af_select_scalar_l, cond.get(), a.value.real, b.get());
  if (a.type == u64) return detail::make(af_select_scalar_l_ulong, cond.get(), a.bits(), b.get());
  return detail::make(af_select_scalar_l_long, cond.get(), a.integer, b.get());
}

// Keeps `a` where `cond` is true, and puts `b` elsewhere.
inline void replace(array &a, const array &cond, const array &b) {
  detail::check(af_replace(a.get(), cond.get(), b.get()));
}
inline void replace(array &a, const array &cond, const detail::number &b) {
  if (b.is_complex()) return replace(a, cond, array(b.filling(dim4(1), a.type())));
  if (!b.is_integer()) return detail::check(af_replace_scalar(a.get(), cond.get(), b.value.real));
  if (b.type == u64) return detail::check(af_replace_scalar_ulong(a.get(), cond.get(), b.bits()));
  detail::check(af_replace_scalar_long(a.get(), cond.get(), b.integer));
}

}  // namespace af
#endif

#endif
