// Decides when a launch's arguments share memory in a way that would change the result.
#ifndef BELAY_ENGINE_OVERLAP_H
#define BELAY_ENGINE_OVERLAP_H

#include "device/footprint.h"
#include "engine/plan.h"

// Whether an index chooses which of the operand's elements the step touches.
static inline bool bl_operand_is_indexed(const bl_step *step, int operand) {
  return (step->primitive == BL_GATHER && operand == 1) ||
         (step->primitive == BL_SCATTER && operand == 0);
}

// The bytes that an operand in memory may touch. `bases` holds each buffer's address.
bl_footprint bl_operand_footprint(const bl_plan *plan, char *const bases[], const bl_step *step,
                                  int operand);

// Whether the plan might write to the memory of buffer `input` before it has finished reading it.
// `bases` holds each buffer's address. The answer may be a needless yes, but never a wrong no.
bool bl_is_clobbered(const bl_plan *plan, char *const bases[], int32_t input);

// Whether two elements of `tensor` might be the same memory.
bool bl_overlaps_itself(const bl_tensor *tensor);

#endif
