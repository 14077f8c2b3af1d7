#include "ops/index.h"

// Appends unit axes, so that `index` lines up with a tensor that has `count` more after its own.
static bl_tensor followed_by(const bl_tensor *index, int count) {
  bl_tensor result = *index;
  for (int i = 0; i < count; i++) result = bl_insert_axis(&result, result.rank, 1);
  return result;
}

void bl_gather_slices(bl_plan *plan, const bl_tensor *out, const bl_tensor *source, int axis,
                      const bl_tensor *index) {
  const bl_tensor first = bl_collapse(source, 1U << axis);
  const bl_tensor aligned = followed_by(index, source->rank - 1 - axis);
  bl_gather(plan, bl_indexed(source, axis, BL_NEGATIVE_FAULTS), out, &first, &aligned);
}

bl_status bl_op_take(bl_plan *plan, bl_negative_rule negative, const bl_tensor *self, int64_t dim,
                     const bl_tensor *index, const bl_tensor *out) {
  int axis = 0;
  const bl_tensor source = bl_at_least_1d(self);
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  BL_TRY(bl_check_rank(index, 0, BL_MAX_RANK + 1 - source.rank));
  bl_tensor first = bl_select(&source, axis, 0);
  for (int i = 0; i < index->rank; i++) first = bl_insert_axis(&first, axis + i, index->dims[i]);
  BL_TRY(bl_check_like(out, &first));
  const bl_tensor aligned = followed_by(index, source.rank - 1 - axis);
  bl_gather(plan, bl_indexed(&source, axis, negative), out, &first, &aligned);
  return BL_OK;
}

bl_status bl_op_take_on_aicpu(bl_plan *plan, const bl_tensor *self, int64_t dim,
                              const bl_tensor *index, const bl_tensor *out) {
  if (self->rank > 0) return bl_op_take(plan, BL_NEGATIVE_WRAPS, self, dim, index, out);
  // With no axis to replace, no shape of `out` is the right one.
  int axis = 0;
  plan->scalar_input = self->name;
  return bl_check_axis("dim", dim, self, &axis);
}

bl_status bl_op_embedding(bl_plan *plan, const bl_tensor *weight, const bl_tensor *index,
                          const bl_tensor *out) {
  BL_TRY(bl_check_rank(weight, 2, 2));
  return bl_op_take(plan, BL_NEGATIVE_FAULTS, weight, 0, index, out);
}

// Checks that `slices` is like `self`, but with one slice along the axis for each index.
static bl_status check_slices(const bl_tensor *self, int64_t dim, const bl_tensor *index,
                              const bl_tensor *slices, int *out_axis) {
  BL_TRY(bl_check_axis("dim", dim, self, out_axis));
  BL_TRY(bl_check_rank(index, 0, 1));
  bl_tensor wanted = bl_at_least_1d(self);
  wanted.dims[*out_axis] = bl_tensor_count(index);
  if (slices->rank == 0 && wanted.rank == 1 && wanted.dims[0] == 1) wanted.rank = 0;
  return bl_check_like(slices, &wanted);
}

bl_status bl_op_index_select(bl_plan *plan, const bl_tensor *self, int64_t dim,
                             const bl_tensor *index, const bl_tensor *out) {
  int axis = 0;
  BL_TRY(check_slices(self, dim, index, out, &axis));
  const bl_tensor to = bl_at_least_1d(out), from = bl_at_least_1d(self);
  const bl_tensor list = bl_at_least_1d(index);
  bl_gather_slices(plan, &to, &from, axis, &list);
  return BL_OK;
}

bl_status bl_op_index_copy(bl_plan *plan, const bl_tensor *self, int64_t dim,
                           const bl_tensor *index, const bl_tensor *source) {
  int axis = 0;
  BL_TRY(check_slices(self, dim, index, source, &axis));
  const bl_tensor to = bl_at_least_1d(self), from = bl_at_least_1d(source);
  const bl_tensor first = bl_collapse(&to, 1U << axis);
  const bl_tensor aligned = followed_by(index, to.rank - 1 - axis);
  const bl_tensor places = bl_broadcast(&aligned, &from);
  bl_scatter(plan, BL_REPLACE, bl_indexed(&to, axis, BL_NEGATIVE_FAULTS), &first, &from, &places);
  return BL_OK;
}

bl_status bl_op_index_fill(bl_plan *plan, const bl_tensor *self, int64_t dim, const bl_ints *index,
                           const bl_tensor *value) {
  int axis = 0;
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  const bl_tensor target = bl_at_least_1d(self);
  const bl_indexed_axis indexed = bl_indexed(&target, axis, BL_NEGATIVE_WRAPS);
  for (int64_t i = 0; i < index->count; i++) {
    BL_TRY(bl_check_range(index->name, index->values[i], -indexed.length, indexed.length - 1));
  }
  // Each run of evenly spaced indices is one view.
  for (int64_t i = 0, count = 0; i < index->count; i += count) {
    const int64_t first = bl_resolve_index(&indexed, index->values[i]);
    int64_t last = first, step = 0;
    for (count = 1; i + count < index->count; count++) {
      const int64_t next = bl_resolve_index(&indexed, index->values[i + count]);
      if (count > 1 && next - last != step) break;
      step = next - last;
      last = next;
    }
    const bl_tensor run =
        bl_slice(&target, axis, BL_MIN(first, last), step ? count : 1, BL_MAX(step, -step));
    bl_copy(plan, &run, value);
  }
  return BL_OK;
}
