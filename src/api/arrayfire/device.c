// Back ends and their devices.
#include <stdio.h>
#include <stdlib.h>

#include "api/arrayfire/array.h"

static const af_backend BACKENDS[BL_BACKEND_COUNT] = {
    [BL_BACKEND_CPU] = AF_BACKEND_CPU,
    [BL_BACKEND_OPENCL] = AF_BACKEND_OPENCL,
    [BL_BACKEND_CUDA] = AF_BACKEND_CUDA,
};

af_err af_set_backend(af_backend backend) {
  BEGIN();
  if (backend == AF_BACKEND_DEFAULT) return bl_af_choose_backend(call, NULL);
  for (int i = 0; i < BL_BACKEND_COUNT; i++) {
    if (BACKENDS[i] == backend) return bl_af_choose_backend(call, &(bl_backend){i});
  }
  REQUIRE(AF_ERR_LOAD_LIB, backend != AF_BACKEND_ONEAPI, "Belay has no oneAPI back end");
  return REFUSE(AF_ERR_ARG, "backend is %d; it must be one af_backend", (int)backend);
}

af_err af_get_active_backend(af_backend *backend) {
  BEGIN();
  REQUIRE_POINTER(backend);
  bl_backend current = BL_BACKEND_CPU;
  TRY(bl_af_current_backend(call, &current));
  *backend = BACKENDS[current];
  return AF_SUCCESS;
}

static int available_backends(void) {
  int backends = 0;
  for (int i = 0; i < BL_BACKEND_COUNT; i++) {
    bl_backend_info info;
    if (bl_runtime_probe(i, &info) == BL_OK) backends |= (int)BACKENDS[i];
  }
  bl_error_clear();
  return backends;
}

af_err af_get_available_backends(int *backends) {
  BEGIN();
  REQUIRE_POINTER(backends);
  *backends = available_backends();
  return AF_SUCCESS;
}

af_err af_get_backend_count(unsigned *count) {
  BEGIN();
  REQUIRE_POINTER(count);
  *count = __builtin_popcount(available_backends());
  return AF_SUCCESS;
}

BL_AF_GETTER(af_get_backend_id, af_backend, BACKENDS[bl_af_session_backend(array->session)])
BL_AF_GETTER(af_get_device_id, int, 0)

af_err af_init(void) {
  BEGIN();
  return bl_af_enter(call);
}

static af_err describe(bl_af_call *call, char **text) {
  REQUIRE_POINTER(text);
  TRY(bl_af_enter(call));
  const bl_backend_info *info = bl_af_session_info(call->session);
  const int length = asprintf(text,
                              "Belay " BELAY_VERSION " (ArrayFire " AF_VERSION
                              " interface, %s back end)\n[0] %s, %zu MiB\n",
                              bl_backend_name(bl_af_session_backend(call->session)), info->device,
                              info->capacity >> 20);
  REQUIRE(AF_ERR_NO_MEM, length >= 0, "no host memory for the text");
  return AF_SUCCESS;
}

af_err af_info_string(char **text, __attribute__((unused)) bool verbose) {
  BEGIN();
  return describe(call, text);
}

af_err af_info(void) {
  BEGIN();
  char *text = NULL;
  TRY(describe(call, &text));
  fputs(text, stdout);
  free(text);
  return AF_SUCCESS;
}

// The sizes are the least that ArrayFire tells programs to supply.
af_err af_device_info(char *name, char *platform, char *toolkit, char *compute) {
  enum { LONG_TEXT = 64, SHORT_TEXT = 10 };
  BEGIN();
  REQUIRE(AF_ERR_ARG, name && platform && toolkit && compute,
          "an output is null; all four must be valid pointers");
  TRY(bl_af_enter(call));
  snprintf(name, LONG_TEXT, "%.*s", LONG_TEXT - 1, bl_af_session_info(call->session)->device);
  snprintf(platform, SHORT_TEXT, "%s", bl_backend_name(bl_af_session_backend(call->session)));
  snprintf(toolkit, LONG_TEXT, "Belay " BELAY_VERSION);
  snprintf(compute, SHORT_TEXT, "0.0");
  return AF_SUCCESS;
}

af_err af_get_version(int *major, int *minor, int *patch) {
  BEGIN();
  REQUIRE(AF_ERR_ARG, major && minor && patch,
          "an output is null; all three must be valid pointers");
  *major = AF_VERSION_MAJOR;
  *minor = AF_VERSION_MINOR;
  *patch = AF_VERSION_PATCH;
  return AF_SUCCESS;
}

const char *af_get_revision(void) { return "Belay " BELAY_VERSION; }

af_err af_get_device_count(int *count) {
  BEGIN();
  REQUIRE_POINTER(count);
  TRY(bl_af_enter(call));
  *count = 1;
  return AF_SUCCESS;
}

af_err af_get_device(int *device) {
  BEGIN();
  REQUIRE_POINTER(device);
  TRY(bl_af_enter(call));
  *device = 0;
  return AF_SUCCESS;
}

af_err af_set_device(int device) {
  BEGIN();
  return bl_af_enter_device(call, device);
}

af_err af_get_dbl_support(bool *available, int device) {
  BEGIN();
  REQUIRE_POINTER(available);
  TRY(bl_af_enter_device(call, device));
  *available = bl_af_session_info(call->session)->has_fp64;
  return AF_SUCCESS;
}

// Every back end stores halves itself, and computes with them in single precision.
af_err af_get_half_support(bool *available, int device) {
  BEGIN();
  REQUIRE_POINTER(available);
  TRY(bl_af_enter_device(call, device));
  *available = true;
  return AF_SUCCESS;
}

af_err af_sync(int device) {
  BEGIN();
  TRY(bl_af_enter_device(call, device == -1 ? 0 : device));
  return bl_af_result(call, bl_af_session_wait(call->session));
}
