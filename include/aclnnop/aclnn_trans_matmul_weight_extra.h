// The part of aclnn_trans_matmul_weight.h that is not an operator.
#ifndef BELAY_ACLNNOP_TRANS_MATMUL_WEIGHT_EXTRA_H
#define BELAY_ACLNNOP_TRANS_MATMUL_WEIGHT_EXTRA_H

#include "../aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {
#endif

// How many elements a chip needs for a weight of shape [..., n, k] once it has been rearranged.
ACL_FUNC_VISIBILITY aclnnStatus aclnnCalculateMatmulWeightSizeV2(const aclIntArray *tensorShape,
                                                                 aclDataType dataType,
                                                                 uint64_t *weightTensorSize);

#ifdef __cplusplus
}
#endif

#endif
