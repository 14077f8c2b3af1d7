// Turns what went wrong into findings. Only the host reports: a device posts an event, whose
// addresses mean the same in both processes.
#ifndef BELAY_API_OPENMP_REPORT_H
#define BELAY_API_OPENMP_REPORT_H

#include <signal.h>

#include "api/openmp/session.h"
#include "base/finding.h"

typedef struct {
  int depth;
  void *returns[BL_SITE_DEPTH];
} bl_omp_stack;

typedef struct {
  enum {
    BL_OMP_BAD_ACCESS,
    BL_OMP_STATIC_ACCESS,  // to a variable that the device has no copy of
    BL_OMP_DOUBTFUL_READ,  // of bytes whose states say that they are stale or unwritten
    BL_OMP_SIGNALLED,
    BL_OMP_EXITED,
    BL_OMP_REFUSED,
  } what;
  int number;  // a signal, an exit status, or whether a doubtful read found only poison
  enum { BL_OMP_TOUCHES, BL_OMP_READS, BL_OMP_WRITES } access;
  uintptr_t address;
  size_t size;
  bool is_wild, overflows_stack;
  bool reported;  // the host's answer: the same line need not post again
  char message[BL_MESSAGE_SIZE];
  bl_omp_stack stack;
} bl_omp_event;

// The calling thread's stack, from `instruction` outwards.
void bl_omp_stack_take(bl_omp_stack *stack, const void *instruction);

// These never free what they return, so they are for findings alone.
const bl_site *bl_omp_site_of(const bl_omp_stack *stack);
const bl_site *bl_omp_site_at(const void *caller);

// Fills in the event if the signal is for a bad access. Returns the interrupted instruction.
const void *bl_omp_describe_fault(bl_omp_event *event, const siginfo_t *information,
                                  const void *context);

// `caller` is the construct that the device is working for. Most events end the program.
void bl_omp_report_event(bl_omp_event *event, int device, const void *caller);

// Reports an error that the program cannot go on from, with or without --check.
noreturn void bl_omp_stop(const bl_finding *finding, const char *format, ...) BL_PRINTF(2);

// Stops unless the bytes lie in one live block of the device, or outside the arena.
void bl_omp_require_block(int device, uintptr_t address, size_t size, const char *operation,
                          const void *caller);

// Catches the host's use of device addresses. Runtimes install their own handlers as they start,
// so this is repeated at each construct.
void bl_omp_watch_host_faults(void);

// While it is set, a fault on this thread is blamed on the clauses of that construct.
extern BL_OMP_THREAD_LOCAL const void *bl_omp_copying_for;

void bl_omp_report_leaks(void);

#endif
