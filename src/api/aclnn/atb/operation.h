// An ATB operation: Setup builds its plan, and Execute launches that. One thread at a time may use
// an operation. A failure is also printed, since torch_npu drops both its message and its code.
#ifndef BELAY_API_ACLNN_ATB_OPERATION_H
#define BELAY_API_ACLNN_ATB_OPERATION_H

#include "api/aclnn/atb/abi.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bl_atb_operation bl_atb_operation;
typedef struct bl_atb_kind bl_atb_kind;

extern const bl_atb_kind BL_ATB_LINEAR, BL_ATB_ROPE, BL_ATB_RESHAPE_AND_CACHE,
    BL_ATB_PAGED_ATTENTION, BL_ATB_SELF_ATTENTION;

// Copies `parameters`, which are the struct of abi.h for that kind.
bl_atb_code bl_atb_create(const bl_atb_kind *kind, const void *parameters,
                          bl_atb_operation **out_operation);
void bl_atb_destroy(bl_atb_operation *operation);

// For an operation or a call that Belay lacks.
bl_atb_code bl_atb_refuse(const char *name);

const char *bl_atb_name(const bl_atb_operation *operation);
uint32_t bl_atb_input_count(const bl_atb_operation *operation);
uint32_t bl_atb_output_count(const bl_atb_operation *operation);

bl_atb_code bl_atb_setup(bl_atb_operation *operation, const bl_atb_pack *pack);

// The tensors may have moved since the setup.
bl_atb_code bl_atb_execute(bl_atb_operation *operation, const bl_atb_pack *pack, void *stream);

uint64_t bl_atb_tensor_size(const bl_atb_tensor *tensor);

#ifdef __cplusplus
}
#endif

#endif
