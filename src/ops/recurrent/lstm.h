// Long short-term memories over sequences, as PyTorch's nn.LSTM. A *pass* is one direction of one
// layer; passes are numbered by layer, with the forward one first.
#ifndef BELAY_OPS_RECURRENT_LSTM_H
#define BELAY_OPS_RECURRENT_LSTM_H

#include "ops/recurrent/lstm_cell.h"

// The members of bl_lstm_step, after the gates.
enum { BL_SAVED_HIDDEN = BL_GATES, BL_SAVED_CELL, BL_SAVED_TANH_CELL, BL_SAVED_LISTS };

typedef struct {
  // [steps, batch, features], or with the first two swapped if `batch_first`. With `batch_sizes`
  // they are merged instead, and step t has only the first batch_sizes[t] of its sequences.
  const bl_tensor *input;
  // For each pass, the weights of the input and of the hidden state, and then any two biases.
  const bl_tensor_list *parameters;
  const bl_tensor_list *initial;  // the hidden and cell states, [passes, batch, units]; or NULL
  const bl_tensor *batch_sizes;
  bool has_biases;
  int64_t layers;
  double dropout;  // refused where it would apply, since the call brings no seed
  bool training, bidirectional, batch_first;
  // For each pass, [steps, batch, units]. Training writes them, and the gradient reads them.
  const bl_tensor_list *saved[BL_SAVED_LISTS];
  // In place of `batch_sizes`: [steps, batch, 1], which is 0 where a sequence lacks the step.
  const bl_tensor *mask;
  bool reversed;  // the one direction runs from the last step
} bl_lstm;

// `out` always has three axes, and is 0 beyond the end of a sequence.
BL_SHARED bl_status bl_op_lstm(bl_plan *plan, const bl_lstm *lstm, const bl_tensor *out,
                               const bl_tensor *hidden, const bl_tensor *cell);

// An absent gradient is 0. `wanted` must be absent too: no caller shows what its flags mean.
BL_SHARED bl_status bl_op_lstm_backward(bl_plan *plan, const bl_lstm *lstm, const bl_tensor *dout,
                                        const bl_tensor *dhidden, const bl_tensor *dcell,
                                        const bl_flags *wanted, const bl_tensor *dinput,
                                        const bl_tensor *dinitial_hidden,
                                        const bl_tensor *dinitial_cell,
                                        const bl_tensor_list *dparameters);

#endif
