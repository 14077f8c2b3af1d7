// The causes that a log can have, each with its explanation and remedy.
#ifndef BELAY_CLI_EXPLAIN_CAUSES_H
#define BELAY_CLI_EXPLAIN_CAUSES_H

// When one failure shows two causes equally well, the earlier in this list is taken: a bad index
// leads to a bad address, and a stream's queue is memory too.
typedef enum {
  BL_CAUSE_NONE,
  BL_CAUSE_SCALAR_INPUT,
  BL_CAUSE_INDEX_OUT_OF_RANGE,
  BL_CAUSE_HARDWARE_FAULT,
  BL_CAUSE_AICORE_ADDRESS,
  BL_CAUSE_ILLEGAL_INSTRUCTION,
  BL_CAUSE_RANK_LIMIT,
  BL_CAUSE_UNSUPPORTED_DTYPE,
  BL_CAUSE_SHAPE_MISMATCH,
  BL_CAUSE_NULL_ARGUMENT,
  BL_CAUSE_MISSING_KERNEL,
  BL_CAUSE_STREAM_EXHAUSTED,
  BL_CAUSE_OUT_OF_MEMORY,
  BL_CAUSE_INVALID_DEVICE,
  BL_CAUSE_NULL_CONTEXT,
  BL_CAUSE_WRONG_CONTEXT,
  BL_CAUSE_BAD_HANDLE,
  BL_CAUSE_CAPTURE_CONFLICT,
  BL_CAUSE_PORT_IN_USE,
  BL_CAUSE_COLLECTIVE_TIMEOUT,
  BL_CAUSE_TIMEOUT,
  BL_CAUSE_AICPU_EXCEPTION,
  BL_CAUSE_AICORE_EXCEPTION,
  BL_CAUSE_COPY_FAULT,
  BL_CAUSE_INVALID_ARGUMENT,
  BL_CAUSE_DEVICE_UNAVAILABLE,
  BL_CAUSE_TASK_FAULT,
  BL_CAUSE_UNKNOWN,
  BL_CAUSE_COUNT,
} bl_cause_id;

// Where a failure arises. Lines describe the same failure only if they have a stage in common.
enum {
  BL_STAGE_ARGUMENTS = 1 << 0,
  BL_STAGE_INSTALLATION = 1 << 1,
  BL_STAGE_START_UP = 1 << 2,
  BL_STAGE_CONTEXT = 1 << 3,
  BL_STAGE_MEMORY = 1 << 4,
  BL_STAGE_CAPTURE = 1 << 5,
  BL_STAGE_LISTENING = 1 << 6,
  BL_STAGE_COLLECTIVE = 1 << 7,
  BL_STAGE_AICPU = 1 << 8,
  BL_STAGE_AICORE = 1 << 9,
  BL_STAGE_COPY = 1 << 10,
  // A failure in these is reported by some later call.
  BL_STAGE_QUEUED = BL_STAGE_COLLECTIVE | BL_STAGE_AICPU | BL_STAGE_AICORE | BL_STAGE_COPY,
  BL_STAGE_ANY = (1 << 11) - 1,
};

typedef enum {
  BL_SAYS_NOTHING,  // only that something failed
  BL_SAYS_WRAPPER,  // that a task failed, but not which kind
  BL_SAYS_WHERE,    // which part failed, but not why
  BL_SAYS_WHY,
} bl_precision;

typedef struct {
  const char *name;  // part of the JSON format: never rename one
  bl_precision precision;
  unsigned stages;
  const char *summary;
  const char *remedy;
} bl_cause;

extern const bl_cause bl_causes[BL_CAUSE_COUNT];

// Returns BL_CAUSE_NONE if no cause has that name.
bl_cause_id bl_cause_named(const char *name);

#endif
