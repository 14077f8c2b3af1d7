// Element-wise results wait as recipes (storage.h) until something needs their elements. The
// recipes behind one array then go into one plan, for the passes to fuse.
//
// A recipe is a user of its operands' storage, so nothing changes those in place meanwhile.
#ifndef BELAY_API_ARRAYFIRE_LAZY_H
#define BELAY_API_ARRAYFIRE_LAZY_H

#include "api/arrayfire/array.h"

// Appends an array of the thread's back end to the operands, and leaves it pending if it is.
af_err bl_af_add_operand(bl_af_call *call, bl_af_recipe *recipe, af_array handle, const char *name);

// Adds the recipe's own steps. `inputs` are its operands, as tensors of the plan.
void bl_af_add_steps(bl_plan *plan, const bl_af_recipe *recipe, const bl_tensor *out,
                     const bl_tensor inputs[]);

// Makes a new handle for the recipe's result, which has `dtype` and the dims of `shape`.
af_err bl_af_defer(bl_af_call *call, bl_af_recipe *recipe, bl_dtype dtype, const bl_tensor *shape,
                   af_array *out);

enum { BL_AF_MOST_EVALUATED = 8 };

// Queues those of the storages that are pending, in a plan of their own. Any may be NULL, and there
// are at most BL_AF_MOST_EVALUATED.
af_err bl_af_evaluate(bl_af_call *call, int count, bl_af_storage *const storages[]);

// Like bl_af_input, but a pending array becomes a temporary of the call's plan, so that a reduction
// can take in its steps. The array then stays pending.
af_err bl_af_term(bl_af_call *call, af_array handle, const char *name, bl_tensor *out_tensor);

#endif
