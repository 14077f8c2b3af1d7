// The lengths of one recurrent layer, and the checks of its arguments (see dynamic_rnn.h).
#ifndef BELAY_OPS_RECURRENT_HELPERS_LAYER_SHAPES_H
#define BELAY_OPS_RECURRENT_HELPERS_LAYER_SHAPES_H

#include "ops/common/arguments.h"
#include "ops/common/views.h"

// Shapes, with the dtype of the input.
typedef struct {
  bl_tensor input, sequence, state;  // of rank 3
  bl_tensor weights[2], bias;
} bl_layer_shapes;

// `hidden` is the sequence of hidden states, which gives the number of units.
static inline bl_status bl_check_layer(const bl_tensor *input, const bl_tensor *hidden, int gates,
                                       bl_layer_shapes *out_shapes) {
  BL_TRY(bl_check_rank(input, 2, 3));
  BL_TRY(bl_check_rank(hidden, 2, 3));
  bl_layer_shapes s = {.input = bl_with_rank(input, 3)};
  BL_REQUIRE(s.input.dims[0] >= 1, "%s has 0 steps; it must have at least 1", input->name);
  s.sequence = s.input;
  s.sequence.dims[2] = bl_column_count(hidden);
  s.state = bl_collapse(&s.sequence, 1);
  for (int i = 0; i < 2; i++) {
    s.weights[i] = bl_select(&s.input, 0, 0);
    s.weights[i].dims[0] = bl_column_count(i ? hidden : input);
    s.weights[i].dims[1] = bl_length_product(gates, bl_column_count(hidden));
  }
  s.bias = bl_select(&s.weights[0], 0, 0);
  *out_shapes = s;
  return BL_OK;
}

// `out_view` gets `tensor` with rank 3. Under autocast a state has a dtype of its own, so only the
// shape is checked.
static inline bl_status bl_check_layer_tensor(const bl_tensor *tensor, const bl_tensor *shape,
                                              bl_tensor *out_view) {
  *out_view = bl_with_rank(tensor, 3);
  return bl_check_shape(out_view, shape);
}

#endif
