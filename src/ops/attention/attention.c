#include "ops/attention/attention.h"

#include "ops/attention/helpers/block_table.h"
#include "ops/common/terms.h"
#include "ops/common/views.h"

typedef struct {
  const bl_attention_options *options;
  bl_layout form;
  int64_t key_heads, batch;
  bl_tensor query, out, log_sums, sinks;
  bl_paging paging;  // of the whole batch, if there is a block table
} arguments;

// Consecutive sequences that one step attends to. With a packed layout, the spans are the first
// one's tokens, and the others follow. With pages, the keys are as many as any sequence may have.
typedef struct {
  bl_span batch, queries, keys;
} run;

// Views a bias or mask with the axes of the scores. It may be longer than they are.
static bl_status view_over_scores(const arguments *given, const bl_tensor *tensor, run at,
                                  bl_tensor *out_view) {
  *out_view = bl_integer(0);
  if (!tensor) return BL_OK;
  BL_TRY(bl_check_rank(tensor, 2, 4));
  const bool is_packed = bl_is_packed(given->form);
  const int64_t batch = given->batch, heads = given->options->heads, keys = at.keys.count;
  const int64_t queries = is_packed ? at.queries.count : given->query.dims[BL_AXIS_TOKEN];
  bl_tensor view = *tensor;
  if (view.rank == 2)
    view = bl_insert_axis(&view, !is_packed && queries == 1 && view.dims[0] == batch ? 1 : 0, 1);
  if (view.rank == 3) view = bl_insert_axis(&view, 1, 1);
  BL_REQUIRE((view.dims[0] == 1 || view.dims[0] == batch) &&
                 (view.dims[1] == 1 || view.dims[1] == heads) && view.dims[2] >= queries &&
                 view.dims[3] >= keys,
             "%s has shape %s; it must cover the scores, which are %s", tensor->name,
             BL_SHAPE(tensor), bl_shape_format(4, (int64_t[]){batch, heads, queries, keys}).text);
  *out_view = bl_group_heads(&view, given->key_heads);
  out_view->strides[BL_AXIS_BATCH] *= view.dims[0] != 1;
  *out_view = bl_slice(out_view, BL_AXIS_BATCH, at.batch.first, at.batch.count, 1);
  out_view->dims[BL_AXIS_TOKEN] = at.queries.count;
  out_view->dims[BL_AXIS_FEATURE] = keys;
  return BL_OK;
}

// The tokens of sequence `entry` in `view`.
static bl_status read_tokens(const arguments *given, const bl_ints *lengths, int64_t entry,
                             const bl_tensor *view, bl_span *out_tokens) {
  if (bl_is_packed(given->form)) {
    const int64_t first = entry > 0 ? lengths->values[entry - 1] : 0;
    *out_tokens = (bl_span){first, lengths->values[entry] - first};
    return BL_OK;
  }
  *out_tokens = (bl_span){0, view->dims[BL_AXIS_TOKEN]};
  if (!lengths || lengths->count == 0) return BL_OK;
  BL_TRY(bl_check_length_count(lengths, given->batch));
  out_tokens->count = lengths->values[lengths->count == 1 ? 0 : entry];
  return bl_check_range(lengths->name, out_tokens->count, 0, view->dims[BL_AXIS_TOKEN]);
}

// Views member `index` of the lists of keys and values.
static bl_status read_keys(const arguments *given, int64_t index, bl_attention *out) {
  const bl_attention_options *options = given->options;
  const bl_tensor *key = &options->keys->tensors[index], *value = &options->values->tensors[index];
  const bool is_paged = options->block_table != NULL;
  const bl_layout form = !is_paged ? given->form : key->rank == 4 ? BL_BNSD : BL_BSH;
  BL_TRY(bl_undo_layout(key, form, given->key_heads, given->key_heads, &out->key));
  BL_TRY(bl_undo_layout(value, form, given->key_heads, given->key_heads, &out->value));
  const int64_t batch = is_paged                   ? out->key.dims[BL_AXIS_BATCH]
                        : options->keys->count > 1 ? 1
                                                   : given->query.dims[BL_AXIS_BATCH];
  BL_REQUIRE(out->key.dims[BL_AXIS_BATCH] == batch &&
                 out->key.dims[BL_AXIS_FEATURE] == given->query.dims[BL_AXIS_FEATURE],
             "%s has shape %s; it must have a batch of %" PRId64
             " and the query's head size, %" PRId64,
             key->name, BL_SHAPE(key), batch, given->query.dims[BL_AXIS_FEATURE]);
  BL_REQUIRE(
      out->value.dims[BL_AXIS_BATCH] == batch &&
          out->value.dims[BL_AXIS_TOKEN] == out->key.dims[BL_AXIS_TOKEN] &&
          out->value.dims[BL_AXIS_FEATURE] == given->out.dims[BL_AXIS_FEATURE],
      "%s has shape %s; it must have the batch and length of %s and the head size of %s, %" PRId64,
      value->name, BL_SHAPE(value), key->name, given->out.name, given->out.dims[BL_AXIS_FEATURE]);
  BL_REQUIRE(!is_paged || out->key.dims[BL_AXIS_TOKEN] == options->block_size,
             "%s has shape %s; its blocks must hold blockSize tokens, %" PRId64, key->name,
             BL_SHAPE(key), options->block_size);
  return BL_OK;
}

static bl_tensor cut(const arguments *given, const bl_tensor *tensor, bl_span batch,
                     bl_span tokens) {
  bl_tensor part = bl_slice(tensor, BL_AXIS_TOKEN, tokens.first, tokens.count, 1);
  if (!bl_is_packed(given->form))
    return bl_slice(&part, BL_AXIS_BATCH, batch.first, batch.count, 1);
  part.dims[BL_AXIS_BATCH] = batch.count;
  part.strides[BL_AXIS_BATCH] = tokens.count * tensor->strides[BL_AXIS_TOKEN];
  return part;
}

// Writes the results of the queries of `at`, for which `part` has all but the queries.
static void attend(bl_plan *plan, const arguments *given, run at, bl_attention *part,
                   const bl_paging *paging) {
  const bl_dtype dtype = BL_F32;
  const bool has_sinks = given->options->sinks != NULL;
  const bl_tensor out = cut(given, &given->out, at.batch, at.queries);
  part->query = cut(given, &given->query, at.batch, at.queries);
  part->out = has_sinks ? bl_plan_temporary(plan, dtype, &out) : out;
  bl_softmax_statistics found =
      paging ? bl_attend_in_pages(plan, part, paging) : bl_attend(plan, part);
  if (has_sinks) {
    const bl_tensor top = *BL_TERM(MAX, &found.tops, &given->sinks);
    const bl_tensor *share =
        BL_TERM(MUL, &found.sums, BL_TERM(WEIGHT, &found.tops, &top, BL_REAL(1)));
    const bl_tensor sum = *BL_TERM(ADD, share, BL_TERM(WEIGHT, &given->sinks, &top, BL_REAL(1)));
    BL_SET(&out, MUL, &part->out, BL_TERM(DIV, share, BL_TERM(MAX, &sum, BL_REAL(1))));
    found = (bl_softmax_statistics){top, sum};
  }
  if (!given->options->wants_log_sums) return;
  const bl_tensor log_sums = cut(given, &given->log_sums, at.batch, at.queries);
  BL_SET(&log_sums, LOG_SUM, &found.tops, &found.sums);
}

// `keys` has the views that read_keys gave.
static bl_status attend_in_run(bl_plan *plan, const arguments *given, const bl_attention *keys,
                               run at) {
  const bl_attention_options *options = given->options;
  const bl_sparsity *sparsity = &options->sparsity;
  const int64_t padded = bl_is_packed(given->form) ? 0 : given->query.dims[BL_AXIS_TOKEN];
  // A single query is a step of decoding, for which only the packed layouts have sparse modes.
  const bool decodes = padded == 1, reads_mask = decodes || sparsity->mode <= BL_MASK_ALONE;
  bl_attention part = *keys;
  part.band = decodes ? (bl_band){-1, at.keys.count}
                      : bl_sparse_band(sparsity, at.queries.count, at.keys.count);
  BL_TRY(view_over_scores(given, options->bias, at, &part.bias));
  BL_TRY(view_over_scores(given, reads_mask ? sparsity->mask : NULL, at, &part.mask));
  if (options->block_table) {
    bl_paging paging = given->paging;
    paging.pages = bl_slice(&paging.pages, 0, at.batch.first, at.batch.count, 1);
    while (paging.pages.rank < part.key.rank) paging.pages = bl_insert_axis(&paging.pages, 1, 1);
    paging.lengths = bl_slice(&paging.lengths, 0, at.batch.first, at.batch.count, 1);
    paging.lengths = bl_followed_by(&paging.lengths, part.key.rank - 1);
    paging.follows_length = !decodes && sparsity->mode >= BL_CAUSAL_TO_LAST;
    attend(plan, given, at, &part, &paging);
  } else {
    const bl_span batch = options->keys->count > 1 ? (bl_span){0, 1} : at.batch;
    part.key = cut(given, &keys->key, batch, at.keys);
    part.value = cut(given, &keys->value, batch, at.keys);
    attend(plan, given, at, &part, NULL);
  }
  if (at.queries.count >= padded) return BL_OK;

  // The padding sees no key.
  at.queries = (bl_span){at.queries.count, padded - at.queries.count};
  part.key.dims[BL_AXIS_BATCH] = part.value.dims[BL_AXIS_BATCH] = 1;
  part.key.dims[BL_AXIS_TOKEN] = part.value.dims[BL_AXIS_TOKEN] = 0;
  part.bias = part.mask = bl_integer(0);
  attend(plan, given, at, &part, NULL);
  return BL_OK;
}

static bl_status read_sequence(const arguments *given, const bl_attention *keys, int64_t entry,
                               run *out_run) {
  const bl_attention_options *options = given->options;
  out_run->batch = (bl_span){entry, BL_MIN(given->batch, 1)};
  BL_TRY(read_tokens(given, options->query_lengths, entry, &given->query, &out_run->queries));
  out_run->keys = (bl_span){0, given->paging.most_keys};
  if (options->block_table) return BL_OK;
  return read_tokens(given, options->key_lengths, entry, &keys->key, &out_run->keys);
}

static bool varies(const bl_ints *lengths) { return lengths && lengths->count > 1; }

// The longest run from `entry`. Paged sequences need only agree in their number of queries, so a
// step of decoding is one run.
static bl_status read_run(const arguments *given, const bl_attention *keys, int64_t entry,
                          run *out_run) {
  const bl_attention_options *options = given->options;
  BL_TRY(read_sequence(given, keys, entry, out_run));
  if (options->keys->count > 1) return BL_OK;
  if (!varies(options->query_lengths) && !varies(options->key_lengths))
    out_run->batch.count = given->batch;
  for (; entry + out_run->batch.count < given->batch; out_run->batch.count++) {
    run next;
    BL_TRY(read_sequence(given, keys, entry + out_run->batch.count, &next));
    if (next.queries.count != out_run->queries.count || next.keys.count != out_run->keys.count)
      break;
  }
  return BL_OK;
}

static bl_status read_log_sums(const bl_attention_options *options, arguments *out) {
  if (!options->wants_log_sums) return BL_OK;
  if (!options->log_sums)
    return BL_FAIL(BL_NULL_ARGUMENT, "softmaxLse is null, but softmaxLseFlag is set");
  const int64_t heads = options->heads, queries = out->query.dims[BL_AXIS_TOKEN];
  const bool is_packed = bl_is_packed(out->form);
  const bl_tensor shape = is_packed ? bl_shape(3, (int64_t[]){queries, heads, 1})
                                    : bl_shape(4, (int64_t[]){out->batch, heads, queries, 1});
  BL_TRY(bl_check_shape(options->log_sums, &shape));
  return bl_undo_layout(options->log_sums, is_packed ? BL_TND : BL_BNSD, heads, out->key_heads,
                        &out->log_sums);
}

static bl_status read_sinks(const bl_attention_options *options, arguments *out) {
  if (!options->sinks) return BL_OK;
  const bl_tensor shape = bl_shape(1, &options->heads);
  BL_TRY(bl_check_shape(options->sinks, &shape));
  const bl_tensor grouped = bl_split_axis(options->sinks, 0, out->key_heads);
  out->sinks = bl_followed_by(&grouped, 2);
  return BL_OK;
}

static bl_status read_arguments(const bl_attention_options *options, arguments *out) {
  static const bl_named_layout LAYOUTS[] = {
      {"BSH", BL_BSH, BL_BSH},     {"BSND", BL_BSND, BL_BSND},
      {"BNSD", BL_BNSD, BL_BNSD},  {"BNSD_BSND", BL_BNSD, BL_BSND},
      {"TND", BL_TND, BL_TND},     {"NTD_TND", BL_NTD, BL_TND},
      {"TND_NTD", BL_TND, BL_NTD}, {NULL}};
  bl_named_layout layout = LAYOUTS[0];
  *out =
      (arguments){options, .key_heads = options->key_heads ? options->key_heads : options->heads};
  BL_TRY(bl_check_layout(options->layout, LAYOUTS, &layout));
  out->form = layout.input;
  BL_TRY(bl_check_range("numHeads", options->heads, 1, INT32_MAX));
  BL_REQUIRE(out->key_heads > 0 && options->heads % out->key_heads == 0,
             "numKeyValueHeads is %" PRId64 "; it must be 0 or divide numHeads, %" PRId64,
             options->key_heads, options->heads);
  BL_TRY(bl_undo_layout(options->query, out->form, options->heads, out->key_heads, &out->query));
  BL_TRY(bl_undo_layout(options->out, layout.output, options->heads, out->key_heads, &out->out));
  const int64_t batch = out->query.dims[BL_AXIS_BATCH], queries = out->query.dims[BL_AXIS_TOKEN];
  BL_REQUIRE(out->out.dims[BL_AXIS_BATCH] == batch && out->out.dims[BL_AXIS_TOKEN] == queries,
             "%s has shape %s; it must have the batch (%" PRId64 ") and length (%" PRId64 ") of %s",
             options->out->name, BL_SHAPE(options->out), batch, queries, options->query->name);
  out->batch = batch;
  if (bl_is_packed(out->form)) {
    if (!options->query_lengths || !options->key_lengths) {
      return BL_FAIL(BL_NULL_ARGUMENT, "the lengths of the %s are null; the layout %s needs them",
                     options->query_lengths ? "keys" : "queries", layout.name);
    }
    out->batch = options->query_lengths->count;
    BL_TRY(bl_check_ends(options->query_lengths, out->batch, &out->query));
  }
  BL_TRY(read_sinks(options, out));
  return read_log_sums(options, out);
}

static bl_status check_options(const arguments *given) {
  const bl_attention_options *options = given->options;
  const int64_t lists = options->keys->count;
  const bool is_packed = bl_is_packed(given->form);
  BL_REQUIRE((lists == 1 || lists == given->batch) && lists > 0 && options->values->count == lists,
             "%s has %" PRId64 " tensors and %s has %" PRId64
             "; both must have 1, or one for each of "
             "the %" PRId64 " in the batch",
             options->keys->name, lists, options->values->name, options->values->count,
             given->batch);
  BL_REQUIRE(lists == 1 || !(is_packed || options->block_table),
             "%s has %" PRId64 " tensors; with a block table or the layout TND it must have 1",
             options->keys->name, lists);
  BL_TRY(bl_check_range("sparseMode", options->sparsity.mode, 0, BL_BAND_TO_LAST));
  const bool has_modes = is_packed || given->query.dims[BL_AXIS_TOKEN] > 1;
  if (options->sparsity.mode == 0 || options->sparsity.mask || !has_modes) return BL_OK;
  return BL_FAIL(BL_NULL_ARGUMENT, "attenMaskOptional is null; sparseMode %" PRId64 " needs a mask",
                 options->sparsity.mode);
}

bl_status bl_op_attention(bl_plan *plan, const bl_attention_options *options) {
  arguments given;
  BL_TRY(read_arguments(options, &given));
  BL_TRY(check_options(&given));
  bl_attention keys = {.kept = bl_integer(1), .kept_scale = 1, .scale = (float)options->scale};
  BL_TRY(read_keys(&given, 0, &keys));
  if (options->block_table) {
    BL_TRY(bl_read_block_table(plan, options->block_table, &keys.key, options->block_size,
                               given.batch, options->key_lengths, NULL, &given.paging));
  } else if (bl_is_packed(given.form)) {
    BL_TRY(bl_check_ends(options->key_lengths, given.batch, &keys.key));
  }
  int64_t entry = 0;
  do {
    run at;
    if (entry > 0 && options->keys->count > 1) BL_TRY(read_keys(&given, entry, &keys));
    BL_TRY(read_run(&given, &keys, entry, &at));
    BL_TRY(attend_in_run(plan, &given, &keys, at));
    entry += at.batch.count;
  } while (entry < given.batch);
  return BL_OK;
}

bl_status bl_op_paged_attention(bl_plan *plan, const bl_tensor *query, const bl_tensor *key_cache,
                                const bl_tensor *value_cache, const bl_tensor *block_table,
                                const bl_ints *lengths, double scale, const bl_tensor *out) {
  BL_TRY(bl_check_rank(query, 3, 3));
  BL_TRY(bl_check_rank(out, 3, 3));
  BL_TRY(bl_check_rank(key_cache, 4, 4));
  BL_TRY(bl_check_rank(value_cache, 4, 4));
  const bl_tensor queries = bl_insert_axis(query, 1, 1), results = bl_insert_axis(out, 1, 1);
  const bl_tensor keys = bl_swap_axes(key_cache, 1, 2), values = bl_swap_axes(value_cache, 1, 2);
  return bl_op_prompt_attention(plan, &keys, &values,
                                (bl_attention_options){.query = &queries,
                                                       .layout = "BSND",
                                                       .heads = query->dims[1],
                                                       .key_heads = key_cache->dims[2],
                                                       .scale = scale,
                                                       .key_lengths = lengths,
                                                       .out = &results,
                                                       .block_table = block_table,
                                                       .block_size = key_cache->dims[1]});
}

bl_status bl_op_prompt_attention(bl_plan *plan, const bl_tensor *key, const bl_tensor *value,
                                 bl_attention_options options) {
  const bl_tensor_list keys = {key->name, 1, key}, values = {value->name, 1, value};
  options.keys = &keys;
  options.values = &values;
  return bl_op_attention(plan, &options);
}

bl_status bl_op_incremental_attention(bl_plan *plan, bl_attention_options options) {
  const bl_tensor *query = options.query;
  arguments given;
  BL_TRY(read_arguments(&options, &given));
  BL_REQUIRE(given.query.dims[BL_AXIS_TOKEN] == 1,
             "%s has shape %s; it must hold one token a sequence", query->name, BL_SHAPE(query));
  return bl_op_attention(plan, &options);
}
