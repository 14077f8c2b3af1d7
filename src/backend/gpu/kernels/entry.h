// The entry point of every kernel. Its file has defined `local_memory` and `run`.
#define PARAMETERS                                                                     \
  GLOBAL char *m0, GLOBAL char *m1, GLOBAL char *m2, GLOBAL char *m3, GLOBAL char *m4, \
      GLOBAL char *m5, GLOBAL char *report

#ifdef __CUDACC_RTC__

#if __CUDA_ARCH__ < 700
#define __grid_constant__
#endif

extern "C" __global__ void __launch_bounds__(GPU_GROUP)
    belay_step(PARAMETERS, const __grid_constant__ gpu_arguments arguments) {
  __shared__ local_memory shared;
  const gpu_call call = {&arguments, {m0, m1, m2, m3, m4, m5}, (gpu_report *)report};
  run(&call, &shared);
}

#else

// OpenCL passes whole buffers, so the place in each comes separately.
typedef struct {
  int64_t at[GPU_OPERANDS + 1];
} buffer_offsets;

__kernel __attribute__((reqd_work_group_size(GPU_GROUP, 1, 1))) void belay_step(
    PARAMETERS, const gpu_arguments arguments, const buffer_offsets offsets) {
  __local local_memory shared;
  const int64_t *at = offsets.at;
  const gpu_call call = {&arguments,
                         {m0 + at[0], m1 + at[1], m2 + at[2], m3 + at[3], m4 + at[4], m5 + at[5]},
                         (GLOBAL gpu_report *)(report + at[6])};
  run(&call, &shared);
}

#endif
