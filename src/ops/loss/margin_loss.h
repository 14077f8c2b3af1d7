// Losses that ask for a margin between the scores of right and wrong classes.
#ifndef BELAY_OPS_LOSS_MARGIN_LOSS_H
#define BELAY_OPS_LOSS_MARGIN_LOSS_H

#include "ops/common/arguments.h"

// The number of the reduction "none", "mean" or "sum". Any other name gives one that is refused.
BL_SHARED int64_t bl_reduction_named(const char *name);

// `scores` is [samples, classes], or one sample. Each row of `labels` lists a sample's classes, up
// to its first -1. `is_label` gets 1 for those classes and 0 for the others.
BL_SHARED bl_status bl_op_multilabel_margin_loss(bl_plan *plan, const bl_tensor *scores,
                                                 const bl_tensor *labels, int64_t reduction,
                                                 const bl_tensor *loss, const bl_tensor *is_label);

#endif
