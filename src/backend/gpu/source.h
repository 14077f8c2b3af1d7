// Writes the source of a kernel, from the files of kernels/ that are built into the library.
#ifndef BELAY_BACKEND_GPU_SOURCE_H
#define BELAY_BACKEND_GPU_SOURCE_H

#include "backend/gpu/kernels/arguments.h"
#include "backend/gpu/links.h"
#include "engine/tensor/dtype.h"

// Each has a file of that name. Those from `chain` on are wide.
// clang-format off
#define BL_GPU_PROGRAMS(X) \
  X(map) X(transposing_map) X(reduce) X(arg_reduce) X(scan) X(softmax) X(normalise) X(check_indices) \
  X(gather) X(gather_reduce) X(scatter) X(tally) X(sort_tiles) X(merge_tiles) X(count_digits) \
  X(radix_pass) X(matmul) X(grouped_matmul) X(chain) X(line_chain) X(attention) \
  X(attention_parts) X(attention_gradient)
// clang-format on

typedef enum {
#define BL_GPU_PROGRAM_ENUMERATOR(name) BL_PROGRAM_##name,
  BL_GPU_PROGRAMS(BL_GPU_PROGRAM_ENUMERATOR)
} bl_gpu_program;

static inline bool bl_gpu_is_wide(bl_gpu_program program) { return program >= BL_PROGRAM_chain; }

// All that tells one kernel from another, apart from a chain's links. It has no padding, so it can
// be hashed and compared.
typedef struct {
  uint16_t program;
  uint16_t type;  // T: an arithmetic bl_dtype
  uint32_t is_specialised;
  gpu_config config;  // zero in a general kernel
} bl_gpu_recipe;

// One text for either compiler, which the caller frees. NULL if there is no host memory.
char *bl_gpu_write_source(const bl_gpu_recipe *recipe, const bl_gpu_links *links, bool has_fp64);

#endif
