// One layer and one direction of an LSTM or a GRU, as torch_npu asks to have it compiled. Sequences
// are [steps, batch, any], and weights [features, gates]. A state, or a sequence of one step, may
// have a leading axis of 1 or lack it.
#ifndef BELAY_OPS_RECURRENT_DYNAMIC_RNN_H
#define BELAY_OPS_RECURRENT_DYNAMIC_RNN_H

#include "ops/recurrent/lstm.h"

// The parameters, or their gradients.
typedef struct {
  const bl_tensor *input, *hidden;  // with no `hidden`, its rows follow those of `input`
  const bl_tensor *bias;            // may be absent
} bl_dynamic_weights;

typedef struct {
  const bl_tensor *input;
  bl_dynamic_weights weights;
  const bl_tensor *mask;  // absent, or [steps, batch, units] and 0 where a sequence lacks the step
  const bl_tensor *initial[2];
  const bl_tensor *saved[BL_SAVED_LISTS];  // states stay as they were through a masked step
  const char *direction, *gate_order;
} bl_dynamic_lstm;

BL_SHARED bl_status bl_op_dynamic_lstm(bl_plan *plan, const bl_dynamic_lstm *lstm,
                                       const bl_tensor *out);

// `dfinal` and `dinitial` are the gradients of the hidden and the cell state.
BL_SHARED bl_status bl_op_dynamic_lstm_backward(bl_plan *plan, const bl_dynamic_lstm *lstm,
                                                const bl_tensor *dout,
                                                const bl_tensor *const dfinal[],
                                                const bl_dynamic_weights *dweights,
                                                const bl_tensor *dinput,
                                                const bl_tensor *const dinitial[]);

// The gates lie in this order. The fourth sequence is the hidden state's part of the candidate,
// before the reset gate scales it.
enum { BL_RESET_GATE, BL_UPDATE_GATE, BL_NEW_GATE, BL_GRU_GATES };

typedef struct {
  const bl_tensor *input;
  const bl_tensor *weights[2];  // of the input and of the hidden state
  const bl_tensor *initial;
  const bl_tensor *hidden, *saved[BL_GRU_GATES + 1];
  const char *gate_order;
} bl_gru;

// Each of the two `biases` may be absent. `out` is a second copy of the hidden states.
BL_SHARED bl_status bl_op_gru(bl_plan *plan, const bl_gru *gru, const bl_tensor *const biases[],
                              const bl_tensor *out);

BL_SHARED bl_status bl_op_gru_backward(bl_plan *plan, const bl_gru *gru, const bl_tensor *dout,
                                       const bl_tensor *dfinal, const bl_tensor *const dweights[],
                                       const bl_tensor *const dbiases[], const bl_tensor *dinput,
                                       const bl_tensor *dinitial);

#endif
