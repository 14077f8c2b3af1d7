#include <stdlib.h>
#include <string.h>

#include "api/arrayfire/call.h"

af_err bl_af_code(bl_status status) {
  switch (status) {
    case BL_OK:
      return AF_SUCCESS;
    case BL_NULL_ARGUMENT:
    case BL_INVALID_ARGUMENT:
    case BL_BAD_DEVICE:
      return AF_ERR_ARG;
    case BL_UNSUPPORTED:
      return AF_ERR_NOT_SUPPORTED;
    case BL_BAD_SETTING:
      return AF_ERR_NOT_CONFIGURED;
    case BL_OUT_OF_HOST_MEMORY:
    case BL_OUT_OF_DEVICE_MEMORY:
      return AF_ERR_NO_MEM;
    case BL_DRIVER_ERROR:
      return AF_ERR_DRIVER;
    case BL_DEVICE_FAULT:
    case BL_WRONG_STATE:
      return AF_ERR_RUNTIME;
    default:
      return AF_ERR_INTERNAL;
  }
}

void af_get_last_error(char **msg, dim_t *len) {
  const char *message = bl_error_message();
  if (len) *len = (dim_t)strlen(message);
  if (!msg) return;
  *msg = *message || !len ? strdup(message) : NULL;
  bl_error_clear();
}

static const struct {
  af_err code;
  const char *text;
} DESCRIPTIONS[] = {
    {AF_SUCCESS, "no error"},
    {AF_ERR_NO_MEM, "out of memory"},
    {AF_ERR_DRIVER, "the driver failed"},
    {AF_ERR_RUNTIME, "the runtime or queued work failed"},
    {AF_ERR_INVALID_ARRAY, "not a live array"},
    {AF_ERR_ARG, "bad argument"},
    {AF_ERR_SIZE, "wrong size"},
    {AF_ERR_TYPE, "wrong type"},
    {AF_ERR_DIFF_TYPE, "the types differ"},
    {AF_ERR_BATCH, "the batches differ"},
    {AF_ERR_DEVICE, "the array is on another device"},
    {AF_ERR_NOT_SUPPORTED, "not supported"},
    {AF_ERR_NOT_CONFIGURED, "bad configuration"},
    {AF_ERR_NONFREE, "the algorithm is not free to use"},
    {AF_ERR_NO_DBL, "the device has no double precision"},
    {AF_ERR_NO_GFX, "no graphics"},
    {AF_ERR_NO_HALF, "the device has no half precision"},
    {AF_ERR_LOAD_LIB, "the back end is missing"},
    {AF_ERR_LOAD_SYM, "a function is missing"},
    {AF_ERR_ARR_BKND_MISMATCH, "the array belongs to another back end"},
    {AF_ERR_INTERNAL, "internal error"},
};

const char *af_err_to_string(af_err err) {
  for (int i = 0; i < BL_COUNT(DESCRIPTIONS); i++) {
    if (DESCRIPTIONS[i].code == err) return DESCRIPTIONS[i].text;
  }
  return "unknown error";
}
