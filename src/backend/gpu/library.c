#include "backend/gpu/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static bool forked;

static void note_fork(void) { forked = true; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

bool bl_libraries_are_forked(void) { return forked; }

bl_status bl_libraries_refuse_fork(void) {
  return BL_FAIL(BL_DRIVER_ERROR,
                 "this process was forked after its parent had loaded a GPU's driver, which cannot "
                 "be used in a child; fork earlier, or start a new program");
}

bl_status bl_library_load(const bl_library *library, void *out_functions) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  char reason[BL_MESSAGE_SIZE / 2] = "";
  void *handle = NULL;
  const char *const *file = library->files;
  for (; *file && !(handle = dlopen(*file, RTLD_NOW | RTLD_LOCAL)); file++) {
    if (!reason[0]) (void)snprintf(reason, sizeof reason, "%s", dlerror());
  }
  if (!handle) {
    return BL_FAIL(BL_UNSUPPORTED, "%s cannot be loaded: %s", library->description, reason);
  }
  pthread_once(&once, watch_forks);

  for (int i = 0; library->functions[i]; i++) {
    void *function = dlsym(handle, library->functions[i]);
    if (!function) {
      return BL_FAIL(BL_UNSUPPORTED, "%s is too old: %s lacks %s", library->description, *file,
                     library->functions[i]);
    }
    memcpy((void **)out_functions + i, &function, sizeof function);
  }
  return BL_OK;
}
