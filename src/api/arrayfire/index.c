// Reading and assigning through indices. A sequence is a view; an array is a gather or a scatter.
#include <math.h>
#include <stdlib.h>

#include "api/arrayfire/shape.h"

// What a list of indices picks from an array.
typedef struct {
  bl_tensor view;                // the array, cut by the sequences
  bl_tensor shape;               // of the elements picked
  bl_axes listed;                // the axes that an array indexes
  bl_tensor lists[AF_MAX_DIMS];  // for each of those, integers of rank 1
  bl_axes batched;
} selection;

static af_err apply_sequence(bl_af_call *call, af_seq seq, int dim, bl_tensor *view) {
#define SEQUENCE "the sequence from %.15g to %.15g by %.15g "
  const int axis = BL_AF_AXIS(dim);
  const int64_t length = view->dims[axis];
  if (seq.begin == af_span.begin && seq.end == af_span.end && seq.step == af_span.step) {
    return AF_SUCCESS;
  }
  const double begin = trunc(seq.begin < 0 ? seq.begin + length : seq.begin);
  const double end = trunc(seq.end < 0 ? seq.end + length : seq.end);
  const double step = seq.step == 0 && begin == end ? 1 : seq.step;
  if (length == 0 && begin == 0 && end == -1) return AF_SUCCESS;
  REQUIRE(AF_ERR_ARG, isfinite(step) && step == trunc(step) && step != 0,
          SEQUENCE "needs a whole step other than 0", seq.begin, seq.end, seq.step);
  const double steps = floor((end - begin) / step), last = begin + steps * step;
  REQUIRE(AF_ERR_ARG, begin >= 0 && end >= 0 && steps >= 0,
          SEQUENCE "names no elements of dimension %d, which has %" PRId64, seq.begin, seq.end,
          seq.step, dim, length);
  REQUIRE(AF_ERR_SIZE, begin < length && last < length,
          SEQUENCE "passes the end of dimension %d, which has %" PRId64 " elements", seq.begin,
          seq.end, seq.step, dim, length);
  *view = bl_slice(view, axis, (int64_t)begin, (int64_t)steps + 1, steps > 0 ? (int64_t)step : 1);
  return AF_SUCCESS;
#undef SEQUENCE
}

static af_err read_list(bl_af_call *call, af_array handle, bl_tensor *out_list) {
  bl_tensor list;
  TRY(bl_af_input(call, handle, "indices", &list));
  REQUIRE(AF_ERR_ARG, list.dtype != BL_BOOL && !bl_dtype_is_complex(list.dtype),
          "indices has type %s; it must hold real numbers, as af_where gives for a mask",
          bl_af_type_name(list.dtype));
  list = bl_af_stored(call, &list);
  if (list.dtype != BL_I32) list = bl_converted(call->plan, &list, BL_I64);
  const int64_t count = bl_tensor_count(&list);
  *out_list = bl_reshaped(call->plan, &list, 1, &count);
  return AF_SUCCESS;
}

static af_err read_selection(bl_af_call *call, const bl_tensor *tensor, dim_t ndims,
                             const af_index_t *indices, selection *out) {
  REQUIRE(AF_ERR_ARG, ndims >= 1 && ndims <= AF_MAX_DIMS, "ndims is %lld; it must be from 1 to 4",
          ndims);
  REQUIRE_POINTER(indices);
  *out = (selection){.view = *tensor};
  if (ndims == 1) TRY(bl_af_flattened(call, tensor, &out->view));
  out->shape = out->view;
  for (int dim = 0; dim < ndims; dim++) {
    const int axis = BL_AF_AXIS(dim);
    if (indices[dim].isBatch) out->batched |= 1U << axis;
    if (indices[dim].isSeq) {
      TRY(apply_sequence(call, indices[dim].idx.seq, dim, &out->view));
      out->shape.dims[axis] = out->view.dims[axis];
    } else {
      TRY(read_list(call, indices[dim].idx.arr, &out->lists[axis]));
      out->shape.dims[axis] = out->lists[axis].dims[0];
      out->listed |= 1U << axis;
    }
  }
  return bl_af_check_size(call, &out->shape);
}

// `tensor` with as many slices along `axis` as the selection lists.
static bl_tensor picked_along(const selection *picked, int axis, const bl_tensor *tensor) {
  bl_tensor shape = *tensor;
  shape.dims[axis] = picked->shape.dims[axis];
  return shape;
}

// The engine's axis for the caller's dimension, which is what a fault should name.
static bl_indexed_axis indexed_dim(const bl_tensor *tensor, int axis) {
  bl_indexed_axis indexed = bl_indexed(tensor, axis, BL_NEGATIVE_FAULTS);
  indexed.axis = BL_AF_AXIS(axis);
  return indexed;
}

static bl_tensor aligned_list(const selection *picked, int axis) {
  bl_tensor list = picked->lists[axis];
  for (int later = axis + 1; later < AF_MAX_DIMS; later++) list = bl_insert_axis(&list, 1, 1);
  return list;
}

static void gather(bl_plan *plan, const selection *picked, int axis, const bl_tensor *out,
                   const bl_tensor *source) {
  const bl_tensor first = bl_collapse(source, 1U << axis), list = aligned_list(picked, axis);
  bl_gather(plan, indexed_dim(source, axis), out, &first, &list);
}

static af_err index_new(bl_af_call *call, af_array *out, af_array in, dim_t ndims,
                        const af_index_t *indices) {
  bl_tensor source;
  selection picked;
  TRY(bl_af_input(call, in, "in", &source));
  TRY(read_selection(call, &source, ndims, indices, &picked));
  bl_tensor result = picked.listed ? bl_af_stored(call, &picked.view) : picked.view;
  for (int axis = 0; axis < AF_MAX_DIMS; axis++) {
    if (!(picked.listed >> axis & 1)) continue;
    const bl_tensor shape = picked_along(&picked, axis, &result);
    source = result;
    source.name = "in";
    TRY(bl_af_output(call, source.dtype, &shape, &result));
    gather(call->plan, &picked, axis, &result, &source);
  }
  return bl_af_give(call, &result, out);
}

// Writes `value` to the slices of `target` that the lists of the axes `listed` name. With several
// lists, the first one's slices are taken out, changed and put back.
static void scatter(bl_plan *plan, const selection *picked, bl_axes listed, const bl_tensor *target,
                    const bl_tensor *value) {
  if (!listed) {
    bl_copy(plan, target, value);
    return;
  }
  const int axis = __builtin_ctz(listed);
  const bl_axes others = listed & (listed - 1);
  const bl_tensor shape = picked_along(picked, axis, target);
  bl_tensor slices = *value;
  if (others) {
    slices = bl_plan_temporary(plan, target->dtype, &shape);
    slices.name = target->name;
    gather(plan, picked, axis, &slices, target);
    scatter(plan, picked, others, &slices, value);
  } else if (value->source == BL_CONSTANT) {
    slices = bl_constant_cast(value, target->dtype);
  } else {
    slices = bl_converted(plan, value, target->dtype);
  }
  const bl_tensor first = bl_collapse(target, 1U << axis), list = aligned_list(picked, axis);
  const bl_tensor places = bl_broadcast(&list, &shape);
  bl_scatter(plan, BL_REPLACE, indexed_dim(target, axis), &first, &slices, &places);
}

// A value has the selection's dims, or one element. A vector may lie along any dimension.
static af_err fit_value(bl_af_call *call, const selection *picked, bl_tensor *value) {
  const bl_tensor *shape = &picked->shape, one_pass = bl_collapse(shape, picked->batched);
  const int64_t count = bl_tensor_count(value);
  if (count == 1 || bl_tensor_same_shape(value, shape) || bl_tensor_same_shape(value, &one_pass)) {
    return AF_SUCCESS;
  }
  const bool are_vectors = bl_af_long_dims(value) == 1 && bl_af_long_dims(shape) == 1;
  REQUIRE(AF_ERR_SIZE, count == bl_tensor_count(shape) && (are_vectors || count == 0),
          "rhs has dims %s, but the indices pick %s", DIMS(value), DIMS(shape));
  bl_reshape(value, AF_MAX_DIMS, shape->dims, value);
  return AF_SUCCESS;
}

// In `a(i) = a(j)` the value is all that shares the storage of `a`, and is cheaper to copy.
static af_err separate(bl_af_call *call, const bl_af_array *array, af_array rhs) {
  bl_af_array *value = NULL;
  TRY(bl_af_find(call, rhs, "rhs", &value));
  if (!array->storage || value->storage != array->storage || array->storage->users != 2 ||
      bl_tensor_count(&value->view) >= bl_tensor_count(&array->view) / 2) {
    return AF_SUCCESS;
  }
  bl_tensor shared, own;
  TRY(bl_af_input(call, rhs, "rhs", &shared));
  TRY(bl_af_duplicate(call, &shared, &own));
  return bl_af_update(call, &own, value);
}

static af_err assign(bl_af_call *call, af_array *out, af_array lhs, dim_t ndims,
                     const af_index_t *indices, af_array rhs) {
  REQUIRE_POINTER(out);
  const bool changes_lhs = *out == lhs;
  bl_af_array *array = NULL;
  TRY(bl_af_find(call, lhs, "lhs", &array));
  if (changes_lhs) TRY(separate(call, array, rhs));

  bl_tensor old, value, result;
  TRY(bl_af_input(call, lhs, "lhs", &old));
  TRY(bl_af_input(call, rhs, "rhs", &value));
  TRY(bl_af_check_conversion(call, &value, old.dtype));
  if (!changes_lhs || !bl_af_in_place(call, array, &result)) {
    TRY(bl_af_duplicate(call, &old, &result));
  }
  result.name = "lhs";

  selection picked;
  TRY(read_selection(call, &result, ndims, indices, &picked));
  TRY(fit_value(call, &picked, &value));
  value = bl_af_operand(&value);
  if (value.dtype != result.dtype) value = bl_af_numbers(&value);
  if (bl_tensor_count(&picked.shape) > 0) {
    scatter(call->plan, &picked, picked.listed, &picked.view, &value);
  }
  return changes_lhs ? bl_af_update(call, &result, array) : bl_af_give(call, &result, out);
}

// Returns `scratch`, or NULL for NULL. Leaves a bad `ndims` for read_selection to refuse.
static const af_index_t *as_indices(unsigned ndims, const af_seq *sequences,
                                    af_index_t scratch[AF_MAX_DIMS]) {
  for (unsigned dim = 0; dim < AF_MAX_DIMS; dim++) {
    const bool is_given = sequences && dim < ndims && ndims <= AF_MAX_DIMS;
    scratch[dim] = (af_index_t){.idx.seq = is_given ? sequences[dim] : af_span, .isSeq = true};
  }
  return sequences ? scratch : NULL;
}

af_seq af_make_seq(double begin, double end, double step) { return (af_seq){begin, end, step}; }

af_err af_index(af_array *out, af_array in, unsigned ndims, const af_seq *indices) {
  BEGIN();
  af_index_t scratch[AF_MAX_DIMS];
  return index_new(call, out, in, ndims, as_indices(ndims, indices, scratch));
}

af_err af_index_gen(af_array *out, af_array in, dim_t ndims, const af_index_t *indices) {
  BEGIN();
  return index_new(call, out, in, ndims, indices);
}

af_err af_lookup(af_array *out, af_array in, af_array indices, unsigned dim) {
  BEGIN();
  REQUIRE_DIM(dim);
  bl_af_array *list = NULL;
  TRY(bl_af_find(call, indices, "indices", &list));
  REQUIRE(AF_ERR_ARG, bl_af_long_dims(&list->view) <= 1, "indices has dims %s; it must be a vector",
          DIMS(&list->view));
  af_index_t all[AF_MAX_DIMS];
  as_indices(0, NULL, all);
  all[dim] = (af_index_t){.idx.arr = indices};
  return index_new(call, out, in, AF_MAX_DIMS, all);
}

af_err af_assign_seq(af_array *out, af_array lhs, unsigned ndims, const af_seq *indices,
                     af_array rhs) {
  BEGIN();
  af_index_t scratch[AF_MAX_DIMS];
  return assign(call, out, lhs, ndims, as_indices(ndims, indices, scratch), rhs);
}

af_err af_assign_gen(af_array *out, af_array lhs, dim_t ndims, const af_index_t *indices,
                     af_array rhs) {
  BEGIN();
  return assign(call, out, lhs, ndims, indices, rhs);
}

af_err af_create_indexers(af_index_t **indices) {
  BEGIN();
  REQUIRE_POINTER(indices);
  af_index_t *made = malloc(AF_MAX_DIMS * sizeof *made);
  REQUIRE(AF_ERR_NO_MEM, made, "no host memory for the indices");
  as_indices(0, NULL, made);
  *indices = made;
  return AF_SUCCESS;
}

af_err af_release_indexers(af_index_t *indices) {
  free(indices);
  return AF_SUCCESS;
}

static af_err set_index(bl_af_call *call, af_index_t *indices, dim_t dim, af_index_t index) {
  REQUIRE_POINTER(indices);
  REQUIRE(AF_ERR_ARG, dim >= 0 && dim < AF_MAX_DIMS, "dim is %lld; it must be from 0 to 3", dim);
  indices[dim] = index;
  return AF_SUCCESS;
}

af_err af_set_array_indexer(af_index_t *indices, af_array places, dim_t dim) {
  BEGIN();
  REQUIRE_POINTER(places);
  return set_index(call, indices, dim, (af_index_t){.idx.arr = places});
}

af_err af_set_seq_indexer(af_index_t *indices, const af_seq *sequence, dim_t dim, bool is_batch) {
  BEGIN();
  REQUIRE_POINTER(sequence);
  return set_index(call, indices, dim, (af_index_t){{.seq = *sequence}, true, is_batch});
}

af_err af_set_seq_param_indexer(af_index_t *indices, double begin, double end, double step,
                                dim_t dim, bool is_batch) {
  BEGIN();
  return set_index(call, indices, dim, (af_index_t){{.seq = {begin, end, step}}, true, is_batch});
}
