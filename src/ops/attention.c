#include "ops/attention.h"

#include <string.h>

#include "ops/attend.h"

// The axes of every tensor once its layout has been undone. Query heads are split into the key
// heads and the group that shares each.
enum { BATCH, HEAD, MEMBER, TOKEN, FEATURE, RANK };

typedef enum { BSH, BSND, BNSD } layout;

static bl_status read_layouts(const char *name, layout *out_input, layout *out_output) {
  static const struct {
    const char *name;
    layout input, output;
  } LAYOUTS[] = {
      {"BSH", BSH, BSH}, {"BSND", BSND, BSND}, {"BNSD", BNSD, BNSD}, {"BNSD_BSND", BNSD, BSND}};
  if (!name) return BL_FAIL(BL_NULL_ARGUMENT, "inputLayout is null; pass a name such as BSND");
  for (int i = 0; i < BL_COUNT(LAYOUTS); i++) {
    if (strcmp(name, LAYOUTS[i].name) != 0) continue;
    *out_input = LAYOUTS[i].input;
    *out_output = LAYOUTS[i].output;
    return BL_OK;
  }
  return BL_FAIL(BL_UNSUPPORTED,
                 "inputLayout is '%.20s'; Belay supports BSH, BSND, BNSD and BNSD_BSND", name);
}

// Splits axis 1, the heads, into `key_heads` groups. A single head is shared by all.
static bl_tensor group_heads(const bl_tensor *tensor, int64_t key_heads) {
  if (tensor->dims[HEAD] == 1) return bl_insert_axis(tensor, HEAD, 1);
  bl_tensor grouped = bl_insert_axis(tensor, HEAD, key_heads);
  grouped.dims[MEMBER] /= key_heads;
  grouped.strides[HEAD] = grouped.dims[MEMBER] * grouped.strides[MEMBER];
  return grouped;
}

static bl_status undo_layout(const bl_tensor *given, layout form, int64_t heads, int64_t key_heads,
                             bl_tensor *out_tensor) {
  BL_TRY(bl_check_rank(given, form == BSH ? 3 : 4, form == BSH ? 3 : 4));
  bl_tensor tensor = *given;
  if (form == BSH) {
    BL_REQUIRE(given->dims[2] % heads == 0,
               "%s has shape %s; its last axis must divide into %" PRId64 " heads", given->name,
               BL_SHAPE(given), heads);
    bl_reshape(given, 4, (int64_t[]){given->dims[0], given->dims[1], heads, given->dims[2] / heads},
               &tensor);
  }
  if (form != BNSD) tensor = bl_swap_axes(&tensor, 1, 2);
  BL_REQUIRE(tensor.dims[HEAD] == heads, "%s has shape %s; it must have %" PRId64 " heads",
             given->name, BL_SHAPE(given), heads);
  *out_tensor = group_heads(&tensor, key_heads);
  return BL_OK;
}

// Views a bias or mask with the axes of the scores. It may be longer than they are.
static bl_status view_over_scores(const bl_tensor *given, const bl_tensor *query, int64_t keys,
                                  bl_tensor *out_view) {
  BL_TRY(bl_check_rank(given, 2, 4));
  const int64_t batch = query->dims[BATCH], queries = query->dims[TOKEN];
  const int64_t heads = query->dims[HEAD] * query->dims[MEMBER];
  bl_tensor view = *given;
  if (view.rank == 2)
    view = bl_insert_axis(&view, queries == 1 && view.dims[0] == batch ? 1 : 0, 1);
  if (view.rank == 3) view = bl_insert_axis(&view, 1, 1);
  BL_REQUIRE((view.dims[0] == 1 || view.dims[0] == batch) &&
                 (view.dims[1] == 1 || view.dims[1] == heads) && view.dims[2] >= queries &&
                 view.dims[3] >= keys,
             "%s has shape %s; it must cover the scores, which are %s", given->name,
             BL_SHAPE(given), bl_shape_format(4, (int64_t[]){batch, heads, queries, keys}).text);
  *out_view = group_heads(&view, query->dims[HEAD]);
  out_view->strides[BATCH] *= view.dims[0] != 1;
  out_view->dims[BATCH] = batch;
  return BL_OK;
}

static bl_status read_length(const bl_ints *lengths, int64_t batch, int64_t entry, int64_t full,
                             int64_t *out_length) {
  *out_length = full;
  if (!lengths || lengths->count == 0) return BL_OK;
  BL_REQUIRE(lengths->count == 1 || lengths->count >= batch,
             "%s has %" PRId64 " entries; it must have 1, or one for each of the %" PRId64
             " in the batch",
             lengths->name, lengths->count, batch);
  *out_length = lengths->values[lengths->count == 1 ? 0 : entry];
  return bl_check_range(lengths->name, *out_length, 0, full);
}

static bl_band band_for(const bl_attention_options *options, int64_t queries, int64_t keys) {
  // Anything beyond the lengths means no limit, and must not overflow.
  const int64_t all = queries + keys, shift = options->sparse_mode >= 3 ? keys - queries : 0;
  const int64_t before = BL_MAX(BL_MIN(options->keys_before, 2 * all), -2 * all);
  const int64_t after = BL_MAX(BL_MIN(options->keys_after, 2 * all), -2 * all);
  if (!options->mask || options->sparse_mode == 1) return (bl_band){-all, all};
  if (options->sparse_mode == 2 || options->sparse_mode == 3) return (bl_band){-all, shift};
  return (bl_band){shift - before, shift + after};
}

typedef struct {
  const bl_attention_options *options;
  layout form;
  int64_t key_heads;
  bl_tensor query, out, log_sums;
} arguments;

static bl_status read_keys(const arguments *given, int64_t entry, int64_t count,
                           bl_attention *part) {
  const bl_attention_options *options = given->options;
  const bool shared = options->keys->count == 1;
  const int64_t heads = given->key_heads, index = shared ? 0 : entry;
  BL_TRY(undo_layout(&options->keys->tensors[index], given->form, heads, heads, &part->key));
  BL_TRY(undo_layout(&options->values->tensors[index], given->form, heads, heads, &part->value));
  const int64_t batch = shared ? given->query.dims[BATCH] : 1;
  BL_REQUIRE(
      part->key.dims[BATCH] == batch && part->key.dims[FEATURE] == given->query.dims[FEATURE],
      "%s has shape %s; it must have a batch of %" PRId64 " and the query's head size, %" PRId64,
      part->key.name, BL_SHAPE(&options->keys->tensors[index]), batch, given->query.dims[FEATURE]);
  BL_REQUIRE(
      part->value.dims[BATCH] == batch && part->value.dims[TOKEN] == part->key.dims[TOKEN] &&
          part->value.dims[FEATURE] == given->out.dims[FEATURE],
      "%s has shape %s; it must have the batch and length of %s and the head size of %s, %" PRId64,
      part->value.name, BL_SHAPE(&options->values->tensors[index]), part->key.name, given->out.name,
      given->out.dims[FEATURE]);
  part->key = bl_slice(&part->key, BATCH, shared ? entry : 0, count, 1);
  part->value = bl_slice(&part->value, BATCH, shared ? entry : 0, count, 1);
  return BL_OK;
}

static bl_tensor cut(const bl_tensor *tensor, bl_span batch, bl_span tokens) {
  const bl_tensor part = bl_slice(tensor, BATCH, batch.first, batch.count, 1);
  return bl_slice(&part, TOKEN, tokens.first, tokens.count, 1);
}

static bl_status cut_over_scores(const arguments *given, const bl_tensor *whole, bl_span batch,
                                 int64_t queries, int64_t keys, bl_tensor *out_part) {
  *out_part = bl_integer(0);
  if (!whole) return BL_OK;
  BL_TRY(view_over_scores(whole, &given->query, keys, out_part));
  *out_part = cut(out_part, batch, (bl_span){0, queries});
  out_part->dims[FEATURE] = keys;
  return BL_OK;
}

// The entries of `batch` share their lengths and their key tensor.
static bl_status attend_entries(bl_plan *plan, const arguments *given, bl_span batch) {
  const bl_attention_options *options = given->options;
  const int64_t entries = given->query.dims[BATCH], padded_queries = given->query.dims[TOKEN];
  bl_attention part = {.scale = (float)options->scale};
  int64_t queries = 0, keys = 0;
  BL_TRY(read_keys(given, batch.first, batch.count, &part));
  BL_TRY(read_length(options->query_lengths, entries, batch.first, padded_queries, &queries));
  BL_TRY(read_length(options->key_lengths, entries, batch.first, part.key.dims[TOKEN], &keys));
  part.key.dims[TOKEN] = part.value.dims[TOKEN] = keys;

  // A single query is a step of decoding, for which there are no sparse modes.
  const bool decodes = padded_queries == 1, reads_mask = decodes || options->sparse_mode < 2;
  part.band = decodes ? (bl_band){-1, keys} : band_for(options, queries, keys);
  BL_TRY(cut_over_scores(given, options->bias, batch, queries, keys, &part.bias));
  BL_TRY(
      cut_over_scores(given, reads_mask ? options->mask : NULL, batch, queries, keys, &part.mask));
  for (int padding = 0; padding <= (queries < padded_queries); padding++) {
    const bl_span tokens =
        padding ? (bl_span){queries, padded_queries - queries} : (bl_span){0, queries};
    if (padding) part.key.dims[TOKEN] = 0;
    part.query = cut(&given->query, batch, tokens);
    part.out = cut(&given->out, batch, tokens);
    part.log_sums = options->wants_log_sums ? cut(&given->log_sums, batch, tokens) : bl_integer(0);
    bl_attend(plan, &part);
  }
  return BL_OK;
}

static bl_status read_arguments(const bl_attention_options *options, arguments *out) {
  layout out_form = BSH;
  out->options = options;
  out->key_heads = options->key_heads ? options->key_heads : options->heads;
  BL_TRY(read_layouts(options->layout, &out->form, &out_form));
  BL_TRY(bl_check_range("numHeads", options->heads, 1, INT32_MAX));
  BL_REQUIRE(out->key_heads > 0 && options->heads % out->key_heads == 0,
             "numKeyValueHeads is %" PRId64 "; it must be 0 or divide numHeads, %" PRId64,
             options->key_heads, options->heads);
  BL_TRY(undo_layout(options->query, out->form, options->heads, out->key_heads, &out->query));
  BL_TRY(undo_layout(options->out, out_form, options->heads, out->key_heads, &out->out));
  const int64_t batch = out->query.dims[BATCH], queries = out->query.dims[TOKEN];
  BL_REQUIRE(out->out.dims[BATCH] == batch && out->out.dims[TOKEN] == queries,
             "%s has shape %s; it must have the batch (%" PRId64 ") and length (%" PRId64 ") of %s",
             options->out->name, BL_SHAPE(options->out), batch, queries, options->query->name);
  if (!options->wants_log_sums) return BL_OK;
  if (!options->log_sums)
    return BL_FAIL(BL_NULL_ARGUMENT, "softmaxLse is null, but softmaxLseFlag is set");
  const bl_tensor shape = bl_shape(4, (int64_t[]){batch, options->heads, queries, 1});
  BL_TRY(bl_check_shape(options->log_sums, &shape));
  out->log_sums = group_heads(options->log_sums, out->key_heads);
  return BL_OK;
}

bl_status bl_op_attention(bl_plan *plan, const bl_attention_options *options) {
  arguments given;
  BL_TRY(read_arguments(options, &given));
  const int64_t batch = given.query.dims[BATCH], lists = options->keys->count;
  BL_REQUIRE((lists == 1 || lists == batch) && lists > 0 && options->values->count == lists,
             "%s has %" PRId64 " tensors and %s has %" PRId64
             "; both must have 1, or one for each of "
             "the %" PRId64 " in the batch",
             options->keys->name, lists, options->values->name, options->values->count, batch);
  BL_TRY(bl_check_range("sparseMode", options->sparse_mode, 0, 4));
  if (options->sparse_mode > 0 && !options->mask && given.query.dims[TOKEN] > 1) {
    return BL_FAIL(BL_NULL_ARGUMENT,
                   "attenMaskOptional is null; sparseMode %" PRId64 " needs a mask",
                   options->sparse_mode);
  }
  const bool alike = lists == 1 && !(options->query_lengths && options->query_lengths->count > 1) &&
                     !(options->key_lengths && options->key_lengths->count > 1);
  if (alike) return attend_entries(plan, &given, (bl_span){0, batch});
  for (int64_t entry = 0; entry < batch; entry++)
    BL_TRY(attend_entries(plan, &given, (bl_span){entry, 1}));
  return BL_OK;
}
