// Memory for temporaries. Safe from any thread, and in the child of a fork.
#ifndef BELAY_BACKEND_CPU_SCRATCH_H
#define BELAY_BACKEND_CPU_SCRATCH_H

#include <stddef.h>

// Aligned to a cache line. NULL if the host has too little.
void *bl_cpu_acquire_scratch(size_t size);

void bl_cpu_release_scratch(void *scratch);

#endif
