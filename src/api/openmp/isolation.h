// Starts each device as a copy of the process, in which the host's stack, and whatever the host
// allocates from now on, cannot be touched.
#ifndef BELAY_API_OPENMP_ISOLATION_H
#define BELAY_API_OPENMP_ISOLATION_H

// Returns only in the host.
void bl_omp_fork_devices(void);

#endif
