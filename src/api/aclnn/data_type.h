// Translates aclDataType, and names the sets of types that the operator tables use.
#ifndef BELAY_API_ACLNN_DATA_TYPE_H
#define BELAY_API_ACLNN_DATA_TYPE_H

#include "acl/acl_base.h"
#include "base/status.h"
#include "engine/tensor/dtype.h"

// Stands for a type that descriptors may have but no operator takes, such as a string.
#define BL_FOREIGN_DTYPE BL_DTYPE_COUNT

// Bit n stands for bl_dtype n. These sets say what the engine computes, whatever the chip.
typedef uint32_t bl_dtype_set;

enum {
  BL_SET_bool = 1 << BL_BOOL,
  BL_SET_whole = (2 << BL_I64) - (1 << BL_U8),
  BL_SET_integer = BL_SET_bool | BL_SET_whole,
  BL_SET_half = 1 << BL_F16 | 1 << BL_BF16,
  BL_SET_single = BL_SET_half | 1 << BL_F32,
  BL_SET_float = BL_SET_single | 1 << BL_F64,
  BL_SET_number = BL_SET_whole | BL_SET_float,
  BL_SET_real = BL_SET_bool | BL_SET_number,
  BL_SET_numeric = BL_SET_number | 1 << BL_C64 | 1 << BL_C128,
  BL_SET_inexact = BL_SET_numeric & ~BL_SET_whole,
  BL_SET_any = BL_SET_bool | BL_SET_numeric,
  BL_SET_mask = BL_SET_bool | 1 << BL_U8,
  BL_SET_index = 1 << BL_I32 | 1 << BL_I64,
  BL_SET_int8 = 1 << BL_I8,
  BL_SET_single_or_int8 = BL_SET_single | BL_SET_int8,
  BL_SET_narrow = BL_SET_single_or_int8 | 1 << BL_U8 | 1 << BL_I32,
  BL_SET_packed = 1 << BL_I64 | 1 << BL_U64,
  BL_SET_scale = BL_SET_single | BL_SET_packed,
  BL_SET_none = 0,  // an option that Belay lacks: the argument must be null

  // Belay never rearranges a weight into FRACTAL_NZ, so that tag still goes with ordinary strides.
  BL_SET_ALLOWS_NZ = 1 << 30,
  BL_SET_weight = BL_SET_float | BL_SET_ALLOWS_NZ,
  BL_SET_inexact_weight = BL_SET_inexact | BL_SET_ALLOWS_NZ,
  BL_SET_quantised = 1 << BL_I8 | 1 << BL_I4 | BL_SET_ALLOWS_NZ,
  BL_SET_half_or_int8 = BL_SET_half | 1 << BL_I8,
  BL_SET_byte = BL_SET_mask | 1 << BL_I8,
  BL_SET_stored_weight = BL_SET_weight | BL_SET_quantised,
  BL_SET_int8_weight = BL_SET_int8 | BL_SET_ALLOWS_NZ,
  BL_SET_expert_weight = BL_SET_single_or_int8 | BL_SET_ALLOWS_NZ,
};

// Fails for a value that is no aclDataType.
BL_SHARED bl_status bl_aclnn_translate_dtype(const char *name, aclDataType type,
                                             bl_dtype *out_dtype);

// For an aclDataType that an operator takes as a plain integer. Any other value is foreign.
BL_SHARED bl_dtype bl_aclnn_dtype_of(int64_t type);

// The enumerator's name, such as "ACL_FLOAT"; NULL for a value that is no aclDataType.
BL_SHARED const char *bl_aclnn_type_name(aclDataType type);

// The name of the aclDataType that `dtype` stands for.
BL_SHARED const char *bl_aclnn_dtype_name(bl_dtype dtype);

#endif
