// Reductions of pairs, blocks, repeats or everything. Sums are rounded to their type only once.
#include <math.h>
#include <string.h>

#include "api/ascendc/repeats.h"

typedef struct {
  double value;
  uint32_t index;  // of the first extreme
  bool has_any;
} total;

static void include(total *into, int32_t operation, double value, int64_t index) {
  const bool wins = operation == BELAY_AC_MAX ? value > into->value : value < into->value;
  if (into->has_any && operation == BELAY_AC_ADD) {
    into->value += value;
  } else if (!into->has_any || wins || (isnan(value) && !isnan(into->value))) {
    *into = (total){value, (uint32_t)index, true};
  }
}

// An index is stored as an integer of the value's width.
static void store(bl_ac_core *self, const belay_ac_reduction *job, int64_t position, total result) {
  if (!result.has_any) return;
  const int size = bl_ac_bits(job->source.type) / 8;
  const int parts = job->results < BELAY_AC_VALUE ? 2 : 1;
  const belay_ac_place place = bl_ac_after(job->target, position * parts * size);
  char *out = bl_ac_reach(self, place, (size_t)parts * size, BL_AC_WRITE);
  const float value = (float)result.value;
  if (job->results != BELAY_AC_INDEX) {
    bl_ac_narrow(job->source.type, out + (job->results == BELAY_AC_INDEX_VALUE) * size, &value, 1);
  }
  if (job->results != BELAY_AC_VALUE) {
    memcpy(out + (job->results == BELAY_AC_VALUE_INDEX) * size, &result.index, size);
  }
}

void belay_ac_reduce(const char *name, const belay_ac_reduction *reduction,
                     const belay_ac_extent *extent) {
  bl_ac_repeats repeats;
  if (!bl_ac_repeats_open(&repeats, name, &reduction->source, 1, extent)) return;
  const bool is_of_all = reduction->span == BELAY_AC_OF_ALL;
  const int width = reduction->span == BELAY_AC_OF_PAIRS    ? 2
                    : reduction->span == BELAY_AC_OF_BLOCKS ? repeats.lanes / 8
                                                            : repeats.lanes;
  total running = {0};
  for (int64_t repeat = 0; repeat < repeats.count; repeat++) {
    bl_ac_register lanes;
    float values[BL_AC_MOST_LANES];
    bl_ac_move_repeat(&repeats, &reduction->source, repeat, &lanes, BL_AC_READ);
    bl_ac_widen(reduction->source.type, values, lanes.bytes, repeats.lanes);
    int64_t position = repeat * reduction->target_stride * (repeats.lanes / width);
    for (int first = 0; first < repeats.lanes; first += width) {
      for (int lane = first; lane < first + width; lane++) {
        if (!bl_ac_lane_is_on(&repeats, repeat, lane)) continue;
        include(&running, reduction->operation, values[lane],
                is_of_all * repeat * repeats.lanes + lane);
      }
      if (is_of_all) continue;
      store(repeats.self, reduction, position++, running);
      running = (total){0};
    }
  }
  store(repeats.self, reduction, 0, running);
}
