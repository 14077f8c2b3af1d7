#include "api/arrayfire/dims.h"

// In the order of promotion: two types combine in the later.
static const struct {
  af_dtype type;
  bl_dtype dtype;
  const char *name;
} TYPES[] = {
    {b8, BL_BOOL, "b8"},  {s8, BL_I8, "s8"},     {u8, BL_U8, "u8"},    {s16, BL_I16, "s16"},
    {u16, BL_U16, "u16"}, {s32, BL_I32, "s32"},  {u32, BL_U32, "u32"}, {s64, BL_I64, "s64"},
    {u64, BL_U64, "u64"}, {f16, BL_F16, "f16"},  {f32, BL_F32, "f32"}, {f64, BL_F64, "f64"},
    {c32, BL_C64, "c32"}, {c64, BL_C128, "c64"},
};

int bl_af_numdims(const bl_tensor *tensor) {
  if (bl_tensor_count(tensor) == 0) return 0;
  int count = AF_MAX_DIMS;
  while (count > 1 && bl_af_dim(tensor, count - 1) == 1) count--;
  return count;
}

int bl_af_long_dims(const bl_tensor *tensor) {
  int count = 0;
  for (int axis = 0; axis < AF_MAX_DIMS; axis++) count += tensor->dims[axis] != 1;
  return count;
}

bl_shape_text bl_af_format_dims(const bl_tensor *tensor) {
  int64_t dims[AF_MAX_DIMS];
  for (int dim = 0; dim < AF_MAX_DIMS; dim++) dims[dim] = bl_af_dim(tensor, dim);
  return bl_shape_format(AF_MAX_DIMS, dims);
}

bl_tensor bl_af_column(int64_t count) {
  return bl_shape(AF_MAX_DIMS, (const int64_t[]){1, 1, 1, count});
}

int64_t bl_af_product(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

af_err bl_af_check_size(bl_af_call *call, const bl_tensor *shape) {
  int64_t count = 1;
  for (int axis = 0; axis < AF_MAX_DIMS; axis++) {
    count = bl_af_product(count, BL_MAX(shape->dims[axis], 1));
  }
  REQUIRE(AF_ERR_SIZE, count <= BL_MAX_ELEMENTS,
          "an array of dims %s is too large; it may have at most 2^56 elements", DIMS(shape));
  return AF_SUCCESS;
}

af_err bl_af_read_dims(bl_af_call *call, unsigned ndims, const dim_t *dims, bl_tensor *out_shape) {
  REQUIRE(AF_ERR_ARG, ndims <= AF_MAX_DIMS, "ndims is %u; it must be from 0 to 4", ndims);
  if (ndims > 0) REQUIRE_POINTER(dims);
  *out_shape = bl_af_column(0);
  for (unsigned dim = 0; dim < ndims; dim++) {
    REQUIRE(AF_ERR_SIZE, dims[dim] >= 0, "dims[%u] is %lld; it must not be negative", dim,
            dims[dim]);
    out_shape->dims[BL_AF_AXIS(dim)] = dims[dim];
  }
  return bl_af_check_size(call, out_shape);
}

bool bl_af_common_shape(const bl_tensor *a, const bl_tensor *b, bl_tensor *out_shape) {
  bl_tensor shape = bl_shape(AF_MAX_DIMS, a->dims);
  for (int axis = 0; axis < AF_MAX_DIMS; axis++) {
    if (shape.dims[axis] == 1) shape.dims[axis] = b->dims[axis];
  }
  *out_shape = shape;
  return bl_tensor_broadcasts_to(b, &shape);
}

af_err bl_af_read_type(bl_af_call *call, af_dtype type, bl_dtype *out_dtype) {
  for (int i = 0; i < BL_COUNT(TYPES); i++) {
    *out_dtype = TYPES[i].dtype;
    if (TYPES[i].type == type) return AF_SUCCESS;
  }
  return REFUSE(AF_ERR_TYPE, "type is %d; it must be an af_dtype, from 0 to %d", (int)type, s8);
}

af_err bl_af_read_layout(bl_af_call *call, unsigned ndims, const dim_t *dims, af_dtype type,
                         bl_tensor *out_layout) {
  TRY(bl_af_read_dims(call, ndims, dims, out_layout));
  return bl_af_read_type(call, type, &out_layout->dtype);
}

static int place_of(bl_dtype dtype) {
  int place = 0;
  while (place < BL_COUNT(TYPES) - 1 && TYPES[place].dtype != dtype) place++;
  return place;
}

af_dtype bl_af_type(bl_dtype dtype) { return TYPES[place_of(dtype)].type; }

const char *bl_af_type_name(bl_dtype dtype) { return TYPES[place_of(dtype)].name; }

af_err bl_af_check_conversion(bl_af_call *call, const bl_tensor *tensor, bl_dtype dtype) {
  REQUIRE(AF_ERR_TYPE, !bl_dtype_is_complex(tensor->dtype) || bl_dtype_is_complex(dtype),
          "%s has type %s, and would lose its imaginary part as %s", tensor->name,
          bl_af_type_name(tensor->dtype), bl_af_type_name(dtype));
  return AF_SUCCESS;
}

bl_dtype bl_af_promote(bl_dtype a, bl_dtype b) {
  const bl_dtype later = place_of(a) > place_of(b) ? a : b;
  return later == BL_C64 && (a == BL_F64 || b == BL_F64) ? BL_C128 : later;
}
