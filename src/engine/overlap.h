// Decides when a launch's arguments share memory in a way that would change the result.
#ifndef BELAY_ENGINE_OVERLAP_H
#define BELAY_ENGINE_OVERLAP_H

#include "engine/plan.h"

// Whether the plan might write to the memory of buffer `input` before it has finished reading it.
// `bases` holds each buffer's address. The answer may be a needless yes, but never a wrong no.
bool bl_is_clobbered(const bl_plan *plan, char *const bases[], int32_t input);

// Whether two elements of `tensor` might be the same memory.
bool bl_overlaps_itself(const bl_tensor *tensor);

#endif
