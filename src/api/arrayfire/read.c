// What an array is, and what it holds.
#include <stdio.h>
#include <stdlib.h>

#include "api/arrayfire/array.h"

// Defines a function that stores `value`, an expression of the array's `view`.
#define GETTER(name, type, value)                                 \
  af_err name(type *result, af_array in) {                        \
    BEGIN();                                                      \
    REQUIRE_POINTER(result);                                      \
    bl_af_array *array = NULL;                                    \
    TRY(bl_af_find(call, in, "in", &array));                      \
    __attribute__((unused)) const bl_tensor *view = &array->view; \
    *result = (value);                                            \
    return AF_SUCCESS;                                            \
  }

GETTER(af_get_numdims, unsigned, bl_af_numdims(view))
GETTER(af_get_elements, dim_t, bl_tensor_count(view))
GETTER(af_get_type, af_dtype, bl_af_type(view->dtype))
GETTER(af_is_bool, bool, view->dtype == BL_BOOL)
GETTER(af_is_integer, bool, bl_dtype_category(view->dtype) == BL_CATEGORY_INTEGER)
GETTER(af_is_sparse, bool, false)
GETTER(af_is_vector, bool, bl_af_long_dims(view) == 1 && bl_tensor_count(view) > 0)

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

static void print_element(const bl_tensor *value, int precision) {
  const int width = precision + 6;
  if (bl_dtype_is_complex(value->dtype)) {
    printf("%*s(%.*f,%.*f) ", 4, "", precision, value->real, precision, value->imaginary);
  } else if (bl_dtype_is_float(value->dtype)) {
    printf("%*.*f ", width, precision, value->real);
  } else if (value->dtype == BL_U64) {
    printf("%*" PRIu64 " ", width, (uint64_t)value->integer);
  } else {
    printf("%*" PRId64 " ", width, value->integer);
  }
}

// `rows` is the array with each matrix transposed, and `data` holds its elements.
static void print_rows(const bl_tensor *rows, const char *data, int precision) {
  const int64_t width = bl_af_dim(rows, 0), matrix = width * bl_af_dim(rows, 1);
  for (int64_t done = 1; done <= bl_tensor_count(rows); done++) {
    const bl_tensor value = bl_constant_load("an element", rows->dtype, data);
    data += bl_dtype_size(rows->dtype);
    print_element(&value, precision);
    if (done % width == 0) putchar('\n');
    if (done % matrix == 0) putchar('\n');
  }
}

af_err af_print_array_gen(const char *title, af_array in, int precision) {
  enum { MOST_DIGITS = 1074 };  // that a double can have after the point
  BEGIN();
  REQUIRE_POINTER(title);
  REQUIRE(AF_ERR_ARG, precision >= 0 && precision <= MOST_DIGITS,
          "precision is %d; it must be from 0 to %d", precision, MOST_DIGITS);
  bl_tensor source;
  TRY(bl_af_input(call, in, "in", &source));
  source = bl_af_numbers(&source);
  const bl_tensor rows = bl_swap_axes(&source, BL_AF_AXIS(0), BL_AF_AXIS(1));
  const int64_t count = bl_tensor_count(&rows);
  char *data = malloc(BL_MAX(count, 1) * bl_dtype_size(rows.dtype));
  REQUIRE(AF_ERR_NO_MEM, data, "no host memory to print an array of dims %s", DIMS(&source));
  const af_err error = bl_af_download(call, &rows, data);
  if (error == AF_SUCCESS) {
    printf("%s\n[%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "]\n%s", title,
           bl_af_dim(&source, 0), bl_af_dim(&source, 1), bl_af_dim(&source, 2),
           bl_af_dim(&source, 3), count == 0 ? "<empty>\n" : "");
    print_rows(&rows, data, precision);
  }
  free(data);
  return error;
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
