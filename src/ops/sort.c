#include "ops/sort.h"

bl_status bl_op_sort(bl_plan *plan, const bl_tensor *self, int64_t dim, bool descending,
                     const bl_tensor *values, const bl_tensor *indices) {
  int axis = 0;
  BL_TRY(bl_check_axis("dim", dim, self, &axis));
  BL_TRY(bl_check_shape(indices, self));
  if (values) BL_TRY(bl_check_like(values, self));
  const bl_tensor input = bl_at_least_1d(self), positions = bl_at_least_1d(indices);
  BL_REQUIRE(input.dims[axis] <= INT32_MAX,
             "%s has shape %s; the axis that it is sorted along may have at most %d elements",
             self->name, BL_SHAPE(self), INT32_MAX);

  bl_sort(plan, descending ? BL_MAXIMUM : BL_MINIMUM, axis, &positions, &input);
  if (values) {
    const bl_tensor sorted = bl_at_least_1d(values), first = bl_collapse(&input, 1U << axis);
    bl_gather(plan, bl_indexed(&input, axis, BL_NEGATIVE_FAULTS), &sorted, &first, &positions);
  }
  return BL_OK;
}
