// Facts about the operator tables. The build generates their definitions.
#ifndef BELAY_API_ACLNN_CATALOG_H
#define BELAY_API_ACLNN_CATALOG_H

#include "base/macros.h"

// In-place forms count separately.
typedef struct {
  int total;    // in Belay
  int called;   // by known clients
  int covered;  // both
} bl_aclnn_counts;

BL_SHARED bl_aclnn_counts bl_aclnn_count_operators(void);

typedef struct {
  const char *name;
  const char *description;  // its header, arguments and chip rules, with no final line break
} bl_aclnn_entry;

// One for each of the `total` operators, then for each compiled one, and then one without a name.
BL_SHARED const bl_aclnn_entry *bl_aclnn_entries(void);

#endif
