#include "api/openmp/libgomp.h"

#include <dlfcn.h>

#include "api/openmp/session.h"

bl_gomp_functions bl_gomp;

static void *require(void *library, const char *name) {
  void *function = dlsym(library, name);
  if (!function) {
    bl_omp_refuse(NULL, "libgomp.so.1 lacks %s; the OpenMP device needs GCC 12 or later", name);
  }
  return function;
}

void bl_gomp_load(void) {
  void *library = dlopen("libgomp.so.1", RTLD_LAZY);
  if (!library) bl_omp_refuse(NULL, "the OpenMP device needs GCC's libgomp: %s", dlerror());
#define RESOLVE(result, name, ...) bl_gomp.name = (result(*)(__VA_ARGS__))require(library, #name);
  BL_GOMP_FUNCTIONS(RESOLVE)
}
