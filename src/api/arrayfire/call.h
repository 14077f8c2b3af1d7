// What every ArrayFire entry point is made of: it views its arrays as tensors, adds steps to the
// call's plan, and gives a tensor back as an array.
//
// Every tensor here has rank 4, and the engine's row-major order, so ArrayFire's dimension d is
// axis BL_AF_AXIS(d). An array with one value throughout need have no memory: its
// tensor is a constant that has dims. Pass it to a primitive through bl_af_operand or bl_af_stored.
#ifndef BELAY_API_ARRAYFIRE_CALL_H
#define BELAY_API_ARRAYFIRE_CALL_H

#include "af/c_api.h"
#include "api/arrayfire/storage.h"
#include "ops/common/arguments.h"

#define BL_AF_AXIS(dim) (AF_MAX_DIMS - 1 - (int)(dim))

// The back end of the library that this was linked into. It is the default if the machine has it,
// and BELAY_BACKEND names no other.
extern const bl_backend bl_af_library_backend;

typedef struct {
  const char *name;
  bl_af_session *session;  // NULL until it is needed
  bl_plan *plan;           // NULL until it is needed; each buffer keeps its storage alive
} bl_af_call;

// The call holds the sessions' lock from its beginning to its end.
bl_af_call bl_af_begin(const char *name);
void bl_af_end(bl_af_call *call);

// Puts the call's name in front of the thread's message.
static inline af_err bl_af_refuse(const bl_af_call *call, af_err code) {
  bl_error_prefix(call->name);
  return code;
}

af_err bl_af_code(bl_status status) __attribute__((const));

static inline af_err bl_af_result(const bl_af_call *call, bl_status status) {
  if (status == BL_OK) return AF_SUCCESS;
  const af_err code = bl_af_code(status);
  return bl_af_refuse(call, code ? code : AF_ERR_INTERNAL);
}

// Declares `call`, which the other macros use, and which ends when the entry point returns.
#define BEGIN()                                                                 \
  __attribute__((cleanup(bl_af_end))) bl_af_call begun = bl_af_begin(__func__); \
  __attribute__((unused)) bl_af_call *const call = &begun

#define TRY(expression)                    \
  do {                                     \
    const af_err tried = (expression);     \
    if (tried != AF_SUCCESS) return tried; \
  } while (0)

#define TRY_STATUS(expression) TRY(bl_af_result(call, expression))
#define REFUSE(code, ...) bl_af_refuse(call, BL_FAIL(code, __VA_ARGS__))

#define REQUIRE(code, condition, ...)                   \
  do {                                                  \
    if (!(condition)) return REFUSE(code, __VA_ARGS__); \
  } while (0)

#define REQUIRE_POINTER(name) \
  REQUIRE(AF_ERR_ARG, (name) != NULL, #name " is null; it must be a valid pointer")

#define REQUIRE_DIM(name)                                                                     \
  REQUIRE(AF_ERR_ARG, (unsigned)(name) < AF_MAX_DIMS, #name " is %d; it must be from 0 to 3", \
          (int)(name))

// The thread's back end. Starts nothing.
af_err bl_af_current_backend(bl_af_call *call, bl_backend *out_backend);

// Makes `*backend` the thread's, or the default if that is NULL. A failure changes nothing.
af_err bl_af_choose_backend(bl_af_call *call, const bl_backend *backend);

// Sets the call's session to that of the thread's back end.
af_err bl_af_enter(bl_af_call *call);

// Enters, once the number has been checked.
af_err bl_af_enter_device(bl_af_call *call, int device);

// Enters, and gives the call a plan if it has none.
af_err bl_af_open_plan(bl_af_call *call);

// Adds `storage` to the open plan, and returns the number for bl_tensor.buffer.
int32_t bl_af_add_buffer(bl_af_call *call, bl_af_storage *storage, const char *name, bl_role role);

// Shows observers an array as the program gave it.
void bl_af_note_argument(bl_af_call *call, const bl_tensor *view);

// Drops the plan, if there is one.
void bl_af_close_plan(bl_af_call *call);

// Queues the plan, and waits for it if it touches locked storage. The call then has no plan, so its
// tensors can be used no longer.
af_err bl_af_launch(bl_af_call *call);

#endif
