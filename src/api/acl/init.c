// Initialisation, its configuration file, and the thread's error message.
#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "api/acl/entry.h"
#include "runtime/runtime.h"

// These ask for effects that Belay does not have. Other keys only tune the hardware.
static void warn_of_ignored_keys(const json_t *config, const char *path) {
  static const char *const KEYS[] = {"dump", "profiler", "defaultDevice"};
  for (int i = 0; i < BL_COUNT(KEYS); i++) {
    if (json_object_size(json_object_get(config, KEYS[i])) > 0) {
      (void)fprintf(stderr, "belay: warning: aclInit: \"%s\" in %s has no effect\n", KEYS[i], path);
    }
  }
}

static aclError parse_config(FILE *file, const char *path) {
  const int first = fgetc(file);
  if (ferror(file)) {
    return BL_FAIL(ACL_ERROR_INVALID_FILE, "cannot read configPath '%s': %s", path,
                   strerror(errno));
  }
  if (first == EOF) return ACL_SUCCESS;
  (void)ungetc(first, file);

  json_error_t error;
  json_t *config = json_loadf(file, 0, &error);
  if (!config) {
    return BL_FAIL(ACL_ERROR_PARSE_FILE, "configPath '%s' is not JSON: line %d, column %d: %s",
                   path, error.line, error.column, error.text);
  }
  const bool is_object = json_is_object(config);
  warn_of_ignored_keys(config, path);
  json_decref(config);
  if (is_object) return ACL_SUCCESS;
  return BL_FAIL(ACL_ERROR_PARSE_FILE, "configPath '%s' must hold a JSON object", path);
}

static aclError read_config(const char *path) {
  if (!path || !*path) return ACL_SUCCESS;
  FILE *file = fopen(path, "re");
  if (!file) {
    return BL_FAIL(ACL_ERROR_INVALID_FILE, "cannot open configPath '%s': %s", path,
                   strerror(errno));
  }
  const aclError code = parse_config(file, path);
  (void)fclose(file);
  return code;
}

aclError aclInit(const char *configPath) {
  const aclError code = read_config(configPath);
  if (code != ACL_SUCCESS) return bl_acl_refuse(__func__, code);
  return RESULT_WHERE(bl_runtime_open(), BL_WRONG_STATE, ACL_ERROR_REPEAT_INITIALIZE);
}

aclError aclFinalize(void) {
  return RESULT_WHERE(bl_runtime_stop(), BL_WRONG_STATE, ACL_ERROR_REPEAT_FINALIZE);
}

const char *aclGetRecentErrMsg(void) {
  // A copy, because callers often make another failing call before they print it.
  static _Thread_local char recent[BL_MESSAGE_SIZE];
  if (!*bl_error_message()) return NULL;
  (void)snprintf(recent, sizeof recent, "%s", bl_error_message());
  bl_error_clear();
  return recent;
}
