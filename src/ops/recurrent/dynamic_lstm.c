// Restates a compiled LSTM as a network of one pass.
#include <string.h>

#include "ops/common/terms.h"
#include "ops/recurrent/dynamic_rnn.h"
#include "ops/recurrent/helpers/layer_shapes.h"
#include "ops/recurrent/helpers/lstm_passes.h"

enum { PARAMETERS = BL_HIDDEN_BIAS + 1 };

// `call` points at the other members.
typedef struct {
  bl_layer_shapes shapes;
  bl_tensor parameters[PARAMETERS], initial[2], saved[BL_SAVED_LISTS], mask;
  bl_tensor_list parameter_list, initial_list, saved_lists[BL_SAVED_LISTS];
  bl_lstm call;
} network;

static bl_tensor new_like(bl_plan *plan, const bl_tensor *shape) {
  return bl_plan_temporary(plan, shape->dtype, shape);
}

// The second bias is a temporary.
static bl_status read_weights(bl_plan *plan, const bl_layer_shapes *shapes,
                              const bl_dynamic_weights *given, bl_tensor out_parameters[]) {
  const int64_t features = shapes->weights[0].dims[0], units = shapes->weights[1].dims[0];
  bl_tensor first = shapes->weights[0];
  if (!given->hidden) first.dims[0] += units;
  BL_TRY(bl_check_like(given->input, &first));
  if (given->hidden) BL_TRY(bl_check_like(given->hidden, &shapes->weights[1]));
  if (given->bias) BL_TRY(bl_check_like(given->bias, &shapes->bias));
  const bl_tensor input = bl_slice(given->input, 0, 0, features, 1);
  const bl_tensor hidden =
      given->hidden ? *given->hidden : bl_slice(given->input, 0, features, units, 1);
  out_parameters[BL_INPUT_WEIGHT] = bl_transposed(&input);
  out_parameters[BL_HIDDEN_WEIGHT] = bl_transposed(&hidden);
  if (!given->bias) return BL_OK;
  out_parameters[BL_INPUT_BIAS] = *given->bias;
  out_parameters[BL_HIDDEN_BIAS] = new_like(plan, &shapes->bias);
  return BL_OK;
}

// `out_view` has the rank and dtype of `shape`.
static bl_status read_as(bl_plan *plan, const bl_tensor *tensor, const bl_tensor *shape,
                         bl_tensor *out_view) {
  BL_TRY(bl_check_layer_tensor(tensor, shape, out_view));
  *out_view = bl_converted(plan, out_view, shape->dtype);
  return BL_OK;
}

static bl_status check_options(const bl_dynamic_lstm *lstm) {
  BL_REQUIRE(
      !strcmp(lstm->direction, "UNIDIRECTIONAL") || !strcmp(lstm->direction, "REDIRECTIONAL"),
      "direction is %s; for Belay it must be UNIDIRECTIONAL or REDIRECTIONAL", lstm->direction);
  BL_REQUIRE(!strcmp(lstm->gate_order, "ifjo") || !strcmp(lstm->gate_order, "ifco"),
             "gate_order is %s; for Belay it must be ifjo or ifco", lstm->gate_order);
  return BL_OK;
}

static bl_status read_network(bl_plan *plan, const bl_dynamic_lstm *lstm,
                              const bl_dynamic_weights *weights, network *n) {
  BL_TRY(check_options(lstm));
  BL_TRY(bl_check_layer(lstm->input, lstm->saved[BL_SAVED_HIDDEN], BL_GATES, &n->shapes));
  BL_TRY(read_weights(plan, &n->shapes, weights, n->parameters));
  for (int i = 0; i < 2; i++) {
    BL_TRY(read_as(plan, lstm->initial[i], &n->shapes.state, &n->initial[i]));
  }
  n->parameter_list = (bl_tensor_list){"w", weights->bias ? PARAMETERS : 2, n->parameters};
  n->initial_list = (bl_tensor_list){"init_h", 2, n->initial};
  n->call = (bl_lstm){.input = &n->shapes.input,
                      .parameters = &n->parameter_list,
                      .initial = &n->initial_list,
                      .has_biases = weights->bias != NULL,
                      .layers = 1,
                      .training = true,
                      .reversed = strcmp(lstm->direction, "REDIRECTIONAL") == 0};
  for (int i = 0; i < BL_SAVED_LISTS; i++) {
    n->saved[i] = bl_with_rank(lstm->saved[i], 3);
    n->saved_lists[i] = (bl_tensor_list){lstm->saved[i]->name, 1, &n->saved[i]};
    n->call.saved[i] = &n->saved_lists[i];
  }
  if (!lstm->mask) return BL_OK;
  BL_TRY(bl_check_shape(lstm->mask, &n->shapes.sequence));
  n->mask = bl_collapse(lstm->mask, 1U << 2);
  if (bl_tensor_count(lstm->mask) > 0) n->call.mask = &n->mask;
  return BL_OK;
}

bl_status bl_op_dynamic_lstm(bl_plan *plan, const bl_dynamic_lstm *lstm, const bl_tensor *out) {
  network n;
  BL_TRY(read_network(plan, lstm, &lstm->weights, &n));
  if (n.call.has_biases) bl_copy(plan, &n.parameters[BL_HIDDEN_BIAS], BL_REAL(0));
  const bl_tensor hidden = new_like(plan, &n.shapes.state), cell = new_like(plan, &n.shapes.state);
  return bl_op_lstm(plan, &n.call, out, &hidden, &cell);
}

bl_status bl_op_dynamic_lstm_backward(bl_plan *plan, const bl_dynamic_lstm *lstm,
                                      const bl_tensor *dout, const bl_tensor *const dfinal[],
                                      const bl_dynamic_weights *dweights, const bl_tensor *dinput,
                                      const bl_tensor *const dinitial[]) {
  // No gradient depends on the bias, so its own gradient stands in for it.
  const bl_dynamic_weights weights = {lstm->weights.input, lstm->weights.hidden, dweights->bias};
  network n;
  BL_TRY(read_network(plan, lstm, &weights, &n));
  bl_tensor dresults, dparameters[PARAMETERS], later[2], earlier[2], outs[2];
  BL_TRY(read_as(plan, dout, &n.shapes.sequence, &dresults));
  BL_TRY(read_weights(plan, &n.shapes, dweights, dparameters));
  for (int i = 0; i < 2; i++) {
    BL_TRY(read_as(plan, dfinal[i], &n.shapes.state, &later[i]));
    BL_TRY(bl_check_layer_tensor(dinitial[i], &n.shapes.state, &outs[i]));
    earlier[i] = new_like(plan, &n.shapes.state);
  }
  const bl_tensor dsequence = bl_with_rank(dinput, 3);
  BL_TRY(bl_op_lstm_backward(plan, &n.call, &dresults, &later[0], &later[1], NULL, &dsequence,
                             &earlier[0], &earlier[1],
                             &(bl_tensor_list){"dw", n.parameter_list.count, dparameters}));
  for (int i = 0; i < 2; i++) bl_copy(plan, &outs[i], &earlier[i]);
  return BL_OK;
}
