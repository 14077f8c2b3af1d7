// What an LSTM and its gradient share: the checks, and views of the arguments for each pass.
#ifndef BELAY_OPS_RECURRENT_HELPERS_LSTM_PASSES_H
#define BELAY_OPS_RECURRENT_HELPERS_LSTM_PASSES_H

#include "ops/recurrent/lstm.h"

enum { BL_INPUT_WEIGHT, BL_HIDDEN_WEIGHT, BL_INPUT_BIAS, BL_HIDDEN_BIAS };

// A call whose arguments agree. Its sequences are [steps, batch, any].
typedef struct {
  const bl_lstm *call;
  int64_t steps, batch, units, directions, passes;
  bl_dtype dtype;          // of the arithmetic
  bl_tensor output_shape;  // as the caller sees it; these two have the caller's dtype
  bl_tensor states_shape;  // [passes, batch, units]
  bl_tensor is_present;    // only with batch sizes or a mask: a sequence of one flag
  bool goes_back;          // its loops take the steps of each pass from the last
} bl_lstm_network;

// The saved lists are checked only if `uses_saved`.
bl_status bl_check_network(bl_plan *plan, const bl_lstm *call, bool uses_saved,
                           bl_lstm_network *out_network);

// The members of `list`, which is the parameters or their gradients, that belong to `pass`.
const bl_tensor *bl_pass_parameters(const bl_lstm_network *network, const bl_tensor_list *list,
                                    int64_t pass);

// A view of the caller's input or output, or of the gradient of one.
bl_tensor bl_as_sequence(const bl_lstm_network *network, const bl_tensor *tensor);

bl_tensor bl_new_sequence(bl_plan *plan, const bl_lstm_network *network, int64_t width);

// Copies a sequence, with 0 in place of what is not present.
void bl_copy_present(bl_plan *plan, const bl_lstm_network *network, const bl_tensor *out,
                     const bl_tensor *sequence);

// Such a copy of the caller's input, as a new sequence.
bl_tensor bl_first_input(bl_plan *plan, const bl_lstm_network *network);

// The units of `pass` in a sequence that has those of its whole layer.
bl_tensor bl_pass_share(const bl_lstm_network *network, const bl_tensor *sequence, int64_t pass);

// A sequence in the order that `pass` takes it.
bl_tensor bl_in_pass_order(const bl_lstm_network *network, const bl_tensor *sequence, int64_t pass);

// In a loop over the steps of `pass`: the round's element of a sequence.
bl_tensor bl_at_round(const bl_lstm_network *network, const bl_tensor *sequence, int64_t pass);

// In such a loop: each row of `out` becomes that of `present` or `absent`, as its sequence is.
void bl_choose_present(bl_plan *plan, const bl_lstm_network *network, int64_t pass,
                       const bl_tensor *out, const bl_tensor *present, const bl_tensor *absent);

// `weight`, or a copy that is made once, in the type and layout that suit each round's product.
bl_tensor bl_recurrent_weight(bl_plan *plan, const bl_lstm_network *network,
                              const bl_tensor *weight);

// The initial hidden (0) or cell (1) state of `pass`, which may be the constant 0.
bl_tensor bl_initial_state(const bl_lstm_network *network, int which, int64_t pass);

// Writes the state of `pass`, or its gradient, into a tensor that has one for each pass.
void bl_store_state(bl_plan *plan, const bl_tensor *states, int64_t pass, const bl_tensor *state);

// The round's step of `pass`, given a sequence for each member.
bl_lstm_step bl_pass_step(const bl_lstm_network *network, const bl_tensor sequences[BL_SAVED_LISTS],
                          int64_t pass);

// The rows of all steps of a sequence, as a matrix. It is a view of a dense sequence.
bl_tensor bl_sequence_rows(bl_plan *plan, const bl_tensor *sequence);

#endif
