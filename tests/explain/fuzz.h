#ifndef BELAY_TESTS_EXPLAIN_FUZZ_H
#define BELAY_TESTS_EXPLAIN_FUZZ_H

#include <stddef.h>
#include <stdint.h>

// libFuzzer's entry point.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
