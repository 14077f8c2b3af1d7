#include "ops/elementwise/helpers/quantisation.h"

#include "ops/common/terms.h"

enum { DROPPED_BITS = 13, OFFSET_PLACE = 37, OFFSET_BITS = 9, MARK_PLACE = 46, LAST_BIT = 63 };
static const int64_t SCALE_MASK = UINT32_MAX >> DROPPED_BITS << DROPPED_BITS;

void bl_store_rounded(bl_plan *plan, bl_expression rounding, const bl_tensor *out,
                      const bl_tensor *values) {
  const bl_dtype dtype = BL_F32;
  const bl_tensor low = bl_lowest(out->dtype), high = bl_highest(out->dtype);
  const bl_tensor whole = bl_term(plan, rounding, dtype, BL_INPUTS(values));
  BL_SET(out, CLAMP, &whole, &low, &high);
}

bl_tensor bl_rescaled(bl_plan *plan, const bl_tensor *x, bool divides, const bl_tensor *scale,
                      const bl_tensor *offset) {
  const bl_dtype dtype = BL_F32;
  const bl_tensor *scaled = divides ? BL_TERM(DIV, x, scale) : BL_TERM(MUL, x, scale);
  return offset ? *BL_TERM(ADD, scaled, offset) : *scaled;
}

static bl_tensor extreme_of_lines(bl_plan *plan, bl_combiner which, bl_expression expression,
                                  const bl_tensor *x) {
  const bl_axes last = 1U << (x->rank - 1);
  const bl_tensor lines = bl_collapse(x, last), extremes = bl_plan_temporary(plan, BL_F32, &lines);
  bl_reduce(plan, which, last, expression, BL_F32, &extremes, BL_INPUTS(x));
  return extremes;
}

void bl_quantise_lines(bl_plan *plan, const bl_tensor *x, const bl_tensor *y,
                       const bl_tensor *scales, const bl_tensor *offsets) {
  const bl_dtype dtype = BL_F32;
  const bl_tensor top = extreme_of_lines(plan, BL_MAXIMUM, offsets ? BL_EXPR_COPY : BL_EXPR_ABS, x);
  bl_tensor scale, offset;
  if (offsets) {
    const bl_tensor bottom = extreme_of_lines(plan, BL_MINIMUM, BL_EXPR_COPY, x);
    scale = *BL_TERM(DIV, BL_TERM(SUB, &top, &bottom), BL_REAL(UINT8_MAX));
    offset = *BL_TERM(SUB, BL_REAL(INT8_MAX), BL_TERM(DIV, &top, &scale));
    const bl_tensor column = bl_insert_axis(offsets, offsets->rank, 1);
    bl_copy(plan, &column, &offset);
  } else {
    scale = *BL_TERM(DIV, &top, BL_REAL(INT8_MAX));
  }
  const bl_tensor column = bl_insert_axis(scales, scales->rank, 1);
  bl_copy(plan, &column, &scale);
  const bl_tensor values = bl_rescaled(plan, x, true, &scale, offsets ? &offset : NULL);
  bl_store_rounded(plan, BL_EXPR_ROUND, y, &values);
}

bl_tensor bl_whole_offset(bl_plan *plan, const bl_tensor *offset) {
  enum { LIMIT = 1 << (OFFSET_BITS - 1) };
  const bl_dtype dtype = BL_F32;
  return *BL_TERM(CLAMP, BL_TERM(ROUND, offset), BL_REAL(-LIMIT), BL_REAL(LIMIT - 1));
}

void bl_pack_scale(bl_plan *plan, const bl_tensor *out, const bl_tensor *scale,
                   const bl_tensor *offset, bool rounds) {
  const bl_dtype dtype = BL_I64;
  bl_tensor bits = bl_reinterpret(scale, BL_U32), rest = bl_integer(INT64_C(1) << MARK_PLACE);
  if (rounds) {
    const bl_tensor *kept = BL_TERM(SHIFT_RIGHT, &bits, BL_WHOLE(DROPPED_BITS), BL_WHOLE(LAST_BIT));
    const bl_tensor *below_half = BL_WHOLE((1 << (DROPPED_BITS - 1)) - 1);
    bits = *BL_TERM(ADD, BL_TERM(ADD, &bits, below_half), BL_TERM(BIT_AND, kept, BL_WHOLE(1)));
  }
  if (offset) {
    const bl_tensor whole = bl_whole_offset(plan, offset);
    const bl_tensor *field = BL_TERM(BIT_AND, &whole, BL_WHOLE((1 << OFFSET_BITS) - 1));
    rest = *BL_TERM(ADD, &rest, field, BL_WHOLE(INT64_C(1) << OFFSET_PLACE));
  }
  BL_SET(out, BIT_OR, BL_TERM(BIT_AND, &bits, BL_WHOLE(SCALE_MASK)), &rest);
}

bl_tensor bl_unpacked_scale(bl_plan *plan, const bl_tensor *scale) {
  if (bl_dtype_is_float(scale->dtype)) return *scale;
  const bl_tensor bits =
      bl_term(plan, BL_EXPR_BIT_AND, BL_U32, BL_INPUTS(scale, BL_WHOLE(SCALE_MASK)));
  return bl_reinterpret(&bits, BL_F32);
}

bl_tensor bl_unpacked_offset(bl_plan *plan, const bl_tensor *packed) {
  const bl_dtype dtype = BL_I64;
  const bl_tensor *at_top =
      BL_TERM(SHIFT_LEFT, packed, BL_WHOLE(64 - MARK_PLACE), BL_WHOLE(LAST_BIT));
  return *BL_TERM(SHIFT_RIGHT, at_top, BL_WHOLE(64 - OFFSET_BITS), BL_WHOLE(LAST_BIT));
}
