#include "ops/index/scatter.h"

#include "ops/index/helpers/gather_scatter.h"

// Checks that `index` is no longer than `tensor` on any axis but `free_axis`, which may be -1.
static bl_status check_covers(const bl_tensor *tensor, const bl_tensor *index, int free_axis) {
  if (bl_tensor_count(index) == 0) return BL_OK;
  BL_REQUIRE(index->rank == tensor->rank,
             "%s has shape %s and %s has shape %s; their ranks must be equal", index->name,
             BL_SHAPE(index), tensor->name, BL_SHAPE(tensor));
  for (int axis = 0; axis < index->rank; axis++) {
    BL_REQUIRE(axis == free_axis || index->dims[axis] <= tensor->dims[axis],
               "%s has shape %s; along axis %d it must be no longer than %s, of shape %s",
               index->name, BL_SHAPE(index), axis, tensor->name, BL_SHAPE(tensor));
  }
  return BL_OK;
}

// PyTorch lets an empty index have any dtype.
static bl_status check_index_dtype(const bl_tensor *index) {
  BL_REQUIRE(index->dtype == BL_I32 || index->dtype == BL_I64 || bl_tensor_count(index) == 0,
             "%s has dtype %s; unless it is empty, it must be int32 or int64", index->name,
             bl_dtype_name(index->dtype));
  return BL_OK;
}

bl_status bl_op_gather(bl_plan *plan, const bl_tensor *self, int64_t dim, const bl_tensor *index,
                       const bl_tensor *out) {
  int axis = 0;
  const bl_tensor from = bl_at_least_1d(self), places = bl_at_least_1d(index);
  BL_TRY(check_index_dtype(index));
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  BL_TRY(check_covers(&from, &places, axis));
  BL_TRY(bl_check_dtype(out, self->dtype));
  BL_TRY(bl_check_shape(out, index));
  const bl_tensor to = bl_at_least_1d(out);
  bl_gather_along(plan, &to, &from, axis, &places);
  return BL_OK;
}

static void divide_by_counts(bl_plan *plan, const bl_tensor *sums, int axis, const bl_tensor *index,
                             bool includes_self) {
  const bl_tensor counts = bl_plan_temporary(plan, BL_I64, sums);
  const bl_tensor start = bl_integer(includes_self), one = bl_integer(1);
  bl_copy(plan, &counts, &start);
  bl_scatter_along(plan, BL_SUM, &counts, axis, index, &one);
  bl_map(plan, BL_EXPR_MAX, BL_I64, &counts, BL_INPUTS(&counts, &one));
  if (bl_dtype_is_float(sums->dtype)) {
    bl_map(plan, BL_EXPR_DIV, sums->dtype, sums, BL_INPUTS(sums, &counts));
  } else {
    bl_map(plan, BL_EXPR_DIV_FLOOR, sums->dtype == BL_U64 ? BL_U64 : BL_I64, sums,
           BL_INPUTS(sums, &counts));
  }
}

// Returns in `out_used` the part of `source` that the index lines up with.
static bl_status check_source(const bl_tensor *source, const bl_tensor *self,
                              const bl_tensor *index, bl_tensor *out_used) {
  if (source->source == BL_CONSTANT) {
    *out_used = bl_constant_cast(source, self->dtype);
    return BL_OK;
  }
  *out_used = bl_at_least_1d(source);
  BL_TRY(bl_check_dtype(source, self->dtype));
  BL_TRY(check_covers(out_used, index, -1));
  for (int axis = 0; axis < index->rank; axis++) out_used->dims[axis] = index->dims[axis];
  return BL_OK;
}

bl_status bl_op_scatter_reduce(bl_plan *plan, const bl_tensor *self, int64_t dim,
                               const bl_tensor *index, const bl_tensor *source, int64_t reduce,
                               bool includes_self, const bl_tensor *out) {
  static const bl_combiner COMBINERS[] = {BL_REPLACE, BL_SUM,     BL_PRODUCT,
                                          BL_MAXIMUM, BL_MINIMUM, BL_SUM};
  int axis = 0;
  bl_tensor used;
  const bl_tensor whole = bl_at_least_1d(self), places = bl_at_least_1d(index);
  BL_TRY(bl_check_range("reduce", reduce, BL_SCATTER_LAST, BL_SCATTER_MEAN));
  BL_TRY(check_index_dtype(index));
  BL_REQUIRE(reduce <= BL_SCATTER_SUM || !bl_dtype_is_complex(self->dtype),
             "reduce is %" PRId64 ", but %s is complex; it must be 0 or 1", reduce, self->name);
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  BL_TRY(check_covers(&whole, &places, axis));
  BL_TRY(check_source(source, self, &places, &used));
  BL_TRY(bl_check_like(out, self));
  const bl_combiner combiner = COMBINERS[reduce];
  const bl_tensor to = bl_at_least_1d(out), target = bl_scatter_target(plan, combiner, &to, &whole);
  if (bl_tensor_count(index) > 0) {
    if (!includes_self && combiner != BL_REPLACE) {
      const bl_tensor identity = bl_identity(combiner, target.dtype);
      bl_scatter_along(plan, BL_REPLACE, &target, axis, &places, &identity);
    }
    bl_scatter_along(plan, combiner, &target, axis, &places, &used);
    if (reduce == BL_SCATTER_MEAN) divide_by_counts(plan, &target, axis, &places, includes_self);
  }
  bl_finish_output(plan, &to, &target);
  return BL_OK;
}

bl_status bl_op_scatter(bl_plan *plan, const bl_tensor *self, int64_t dim, const bl_tensor *index,
                        const bl_tensor *source, int64_t reduce, const bl_tensor *out) {
  BL_TRY(bl_check_range("reduce", reduce, BL_SCATTER_LAST, BL_SCATTER_PRODUCT));
  return bl_op_scatter_reduce(plan, self, dim, index, source, reduce, true, out);
}
