#include "api/arrayfire/functions/image/stb.h"

#include <pthread.h>

static bl_stb stb;
static bool is_loaded;
static bl_library_failure failure;

static void load(void) {
  static const char *const FILES[] = {"libstb.so.0", NULL};
  static const char *const NAMES[] = {BL_STB_FUNCTIONS(BL_LIBRARY_NAME) NULL};
  const bl_library library = {"the library for image files", "stb (Debian: libstb0)", FILES,
                              .symbols = NAMES};
  is_loaded = bl_library_load(&library, &stb, &failure);
}

bl_status bl_stb_load(const bl_stb **out_stb) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, load);
  *out_stb = &stb;
  return is_loaded ? BL_OK : BL_FAIL(BL_BAD_SETTING, "%s", failure.text);
}
