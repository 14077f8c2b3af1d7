// A later pass of BL_SORT, which merges sorted lists of `part_length` items in pairs. A group makes
// one tile of the result: it finds the pieces of both lists that go there, and merges those
// locally.
#include "backend/gpu/kernels/merge.h"

INLINE void run(const gpu_call *call, LOCAL local_memory *shared) {
  const uint32_t parts = (uint32_t)ARGUMENT(parts), length = (uint32_t)ARGUMENT(length);
  const uint32_t sorted = (uint32_t)ARGUMENT(part_length);
  const uint32_t line = (uint32_t)GROUP / parts, tile = (uint32_t)GROUP % parts * TILE;
  const uint32_t begin = tile & ~(2 * sorted - 1), count = LESSER(length - tile, TILE);
  const uint32_t first_length = LESSER(sorted, length - begin);
  const uint32_t second_length = LESSER(sorted, length - begin - first_length);
  GLOBAL const item *first =
      (GLOBAL const item *)call->data[SOURCE] + (int64_t)line * length + begin;
  GLOBAL const item *second = first + first_length;

#define FIRST(index) first[index]
#define SECOND(index) second[index]
  if (THREAD < 2) {
    const uint32_t before = tile - begin + THREAD * count;
    uint32_t taken;
    SPLIT(taken, before, first_length, second_length, FIRST, SECOND)
    shared->splits[THREAD] = taken;
  }
  BARRIER();
  const uint32_t from_first = shared->splits[0], from_second = tile - begin - from_first;
  const uint32_t centre = shared->splits[1] - from_first;
  item own[RUN];
  EACH(i, RUN) {
    const uint32_t slot = LESSER(i * GPU_GROUP + THREAD, count - 1);
    own[i] =
        *(slot < centre ? first + (from_first + slot) : second + (from_second + slot - centre));
  }
  EACH(i, RUN) ITEM(i * GPU_GROUP + THREAD) = own[i];
  BARRIER();

  merge_run(shared, 0, centre, count, THREAD * RUN, own);
  put_run(shared, own);
  UNROLLED_IF_KNOWN for (uint32_t i = 0; i < RUN; i++) {
    const uint32_t slot = i * GPU_GROUP + THREAD;
    if (slot < count) emit(call, line, tile + slot, ITEM(slot));
  }
}
