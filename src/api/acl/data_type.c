// Element sizes and half-float conversions. They need no runtime.
#include "acl/acl_base.h"
#include "base/half.h"

size_t aclDataTypeSize(aclDataType dataType) {
  static const uint8_t SIZES[] = {
      [ACL_BOOL] = 1,        [ACL_INT8] = 1,          [ACL_UINT8] = 1,       [ACL_HIFLOAT8] = 1,
      [ACL_FLOAT8_E5M2] = 1, [ACL_FLOAT8_E4M3FN] = 1, [ACL_FLOAT8_E8M0] = 1, [ACL_INT16] = 2,
      [ACL_UINT16] = 2,      [ACL_FLOAT16] = 2,       [ACL_BF16] = 2,        [ACL_INT32] = 4,
      [ACL_UINT32] = 4,      [ACL_FLOAT] = 4,         [ACL_COMPLEX32] = 4,   [ACL_INT64] = 8,
      [ACL_UINT64] = 8,      [ACL_DOUBLE] = 8,        [ACL_COMPLEX64] = 8,   [ACL_COMPLEX128] = 16,
  };
  return (unsigned)dataType < sizeof SIZES ? SIZES[dataType] : 0;
}

float aclFloat16ToFloat(aclFloat16 value) { return bl_f16_to_float(value); }

aclFloat16 aclFloatToFloat16(float value) { return bl_f16_from_float(value); }
