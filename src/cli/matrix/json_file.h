#ifndef BELAY_CLI_MATRIX_JSON_FILE_H
#define BELAY_CLI_MATRIX_JSON_FILE_H

#include <jansson.h>

#include "cli/explain/printable.h"
#include "cli/process.h"

// Reads a file that the user named, or ends the process.
static inline json_t *bl_json_file_read(const char *path) {
  json_error_t error;
  json_t *root = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
  if (root) return root;
  if (error.line < 1) bl_cli_fail(BL_EXIT_USAGE, "%s", bl_printable(error.text));
  bl_cli_fail(BL_EXIT_USAGE, "%s:%d: %s", bl_printable(path), error.line, bl_printable(error.text));
}

#endif
