// Every operator, for the interfaces.
#ifndef BELAY_OPS_OPERATORS_H
#define BELAY_OPS_OPERATORS_H

#include "ops/activation.h"
#include "ops/copy.h"
#include "ops/elementwise.h"
#include "ops/reduce.h"
#include "ops/select.h"

#endif
