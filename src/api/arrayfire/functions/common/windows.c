#include "api/arrayfire/functions/common/windows.h"

bl_af_window bl_af_centred_window(int rank, bl_tensor size) {
  bl_af_window window = {.rank = rank, .size = size};
  for (int dim = 0; dim < rank; dim++) {
    window.before[dim] = bl_af_dim(&size, dim) / 2;
    window.after[dim] = (bl_af_dim(&size, dim) - 1) / 2;
  }
  return window;
}

static int64_t bordered_length(const bl_tensor *x, const bl_af_window *window, int dim) {
  return window->before[dim] + bl_af_dim(x, dim) + window->after[dim];
}

bl_tensor bl_af_bordered(bl_af_call *call, bl_tensor x, bl_dtype dtype, const bl_af_window *window,
                         bl_tensor filler) {
  bl_tensor shape = x;
  for (int dim = 0; dim < window->rank; dim++) {
    shape = bl_af_resized(shape, dim, bordered_length(&x, window, dim));
  }
  const bl_tensor all = bl_af_filled(call, dtype, shape, filler);
  bl_tensor inside = all;
  for (int dim = 0; dim < window->rank; dim++) {
    inside = bl_af_along(inside, dim, window->before[dim], bl_af_dim(&x, dim));
  }
  bl_af_put(call, inside, x);
  return all;
}

bl_tensor bl_af_extended(bl_af_call *call, bl_tensor x, const bl_af_window *window, bool mirrors) {
  for (int dim = 0; dim < window->rank; dim++) {
    const int64_t last = bl_af_dim(&x, dim) - 1;
    bl_tensor places = bl_af_places(dim, bordered_length(&x, window, dim));
    places.offset = -window->before[dim];
    if (mirrors && last > 0) {
      places = OP(REMAINDER, places, bl_integer(2 * last));
      places = OP(MIN, places, OP(SUB, bl_integer(2 * last), places));
    } else {
      places = OP(CLAMP, places, bl_integer(0), bl_integer(last));
    }
    x = bl_af_take(call, x, dim, places);
  }
  return x;
}

bl_tensor bl_af_taps(bl_tensor x, const bl_af_window *window) {
  for (int dim = 0; dim < window->rank; dim++) {
    x = bl_insert_axis(&x, 0, bl_af_dim(&window->size, dim));
    const int axis = x.rank - 1 - dim;
    x.strides[0] = x.strides[axis];
    x.dims[axis] -= x.dims[0] - 1;
  }
  return x;
}

bl_tensor bl_af_without_taps(bl_tensor x) {
  bl_reshape(&x, AF_MAX_DIMS, &x.dims[x.rank - AF_MAX_DIMS], &x);
  return x;
}
