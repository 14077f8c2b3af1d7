#include "model/overflow.h"

#include <math.h>
#include <stdio.h>

#include "base/printable.h"
#include "check/state.h"

// float16 rounds this, and all above it, to infinity.
static const float HALF_OVERFLOWS = 65520;
// Programs mask with such numbers. `atc` judges a graph's constants by the same one.
static const float HIGHEST_MASK = -1e9F;

// What a probe measures. The sum of magnitudes is NaN exactly if some element is.
typedef struct {
  float least, greatest, magnitude;
} range;

typedef struct {
  const bl_manifest *manifest;
  const bl_task *task;
} inspection;

static void report(const inspection *self, const bl_probe *probe, const range *values) {
  char label[BL_MESSAGE_SIZE / 2];
  (void)snprintf(label, sizeof label, "%s", probe->label);
  bl_finding finding = bl_finding_about(self->task, BL_FINDING_ERROR, BL_FINDING_NOT_FINITE);
  finding.subject = bl_make_printable(label);
  if (isnan(values->magnitude) || isinf(values->least) || isinf(values->greatest)) {
    finding.help = "look for an overflow, a division by 0 or an argument outside a domain";
    bl_finding_report(&finding, "%s makes %s from finite inputs", label,
                      isnan(values->magnitude) ? "NaN" : "an infinity");
  } else {
    finding.help =
        "a chip computes this model in float16, which ends at 65504; scale the values, or convert "
        "with --precision_mode_v2=origin";
    bl_finding_report(&finding, "%s would overflow float16: its values run from %g to %g", label,
                      values->least, values->greatest);
  }
}

// The probes are in the order of the graph, and those of its inputs come first.
static bl_status judge(void *context, size_t index, const bl_session_value *output) {
  const inspection *self = context;
  const bl_manifest *manifest = self->manifest;
  const range *ranges = output->data;
  size_t size = 0;
  (void)index, (void)bl_model_shape_size(output->shape, output->type, &size);
  if (size != manifest->probe_count * sizeof *ranges) return BL_OK;

  bool is_given_mask = false;
  for (size_t i = 0; i < manifest->probe_count && manifest->probes[i].is_input; i++) {
    if (isnan(ranges[i].magnitude) || ranges[i].greatest == INFINITY) return BL_OK;
    is_given_mask |= ranges[i].least <= HIGHEST_MASK;
  }
  for (size_t i = 0; i < manifest->probe_count; i++) {
    const bl_probe *probe = &manifest->probes[i];
    const float limit = probe->is_half ? HALF_OVERFLOWS : INFINITY;
    const bool may_be_mask = probe->is_masked || is_given_mask;
    if (isnan(ranges[i].magnitude) || ranges[i].greatest >= limit ||
        (ranges[i].least <= -limit && !may_be_mask)) {
      report(self, probe, &ranges[i]);
      break;
    }
  }
  return BL_OK;
}

bl_status bl_model_check_overflow(const bl_model *model, const bl_task *task,
                                  const bl_session_value *inputs, size_t input_count) {
  static const bl_element_type FLOAT32 = {.onnx = 1, .size = sizeof(float)};
  const bl_session_value output = {.name = "belay/probes", .type = &FLOAT32};
  inspection self = {model->manifest, task};
  return bl_session_run(model->probed, inputs, input_count, &output, 1, judge, &self);
}
