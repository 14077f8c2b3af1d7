// What a chip forbids while a graph is being captured, and at the end of the capture.
#ifndef BELAY_DEVICE_QUEUE_CAPTURE_RULES_H
#define BELAY_DEVICE_QUEUE_CAPTURE_RULES_H

#include "device/queue/task.h"

// Which threads must not wait for the device meanwhile. The order is the vendor's.
typedef enum { BL_RESTRICTS_ALL, BL_RESTRICTS_OWN, BL_RESTRICTS_NONE } bl_capture_mode;

// Whether any stream is capturing.
bool bl_capture_is_under_way(void);

// Says which captures restrict the calling thread: at first all, or else its own or none. Returns
// the previous mode.
BL_SHARED bl_capture_mode bl_capture_exchange_mode(bl_capture_mode mode);

// Whether a capture on the device restricts the calling thread. Call with no lock held.
BL_SHARED bool bl_capture_restricts_thread(int device);

// A branch is what one stream adds to a capture. Tickets rise across all the branches.
typedef struct {
  bl_point at;
  bl_point awaited;  // if its stream is 0, the step is a task and not a wait
} bl_branch_step;

// Each open capture has one. It and the functions below need bl_objects_lock.
typedef struct bl_capture_watch {
  struct bl_capture_watch *next;
  bl_capture_mode mode;
  int device, origin, thread;
  bl_branch_step *steps;
  size_t count, capacity;
  bool is_incomplete;  // memory ran short
} bl_capture_watch;

void bl_capture_watch_open(bl_capture_watch *watch, bl_capture_mode mode, bl_point origin);
void bl_capture_watch_add(bl_capture_watch *watch, bl_branch_step step);

// Asks whether the calling thread may end the capture as it stands.
bl_status bl_capture_watch_check_end(const bl_capture_watch *watch);

void bl_capture_watch_close(bl_capture_watch *watch);

#endif
