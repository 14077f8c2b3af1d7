#include "check/values/flow.h"

#include <math.h>

// An index or a condition gives the output no value, but what it selects depends on it.
static bool only_selects(const bl_step *step, int operand) {
  if (step->primitive == BL_GATHER || step->primitive == BL_SCATTER) return operand == 2;
  if (step->primitive == BL_COMPACT || step->primitive == BL_EXPAND) {
    return operand == step->operand_count - 1;
  }
  return step->primitive == BL_MAP && step->formula.node_count == 0 &&
         step->expression == BL_EXPR_WHERE && operand == 3;
}

// Whether each element that the step writes is one that it has read, or a constant.
static bool only_moves(const bl_step *step, const bl_tensor *operands) {
  const bl_dtype dtype = operands[0].dtype;
  switch (step->primitive) {
    case BL_GATHER:
    case BL_SORT:
    case BL_COMPACT:
    case BL_EXPAND:
    case BL_SELECT:
    case BL_SORT_VALUES:
      return true;
    case BL_ARG_REDUCE:
    case BL_ARG_SCAN:
      return operands[2].dtype == dtype;
    case BL_SCATTER:
      return step->combiner == BL_REPLACE &&
             (operands[1].source == BL_CONSTANT || operands[1].dtype == dtype);
    case BL_MAP:
      break;
    default:
      return false;
  }
  if (step->expression != BL_EXPR_COPY && step->expression != BL_EXPR_WHERE) return false;
  if (step->formula.node_count > 1) return false;
  for (int i = 1; i < step->operand_count; i++) {
    if (only_selects(step, i)) continue;
    if (operands[i].source != BL_CONSTANT && operands[i].dtype != dtype) return false;
  }
  return step->dtype == dtype || step->dtype == bl_dtype_arithmetic(dtype);
}

// bl_where chooses between the bits of floats, so its constants come as unsigned integers.
static bool is_minus_infinity(const bl_tensor *constant) {
  const uint64_t bits = (uint64_t)constant->integer;
  if (constant->dtype == BL_U16) return bits == 0xFC00 || bits == 0xFF80;
  if (constant->dtype == BL_U32) return bits == 0xFF800000;
  if (constant->dtype == BL_U64) return bits == 0xFFF0000000000000;
  return bl_dtype_is_float(constant->dtype) && constant->real == -INFINITY;
}

static bl_flow flow_into(const bl_step *step, const bl_tensor *operands, const bl_flow flows[]) {
  bl_flow flow = only_moves(step, operands) ? 0 : BL_FLOW_COMPUTED;
  for (int i = step->output_count; i < step->operand_count; i++) {
    const bl_tensor *input = &operands[i];
    const bl_flow passed =
        only_selects(step, i) ? BL_FLOW_NAN | BL_FLOW_INFINITY | BL_FLOW_MASK : 0xFF;
    if (input->source == BL_MEMORY) flow |= flows[input->buffer] & passed;
    if (input->source == BL_CONSTANT && is_minus_infinity(input)) flow |= BL_FLOW_MINUS_INF;
  }
  return flow;
}

// Attention gives a masked score the weight 0, so masks explain nothing after that.
static bl_flow weighted(bl_flow flow) { return flow & ~(BL_FLOW_MASK | BL_FLOW_MINUS_INF); }

static bl_flow flow_through(bl_expression expression, bl_flow flow) {
  switch (expression) {
    case BL_EXPR_WEIGHT:
      return weighted(flow);
    case BL_EXPR_SCORE:
    case BL_EXPR_BAND:
      return flow | BL_FLOW_MINUS_INF;
    case BL_EXPR_LOG_SUM:
      return flow | BL_FLOW_PLUS_INF;
    default:
      return flow;
  }
}

// What `flow` becomes in one of the step's outputs.
static bl_flow flow_out_of(const bl_step *step, int output, bl_flow flow) {
  if (step->primitive == BL_ATTENTION || step->primitive == BL_PAGED_ATTENTION)
    return output == 0 ? weighted(flow) : flow | BL_FLOW_MINUS_INF;
  if (step->primitive == BL_ATTENTION_GRADIENT) return weighted(flow);
  if (step->primitive != BL_MAP && step->primitive != BL_REDUCE) return flow;
  const bl_formula formula = bl_step_formula(step);
  for (int n = 0; n < formula.node_count; n++)
    flow = flow_through(formula.nodes[n].expression, flow);
  return flow;
}

static bool replaces_whole_temporary(const bl_plan *plan, const bl_step *step,
                                     const bl_tensor *out) {
  const bl_buffer *buffer = &bl_plan_buffers(plan)[out->buffer];
  return buffer->role == BL_TEMPORARY && step->primitive == BL_MAP &&
         bl_tensor_count(out) * bl_dtype_size(out->dtype) == buffer->size;
}

static void follow_step(const bl_plan *plan, const bl_step *step, bl_flow flows[]) {
  if (step->output_count == 0) return;
  const bl_tensor *operands = bl_plan_operands(plan, step);
  const bl_flow flow = flow_into(step, operands, flows);
  for (int i = 0; i < step->output_count; i++) {
    bl_flow *out = &flows[operands[i].buffer];
    if (replaces_whole_temporary(plan, step, &operands[i])) *out = 0;
    *out |= flow_out_of(step, i, flow);
  }
}

// Each round of a loop takes a value through at least one more of its steps, so as many rounds as
// it has steps show all that it does.
void bl_flow_follow(const bl_plan *plan, bl_flow flows[]) {
  const bl_step *steps = bl_plan_steps(plan);
  for (int32_t first = 0, end = 0; first < plan->steps.count; first = end) {
    end = bl_plan_loop_end(plan, first);
    for (int32_t round = first; round < end; round++) {
      for (int32_t s = first; s < end; s++) follow_step(plan, &steps[s], flows);
    }
  }
}

static void mark_sources_of(const bl_plan *plan, const bl_step *step, bool is_source[]) {
  const bl_tensor *operands = bl_plan_operands(plan, step);
  bool is_needed = false;
  for (int i = 0; i < step->output_count; i++) is_needed |= is_source[operands[i].buffer];
  for (int i = step->output_count; is_needed && i < step->operand_count; i++) {
    if (operands[i].source == BL_MEMORY) is_source[operands[i].buffer] = true;
  }
}

void bl_flow_mark_sources(const bl_plan *plan, bool is_source[]) {
  const bl_step *steps = bl_plan_steps(plan);
  for (int32_t first = plan->steps.count; first-- > 0;) {
    if (steps[first].rounds > 0) continue;
    const int32_t end = bl_plan_loop_end(plan, first);
    for (int32_t round = first; round < end; round++) {
      for (int32_t s = end; s-- > first;) mark_sources_of(plan, &steps[s], is_source);
    }
  }
}
