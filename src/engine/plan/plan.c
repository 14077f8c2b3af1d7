#include "engine/plan/plan.h"

#include <stdlib.h>
#include <string.h>

#include "engine/plan/group.h"

// More than any machine has, and small enough that sums and offsets cannot overflow.
static const int64_t SCRATCH_LIMIT = INT64_C(1) << 56;

typedef struct bl_literal {
  struct bl_literal *next;
  int32_t values[];
} bl_literal;

static const bl_compute *_Atomic current_compute;

void bl_engine_use(const bl_compute *compute) { atomic_store(&current_compute, compute); }

void bl_plan_init(bl_plan *plan, const char *name, void (*destroy)(bl_object *)) {
  bl_object_init(&plan->object, destroy);
  plan->name = name;
  plan->compute = atomic_load_explicit(&current_compute, memory_order_acquire);
  plan->status = BL_OK;
  plan->scratch_size = 0;
  plan->grouping = NULL;
  plan->rounds = 0;
  plan->steps = (bl_plan_list){plan->first_steps, 0, BL_COUNT(plan->first_steps)};
  plan->operands = (bl_plan_list){plan->first_operands, 0, BL_COUNT(plan->first_operands)};
  plan->buffers = (bl_plan_list){plan->first_buffers, 0, BL_COUNT(plan->first_buffers)};
  plan->arguments = (bl_plan_list){0};
  plan->scalar_input = NULL;
  plan->shares_entry = false;
  plan->watched_index.name = NULL;
  plan->exchange = NULL;
  plan->literals = NULL;
  plan->counted.output_count = 0;
}

void bl_plan_deinit(bl_plan *plan) {
  if (plan->steps.items != plan->first_steps) free(plan->steps.items);
  if (plan->operands.items != plan->first_operands) free(plan->operands.items);
  if (plan->buffers.items != plan->first_buffers) free(plan->buffers.items);
  if (plan->arguments.items) free(plan->arguments.items);
  if (plan->exchange) free(plan->exchange);
  for (bl_literal *next = NULL; plan->literals; plan->literals = next) {
    next = plan->literals->next;
    free(plan->literals);
  }
  if (!plan->grouping) return;
  bl_groups_free(plan->grouping->groups);
  free(plan->grouping);
}

size_t bl_plan_bytes(const bl_plan *plan) {
  return plan->steps.count * sizeof(bl_step) + plan->operands.count * sizeof(bl_tensor) +
         plan->buffers.count * sizeof(bl_buffer);
}

// Makes room for `count` more items and returns the first, or NULL once the plan has failed.
static inline void *extend(bl_plan *plan, bl_plan_list *list, const void *first_items,
                           size_t item_size, int count) {
  if (plan->status != BL_OK) return NULL;
  if (list->count + count > list->capacity) {
    const int64_t capacity = 4 * ((int64_t)list->count + count);
    void *items = capacity < INT32_MAX ? malloc(capacity * item_size) : NULL;
    if (!items) {
      plan->status = BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for the operator's plan");
      return NULL;
    }
    if (list->count > 0) memcpy(items, list->items, list->count * item_size);
    if (list->items != first_items) free(list->items);
    list->items = items;
    list->capacity = (int32_t)capacity;
  }
  list->count += count;
  return (char *)list->items + (list->count - count) * item_size;
}

int32_t bl_plan_add_buffer(bl_plan *plan, const bl_buffer *buffer) {
  bl_buffer *added = extend(plan, &plan->buffers, plan->first_buffers, sizeof *added, 1);
  if (!added) return 0;
  *added = *buffer;
  return plan->buffers.count - 1;
}

void bl_plan_add_argument(bl_plan *plan, const bl_tensor *view) {
  bl_tensor *added = extend(plan, &plan->arguments, NULL, sizeof *added, 1);
  if (added) *added = *view;
}

bl_tensor bl_plan_temporary(bl_plan *plan, bl_dtype dtype, const bl_tensor *shape) {
  bl_tensor tensor = bl_shape(shape->rank, shape->dims);
  tensor.name = "a temporary";
  tensor.source = BL_MEMORY;
  tensor.dtype = dtype;

  int64_t size = bl_dtype_size(dtype);
  bool overflows = false;
  for (int axis = 0; axis < shape->rank; axis++) {
    overflows |= __builtin_mul_overflow(size, shape->dims[axis], &size);
  }
  if (overflows || size > SCRATCH_LIMIT - plan->scratch_size) {
    plan->status =
        BL_FAIL(BL_OUT_OF_DEVICE_MEMORY, "a temporary of shape %s is too large", BL_SHAPE(shape));
    return tensor;
  }
  bl_tensor_make_dense(&tensor);
  const bl_buffer buffer = {
      .name = tensor.name, .begin = plan->scratch_size, .size = size, .role = BL_TEMPORARY};
  tensor.buffer = bl_plan_add_buffer(plan, &buffer);
  plan->scratch_size += BL_ROUND_UP(size, BL_CACHE_LINE);
  return tensor;
}

void bl_plan_add_step(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]) {
  const int32_t first_operand = plan->operands.count;
  bl_tensor *copies =
      extend(plan, &plan->operands, plan->first_operands, sizeof *copies, step->operand_count);
  bl_step *added = extend(plan, &plan->steps, plan->first_steps, sizeof *added, 1);
  if (!copies || !added) return;
  for (int i = 0; i < step->operand_count; i++) copies[i] = *operands[i];
  *added = *step;
  added->first_operand = first_operand;
  added->rounds = plan->rounds;
}

bl_tensor bl_plan_literal(bl_plan *plan, int64_t count, const int64_t *values) {
  const bl_tensor shape = bl_shape(1, &count), out = bl_plan_temporary(plan, BL_I32, &shape);
  if (plan->status != BL_OK || count == 0) return out;
  bl_literal *added = malloc(sizeof *added + count * sizeof(int32_t));
  if (!added) {
    plan->status = BL_FAIL(BL_OUT_OF_HOST_MEMORY, "no host memory for the operator's plan");
    return out;
  }
  for (int64_t i = 0; i < count; i++) added->values[i] = (int32_t)values[i];
  added->next = plan->literals;
  plan->literals = added;
  const bl_step step = {.primitive = BL_LITERAL,
                        .dtype = BL_I32,
                        .output_count = 1,
                        .operand_count = 1,
                        .literal = added->values};
  bl_plan_add_step(plan, &step, (const bl_tensor *const[]){&out});
  return out;
}

void bl_plan_count_output(bl_plan *plan, const bl_tensor *out, const bl_tensor *length) {
  bl_plan_count_axis(plan, out, 0, length);
}

void bl_plan_count_axis(bl_plan *plan, const bl_tensor *out, int axis, const bl_tensor *length) {
  if (plan->status != BL_OK) return;
  plan->counted.outputs[plan->counted.output_count++] =
      (bl_counted_output){out->buffer, (int8_t)axis, bl_tensor_is_dense(out)};
  plan->counted.buffer = length->buffer;
  plan->counted.offset = length->offset * (int64_t)sizeof(int64_t);
  atomic_init(&plan->counted.length, 0);
}

void bl_plan_watch_index(bl_plan *plan, const char *name, const bl_tensor *least) {
  if (plan->status != BL_OK) return;
  plan->watched_index.name = name;
  plan->watched_index.buffer = least->buffer;
}
