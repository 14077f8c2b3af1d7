// A signal is a 64-bit word that streams write and wait on: the flag of an external event, or a
// word of device memory. Unlike an ordinary event's, its wait is not tied to earlier work. It holds
// its stream until the word is right, and a graph repeats that at each replay.
//
// A wait is admitted (admission.h) once the latest write to have been admitted satisfies it, and
// observers hear that it waits for that write. Memory has the last word, as anything may write it.
// Any thread may call any function, with no lock held.
#ifndef BELAY_DEVICE_QUEUE_SIGNAL_H
#define BELAY_DEVICE_QUEUE_SIGNAL_H

#include "base/object.h"
#include "device/queue/stream.h"

// Each wait is for a relation between the word and a value. The order is the vendor's.
typedef enum {
  BL_WAIT_AT_LEAST,
  BL_WAIT_EQUAL,
  BL_WAIT_COMMON_ONE,
  BL_WAIT_COMMON_ZERO,
  BL_WRITE,
} bl_signal_action;

// A signal without memory, which starts as 0. NULL if memory is short.
bl_object *bl_signal_create(void);
bl_status bl_signal_enqueue(bl_object *object, bl_signal_action action, uint64_t value,
                            bl_stream *stream);

BL_SHARED bl_status bl_signal_enqueue_at(void *address, bl_signal_action action, uint64_t value,
                                         bl_stream *stream);

// Forgets the words of memory, ends the waits on them, and abandons each stream that is held.
void bl_signals_shut_down(void);

#endif
