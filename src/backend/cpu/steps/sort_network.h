// BL_SORT and BL_SORT_VALUES for many short lines of narrow elements.
#ifndef BELAY_BACKEND_CPU_STEPS_SORT_NETWORK_H
#define BELAY_BACKEND_CPU_STEPS_SORT_NETWORK_H

#include "engine/plan/compute.h"

// Returns false, and does nothing, if the step does not suit it.
bool bl_cpu_sort_by_network(const bl_bound_step *bound, bl_status *out_status);

bool bl_cpu_fuses_sort_values(const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_cpu_sort_values(const bl_bound_step *bound);

#endif
