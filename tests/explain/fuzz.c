// Explains any bytes twice, with different windows, and aborts unless both reports are the same and
// safe to print. mutate.c drives it under CTest. For a longer run, guided by coverage:
//
//   export CC=clang S=address,undefined,fuzzer-no-link
//   cmake -S . -B build/fuzz -DBELAY_BUILD_TESTS=ON -DBELAY_SANITIZE=$S
//   cmake --build build/fuzz --target explain_libfuzzer
//   build/fuzz/tests/explain/explain_libfuzzer "$(mktemp -d)" tests/explain/logs
#include "explain/fuzz.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/explain/reader.h"
#include "cli/explain/report.h"

static void require(bool condition, const char *what) {
  if (condition) return;
  fprintf(stderr, "failed: %s\n", what);
  abort();
}

static int file_with(const uint8_t *data, size_t size) {
  const int descriptor = memfd_create("log", 0);
  require(descriptor >= 0 && pwrite(descriptor, data, size, 0) == (ssize_t)size, "writing the log");
  return descriptor;
}

// Returns both forms of the report, which the caller frees.
static char *explain(const uint8_t *data, size_t size, size_t window) {
  bl_reader *reader = bl_reader_create(window);
  bl_reader_read(reader, file_with(data, size), "device-0/device-40712_1.log", NULL, NULL);
  bl_report report = {0};
  bl_diagnosis *findings = bl_diagnose(bl_reader_collector(reader), &report.finding_count);
  report.findings = findings;
  bl_report_conclude(&report, bl_reader_collector(reader), bl_reader_tally(reader));
  for (int i = 0; i < report.finding_count; i++) {
    const bl_quote *proof = &findings[i].incident->quotes[BL_ROLE_CAUSE];
    require(proof->place.line >= 1, "a finding has evidence");
  }

  char *text = NULL;
  size_t length = 0;
  FILE *stream = open_memstream(&text, &length);
  require(stream, "opening a stream");
  bl_report_print(&report, stream);
  bl_report_print_json(&report, stream);
  fclose(stream);
  for (size_t i = 0; i < length; i++) {
    require((unsigned char)text[i] >= ' ' || text[i] == '\n', "no control character is printed");
  }
  bl_report_free_notes(&report);
  bl_diagnoses_free(findings, report.finding_count);
  bl_reader_destroy(reader);
  return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *whole = explain(data, size, 64 * 1024), *in_pieces = explain(data, size, 17 + size % 500);
  if (strcmp(whole, in_pieces) != 0) fprintf(stderr, "%s\n%s\n", whole, in_pieces);
  require(strcmp(whole, in_pieces) == 0, "the window does not affect the report");
  free(whole);
  free(in_pieces);
  return 0;
}
