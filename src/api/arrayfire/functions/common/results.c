#include "api/arrayfire/functions/common/results.h"

#include <stdio.h>

enum { MOST_RESULTS = 3 };

af_err bl_af_check_type(bl_af_call *call, af_err code, const bl_tensor *x, unsigned types) {
  if (types >> x->dtype & 1) return AF_SUCCESS;
  char allowed[5 * BL_DTYPE_COUNT + 1] = "";
  for (int dtype = 0, length = 0; dtype < BL_DTYPE_COUNT; dtype++) {
    if (!(types >> dtype & 1)) continue;
    length += snprintf(allowed + length, sizeof allowed - length, "%s%s", length ? ", " : "",
                       bl_af_type_name((bl_dtype)dtype));
  }
  return REFUSE(code, "%s has type %s; it must be %s%s", x->name, bl_af_type_name(x->dtype),
                types & (types - 1) ? "one of " : "", allowed);
}

af_err bl_af_check_same_type(bl_af_call *call, af_err code, const bl_tensor *a,
                             const bl_tensor *b) {
  REQUIRE(code, a->dtype == b->dtype, "%s has type %s and %s has type %s; they must be the same",
          a->name, bl_af_type_name(a->dtype), b->name, bl_af_type_name(b->dtype));
  return AF_SUCCESS;
}

af_err bl_af_check_same_dims(bl_af_call *call, af_err code, const bl_tensor *a,
                             const bl_tensor *b) {
  REQUIRE(code, bl_tensor_same_shape(a, b),
          "%s has dims %s and %s has dims %s; they must be the same", a->name, DIMS(a), b->name,
          DIMS(b));
  return AF_SUCCESS;
}

af_err bl_af_check_numdims(bl_af_call *call, af_err code, const bl_tensor *x, int least, int most) {
  const int count = bl_af_numdims(x);
  REQUIRE(code, count > 0 || least == 0, "%s is empty; it must have elements", x->name);
  REQUIRE(code, count >= least && count <= most, "%s has dims %s; it must have at %s %d dimensions",
          x->name, DIMS(x), count < least ? "least" : "most", count < least ? least : most);
  return AF_SUCCESS;
}

af_err bl_af_read(bl_af_call *call, af_array handle, const char *name, unsigned types,
                  bl_tensor *out_tensor) {
  TRY(bl_af_input(call, handle, name, out_tensor));
  TRY(bl_af_check_type(call, AF_ERR_TYPE, out_tensor, types));
  *out_tensor = bl_af_stored(call, out_tensor);
  return bl_af_result(call, call->plan->status);
}

af_err bl_af_from_host(bl_af_call *call, const void *data, bl_dtype dtype, bl_tensor shape,
                       bl_tensor *out_tensor) {
  af_array handle = NULL;
  TRY(bl_af_upload(call, data, false, dtype, &shape, &handle));
  const af_err error = bl_af_input(call, handle, "the host's data", out_tensor);
  TRY(bl_af_release(call, handle));
  return error;
}

static bl_af_storage *storage_of(const bl_af_call *call, const bl_tensor *x) {
  return x->source == BL_MEMORY ? (bl_af_storage *)bl_plan_buffers(call->plan)[x->buffer].owner
                                : NULL;
}

// Moves `x` to an output, unless it is a view of an array already.
static af_err store(bl_af_call *call, bl_tensor *x, bl_dtype dtype) {
  if (dtype == BL_BOOL) {
    *x = AS(BL_I8, *x);
    x->dtype = BL_BOOL;
  }
  TRY_STATUS(call->plan->status);
  if (x->dtype == dtype && storage_of(call, x)) return AF_SUCCESS;
  const bl_tensor source = *x;
  TRY(bl_af_output(call, dtype, &source, x));
  bl_af_put(call, *x, source);
  return AF_SUCCESS;
}

void bl_af_drop(bl_af_kept *kept) { bl_af_storage_release(kept->storage); }

af_err bl_af_keep(bl_af_call *call, bl_tensor x, bl_dtype dtype, bl_af_kept *kept) {
  TRY(store(call, &x, dtype));
  bl_af_drop(kept);
  *kept = (bl_af_kept){(bl_af_storage *)bl_plan_buffers(call->plan)[x.buffer].owner, x};
  kept->storage->users++;
  return AF_SUCCESS;
}

af_err bl_af_recall(bl_af_call *call, const bl_af_kept *kept, bl_tensor *out_tensor) {
  TRY(bl_af_open_plan(call));
  *out_tensor = kept->view;
  out_tensor->buffer = bl_af_add_buffer(call, kept->storage, kept->view.name, BL_INPUT);
  return bl_af_result(call, call->plan->status);
}

af_err bl_af_deliver(bl_af_call *call, bl_tensor x, bl_dtype dtype, af_array *out) {
  REQUIRE_POINTER(out);
  TRY(store(call, &x, dtype));
  return bl_af_give(call, &x, out);
}

af_err bl_af_deliver_empty(bl_af_call *call, bl_dtype dtype, af_array *out) {
  return bl_af_deliver(call, bl_af_column(0), dtype, out);
}

static af_err give_all(bl_af_call *call, int count, const bl_af_delivery results[],
                       bl_af_kept kept[], af_array handles[]) {
  for (int i = 0; i < count; i++) {
    REQUIRE(AF_ERR_ARG, results[i].out, "output %d is null; it must be a valid pointer", i + 1);
    TRY(bl_af_keep(call, results[i].x, results[i].dtype, &kept[i]));
  }
  TRY(bl_af_launch(call));
  for (int i = 0; i < count; i++) {
    bl_tensor x;
    TRY(bl_af_recall(call, &kept[i], &x));
    TRY(bl_af_give(call, &x, &handles[i]));
  }
  return AF_SUCCESS;
}

af_err bl_af_deliver_all(bl_af_call *call, int count, const bl_af_delivery results[]) {
  bl_af_kept kept[MOST_RESULTS] = {0};
  af_array handles[MOST_RESULTS] = {0};
  const af_err error = give_all(call, count, results, kept, handles);
  for (int i = 0; i < count; i++) {
    bl_af_drop(&kept[i]);
    if (error == AF_SUCCESS) *results[i].out = handles[i];
    if (error != AF_SUCCESS && handles[i]) (void)bl_af_release(call, handles[i]);
  }
  return error;
}

af_err bl_af_deliver_into(bl_af_call *call, bl_tensor x, bl_dtype dtype, af_array handle) {
  bl_af_array *array = NULL;
  bl_tensor old;
  TRY(bl_af_input(call, handle, "the output", &old));
  TRY(bl_af_find(call, handle, "the output", &array));
  x.name = "the result";
  TRY(bl_af_check_same_dims(call, AF_ERR_SIZE, &old, &x));
  TRY(bl_af_check_type(call, AF_ERR_TYPE, &old, 1U << dtype));
  TRY(store(call, &x, dtype));
  return bl_af_update(call, &x, array);
}

af_err bl_af_deliver_reusing(bl_af_call *call, bl_tensor x, bl_dtype dtype, af_array *out) {
  REQUIRE_POINTER(out);
  return *out ? bl_af_deliver_into(call, x, dtype, *out) : bl_af_deliver(call, x, dtype, out);
}

af_err bl_af_to_host(bl_af_call *call, bl_tensor x, bl_dtype dtype, void *data) {
  TRY(store(call, &x, dtype));
  return bl_af_download(call, &x, data);
}

af_err bl_af_deliver_number(bl_af_call *call, bl_tensor x, double *real, double *imag) {
  REQUIRE_POINTER(real);
  double bytes[2] = {0, 0};
  TRY(bl_af_to_host(call, x, x.dtype, bytes));
  const bl_tensor value = bl_constant_load("the result", x.dtype, bytes);
  *real = bl_constant_value(&value);
  if (imag) *imag = bl_dtype_is_complex(value.dtype) ? value.imaginary : 0;
  return AF_SUCCESS;
}
