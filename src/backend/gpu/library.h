// Loads a GPU's libraries at run time, so that Belay needs none of them until it is asked for one.
#ifndef BELAY_BACKEND_GPU_LIBRARY_H
#define BELAY_BACKEND_GPU_LIBRARY_H

#include <stdbool.h>

#include "base/status.h"

// For a list of X(result, name, parameters...), these make a struct of functions and their names.
#define BL_LIBRARY_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
#define BL_LIBRARY_NAME(result, name, ...) #name,

typedef struct {
  const char *description;       // for messages
  const char *const *files;      // tried in order; ends with NULL
  const char *const *functions;  // likewise
} bl_library;

// Fills `out_functions`, a struct with a pointer for each function. The library stays loaded.
// Fails with BL_UNSUPPORTED, and says what is missing.
bl_status bl_library_load(const bl_library *library, void *out_functions);

// Whether this is the child of a fork that came after a load. Drivers do not survive that.
bool bl_libraries_are_forked(void);

// Returns BL_DRIVER_ERROR, with a message that says so.
bl_status bl_libraries_refuse_fork(void);

#endif
