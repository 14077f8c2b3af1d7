// A group list shares the rows of a matrix out among experts, in order. It lies in device memory,
// so it is read and checked when the task runs.
#ifndef BELAY_OPS_LINALG_HELPERS_GROUP_LIST_H
#define BELAY_OPS_LINALG_HELPERS_GROUP_LIST_H

#include "ops/common/arguments.h"

// `list` has each group's size, or else where it ends. `out_edges` gets 0 and then those ends, as
// BL_GROUPED_MATMUL takes them. A negative size, or an end beyond `rows`, is a fault.
bl_status bl_read_group_list(bl_plan *plan, const bl_tensor *list, bool has_ends, int64_t rows,
                             bl_tensor *out_edges);

// The group of each row. Rows after the last group's end count as that group's.
bl_tensor bl_groups_of_rows(bl_plan *plan, const bl_tensor *edges, int64_t rows);

// A matrix with the row of `table` that each of those groups names.
bl_tensor bl_rows_by_group(bl_plan *plan, const bl_tensor *table, const bl_tensor *groups);

#endif
