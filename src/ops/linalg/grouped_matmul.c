#include "ops/linalg/grouped_matmul.h"

#include <math.h>

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/helpers/quantisation.h"
#include "ops/index/helpers/gather_scatter.h"
#include "ops/linalg/helpers/group_list.h"
#include "ops/linalg/helpers/scaled_sums.h"
#include "ops/linalg/matmul.h"

enum { NO_ACTIVATION, RELU, TANH_GELU, ERF_GELU, FAST_GELU, SILU };

// What has a value for each of a group's columns.
enum { BIAS, SCALE, WEIGHT_OFFSET, COLUMN_TERMS };

typedef struct {
  const bl_tensor_list *x, *weight, *row_scale, *out;
  const bl_tensor_list *terms[COLUMN_TERMS];
  int64_t groups, activation;
  bool is_stacked;
} product;

static const bl_tensor_list *if_given(const bl_tensor_list *list) {
  return list && list->count > 0 ? list : NULL;
}

static const bl_tensor *first_of(const bl_tensor_list *list) { return list ? list->tensors : NULL; }

// For the weight, and for what goes with its columns.
static bl_tensor of_group(const product *p, const bl_tensor_list *list, int64_t group) {
  return p->is_stacked ? bl_select(list->tensors, 0, group) : list->tensors[group];
}

static bl_status check_members(const bl_tensor_list *list, int64_t count) {
  BL_REQUIRE(list->count == count, "%s has %" PRId64 " tensors; it must have %" PRId64, list->name,
             list->count, count);
  for (int64_t i = 1; i < count; i++) {
    BL_TRY(bl_check_dtype(&list->tensors[i], list->tensors->dtype));
  }
  return BL_OK;
}

static bl_status check_absent(const bl_tensor_list *list, const char *reason) {
  BL_REQUIRE(!if_given(list), "%s is given, but %s", list->name, reason);
  return BL_OK;
}

static bl_status check_dtypes(const bl_grouped_factors *f, const product *p) {
  const bl_tensor *x = f->x->tensors, *weight = f->weight->tensors, *out = p->out->tensors;
  const bl_tensor *bias = first_of(p->terms[BIAS]);
  if (x->dtype != BL_I8 && weight->dtype == BL_I8) {
    BL_REQUIRE(p->terms[SCALE], "%s has dtype int8 and %s has not, so give antiquantScaleOptional",
               weight->name, x->name);
  } else {
    BL_TRY(bl_check_dtype(weight, x->dtype));
    BL_TRY(check_absent(f->weight_scale, "that is for int8 weights beside floats"));
    BL_TRY(check_absent(f->weight_offset, "that is for int8 weights beside floats"));
  }
  if (x->dtype == BL_I8) {
    const bl_sum_scaling scaling = {bias, first_of(p->terms[SCALE]), first_of(p->row_scale), NULL};
    BL_REQUIRE(out->dtype != BL_I32 || p->activation == NO_ACTIVATION,
               "%s has dtype int32, so actType must be 0", out->name);
    return bl_check_integer_scaling(&scaling, out);
  }
  BL_TRY(check_absent(f->scale, "x is not int8"));
  BL_TRY(check_absent(f->row_scale, "x is not int8"));
  if (bias && bias->dtype != BL_F32) BL_TRY(bl_check_dtype(bias, x->dtype));
  return out->dtype == BL_F32 ? BL_OK : bl_check_dtype(out, x->dtype);
}

static bl_status check_column_terms(const product *p, const bl_tensor_list *list) {
  BL_TRY(check_members(list, p->weight->count));
  for (int64_t i = 0; i < list->count; i++) {
    const bl_tensor *weight = &p->weight->tensors[i], row = bl_select(weight, weight->rank - 2, 0);
    BL_TRY(bl_check_shape(&list->tensors[i], &row));
  }
  return BL_OK;
}

static bl_status check_weights(product *p) {
  p->is_stacked = p->weight->count == 1 && p->weight->tensors->rank == 3;
  p->groups = p->is_stacked ? p->weight->tensors->dims[0] : p->weight->count;
  BL_REQUIRE(p->groups > 0, "%s has no matrix; it must have one for each group", p->weight->name);
  BL_TRY(check_members(p->weight, p->weight->count));
  for (int64_t i = 0; i < p->weight->count && !p->is_stacked; i++) {
    BL_TRY(bl_check_rank(&p->weight->tensors[i], 2, 2));
  }
  for (int t = 0; t < COLUMN_TERMS; t++) {
    if (p->terms[t]) BL_TRY(check_column_terms(p, p->terms[t]));
  }
  return BL_OK;
}

static bl_status check_row_scales(const product *p) {
  BL_TRY(check_members(p->row_scale, p->x->count));
  for (int64_t i = 0; i < p->x->count; i++) {
    const bl_tensor *x = &p->x->tensors[i], rows = bl_select(x, x->rank - 1, 0);
    BL_TRY(bl_check_shape(&p->row_scale->tensors[i], &rows));
  }
  return BL_OK;
}

static bl_status check_product(const bl_grouped_factors *f, const bl_group_options *options,
                               const bl_tensor_list *out, product *out_product) {
  BL_TRY(bl_check_range("splitItem", options->split_item, 0, 3));
  BL_TRY(bl_check_range("quantGroupSize", options->scale_block, 0, 0));
  BL_TRY(bl_check_range("actType", options->activation, NO_ACTIVATION, SILU));
  BL_REQUIRE(options->activation != ERF_GELU, "actType is 3; it must be 0, 1, 2, 4 or 5");
  BL_REQUIRE(f->x->count > 0, "%s is empty; it must have a tensor", f->x->name);
  const bl_tensor_list *scale = f->x->tensors->dtype == BL_I8 ? f->scale : f->weight_scale;
  product p = {f->x,
               f->weight,
               if_given(f->row_scale),
               out,
               {if_given(f->bias), if_given(scale), if_given(f->weight_offset)},
               .activation = options->activation};
  BL_TRY(check_weights(&p));
  BL_TRY(check_members(p.x, p.x->count == 1 ? 1 : p.groups));
  BL_TRY(check_members(out, options->split_item < 2 ? p.groups : 1));
  for (int64_t i = 0; i < p.x->count; i++) BL_TRY(bl_check_rank(&p.x->tensors[i], 2, BL_MAX_RANK));
  if (p.row_scale) BL_TRY(check_row_scales(&p));
  *out_product = p;
  return check_dtypes(f, &p);
}

// Where the product itself goes: `out`, unless more is to be done to it.
static bl_tensor sums_for(bl_plan *plan, const product *p, const bl_tensor *out) {
  const bool is_integer = p->x->tensors->dtype == BL_I8;
  if (!is_integer && !p->terms[BIAS] && !p->terms[SCALE] && !p->activation) return *out;
  bl_tensor sums = bl_plan_temporary(plan, is_integer ? BL_I32 : BL_F32, out);
  sums.name = out->name;
  return sums;
}

static bl_tensor activated(bl_plan *plan, int64_t activation, const bl_tensor *x) {
  const bl_dtype dtype = BL_F32;
  if (activation == RELU) return *BL_TERM(RELU, x);
  if (activation == TANH_GELU) return *BL_TERM(GELU_TANH, x);
  if (activation == FAST_GELU) return *BL_TERM(GATE, x, x, BL_REAL(1.702), BL_REAL(INFINITY));
  return activation == SILU ? *BL_TERM(SILU, x) : *x;
}

// `terms` are those that the product has, and broadcast to the sums. `row_scale` may be absent.
static bl_tensor result_of(bl_plan *plan, const product *p, const bl_tensor *x, bl_tensor sums,
                           const bl_tensor terms[COLUMN_TERMS], const bl_tensor *row_scale) {
  const bl_dtype dtype = BL_F32;
  if (p->terms[WEIGHT_OFFSET]) {
    sums = *BL_TERM(ADDCMUL, &sums, BL_SUM_OVER(1U << (x->rank - 1), x), &terms[WEIGHT_OFFSET]);
  }
  const bl_tensor column = row_scale ? bl_followed_by(row_scale, 1) : bl_integer(1);
  const bl_sum_scaling scaling = {p->terms[BIAS] ? &terms[BIAS] : NULL,
                                  p->terms[SCALE] ? &terms[SCALE] : NULL,
                                  row_scale ? &column : NULL, NULL};
  const bl_tensor values = bl_scaled_sums(plan, &sums, &scaling, p->out->tensors);
  return activated(plan, p->activation, &values);
}

// The list's tensor for `group`, or else these rows of its only one.
static bl_tensor rows_of(const product *p, const bl_tensor_list *list, int64_t group,
                         bl_span rows) {
  return list->count == p->groups ? list->tensors[group]
                                  : bl_slice(list->tensors, 0, rows.first, rows.count, 1);
}

static bl_status multiply_group(bl_plan *plan, const product *p, int64_t group, bl_span rows) {
  const bl_tensor x = rows_of(p, p->x, group, rows), out = rows_of(p, p->out, group, rows);
  const bl_tensor weight = of_group(p, p->weight, group), sums = sums_for(plan, p, &out);
  BL_TRY(bl_op_matmul(plan, &x, BL_ANY_RANK, &weight, 2, 0, &sums));
  if (sums.buffer == out.buffer) return BL_OK;
  bl_tensor terms[COLUMN_TERMS];
  for (int t = 0; t < COLUMN_TERMS; t++) {
    if (!p->terms[t]) continue;
    terms[t] = of_group(p, p->terms[t], group);
    if (t == SCALE) terms[t] = bl_unpacked_scale(plan, &terms[t]);
  }
  const bl_tensor row_scale = p->row_scale ? rows_of(p, p->row_scale, group, rows) : x;
  const bl_tensor values = result_of(plan, p, &x, sums, terms, p->row_scale ? &row_scale : NULL);
  bl_store_scaled_sums(plan, &out, &values);
  return BL_OK;
}

// Where `group` ends, as the shapes or the host's list say.
static bl_status find_end(const product *p, const bl_ints *ends, int64_t group, int64_t first,
                          int64_t *out_end) {
  const bl_tensor_list *own = p->x->count == p->groups ? p->x : p->out;
  if (own->count != p->groups) {
    BL_REQUIRE(ends, "groupListOptional is null, but the groups share the rows of x; give it");
    *out_end = ends->values[group];
    return bl_check_range(ends->name, *out_end, first, p->x->tensors->dims[0]);
  }
  BL_TRY(bl_check_rank(&own->tensors[group], 2, BL_MAX_RANK));
  *out_end = first + own->tensors[group].dims[0];
  BL_REQUIRE(!ends || ends->values[group] == *out_end,
             "%s[%" PRId64 "] is %" PRId64 "; the tensors of %s make it %" PRId64, ends->name,
             group, ends->values[group], own->name, *out_end);
  return BL_OK;
}

static bl_status check_shared_rows(const product *p, const bl_tensor_list *list, int64_t rows) {
  if (list->count == p->groups) return BL_OK;
  BL_TRY(bl_check_rank(list->tensors, 2, 2));
  BL_REQUIRE(list->tensors->dims[0] == rows,
             "%s has shape %s; the groups have %" PRId64 " rows in all", list->name,
             BL_SHAPE(list->tensors), rows);
  return BL_OK;
}

// For groups whose sizes the host knows. A list on the device has only to agree with them.
static bl_status multiply_each(bl_plan *plan, const product *p, const bl_ints *ends,
                               const bl_group_options *options) {
  int64_t rows = 0;
  for (int64_t group = 0; group < p->groups; group++) BL_TRY(find_end(p, ends, group, rows, &rows));
  BL_TRY(check_shared_rows(p, p->x, rows));
  BL_TRY(check_shared_rows(p, p->out, rows));
  const bl_tensor *list = options->list;
  if (list) {
    bl_tensor excess = bl_plan_temporary(plan, BL_I64, list);
    excess.name = "the rows that groupListOptional adds to those of the tensors of group ";
    for (int64_t group = 0, first = 0, end = 0; group < p->groups; group++, first = end) {
      BL_TRY(find_end(p, ends, group, first, &end));
      const bl_tensor known = bl_integer(options->list_type == 0 ? end : end - first);
      const bl_tensor own = bl_select(&excess, 0, group), given = bl_select(list, 0, group);
      bl_map(plan, BL_EXPR_SUB, BL_I64, &own, BL_INPUTS(&given, &known));
    }
    bl_guard_indices(plan, (bl_indexed_axis){.length = 1}, "the allowed differences", &excess);
  }
  for (int64_t group = 0, first = 0, end = 0; group < p->groups; group++, first = end) {
    BL_TRY(find_end(p, ends, group, first, &end));
    BL_TRY(multiply_group(plan, p, group, (bl_span){first, end - first}));
  }
  return BL_OK;
}

// A row for each group.
static bl_tensor table_of(bl_plan *plan, const product *p, const bl_tensor_list *list) {
  if (p->is_stacked) return *list->tensors;
  const bl_tensor shape = bl_insert_axis(list->tensors, 0, p->groups);
  const bl_tensor table = bl_plan_temporary(plan, shape.dtype, &shape);
  for (int64_t group = 0; group < p->groups; group++) {
    const bl_tensor row = bl_select(&table, 0, group);
    bl_copy(plan, &row, &list->tensors[group]);
  }
  return table;
}

static void finish_shared_rows(bl_plan *plan, const product *p, const bl_tensor *sums,
                               const bl_tensor *edges) {
  const bl_tensor groups = bl_groups_of_rows(plan, edges, sums->dims[0]);
  bl_tensor terms[COLUMN_TERMS];
  for (int t = 0; t < COLUMN_TERMS; t++) {
    if (p->terms[t]) terms[t] = table_of(plan, p, p->terms[t]);
  }
  if (p->terms[SCALE]) terms[SCALE] = bl_unpacked_scale(plan, &terms[SCALE]);
  const bl_tensor column = bl_collapse(sums, 1U << 1), numbers = bl_positions(&column, 0);
  const bl_tensor end = bl_select(edges, 0, p->groups);
  const bl_tensor in_group = bl_term(plan, BL_EXPR_LT, BL_I64, BL_INPUTS(&numbers, &end));
  for (int t = 0; t < COLUMN_TERMS; t++) {
    if (p->terms[t]) terms[t] = bl_rows_by_group(plan, &terms[t], &groups);
  }
  const bl_tensor values = result_of(plan, p, p->x->tensors, *sums, terms, first_of(p->row_scale));
  const bl_dtype dtype = values.dtype;
  bl_store_scaled_sums(plan, p->out->tensors, BL_TERM(WHERE, &values, BL_REAL(0), &in_group));
}

static bl_status multiply_shared_rows(bl_plan *plan, const product *p,
                                      const bl_group_options *options) {
  const bl_tensor *x = p->x->tensors, *out = p->out->tensors;
  for (int64_t i = 0; i < p->weight->count; i++) {
    const bl_tensor weight = of_group(p, p->weight, i);
    bl_tensor shape = *out;
    BL_TRY(bl_check_factors(x, &weight, 2, &shape));
    BL_TRY(bl_check_shape(out, &shape));
  }
  bl_tensor edges;
  BL_TRY(bl_read_group_list(plan, options->list, options->list_type == 0, x->dims[0], &edges));
  const bl_tensor sums = sums_for(plan, p, out);
  bl_copy(plan, &sums, BL_REAL(0));
  for (int64_t i = 0; i < p->weight->count; i++) {
    const bl_tensor stack = bl_with_rank(&p->weight->tensors[i], 3);
    const bl_tensor own_edges = bl_slice(&edges, 0, i, stack.dims[0] + 1, 1);
    bl_grouped_matmul(plan, &sums, x, &stack, &own_edges);
  }
  if (sums.buffer != out->buffer) finish_shared_rows(plan, p, &sums, &edges);
  return BL_OK;
}

static bl_status multiply_shared_depth(bl_plan *plan, const bl_tensor *a, const bl_tensor *b,
                                       const bl_tensor *list, bool has_ends, const bl_tensor *out) {
  bl_tensor shape = *out, edges;
  BL_TRY(bl_check_factors(a, b, 2, &shape));
  BL_TRY(bl_read_group_list(plan, list, has_ends, a->dims[1], &edges));
  shape = bl_insert_axis(&shape, 0, list->dims[0]);
  BL_TRY(bl_check_shape(out, &shape));
  bl_grouped_matmul(plan, out, a, b, &edges);
  return BL_OK;
}

static bl_status check_grouping(const bl_group_options *options) {
  const int64_t axis = options->axis;
  BL_REQUIRE(axis == BL_NO_GROUPED_AXIS || axis == BL_GROUPED_ROWS || axis == BL_GROUPED_DEPTH,
             "groupType is %" PRId64 "; it must be -1, 0 or 2", axis);
  if (options->list_type == 2) {
    return BL_FAIL(BL_UNSUPPORTED, "groupListType is 2, which Belay lacks; it must be 0 or 1");
  }
  BL_TRY(bl_check_range("groupListType", options->list_type, 0, 1));
  BL_REQUIRE(axis != BL_NO_GROUPED_AXIS || !options->list,
             "groupType is -1, so groupListOptional must be null");
  BL_REQUIRE(axis != BL_GROUPED_DEPTH || options->list,
             "groupType is 2, so groupListOptional must be given");
  return BL_OK;
}

bl_status bl_op_grouped_matmul(bl_plan *plan, bl_grouped_factors factors, bl_group_options options,
                               const bl_tensor_list *out) {
  product p;
  BL_TRY(check_grouping(&options));
  BL_TRY(check_product(&factors, &options, out, &p));
  if (options.axis == BL_GROUPED_DEPTH) {
    BL_REQUIRE(p.groups == 1 && !p.is_stacked && bl_dtype_is_float(p.weight->tensors->dtype) &&
                   !p.terms[BIAS] && !p.activation,
               "groupType is 2, so x and weight must be one matrix of floats each, with no bias "
               "and no activation");
    return multiply_shared_depth(plan, p.x->tensors, p.weight->tensors, options.list,
                                 options.list_type == 0, out->tensors);
  }
  if (!options.list) return multiply_each(plan, &p, NULL, &options);
  const bl_tensor groups = bl_shape(1, &p.groups);
  BL_TRY(bl_check_shape(options.list, &groups));
  return p.x->count == 1 && out->count == 1 ? multiply_shared_rows(plan, &p, &options)
                                            : multiply_each(plan, &p, NULL, &options);
}

bl_status bl_op_listed_matmul(bl_plan *plan, bl_grouped_factors factors, const bl_ints *ends,
                              int64_t split_item, const bl_tensor_list *out) {
  const bl_group_options options = {.split_item = split_item};
  product p;
  BL_TRY(check_product(&factors, &options, out, &p));
  if (ends && ends->count == 0) ends = NULL;
  BL_REQUIRE(!ends || ends->count == p.groups,
             "%s has %" PRId64 " entries; it must have one for each of the %" PRId64 " groups",
             ends->name, ends->count, p.groups);
  return multiply_each(plan, &p, ends, &options);
}

bl_status bl_op_add_grouped_matmul(bl_plan *plan, const bl_tensor *x, const bl_tensor *dy,
                                   const bl_tensor *ends, const bl_tensor *totals,
                                   bool transposes_x, bool transposes_dy, int64_t axis) {
  BL_REQUIRE(transposes_x && !transposes_dy && axis == BL_GROUPED_DEPTH,
             "transposeX is %d, transposeWeight is %d and groupType is %" PRId64
             "; they must be 1, 0 and 2",
             transposes_x, transposes_dy, axis);
  BL_TRY(bl_check_rank(x, 2, 2));
  BL_TRY(bl_check_rank(dy, 2, 2));
  BL_TRY(bl_check_dtype(dy, x->dtype));
  BL_TRY(bl_check_rank(ends, 1, 1));
  const bl_tensor a = bl_transposed(x);
  // Callers also give the stack as one tall matrix.
  bl_tensor stack = *totals;
  if (totals->rank == 2 && ends->dims[0] > 0 && totals->dims[0] % ends->dims[0] == 0) {
    stack = bl_split_axis(totals, 0, ends->dims[0]);
  }
  bl_tensor sums = bl_plan_temporary(plan, BL_F32, &stack);
  sums.name = totals->name;
  BL_TRY(multiply_shared_depth(plan, &a, dy, ends, true, &sums));
  bl_map(plan, BL_EXPR_ADD, BL_F32, &stack, BL_INPUTS(&stack, &sums));
  return BL_OK;
}
