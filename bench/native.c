// The loops that the benchmarks time, kept out of Python so that they cost what a C program pays.
#include <string.h>

#include "acl/acl.h"
#include "aclnn/acl_meta.h"

#define EXPORTED __attribute__((visibility("default")))
#define EIGHT(x, n) x[n], x[n + 1], x[n + 2], x[n + 3], x[n + 4], x[n + 5], x[n + 6], x[n + 7]
#define EIGHT_WORDS uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t

enum { FEW_WORDS = 8, MOST_WORDS = 48 };

// On x86-64 and AArch64 Linux each integer or pointer argument takes one word, a double travels
// apart from them, and spare arguments do no harm. So these two types can call any phase one.
typedef aclnnStatus short_phase_one(double, EIGHT_WORDS);
typedef aclnnStatus long_phase_one(double, EIGHT_WORDS, EIGHT_WORDS, EIGHT_WORDS, EIGHT_WORDS,
                                   EIGHT_WORDS, EIGHT_WORDS);
typedef aclnnStatus phase_two(void *, uint64_t, aclOpExecutor *, aclrtStream);

// Calls both phases `repeats` times. Synchronises after every `batch` of them, and at the end.
EXPORTED int bench_operator(void *first, phase_two *second, const uint64_t *arguments, int count,
                            double real, aclrtStream stream, int64_t repeats, int64_t batch) {
  uint64_t words[MOST_WORDS] = {0}, workspace_size = 0;
  aclOpExecutor *executor = NULL;
  if (count + 2 > MOST_WORDS) return ACLNN_ERR_PARAM_INVALID;
  memcpy(words, arguments, count * sizeof *words);
  words[count] = (uintptr_t)&workspace_size;
  words[count + 1] = (uintptr_t)&executor;

  int status = 0;
  for (int64_t done = 1; done <= repeats && status == 0; done++) {
    status = count + 2 <= FEW_WORDS ? ((short_phase_one *)first)(real, EIGHT(words, 0))
                                    : ((long_phase_one *)first)(
                                          real, EIGHT(words, 0), EIGHT(words, 8), EIGHT(words, 16),
                                          EIGHT(words, 24), EIGHT(words, 32), EIGHT(words, 40));
    if (status == 0) status = second(NULL, workspace_size, executor, stream);
    if (status == 0 && (done % batch == 0 || done == repeats))
      status = aclrtSynchronizeStream(stream);
  }
  return status;
}

// Reads `size` aligned bytes as `streams` interleaved runs, since some CPUs need several to reach
// their bandwidth.
EXPORTED uint64_t bench_read(const char *data, int64_t size, int streams) {
  typedef uint64_t words __attribute__((vector_size(32)));
  enum { STEP = 4 };
  const int64_t length = size / streams / (int64_t)sizeof(words);
  words sums[STEP] = {{0}};
  for (int64_t i = 0; i + STEP <= length; i += STEP) {
    for (int stream = 0; stream < streams; stream++) {
      for (int j = 0; j < STEP; j++) sums[j] ^= ((const words *)data)[stream * length + i + j];
    }
  }
  const words sum = sums[0] ^ sums[1] ^ sums[2] ^ sums[3];
  return sum[0] ^ sum[1] ^ sum[2] ^ sum[3];
}
