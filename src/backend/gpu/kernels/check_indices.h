// Looks for bad indices before a gather or scatter, so that a fault writes nothing. Each line is an
// index. Many indices get a first pass, in `parts` groups, which says whether any is bad. Then one
// group finds the first.
#include "backend/gpu/kernels/index.h"

typedef struct {
  int64_t places[GPU_GROUP];
  int any;
} local_memory;

INLINE int64_t index_at(const gpu_call *call, int64_t place) {
  return index_from(call, load(call, INDEX, start_of_line(call, place).of[INDEX]));
}

INLINE bool is_bad(const gpu_call *call, int64_t index) {
  const bool skipped = index < 0 && ARGUMENT(own.indexed.negative) == BL_NEGATIVE_SKIPS;
  return resolve(call, index) < 0 && !skipped;
}

// The first of this thread's in one tile, or `count`.
INLINE int64_t find_in_tile(const gpu_call *call, int64_t tile, int64_t count) {
  int64_t found = count;
  UNROLLED_IF_KNOWN for (int i = GPU_CHECK_TILE - GPU_GROUP; i >= 0; i -= GPU_GROUP) {
    const int64_t place = LESSER(tile + i + THREAD, count - 1);
    if (is_bad(call, index_at(call, place))) found = place;
  }
  return found;
}

INLINE void file_report(const gpu_call *call, LOCAL local_memory *shared) {
  GLOBAL gpu_report *report = call->report;
  report->suspects = 0;
  report->blocks = shared->any;
  if (!shared->any || report->is_filed) return;
  int64_t first = shared->places[0];
  for (int t = 1; t < GPU_GROUP; t++) first = LESSER(first, shared->places[t]);
  report->is_filed = 1;
  report->place = first;
  report->value = index_at(call, first);
  report->indexed = ARGUMENT(own.indexed);
}

INLINE void run(const gpu_call *call, LOCAL local_memory *shared) {
  const int64_t count = ARGUMENT(lines);
  const bool is_first_pass = ARGUMENT(parts) > 1;
  int64_t tile = GROUP * GPU_CHECK_TILE, end = tile + 1, found = count;
  if (!is_first_pass && count > GPU_CHECK_TILE) end = call->report->suspects ? count : 0;
  for (; tile < end && found == count; tile += GPU_CHECK_TILE)
    found = find_in_tile(call, tile, count);
  if (is_first_pass && found < count) call->report->suspects = 1;

  shared->places[THREAD] = found;
  if (THREAD == 0) shared->any = 0;
  BARRIER();
  if (found < count) shared->any = 1;
  BARRIER();
  if (THREAD == 0 && !is_first_pass) file_report(call, shared);
}
