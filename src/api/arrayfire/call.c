#include "api/arrayfire/call.h"

#include <stdlib.h>

#include "device/observer.h"
#include "engine/passes/passes.h"

static _Thread_local struct {
  bool is_set;
  bl_backend backend;
} chosen;

bl_af_call bl_af_begin(const char *name) {
  bl_af_lock();
  return (bl_af_call){.name = name};
}

// Only once the plan has been queued may its storage be recycled.
void bl_af_close_plan(bl_af_call *call) {
  bl_plan *plan = call->plan;
  if (!plan) return;
  for (int32_t i = 0; i < plan->buffers.count; i++) {
    bl_af_storage_release((bl_af_storage *)bl_plan_buffers(plan)[i].owner);
  }
  bl_object_release(&plan->object);
  call->plan = NULL;
}

void bl_af_end(bl_af_call *call) {
  bl_af_close_plan(call);
  bl_af_unlock();
}

static af_err default_backend(bl_af_call *call, bl_backend *out_backend) {
  bl_settings settings;
  TRY_STATUS(bl_settings_read(&settings));
  *out_backend = settings.backend_is_set ? settings.backend : bl_af_library_backend;
  // Bindings take the first library that loads, so each must work on every machine.
  bl_backend_info info;
  if (!settings.backend_is_set && bl_runtime_probe(*out_backend, &info) == BL_UNSUPPORTED) {
    bl_error_clear();
    *out_backend = BL_BACKEND_CPU;
  }
  return AF_SUCCESS;
}

af_err bl_af_current_backend(bl_af_call *call, bl_backend *out_backend) {
  if (!chosen.is_set) TRY(default_backend(call, &chosen.backend));
  chosen.is_set = true;
  *out_backend = chosen.backend;
  return AF_SUCCESS;
}

static af_err enter(bl_af_call *call, bl_backend backend) {
  const bl_status status = bl_af_session_enter(backend, &call->session);
  if (status != BL_UNSUPPORTED) return bl_af_result(call, status);
  return REFUSE(AF_ERR_LOAD_LIB, "the %s back end cannot be used: %s", bl_backend_name(backend),
                bl_error_message());
}

af_err bl_af_choose_backend(bl_af_call *call, const bl_backend *backend) {
  bl_backend wanted = backend ? *backend : BL_BACKEND_CPU;
  if (!backend) TRY(default_backend(call, &wanted));
  TRY(enter(call, wanted));
  chosen.backend = wanted;
  chosen.is_set = true;
  return AF_SUCCESS;
}

af_err bl_af_enter(bl_af_call *call) {
  if (call->session) return AF_SUCCESS;
  bl_backend backend = BL_BACKEND_CPU;
  TRY(bl_af_current_backend(call, &backend));
  return enter(call, backend);
}

af_err bl_af_enter_device(bl_af_call *call, int device) {
  REQUIRE(AF_ERR_ARG, device == 0, "device is %d; the only device is 0", device);
  return bl_af_enter(call);
}

static void destroy_plan(bl_object *object) {
  bl_plan_deinit((bl_plan *)object);
  free(object);
}

af_err bl_af_open_plan(bl_af_call *call) {
  if (call->plan) return AF_SUCCESS;
  TRY(bl_af_enter(call));
  call->plan = malloc(sizeof *call->plan);
  REQUIRE(AF_ERR_NO_MEM, call->plan, "no host memory for a plan");
  bl_plan_init(call->plan, call->name, destroy_plan);
  return AF_SUCCESS;
}

int32_t bl_af_add_buffer(bl_af_call *call, bl_af_storage *storage, const char *name, bl_role role) {
  const bl_buffer buffer = {name, storage->address, 0, (int64_t)storage->size, storage, role};
  const int32_t number = bl_plan_add_buffer(call->plan, &buffer);
  if (call->plan->status == BL_OK) storage->users++;
  return number;
}

void bl_af_note_argument(bl_af_call *call, const bl_tensor *view) {
  if (bl_observed()) bl_plan_add_argument(call->plan, view);
}

static bool touches_locked(const bl_plan *plan) {
  for (int32_t i = 0; i < plan->buffers.count; i++) {
    const bl_af_storage *storage = bl_plan_buffers(plan)[i].owner;
    if (storage && storage->is_locked) return true;
  }
  return false;
}

af_err bl_af_launch(bl_af_call *call) {
  bl_status status = bl_run_passes(call->plan, bl_runtime_settings()->print_plans);
  if (status == BL_OK && call->plan->steps.count > 0) {
    bl_object_retain(&call->plan->object);
    status = bl_af_session_launch(call->session, call->plan);
  }
  if (status == BL_OK && touches_locked(call->plan)) status = bl_af_session_wait(call->session);
  bl_af_close_plan(call);
  return bl_af_result(call, status);
}
