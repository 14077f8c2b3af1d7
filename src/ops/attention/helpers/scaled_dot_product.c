#include "ops/attention/helpers/scaled_dot_product.h"

#include "engine/run/overlap.h"
#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/index/helpers/gather_scatter.h"

// The compositions take this many queries at a time, or for the gradient this many keys.
enum { BLOCK = 128 };

// A rectangle of the scores.
typedef struct {
  bl_span queries, keys;
} block;

static bl_tensor some_rows(const bl_tensor *tensor, bl_span rows) {
  return bl_slice(tensor, tensor->rank - 2, rows.first, rows.count, 1);
}

static bl_tensor part_of(const bl_tensor *tensor, block part) {
  if (tensor->source == BL_CONSTANT) return *tensor;
  return bl_submatrices(tensor, part.queries, part.keys);
}

// Dense matrices of this size at the start of `scratch`, which keeps its other axes.
static bl_tensor matrices_in(const bl_tensor *scratch, int64_t rows, int64_t columns) {
  bl_tensor matrices = *scratch;
  matrices.dims[scratch->rank - 2] = rows;
  matrices.dims[scratch->rank - 1] = columns;
  bl_tensor_make_dense(&matrices);
  return matrices;
}

// The part of [begin, end) that lies in [0, length).
static bl_span within(int64_t begin, int64_t end, int64_t length) {
  begin = BL_MIN(BL_MAX(begin, 0), length);
  return (bl_span){begin, BL_MAX(BL_MIN(end, length) - begin, 0)};
}

// Touches only the two corners that the band may cut off. All heads share one row of biases, since
// what is hidden depends only on the distance from query to key.
static void hide_outside_band(bl_plan *plan, const bl_tensor *scores, block at, bl_band band) {
  const int64_t rows = at.queries.count, columns = at.keys.count;
  const int64_t start = at.keys.first - at.queries.first;
  const int64_t low = band.lowest - start, high = band.highest - start;
  if (rows == 0 || columns == 0 || (low <= 1 - rows && high >= columns - 1)) return;
  const bl_tensor line = bl_shape(1, (int64_t[]){rows + columns - 1});
  const bl_tensor distances = bl_positions(&line, 0), zero = bl_integer(0), one = bl_integer(1);
  const bl_tensor lowest = bl_integer(low + rows - 1), highest = bl_integer(high + rows - 1);
  bl_tensor biases = bl_plan_temporary(plan, BL_F32, &line);
  bl_map(plan, BL_EXPR_BAND, BL_F64, &biases, BL_INPUTS(&zero, &distances, &lowest, &highest));
  biases = bl_slice(&biases, 0, rows - 1, columns, 1);
  biases = bl_insert_axis(&biases, 0, rows);
  biases.strides[0] = -1;

  const block corners[] = {
      {within(0, columns - 1 - high, rows), within(high + 1, columns, columns)},
      {within(1 - low, rows, rows), within(0, rows - 1 + low, columns)}};
  for (int i = 0; i < BL_COUNT(corners); i++) {
    const bl_tensor corner = part_of(scores, corners[i]), added = part_of(&biases, corners[i]);
    bl_map(plan, BL_EXPR_SCORE, BL_F32, &corner, BL_INPUTS(&corner, &one, &added, &zero));
  }
}

// Returns a view of `scratch`. Hidden scores are minus infinity.
static bl_tensor score(bl_plan *plan, const bl_attention *a, block at, const bl_tensor *scratch) {
  const bl_tensor scores = matrices_in(scratch, at.queries.count, at.keys.count);
  const bl_tensor query = some_rows(&a->query, at.queries), key = some_rows(&a->key, at.keys);
  const bl_tensor bias = part_of(&a->bias, at), mask = part_of(&a->mask, at);
  const bl_tensor columns = bl_transposed(&key), scale = bl_real(a->scale);
  bl_matmul(plan, &scores, &(bl_factors){.a = &query, .b = &columns});
  if (a->scale != 1 || bias.source == BL_MEMORY || mask.source == BL_MEMORY)
    bl_map(plan, BL_EXPR_SCORE, BL_F32, &scores, BL_INPUTS(&scores, &scale, &bias, &mask));
  hide_outside_band(plan, &scores, at, a->band);
  return scores;
}

// The weights after dropout: as they are if there is none, otherwise in `scratch`.
static bl_tensor drop(bl_plan *plan, const bl_attention *a, block at, const bl_tensor *weights,
                      const bl_tensor *scratch) {
  if (a->kept.source != BL_MEMORY) return *weights;
  const bl_tensor left = matrices_in(scratch, at.queries.count, at.keys.count);
  const bl_tensor kept = part_of(&a->kept, at), scale = bl_real(a->kept_scale);
  bl_map(plan, BL_EXPR_SCALED_PRODUCT, BL_F32, &left, BL_INPUTS(weights, &kept, &scale));
  return left;
}

static void compose(bl_plan *plan, const bl_attention *a, const bl_softmax_statistics *statistics) {
  const int64_t queries = bl_row_count(&a->query), keys = bl_row_count(&a->key);
  const bl_axes along = 1U << (a->out.rank - 1);
  const bl_tensor scratch = bl_new_matrices(plan, BL_F32, &a->out, BL_MIN(queries, BLOCK), keys);
  const bl_tensor one = bl_integer(1);
  for (int64_t first = 0; first < queries && plan->status == BL_OK; first += BLOCK) {
    const bl_span rows = bl_span_from(first, BLOCK, queries);
    const block at = {rows,
                      within(first + a->band.lowest, first + rows.count + a->band.highest, keys)};
    const bl_tensor tops = some_rows(&statistics->tops, rows);
    const bl_tensor sums = some_rows(&statistics->sums, rows);
    const bl_tensor value = some_rows(&a->value, at.keys), out = some_rows(&a->out, rows);
    const bl_tensor scores = score(plan, a, at, &scratch);
    bl_reduce(plan, BL_MAXIMUM, along, BL_EXPR_COPY, BL_F32, &tops, BL_INPUTS(&scores));
    bl_reduce(plan, BL_SUM, along, BL_EXPR_WEIGHT, BL_F32, &sums, BL_INPUTS(&scores, &tops, &one));
    bl_map(plan, BL_EXPR_WEIGHT, BL_F32, &scores, BL_INPUTS(&scores, &tops, &sums));
    const bl_tensor weights = drop(plan, a, at, &scores, &scratch);
    bl_matmul(plan, &out, &(bl_factors){.a = &weights, .b = &value});
  }
}

// `gradients` are those of the query, key and value, or NULL for the result.
static bool fuse(bl_plan *plan, const bl_attention *a, const bl_tensor *out,
                 const bl_tensor *statistics, const bl_tensor *gradients) {
  if (bl_tensor_count(&a->key) == 0 || bl_tensor_count(&a->value) == 0) return false;
  const bl_tensor *operands[BL_MAX_FUSED_OPERANDS] = {NULL,       NULL,      NULL,    out,
                                                      statistics, &a->query, &a->key, &a->value,
                                                      &a->bias,   &a->mask,  &a->kept};
  const int first = gradients ? 0 : 3;
  for (int i = first; i < 3; i++) operands[i] = &gradients[i];
  const bl_step step = {.primitive = gradients ? BL_ATTENTION_GRADIENT : BL_ATTENTION,
                        .dtype = BL_F32,
                        .output_count = gradients ? 3 : 2,
                        .operand_count = (int8_t)(BL_COUNT(operands) - first),
                        .attention = {a->band, a->scale, .kept_scale = a->kept_scale}};
  return bl_fuse(plan, &step, operands + first);
}

// A row for each query. Each column is dense.
static bl_tensor new_statistics(bl_plan *plan, const bl_attention *a, int count) {
  const bl_tensor rows = bl_new_matrices(plan, BL_F32, &a->out, count, bl_row_count(&a->out));
  return bl_transposed(&rows);
}

static bl_tensor column_of(const bl_tensor *tensor, int column) {
  return bl_slice(tensor, tensor->rank - 1, column, 1, 1);
}

bl_softmax_statistics bl_attend(bl_plan *plan, const bl_attention *a) {
  const bl_tensor both = new_statistics(plan, a, 2);
  const bl_softmax_statistics statistics = {column_of(&both, 0), column_of(&both, 1)};
  // The blocks of an empty batch add no steps, but there may be any number of them.
  if (bl_tensor_count(&both) > 0 && !fuse(plan, a, &a->out, &both, NULL))
    compose(plan, a, &statistics);
  return statistics;
}

// Each sequence's keys or values as one matrix, with zeros in the rows that `is_spare`.
static bl_tensor gather_pages(bl_plan *plan, const bl_tensor *cache, const bl_paging *paging,
                              const bl_tensor *is_spare) {
  const int rank = cache->rank;
  const bl_tensor pages = bl_followed_by(&paging->pages, 1),
                  index = bl_swap_axes(&pages, rank - 2, rank - 1);
  const bl_tensor with_pages = bl_insert_axis(cache, rank - 2, index.dims[rank - 2]);
  bl_tensor shape = with_pages;
  shape.dims[0] = index.dims[0];
  const bl_tensor whole = bl_plan_temporary(plan, cache->dtype, &shape);
  const bl_tensor first = bl_collapse(&with_pages, 1);
  bl_gather(plan, bl_trusted(cache, 0, BL_NEGATIVE_FAULTS), &whole, &first, &index);
  bl_tensor rows = whole;
  rows.rank--;
  rows = matrices_in(&rows, shape.dims[rank - 2] * shape.dims[rank - 1], shape.dims[rank]);
  rows = some_rows(&rows, (bl_span){0, paging->most_keys});
  const bl_tensor down = bl_transposed(is_spare), zero = bl_integer(0);
  bl_where(plan, rows.dtype, &rows, &down, &zero, &rows);
  return rows;
}

// This composition copies the keys and values, and hides what a shorter sequence lacks.
static bl_softmax_statistics attend_in_copies(bl_plan *plan, const bl_attention *attention,
                                              const bl_paging *paging) {
  const bl_dtype dtype = BL_I64;
  const int64_t queries = bl_row_count(&attention->query), keys = paging->most_keys;
  const bl_tensor column = bl_shape(2, (int64_t[]){queries, 1}), row = bl_shape(1, &keys);
  const bl_tensor query_places = bl_positions(&column, 0), key_places = bl_positions(&row, 0);
  const bl_tensor most = bl_integer(keys), factor = bl_integer(paging->follows_length);
  const bl_tensor *is_spare = BL_TERM(GE, &key_places, &paging->lengths);
  const bl_tensor *lacking = BL_TERM(SUB, &most, &paging->lengths);
  const bl_tensor *centres = BL_TERM(SUB, &query_places, lacking, &factor);
  const bl_tensor lowest = bl_integer(attention->band.lowest),
                  highest = bl_integer(attention->band.highest);
  const bl_tensor *is_early = BL_TERM(LT, &key_places, BL_TERM(ADD, centres, &lowest));
  const bl_tensor *is_late = BL_TERM(GT, &key_places, BL_TERM(ADD, centres, &highest));
  bl_attention a = *attention;
  a.mask = *BL_TERM(OR, BL_TERM(OR, is_early, is_late), BL_TERM(OR, is_spare, &attention->mask));
  a.band = (bl_band){-queries, keys};
  a.key = gather_pages(plan, &attention->key, paging, is_spare);
  a.value = gather_pages(plan, &attention->value, paging, is_spare);
  return bl_attend(plan, &a);
}

bl_softmax_statistics bl_attend_in_pages(bl_plan *plan, const bl_attention *a,
                                         const bl_paging *paging) {
  if (paging->most_keys == 0 || bl_tensor_count(&a->key) == 0 || bl_tensor_count(&a->out) == 0)
    return attend_in_copies(plan, a, paging);
  const bl_tensor both = new_statistics(plan, a, 2);
  const bl_tensor *const operands[] = {&a->out,        &both,           &a->query, &a->key,
                                       &a->value,      &a->bias,        &a->mask,  &a->kept,
                                       &paging->pages, &paging->lengths};
  const bl_step step = {
      .primitive = BL_PAGED_ATTENTION,
      .dtype = BL_F32,
      .output_count = 2,
      .operand_count = BL_COUNT(operands),
      .attention = {a->band, a->scale, 1, paging->most_keys, paging->follows_length}};
  if (!bl_fuse(plan, &step, operands)) return attend_in_copies(plan, a, paging);
  return (bl_softmax_statistics){column_of(&both, 0), column_of(&both, 1)};
}

// out = factor source, summed over the axes where their lengths differ.
static void sum_into(bl_plan *plan, const bl_tensor *out, const bl_tensor *source, float factor) {
  const bl_axes axes = bl_differing_axes(out, source);
  const bl_tensor scale = bl_real(factor);
  if (axes) {
    bl_reduce(plan, BL_SUM, axes, BL_EXPR_MUL, BL_F32, out, BL_INPUTS(source, &scale));
  } else {
    bl_map(plan, BL_EXPR_MUL, BL_F32, out, BL_INPUTS(source, &scale));
  }
}

// The temporaries of a gradient. Each block uses the scratch tensors again.
typedef struct {
  const bl_attention_gradients *gradients;
  bl_tensor tops, sums, means;
  bl_tensor query_total;
  bl_tensor weights_scratch, dropped_scratch, slopes_scratch, product_scratch;
} backward;

// Rows `keys` of `out` = factors' other, summed over the heads that share them.
static void write_key_rows(bl_plan *plan, const backward *work, const bl_tensor *out, block at,
                           const bl_tensor *factors, const bl_tensor *other) {
  const bl_tensor rows = some_rows(out, at.keys), a = bl_transposed(factors);
  const bl_tensor b = some_rows(other, at.queries);
  const bl_tensor each =
      matrices_in(&work->product_scratch, at.keys.count, out->dims[out->rank - 1]);
  const bool is_shared = !bl_tensor_same_shape(&each, &rows);
  bl_matmul(plan, is_shared ? &each : &rows, &(bl_factors){.a = &a, .b = &b});
  if (is_shared) sum_into(plan, &rows, &each, 1);
}

// `a` has a scale of 1: it is in the query.
static void differentiate_block(bl_plan *plan, const bl_attention *a, const backward *work,
                                block at) {
  const bl_attention_gradients *gradients = work->gradients;
  const bl_tensor tops = some_rows(&work->tops, at.queries);
  const bl_tensor sums = some_rows(&work->sums, at.queries);
  const bl_tensor weights = score(plan, a, at, &work->weights_scratch);
  bl_map(plan, BL_EXPR_WEIGHT, BL_F32, &weights, BL_INPUTS(&weights, &tops, &sums));
  const bl_tensor dropped = drop(plan, a, at, &weights, &work->dropped_scratch);
  write_key_rows(plan, work, &gradients->value, at, &dropped, &gradients->out);

  const bl_tensor slopes = matrices_in(&work->slopes_scratch, at.queries.count, at.keys.count);
  const bl_tensor incoming = some_rows(&gradients->out, at.queries);
  const bl_tensor value = some_rows(&a->value, at.keys), columns = bl_transposed(&value);
  const bl_tensor means = some_rows(&work->means, at.queries);
  bl_matmul(plan, &slopes, &(bl_factors){.a = &incoming, .b = &columns});
  const bl_dtype dtype = BL_F32;
  BL_SET(&slopes, MUL, &slopes, &dropped);
  BL_SET(&slopes, ADDCMUL, &slopes, &means, &weights, BL_REAL(-1));
  write_key_rows(plan, work, &gradients->key, at, &slopes, &a->query);

  const bl_tensor key = some_rows(&a->key, at.keys);
  const bl_tensor total = some_rows(&work->query_total, at.queries);
  const bl_tensor part =
      matrices_in(&work->product_scratch, at.queries.count, key.dims[key.rank - 1]);
  bl_matmul(plan, &part, &(bl_factors){.a = &slopes, .b = &key});
  BL_SET(&total, ADD, &total, &part);

  if (gradients->bias.source != BL_MEMORY) return;
  if (bl_row_count(&gradients->bias) == 1) at.queries = (bl_span){0, 1};
  const bl_tensor bias = part_of(&gradients->bias, at);
  sum_into(plan, &bias, &slopes, gradients->bias_scale);
}

// Taking the keys in blocks finishes their gradients at once, so only the query's is a running sum.
static void compose_backward(bl_plan *plan, const bl_attention *attention,
                             const bl_tensor *statistics, const bl_attention_gradients *gradients) {
  bl_attention a = *attention;
  const int last = a.out.rank - 1;
  const int64_t queries = bl_row_count(&a.query), keys = bl_row_count(&a.key);
  const int64_t width = BL_MIN(keys, BLOCK), head = BL_MAX(a.query.dims[last], a.out.dims[last]);
  const backward work = {
      .gradients = gradients,
      .tops = column_of(statistics, 0),
      .sums = column_of(statistics, 1),
      .means = column_of(statistics, 2),
      .query_total = bl_plan_temporary(plan, BL_F32, &a.query),
      .weights_scratch = bl_new_matrices(plan, BL_F32, &a.out, queries, width),
      .dropped_scratch =
          bl_new_matrices(plan, BL_F32, &a.out, queries, a.kept.source == BL_MEMORY ? width : 0),
      .slopes_scratch = bl_new_matrices(plan, BL_F32, &a.out, queries, width),
      .product_scratch = bl_new_matrices(plan, BL_F32, &a.out, BL_MAX(queries, width), head),
  };
  const bl_tensor zero = bl_integer(0);
  bl_copy(plan, &work.query_total, &zero);
  if (gradients->bias.source == BL_MEMORY) bl_copy(plan, &gradients->bias, &zero);
  a.query = bl_plan_temporary(plan, BL_F32, &a.query);
  a.scale = 1;
  sum_into(plan, &a.query, &attention->query, attention->scale);

  const bool has_keys = bl_tensor_count(&a.key) > 0 || bl_tensor_count(&a.value) > 0;
  for (int64_t first = 0; has_keys && first < keys && plan->status == BL_OK; first += BLOCK) {
    const bl_span columns = bl_span_from(first, BLOCK, keys);
    const bl_span rows =
        within(first - a.band.highest, first + columns.count - a.band.lowest, queries);
    differentiate_block(plan, &a, &work, (block){rows, columns});
  }
  sum_into(plan, &gradients->query, &work.query_total, attention->scale);
}

static bool fuse_backward(bl_plan *plan, const bl_attention *a, const bl_tensor *statistics,
                          const bl_attention_gradients *gradients) {
  if (gradients->bias.source == BL_MEMORY || !plan->compute->run[BL_ATTENTION_GRADIENT])
    return false;
  const bl_tensor *wanted[] = {&gradients->query, &gradients->key, &gradients->value};
  const bl_tensor zero = bl_integer(0);
  bl_tensor totals[] = {*wanted[0], *wanted[1], *wanted[2]};
  for (int i = 1; i < 3; i++) {
    const int last = a->out.rank - 1;
    const bl_tensor each = matrices_in(&a->out, bl_row_count(wanted[i]), wanted[i]->dims[last]);
    // Threads would race on heads that share memory.
    if (!bl_tensor_same_shape(wanted[i], &each) || wanted[i]->dtype != BL_F32 ||
        bl_overlaps_itself(wanted[i])) {
      totals[i] = bl_plan_temporary(plan, BL_F32, &each);
    }
    bl_copy(plan, &totals[i], &zero);
  }
  if (!fuse(plan, a, &gradients->out, statistics, totals)) return false;
  for (int i = 1; i < 3; i++) {
    if (totals[i].buffer != wanted[i]->buffer) sum_into(plan, wanted[i], &totals[i], 1);
  }
  return true;
}

void bl_attend_backward(bl_plan *plan, const bl_attention *a,
                        const bl_softmax_statistics *statistics,
                        const bl_attention_gradients *gradients) {
  // The third is the mean of the weights' gradients, weighted by those weights.
  const bl_tensor all = new_statistics(plan, a, 3);
  const bl_tensor tops = column_of(&all, 0), sums = column_of(&all, 1), means = column_of(&all, 2);
  bl_copy(plan, &tops, &statistics->tops);
  bl_copy(plan, &sums, &statistics->sums);
  bl_reduce(plan, BL_SUM, 1U << (all.rank - 1), BL_EXPR_MUL, BL_F32, &means,
            BL_INPUTS(&gradients->out, &a->out));
  if (!fuse_backward(plan, a, &all, gradients)) compose_backward(plan, a, &all, gradients);
}
