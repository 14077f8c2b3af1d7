#include "ops/linalg/helpers/group_list.h"

#include "ops/common/terms.h"
#include "ops/index/helpers/gather_scatter.h"

static void guard(bl_plan *plan, const char *name, bl_tensor values, int64_t rows) {
  values.name = name;
  bl_guard_indices(plan, (bl_indexed_axis){.length = rows + 1}, "the edges of x's rows", &values);
}

bl_status bl_read_group_list(bl_plan *plan, const bl_tensor *list, bool has_ends, int64_t rows,
                             bl_tensor *out_edges) {
  BL_TRY(bl_check_rank(list, 1, 1));
  const int64_t groups = list->dims[0];
  BL_REQUIRE(groups > 0, "%s is empty; it must have an element for each group", list->name);
  const bl_tensor shape = bl_shape(1, (int64_t[]){groups + 1}), zero = bl_integer(0);
  const bl_tensor edges = bl_plan_temporary(plan, BL_I64, &shape);
  const bl_tensor starts = bl_slice(&edges, 0, 0, groups, 1);
  const bl_tensor ends = bl_slice(&edges, 0, 1, groups, 1);
  guard(plan, list->name, *list, rows);
  bl_copy(plan, &edges, &zero);
  if (has_ends) {
    bl_copy(plan, &ends, list);
    guard(plan, "the size of group ", bl_term(plan, BL_EXPR_SUB, BL_I64, BL_INPUTS(&ends, &starts)),
          rows);
  } else {
    bl_scan(plan, BL_SUM, 0, BL_I64, &ends, list);
    guard(plan, "the end of group ", ends, rows);
  }
  *out_edges = edges;
  return BL_OK;
}

bl_tensor bl_groups_of_rows(bl_plan *plan, const bl_tensor *edges, int64_t rows) {
  const bl_tensor shape = bl_shape(1, &rows), numbers = bl_positions(&shape, 0);
  const bl_tensor inner_edges = bl_slice(edges, 0, 1, edges->dims[0] - 2, 1);
  return bl_count_preceding(plan, BL_EXPR_LE, BL_I64, &inner_edges, &numbers);
}

bl_tensor bl_rows_by_group(bl_plan *plan, const bl_tensor *table, const bl_tensor *groups) {
  const bl_tensor shape = bl_shape(2, (int64_t[]){groups->dims[0], table->dims[1]});
  const bl_tensor rows = bl_plan_temporary(plan, table->dtype, &shape);
  const bl_tensor first = bl_collapse(table, 1), column = bl_insert_axis(groups, 1, 1);
  bl_gather(plan, bl_trusted(table, 0, BL_NEGATIVE_FAULTS), &rows, &first, &column);
  return rows;
}
