#include "ops/norm/gemma_norm.h"

#include "ops/common/terms.h"
#include "ops/norm/norm.h"

bl_status bl_op_gemma_rms_norm(bl_plan *plan, const bl_tensor *x, const bl_tensor *offsets,
                               double epsilon, const bl_tensor *out, const bl_tensor *scales) {
  const bl_dtype dtype = BL_F32;
  bl_tensor weights = *BL_TERM(ADD, offsets, BL_REAL(1));
  weights.name = offsets->name;
  return bl_op_rms_norm(plan, x, &weights, epsilon, out, scales);
}
