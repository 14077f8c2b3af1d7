// How a GPU runs each primitive: the entries of its bl_compute.
#ifndef BELAY_BACKEND_GPU_STEPS_STEPS_H
#define BELAY_BACKEND_GPU_STEPS_STEPS_H

#include "backend/gpu/gpu.h"
#include "engine/plan/plan.h"

bl_status bl_gpu_map(const bl_bound_step *bound);
bl_status bl_gpu_reduce(const bl_bound_step *bound);
bl_status bl_gpu_arg_reduce(const bl_bound_step *bound);
bl_status bl_gpu_scan(const bl_bound_step *bound);
bl_status bl_gpu_gather(const bl_bound_step *bound);
bl_status bl_gpu_gather_reduce(const bl_bound_step *bound);
bl_status bl_gpu_sort(const bl_bound_step *bound);
bl_status bl_gpu_library(const bl_bound_step *bound);

bool bl_gpu_fuses_lines(const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_gpu_lines(const bl_bound_step *bound);

bool bl_gpu_lower_scan(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]);

// These two take only what their lowering leaves.
bool bl_gpu_lower_scatter(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_gpu_scatter(const bl_bound_step *bound);

bool bl_gpu_lower_matmul(const bl_gpu *gpu, bl_plan *plan, const bl_step *step,
                         const bl_tensor *const operands[]);
bl_status bl_gpu_matmul(const bl_bound_step *bound);
bl_status bl_gpu_grouped_matmul(const bl_bound_step *bound);

bool bl_gpu_fuses_attention(const bl_step *step, const bl_tensor *const operands[]);
bl_status bl_gpu_attention(const bl_bound_step *bound);
bl_status bl_gpu_attention_gradient(const bl_bound_step *bound);

// A GPU's groups are chains (chain.h).
bool bl_gpu_find_chains(bl_plan *plan);
bl_status bl_gpu_run_chain(const struct bl_bound_group *bound);

// Whether a library can take the last two axes as a matrix. If so, `out_matrix` gets its strides.
bool bl_gpu_is_plain_matrix(const bl_tensor *tensor, bl_gpu_matrix *out_matrix);

#endif
