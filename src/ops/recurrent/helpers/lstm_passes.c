#include "ops/recurrent/helpers/lstm_passes.h"

#include "ops/common/terms.h"
#include "ops/common/views.h"

static int parameters_each(const bl_lstm *call) { return call->has_biases ? 4 : 2; }

static bool has_gaps(const bl_lstm_network *network) {
  return network->call->batch_sizes || network->call->mask;
}

static bl_tensor shape_of(const bl_lstm_network *network, int rank, const int64_t *dims) {
  bl_tensor shape = bl_shape(rank, dims);
  shape.dtype = network->call->input->dtype;
  return shape;
}

static bl_status check_member_count(const bl_tensor_list *list, int64_t count) {
  BL_REQUIRE(list->count == count, "%s has %" PRId64 " members; it must have %" PRId64, list->name,
             list->count, count);
  return BL_OK;
}

static bl_status check_members(const bl_tensor_list *list, int64_t count, const bl_tensor *like) {
  BL_TRY(check_member_count(list, count));
  for (int64_t i = 0; i < count; i++) BL_TRY(bl_check_like(&list->tensors[i], like));
  return BL_OK;
}

static bl_status check_input(bl_lstm_network *network) {
  const bl_tensor *input = network->call->input, *sizes = network->call->batch_sizes;
  BL_TRY(bl_check_rank(input, sizes ? 2 : 3, sizes ? 2 : 3));
  if (sizes) {
    BL_TRY(bl_check_rank(sizes, 1, 1));
    BL_REQUIRE(!network->call->batch_first, "batchFirst must be false if %s is given", sizes->name);
    BL_REQUIRE(sizes->dims[0] > 0 && input->dims[0] % sizes->dims[0] == 0,
               "%s has shape %s and %s has shape %s; each step must have the same number of rows",
               input->name, BL_SHAPE(input), sizes->name, BL_SHAPE(sizes));
  }
  const bl_tensor sequence = bl_as_sequence(network, input);
  network->steps = sequence.dims[0];
  network->batch = sequence.dims[1];
  BL_REQUIRE(network->steps >= 1, "%s has 0 steps; it must have at least 1", input->name);
  return BL_OK;
}

static bl_status check_parameters(bl_lstm_network *network) {
  const bl_lstm *call = network->call;
  BL_TRY(check_member_count(call->parameters, network->passes * parameters_each(call)));
  const bl_tensor *first = &call->parameters->tensors[BL_HIDDEN_WEIGHT];
  BL_TRY(bl_check_rank(first, 2, 2));
  network->units = first->dims[1];
  const int64_t gates = bl_length_product(BL_GATES, network->units);
  for (int64_t pass = 0; pass < network->passes; pass++) {
    const int64_t features = pass < network->directions
                                 ? call->input->dims[call->input->rank - 1]
                                 : bl_length_product(network->directions, network->units);
    const bl_tensor *own = bl_pass_parameters(network, call->parameters, pass);
    for (int i = 0; i < parameters_each(call); i++) {
      const int64_t dims[] = {gates, i == BL_INPUT_WEIGHT ? features : network->units};
      const bl_tensor wanted = shape_of(network, i < BL_INPUT_BIAS ? 2 : 1, dims);
      BL_TRY(bl_check_like(&own[i], &wanted));
    }
  }
  return BL_OK;
}

static bl_status check_saved(const bl_lstm_network *network) {
  const bl_tensor shape =
      shape_of(network, 3, (int64_t[]){network->steps, network->batch, network->units});
  for (int i = 0; i < BL_SAVED_LISTS; i++) {
    const bl_tensor_list *list = network->call->saved[i];
    if (!list) return BL_FAIL(BL_NULL_ARGUMENT, "train is true, so no list of outputs may be null");
    BL_TRY(check_members(list, network->passes, &shape));
  }
  return BL_OK;
}

bl_status bl_check_network(bl_plan *plan, const bl_lstm *call, bool uses_saved,
                           bl_lstm_network *out_network) {
  BL_TRY(bl_check_range("numLayers", call->layers, 1, INT32_MAX));
  BL_TRY(bl_check_probability("dropout", call->dropout));
  BL_REQUIRE(call->dropout == 0 || !call->training || call->layers == 1,
             "dropout is %g; Belay has no dropout between layers, so it must be 0", call->dropout);
  bl_lstm_network network = {.call = call,
                             .directions = call->bidirectional ? 2 : 1,
                             .dtype = bl_dtype_arithmetic(call->input->dtype)};
  network.passes = call->layers * network.directions;
  BL_TRY(check_input(&network));
  BL_TRY(check_parameters(&network));
  network.states_shape =
      shape_of(&network, 3, (int64_t[]){network.passes, network.batch, network.units});
  const bl_tensor outputs = shape_of(
      &network, 3, (int64_t[]){network.steps, network.batch, network.directions * network.units});
  network.output_shape = call->batch_first ? bl_swap_axes(&outputs, 0, 1) : outputs;
  if (call->initial) BL_TRY(check_members(call->initial, 2, &network.states_shape));
  if (uses_saved) BL_TRY(check_saved(&network));
  if (call->batch_sizes) {
    const bl_tensor flags = bl_collapse(&outputs, 1U << 2), numbers = bl_positions(&flags, 1);
    const bl_tensor sizes = bl_followed_by(call->batch_sizes, 2);
    network.is_present = bl_plan_temporary(plan, BL_BOOL, &flags);
    bl_map(plan, BL_EXPR_LT, BL_I64, &network.is_present, BL_INPUTS(&numbers, &sizes));
  } else if (call->mask) {
    network.is_present = bl_converted(plan, call->mask, BL_BOOL);
  }
  *out_network = network;
  return plan->status;
}

const bl_tensor *bl_pass_parameters(const bl_lstm_network *network, const bl_tensor_list *list,
                                    int64_t pass) {
  return &list->tensors[pass * parameters_each(network->call)];
}

bl_tensor bl_as_sequence(const bl_lstm_network *network, const bl_tensor *tensor) {
  const bl_lstm *call = network->call;
  if (tensor->rank == 2) return bl_split_axis(tensor, 0, call->batch_sizes->dims[0]);
  return call->batch_first ? bl_swap_axes(tensor, 0, 1) : *tensor;
}

bl_tensor bl_new_sequence(bl_plan *plan, const bl_lstm_network *network, int64_t width) {
  const bl_tensor shape = bl_shape(3, (int64_t[]){network->steps, network->batch, width});
  return bl_plan_temporary(plan, network->dtype, &shape);
}

void bl_copy_present(bl_plan *plan, const bl_lstm_network *network, const bl_tensor *out,
                     const bl_tensor *sequence) {
  if (has_gaps(network)) {
    bl_where(plan, network->dtype, out, &network->is_present, sequence, BL_REAL(0));
  } else {
    bl_copy(plan, out, sequence);
  }
}

bl_tensor bl_first_input(bl_plan *plan, const bl_lstm_network *network) {
  const bl_tensor given = bl_as_sequence(network, network->call->input);
  const bl_tensor input = bl_new_sequence(plan, network, given.dims[2]);
  bl_copy_present(plan, network, &input, &given);
  return input;
}

bl_tensor bl_pass_share(const bl_lstm_network *network, const bl_tensor *sequence, int64_t pass) {
  return bl_slice(sequence, 2, pass % network->directions * network->units, network->units, 1);
}

bl_tensor bl_in_pass_order(const bl_lstm_network *network, const bl_tensor *sequence,
                           int64_t pass) {
  const bool backwards = network->call->reversed || pass % network->directions;
  return backwards ? bl_reverse_axis(sequence, 0) : *sequence;
}

bl_tensor bl_at_round(const bl_lstm_network *network, const bl_tensor *sequence, int64_t pass) {
  const bl_tensor ordered = bl_in_pass_order(network, sequence, pass);
  const bl_tensor taken = network->goes_back ? bl_reverse_axis(&ordered, 0) : ordered;
  return bl_each_round(&taken);
}

void bl_choose_present(bl_plan *plan, const bl_lstm_network *network, int64_t pass,
                       const bl_tensor *out, const bl_tensor *present, const bl_tensor *absent) {
  if (has_gaps(network)) {
    const bl_tensor is_present = bl_at_round(network, &network->is_present, pass);
    bl_where(plan, network->dtype, out, &is_present, present, absent);
  } else if (out != present) {
    bl_copy(plan, out, present);
  }
}

// A product reads a right side in place, with no packing, if that lies along the depth. One that
// fits the cache is better across it, as the gates then need no transposing.
bl_tensor bl_recurrent_weight(bl_plan *plan, const bl_lstm_network *network,
                              const bl_tensor *weight) {
  enum { CACHED_ELEMENTS = 128 * 1024, FEWEST_ROWS = 5, MOST_ROWS = 24 };
  if (bl_tensor_count(weight) <= CACHED_ELEMENTS && network->batch >= FEWEST_ROWS &&
      network->batch <= MOST_ROWS) {
    const bl_tensor across = bl_plan_temporary(plan, network->dtype, weight);
    bl_copy(plan, &across, weight);
    return across;
  }
  if (weight->dtype == network->dtype && weight->strides[0] == 1) return *weight;
  const bl_tensor given = bl_transposed(weight),
                  copy = bl_plan_temporary(plan, network->dtype, &given);
  bl_copy(plan, &copy, &given);
  return bl_transposed(&copy);
}

bl_tensor bl_initial_state(const bl_lstm_network *network, int which, int64_t pass) {
  const bl_tensor_list *initial = network->call->initial;
  return initial ? bl_select(&initial->tensors[which], 0, pass) : bl_real(0);
}

void bl_store_state(bl_plan *plan, const bl_tensor *states, int64_t pass, const bl_tensor *state) {
  const bl_tensor out = bl_select(states, 0, pass);
  bl_copy(plan, &out, state);
}

bl_lstm_step bl_pass_step(const bl_lstm_network *network, const bl_tensor sequences[BL_SAVED_LISTS],
                          int64_t pass) {
  bl_lstm_step found = {.hidden = bl_at_round(network, &sequences[BL_SAVED_HIDDEN], pass),
                        .cell = bl_at_round(network, &sequences[BL_SAVED_CELL], pass),
                        .tanh_cell = bl_at_round(network, &sequences[BL_SAVED_TANH_CELL], pass)};
  for (int gate = 0; gate < BL_GATES; gate++) {
    found.gates[gate] = bl_at_round(network, &sequences[gate], pass);
  }
  return found;
}

bl_tensor bl_sequence_rows(bl_plan *plan, const bl_tensor *sequence) {
  const int64_t rows = bl_length_product(sequence->dims[0], sequence->dims[1]);
  return bl_reshaped(plan, sequence, 2, (int64_t[]){rows, sequence->dims[2]});
}
