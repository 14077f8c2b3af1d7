// What tells one ATB operation from another, and how it reads its tensors.
#ifndef BELAY_API_ACLNN_ATB_KIND_H
#define BELAY_API_ACLNN_ATB_KIND_H

#include "api/aclnn/atb/operation.h"
#include "api/aclnn/data_type.h"
#include "ops/common/arguments.h"

typedef struct bl_atb_call bl_atb_call;

struct bl_atb_kind {
  const char *name;
  size_t parameter_size;
  uint32_t output_count;

  // Refuses the options that Belay lacks, and says how many inputs the others need.
  bl_status (*check)(const void *parameters, uint32_t *out_input_count);
  bl_status (*build)(bl_plan *plan, bl_atb_call *call, const void *parameters);
};

// `place` counts the inputs and then the outputs. The name must be static.
bl_status bl_atb_take(bl_atb_call *call, uint32_t place, const char *name, bl_dtype_set dtypes,
                      bl_tensor *out_tensor);

// Takes an output that must also be the input at `input_place`, since it is changed in place.
bl_status bl_atb_take_in_place(bl_atb_call *call, uint32_t input_place, uint32_t place,
                               const char *name, bl_dtype_set dtypes, bl_tensor *out_tensor);

// Reads int32 numbers from the host now. They last until the setup ends.
bl_status bl_atb_take_from_host(bl_atb_call *call, uint32_t place, const char *name,
                                int64_t **out_values, int64_t *out_count);

#endif
