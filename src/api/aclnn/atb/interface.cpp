// ATB's C++ names, which torch_npu's libop_plugin_atb.so imports. The order of the virtual
// functions is the interface, as the vendor's pages on Context and Operation give it.
#include <new>
#include <string>

#include "api/aclnn/atb/operation.h"

#define EXPORTED __attribute__((visibility("default")))

namespace atb {

using Status = int32_t;

// Only the addresses of these are passed on; abi.h has their layouts.
struct Tensor;

namespace infer {
struct EXPORTED ElewiseParam;
struct EXPORTED GroupTopkParam;
struct EXPORTED LinearParam;
struct EXPORTED PagedAttentionParam;
struct EXPORTED ReshapeAndCacheParam;
struct EXPORTED RmsNormParam;
struct EXPORTED RopeParam;
struct EXPORTED SelfAttentionParam;
}  // namespace infer

class Context {
 public:
  virtual ~Context() = default;
  virtual Status SetExecuteStream(void *given) {
    stream = given;
    return BL_ATB_OK;
  }
  virtual void *GetExecuteStream() const { return stream; }

  // Accepted and ignored, as Belay copies no tiling.
  virtual Status SetAsyncTilingCopyStatus(bool enable) {
    copies_tiling_apart = enable;
    return BL_ATB_OK;
  }
  virtual bool GetAsyncTilingCopyStatus() const { return copies_tiling_apart; }

 private:
  // torch_npu shares one context among its threads, and sets the stream before each call.
  static thread_local void *stream;
  bool copies_tiling_apart = false;
};

thread_local void *Context::stream;

class Operation {
 public:
  explicit Operation(bl_atb_operation *owned) : inner(owned) {}
  Operation(const Operation &) = delete;
  Operation &operator=(const Operation &) = delete;

  virtual ~Operation() { bl_atb_destroy(inner); }
  virtual std::string GetName() const { return bl_atb_name(inner); }
  virtual Status InferShape(const void * /*inputs*/, void * /*outputs*/) const {
    return bl_atb_refuse("InferShape");
  }
  virtual uint32_t GetInputNum() const { return bl_atb_input_count(inner); }
  virtual uint32_t GetOutputNum() const { return bl_atb_output_count(inner); }

  virtual Status Setup(const bl_atb_pack &pack, uint64_t &workspace_size, Context * /*context*/) {
    workspace_size = 0;
    return bl_atb_setup(inner, &pack);
  }
  virtual Status Execute(const bl_atb_pack &pack, uint8_t * /*workspace*/, uint64_t /*size*/,
                         Context *context) {
    return context ? bl_atb_execute(inner, &pack, context->GetExecuteStream())
                   : BL_ATB_INVALID_PARAM;
  }

 private:
  bl_atb_operation *inner;
};

EXPORTED Status CreateContext(Context **context) {
  if (!context) return BL_ATB_INVALID_PARAM;
  *context = new (std::nothrow) Context;
  return *context ? BL_ATB_OK : BL_ATB_OUT_OF_HOST_MEMORY;
}

EXPORTED Status DestroyContext(Context *context) {
  delete context;
  return BL_ATB_OK;
}

EXPORTED Status DestroyOperation(Operation *operation) {
  delete operation;
  return BL_ATB_OK;
}

static Status create(const bl_atb_kind &kind, const void *parameters, Operation **operation) {
  if (!operation) return BL_ATB_INVALID_PARAM;
  bl_atb_operation *inner = nullptr;
  const Status status = bl_atb_create(&kind, parameters, &inner);
  if (status != BL_ATB_OK) return status;
  *operation = new (std::nothrow) Operation(inner);
  if (*operation) return BL_ATB_OK;
  bl_atb_destroy(inner);
  return BL_ATB_OUT_OF_HOST_MEMORY;
}

template <typename Param>
EXPORTED Status CreateOperation(const Param &parameters, Operation **operation);

#define HAS(name, kind)                                                                          \
  template <>                                                                                    \
  EXPORTED Status CreateOperation(const infer::name##Param &parameters, Operation **operation) { \
    return create(kind, &parameters, operation);                                                 \
  }
#define LACKS(name)                                                           \
  template <>                                                                 \
  EXPORTED Status CreateOperation(const infer::name##Param &, Operation **) { \
    return bl_atb_refuse(#name "Operation");                                  \
  }

HAS(Linear, BL_ATB_LINEAR)
HAS(PagedAttention, BL_ATB_PAGED_ATTENTION)
HAS(ReshapeAndCache, BL_ATB_RESHAPE_AND_CACHE)
HAS(Rope, BL_ATB_ROPE)
HAS(SelfAttention, BL_ATB_SELF_ATTENTION)
LACKS(Elewise)
LACKS(GroupTopk)
LACKS(RmsNorm)

class Utils {
 public:
  EXPORTED static uint64_t GetTensorSize(const Tensor &tensor);
};

uint64_t Utils::GetTensorSize(const Tensor &tensor) {
  return bl_atb_tensor_size(reinterpret_cast<const bl_atb_tensor *>(&tensor));
}

}  // namespace atb
