// The chips that Belay can present itself as. Profiles are constant and never freed.
#ifndef BELAY_DEVICE_SOC_H
#define BELAY_DEVICE_SOC_H

#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

typedef enum {
  BL_LINE_A3,
  BL_LINE_A2,
  BL_LINE_310B,
  BL_LINE_310P,
  BL_LINE_910,
  BL_LINE_310
} bl_product_line;
enum { BL_LINE_COUNT = BL_LINE_310 + 1 };

typedef struct {
  const char *name;  // as aclrtGetSocName gives it
  bl_product_line line;
  bool has_bf16;
  int cores;         // AI cores, or cube cores where the vector cores are separate
  int vector_cores;  // separate vector cores
  size_t memory;     // bytes
  size_t l2_size;    // bytes
} bl_soc;

// The vendor's name for the line, such as "Atlas A2 training and inference".
BL_SHARED const char *bl_product_line_name(bl_product_line line);

BL_SHARED int bl_soc_count(void);

// `index` lies in [0, bl_soc_count()). The chips of one line are adjacent.
BL_SHARED const bl_soc *bl_soc_at(int index);

// NULL if no chip has this name. Case and the prefix "Ascend" do not matter.
BL_SHARED const bl_soc *bl_soc_find(const char *name);

#endif
