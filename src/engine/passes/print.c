#include "engine/passes/print.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/plan/group.h"
#include "engine/run/overlap.h"
#include "engine/tensor/constant.h"

static const char *const PRIMITIVES[BL_PRIMITIVE_COUNT] = {
    [BL_MAP] = "map",
    [BL_REDUCE] = "reduce",
    [BL_ARG_REDUCE] = "arg-reduce",
    [BL_SCAN] = "scan",
    [BL_GATHER] = "gather",
    [BL_SCATTER] = "scatter",
    [BL_GATHER_REDUCE] = "gather-reduce",
    [BL_SORT] = "sort",
    [BL_MATMUL] = "matmul",
    [BL_GROUPED_MATMUL] = "grouped-matmul",
    [BL_LIBRARY] = "library",
    [BL_LITERAL] = "literal",
    [BL_ARG_SCAN] = "arg-scan",
    [BL_COMPACT] = "compact",
    [BL_EXPAND] = "expand",
    [BL_SELECT] = "select",
    [BL_SORT_VALUES] = "sort-values",
    [BL_SOFTMAX] = "softmax",
    [BL_NORMALISE] = "normalise",
    [BL_ATTENTION] = "attention",
    [BL_ATTENTION_GRADIENT] = "attention-gradient",
    [BL_PAGED_ATTENTION] = "paged-attention",
    [BL_DEPTHWISE] = "depthwise",
    [BL_DEPTHWISE_GRADIENT] = "depthwise-gradient",
};

static const char *const COMBINERS[] = {[BL_SUM] = "sum",
                                        [BL_PRODUCT] = "product",
                                        [BL_MAXIMUM] = "maximum",
                                        [BL_MINIMUM] = "minimum",
                                        [BL_REPLACE] = "replace"};

BL_PRINTF(1) static void put(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vfprintf(stderr, format, arguments);
  va_end(arguments);
}

// The members of a list have one name, so each buffer also shows its number.
static void put_buffer(const bl_plan *plan, int32_t number) {
  const bl_buffer *buffer = &bl_plan_buffers(plan)[number];
  put("%s%%%" PRId32, buffer->role == BL_TEMPORARY ? "" : buffer->name, number);
}

static void put_operand(const bl_plan *plan, const bl_tensor *operand) {
  if (operand->source == BL_CONSTANT) {
    if (bl_dtype_is_float(operand->dtype)) {
      put("%g", operand->real);
    } else {
      put(operand->dtype == BL_U64 ? "%" PRIu64 : "%" PRId64, operand->integer);
    }
    return;
  }
  if (operand->source == BL_MEMORY) {
    put_buffer(plan, operand->buffer);
  } else {
    put("positions");
  }
  put(" %s%s", bl_dtype_name(operand->dtype), BL_SHAPE(operand));
  if (!bl_tensor_is_dense(operand)) {
    put(" strides %s", bl_shape_format(operand->rank, operand->strides).text);
  }
  if (operand->offset != 0) put(" from %" PRId64, operand->offset);
  if (operand->advance != 0) put(" advancing %" PRId64, operand->advance);
}

static void put_operands(const bl_plan *plan, const bl_step *step, int first, int end) {
  for (int i = first; i < end; i++) {
    if (i > first) put(", ");
    put_operand(plan, &bl_plan_operands(plan, step)[i]);
  }
}

static void put_value(const bl_plan *plan, const bl_step *step, int value) {
  if (value < BL_FIRST_NODE) {
    put_operand(plan, &bl_plan_operands(plan, step)[1 + value]);
    return;
  }
  const bl_node *node = &step->formula.nodes[value - BL_FIRST_NODE];
  put("%s(", BL_EXPRESSIONS[node->expression].name);
  for (int i = 0; i < bl_node_argument_count(node); i++) {
    if (i > 0) put(", ");
    put_value(plan, step, node->arguments[i]);
  }
  put(")");
}

static void put_step(const bl_plan *plan, const bl_step *step) {
  const bl_primitive primitive = step->primitive;
  if (primitive == BL_LOOP) {
    put("loop\n");
    return;
  }
  if (step->rounds > 0) put("  %" PRId64 " times ", step->rounds);
  put_operands(plan, step, 0, step->output_count);
  put(" = %s", PRIMITIVES[primitive]);
  if (primitive == BL_REDUCE || primitive == BL_ARG_REDUCE || primitive == BL_SCAN ||
      primitive == BL_SCATTER || primitive == BL_SORT || primitive == BL_GATHER_REDUCE ||
      primitive == BL_ARG_SCAN || primitive == BL_SELECT || primitive == BL_SORT_VALUES) {
    put(" %s", COMBINERS[step->combiner]);
  }
  if (primitive == BL_LIBRARY) put(" %s", BL_ROUTINE_NAMES[step->routine.kind]);
  if (step->axes) put(" over");
  for (int axis = 0; axis < BL_MAX_RANK; axis++) {
    if (step->axes >> axis & 1) put(" %d", axis);
  }
  if (bl_operand_is_indexed(step, 0) || bl_operand_is_indexed(step, step->output_count)) {
    put(" among %" PRId64 " by %" PRId64, step->indexed.length, step->indexed.stride);
  }
  put(" in %s ", bl_dtype_name(step->dtype));
  if (step->formula.node_count > 0) {
    put_value(plan, step, BL_FIRST_NODE + step->formula.node_count - 1);
    put("\n");
    return;
  }
  if (primitive == BL_MAP || step->expression != BL_EXPR_COPY) {
    put("%s", BL_EXPRESSIONS[step->expression].name);
  }
  put("(");
  put_operands(plan, step, step->output_count, step->operand_count);
  put(")\n");
}

static void put_group(const bl_plan *plan, const bl_group *group) {
  if (bl_plan_steps(plan)[group->first_step].rounds > 0) put("  ");
  if (group->rank == 0) {
    put("  group in one kernel");
  } else {
    put("  group over %s in tiles of %" PRId64, bl_shape_format(group->rank, group->dims).text,
        group->tile_length);
  }
  const char *before = group->rank == 0 ? "; registers hold " : "; a tile has its own ";
  for (const bl_slab *slab = group->slabs; slab < group->slabs + group->slab_count; slab++) {
    if (!plan->grouping->placements[slab->buffer].in_tile) continue;
    put("%s", before);
    put_buffer(plan, slab->buffer);
    before = ", ";
  }
  put("\n");
}

void bl_print_plan(const bl_plan *plan, const char *stage) {
  const bl_grouping *grouping = plan->grouping;
  flockfile(stderr);
  put("belay: plan of %s, %s: %" PRId32 " step%s, %" PRId64 " bytes of scratch", plan->name, stage,
      plan->steps.count, plan->steps.count == 1 ? "" : "s",
      grouping ? grouping->scratch_size : plan->scratch_size);
  if (grouping) put(" and %" PRId64 " for a tile", grouping->tile_scratch_size);
  put("\n");
  const bl_group *group = grouping ? grouping->groups : NULL;
  for (int32_t s = 0; s < plan->steps.count; s++) {
    if (group && s == group->first_step + group->step_count) group = group->next;
    if (group && s == group->first_step) put_group(plan, group);
    put("%s", group && s >= group->first_step ? "    " : "  ");
    put_step(plan, &bl_plan_steps(plan)[s]);
  }
  funlockfile(stderr);
}
