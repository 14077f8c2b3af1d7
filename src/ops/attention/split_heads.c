// Prepares a packed projection for attention.
#include <math.h>

#include "ops/attention/attention.h"
#include "ops/common/terms.h"

bl_status bl_op_split_heads(bl_plan *plan, const bl_tensor *packed, const bl_tensor *bias,
                            int64_t heads, const bl_tensor *const outs[]) {
  BL_TRY(bl_check_rank(packed, 3, 3));
  BL_TRY(bl_check_range("numHeads", heads, 1, INT32_MAX));
  const int64_t *dims = packed->dims, size = dims[2] / (3 * heads);
  BL_REQUIRE(dims[2] % (3 * heads) == 0,
             "%s has shape %s; its last length must be a multiple of 3 times numHeads, %" PRId64,
             packed->name, BL_SHAPE(packed), heads);
  const bl_tensor row = bl_shape(1, dims + 2);
  BL_TRY(bl_check_shape(bias, &row));
  const bl_tensor shape = bl_shape(4, (int64_t[]){dims[0], heads, dims[1], size});
  for (int i = 0; i < 3; i++) {
    BL_TRY(bl_check_shape(outs[i], &shape));
    bl_tensor terms[] = {*packed, bl_broadcast(bias, packed)};
    for (int t = 0; t < 2; t++) {
      const bl_tensor third = bl_slice(&terms[t], 2, i * heads * size, heads * size, 1);
      BL_TRY(bl_undo_layout(&third, BL_BSH, heads, heads, &terms[t]));
    }
    const bl_tensor out = bl_group_heads(outs[i], heads);
    const bl_dtype dtype = BL_F32;
    BL_SET(&out, MUL, BL_TERM(ADD, &terms[0], &terms[1]),
           BL_REAL(i == 0 ? 1 / sqrt((double)size) : 1));
  }
  return BL_OK;
}
