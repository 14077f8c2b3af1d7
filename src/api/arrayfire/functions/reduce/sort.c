// Sorting, choosing by rank, and sets.
#include "ops/reduce/sort.h"

#include <stdlib.h>

#include "af/algorithm.h"
#include "af/statistics.h"
#include "api/arrayfire/functions/reduce/lines.h"

// ArrayFire's limit for topk.
enum { MOST_CHOSEN = 256 };

// Sorts along the last axis. Elements move at random within a line, which is quick only if each
// line lies together.
static af_err sort_lines(bl_af_call *call, const bl_tensor *result, const bl_tensor *lines,
                         bool descending) {
  const int last = BL_AF_AXIS(0);
  const bl_tensor positions = bl_plan_temporary(call->plan, BL_I32, lines);
  const bool is_spread = llabs(lines->strides[last]) > 1;
  const bl_tensor keys = is_spread ? bl_plan_temporary(call->plan, lines->dtype, lines) : *lines;
  if (is_spread) bl_copy(call->plan, &keys, lines);
  TRY_STATUS(bl_op_sort(call->plan, &keys, last, descending, result, &positions));
  return AF_SUCCESS;
}

af_err af_sort(af_array *out, af_array in, unsigned dim, bool ascending) {
  BEGIN();
  REQUIRE_DIM(dim);
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  REQUIRE(AF_ERR_TYPE, !bl_dtype_is_complex(source.dtype), "in has type %s; it must be real",
          bl_af_type_name(source.dtype));
  if (source.source == BL_CONSTANT || bl_tensor_count(&source) == 0) {
    return bl_af_give(call, &source, out);
  }

  const int axis = BL_AF_AXIS(dim), last = BL_AF_AXIS(0);
  const bl_tensor lines = bl_swap_axes(&source, axis, last);
  if (lines.dims[last] == 1) return bl_af_give(call, &source, out);
  TRY(bl_af_output(call, source.dtype, &lines, &result));
  // A back end that sorts many lines side by side is quickest with both laid out alike.
  bl_tensor alike = bl_swap_axes(&result, axis, last);
  bl_tensor_make_dense(&alike);
  if (source.dtype != BL_BOOL &&
      bl_fuse_sort_values(call->plan, &source, axis, !ascending, &alike)) {
    return bl_af_give(call, &alike, out);
  }
  const bl_tensor keys = bl_af_numbers(&lines), sorted = bl_af_numbers(&result);
  TRY(sort_lines(call, &sorted, &keys, !ascending));
  result = bl_swap_axes(&result, axis, last);
  return bl_af_give(call, &result, out);
}

// The first `count` of each line in order, and the places that they came from.
typedef struct {
  bl_tensor values, places;
} ordering;

static af_err order(bl_af_call *call, bl_tensor x, int dim, int64_t count, bool ascending,
                    ordering *out) {
  const bl_tensor shape = bl_af_resized(x, dim, count);
  x = bl_af_numbers(&x);
  *out = (ordering){bl_plan_temporary(call->plan, x.dtype, &shape),
                    bl_plan_temporary(call->plan, BL_I32, &shape)};
  TRY_STATUS(
      bl_op_top(call->plan, &x, count, BL_AF_AXIS(dim), !ascending, &out->values, &out->places));
  return AF_SUCCESS;
}

af_err af_sort_index(af_array *out, af_array *indices, af_array in, unsigned dim, bool ascending) {
  BEGIN();
  REQUIRE_DIM(dim);
  READ(x, in, BL_AF_REAL);
  ordering sorted;
  TRY(order(call, x, (int)dim, bl_af_dim(&x, (int)dim), ascending, &sorted));
  return DELIVER_ALL({sorted.values, x.dtype, out}, {sorted.places, BL_U32, indices});
}

af_err af_sort_by_key(af_array *out_keys, af_array *out_values, af_array keys, af_array values,
                      unsigned dim, bool ascending) {
  BEGIN();
  REQUIRE_DIM(dim);
  READ(k, keys, BL_AF_REAL);
  READ(v, values, BL_AF_NOT_HALF);
  TRY(bl_af_check_same_dims(call, AF_ERR_SIZE, &k, &v));
  ordering sorted;
  TRY(order(call, k, (int)dim, bl_af_dim(&k, (int)dim), ascending, &sorted));
  return DELIVER_ALL({sorted.values, k.dtype, out_keys},
                     {bl_af_take(call, v, (int)dim, sorted.places), v.dtype, out_values});
}

af_err af_topk(af_array *values, af_array *indices, af_array in, int k, int dim,
               af_topk_function function) {
  BEGIN();
  READ(x, in, BL_AF_FLOATS | BL_AF_WORDS | BL_AF_HALF);
  TRY(bl_af_check_numdims(call, AF_ERR_ARG, &x, 1, AF_MAX_DIMS));
  if (dim == -1) {
    for (dim = 0; bl_af_dim(&x, dim) == 1 && dim + 1 < bl_af_numdims(&x);) dim++;
  }
  REQUIRE_DIM(dim);
  const int64_t most = BL_MIN(bl_af_dim(&x, dim), MOST_CHOSEN);
  REQUIRE(AF_ERR_ARG, k > 0 && k <= most, "k is %d and in has dims %s; k must be from 1 to %d", k,
          DIMS(&x), (int)most);
  REQUIRE(AF_ERR_NOT_SUPPORTED, dim == 0, "dim is %d; as in ArrayFire, it must be 0", dim);
  ordering best;
  TRY(order(call, x, dim, k, function & AF_TOPK_MIN, &best));
  return DELIVER_ALL({best.values, x.dtype, values}, {best.places, BL_U32, indices});
}

af_err bl_af_middles(bl_af_call *call, bl_tensor x, int axis, bl_tensor out_middles[2]) {
  const int64_t length = x.dims[axis];
  const bl_tensor shape = bl_collapse(&x, 1U << axis);
  x = bl_af_numbers(&x);
  for (int i = 0; i < 2 - length % 2; i++) {
    const bl_tensor places = bl_plan_temporary(call->plan, BL_I64, &shape);
    out_middles[1] = out_middles[i] = bl_plan_temporary(call->plan, x.dtype, &shape);
    TRY_STATUS(
        bl_op_kth(call->plan, &x, (length + 1) / 2 + i, axis, true, &out_middles[i], &places));
  }
  return AF_SUCCESS;
}

// Delivers the elements of the column `x` whose flags are true.
static af_err deliver_flagged(bl_af_call *call, bl_tensor x, bl_tensor flags, bl_dtype dtype,
                              af_array *out) {
  KEPT(kept);
  x = bl_af_numbers(&x);
  const bl_tensor numbers = bl_af_run_numbers(call, flags, 0);
  bl_tensor list = bl_af_filled(call, x.dtype, x, bl_integer(0));
  bl_af_spread(call, BL_REPLACE, list, 0, CHOOSE(flags, numbers, bl_integer(-1)), x);
  TRY(bl_af_keep(call, list, dtype, &kept));
  int64_t count = 0;
  TRY(bl_af_count_runs(call, numbers, &count));
  TRY(bl_af_recall(call, &kept, &list));
  const bl_tensor used = bl_af_along(list, 0, 0, count);
  TRY(bl_af_duplicate(call, &used, &list));
  return bl_af_give(call, &list, out);
}

static af_err read_set(bl_af_call *call, af_array handle, const char *name, bl_tensor *out_set) {
  TRY(bl_af_read(call, handle, name, BL_AF_REAL, out_set));
  REQUIRE(AF_ERR_ARG, bl_af_long_dims(out_set) <= 1 || bl_tensor_count(out_set) == 0,
          "%s has dims %s; it must be a vector", name, DIMS(out_set));
  *out_set = bl_af_as_column(call, *out_set);
  return AF_SUCCESS;
}

static af_err deliver_distinct(bl_af_call *call, bl_tensor x, bool is_sorted, af_array *out) {
  if (bl_tensor_count(&x) == 0) return bl_af_deliver_empty(call, x.dtype, out);
  ordering sorted = {.values = x};
  if (!is_sorted) TRY(order(call, x, 0, bl_tensor_count(&x), true, &sorted));
  return deliver_flagged(call, sorted.values, bl_af_run_starts(call, sorted.values, 0), x.dtype,
                         out);
}

af_err af_set_unique(af_array *out, af_array in, bool is_sorted) {
  BEGIN();
  bl_tensor x;
  TRY(read_set(call, in, "in", &x));
  return deliver_distinct(call, x, is_sorted, out);
}

// One column with both sets. An empty one may have any type.
static af_err join_sets(bl_af_call *call, af_array first, af_array second, bl_tensor *out_both,
                        int64_t *out_first_count) {
  bl_tensor a, b;
  TRY(read_set(call, first, "first", &a));
  TRY(read_set(call, second, "second", &b));
  const int64_t m = bl_tensor_count(&a), n = bl_tensor_count(&b);
  if (m > 0 && n > 0) TRY(bl_af_check_same_type(call, AF_ERR_ARG, &a, &b));
  const bl_tensor shape = bl_af_column(m + n);
  *out_both = bl_plan_temporary(call->plan, m > 0 ? a.dtype : b.dtype, &shape);
  bl_af_put(call, bl_af_along(*out_both, 0, 0, m), a);
  bl_af_put(call, bl_af_along(*out_both, 0, m, n), b);
  *out_first_count = m;
  return AF_SUCCESS;
}

// In the next two, `is_unique` is accepted and ignored: it only promises that work can be saved.
af_err af_set_union(af_array *out, af_array first, af_array second, bool is_unique) {
  BEGIN();
  (void)is_unique;
  bl_tensor both;
  int64_t first_count = 0;
  TRY(join_sets(call, first, second, &both, &first_count));
  return deliver_distinct(call, both, false, out);
}

// A stable sort puts a value's last copy from the first set just before its first from the second.
af_err af_set_intersect(af_array *out, af_array first, af_array second, bool is_unique) {
  BEGIN();
  (void)is_unique;
  bl_tensor both;
  int64_t first_count = 0;
  TRY(join_sets(call, first, second, &both, &first_count));
  const int64_t pairs = bl_tensor_count(&both) - 1;
  if (pairs < 1) return bl_af_deliver_empty(call, both.dtype, out);
  ordering sorted;
  TRY(order(call, both, 0, pairs + 1, true, &sorted));
  const bl_tensor is_second = OP(GE, sorted.places, bl_integer(first_count));
  const bl_tensor values = bl_af_along(sorted.values, 0, 0, pairs);
  const bl_tensor is_shared =
      OP(AND, OP(EQ, values, bl_af_along(sorted.values, 0, 1, pairs)),
         OP(LT, bl_af_along(is_second, 0, 0, pairs), bl_af_along(is_second, 0, 1, pairs)));
  return deliver_flagged(call, values, is_shared, both.dtype, out);
}
