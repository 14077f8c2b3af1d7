// The end of everything that the devices hold.
#ifndef BELAY_DEVICE_TEARDOWN_H
#define BELAY_DEVICE_TEARDOWN_H

// Finishes queued work, then frees every stream, context, event, graph and device allocation.
// Not for a callback, and no other thread may be creating any of them.
void bl_devices_tear_down(void);

#endif
