// Stands before the real NVRTC, and keeps a copy of each source beside the log. MOCK_SOURCE is
// compiled in place of it, if set.
#include "mock.h"

int nvrtcCreateProgram(void **out, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names) {
  char path[4096];
  (void)snprintf(path, sizeof path, "%s.XXXXXX", getenv("MOCK_LOG"));
  const int file = mkstemp(path);
  if (file < 0 || dprintf(file, "%s", source) < 0 || close(file) != 0) abort();
  note("compile %s\n", path);

  __typeof__(nvrtcCreateProgram) *real = NULL;
  find_real("libreal_nvrtc.so", __func__, &real);
  const char *text = getenv("MOCK_SOURCE") ? getenv("MOCK_SOURCE") : source;
  return real(out, text, name, header_count, headers, header_names);
}
