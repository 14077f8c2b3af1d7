// The flag behind an external event. Unlike an ordinary event's, its wait is not tied to an earlier
// recording: it holds its stream until the flag is set, and a graph repeats that at each replay.
// Tasks act on the flag as they are admitted, which is in the program's order.
// Any thread may call any function, with no lock held.
#ifndef BELAY_DEVICE_QUEUE_SIGNAL_H
#define BELAY_DEVICE_QUEUE_SIGNAL_H

#include "base/object.h"
#include "device/queue/stream.h"

typedef enum { BL_SIGNAL_SET, BL_SIGNAL_WAIT, BL_SIGNAL_CLEAR } bl_signal_action;

// NULL if memory is short.
bl_object *bl_signal_create(void);

bl_status bl_signal_enqueue(bl_object *signal, bl_signal_action action, bl_stream *stream);

#endif
