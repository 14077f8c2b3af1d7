// What a chip allows of an event, which depends on how it was made. A device has few of the signals
// that let one stream wait for another, and each event that syncs takes one.
// Any thread may call any function, with any lock held.
#ifndef BELAY_DEVICE_QUEUE_EVENT_RULES_H
#define BELAY_DEVICE_QUEUE_EVENT_RULES_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/status.h"

typedef enum {
  BL_EVENT_PLAIN,      // holds a signal from a recording until it is reset
  BL_EVENT_WITH_FLAG,  // holds one all its life
  BL_EVENT_EX,         // may hold one from its first recording, and cannot be reset
} bl_event_maker;

typedef struct {
  bl_event_maker maker;
  int device;
  bool timed, syncs;
  bool is_external;  // see signal.h
} bl_event_kind;

typedef enum { BL_USE_WAIT, BL_USE_RESET, BL_USE_WAIT_QUERY, BL_USE_OLD_QUERY } bl_event_use;

bl_status bl_event_kind_allows(bl_event_kind kind, bl_event_use use);

// `holds` says whether the event has a signal, and starts as false. Each does nothing if repeated.
bl_status bl_event_take_signal(bl_event_kind kind, atomic_bool *holds);
void bl_event_return_signal(bl_event_kind kind, atomic_bool *holds);

#endif
