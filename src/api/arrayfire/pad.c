// Borders around an array.
#include "api/arrayfire/functions/common/results.h"
#include "api/arrayfire/functions/common/windows.h"

static af_err read_widths(bl_af_call *call, const char *name, unsigned count, const dim_t *given,
                          int64_t out_widths[AF_MAX_DIMS]) {
  REQUIRE(AF_ERR_SIZE, count >= 1 && count <= AF_MAX_DIMS, "%s_ndims is %u; it must be from 1 to 4",
          name, count);
  REQUIRE(AF_ERR_ARG, given, "%s_dims is null; it must be a valid pointer", name);
  for (unsigned dim = 0; dim < count; dim++) {
    REQUIRE(AF_ERR_SIZE, given[dim] >= 0 && given[dim] <= BL_MAX_ELEMENTS,
            "%s_dims[%u] is %lld; it must be from 0 to 2^56", name, dim, given[dim]);
    out_widths[dim] = given[dim];
  }
  return AF_SUCCESS;
}

// Where each of `places`, which may lie outside an axis of `length`, takes its element from.
static bl_tensor folded(bl_af_call *call, af_border_type kind, bl_tensor places, int64_t length) {
  if (kind == AF_PAD_PERIODIC) return OP(REMAINDER, places, bl_integer(length));
  if (kind == AF_PAD_CLAMP_TO_EDGE) return OP(CLAMP, places, bl_integer(0), bl_integer(length - 1));
  places = OP(REMAINDER, places, bl_integer(2 * length));
  return OP(MIN, places, OP(SUB, bl_integer(2 * length - 1), places));
}

af_err af_pad(af_array *out, af_array in, unsigned begin_ndims, const dim_t *begin_dims,
              unsigned end_ndims, const dim_t *end_dims, af_border_type kind) {
  BEGIN();
  bl_af_window border = {.rank = AF_MAX_DIMS};
  TRY(read_widths(call, "begin", begin_ndims, begin_dims, border.before));
  TRY(read_widths(call, "end", end_ndims, end_dims, border.after));
  REQUIRE(AF_ERR_ARG, (unsigned)kind <= AF_PAD_PERIODIC,
          "the kind of border is %d; it must be an af_border_type", (int)kind);
  READ(x, in, BL_AF_ANY);
  const bl_dtype dtype = x.dtype;
  if (bl_tensor_count(&x) == 0) return bl_af_deliver(call, x, dtype, out);
  bl_tensor shape = x;
  for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
    shape.dims[BL_AF_AXIS(dim)] += border.before[dim] + border.after[dim];
  }
  TRY(bl_af_check_size(call, &shape));
  x = bl_af_numbers(&x);
  if (kind == AF_PAD_ZERO) x = bl_af_bordered(call, x, x.dtype, &border, NUMBER(0));
  for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
    if (bl_af_dim(&x, dim) == bl_af_dim(&shape, dim)) continue;
    bl_tensor places = bl_af_places(dim, bl_af_dim(&shape, dim));
    places.offset = -border.before[dim];
    x = bl_af_take(call, x, dim, folded(call, kind, places, bl_af_dim(&x, dim)));
  }
  return bl_af_deliver(call, x, dtype, out);
}
