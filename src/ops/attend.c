#include "ops/attend.h"

#include <math.h>

enum { QUERY_BLOCK = 128 };

static bl_tensor some_rows(const bl_tensor *tensor, bl_span rows) {
  return tensor->source == BL_CONSTANT
             ? *tensor
             : bl_slice(tensor, tensor->rank - 2, rows.first, rows.count, 1);
}

static void hide_outside_band(bl_plan *plan, const bl_tensor *scores, bl_span queries,
                              bl_band band) {
  const int last = scores->rank - 1;
  if (band.lowest <= -(queries.first + queries.count) && band.highest >= scores->dims[last]) return;
  bl_tensor distances = bl_positions(scores, last);
  distances.strides[last - 1] = -1;
  distances.offset = -queries.first;
  const bl_tensor lowest = bl_integer(band.lowest), highest = bl_integer(band.highest);
  bl_map(plan, BL_EXPR_BAND, BL_F64, scores, BL_INPUTS(scores, &distances, &lowest, &highest));
}

static void compose(bl_plan *plan, const bl_attention *a) {
  const int last = a->out.rank - 1;
  const bl_axes keys = 1U << last;
  const int64_t query_count = a->query.dims[last - 1];
  bl_tensor shape = some_rows(&a->out, (bl_span){0, BL_MIN(query_count, QUERY_BLOCK)});
  shape.dims[last] = a->key.dims[last - 1];
  const bl_tensor column = bl_collapse(&shape, keys),
                  turned_key = bl_swap_axes(&a->key, last - 1, last);
  const bl_tensor all_scores = bl_plan_temporary(plan, BL_F32, &shape);
  const bl_tensor all_tops = bl_plan_temporary(plan, BL_F32, &column);
  const bl_tensor all_sums = bl_plan_temporary(plan, BL_F32, &column);
  const bl_tensor scale = bl_real(a->scale);

  for (int64_t first = 0; first < query_count && plan->status == BL_OK; first += QUERY_BLOCK) {
    const bl_span rows = bl_span_from(first, QUERY_BLOCK, query_count), used = {0, rows.count};
    const bl_tensor query = some_rows(&a->query, rows), out = some_rows(&a->out, rows);
    const bl_tensor bias = some_rows(&a->bias, rows), mask = some_rows(&a->mask, rows);
    const bl_tensor scores = some_rows(&all_scores, used);
    const bl_tensor tops = some_rows(&all_tops, used), sums = some_rows(&all_sums, used);
    bl_matmul(plan, &scores, &(bl_factors){.a = &query, .b = &turned_key});
    bl_map(plan, BL_EXPR_SCORE, BL_F32, &scores, BL_INPUTS(&scores, &scale, &bias, &mask));
    hide_outside_band(plan, &scores, rows, a->band);
    bl_reduce(plan, BL_MAXIMUM, keys, BL_EXPR_COPY, BL_F32, &tops, BL_INPUTS(&scores));
    bl_reduce(plan, BL_SUM, keys, BL_EXPR_EXP_SHIFTED, BL_F32, &sums, BL_INPUTS(&scores, &tops));
    bl_map(plan, BL_EXPR_WEIGHT, BL_F32, &scores, BL_INPUTS(&scores, &tops, &sums));
    bl_matmul(plan, &out, &(bl_factors){.a = &scores, .b = &a->value});
    if (a->log_sums.source == BL_MEMORY) {
      const bl_tensor log_sums = some_rows(&a->log_sums, rows);
      bl_map(plan, BL_EXPR_LOG_SUM, BL_F32, &log_sums, BL_INPUTS(&tops, &sums));
    }
  }
}

void bl_attend(bl_plan *plan, const bl_attention *a) {
  const bool wants_log_sums = a->log_sums.source == BL_MEMORY;
  if (a->key.dims[a->key.rank - 2] == 0) {
    const bl_tensor zero = bl_integer(0), infinity = bl_real(INFINITY);
    bl_copy(plan, &a->out, &zero);
    if (wants_log_sums) bl_copy(plan, &a->log_sums, &infinity);
    return;
  }
  const bl_step step = {.primitive = BL_ATTENTION,
                        .dtype = BL_F32,
                        .output_count = 1,
                        .operand_count = 6,
                        .attention = {a->band, a->scale}};
  const bl_tensor *const operands[] = {&a->out, &a->query, &a->key, &a->value, &a->bias, &a->mask};
  if (wants_log_sums || bl_tensor_count(&a->key) == 0 || !bl_fuse(plan, &step, operands))
    compose(plan, a);
}
