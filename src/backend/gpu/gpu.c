#include "backend/gpu/gpu.h"

#include "backend/gpu/library.h"
#include "backend/gpu/native_stream.h"
#include "backend/gpu/steps/steps.h"
#include "backend/gpu/transfer.h"
#include "backend/library/host.h"

// A compiler for a CPU takes ten times as long, and its kernels gain less.
enum { LARGE_ON_A_GPU = 1 << 18, LARGE_ON_A_CPU = 1 << 22 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

// Three entries of the vtables have no native stream that would say which GPU is meant.
#define DEFINE_GPU(name)                                                               \
  static bl_gpu name;                                                                  \
  static bl_status name##_open_native_stream(bl_native_stream **out_native_stream) {   \
    return bl_gpu_open_native_stream(&name, out_native_stream);                        \
  }                                                                                    \
  static bl_status name##_copy(bl_native_stream *native, const bl_byte_copy *copy,     \
                               bl_on_device sides) {                                   \
    return bl_gpu_copy(&name, native, copy, sides);                                    \
  }                                                                                    \
  static bl_status name##_fill(bl_native_stream *native, void *target, bool on_device, \
                               uint8_t value, size_t size) {                           \
    return bl_gpu_fill(&name, native, target, on_device, value, size);                 \
  }                                                                                    \
  static bl_gpu name = {.memory = {.copy = name##_copy, .fill = name##_fill},          \
                        .native_streams = {.open = name##_open_native_stream},         \
                        .driver = &bl_##name##_driver,                                 \
                        .own_native_stream_lock = PTHREAD_MUTEX_INITIALIZER,           \
                        .compile_lock = PTHREAD_MUTEX_INITIALIZER};
DEFINE_GPU(opencl)
DEFINE_GPU(cuda)

static bl_gpu *gpu_for(bl_backend backend) { return backend == BL_BACKEND_CUDA ? &cuda : &opencl; }

static bool uses_fp64(const bl_step *step, const bl_tensor *const operands[]) {
  bool found = step->dtype == BL_F64;
  for (int i = 0; i < step->operand_count; i++) {
    found |= operands[i]->source == BL_MEMORY && operands[i]->dtype == BL_F64;
  }
  return found;
}

static bool lower(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]) {
  const bl_gpu *gpu = (const bl_gpu *)plan->compute;
  if (!gpu->device.has_fp64 && uses_fp64(step, operands)) {
    plan->status = BL_FAIL(BL_UNSUPPORTED, "this needs float64, and the device (%s) has no fp64",
                           gpu->device.name);
    return true;
  }
  if (!gpu->driver->call_library && bl_host_lacks_library(plan, step, operands)) return true;
  if (step->primitive == BL_SCAN) return bl_gpu_lower_scan(plan, step, operands);
  if (step->primitive == BL_SCATTER) return bl_gpu_lower_scatter(plan, step, operands);
  return step->primitive == BL_MATMUL && bl_gpu_lower_matmul(gpu, plan, step, operands);
}

static bool fuses(const bl_step *step, const bl_tensor *const operands[]) {
  return bl_step_attends(step) ? bl_gpu_fuses_attention(step, operands)
                               : bl_gpu_fuses_lines(step, operands);
}

static void assemble(bl_gpu *gpu) {
  bl_memory_backend memory = *gpu->driver->memory;
  memory.copy = gpu->memory.copy;
  memory.fill = gpu->memory.fill;
  memory.native_streams = &gpu->native_streams;
  gpu->memory = memory;
  bl_gpu_fill_native_stream_backend(gpu);
  gpu->compute = (bl_compute){
      .run =
          {
              [BL_MAP] = bl_gpu_map,
              [BL_REDUCE] = bl_gpu_reduce,
              [BL_ARG_REDUCE] = bl_gpu_arg_reduce,
              [BL_SCAN] = bl_gpu_scan,
              [BL_GATHER] = bl_gpu_gather,
              [BL_SCATTER] = bl_gpu_scatter,
              [BL_GATHER_REDUCE] = bl_gpu_gather_reduce,
              [BL_SORT] = bl_gpu_sort,
              [BL_MATMUL] = bl_gpu_matmul,
              [BL_GROUPED_MATMUL] = bl_gpu_grouped_matmul,
              [BL_LIBRARY] = bl_gpu_library,
              [BL_SOFTMAX] = bl_gpu_lines,
              [BL_NORMALISE] = bl_gpu_lines,
              [BL_ATTENTION] = bl_gpu_attention,
              [BL_ATTENTION_GRADIENT] = bl_gpu_attention_gradient,
              [BL_PAGED_ATTENTION] = bl_gpu_attention,
          },
      .run_group = bl_gpu_run_chain,
      .find_groups = bl_gpu_find_chains,
      .fuses = fuses,
      .lower = lower,
      .acquire_scratch = bl_gpu_acquire_scratch,
      .release_scratch = bl_gpu_release_scratch,
      .memory = &gpu->memory,
  };
}

// Under the lock, which a child must not wait for.
static bl_status prepare(bl_gpu *gpu, bool starts) {
  if (bl_libraries_are_forked()) return bl_libraries_refuse_fork();
  pthread_mutex_lock(&lock);
  bl_status status = gpu->is_probed ? BL_OK : gpu->driver->probe(&gpu->device);
  gpu->is_probed = status == BL_OK;
  if (status == BL_OK && starts && !gpu->own_native_stream) {
    assemble(gpu);
    status = gpu->driver->start();
    if (status == BL_OK) status = bl_gpu_open_native_stream(gpu, &gpu->own_native_stream);
  }
  pthread_mutex_unlock(&lock);
  return status;
}

bl_status bl_gpu_probe(bl_backend backend, const bl_gpu_device **out_device) {
  *out_device = &gpu_for(backend)->device;
  return prepare(gpu_for(backend), false) == BL_OK ? BL_OK : BL_UNSUPPORTED;
}

bl_status bl_gpu_open(bl_backend backend, const bl_settings *settings,
                      const bl_compute **out_compute) {
  bl_gpu *gpu = gpu_for(backend);
  BL_TRY(prepare(gpu, true));
  const int usual = gpu->device.is_cpu ? LARGE_ON_A_CPU : LARGE_ON_A_GPU;
  gpu->large_count = settings->specialise ? settings->specialise : usual;
  *out_compute = &gpu->compute;
  return BL_OK;
}
