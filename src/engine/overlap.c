#include "engine/overlap.h"

#include <stdlib.h>

_Static_assert(BL_FOOTPRINT_RANK == BL_MAX_RANK + 1, "a footprint holds any operand");

bl_footprint bl_operand_footprint(const bl_plan *plan, char *const bases[], const bl_step *step,
                                  int operand) {
  const bl_tensor *tensor = &bl_plan_operands(plan, step)[operand];
  const intptr_t base = (intptr_t)bases[tensor->buffer];
  if (tensor->dtype == BL_I4) {
    const bl_buffer *whole = &bl_plan_buffers(plan)[tensor->buffer];
    return (bl_footprint){.first = base + whole->begin, .unit = whole->size};
  }
  bl_footprint print = {.unit = bl_dtype_size(tensor->dtype)};
  print.first = base + tensor->offset * print.unit;
  for (int axis = 0; axis < tensor->rank; axis++) {
    bl_footprint_add_axis(&print, tensor->dims[axis], tensor->strides[axis] * print.unit);
  }
  if (bl_operand_is_indexed(step, operand)) {
    bl_footprint_add_axis(&print, step->indexed.length, step->indexed.stride * print.unit);
  }
  return print;
}

// The span of the axes with strides below `limit`. The other strides are folded into `*period`.
static int64_t span_below(const bl_footprint *print, int64_t limit, int64_t *period) {
  int64_t span = print->unit;
  for (int axis = 0; axis < print->rank; axis++) {
    if (print->strides[axis] < limit) {
      span += (print->dims[axis] - 1) * print->strides[axis];
      continue;
    }
    for (int64_t other = print->strides[axis]; other != 0;) {
      const int64_t rest = *period % other;
      *period = other;
      other = rest;
    }
  }
  return span;
}

// Whether the two stay apart when axes with strides of at least `limit` count as endless repeats.
static bool apart_below(const bl_footprint *a, const bl_footprint *b, int64_t limit) {
  int64_t period = 0;
  const int64_t a_span = span_below(a, limit, &period), b_span = span_below(b, limit, &period);
  const int64_t gap = b->first - a->first;
  if (period == 0) return gap >= a_span || -gap >= b_span;
  const int64_t phase = (gap % period + period) % period;
  return phase >= a_span && phase + b_span <= period;
}

// Sees through interleaving, such as the odd and even columns or the two halves of each row.
static bool are_disjoint(const bl_footprint *a, const bl_footprint *b) {
  for (int axis = 0; axis < a->rank; axis++) {
    if (apart_below(a, b, a->strides[axis])) return true;
  }
  return apart_below(a, b, INT64_MAX);
}

static bool runs_in_place(const bl_step *step, const bl_tensor *out, const bl_tensor *input,
                          char *const bases[]) {
  const bool allowed = step->primitive == BL_MAP || step->primitive == BL_SCAN ||
                       step->primitive == BL_SOFTMAX || step->primitive == BL_NORMALISE;
  const int64_t size = bl_dtype_size(out->dtype);
  if (!allowed || !bl_tensor_broadcasts_to(input, out) || bl_dtype_size(input->dtype) != size ||
      bases[out->buffer] + out->offset * size != bases[input->buffer] + input->offset * size) {
    return false;
  }
  const bl_tensor stretched = bl_broadcast(input, out);
  for (int axis = 0; axis < out->rank; axis++) {
    if (out->dims[axis] > 1 && out->strides[axis] != stretched.strides[axis]) return false;
  }
  return !bl_overlaps_itself(out);
}

// Whether `reader`, or a step before it, writes to its operand number `operand`.
static bool is_written_before(const bl_plan *plan, char *const bases[], const bl_step *reader,
                              int operand) {
  const bl_tensor *input = &bl_plan_operands(plan, reader)[operand];
  const bl_footprint read = bl_operand_footprint(plan, bases, reader, operand);
  for (const bl_step *writer = bl_plan_steps(plan); writer <= reader; writer++) {
    for (int i = 0; i < writer->output_count; i++) {
      const bl_tensor *out = &bl_plan_operands(plan, writer)[i];
      if (bl_plan_buffers(plan)[out->buffer].role == BL_TEMPORARY) continue;
      if (writer == reader && i == 0 && runs_in_place(reader, out, input, bases)) continue;
      const bl_footprint written = bl_operand_footprint(plan, bases, writer, i);
      if (!are_disjoint(&read, &written)) return true;
    }
  }
  return false;
}

static bool meets_an_output(const bl_plan *plan, char *const bases[], int32_t input) {
  const bl_buffer *buffers = bl_plan_buffers(plan);
  const uintptr_t begin = (uintptr_t)bases[input] + buffers[input].begin;
  for (int32_t i = 0; i < plan->buffers.count; i++) {
    const uintptr_t other = (uintptr_t)bases[i] + buffers[i].begin;
    if ((buffers[i].role & BL_OUTPUT) && begin < other + buffers[i].size &&
        other < begin + buffers[input].size) {
      return true;
    }
  }
  return false;
}

bool bl_is_clobbered(const bl_plan *plan, char *const bases[], int32_t input) {
  if (!meets_an_output(plan, bases, input)) return false;
  for (int32_t s = 0; s < plan->steps.count; s++) {
    const bl_step *step = &bl_plan_steps(plan)[s];
    for (int i = step->output_count; i < step->operand_count; i++) {
      const bl_tensor *operand = &bl_plan_operands(plan, step)[i];
      if (operand->source == BL_MEMORY && operand->buffer == input &&
          is_written_before(plan, bases, step, i)) {
        return true;
      }
    }
  }
  return false;
}

bool bl_overlaps_itself(const bl_tensor *tensor) {
  // Safe if each axis steps over all that the axes with smaller strides span.
  for (int axis = 0; axis < tensor->rank; axis++) {
    if (tensor->dims[axis] <= 1) continue;
    const int64_t stride = llabs(tensor->strides[axis]);
    int64_t span = 1;
    for (int other = 0; other < tensor->rank; other++) {
      const int64_t other_stride = llabs(tensor->strides[other]);
      if (other != axis && other_stride <= stride) span += (tensor->dims[other] - 1) * other_stride;
    }
    if (stride < span) return true;
  }
  return false;
}
