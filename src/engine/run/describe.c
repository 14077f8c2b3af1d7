#include "engine/run/describe.h"

#include "engine/run/overlap.h"

static const bl_tensor *view_in(const bl_plan_list *list, int32_t buffer) {
  const bl_tensor *views = list->items;
  for (int32_t i = 0; i < list->count; i++) {
    if (views[i].source == BL_MEMORY && views[i].buffer == buffer) return &views[i];
  }
  return NULL;
}

void bl_describe_arguments(const bl_plan *plan, char *const addresses[],
                           const bl_task_visitor *visitor) {
  const bl_tensor *given = plan->arguments.items;  // in the order of their buffers
  for (int32_t i = 0, next = 0; i < plan->buffers.count; i++) {
    const bl_buffer *buffer = &bl_plan_buffers(plan)[i];
    if (buffer->role == BL_TEMPORARY) continue;
    const bool is_given = next < plan->arguments.count && given[next].buffer == i;
    const bl_tensor *view = is_given ? &given[next++] : view_in(&plan->operands, i);
    if (!view && buffer->size == 0) continue;  // an optional one that is absent
    bl_argument argument = {.name = buffer->name,
                            .address = (uintptr_t)addresses[i],
                            .begin = buffer->begin,
                            .size = buffer->size,
                            .bytes = buffer->size,
                            .handle = buffer->owner};
    if (view) {
      argument.bytes = BL_MIN(buffer->size, bl_tensor_count(view) * bl_dtype_size(view->dtype));
      argument.alignment = bl_dtype_size(view->dtype) / (bl_dtype_is_complex(view->dtype) ? 2 : 1);
      argument.dtype = bl_dtype_name(view->dtype);
      argument.rank = (int)view->rank;
      argument.dims = view->dims;
    }
    visitor->argument(visitor->context, &argument);
  }
}

static bool copies_to_argument(const bl_plan *plan, const bl_step *step) {
  if (step->primitive != BL_MAP || step->expression != BL_EXPR_COPY) return false;
  return bl_plan_buffers(plan)[bl_plan_operands(plan, step)->buffer].role != BL_TEMPORARY;
}

static bool is_sparse(const bl_step *step, int operand) {
  if (step->primitive != BL_PAGED_ATTENTION) return bl_operand_is_indexed(step, operand);
  return operand == BL_KEY_OPERAND || operand == BL_VALUE_OPERAND;
}

void bl_describe_accesses(const bl_plan *plan, char *const addresses[],
                          const bl_task_visitor *visitor) {
  for (int32_t s = 0; s < plan->steps.count; s++) {
    const bl_step *step = &bl_plan_steps(plan)[s];
    for (int i = step->operand_count - 1; i >= 0; i--) {  // outputs are listed first
      const bl_tensor *operand = &bl_plan_operands(plan, step)[i];
      if (operand->source != BL_MEMORY) continue;
      const bl_buffer *buffer = &bl_plan_buffers(plan)[operand->buffer];
      if (buffer->role == BL_TEMPORARY || buffer->size == 0) continue;
      bl_access access = {
          .name = buffer->name,
          .bytes = bl_operand_footprint(plan, addresses, step, i),
          .writes = i<step->output_count, .sparse = is_sparse(step, i), .is_copied = i> 0 &&
                    copies_to_argument(plan, step)};
      bl_footprint_simplify(&access.bytes);
      visitor->access(visitor->context, &access);
    }
  }
}
