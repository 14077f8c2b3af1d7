// What an array is, and what it holds.
#include "api/arrayfire/array.h"

#define VIEW (&array->view)
#define DTYPE (array->view.dtype)
#define IS_VECTOR (bl_af_long_dims(VIEW) == 1 && bl_tensor_count(VIEW) > 0)

BL_AF_GETTER(af_get_numdims, unsigned, bl_af_numdims(VIEW))
BL_AF_GETTER(af_get_elements, dim_t, bl_tensor_count(VIEW))
BL_AF_GETTER(af_is_empty, bool, bl_tensor_count(VIEW) == 0)
BL_AF_GETTER(af_is_scalar, bool, bl_tensor_count(VIEW) == 1)
BL_AF_GETTER(af_is_vector, bool, IS_VECTOR)
BL_AF_GETTER(af_is_column, bool, IS_VECTOR && (bl_af_dim(VIEW, 0) > 1))
BL_AF_GETTER(af_is_row, bool, IS_VECTOR && (bl_af_dim(VIEW, 1) > 1))
BL_AF_GETTER(af_is_sparse, bool, false)

BL_AF_GETTER(af_get_type, af_dtype, bl_af_type(DTYPE))
BL_AF_GETTER(af_is_bool, bool, DTYPE == BL_BOOL)
BL_AF_GETTER(af_is_integer, bool, bl_dtype_category(DTYPE) == BL_CATEGORY_INTEGER)
BL_AF_GETTER(af_is_floating, bool, bl_dtype_category(DTYPE) >= BL_CATEGORY_FLOAT)
BL_AF_GETTER(af_is_realfloating, bool, bl_dtype_is_float(DTYPE))
BL_AF_GETTER(af_is_complex, bool, bl_dtype_is_complex(DTYPE))
BL_AF_GETTER(af_is_real, bool, !bl_dtype_is_complex(DTYPE))
BL_AF_GETTER(af_is_half, bool, DTYPE == BL_F16)
BL_AF_GETTER(af_is_single, bool, DTYPE == BL_F32 || DTYPE == BL_C64)
BL_AF_GETTER(af_is_double, bool, DTYPE == BL_F64 || DTYPE == BL_C128)

af_err af_get_dims(dim_t *d0, dim_t *d1, dim_t *d2, dim_t *d3, af_array in) {
  BEGIN();
  REQUIRE(AF_ERR_ARG, d0 && d1 && d2 && d3, "an output is null; all four must be valid pointers");
  bl_af_array *array = NULL;
  TRY(bl_af_find(call, in, "in", &array));
  dim_t *const dims[] = {d0, d1, d2, d3};
  for (int dim = 0; dim < AF_MAX_DIMS; dim++) *dims[dim] = bl_af_dim(&array->view, dim);
  return AF_SUCCESS;
}

af_err af_get_size_of(size_t *result, af_dtype type) {
  BEGIN();
  REQUIRE_POINTER(result);
  bl_dtype dtype = BL_BOOL;
  TRY(bl_af_read_type(call, type, &dtype));
  *result = bl_dtype_size(dtype);
  return AF_SUCCESS;
}

af_err af_get_data_ptr(void *data, af_array in) {
  BEGIN();
  bl_tensor source;
  TRY(bl_af_input(call, in, "in", &source));
  if (bl_tensor_count(&source) > 0) REQUIRE_POINTER(data);
  return bl_af_download(call, &source, data);
}

af_err af_get_scalar(void *first, af_array in) {
  BEGIN();
  REQUIRE_POINTER(first);
  bl_tensor source;
  TRY(bl_af_input(call, in, "in", &source));
  REQUIRE(AF_ERR_SIZE, bl_tensor_count(&source) > 0, "in has dims %s, so it has no first element",
          DIMS(&source));
  source = bl_collapse(&source, bl_all_axes(&source));
  return bl_af_download(call, &source, first);
}

#define SPARSE_GETTER(name, type)                                                   \
  af_err name(__attribute__((unused)) type *out, af_array in) {                     \
    BEGIN();                                                                        \
    bl_af_array *array = NULL;                                                      \
    TRY(bl_af_find(call, in, "in", &array));                                        \
    return REFUSE(AF_ERR_NOT_SUPPORTED, "in is dense; Belay has no sparse arrays"); \
  }

SPARSE_GETTER(af_sparse_get_values, af_array)
SPARSE_GETTER(af_sparse_get_row_idx, af_array)
SPARSE_GETTER(af_sparse_get_col_idx, af_array)
SPARSE_GETTER(af_sparse_get_nnz, dim_t)
SPARSE_GETTER(af_sparse_get_storage, af_storage)
