// The operators of operators/compiled.table as constant data, which the build generates.
#ifndef BELAY_API_ACLNN_COMPILED_H
#define BELAY_API_ACLNN_COMPILED_H

#include "aclnn/acl_meta.h"
#include "api/aclnn/operator.h"
#include "runtime/compiled_call.h"

typedef enum {
  BL_SLOT_INPUT,
  BL_SLOT_HOST_INTS,  // an input in host memory, which the plan gets as an array
  BL_SLOT_OUTPUT,
  BL_SLOT_ATTRIBUTE,
} bl_slot_kind;

// An argument of a row. Inputs and outputs are found by their order, and attributes by name.
typedef struct {
  const char *name;
  bl_slot_kind kind;
  bool optional;
  bl_attribute_kind attribute_kind;
  const char *only;  // unless it is NULL, the one value that Belay computes, as text
} bl_slot;

typedef union {
  aclTensor *tensor;
  aclIntArray *ints;
  const char *string;
  int64_t integer;
  float real;
  bool flag;
} bl_slot_value;

enum { BL_MOST_SLOTS = 48 };

typedef struct {
  const bl_operator *op;  // NULL ends the table
  const bl_slot *slots;
  int slot_count;
  aclnnStatus (*phase_one)(const bl_slot_value values[], uint64_t *out_workspace_size,
                           aclOpExecutor **out_executor);
} bl_compiled_operator;

extern const bl_compiled_operator BL_COMPILED_OPERATORS[];

#endif
