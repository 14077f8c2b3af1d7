// The structs that ATB's callers pass, as far as Belay reads them. The parameters follow the
// vendor's pages, and the vector's layout follows op-plugin's BSD-licensed declarations.
#ifndef BELAY_API_ACLNN_ATB_ABI_H
#define BELAY_API_ACLNN_ATB_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "acl/acl_base.h"

typedef enum {
  BL_ATB_OK = 0,
  BL_ATB_INVALID_PARAM = 1,
  BL_ATB_RUNTIME_FAILED = 4,
  BL_ATB_OUT_OF_HOST_MEMORY = 27,
} bl_atb_code;

enum { BL_ATB_MAX_RANK = 8, BL_ATB_INLINE_TENSORS = 65 };

// A dense tensor, on the device or on the host.
typedef struct {
  aclDataType type;
  aclFormat format;
  int64_t dims[BL_ATB_MAX_RANK];
  uint64_t rank;
  void *on_device, *on_host;
  uint64_t size;
} bl_atb_tensor;

typedef struct {
  size_t capacity, count;
  bl_atb_tensor in_place[BL_ATB_INLINE_TENSORS];
  bl_atb_tensor *heap;  // holds the tensors instead, unless it is NULL
} bl_atb_tensors;

typedef struct {
  bl_atb_tensors inputs, outputs;
} bl_atb_pack;

typedef struct {
  bool transpose_a, transpose_b, has_bias;
  aclDataType out_type;
  bool accumulates;
} bl_atb_linear;

typedef struct {
  int32_t rotary_coeff, cos_format;
} bl_atb_rope;

typedef struct {
  int32_t compress_type, cache_config;
} bl_atb_reshape_and_cache;

typedef struct {
  int32_t heads;
  float scale;
  int32_t key_heads, mask_type;
  bool has_run_status;
  int32_t quant_type;
  aclDataType out_type;
  bool has_quant_offset;
  int32_t compress_type, calc_type, scale_type, layout;
  uint32_t mla_value_size;
} bl_atb_paged_attention;

typedef struct {
  int32_t quant_type;
  aclDataType out_type;
  int32_t heads, key_heads;
  float query_scale, scale;
  bool has_run_status;
  uint32_t mask_is_triangle;
  int32_t calc_type, kernel_type, clamp_type;
  float clamp_min, clamp_max;
  int32_t mask_type, cache_config, scale_type, layout;
  uint32_t mla_value_size;
  int8_t cache_type;
  uint32_t window_size;
} bl_atb_self_attention;

#endif
