// An event names the point in a stream at which it was last recorded. A wait or a query uses the
// recording of the moment, so recording again or destroying the event disturbs no earlier wait.
// Any thread may call any function. Each takes the event's handle.
#ifndef BELAY_DEVICE_QUEUE_EVENT_H
#define BELAY_DEVICE_QUEUE_EVENT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"
#include "device/queue/event_rules.h"
#include "device/queue/stream.h"

BL_SHARED bl_status bl_event_create(bl_event_kind kind, void **out_handle);
BL_SHARED bl_status bl_event_destroy(const void *handle);

// Call before such a use, for the chip's rules. A bad handle is left for the use itself to refuse.
BL_SHARED bl_status bl_event_check_use(const void *handle, bl_event_use use);

BL_SHARED bl_status bl_event_record(const void *handle, bl_stream *stream);

// When `stream` gets this far, the present recording stops counting as complete.
BL_SHARED bl_status bl_event_reset(const void *handle, bl_stream *stream);

// Makes the later tasks of `stream` wait. An event that was never recorded holds nothing up, unless
// it is external.
BL_SHARED bl_status bl_event_block_stream(const void *handle, bl_stream *stream);

// Also returns an earlier task's fault, which the stream's own synchronise will still report.
BL_SHARED bl_status bl_event_synchronize(const void *handle, int64_t timeout_ms);

// False for an event that was never recorded, or has been reset.
BL_SHARED bl_status bl_event_is_complete(const void *handle, bool *out_complete);

// False while the latest recording may still hold up a stream that waits for it.
BL_SHARED bl_status bl_event_waits_are_over(const void *handle, bool *out_over);

// The time from one event to another. Fails with BL_NOT_READY until their streams have reached
// both, and with BL_WRONG_STATE if either has no time.
BL_SHARED bl_status bl_event_elapsed(const void *start_handle, const void *end_handle,
                                     int64_t *out_ns);

#endif
