// What the functions that work along a dimension share with the other families.
#ifndef BELAY_API_ARRAYFIRE_FUNCTIONS_REDUCE_LINES_H
#define BELAY_API_ARRAYFIRE_FUNCTIONS_REDUCE_LINES_H

#include "api/arrayfire/functions/common/results.h"

// The type of a sum or product: narrow types widen to 32 bits.
bl_dtype bl_af_total_type(bl_dtype dtype);

// Each element combined with all before it along `dim`, in the type of `x`. With `runs`, which
// numbers them, only with those of its own run. Extremes ignore NaN, and complex ones go by
// magnitude.
bl_tensor bl_af_running(bl_af_call *call, bl_combiner combiner, bl_tensor x, int dim,
                        const bl_tensor *runs);

// Whether each key differs from the one before it along `dim`. The first does.
bl_tensor bl_af_run_starts(bl_af_call *call, bl_tensor keys, int dim);

// How many of `flags` are true up to each, less one, as int64.
bl_tensor bl_af_run_numbers(bl_af_call *call, bl_tensor flags, int dim);

// Waits for the number of runs in a column of their numbers that is not empty.
af_err bl_af_count_runs(bl_af_call *call, bl_tensor runs, int64_t *out_count);

// The one or two middle elements of each line along `axis`, which is not empty.
af_err bl_af_middles(bl_af_call *call, bl_tensor x, int axis, bl_tensor out_middles[2]);

#endif
