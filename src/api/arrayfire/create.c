// Making, sharing and releasing arrays.
#include "api/arrayfire/array.h"
#include "api/arrayfire/shape.h"

static af_err create_copy(bl_af_call *call, af_array *out, const void *data, bool from_device,
                          unsigned ndims, const dim_t *dims, af_dtype type) {
  bl_tensor layout;
  TRY(bl_af_read_layout(call, ndims, dims, type, &layout));
  if (bl_tensor_count(&layout) > 0) REQUIRE_POINTER(data);
  return bl_af_upload(call, data, from_device, layout.dtype, &layout, out);
}

af_err af_create_array(af_array *out, const void *data, unsigned ndims, const dim_t *dims,
                       af_dtype type) {
  BEGIN();
  return create_copy(call, out, data, false, ndims, dims, type);
}

af_err af_device_array(af_array *out, void *data, unsigned ndims, const dim_t *dims,
                       af_dtype type) {
  BEGIN();
  TRY(bl_af_enter(call));
  bl_af_array array = {.session = call->session, .storage = bl_af_locked_at(call->session, data)};
  if (!array.storage) return create_copy(call, out, data, true, ndims, dims, type);
  bl_tensor layout;
  TRY(bl_af_read_layout(call, ndims, dims, type, &layout));
  TRY(bl_af_lay_out(call, layout.dtype, &layout, &array.view));
  REQUIRE(AF_ERR_SIZE, bl_af_bytes(&layout) <= array.storage->size,
          "an array of dims %s needs %zu bytes, but data has %zu", DIMS(&layout),
          bl_af_bytes(&layout), array.storage->size);
  return bl_af_publish(call, &array, out);
}

static af_err create_uniform(bl_af_call *call, af_array *out, bl_tensor value, unsigned ndims,
                             const dim_t *dims, af_dtype type) {
  bl_tensor layout;
  TRY(bl_af_read_layout(call, ndims, dims, type, &layout));
  return bl_af_give_uniform(call, &value, layout.dtype, &layout, out);
}

// Zeros cost nothing until they are written to.
af_err af_create_handle(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type) {
  BEGIN();
  return create_uniform(call, out, bl_integer(0), ndims, dims, type);
}

af_err af_constant(af_array *out, double value, unsigned ndims, const dim_t *dims, af_dtype type) {
  BEGIN();
  return create_uniform(call, out, bl_real(value), ndims, dims, type);
}

af_err af_constant_complex(af_array *out, double real, double imag, unsigned ndims,
                           const dim_t *dims, af_dtype type) {
  BEGIN();
  REQUIRE(AF_ERR_TYPE, type == c32 || type == c64, "type is %d; it must be c32 or c64", (int)type);
  const bl_tensor value = bl_constant_load("a constant", BL_C128, (const double[]){real, imag});
  return create_uniform(call, out, value, ndims, dims, type);
}

af_err af_constant_long(af_array *out, intl value, unsigned ndims, const dim_t *dims) {
  BEGIN();
  return create_uniform(call, out, bl_integer(value), ndims, dims, s64);
}

af_err af_constant_ulong(af_array *out, uintl value, unsigned ndims, const dim_t *dims) {
  BEGIN();
  return create_uniform(call, out, bl_integer((int64_t)value), ndims, dims, u64);
}

af_err af_range(af_array *out, unsigned ndims, const dim_t *dims, int seq_dim, af_dtype type) {
  BEGIN();
  if (seq_dim == -1) seq_dim = 0;
  REQUIRE_DIM(seq_dim);
  bl_tensor layout, result;
  TRY(bl_af_read_layout(call, ndims, dims, type, &layout));

  // One line of numbers serves the whole array.
  const int axis = BL_AF_AXIS(seq_dim);
  const bl_tensor line = bl_collapse(&layout, ~(1U << axis)), positions = bl_positions(&line, axis);
  TRY(bl_af_output(call, layout.dtype, &line, &result));
  bl_copy(call->plan, &result, &positions);
  result = bl_broadcast(&result, &layout);
  return bl_af_give(call, &result, out);
}

af_err af_iota(af_array *out, unsigned ndims, const dim_t *dims, unsigned tile_ndims,
               const dim_t *tile_dims, af_dtype type) {
  BEGIN();
  bl_tensor layout, repeats = bl_af_column(1), numbers, result;
  TRY(bl_af_read_layout(call, ndims, dims, type, &layout));
  if (tile_ndims > 0) TRY(bl_af_read_dims(call, tile_ndims, tile_dims, &repeats));
  bl_tensor positions = bl_shape(AF_MAX_DIMS, layout.dims);
  bl_tensor_make_dense(&positions);
  TRY(bl_af_output(call, layout.dtype, &layout, &numbers));
  bl_copy(call->plan, &numbers, &positions);
  TRY(bl_af_tiled(call, &numbers, &repeats, &result));
  return bl_af_give(call, &result, out);
}

af_err af_copy_array(af_array *out, af_array in) {
  BEGIN();
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  TRY(bl_af_duplicate(call, &source, &result));
  return bl_af_give(call, &result, out);
}

af_err af_retain_array(af_array *out, af_array in) {
  BEGIN();
  return bl_af_retain(call, in, out);
}

af_err af_release_array(af_array in) {
  BEGIN();
  return in ? bl_af_release(call, in) : AF_SUCCESS;
}
