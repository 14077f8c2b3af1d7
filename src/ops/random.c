#include "ops/random.h"

#include <math.h>

// As many as the type holds exactly, so that no float rounds up to 1.
static int random_bits(bl_dtype dtype) {
  switch (dtype) {
    case BL_BOOL:
      return 1;
    case BL_BF16:
      return 8;
    case BL_F16:
      return 11;
    case BL_F32:
      return 24;
    case BL_F64:
      return 53;
    default:
      return 8 * bl_dtype_size(dtype);
  }
}

int64_t bl_random_uniform(bl_plan *plan, uint64_t seed, int64_t used, const bl_tensor *out) {
  bl_tensor reals = bl_part(out, 0);
  reals.dims[0] = bl_tensor_count(out) * (bl_dtype_is_complex(out->dtype) ? 2 : 1);
  reals.strides[0] = 1;
  reals.rank = 1;

  bl_tensor places = bl_positions(&reals, 0);
  places.offset = used + 1;
  const int bits = random_bits(reals.dtype);
  const bl_tensor key = bl_integer((int64_t)seed), dropped = bl_integer(64 - bits);
  const bl_tensor integers = bl_reinterpret(&reals, bl_dtype_bits(reals.dtype));
  bl_map(plan, BL_EXPR_SPLIT_MIX, BL_U64, &integers, BL_INPUTS(&places, &key, &dropped));
  if (bl_dtype_is_float(reals.dtype)) {
    const bl_tensor unit = bl_real(ldexp(1, -bits));
    bl_map(plan, BL_EXPR_MUL, bl_dtype_arithmetic(reals.dtype), &reals,
           BL_INPUTS(&integers, &unit));
  }
  return reals.dims[0];
}
