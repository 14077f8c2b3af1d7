// How much of the host this process may use. Both functions read the system anew at each call.
// `root` is the folder that holds proc/ and sys/: "" outside tests.
#ifndef BELAY_BASE_HOST_H
#define BELAY_BASE_HOST_H

#include <stddef.h>

// The CPUs in the affinity mask, capped by the cgroup's quota rounded up. At least 1.
int bl_host_cpus(const char *root);

// Bytes of physical memory, capped by the cgroup's limit.
size_t bl_host_memory(const char *root);

#endif
