// Facts about the operator tables. The build generates their definitions.
#ifndef BELAY_API_ACLNN_CATALOG_H
#define BELAY_API_ACLNN_CATALOG_H

#include "base/macros.h"

// In-place forms count separately.
BL_SHARED int bl_aclnn_operator_count(void);

#endif
