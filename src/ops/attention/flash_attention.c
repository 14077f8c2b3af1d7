#include "ops/attention/flash_attention.h"

#include <string.h>

#include "ops/attention/helpers/scaled_dot_product.h"
#include "ops/random/dropout.h"

enum { STATISTIC_REPEATS = 8, COMPRESSED_MASK_LENGTH = 2048 };

// The arguments with their layout undone. With TND, the token axis holds all the sequences.
typedef struct {
  const bl_flash_attention *options;
  bl_layout layout;
  int64_t key_heads;
  bl_attention attention;  // `kept` is one row, and there is no mask or band yet
  bl_softmax_statistics statistics;
  bool is_backward;
  bool has_statistics_by_head;  // see read_statistic
  bl_attention_gradients gradients;
} arguments;

// Tokens that attend to each other. Without TND, it stands for the whole batch.
typedef struct {
  bl_span queries, keys;
} sequence;

static bl_status read_layout(const bl_flash_attention *options, arguments *out) {
  static const bl_named_layout PADDED[] = {{"BSH", BL_BSH, BL_BSH},
                                           {"SBH", BL_SBH, BL_SBH},
                                           {"BSND", BL_BSND, BL_BSND},
                                           {"BNSD", BL_BNSD, BL_BNSD},
                                           {NULL}};
  static const bl_named_layout PACKED[] = {{"TND", BL_TND, BL_TND}, {NULL}};
  bl_named_layout named = PADDED[0];
  BL_TRY(bl_check_layout(options->layout, options->query_ends ? PACKED : PADDED, &named));
  out->layout = named.input;
  const bl_tensor *query = options->query, *key = options->key;
  const int64_t heads = options->heads;
  BL_TRY(bl_check_range("headNum", heads, 1, INT32_MAX));
  BL_TRY(bl_undo_layout(query, out->layout, heads, heads, &out->attention.query));
  BL_TRY(bl_check_rank(key, query->rank, query->rank));
  const int axis = out->layout == BL_BNSD || out->layout == BL_TND ? 1 : 2;
  const int64_t group = key->dims[axis] ? query->dims[axis] / key->dims[axis] : 0;
  BL_REQUIRE(group > 0 && heads % group == 0,
             "%s has shape %s and %s has shape %s; the heads of %s must divide headNum, %" PRId64,
             query->name, BL_SHAPE(query), key->name, BL_SHAPE(key), key->name, heads);
  out->key_heads = heads / group;
  return BL_OK;
}

// Views a tensor with `heads`. It must have the batch of the query, and the tokens and the head
// size of the views given, if any.
static bl_status read_heads(const arguments *given, const bl_tensor *tensor, int64_t heads,
                            const bl_tensor *tokens, const bl_tensor *features,
                            bl_tensor *out_view) {
  BL_TRY(bl_check_dtype(tensor, given->options->query->dtype));
  BL_TRY(bl_undo_layout(tensor, given->layout, heads, given->key_heads, out_view));
  const struct {
    const char *what;
    int axis;
    const bl_tensor *model;
  } rules[] = {{"batch size", BL_AXIS_BATCH, &given->attention.query},
               {"number of tokens", BL_AXIS_TOKEN, tokens},
               {"head size", BL_AXIS_FEATURE, features}};
  for (int i = 0; i < BL_COUNT(rules); i++) {
    const bl_tensor *model = rules[i].model;
    BL_REQUIRE(!model || model->dims[rules[i].axis] == out_view->dims[rules[i].axis],
               "%s has shape %s; it must have the %s of %s, %" PRId64, tensor->name,
               BL_SHAPE(tensor), rules[i].what, model->name, model->dims[rules[i].axis]);
  }
  return BL_OK;
}

static bl_status read_tensors(const bl_flash_gradients *gradients, arguments *out) {
  const bl_flash_attention *options = out->options;
  const int64_t heads = options->heads, key_heads = out->key_heads;
  bl_attention *a = &out->attention;
  BL_TRY(read_heads(out, options->query, heads, NULL, NULL, &a->query));
  BL_TRY(read_heads(out, options->key, key_heads, NULL, &a->query, &a->key));
  BL_TRY(read_heads(out, options->value, key_heads, &a->key, NULL, &a->value));
  BL_TRY(read_heads(out, options->out, heads, &a->query, &a->value, &a->out));
  if (!gradients) return BL_OK;
  bl_attention_gradients *views = &out->gradients;
  BL_TRY(read_heads(out, gradients->out, heads, &a->out, &a->out, &views->out));
  BL_TRY(read_heads(out, gradients->query, heads, &a->query, &a->query, &views->query));
  BL_TRY(read_heads(out, gradients->key, key_heads, &a->key, &a->key, &views->key));
  return read_heads(out, gradients->value, key_heads, &a->value, &a->value, &views->value);
}

// Batch, head, query and key.
static bl_tensor scores_shape(const arguments *given, sequence at) {
  const int64_t batch = given->attention.query.dims[BL_AXIS_BATCH];
  bl_tensor shape =
      bl_shape(4, (int64_t[]){batch, given->options->heads, at.queries.count, at.keys.count});
  shape.name = "the scores";
  return shape;
}

static bl_status spread_over_scores(const arguments *given, const bl_tensor *tensor, sequence at,
                                    bl_tensor *out_view) {
  const bl_tensor shape = scores_shape(given, at);
  BL_TRY(bl_check_broadcasts(tensor, &shape));
  const bl_tensor spread = bl_broadcast(tensor, &shape);
  *out_view = bl_group_heads(&spread, given->key_heads);
  return BL_OK;
}

static bl_status read_bias(bl_plan *plan, const bl_tensor *gradient, sequence all, arguments *out) {
  const bl_flash_attention *options = out->options;
  const bl_tensor *given = options->bias;
  BL_TRY(bl_check_range("pseType", options->bias_type, BL_BIAS_AFTER_SCALE, BL_BIAS_BEFORE_SCALE));
  out->attention.bias = out->gradients.bias = bl_integer(0);
  if (!given) return BL_OK;
  BL_TRY(bl_check_rank(given, 4, 4));
  BL_REQUIRE(given->dims[3] == all.keys.count,
             "%s has shape %s; its last length must be the number of keys, %" PRId64, given->name,
             BL_SHAPE(given), all.keys.count);
  bl_tensor bias = *given;
  const bl_tensor scale = bl_real(options->bias_type == BL_BIAS_BEFORE_SCALE ? options->scale : 1);
  if (scale.real != 1) {
    bias = bl_plan_temporary(plan, BL_F32, given);
    bias.name = given->name;
    bl_map(plan, BL_EXPR_MUL, BL_F32, &bias, BL_INPUTS(given, &scale));
  }
  BL_TRY(spread_over_scores(out, &bias, all, &out->attention.bias));
  if (!gradient || bl_tensor_count(gradient) == 0) return BL_OK;
  BL_TRY(bl_check_like(gradient, given));
  out->gradients.bias = bl_group_heads(gradient, out->key_heads);
  out->gradients.bias_scale = (float)scale.real;
  return BL_OK;
}

static bl_status read_mask(const arguments *given, sequence at, bl_tensor *out_mask) {
  const bl_sparsity *sparsity = &given->options->sparsity;
  *out_mask = bl_integer(0);
  if (!sparsity->mask) return BL_OK;
  bl_tensor mask = *sparsity->mask;
  BL_TRY(bl_check_rank(&mask, 2, given->layout == BL_TND ? 2 : 4));
  if (sparsity->mode > BL_MASK_ALONE) {
    BL_REQUIRE(
        mask.dims[mask.rank - 2] == COMPRESSED_MASK_LENGTH &&
            mask.dims[mask.rank - 1] == COMPRESSED_MASK_LENGTH,
        "%s has shape %s; sparseMode %" PRId64 " takes the compressed mask, which is [%d, %d]",
        mask.name, BL_SHAPE(&mask), sparsity->mode, COMPRESSED_MASK_LENGTH, COMPRESSED_MASK_LENGTH);
    return BL_OK;
  }
  if (given->layout == BL_TND) {  // all sequences share its first rows and columns
    mask.dims[0] = BL_MIN(mask.dims[0], at.queries.count);
    mask.dims[1] = BL_MIN(mask.dims[1], at.keys.count);
  }
  return spread_over_scores(given, &mask, at, out_mask);
}

static int64_t sequence_count(const arguments *given) {
  return given->layout == BL_TND ? given->options->query_ends->count : 1;
}

static bl_span next_span(bl_span last, const bl_ints *ends, int64_t index, const bl_tensor *view) {
  const int64_t first = last.first + last.count;
  return (bl_span){first, (ends ? ends->values[index] : view->dims[BL_AXIS_TOKEN]) - first};
}

// Sequence `index`, from the one before it or from zeros.
static sequence next_sequence(const arguments *given, sequence last, int64_t index) {
  const bl_flash_attention *options = given->options;
  return (sequence){next_span(last.queries, options->query_ends, index, &given->attention.query),
                    next_span(last.keys, options->key_ends, index, &given->attention.key)};
}

static bl_status read_dropout(bl_plan *plan, arguments *out) {
  const bl_flash_attention *options = out->options;
  const double probability = options->keep_probability;
  BL_REQUIRE(probability > 0 && probability <= 1, "keepProb is %g; it must lie in (0, 1]",
             probability);
  out->attention.kept = bl_integer(1);
  out->attention.kept_scale = (float)(1 / probability);
  if (probability == 1) return BL_OK;
  if (!options->kept_bits)
    return BL_FAIL(BL_NULL_ARGUMENT, "dropMaskOptional is null; keepProb %g needs it", probability);
  double count = 0;  // so that it cannot overflow
  sequence at = {0};
  for (int64_t i = 0; i < sequence_count(out); i++) {
    at = next_sequence(out, at, i);
    const bl_tensor shape = scores_shape(out, at);
    count += (double)(shape.dims[0] * shape.dims[1] * shape.dims[2]) * (double)shape.dims[3];
  }
  bl_tensor row = bl_shape(1, (int64_t[]){(int64_t)BL_MIN(count, 0x1p60)});
  row.name = "the scores";
  BL_TRY(bl_check_dropout_mask(options->kept_bits, &row));
  out->attention.kept = bl_dropout_flags(plan, options->kept_bits, &row);
  return BL_OK;
}

static bl_status read_statistics_layout(const char *name, arguments *out) {
  const bool is_default = !name || !*name;
  BL_REQUIRE(is_default || strcmp(name, "same_as_input") == 0,
             "%s is '%.20s'; it must be empty or same_as_input",
             out->is_backward ? "softmaxInLayout" : "softmaxOutLayout", name);
  out->has_statistics_by_head = out->layout == BL_TND && is_default;
  return BL_OK;
}

// With TND the shape is [T, N, 8], but by default each sequence's part is laid out as [N, S, 8].
static bl_status read_statistic(bl_plan *plan, const arguments *given, const bl_tensor *tensor,
                                bl_tensor *out_view) {
  const int64_t *dims = given->attention.query.dims, tokens = dims[BL_AXIS_TOKEN];
  const int64_t heads = given->options->heads, rows[] = {tokens * heads, STATISTIC_REPEATS};
  const bl_tensor shape =
      given->layout == BL_TND
          ? bl_shape(3, (int64_t[]){tokens, heads, STATISTIC_REPEATS})
          : bl_shape(4, (int64_t[]){dims[BL_AXIS_BATCH], heads, tokens, STATISTIC_REPEATS});
  BL_TRY(bl_check_dtype(tensor, BL_F32));
  BL_TRY(bl_check_shape(tensor, &shape));
  *out_view = *tensor;
  if (given->has_statistics_by_head)
    *out_view = (given->is_backward ? bl_reshaped : bl_reshaped_output)(plan, tensor, 2, rows);
  return BL_OK;
}

static bl_tensor statistic_of(const arguments *given, const bl_tensor *all, bl_span queries) {
  const int64_t heads = given->options->heads;
  bl_tensor part = *all;
  if (given->has_statistics_by_head) {
    const bl_tensor rows = bl_slice(all, 0, queries.first * heads, queries.count * heads, 1);
    bl_reshape(&rows, 4, (int64_t[]){1, heads, queries.count, STATISTIC_REPEATS}, &part);
  } else if (given->layout == BL_TND) {
    const bl_tensor rows = bl_slice(all, 0, queries.first, queries.count, 1);
    const bl_tensor by_head = bl_swap_axes(&rows, 0, 1);
    part = bl_insert_axis(&by_head, 0, 1);
  }
  if (given->is_backward) part.dims[3] = 1;
  return bl_group_heads(&part, given->key_heads);
}

static void keep_tokens(bl_span tokens, bl_tensor *first, bl_tensor *second) {
  *first = bl_slice(first, BL_AXIS_TOKEN, tokens.first, tokens.count, 1);
  *second = bl_slice(second, BL_AXIS_TOKEN, tokens.first, tokens.count, 1);
}

// Takes the sequence's part from the front of `kept`.
static bl_tensor take_kept(const arguments *given, sequence at, bl_tensor *kept) {
  const bl_tensor shape = scores_shape(given, at);
  const int64_t count = bl_tensor_count(&shape);
  bl_tensor part = bl_slice(kept, 0, 0, count, 1);
  *kept = bl_slice(kept, 0, count, kept->dims[0] - count, 1);
  bl_reshape(&part, shape.rank, shape.dims, &part);
  return bl_group_heads(&part, given->key_heads);
}

static bl_status attend_in_sequence(bl_plan *plan, arguments *given, sequence at) {
  bl_attention part = given->attention;
  BL_TRY(read_mask(given, at, &part.mask));
  if (part.kept.source == BL_MEMORY) part.kept = take_kept(given, at, &given->attention.kept);
  part.band = bl_sparse_band(&given->options->sparsity, at.queries.count, at.keys.count);
  keep_tokens(at.queries, &part.query, &part.out);
  keep_tokens(at.keys, &part.key, &part.value);
  const bl_softmax_statistics statistics = {
      statistic_of(given, &given->statistics.tops, at.queries),
      statistic_of(given, &given->statistics.sums, at.queries)};
  if (given->is_backward) {
    bl_attention_gradients gradients = given->gradients;
    keep_tokens(at.queries, &gradients.query, &gradients.out);
    keep_tokens(at.keys, &gradients.key, &gradients.value);
    bl_attend_backward(plan, &part, &statistics, &gradients);
    return BL_OK;
  }
  const bl_softmax_statistics found = bl_attend(plan, &part);
  bl_copy(plan, &statistics.tops, &found.tops);
  bl_copy(plan, &statistics.sums, &found.sums);
  return BL_OK;
}

bl_status bl_op_flash_attention(bl_plan *plan, const bl_flash_attention *options,
                                const bl_flash_gradients *gradients) {
  arguments given = {.options = options,
                     .attention.scale = (float)options->scale,
                     .is_backward = gradients != NULL};
  BL_TRY(bl_check_range("sparseMode", options->sparsity.mode, 0, BL_BAND_TO_LAST));
  BL_TRY(read_layout(options, &given));
  BL_TRY(read_tensors(gradients, &given));
  if (options->query_ends) {
    BL_TRY(bl_check_ends(options->query_ends, sequence_count(&given), &given.attention.query));
    BL_TRY(bl_check_ends(options->key_ends, sequence_count(&given), &given.attention.key));
  }
  BL_TRY(read_statistics_layout(options->statistics_layout, &given));
  BL_TRY(read_statistic(plan, &given, options->tops, &given.statistics.tops));
  BL_TRY(read_statistic(plan, &given, options->sums, &given.statistics.sums));
  sequence at = {0};
  BL_TRY(read_bias(plan, gradients ? gradients->bias : NULL, next_sequence(&given, at, 0), &given));
  BL_TRY(read_dropout(plan, &given));

  for (int64_t i = 0; i < sequence_count(&given); i++) {
    at = next_sequence(&given, at, i);
    BL_TRY(attend_in_sequence(plan, &given, at));
  }
  if (gradients) return BL_OK;
  bl_finish_output(plan, options->tops, &given.statistics.tops);
  bl_finish_output(plan, options->sums, &given.statistics.sums);
  return BL_OK;
}
