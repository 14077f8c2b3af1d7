#include "engine/plan/group.h"

#include <stdlib.h>

void bl_groups_free(bl_group *first) {
  for (bl_group *next = NULL; first; first = next) {
    next = first->next;
    free(first);
  }
}

const bl_tensor *bl_step_shape(const bl_step *step, const bl_tensor operands[]) {
  if (step->rounds > 0) return NULL;
  switch (step->primitive) {
    case BL_MAP:
    case BL_GATHER:
    case BL_GATHER_REDUCE:
      return &operands[0];
    case BL_REDUCE:
    case BL_ARG_REDUCE:
    case BL_SCAN:
    case BL_ARG_SCAN:
    case BL_SORT:
    case BL_SELECT:
    case BL_SORT_VALUES:
    case BL_SOFTMAX:
    case BL_NORMALISE:
      return &operands[step->output_count];
    case BL_SCATTER:
      return &operands[BL_INDEX_OPERAND];
    default:
      return NULL;
  }
}

int bl_axis_across_tiles(const bl_step *step, const bl_tensor operands[]) {
  if (step->primitive != BL_REDUCE) return -1;
  const bl_tensor *shape = bl_step_shape(step, operands);
  for (int axis = 0; axis < shape->rank; axis++) {
    if (shape->dims[axis] > 1) return step->axes >> axis & 1 ? axis : -1;
  }
  return -1;
}

void bl_slab_merge(bl_slab *slab, const bl_slab *other, int64_t distance, int rank) {
  slab->shared |= other->shared || other->first_step != slab->first_step;
  slab->read |= other->read;
  slab->written |= other->written;
  slab->combined |= other->combined;
  slab->regular &= other->regular;
  for (int axis = 0; axis < rank; axis++) {
    slab->regular &= slab->strides[axis] == other->strides[axis];
  }
  slab->begin = BL_MIN(slab->begin, other->begin + distance);
  slab->end = BL_MAX(slab->end, other->end + distance);
}

// It is enough that each axis steps over all that the later ones span.
bool bl_slab_is_safe(const bl_slab *slab, int rank, const int64_t dims[]) {
  if (slab->combined) return !slab->shared;
  if (!slab->written) return true;
  int64_t span = slab->end - slab->begin;
  for (int axis = rank - 1; axis >= 0; axis--) {
    if (slab->strides[axis] < span) return false;
    span += (dims[axis] - 1) * slab->strides[axis];
  }
  return slab->regular;
}
