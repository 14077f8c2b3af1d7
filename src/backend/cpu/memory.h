// Device memory that is the host's own. Large copies and fills use the thread pool.
#ifndef BELAY_BACKEND_CPU_MEMORY_H
#define BELAY_BACKEND_CPU_MEMORY_H

#include "device/backend.h"

extern const bl_memory_backend bl_cpu_memory;

#endif
