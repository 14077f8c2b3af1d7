#include "ops/index/expert_combine.h"

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"

static bl_status check_unpadded(bool is_padded) {
  return is_padded ? BL_FAIL(BL_UNSUPPORTED, "paddedMode is true; Belay supports only false")
                   : BL_OK;
}

// `out_shape` gets the tokens and K.
static bl_status check_places(const bl_tensor *places, const bl_tensor *weights,
                              bl_tensor *out_shape) {
  if (weights) BL_TRY(bl_check_rank(weights, 2, 2));
  BL_TRY(bl_check_rank(places, 1, 1));
  *out_shape = weights ? *weights : bl_followed_by(places, 1);
  return bl_check_element_count(places, bl_tensor_count(out_shape));
}

static void guard_places(bl_plan *plan, const bl_tensor *places, const bl_tensor *rows) {
  const bl_indexed_axis axis = {.length = BL_MAX(rows->dims[0], places->dims[0])};
  bl_guard_indices(plan, axis, rows->name, places);
}

// A float32 term: for each row of `places`, the sum of the rows that it names, times any weights.
static bl_tensor sum_rows(bl_plan *plan, const bl_tensor *rows, const bl_tensor *places,
                          const bl_tensor *weights) {
  const bl_tensor shape = bl_slice(rows, 0, 0, places->dims[0], 1), first = bl_collapse(rows, 1);
  const bl_tensor wide_places = bl_converted(plan, places, BL_I64);
  const bl_tensor index = bl_insert_axis(&wide_places, 1, 1);
  bl_tensor factors;
  if (weights) {
    factors = bl_converted(plan, weights, BL_F32);
    factors = bl_insert_axis(&factors, 1, 1);
  }
  const bl_tensor sums = bl_plan_temporary(plan, BL_F32, &shape);
  bl_gather_reduce(plan, bl_trusted(rows, 0, BL_NEGATIVE_SKIPS), &sums, NULL, &first,
                   &(bl_tap_table){.index = &index, .weights = weights ? &factors : NULL});
  return sums;
}

static bl_status unpermute(bl_plan *plan, const bl_tensor *rows, const bl_tensor *places,
                           const bl_tensor *choices, const bl_tensor *weights,
                           const bl_tensor *out) {
  BL_TRY(bl_check_rank(rows, 2, 2));
  BL_TRY(bl_check_matrices(out, rows, choices->dims[0], rows->dims[1]));
  guard_places(plan, places, rows);
  const bl_tensor table = bl_reshaped(plan, places, 2, choices->dims);
  const bl_tensor sums = sum_rows(plan, rows, &table, weights);
  bl_copy(plan, out, &sums);
  return BL_OK;
}

bl_status bl_op_unpermute_tokens(bl_plan *plan, const bl_tensor *rows, const bl_tensor *places,
                                 const bl_tensor *weights, bool is_padded, const bl_tensor *out) {
  bl_tensor choices;
  BL_TRY(check_unpadded(is_padded));
  BL_TRY(check_places(places, weights, &choices));
  return unpermute(plan, rows, places, &choices, weights, out);
}

bl_status bl_op_permute_tokens_backward(bl_plan *plan, const bl_tensor *dy, const bl_tensor *places,
                                        int64_t k, bool is_padded, const bl_tensor *dx) {
  BL_TRY(check_unpadded(is_padded));
  BL_TRY(bl_check_rank(places, 1, 1));
  BL_REQUIRE(k > 0 && places->dims[0] % k == 0,
             "numTopk is %" PRId64 "; it must divide the %" PRId64 " elements of %s", k,
             places->dims[0], places->name);
  const bl_tensor choices = bl_shape(2, (int64_t[]){places->dims[0] / k, k});
  return unpermute(plan, dy, places, &choices, NULL, dx);
}

static bl_status check_backward(const bl_tensor *rows, const bl_tensor *dy,
                                const bl_tensor *choices, const bl_tensor *weights,
                                const bl_tensor *rows_gradient, const bl_tensor *weights_gradient) {
  BL_TRY(bl_check_rank(dy, 2, 2));
  BL_TRY(bl_check_matrices(dy, dy, choices->dims[0], dy->dims[1]));
  BL_TRY(bl_check_rank(rows_gradient, 2, 2));
  BL_TRY(bl_check_matrices(rows_gradient, dy, rows_gradient->dims[0], dy->dims[1]));
  if (rows) BL_TRY(bl_check_like(rows_gradient, rows));
  if (!weights) return BL_OK;
  if (!rows || !weights_gradient) {
    return BL_FAIL(BL_NULL_ARGUMENT, "%s is null, but %s is given",
                   rows ? "probsGradOut" : "permutedTokens", weights->name);
  }
  return bl_check_shape(weights_gradient, weights);
}

bl_status bl_op_unpermute_tokens_backward(bl_plan *plan, const bl_tensor *rows, const bl_tensor *dy,
                                          const bl_tensor *places, const bl_tensor *weights,
                                          bool is_padded, const bl_tensor *rows_gradient,
                                          const bl_tensor *weights_gradient) {
  bl_tensor choices;
  BL_TRY(check_unpadded(is_padded));
  BL_TRY(check_places(places, weights, &choices));
  BL_TRY(check_backward(rows, dy, &choices, weights, rows_gradient, weights_gradient));
  guard_places(plan, places, rows_gradient);

  // These have the axes [tokens, K, features].
  const bl_tensor table = bl_reshaped(plan, places, 2, choices.dims);
  const bl_tensor given = bl_followed_by(&table, 1),
                  spread = bl_insert_axis(dy, 1, choices.dims[1]);
  const bl_tensor end = bl_integer(rows_gradient->dims[0]), none = bl_integer(-1);
  const bl_tensor is_made = bl_term(plan, BL_EXPR_LT, BL_I64, BL_INPUTS(&given, &end));
  const bl_tensor index = bl_term(plan, BL_EXPR_WHERE, BL_I64, BL_INPUTS(&given, &none, &is_made));
  bl_tensor terms = spread;
  if (weights) {
    const bl_tensor factors = bl_followed_by(weights, 1), first = bl_select(rows, 0, 0);
    const bl_tensor picked = bl_plan_temporary(plan, rows->dtype, &spread);
    bl_copy(plan, &picked, BL_REAL(0));
    bl_gather(plan, bl_trusted(rows, 0, BL_NEGATIVE_SKIPS), &picked, &first, &index);
    const bl_tensor column = bl_followed_by(weights_gradient, 1);
    bl_reduce(plan, BL_SUM, 1U << 2, BL_EXPR_MUL, BL_F32, &column, BL_INPUTS(&picked, &spread));
    terms = bl_plan_temporary(plan, dy->dtype, &spread);
    bl_map(plan, BL_EXPR_MUL, BL_F32, &terms, BL_INPUTS(&spread, &factors));
  }
  const bl_tensor first = bl_select(rows_gradient, 0, 0), targets = bl_broadcast(&index, &spread);
  bl_copy(plan, rows_gradient, BL_REAL(0));
  bl_scatter(plan, BL_REPLACE, bl_trusted(rows_gradient, 0, BL_NEGATIVE_SKIPS), &first, &terms,
             &targets);
  return BL_OK;
}

static bl_status check_combination(const bl_tensor *rows, const bl_combination *c,
                                   const bl_tensor *choices, const bl_tensor *out) {
  BL_TRY(bl_check_matrices(out, rows, choices->dims[0], rows->dims[1]));
  for (int i = 0; i < 2; i++) {
    if (c->residuals[i]) BL_TRY(bl_check_shape(c->residuals[i], out));
  }
  if (!c->bias) return BL_OK;
  BL_REQUIRE(c->experts, "%s is given without expertIdxOptional; give both", c->bias->name);
  BL_TRY(bl_check_shape(c->experts, choices));
  BL_TRY(bl_check_rank(c->bias, 2, 2));
  return bl_check_matrices(c->bias, c->bias, c->bias->dims[0], rows->dims[1]);
}

bl_status bl_op_combine_experts(bl_plan *plan, const bl_tensor *rows, const bl_tensor *places,
                                bl_combination terms, int64_t mode, const bl_tensor *out) {
  enum { STACKED = 1, BY_TOKEN = 2 };
  bl_tensor choices;
  BL_TRY(bl_check_range("dropPadMode", mode, 0, STACKED | BY_TOKEN));
  BL_TRY(mode & STACKED ? bl_check_rank(rows, 3, 3) : bl_check_rank(rows, 2, 2));
  BL_TRY(check_places(places, terms.weights, &choices));
  const int64_t count =
      mode & STACKED ? bl_length_product(rows->dims[0], rows->dims[1]) : rows->dims[0];
  const bl_tensor matrix = bl_reshaped(plan, rows, 2, (int64_t[]){count, bl_column_count(rows)});
  BL_TRY(check_combination(&matrix, &terms, &choices, out));
  bl_guard_indices(plan, bl_indexed(&matrix, 0, BL_NEGATIVE_SKIPS), rows->name, places);

  const bl_dtype dtype = BL_F32;
  const bl_tensor stored = mode & BY_TOKEN ? choices : bl_transposed(&choices);
  bl_tensor table = bl_reshaped(plan, places, 2, stored.dims);
  if (!(mode & BY_TOKEN)) table = bl_transposed(&table);
  bl_tensor total = sum_rows(plan, &matrix, &table, terms.weights);
  if (terms.bias) {
    bl_guard_indices(plan, bl_indexed(terms.bias, 0, BL_NEGATIVE_FAULTS), terms.bias->name,
                     terms.experts);
    const bl_tensor biases = sum_rows(plan, terms.bias, terms.experts, terms.weights);
    total = *BL_TERM(ADD, &total, &biases);
  }
  for (int i = 0; i < 2; i++) {
    if (terms.residuals[i]) total = *BL_TERM(ADD, &total, terms.residuals[i]);
  }
  BL_SET(out, COPY, &total);
  return BL_OK;
}
