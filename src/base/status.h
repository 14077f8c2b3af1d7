// Interface-neutral outcomes, and the calling thread's latest error message.
// Each interface maps a status to its own codes.
#ifndef BELAY_BASE_STATUS_H
#define BELAY_BASE_STATUS_H

#include <stdint.h>

#include "base/macros.h"

typedef enum {
  BL_OK,
  BL_NULL_ARGUMENT,
  BL_INVALID_ARGUMENT,
  BL_BAD_HANDLE,
  BL_UNSUPPORTED,
  BL_BAD_SETTING,
  BL_BAD_DEVICE,
  BL_NO_CONTEXT,
  BL_OUT_OF_HOST_MEMORY,
  BL_OUT_OF_DEVICE_MEMORY,
  BL_TIMEOUT,
  BL_DEVICE_FAULT,  // queued work touched memory it does not own, or met a bad index
  BL_NOT_READY,     // the work that the call asks about has not finished
  BL_WRONG_STATE,   // the arguments are sound, but the call is out of sequence
  BL_CAPTURING,     // the call needs work to run, and it is being captured instead
  BL_DRIVER_ERROR,  // a GPU's driver or library failed
  BL_OVER_LIMIT,    // the program has as many of something as it may
} bl_status;

enum { BL_MESSAGE_SIZE = 1024 };

typedef enum {
  BL_CAUSE_OTHER,  // for a device fault, a bad address
  BL_CAUSE_INDEX,
  BL_CAUSE_SCALAR_INPUT,
  BL_CAUSE_INJECTED,
} bl_cause;

// What logs, checks and error codes need to know of a failure, beyond its status.
typedef struct {
  bl_cause cause;
  int code;                       // unless it is 0, what AscendCL and aclnn return
  int64_t index, lowest, length;  // a bad index, which had to lie in [lowest, length)
  char node[128];                 // the node of a model that failed, or empty
} bl_error_detail;

// The detail that goes with the thread's message. Fill it in after setting that.
BL_SHARED bl_error_detail *bl_error_details(void);

// Replaces the thread's message, and clears its detail. An argument may be the old message.
BL_SHARED void bl_error_set(const char *format, ...) BL_PRINTF(1) __attribute__((cold));

// Puts "`context`: " in front of the thread's message.
BL_SHARED void bl_error_prefix(const char *context);

// The thread's message, empty if there is none. Valid until the thread's next failure.
BL_SHARED const char *bl_error_message(void);

BL_SHARED void bl_error_clear(void);

// Records a message and evaluates to `status`: `return BL_FAIL(BL_TIMEOUT, "...", ...)`.
// A macro, so that static analysis sees which status comes back.
#define BL_FAIL(status, ...) (bl_error_set(__VA_ARGS__), (status))

// Returns from the calling function if `call` fails.
#define BL_TRY(call)                        \
  do {                                      \
    const bl_status bl_tried = (call);      \
    if (bl_tried != BL_OK) return bl_tried; \
  } while (0)

#endif
