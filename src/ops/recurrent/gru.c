// A gated recurrent unit, as PyTorch's. With x and h for the products of the input and of the last
// state, biases included:
//
//   reset = sigmoid(x_r + h_r)    update = sigmoid(x_z + h_z)    new = tanh(x_n + reset h_n)
//   state = (1 - update) new + update last
#include <string.h>

#include "ops/common/terms.h"
#include "ops/recurrent/dynamic_rnn.h"
#include "ops/recurrent/helpers/layer_shapes.h"
#include "ops/recurrent/helpers/lstm_passes.h"

enum { OF_INPUT, OF_HIDDEN };
enum { HIDDEN_NEW = BL_GRU_GATES, SAVED };

typedef struct {
  bl_layer_shapes shapes;
  bl_lstm_network lengths;  // only those and the dtype, for the functions that LSTMs share
  bl_tensor initial, hidden, saved[SAVED];
} layer;

static bl_status read_layer(const bl_gru *gru, layer *out_layer) {
  BL_REQUIRE(strcmp(gru->gate_order, "rzh") == 0, "gate_order is %s; for Belay it must be rzh",
             gru->gate_order);
  const bl_layer_shapes *shapes = &out_layer->shapes;
  BL_TRY(bl_check_layer(gru->input, gru->hidden, BL_GRU_GATES, &out_layer->shapes));
  for (int i = 0; i < 2; i++) BL_TRY(bl_check_shape(gru->weights[i], &shapes->weights[i]));
  BL_TRY(bl_check_layer_tensor(gru->initial, &shapes->state, &out_layer->initial));
  BL_TRY(bl_check_layer_tensor(gru->hidden, &shapes->sequence, &out_layer->hidden));
  for (int i = 0; i < SAVED; i++) {
    BL_TRY(bl_check_layer_tensor(gru->saved[i], &shapes->sequence, &out_layer->saved[i]));
  }
  out_layer->lengths = (bl_lstm_network){.steps = shapes->sequence.dims[0],
                                         .batch = shapes->sequence.dims[1],
                                         .units = shapes->sequence.dims[2],
                                         .dtype = bl_term_dtype(BL_INPUTS(gru->input))};
  return BL_OK;
}

static bl_tensor gate_of(const bl_tensor *gates, int gate) {
  const int64_t units = bl_column_count(gates) / BL_GRU_GATES;
  return bl_slice(gates, gates->rank - 1, gate * units, units, 1);
}

// A sequence of states with the initial one before them.
static bl_tensor start_states(bl_plan *plan, const layer *l) {
  bl_tensor shape = l->shapes.sequence;
  shape.dims[0]++;
  const bl_tensor states = bl_plan_temporary(plan, l->lengths.dtype, &shape);
  const bl_tensor first = bl_slice(&states, 0, 0, 1, 1);
  bl_copy(plan, &first, &l->initial);
  return states;
}

static bl_tensor rows_of(bl_plan *plan, const bl_tensor *sequence, bl_dtype dtype) {
  const bl_tensor wide = bl_converted(plan, sequence, dtype);
  return bl_sequence_rows(plan, &wide);
}

// `gates` holds the input's products, and gets the gates after their activations.
static void advance(bl_plan *plan, const bl_tensor *gates, const bl_tensor *from_hidden,
                    const bl_tensor *last, const bl_tensor *state) {
  const bl_dtype dtype = gates->dtype;
  bl_tensor x[BL_GRU_GATES], h[BL_GRU_GATES];
  for (int gate = 0; gate < BL_GRU_GATES; gate++) {
    x[gate] = gate_of(gates, gate);
    h[gate] = gate_of(from_hidden, gate);
    if (gate != BL_NEW_GATE) BL_SET(&x[gate], SIGMOID, BL_TERM(ADD, &x[gate], &h[gate]));
  }
  BL_SET(&x[BL_NEW_GATE], TANH,
         BL_TERM(ADDCMUL, &x[BL_NEW_GATE], &x[BL_RESET_GATE], &h[BL_NEW_GATE]));
  BL_SET(state, LERP, &x[BL_NEW_GATE], last, &x[BL_UPDATE_GATE]);
}

bl_status bl_op_gru(bl_plan *plan, const bl_gru *gru, const bl_tensor *const biases[],
                    const bl_tensor *out) {
  layer l;
  BL_TRY(read_layer(gru, &l));
  BL_TRY(bl_check_shape(out, &l.shapes.sequence));
  const bl_dtype dtype = l.lengths.dtype;
  bl_tensor products[2], wide_biases[2];
  for (int i = 0; i < 2; i++) {
    if (biases[i]) BL_TRY(bl_check_shape(biases[i], &l.shapes.bias));
    if (biases[i]) wide_biases[i] = bl_converted(plan, biases[i], dtype);
    products[i] = bl_new_sequence(plan, &l.lengths, l.shapes.bias.dims[0]);
  }
  const bl_tensor inputs = rows_of(plan, &l.shapes.input, dtype);
  const bl_tensor from_input = bl_sequence_rows(plan, &products[OF_INPUT]);
  const bl_tensor input_weight = bl_converted(plan, gru->weights[OF_INPUT], dtype);
  bl_matmul(plan, &from_input,
            &(bl_factors){&inputs, &input_weight,
                          .addend = biases[OF_INPUT] ? &wide_biases[OF_INPUT] : NULL});

  const bl_tensor weight = bl_recurrent_weight(plan, &l.lengths, gru->weights[OF_HIDDEN]);
  const bl_tensor states = start_states(plan, &l);
  const bl_tensor results = bl_slice(&states, 0, 1, l.lengths.steps, 1);
  const bl_tensor last = bl_each_round(&states), state = bl_each_round(&results);
  const bl_tensor gates = bl_each_round(&products[OF_INPUT]);
  const bl_tensor from_hidden = bl_each_round(&products[OF_HIDDEN]);
  bl_begin_loop(plan, l.lengths.steps);
  bl_matmul(
      plan, &from_hidden,
      &(bl_factors){&last, &weight, .addend = biases[OF_HIDDEN] ? &wide_biases[OF_HIDDEN] : NULL});
  advance(plan, &gates, &from_hidden, &last, &state);
  bl_end_loop(plan);

  bl_copy(plan, out, &results);
  bl_copy(plan, &l.hidden, &results);
  for (int i = 0; i < SAVED; i++) {
    const bl_tensor sequence = i == HIDDEN_NEW ? gate_of(&products[OF_HIDDEN], BL_NEW_GATE)
                                               : gate_of(&products[OF_INPUT], i);
    bl_copy(plan, &l.saved[i], &sequence);
  }
  return BL_OK;
}

static bl_tensor round_from_end(const bl_tensor *sequence) {
  const bl_tensor reversed = bl_reverse_axis(sequence, 0);
  return bl_each_round(&reversed);
}

// Fills the round's step of the gradients of both `products`, and takes `dstate` one step back.
static void retreat(bl_plan *plan, const layer *l, const bl_tensor *last_states,
                    const bl_tensor *weight, const bl_tensor *dout, const bl_tensor *dstate,
                    const bl_tensor products[2]) {
  const bl_dtype dtype = l->lengths.dtype;
  const bl_tensor last = round_from_end(last_states), given = round_from_end(dout);
  const bl_tensor dx = round_from_end(&products[OF_INPUT]);
  const bl_tensor dh = round_from_end(&products[OF_HIDDEN]);
  bl_tensor saved[SAVED], dgates[BL_GRU_GATES];
  for (int i = 0; i < SAVED; i++) saved[i] = round_from_end(&l->saved[i]);
  for (int gate = 0; gate < BL_GRU_GATES; gate++) dgates[gate] = gate_of(&dx, gate);

  const bl_tensor *total = BL_TERM(ADD, dstate, &given);
  const bl_tensor *kept = BL_TERM(MUL, total, &saved[BL_UPDATE_GATE]);
  BL_SET(&dgates[BL_NEW_GATE], TANH_GRAD, BL_TERM(SUB, total, kept), &saved[BL_NEW_GATE]);
  BL_SET(&dgates[BL_UPDATE_GATE], SIGMOID_GRAD,
         BL_TERM(MUL, total, BL_TERM(SUB, &last, &saved[BL_NEW_GATE])), &saved[BL_UPDATE_GATE]);
  BL_SET(&dgates[BL_RESET_GATE], SIGMOID_GRAD,
         BL_TERM(MUL, &dgates[BL_NEW_GATE], &saved[HIDDEN_NEW]), &saved[BL_RESET_GATE]);
  const bl_tensor dhidden_new = gate_of(&dh, BL_NEW_GATE);
  bl_copy(plan, &dh, &dx);
  BL_SET(&dhidden_new, MUL, &dgates[BL_NEW_GATE], &saved[BL_RESET_GATE]);
  bl_matmul(plan, dstate, &(bl_factors){&dh, weight, .addend = kept});
}

bl_status bl_op_gru_backward(bl_plan *plan, const bl_gru *gru, const bl_tensor *dout,
                             const bl_tensor *dfinal, const bl_tensor *const dweights[],
                             const bl_tensor *const dbiases[], const bl_tensor *dinput,
                             const bl_tensor *dinitial) {
  layer l;
  bl_tensor dresults, later, earlier, dsequence, products[2];
  BL_TRY(read_layer(gru, &l));
  BL_TRY(bl_check_layer_tensor(dout, &l.shapes.sequence, &dresults));
  BL_TRY(bl_check_layer_tensor(dfinal, &l.shapes.state, &later));
  BL_TRY(bl_check_layer_tensor(dinitial, &l.shapes.state, &earlier));
  BL_TRY(bl_check_layer_tensor(dinput, &l.shapes.input, &dsequence));
  for (int i = 0; i < 2; i++) {
    BL_TRY(bl_check_shape(dweights[i], &l.shapes.weights[i]));
    BL_TRY(bl_check_shape(dbiases[i], &l.shapes.bias));
    products[i] = bl_new_sequence(plan, &l.lengths, l.shapes.bias.dims[0]);
  }
  const bl_dtype dtype = l.lengths.dtype;
  const bl_tensor states = start_states(plan, &l);
  const bl_tensor results = bl_slice(&states, 0, 1, l.lengths.steps, 1);
  const bl_tensor last_states = bl_slice(&states, 0, 0, l.lengths.steps, 1);
  bl_copy(plan, &results, &l.hidden);

  const bl_tensor across = bl_transposed(gru->weights[OF_HIDDEN]);
  const bl_tensor weight = bl_recurrent_weight(plan, &l.lengths, &across);
  const bl_tensor carried = bl_plan_temporary(plan, dtype, &later);
  const bl_tensor dstate = bl_select(&carried, 0, 0);
  bl_copy(plan, &carried, &later);
  bl_begin_loop(plan, l.lengths.steps);
  retreat(plan, &l, &last_states, &weight, &dresults, &dstate, products);
  bl_end_loop(plan);
  bl_copy(plan, &earlier, &carried);

  for (int i = 0; i < 2; i++) {
    const bl_tensor rows = rows_of(plan, i == OF_INPUT ? &l.shapes.input : &last_states, dtype);
    const bl_tensor columns = bl_transposed(&rows), dgates = bl_sequence_rows(plan, &products[i]);
    const bl_tensor dbias = bl_with_rank(dbiases[i], 2);
    bl_matmul(plan, dweights[i], &(bl_factors){&columns, .b = &dgates});
    bl_reduce(plan, BL_SUM, 1, BL_EXPR_COPY, dtype, &dbias, BL_INPUTS(&dgates));
  }
  const bl_tensor wide = bl_converted(plan, gru->weights[OF_INPUT], dtype);
  const bl_tensor back = bl_transposed(&wide), dgates = bl_sequence_rows(plan, &products[OF_INPUT]);
  const bl_tensor drows =
      bl_reshaped_output(plan, &dsequence, 2, (int64_t[]){dgates.dims[0], back.dims[1]});
  bl_matmul(plan, &drows, &(bl_factors){&dgates, .b = &back});
  bl_finish_output(plan, &dsequence, &drows);
  return BL_OK;
}
