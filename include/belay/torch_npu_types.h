// What torch_npu's headers name in their declarations and inline code, though Belay does not
// implement it. Only Belay's stand-ins for the wheel's third_party headers include this.
#ifndef BELAY_TORCH_NPU_TYPES_H
#define BELAY_TORCH_NPU_TYPES_H

#include "../acl/acl.h"
#include "../acl/acl_prof.h"

#ifdef __cplusplus

#include <memory>

namespace ge {
class Operator;
using OperatorPtr = std::shared_ptr<Operator>;
}  // namespace ge

struct aclGraphDumpOption;
struct aclmdlRICondTaskParams;
struct aclprofStepInfo;
struct aclrtMallocConfig;
struct aclrtMemcpyBatchAttr;
struct aclrtPtrAttributes;
struct aclrtUtilizationInfo;
union aclrtStreamAttrValue;

enum aclOpCompileFlag : unsigned;
enum aclprofStepTag : unsigned;
enum aclrtCmoType : unsigned;
enum aclrtDevAttr : unsigned;
enum aclrtHostRegisterType : unsigned;
enum aclrtStreamAttr : unsigned;

using aclmdlRICondHandle = void *;
using aclrtTaskGrp = void *;

#define MAX_MEM_UCE_INFO_ARRAY_SIZE 128
struct aclrtMemUceInfo {
  void *addr;
  size_t len, reserved[14];
};

extern "C" aclError aclSetTensorConst(aclTensorDesc *desc, void *dataBuffer, size_t length);

#endif
#endif
