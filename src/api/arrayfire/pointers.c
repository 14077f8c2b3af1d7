// Arrays as memory: their addresses, locks and layouts.
#include "api/arrayfire/array.h"

// Leaves the array dense, at the start of storage that no other views.
static af_err make_private(bl_af_call *call, af_array in, bl_af_array **out_array) {
  bl_tensor view, own;
  TRY(bl_af_input(call, in, "in", &view));
  TRY(bl_af_find(call, in, "in", out_array));
  if (view.offset != 0 || !bl_af_in_place(call, *out_array, &own)) {
    TRY(bl_af_duplicate(call, &view, &own));
  }
  return bl_af_update(call, &own, *out_array);
}

static af_err wait_for_device(bl_af_call *call) {
  return bl_af_result(call, bl_af_session_wait(call->session));
}

static af_err lock(bl_af_call *call, af_array in, bl_af_array **out_array) {
  TRY(make_private(call, in, out_array));
  TRY(wait_for_device(call));
  return bl_af_result(call, bl_af_storage_lock((*out_array)->storage));
}

af_err af_get_device_ptr(void **ptr, af_array in) {
  BEGIN();
  REQUIRE_POINTER(ptr);
  bl_af_array *array = NULL;
  TRY(bl_af_find_here(call, in, "in", &array));
  const bool is_empty = bl_tensor_count(&array->view) == 0;
  if (!is_empty) TRY(lock(call, in, &array));
  *ptr = is_empty ? NULL : array->storage->address;
  return AF_SUCCESS;
}

static bool is_locked(const bl_af_array *array) {
  return array->storage && array->storage->is_locked;
}

static af_err set_lock(bl_af_call *call, af_array in, bool wanted) {
  bl_af_array *array = NULL;
  TRY(bl_af_find_here(call, in, "in", &array));
  if (is_locked(array) == wanted) return AF_SUCCESS;
  if (wanted) return lock(call, in, &array);
  bl_af_storage_unlock(array->storage);
  return AF_SUCCESS;
}

#define LOCK_SETTER(name, wanted)      \
  af_err name(af_array in) {           \
    BEGIN();                           \
    return set_lock(call, in, wanted); \
  }

LOCK_SETTER(af_lock_array, true)
LOCK_SETTER(af_lock_device_ptr, true)
LOCK_SETTER(af_unlock_array, false)
LOCK_SETTER(af_unlock_device_ptr, false)

BL_AF_GETTER(af_is_locked_array, bool, is_locked(array))
BL_AF_GETTER(af_get_data_ref_count, int,
             array->storage && array->storage->address ? (int)array->storage->users : 0)
BL_AF_GETTER(af_get_allocated_bytes, size_t,
             array->storage && array->storage->address ? array->storage->size : 0)

af_err af_write_array(af_array in, const void *data, size_t bytes, af_source from) {
  BEGIN();
  bl_af_array *array = NULL;
  TRY(bl_af_find_here(call, in, "in", &array));
  REQUIRE(AF_ERR_SIZE, bytes <= bl_af_bytes(&array->view), "bytes is %zu, but the array has %zu",
          bytes, bl_af_bytes(&array->view));
  if (bytes == 0) return AF_SUCCESS;
  REQUIRE_POINTER(data);
  TRY(make_private(call, in, &array));
  TRY(wait_for_device(call));
  return bl_af_copy_in(call, array->storage->address, data, bytes, from == afDevice);
}

// Whether ArrayFire could have such a view: columns lie together, and follow each other in order.
static bool is_ordinary(const bl_tensor *view) {
  int64_t span = 1;
  for (int axis = AF_MAX_DIMS - 1; axis >= 0; axis--) {
    if (view->dims[axis] == 1) continue;
    if (view->strides[axis] < span || (axis == BL_AF_AXIS(0) && view->strides[axis] > 1)) {
      return false;
    }
    span += (view->dims[axis] - 1) * view->strides[axis];
  }
  return view->source == BL_MEMORY;
}

// Programs that ask for a layout expect an ordinary one, so any other is made dense first.
static af_err find_laid_out(bl_af_call *call, af_array in, bl_af_array **out_array) {
  bl_tensor view;
  TRY(bl_af_input(call, in, "in", &view));
  TRY(bl_af_find(call, in, "in", out_array));
  if (!is_ordinary(&view)) TRY(bl_af_duplicate(call, &view, &view));
  return bl_af_update(call, &view, *out_array);
}

af_err af_get_strides(dim_t *s0, dim_t *s1, dim_t *s2, dim_t *s3, af_array in) {
  BEGIN();
  REQUIRE(AF_ERR_ARG, s0 && s1 && s2 && s3, "an output is null; all four must be valid pointers");
  bl_af_array *array = NULL;
  TRY(find_laid_out(call, in, &array));
  dim_t *const strides[] = {s0, s1, s2, s3}, dense = 1;
  for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
    const int64_t length = bl_af_dim(&array->view, dim);
    const int64_t stride = array->view.strides[BL_AF_AXIS(dim)];
    *strides[dim] = dim == 0 ? 1 : length > 1 ? stride : BL_MAX(stride, dense);
    dense = *strides[dim] * length;
  }
  return AF_SUCCESS;
}

#define LAYOUT_GETTER(name, type, value)   \
  af_err name(type *result, af_array in) { \
    BEGIN();                               \
    REQUIRE_POINTER(result);               \
    bl_af_array *array = NULL;             \
    TRY(find_laid_out(call, in, &array));  \
    *result = (value);                     \
    return AF_SUCCESS;                     \
  }

LAYOUT_GETTER(af_get_offset, dim_t, array->view.offset)
LAYOUT_GETTER(af_is_linear, bool, bl_tensor_is_dense(&array->view))
LAYOUT_GETTER(af_is_owner, bool, bl_tensor_is_dense(&array->view) && array->view.offset == 0)

af_err af_get_raw_ptr(void **ptr, af_array in) {
  BEGIN();
  REQUIRE_POINTER(ptr);
  bl_af_array *array = NULL;
  TRY(find_laid_out(call, in, &array));
  TRY(wait_for_device(call));
  *ptr = array->storage->address;
  return AF_SUCCESS;
}

af_err af_create_strided_array(af_array *out, const void *data, dim_t offset, unsigned ndims,
                               const dim_t *dims, const dim_t *strides, af_dtype type,
                               af_source from) {
  BEGIN();
  REQUIRE_POINTER(data);
  REQUIRE_POINTER(strides);
  bl_tensor view;
  TRY(bl_af_read_layout(call, ndims, dims, type, &view));
  REQUIRE(AF_ERR_ARG, offset >= 0 && offset < BL_MAX_ELEMENTS && ndims > 0 && strides[0] == 1,
          "offset must be from 0 to 2^56, ndims must be positive, and strides[0] must be 1");
  int64_t end = offset + 1;
  for (unsigned dim = 0; dim < ndims; dim++) {
    REQUIRE(AF_ERR_ARG, strides[dim] > 0, "strides[%u] is %lld; it must be positive", dim,
            strides[dim]);
    end += BL_MIN(bl_af_product(strides[dim], BL_MAX(dims[dim] - 1, 0)), BL_MAX_ELEMENTS);
    view.strides[BL_AF_AXIS(dim)] = strides[dim];
  }
  const bl_tensor all = bl_af_column(bl_tensor_count(&view) > 0 ? end : 0);
  bl_af_array *array = NULL;
  TRY(bl_af_upload(call, data, from == afDevice, view.dtype, &all, out));
  TRY(bl_af_find(call, *out, "out", &array));
  view.name = array->view.name;
  view.source = BL_MEMORY;
  view.offset = offset;
  array->view = view;
  return AF_SUCCESS;
}
