// BL_LIBRARY, on operands in the host's memory. Any thread may call these.
#ifndef BELAY_BACKEND_LIBRARY_HOST_H
#define BELAY_BACKEND_LIBRARY_HOST_H

#include "engine/plan/plan.h"

// Must succeed before a routine runs. Fails with BL_UNSUPPORTED, and says what to install.
BL_SHARED bl_status bl_host_library_load(bl_routine_kind kind);

// For bl_compute.lower: fails the plan if `step` needs a library that cannot be loaded.
bool bl_host_lacks_library(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]);

bl_status bl_host_library_run(const bl_bound_step *bound);

// What those call.
bl_status bl_fourier_load(void);
bl_status bl_fourier_run(const bl_bound_step *bound);
bl_status bl_lapack_run(const bl_bound_step *bound);

#endif
