// Starts each device as a copy of the process, in which the host's stack, and whatever the host
// allocates from now on, cannot be touched.
#ifndef BELAY_API_OPENMP_ISOLATION_H
#define BELAY_API_OPENMP_ISOLATION_H

#include <stdbool.h>
#include <stdint.h>

// Returns only in the host.
void bl_omp_fork_devices(void);

// Whether the address lies where the devices keep their stacks and what their regions allocate.
bool bl_omp_in_device_heap(uintptr_t address);

#endif
