#include "ops/attention/helpers/head_layout.h"

#include <stdio.h>
#include <string.h>

#include "ops/common/views.h"

bl_status bl_check_layout(const char *name, const bl_named_layout *choices,
                          bl_named_layout *out_layout) {
  char allowed[64] = "";
  for (const bl_named_layout *choice = choices; name && choice->name; choice++) {
    if (strcmp(name, choice->name) != 0) continue;
    *out_layout = *choice;
    return BL_OK;
  }
  for (const bl_named_layout *choice = choices; choice->name; choice++) {
    const size_t used = strlen(allowed);
    snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? ", " : "", choice->name);
  }
  if (!name) return BL_FAIL(BL_NULL_ARGUMENT, "inputLayout is null; pass one of: %s", allowed);
  return BL_FAIL(BL_UNSUPPORTED, "inputLayout is '%.20s'; Belay supports: %s", name, allowed);
}

bl_status bl_check_ends(const bl_ints *ends, int64_t count, const bl_tensor *view) {
  const int64_t tokens = view->dims[BL_AXIS_TOKEN];
  BL_REQUIRE(ends->count == count && count > 0,
             "%s has %" PRId64 " entries; both lists need one for each sequence, and at least 1",
             ends->name, ends->count);
  for (int64_t i = 0; i < count; i++) {
    BL_TRY(bl_check_range(ends->name, ends->values[i], i ? ends->values[i - 1] : 0, tokens));
  }
  BL_REQUIRE(ends->values[count - 1] == tokens,
             "%s ends with %" PRId64 "; it must end with the number of tokens in %s, %" PRId64,
             ends->name, ends->values[count - 1], view->name, tokens);
  return BL_OK;
}

bl_status bl_check_length_count(const bl_ints *lengths, int64_t batch) {
  BL_REQUIRE(lengths->count == 1 || lengths->count >= batch,
             "%s has %" PRId64 " entries; it must have 1, or one for each of the %" PRId64
             " in the batch",
             lengths->name, lengths->count, batch);
  return BL_OK;
}

bl_tensor bl_group_heads(const bl_tensor *tensor, int64_t key_heads) {
  if (tensor->dims[BL_AXIS_HEAD] == 1) return bl_insert_axis(tensor, BL_AXIS_HEAD, 1);
  return bl_split_axis(tensor, BL_AXIS_HEAD, key_heads);
}

bl_status bl_undo_layout(const bl_tensor *given, bl_layout layout, int64_t heads, int64_t key_heads,
                         bl_tensor *out_tensor) {
  const int rank = layout == BL_BSND || layout == BL_BNSD ? 4 : 3;
  BL_TRY(bl_check_rank(given, rank, rank));
  bl_tensor tensor = bl_is_packed(layout) ? bl_insert_axis(given, 0, 1) : *given;
  if (layout == BL_BSH || layout == BL_SBH) {
    BL_REQUIRE(given->dims[2] % heads == 0,
               "%s has shape %s; its last axis must divide into %" PRId64 " heads", given->name,
               BL_SHAPE(given), heads);
    bl_reshape(given, 4, (int64_t[]){given->dims[0], given->dims[1], heads, given->dims[2] / heads},
               &tensor);
  }
  if (layout == BL_SBH) tensor = bl_swap_axes(&tensor, 0, 1);
  if (layout != BL_BNSD && layout != BL_NTD) tensor = bl_swap_axes(&tensor, 1, 2);
  BL_REQUIRE(tensor.dims[BL_AXIS_HEAD] == heads, "%s has shape %s; it must have %" PRId64 " heads",
             given->name, BL_SHAPE(given), heads);
  *out_tensor = bl_group_heads(&tensor, key_heads);
  return BL_OK;
}

bl_band bl_sparse_band(const bl_sparsity *sparsity, int64_t queries, int64_t keys) {
  // Anything beyond the lengths means no limit, and must not overflow.
  const int64_t all = queries + keys, mode = sparsity->mode;
  const int64_t shift = mode >= BL_CAUSAL_TO_LAST ? keys - queries : 0;
  const int64_t before = BL_MAX(BL_MIN(sparsity->keys_before, 2 * all), -2 * all);
  const int64_t after = BL_MAX(BL_MIN(sparsity->keys_after, 2 * all), -2 * all);
  if (!sparsity->mask || mode == BL_MASK_ALONE) return (bl_band){-all, all};
  if (mode == BL_CAUSAL_FROM_FIRST || mode == BL_CAUSAL_TO_LAST) return (bl_band){-all, shift};
  return (bl_band){shift - before, shift + after};
}
