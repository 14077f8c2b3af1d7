#include "api/arrayfire/lazy.h"

#include "device/observer.h"

enum { NONE = -1 };

af_err bl_af_add_operand(bl_af_call *call, bl_af_recipe *recipe, af_array handle,
                         const char *name) {
  bl_af_array *array = NULL;
  TRY(bl_af_find_here(call, handle, name, &array));
  bl_af_value *operand = &recipe->operands[recipe->operand_count++];
  *operand = (bl_af_value){array->storage, array->view};
  operand->view.name = name;
  return AF_SUCCESS;
}

// The engine would keep a constant's extra precision, and an array's elements lose theirs.
void bl_af_add_steps(bl_plan *plan, const bl_af_recipe *recipe, const bl_tensor *out,
                     const bl_tensor inputs[]) {
  const bl_dtype dtype = recipe->dtype == BL_BOOL ? BL_I8 : recipe->dtype;
  bl_tensor operands[BL_AF_MOST_OPERANDS];
  for (int i = 0; i < BL_AF_MOST_OPERANDS; i++) {
    operands[i] = i >= recipe->operand_count        ? bl_integer(1)
                  : inputs[i].source == BL_CONSTANT ? bl_constant_cast(&inputs[i], dtype)
                                                    : bl_af_numbers(&inputs[i]);
  }
  recipe->steps(plan, recipe->expression, dtype, out, &operands[0], &operands[1], &operands[2]);
}

static int32_t find_buffer(const bl_plan *plan, const bl_af_storage *storage) {
  for (int32_t i = plan->buffers.count - 1; i >= 0; i--) {
    if (bl_plan_buffers(plan)[i].owner == storage) return i;
  }
  return NONE;
}

static af_err add_value(bl_af_call *call, const bl_af_value *value, bool is_repeat,
                        bl_tensor *out_tensor);

// Adds the steps of a pending storage. They write its memory if it has any, or else a temporary.
static af_err add_recipe(bl_af_call *call, bl_af_storage *storage, int32_t *out_buffer) {
  bl_af_recipe *recipe = storage->recipe;
  bl_tensor inputs[BL_AF_MOST_OPERANDS], out = recipe->result;
  for (int i = 0; i < recipe->operand_count; i++) {
    TRY(add_value(call, &recipe->operands[i], recipe->was_fused, &inputs[i]));
  }
  if (storage->address) {
    out.buffer = bl_af_add_buffer(call, storage, out.name, BL_OUTPUT);
    bl_af_note_argument(call, &out);
  } else {
    out = bl_plan_temporary(call->plan, out.dtype, &out);
    TRY_STATUS(call->plan->status);
    bl_plan_buffers(call->plan)[out.buffer].owner = storage;
    storage->users++;
    recipe->was_fused = true;
  }
  bl_af_add_steps(call->plan, recipe, &out, inputs);
  *out_buffer = out.buffer;
  return bl_af_result(call, call->plan->status);
}

// A result that is wanted a second time is stored, or a loop that reads each of its steps would
// work them all out again every time. `is_repeat` says that the value only serves such a result.
static af_err add_value(bl_af_call *call, const bl_af_value *value, bool is_repeat,
                        bl_tensor *out_tensor) {
  bl_af_storage *storage = value->storage;
  // A check describes one view for each buffer.
  const bool shares = storage && !bl_af_session_is_checked(call->session);
  int32_t buffer = shares ? find_buffer(call->plan, storage) : NONE;
  if (storage && buffer == NONE) {
    if (!is_repeat && !storage->address && storage->recipe->was_fused) {
      TRY(bl_af_evaluate(call, 1, &storage));
    }
    if (storage->recipe) {
      TRY(add_recipe(call, storage, &buffer));
    } else {
      buffer = bl_af_add_buffer(call, storage, value->view.name, BL_INPUT);
    }
  }
  *out_tensor = value->view;
  out_tensor->buffer = storage ? buffer : 0;
  if (!storage || !storage->recipe) bl_af_note_argument(call, out_tensor);
  return bl_af_result(call, call->plan->status);
}

static bool is_pending(const bl_af_storage *storage) { return storage && storage->recipe; }

static af_err launch_recipes(bl_af_call *call, int count, bl_af_storage *const storages[]) {
  TRY(bl_af_open_plan(call));
  for (int i = 0; i < count; i++) {
    if (!storages[i]->address) TRY_STATUS(bl_af_storage_reserve(storages[i], false));
  }
  for (int i = 0; i < count; i++) {
    int32_t buffer = find_buffer(call->plan, storages[i]);
    if (buffer == NONE) TRY(add_recipe(call, storages[i], &buffer));
  }
  return bl_af_launch(call);
}

af_err bl_af_evaluate(bl_af_call *call, int count, bl_af_storage *const storages[]) {
  bl_af_storage *pending[BL_AF_MOST_EVALUATED];
  int pending_count = 0;
  for (int i = 0; i < count; i++) {
    if (is_pending(storages[i])) pending[pending_count++] = storages[i];
  }
  if (pending_count == 0) return AF_SUCCESS;
  bl_af_call own = {.name = call->name, .session = call->session};
  const af_err error = launch_recipes(&own, pending_count, pending);
  bl_af_close_plan(&own);
  for (int i = 0; i < pending_count; i++) {
    (error == AF_SUCCESS ? bl_af_storage_drop_recipe : bl_af_storage_unreserve)(pending[i]);
  }
  return error;
}

af_err bl_af_term(bl_af_call *call, af_array handle, const char *name, bl_tensor *out_tensor) {
  bl_af_recipe reader = {0};
  TRY(bl_af_add_operand(call, &reader, handle, name));
  TRY(bl_af_open_plan(call));
  return add_value(call, &reader.operands[0], false, out_tensor);
}

// Whether the result must be queued by the call that asks for it.
static bool is_urgent(const bl_af_call *call, const bl_af_recipe *recipe) {
  enum { MOST_HELD = 8, NEGLIGIBLE_BYTES = 64 << 10 };
  // A finding names the call that queued the work.
  if (bl_af_session_is_checked(call->session)) return true;
  for (int i = 0; i < recipe->operand_count; i++) {
    const bl_af_value *operand = &recipe->operands[i];
    if (!operand->storage) continue;
    // The program may write to locked memory at any time. A small part of a large array would keep
    // it all alive, and make the next assignment to that array copy it.
    const size_t used = bl_af_bytes(&operand->view);
    if (operand->storage->is_locked ||
        operand->storage->size / MOST_HELD > BL_MAX(used, NEGLIGIBLE_BYTES / MOST_HELD)) {
      return true;
    }
  }
  return false;
}

af_err bl_af_defer(bl_af_call *call, bl_af_recipe *recipe, bl_dtype dtype, const bl_tensor *shape,
                   af_array *out) {
  TRY(bl_af_lay_out(call, dtype, shape, &recipe->result));
  for (bl_af_storage *hoarder; (hoarder = bl_af_next_hoarder(call->session));) {
    TRY(bl_af_evaluate(call, 1, &hoarder));
  }
  const bool is_overgrown = bl_af_recipe_is_overgrown(call->session, recipe);
  for (int i = 0; is_overgrown && i < recipe->operand_count; i++) {
    TRY(bl_af_evaluate(call, 1, &recipe->operands[i].storage));
  }
  bl_af_array result = {.session = call->session, .view = recipe->result};
  TRY_STATUS(
      bl_af_storage_create(call->session, bl_af_bytes(&result.view), recipe, &result.storage));
  af_err error = is_urgent(call, recipe) ? bl_af_evaluate(call, 1, &result.storage) : AF_SUCCESS;
  if (error == AF_SUCCESS) error = bl_af_publish(call, &result, out);
  bl_af_storage_release(result.storage);
  return error;
}

af_err af_eval(af_array in) {
  BEGIN();
  bl_af_array *array = NULL;
  TRY(bl_af_find_here(call, in, "in", &array));
  return bl_af_evaluate(call, 1, &array->storage);
}

af_err af_eval_multiple(int count, af_array *arrays) {
  BEGIN();
  REQUIRE(AF_ERR_ARG, count > 0, "count is %d; it must be positive", count);
  REQUIRE_POINTER(arrays);
  bl_af_array *first = NULL, *array = NULL;
  bl_af_storage *storages[BL_AF_MOST_EVALUATED];
  TRY(bl_af_find_here(call, arrays[0], "an array", &first));
  for (int i = 0; i < count; i++) {
    TRY(bl_af_find_here(call, arrays[i], "an array", &array));
    REQUIRE(AF_ERR_TYPE, array->view.dtype == first->view.dtype,
            "the arrays have types %s and %s; they must be the same",
            bl_af_type_name(first->view.dtype), bl_af_type_name(array->view.dtype));
    REQUIRE(AF_ERR_SIZE, bl_tensor_same_shape(&array->view, &first->view),
            "the arrays have dims %s and %s; they must be equal", DIMS(&first->view),
            DIMS(&array->view));
    const int place = i % BL_AF_MOST_EVALUATED;
    storages[place] = array->storage;
    if (place == BL_AF_MOST_EVALUATED - 1 || i == count - 1) {
      TRY(bl_af_evaluate(call, place + 1, storages));
    }
  }
  return AF_SUCCESS;
}
