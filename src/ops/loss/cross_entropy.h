// The cross entropy of logits against a distribution over the classes, or against one class.
#ifndef BELAY_OPS_LOSS_CROSS_ENTROPY_H
#define BELAY_OPS_LOSS_CROSS_ENTROPY_H

#include "ops/common/arguments.h"

// For matrices with a row for each sample: loss = -sum(labels * log_softmax(logits)), and
// gradient = softmax(logits) - labels.
BL_SHARED bl_status bl_op_softmax_cross_entropy(bl_plan *plan, const bl_tensor *logits,
                                                const bl_tensor *labels, const bl_tensor *loss,
                                                const bl_tensor *gradient);

// Logits have a row for each sample, and `targets` its class. The rest is as in PyTorch's
// cross_entropy; only the classes' weights are optional.
typedef struct {
  const bl_tensor *targets, *weights;
  const char *reduction;
  int64_t ignored;
  double smoothing;
  double z_loss_scale;  // must be 0
} bl_class_targets;

// `log_shares` gets the logarithm of the softmax, which the gradient needs.
BL_SHARED bl_status bl_op_cross_entropy(bl_plan *plan, const bl_tensor *logits,
                                        bl_class_targets targets, bool wants_z_loss,
                                        const bl_tensor *loss, const bl_tensor *log_shares);

BL_SHARED bl_status bl_op_cross_entropy_backward(bl_plan *plan, const bl_tensor *dy,
                                                 const bl_tensor *log_shares,
                                                 bl_class_targets targets, const bl_tensor *dx);

#endif
