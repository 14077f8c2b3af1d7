// Element-wise instructions: arithmetic, comparison and selection.
#include <string.h>

#include "api/ascendc/repeats.h"

enum { MOST_SOURCES = 3 };

void belay_ac_map(const char *name, int32_t operation, const belay_ac_operand *operands,
                  int32_t count, const belay_ac_extent *extent) {
  bl_ac_repeats repeats;
  if (!bl_ac_repeats_open(&repeats, name, operands, count, extent)) return;
  const belay_ac_operand *sources = operands + 1;
  const int source_count = BL_MIN(count - 1, MOST_SOURCES);
  bl_ac_input inputs[MOST_SOURCES];
  bl_ac_register lanes[MOST_SOURCES], result;
  for (int i = 0; i < source_count; i++) {
    inputs[i] = (bl_ac_input){sources[i].scalar, sources[i].scalar != NULL};
    if (sources[i].scalar) continue;
    inputs[i].data =
        repeats.is_dense ? bl_ac_reach_all(&repeats, &sources[i], BL_AC_READ) : lanes[i].bytes;
  }
  if (repeats.is_dense) {
    bl_ac_compute(operation, operands->type, bl_ac_reach_all(&repeats, operands, BL_AC_WRITE),
                  inputs, source_count, repeats.elements);
    return;
  }
  for (int64_t repeat = 0; repeat < repeats.count; repeat++) {
    for (int i = 0; i < source_count; i++) {
      if (!sources[i].scalar)
        bl_ac_move_repeat(&repeats, &sources[i], repeat, &lanes[i], BL_AC_READ);
    }
    bl_ac_compute(operation, operands->type, result.bytes, inputs, source_count, repeats.lanes);
    bl_ac_move_repeat(&repeats, operands, repeat, &result, BL_AC_WRITE);
  }
}

// A repeat's bits, one for each lane up to the last that is on.
static uint8_t *reach_bits(const bl_ac_repeats *repeats, belay_ac_place bits, int64_t repeat,
                           bool from_start, bl_ac_use use, int *out_lanes) {
  int lanes = repeats->lanes;
  while (lanes > 0 && !bl_ac_lane_is_on(repeats, repeat, lanes - 1)) lanes--;
  *out_lanes = lanes;
  bl_ac_require_aligned(repeats->self, bits);
  const belay_ac_place place = bl_ac_after(bits, from_start ? 0 : repeat * repeats->lanes / 8);
  return (uint8_t *)bl_ac_reach(repeats->self, place, BL_CEIL_DIV(lanes, 8), use);
}

static bool holds(int32_t relation, double a, double b) {
  const bool outcomes[] = {(a < b), (a > b), a == b, a <= b, a >= b, a != b};
  return relation >= 0 && relation < BL_COUNT(outcomes) && outcomes[relation];
}

void belay_ac_compare(const char *name, belay_ac_place bits, const belay_ac_operand sources[2],
                      int32_t relation, const belay_ac_extent *extent) {
  bl_ac_repeats repeats;
  if (!bl_ac_repeats_open(&repeats, name, sources, 2, extent)) return;
  for (int64_t repeat = 0; repeat < repeats.count; repeat++) {
    bl_ac_register a, b;
    bl_ac_move_repeat(&repeats, &sources[0], repeat, &a, BL_AC_READ);
    bl_ac_move_repeat(&repeats, &sources[1], repeat, &b, BL_AC_READ);
    int lanes = 0;
    uint8_t *out = reach_bits(&repeats, bits, repeat, false, BL_AC_WRITE, &lanes);
    memset(out, 0, BL_CEIL_DIV(lanes, 8));
    for (int lane = 0; lane < lanes; lane++) {
      const bool is_set = bl_ac_lane_is_on(&repeats, repeat, lane) &&
                          holds(relation, bl_ac_element(sources->type, a.bytes, lane),
                                bl_ac_element(sources->type, b.bytes, lane));
      out[lane / 8] |= is_set << lane % 8;
    }
  }
}

void belay_ac_select(belay_ac_place bits, bool reuses_bits, const belay_ac_operand operands[3],
                     const belay_ac_extent *extent) {
  bl_ac_repeats repeats;
  if (!bl_ac_repeats_open(&repeats, "Select", operands, 3, extent)) return;
  const int size = bl_ac_bits(operands->type) / 8;
  for (int64_t repeat = 0; repeat < repeats.count; repeat++) {
    bl_ac_register if_set, result;
    bl_ac_move_repeat(&repeats, &operands[1], repeat, &if_set, BL_AC_READ);
    bl_ac_move_repeat(&repeats, &operands[2], repeat, &result, BL_AC_READ);
    int lanes = 0;
    const uint8_t *choices = reach_bits(&repeats, bits, repeat, reuses_bits, BL_AC_READ, &lanes);
    for (int lane = 0; lane < lanes; lane++) {
      if (!(choices[lane / 8] >> lane % 8 & 1)) continue;
      memcpy(result.bytes + lane * size, if_set.bytes + lane * size, size);
    }
    bl_ac_move_repeat(&repeats, operands, repeat, &result, BL_AC_WRITE);
  }
}
