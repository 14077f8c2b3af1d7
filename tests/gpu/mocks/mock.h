// What the mocks and shims share: a log of calls, and failures that a test asks for.
#ifndef BELAY_TESTS_GPU_MOCKS_MOCK_H
#define BELAY_TESTS_GPU_MOCKS_MOCK_H

#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Appends a line to the file that MOCK_LOG names.
__attribute__((format(printf, 1, 2))) static inline void note(const char *format, ...) {
  const char *path = getenv("MOCK_LOG");
  const int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
  if (file < 0) abort();
  va_list arguments;
  va_start(arguments, format);
  (void)vdprintf(file, format, arguments);
  va_end(arguments);
  close(file);
}

// MOCK_cuInit=100 makes that function return 100, for as long as it is set.
static inline int injected(const char *function) {
  char name[64];
  (void)snprintf(name, sizeof name, "MOCK_%s", function);
  const char *code = getenv(name);
  return code ? (int)strtol(code, NULL, 10) : 0;
}

// A shim depends on the real library under another name, so dlsym finds there what it lacks.
static inline void find_real(const char *library, const char *function, void *out_pointer) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_NOLOAD);
  void *found = handle ? dlsym(handle, function) : NULL;
  if (!found) abort();
  memcpy(out_pointer, &found, sizeof found);
}

#endif
