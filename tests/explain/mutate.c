// Gives fuzz.c a fixed series of spliced and damaged samples, so that it runs without libFuzzer.
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "explain/fuzz.h"

enum { RUNS = 400, CAPACITY = 64 * 1024 };

typedef struct {
  uint8_t bytes[CAPACITY];
  size_t size;
} buffer;

static const char *const FRAGMENTS[] = {
    "\n", "\r", "\\n", "\\u00", "\033[", "[", "]", ",", " ", "> ", "9", "_", "\xe2\x80", "[rank1]:",
};

static size_t below(size_t limit) { return (size_t)random() % limit; }

static void insert(buffer *log, size_t place, const void *bytes, size_t size) {
  if (log->size + size > CAPACITY) return;
  memmove(log->bytes + place + size, log->bytes + place, log->size - place);
  memcpy(log->bytes + place, bytes, size);
  log->size += size;
}

static void mutate(buffer *log, const buffer *samples) {
  const size_t place = below(log->size + 1), choice = below(8);
  if (choice < 3) {
    const size_t start = below(samples->size), size = below(3000);
    insert(log, place, samples->bytes + start, BL_MIN(size, samples->size - start));
  } else if (choice < 7) {
    const char *fragment = FRAGMENTS[below(BL_COUNT(FRAGMENTS))];
    // Now and then a run that is longer than anything the parser keeps.
    const size_t count = below(30) ? 1 : below(5000);
    for (size_t i = 0; i < count; i++) insert(log, place, fragment, strlen(fragment));
  } else if (place < log->size) {
    log->bytes[place] = (uint8_t)below(256);
  }
}

int main(void) {
  static buffer samples, log;
  glob_t paths;
  if (glob(SAMPLE_FOLDER "/*.log", 0, NULL, &paths) != 0) return EXIT_FAILURE;
  for (size_t i = 0; i < paths.gl_pathc; i++) {
    FILE *file = fopen(paths.gl_pathv[i], "rb");
    if (!file) return EXIT_FAILURE;
    samples.size += fread(samples.bytes + samples.size, 1, CAPACITY - samples.size, file);
    fclose(file);
  }
  globfree(&paths);
  if (samples.size == 0) return EXIT_FAILURE;

  LLVMFuzzerTestOneInput(samples.bytes, samples.size);
  for (int run = 0; run < RUNS; run++) {
    log.size = 0;
    for (size_t steps = 1 + below(40); steps > 0; steps--) mutate(&log, &samples);
    LLVMFuzzerTestOneInput(log.bytes, log.size);
  }
  return EXIT_SUCCESS;
}
