#include "backend/cpu/compute.h"

#include <unistd.h>

#include "backend/cpu/microkernels.h"
#include "backend/cpu/scratch.h"
#include "backend/cpu/steps/sort_network.h"
#include "backend/cpu/steps/steps.h"
#include "backend/library/host.h"
#include "device/memory/host_backend.h"
#include "engine/run/overlap.h"

extern const bl_microkernels bl_microkernels_baseline, bl_microkernels_avx2, bl_microkernels_avx512;

// Every AArch64 core has NEON, so there the baseline microkernels use it.
static const bl_microkernels *microkernels_for(bl_isa isa) {
#ifdef HAS_AVX2_MICROKERNELS
  if (isa == BL_ISA_AVX2) return &bl_microkernels_avx2;
#endif
#ifdef HAS_AVX512_MICROKERNELS
  if (isa == BL_ISA_AVX512) return &bl_microkernels_avx512;
#endif
  (void)isa;
  return &bl_microkernels_baseline;
}

const bl_microkernels *bl_cpu_chosen_microkernels = &bl_microkernels_baseline;
static int64_t cache_size, second_cache_size;

// The reported size may be that of a whole server, of which a few cores get only a part.
static int64_t usable_cache_size(void) {
  enum { FALLBACK = 8 << 20, LIMIT = 32 << 20 };
  const long reported = sysconf(_SC_LEVEL3_CACHE_SIZE);
  return reported > 0 ? BL_MIN(reported, LIMIT) : FALLBACK;
}

bool bl_cpu_outgrows_cache(int64_t bytes) { return bytes >= cache_size / 2; }

int64_t bl_cpu_second_cache_size(void) { return second_cache_size; }

// Only AMD's cores are known to do a pair in the time of one float32.
bool bl_cpu_pairs_bf16(void) {
#ifdef HAS_AVX512_MICROKERNELS
  return __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512bf16");
#else
  return false;
#endif
}

static bool fuses(const bl_step *step, const bl_tensor *const operands[]) {
  if (step->primitive == BL_SELECT) return bl_cpu_fuses_select(step, operands);
  if (step->primitive == BL_SORT_VALUES) return bl_cpu_fuses_sort_values(step, operands);
  if (step->primitive == BL_EXPAND) return !bl_overlaps_itself(operands[0]);
  if (step->primitive == BL_ARG_SCAN || step->primitive == BL_COMPACT) return true;
  if (step->primitive == BL_DEPTHWISE || step->primitive == BL_DEPTHWISE_GRADIENT) {
    return bl_cpu_fuses_depthwise(step, operands);
  }
  return bl_step_attends(step) ? bl_cpu_fuses_attention(step, operands)
                               : bl_cpu_fuses_lines(step, operands);
}

static void *acquire_scratch(bl_native_stream *native, size_t size) {
  (void)native;
  return bl_cpu_acquire_scratch(size);
}

static void release_scratch(bl_native_stream *native, void *scratch) {
  (void)native;
  bl_cpu_release_scratch(scratch);
}

const bl_compute *bl_cpu_compute(bl_isa isa) {
  static const bl_compute COMPUTE = {
      .run =
          {
              [BL_MAP] = bl_cpu_map,
              [BL_REDUCE] = bl_cpu_reduce,
              [BL_ARG_REDUCE] = bl_cpu_fold_lines,
              [BL_SCAN] = bl_cpu_fold_lines,
              [BL_GATHER] = bl_cpu_gather,
              [BL_SCATTER] = bl_cpu_scatter,
              [BL_GATHER_REDUCE] = bl_cpu_gather_reduce,
              [BL_SORT] = bl_cpu_sort,
              [BL_MATMUL] = bl_cpu_matmul,
              [BL_GROUPED_MATMUL] = bl_cpu_grouped_matmul,
              [BL_LIBRARY] = bl_host_library_run,
              [BL_ARG_SCAN] = bl_cpu_fold_lines,
              [BL_COMPACT] = bl_cpu_compact,
              [BL_EXPAND] = bl_cpu_compact,
              [BL_SELECT] = bl_cpu_select,
              [BL_SORT_VALUES] = bl_cpu_sort_values,
              [BL_SOFTMAX] = bl_cpu_lines,
              [BL_NORMALISE] = bl_cpu_lines,
              [BL_ATTENTION] = bl_cpu_attention,
              [BL_ATTENTION_GRADIENT] = bl_cpu_attention_gradient,
              [BL_PAGED_ATTENTION] = bl_cpu_attention,
              [BL_DEPTHWISE] = bl_cpu_depthwise,
              [BL_DEPTHWISE_GRADIENT] = bl_cpu_depthwise,
          },
      .run_group = bl_cpu_group,
      .evaluates_formulas = true,
      .fuses = fuses,
      .lower = bl_host_lacks_library,
      .acquire_scratch = acquire_scratch,
      .release_scratch = release_scratch,
      .memory = &bl_host_backend,
  };
  bl_cpu_chosen_microkernels = microkernels_for(isa);
  cache_size = usable_cache_size();
  second_cache_size = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return &COMPUTE;
}
