// Start-up and shutdown: reads the settings and wires the back end into the layers below.
// Every function may be called from any thread, and in the child of a fork.
#ifndef BELAY_RUNTIME_RUNTIME_H
#define BELAY_RUNTIME_RUNTIME_H

#include <stddef.h>

#include "base/settings.h"
#include "base/status.h"
#include "device/soc.h"
#include "runtime/backend.h"

// The machine that the environment describes.
typedef struct {
  bl_settings settings;
  const bl_soc *soc;
  bl_backend_info backend;
  size_t device_memory;  // each device's capacity in bytes
} bl_machine;

// Validates every setting. Starts nothing and changes no state.
BL_SHARED bl_status bl_runtime_describe(bl_machine *out);

// Does nothing, for one atomic load, if the runtime has started. Threads start on first use.
BL_SHARED bl_status bl_runtime_start(void);

// Starts the runtime if need be, and makes later plans, streams, memory and transfers belong to
// `backend`. Older ones stay valid, to be used when it has been switched back to. Fails as
// bl_runtime_probe does, or with BL_WRONG_STATE if AscendCL is in use on another back end.
BL_SHARED bl_status bl_runtime_switch(bl_backend backend);

// A start that the program asks for by name. Fails with BL_WRONG_STATE, and changes nothing, if it
// has asked already since the last stop.
BL_SHARED bl_status bl_runtime_open(void);

// Finishes queued work, then frees every model, context, stream, event, graph and device
// allocation. The next start reads the environment again. No other thread may be using the runtime.
// Fails with BL_WRONG_STATE if nothing has started it since the last stop, and with BL_UNSUPPORTED
// in a callback.
BL_SHARED bl_status bl_runtime_stop(void);

// These need a successful start, and hold until the next one.
BL_SHARED const bl_soc *bl_runtime_soc(void);
BL_SHARED const bl_settings *bl_runtime_settings(void);
BL_SHARED const bl_compute *bl_runtime_host_compute(void);  // the CPU's, on any back end
BL_SHARED bool bl_runtime_blocks_launches(void);            // ASCEND_LAUNCH_BLOCKING

#endif
