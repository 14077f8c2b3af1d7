#include "ops/random/dropout.h"

#include <math.h>

enum { DIGITS = 24 };  // binary ones, to which the probability is rounded

// A temporary of `count` 64-bit words, which `out_bytes` views too.
static bl_tensor temporary_words(bl_plan *plan, int64_t count, bl_tensor *out_bytes) {
  const bl_tensor shape = bl_shape(1, &count), words = bl_plan_temporary(plan, BL_U64, &shape);
  *out_bytes = words;
  out_bytes->dtype = BL_U8;
  if (plan->status == BL_OK) out_bytes->dims[0] *= 8;
  return words;
}

static int64_t eighths(int64_t count) { return count / 8 + (count % 8 != 0); }

static bl_status check_length(const bl_tensor *mask, int64_t elements) {
  BL_TRY(bl_check_dtype(mask, BL_U8));
  BL_REQUIRE(bl_tensor_count(mask) >= eighths(elements),
             "%s has shape %s; a mask for %" PRId64 " elements must have at least %" PRId64
             " bytes",
             mask->name, BL_SHAPE(mask), elements, eighths(elements));
  return BL_OK;
}

bl_status bl_check_dropout_mask(const bl_tensor *mask, const bl_tensor *shape) {
  return check_length(mask, bl_tensor_count(shape));
}

bl_tensor bl_dropout_flags(bl_plan *plan, const bl_tensor *mask, const bl_tensor *shape) {
  const int64_t used = eighths(bl_tensor_count(shape));
  const bl_tensor whole = bl_flattened(plan, mask);
  const bl_tensor packed = bl_slice(&whole, 0, 0, used, 1);

  // A byte is repeated through a word, and then byte n of the word keeps only bit n.
  bl_tensor bytes;
  const bl_tensor words = temporary_words(plan, used, &bytes), zero = bl_integer(0);
  const bl_tensor repeat = bl_integer(0x0101010101010101);
  const bl_tensor diagonal = bl_integer((int64_t)0x8040201008040201);
  bl_map(plan, BL_EXPR_MUL, BL_U64, &words, BL_INPUTS(&packed, &repeat));
  bl_map(plan, BL_EXPR_BIT_AND, BL_U64, &words, BL_INPUTS(&words, &diagonal));
  bl_tensor flags = bl_reinterpret(&bytes, BL_BOOL);
  bl_map(plan, BL_EXPR_NE, BL_U8, &flags, BL_INPUTS(&bytes, &zero));

  flags = bl_slice(&flags, 0, 0, bl_tensor_count(shape), 1);
  return bl_reshaped(plan, &flags, shape->rank, shape->dims);
}

static bl_status count_elements(const bl_ints *dims, int64_t *out_count) {
  *out_count = 1;
  for (int64_t i = 0; i < dims->count; i++) {
    BL_REQUIRE(dims->values[i] >= 0, "%s[%" PRId64 "] is %" PRId64 "; it must be at least 0",
               dims->name, i, dims->values[i]);
    BL_REQUIRE(!__builtin_mul_overflow(*out_count, dims->values[i], out_count),
               "the product of %s exceeds 2^63; it must be less", dims->name);
  }
  return BL_OK;
}

// Draws 64 bits at a time, with no comparing or packing. If a bit is set with probability q, its
// AND with a fair bit is set with q / 2, and its OR with (1 + q) / 2. So each step puts one more
// binary digit in front of q, and the digits of `keep` are worked through from the last.
static void draw_words(bl_plan *plan, int64_t keep, uint64_t key, const bl_tensor *words) {
  const int last = __builtin_ctzll(keep);
  bl_random_bits(plan, (bl_random_share){key, last, DIGITS}, 64, words);
  const bl_tensor fair = bl_plan_temporary(plan, BL_U64, words);
  for (int digit = last + 1; digit < DIGITS; digit++) {
    bl_random_bits(plan, (bl_random_share){key, digit, DIGITS}, 64, &fair);
    bl_map(plan, keep >> digit & 1 ? BL_EXPR_BIT_OR : BL_EXPR_BIT_AND, BL_U64, words,
           BL_INPUTS(words, &fair));
  }
}

static void draw_mask(bl_plan *plan, double chance, uint64_t key, const bl_tensor *mask) {
  const int64_t keep = llround(ldexp(chance, DIGITS));
  bl_tensor bytes = bl_integer(keep ? UINT8_MAX : 0);
  if (keep % (1 << DIGITS) != 0) {
    const bl_tensor words = temporary_words(plan, eighths(mask->dims[0]), &bytes);
    draw_words(plan, keep, key, &words);
    bytes = bl_slice(&bytes, 0, 0, mask->dims[0], 1);
  }
  bl_copy(plan, mask, &bytes);
}

bl_tensor bl_draw_flags(bl_plan *plan, double chance, uint64_t key, const bl_tensor *shape) {
  const int64_t length = eighths(bl_tensor_count(shape));
  const bl_tensor row = bl_shape(1, &length), mask = bl_plan_temporary(plan, BL_U8, &row);
  draw_mask(plan, chance, key, &mask);
  return bl_dropout_flags(plan, &mask, shape);
}

bl_status bl_op_dropout_mask(bl_plan *plan, const bl_ints *dims, double probability, uint64_t key,
                             const bl_tensor *mask) {
  int64_t elements = 0;
  BL_TRY(count_elements(dims, &elements));
  BL_TRY(bl_check_probability("prob", probability));
  BL_TRY(bl_check_rank(mask, 1, 1));
  BL_TRY(check_length(mask, elements));

  draw_mask(plan, 1 - probability, key, mask);
  return BL_OK;
}

bl_status bl_op_dropout_apply(bl_plan *plan, const bl_tensor *self, const bl_tensor *mask,
                              double probability, const bl_tensor *out) {
  BL_TRY(bl_check_probability("prob", probability));
  const bool is_unpacked = mask->dtype == BL_BOOL && bl_tensor_same_shape(mask, self);
  if (!is_unpacked) BL_TRY(bl_check_dropout_mask(mask, self));
  BL_TRY(bl_check_shape(out, self));
  const bl_tensor flags = is_unpacked ? *mask : bl_dropout_flags(plan, mask, self);
  const bl_tensor scale = bl_real(probability == 1 ? 0 : 1 / (1 - probability));
  bl_map(plan, BL_EXPR_SCALED_PRODUCT, self->dtype, out, BL_INPUTS(self, &flags, &scale));
  return BL_OK;
}
