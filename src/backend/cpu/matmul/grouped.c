// BL_GROUPED_MATMUL, as a plain product for each group.
#include "backend/cpu/matmul/matmul.h"
#include "backend/cpu/steps/steps.h"
#include "engine/tensor/constant.h"

enum { EDGES = BL_MATMUL_B + 1 };

static bl_status clear_matrix(const bl_bound_step *bound, int64_t group) {
  const bl_tensor operands[] = {bl_select(&bound->operands[BL_MATMUL_OUT], 0, group),
                                bl_integer(0)};
  const bl_step step = {.primitive = BL_MAP,
                        .expression = BL_EXPR_COPY,
                        .dtype = operands[0].dtype,
                        .output_count = 1,
                        .operand_count = BL_COUNT(operands)};
  return bl_cpu_map(&(bl_bound_step){
      .step = &step, .operands = operands, .bases = {bound->bases[BL_MATMUL_OUT]}});
}

bl_status bl_cpu_grouped_matmul(const bl_bound_step *bound) {
  const bl_tensor *out = &bound->operands[BL_MATMUL_OUT], *a = &bound->operands[BL_MATMUL_A];
  const bl_tensor *b = &bound->operands[BL_MATMUL_B], *list = &bound->operands[EDGES];
  const int64_t *edges = (const int64_t *)bound->bases[EDGES] + list->offset;
  const bl_step step = {.primitive = BL_MATMUL,
                        .dtype = bound->step->dtype,
                        .output_count = 1,
                        .operand_count = BL_MATMUL_ADDEND + 1,
                        .matmul = {.depth_axes = 1, .column_axes = 1}};
  const bool splits_depth = out->rank == 3;
  for (int64_t group = 0; group + 1 < list->dims[0]; group++) {
    const int64_t first = edges[group], count = edges[group + 1] - first;
    if (count == 0 && splits_depth) BL_TRY(clear_matrix(bound, group));
    if (count == 0) continue;
    const bl_tensor operands[] = {
        splits_depth ? bl_select(out, 0, group) : bl_slice(out, 0, first, count, 1),
        bl_slice(a, splits_depth, first, count, 1),
        splits_depth ? bl_slice(b, 0, first, count, 1) : bl_select(b, 0, group), bl_integer(0),
        bl_integer(0)};
    BL_TRY(bl_cpu_matmul(
        &(bl_bound_step){.step = &step,
                         .operands = operands,
                         .bases = {bound->bases[BL_MATMUL_OUT], bound->bases[BL_MATMUL_A],
                                   bound->bases[BL_MATMUL_B]}}));
  }
  return BL_OK;
}
