#include "api/aclnn/data_type.h"

#include <stddef.h>

typedef struct {
  const char *name;
  bl_dtype dtype;
} translation;

#define KNOWN(type, dtype) [type] = {#type, dtype}
#define FOREIGN(type) KNOWN(type, BL_FOREIGN_DTYPE)

static const translation TYPES[] = {
    KNOWN(ACL_BOOL, BL_BOOL),   KNOWN(ACL_UINT8, BL_U8),      KNOWN(ACL_INT8, BL_I8),
    KNOWN(ACL_UINT16, BL_U16),  KNOWN(ACL_INT16, BL_I16),     KNOWN(ACL_UINT32, BL_U32),
    KNOWN(ACL_INT32, BL_I32),   KNOWN(ACL_UINT64, BL_U64),    KNOWN(ACL_INT64, BL_I64),
    KNOWN(ACL_FLOAT16, BL_F16), KNOWN(ACL_BF16, BL_BF16),     KNOWN(ACL_FLOAT, BL_F32),
    KNOWN(ACL_DOUBLE, BL_F64),  KNOWN(ACL_COMPLEX64, BL_C64), KNOWN(ACL_COMPLEX128, BL_C128),
    KNOWN(ACL_INT4, BL_I4),     FOREIGN(ACL_STRING),          FOREIGN(ACL_UINT1),
    FOREIGN(ACL_COMPLEX32),     FOREIGN(ACL_HIFLOAT8),        FOREIGN(ACL_FLOAT8_E5M2),
    FOREIGN(ACL_FLOAT8_E4M3FN), FOREIGN(ACL_FLOAT8_E8M0),     FOREIGN(ACL_FLOAT4_E2M1),
    FOREIGN(ACL_FLOAT4_E1M2),
};

const char *bl_aclnn_type_name(aclDataType type) {
  if (type == ACL_DT_UNDEFINED) return "ACL_DT_UNDEFINED";
  return type >= 0 && type < BL_COUNT(TYPES) ? TYPES[type].name : NULL;
}

bl_status bl_aclnn_translate_dtype(const char *name, aclDataType type, bl_dtype *out_dtype) {
  if (!bl_aclnn_type_name(type)) {
    return BL_FAIL(BL_INVALID_ARGUMENT, "%s is %d; it must be a value of aclDataType", name, type);
  }
  *out_dtype = type == ACL_DT_UNDEFINED ? BL_FOREIGN_DTYPE : TYPES[type].dtype;
  return BL_OK;
}

bl_dtype bl_aclnn_dtype_of(int64_t type) {
  const bool is_known = type >= 0 && type < BL_COUNT(TYPES) && TYPES[type].name;
  return is_known ? TYPES[type].dtype : BL_FOREIGN_DTYPE;
}

const char *bl_aclnn_dtype_name(bl_dtype dtype) {
  for (int type = 0; type < BL_COUNT(TYPES); type++) {
    if (TYPES[type].name && TYPES[type].dtype == dtype) return TYPES[type].name;
  }
  return bl_aclnn_type_name(ACL_DT_UNDEFINED);
}
