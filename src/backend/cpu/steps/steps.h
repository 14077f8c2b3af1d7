// The CPU's primitives. Each cuts its step into tiles and shares them among the threads.
#ifndef BELAY_BACKEND_CPU_STEPS_STEPS_H
#define BELAY_BACKEND_CPU_STEPS_STEPS_H

#include "engine/plan/compute.h"

bl_status bl_cpu_map(const bl_bound_step *bound);
bl_status bl_cpu_reduce(const bl_bound_step *bound);
bl_status bl_cpu_fold_lines(const bl_bound_step *bound);  // arg-reduce and the scans
bl_status bl_cpu_gather(const bl_bound_step *bound);
bl_status bl_cpu_scatter(const bl_bound_step *bound);
bl_status bl_cpu_gather_reduce(const bl_bound_step *bound);
bl_status bl_cpu_compact(const bl_bound_step *bound);  // and its reverse
bl_status bl_cpu_sort(const bl_bound_step *bound);
bl_status bl_cpu_matmul(const bl_bound_step *bound);
bl_status bl_cpu_grouped_matmul(const bl_bound_step *bound);

bl_status bl_cpu_group(const struct bl_bound_group *bound);

// Faults if a gather or scatter has a bad index.
bl_status bl_cpu_check_indices(const bl_bound_step *bound);

// Runs a gather that skips nothing, of 4 or 8 bytes by an int64, as a gather-reduce of one tap.
bl_status bl_cpu_gather_as_taps(const bl_bound_step *bound);

bool bl_cpu_fuses_select(const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_cpu_select(const bl_bound_step *bound);

// Sorts by the high 32 bits, stably. `spare` is as long.
void bl_cpu_sort_records(uint64_t *records, uint64_t *spare, int64_t count);

// Softmax and normalisation.
bool bl_cpu_fuses_lines(const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_cpu_lines(const bl_bound_step *bound);

bool bl_cpu_fuses_attention(const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_cpu_attention(const bl_bound_step *bound);
bl_status bl_cpu_attention_gradient(const bl_bound_step *bound);

bool bl_cpu_fuses_depthwise(const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_cpu_depthwise(const bl_bound_step *bound);  // and its gradient

// Whether a step that moves this many bytes would only flush the caches by writing through them.
bool bl_cpu_outgrows_cache(int64_t bytes);

// The bytes of a core's second-level cache; not positive if the system does not say.
int64_t bl_cpu_second_cache_size(void);

// Whether the CPU multiplies pairs of bfloat16, and gains by it.
bool bl_cpu_pairs_bf16(void);

#endif
