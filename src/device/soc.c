#include "device/soc.h"

#include <string.h>
#include <strings.h>

#define MIB(count) ((size_t)(count) << 20)
#define GIB(count) ((size_t)(count) << 30)

// The names are the vendor's. The figures are typical of each part, and assumed.
static const bl_soc SOCS[] = {
    // name, line, bf16, cores, vector cores, memory, L2
    {"Ascend910_9361", BL_LINE_A3, true, 20, 40, GIB(32), MIB(96)},
    {"Ascend910_9362", BL_LINE_A3, true, 20, 40, GIB(32), MIB(168)},
    {"Ascend910_9372", BL_LINE_A3, true, 20, 40, GIB(64), MIB(192)},
    {"Ascend910_9381", BL_LINE_A3, true, 24, 48, GIB(64), MIB(192)},
    {"Ascend910_9382", BL_LINE_A3, true, 24, 48, GIB(64), MIB(192)},
    {"Ascend910_9391", BL_LINE_A3, true, 24, 48, GIB(64), MIB(192)},
    {"Ascend910_9392", BL_LINE_A3, true, 24, 48, GIB(64), MIB(192)},
    {"Ascend910B1", BL_LINE_A2, true, 24, 48, GIB(64), MIB(192)},
    {"Ascend910B2", BL_LINE_A2, true, 24, 48, GIB(64), MIB(192)},
    {"Ascend910B2C", BL_LINE_A2, true, 24, 48, GIB(64), MIB(192)},
    {"Ascend910B3", BL_LINE_A2, true, 20, 40, GIB(64), MIB(192)},
    {"Ascend910B4", BL_LINE_A2, true, 20, 40, GIB(32), MIB(96)},
    {"Ascend910B4-1", BL_LINE_A2, true, 20, 40, GIB(64), MIB(168)},
    {"Ascend310B1", BL_LINE_310B, false, 1, 1, GIB(12), MIB(4)},
    {"Ascend310B2", BL_LINE_310B, false, 1, 1, GIB(12), MIB(4)},
    {"Ascend310B3", BL_LINE_310B, false, 1, 1, GIB(4), MIB(4)},
    {"Ascend310B4", BL_LINE_310B, false, 1, 1, GIB(4), MIB(4)},
    {"Ascend310P1", BL_LINE_310P, false, 8, 7, GIB(24), MIB(16)},
    {"Ascend310P2", BL_LINE_310P, false, 8, 7, GIB(24), MIB(16)},
    {"Ascend310P3", BL_LINE_310P, false, 8, 7, GIB(24), MIB(16)},
    {"Ascend310P4", BL_LINE_310P, false, 8, 7, GIB(24), MIB(16)},
    {"Ascend910A", BL_LINE_910, false, 32, 0, GIB(32), MIB(32)},
    {"Ascend910B", BL_LINE_910, false, 30, 0, GIB(32), MIB(32)},
    {"Ascend910ProA", BL_LINE_910, false, 32, 0, GIB(32), MIB(32)},
    {"Ascend910ProB", BL_LINE_910, false, 30, 0, GIB(32), MIB(32)},
    {"Ascend910PremiumA", BL_LINE_910, false, 32, 0, GIB(32), MIB(32)},
    {"Ascend310", BL_LINE_310, false, 2, 0, GIB(8), MIB(8)},
};

const char *bl_product_line_name(bl_product_line line) {
  static const char *const NAMES[BL_LINE_COUNT] = {
      [BL_LINE_A3] = "Atlas A3 training and inference",
      [BL_LINE_A2] = "Atlas A2 training and inference",
      [BL_LINE_310B] = "Atlas 200I/500 A2 inference",
      [BL_LINE_310P] = "Atlas inference",
      [BL_LINE_910] = "Atlas training",
      [BL_LINE_310] = "Atlas 200/300/500 inference",
  };
  return NAMES[line];
}

int bl_soc_count(void) { return BL_COUNT(SOCS); }

const bl_soc *bl_soc_at(int index) { return &SOCS[index]; }

static const char *without_brand(const char *name) {
  const size_t length = strlen("Ascend");
  return strncasecmp(name, "Ascend", length) == 0 ? name + length : name;
}

const bl_soc *bl_soc_find(const char *name) {
  for (int i = 0; i < BL_COUNT(SOCS); i++) {
    if (strcasecmp(without_brand(name), without_brand(SOCS[i].name)) == 0) return &SOCS[i];
  }
  return NULL;
}
