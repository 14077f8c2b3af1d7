// What every aclnn operator header needs.
#ifndef BELAY_ACLNN_ACLNN_BASE_H
#define BELAY_ACLNN_ACLNN_BASE_H

#include "acl_meta.h"

#ifdef __cplusplus
extern "C" {
#endif

// Optional: operators start the runtime themselves. The configuration holds only debugging options
// for the vendor's kernels, so the file must be readable but is not used.
ACL_FUNC_VISIBILITY aclnnStatus aclnnInit(const char *configPath);
ACL_FUNC_VISIBILITY aclnnStatus aclnnFinalize(void);

#ifdef __cplusplus
}
#endif

#endif
