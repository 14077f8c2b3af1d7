// A formula: several expressions that one map or reduction evaluates as it reads its inputs, so
// that only the last result is stored. Operators never write one; passes/inlining.h makes them.
#ifndef BELAY_ENGINE_PLAN_FORMULA_H
#define BELAY_ENGINE_PLAN_FORMULA_H

#include "engine/plan/expression.h"

// At most BL_MAX_INPUTS of a formula's inputs are tensors, and they come before the constants.
enum { BL_MAX_FORMULA_INPUTS = 10, BL_MAX_NODES = 16 };

// A value is known by a number: that of an input, or BL_FIRST_NODE plus that of a node.
enum { BL_FIRST_NODE = BL_MAX_FORMULA_INPUTS };

typedef struct {
  bl_expression expression;
  uint8_t arguments[BL_MAX_INPUTS];  // values
} bl_node;

// A tree whose root is the last node. Every node works in the step's type, float32 or float64, and
// none is a TEST.
typedef struct {
  uint8_t node_count;
  bl_node nodes[BL_MAX_NODES];
} bl_formula;

// One expression of the inputs in their order.
static inline bl_formula bl_formula_of(bl_expression expression) {
  return (bl_formula){1, {{expression, {0, 1, 2, 3, 4}}}};
}

static inline int bl_node_argument_count(const bl_node *node) {
  return BL_EXPRESSIONS[node->expression].inputs;
}

#endif
