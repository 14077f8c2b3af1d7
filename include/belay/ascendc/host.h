/* What a host program needs beside a generated aclrtlaunch_ header. */
#ifndef BELAY_ASCENDC_HOST_H
#define BELAY_ASCENDC_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif

#endif
