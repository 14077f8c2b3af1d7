// ArrayFire's dimensions and element types, and the engine's.
#ifndef BELAY_API_ARRAYFIRE_DIMS_H
#define BELAY_API_ARRAYFIRE_DIMS_H

#include "api/arrayfire/call.h"

static inline int64_t bl_af_dim(const bl_tensor *tensor, int dim) {
  return tensor->dims[BL_AF_AXIS(dim)];
}

// The dimensions up to the last that is not 1, but at least one; or 0 if there are no elements.
int bl_af_numdims(const bl_tensor *tensor);

// How many dimensions are not 1.
int bl_af_long_dims(const bl_tensor *tensor);

// Text such as "[4, 2, 1, 1]", in ArrayFire's order.
bl_shape_text bl_af_format_dims(const bl_tensor *tensor);
#define DIMS(tensor) (bl_af_format_dims(tensor).text)

static inline size_t bl_af_bytes(const bl_tensor *tensor) {
  return (size_t)bl_tensor_count(tensor) * bl_dtype_size(tensor->dtype);
}

// A column of `count` elements.
bl_tensor bl_af_column(int64_t count);

// Refuses a shape whose bytes could not be counted. Use bl_af_product to compute its dims.
af_err bl_af_check_size(bl_af_call *call, const bl_tensor *shape);

// a b, or INT64_MAX if that overflows. Neither is negative.
int64_t bl_af_product(int64_t a, int64_t b);

// With `ndims` 0, the shape of an empty array.
af_err bl_af_read_dims(bl_af_call *call, unsigned ndims, const dim_t *dims, bl_tensor *out_shape);

// The shape that both have once their axes of length 1 are stretched. False if there is none.
bool bl_af_common_shape(const bl_tensor *a, const bl_tensor *b, bl_tensor *out_shape);

af_err bl_af_read_type(bl_af_call *call, af_dtype type, bl_dtype *out_dtype);

// Gives a tensor that has only dims and a type.
af_err bl_af_read_layout(bl_af_call *call, unsigned ndims, const dim_t *dims, af_dtype type,
                         bl_tensor *out_layout);

af_dtype bl_af_type(bl_dtype dtype);
const char *bl_af_type_name(bl_dtype dtype);

// Refuses to turn a complex array into a real one.
af_err bl_af_check_conversion(bl_af_call *call, const bl_tensor *tensor, bl_dtype dtype);

// The type in which two arrays combine. Unlike the engine's rule, it never widens an integer.
bl_dtype bl_af_promote(bl_dtype a, bl_dtype b);

#endif
