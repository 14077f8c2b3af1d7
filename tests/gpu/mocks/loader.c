// Preloaded, it hides each library whose path contains MOCK_HIDE, wherever the machine keeps it.
#include "mock.h"

void *dlopen(const char *file, int mode) {
  void *(*real)(const char *, int) = NULL, *found = dlsym(RTLD_NEXT, "dlopen");
  memcpy(&real, &found, sizeof found);
  const char *hidden = getenv("MOCK_HIDE");
  if (!file || !hidden || !strstr(file, hidden)) return real(file, mode);
  char nowhere[4096];
  (void)snprintf(nowhere, sizeof nowhere, "/dev/null/%s", file);
  return real(nowhere, mode);
}
