#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "aclnn/aclnn_base.h"
#include "api/aclnn/result.h"
#include "runtime/runtime.h"

aclnnStatus aclnnInit(const char *configPath) {
  if (configPath && *configPath && access(configPath, R_OK) != 0) {
    return BL_ACLNN_RESULT(BL_FAIL(BL_INVALID_ARGUMENT,
                                   "configPath is '%s': %s; pass a readable file or null",
                                   configPath, strerror(errno)));
  }
  return BL_ACLNN_RESULT(bl_runtime_start());
}

// Operators keep no state of their own, and the runtime lasts until aclFinalize.
aclnnStatus aclnnFinalize(void) { return ACLNN_SUCCESS; }
