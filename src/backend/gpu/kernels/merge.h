// What the two kernels of BL_SORT share. An item is an element's key, whose unsigned order is the
// wanted one, and its place in the line. No two are equal, so any way of sorting them is stable.
// T is the key's type.
#ifndef BELAY_BACKEND_GPU_KERNELS_MERGE_H
#define BELAY_BACKEND_GPU_KERNELS_MERGE_H

#include "backend/gpu/kernels/operand.h"

// A pass reads items from SOURCE, and writes them to TARGET or, if that is absent, ends the sort.
enum { POSITIONS, SOURCE, TARGET, RUN = GPU_SORT_RUN, TILE = GPU_SORT_TILE };

#if T_DTYPE == BL_U32
typedef uint64_t item;
INLINE item make_item(T key, uint32_t place) { return (uint64_t)key << 32 | place; }
INLINE uint32_t place_of(item x) { return (uint32_t)x; }
INLINE bool precedes(item x, item y) { return x < y; }
#else
typedef struct {
  uint32_t place, low, high;
} item;
INLINE item make_item(T key, uint32_t place) {
  const item made = {place, (uint32_t)key, (uint32_t)(key >> 32)};
  return made;
}
INLINE uint32_t place_of(item x) { return x.place; }
INLINE bool precedes(item x, item y) {
  const T x_key = (T)x.high << 32 | x.low, y_key = (T)y.high << 32 | y.low;
  return x_key < y_key || (x_key == y_key && x.place < y.place);
}
#endif

// A gap after each run keeps threads that walk their runs off each other's banks.
typedef struct {
  item items[TILE + GPU_GROUP + 1];
  uint32_t splits[2];
} local_memory;

#define ITEM(index) shared->items[(index) + (uint32_t)(index) / RUN]

// Sets `taken` to how many of the first `count` items of a merge come from its first list.
#define SPLIT(taken, count, first_length, second_length, FIRST, SECOND) \
  taken = (count) > (second_length) ? (count) - (second_length) : 0;    \
  for (uint32_t most = LESSER(count, first_length); taken < most;) {    \
    const uint32_t middle = (taken + most) / 2;                         \
    if (precedes(FIRST(middle), SECOND((count)-1 - middle))) {          \
      taken = middle + 1;                                               \
    } else {                                                            \
      most = middle;                                                    \
    }                                                                   \
  }

// Gives the RUN items from number `skipped` of the merge of two sorted lists in local memory, from
// `begin` to `middle` and from there to `end`. Those beyond the end are arbitrary.
INLINE void merge_run(LOCAL local_memory *shared, uint32_t begin, uint32_t centre, uint32_t end,
                      uint32_t skipped, item *merged) {
#define LEFT(index) ITEM(begin + (index))
#define RIGHT(index) ITEM(centre + (index))
  uint32_t taken;
  skipped = LESSER(skipped, end - begin);
  SPLIT(taken, skipped, centre - begin, end - centre, LEFT, RIGHT)
  uint32_t left = begin + taken, right = centre + skipped - taken;
  item x = ITEM(left), y = ITEM(right);
  EACH(i, RUN) {
    const bool takes_left = left < centre && (right >= end || precedes(x, y));
    merged[i] = takes_left ? x : y;
    const uint32_t next = takes_left ? ++left : ++right;
    const item fresh = ITEM(LESSER(next, end));
    x = takes_left ? fresh : x;
    y = takes_left ? y : fresh;
  }
}

// Waits for the group to finish reading the old items, and then to have written the new.
INLINE void put_run(LOCAL local_memory *shared, const item *run) {
  BARRIER();
  EACH(i, RUN) ITEM(THREAD * RUN + i) = run[i];
  BARRIER();
}

INLINE void emit(const gpu_call *call, int64_t line, uint32_t index, item x) {
  if (ACCESS(TARGET) != GPU_ABSENT) {
    ((GLOBAL item *)call->data[TARGET])[line * ARGUMENT(length) + index] = x;
    return;
  }
  const int64_t offset = along_line(call, start_of_line(call, line), index).of[POSITIONS];
  store(call, POSITIONS, offset, convert(place_of(x), BL_U32, DTYPE(POSITIONS)));
}

#endif
