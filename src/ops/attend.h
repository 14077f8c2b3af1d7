// Attention on tensors that are in one layout: the fusion, or else its composition.
#ifndef BELAY_OPS_ATTEND_H
#define BELAY_OPS_ATTEND_H

#include "engine/primitives.h"

// As for BL_ATTENTION in engine/step.h. Absent tensors are the constant 0.
typedef struct {
  bl_tensor query, key, value, bias, mask;
  bl_tensor out;
  bl_tensor log_sums;  // of the exponentials, with one column; infinite where every key is hidden
  float scale;
  bl_band band;
} bl_attention;

// Its temporaries grow with the number of keys, but not with the number of queries.
void bl_attend(bl_plan *plan, const bl_attention *attention);

#endif
