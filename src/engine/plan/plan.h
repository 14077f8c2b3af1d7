// A plan: the steps of one operator call, with copies of everything they need.
//
// One thread builds it and runs the passes (engine/passes). After that only its buffers' addresses
// change, and any number of launches may share it. Running out of memory while building is
// remembered in `status`, so the functions that add to a plan return nothing.
#ifndef BELAY_ENGINE_PLAN_PLAN_H
#define BELAY_ENGINE_PLAN_PLAN_H

#include "base/object.h"
#include "engine/plan/compute.h"

typedef enum __attribute__((packed)) {
  BL_INPUT = 1,
  BL_OUTPUT = 2,
  BL_INPUT_OUTPUT = BL_INPUT | BL_OUTPUT,
  BL_TEMPORARY = 4,
} bl_role;

// The memory behind one tensor argument or temporary.
typedef struct {
  const char *name;
  char *address;      // of offset 0; for a temporary, NULL
  int64_t begin;      // the tensor's first byte: from `address`, or in the launch's scratch
  int64_t size;       // bytes from there to the end of its last element
  const void *owner;  // the interface's handle, which the engine never uses
  bl_role role;
} bl_buffer;

// A growing array. Its first items lie in the plan itself, and it moves to the heap when it
// outgrows them.
typedef struct {
  void *items;
  int32_t count;
  int32_t capacity;
} bl_plan_list;

// An output with one axis whose length the data decide, as for nonzero. When that axis shrinks, a
// dense output gets new strides and stays dense, because callers go on using its memory as it is.
typedef struct {
  int32_t buffer;
  int8_t axis;
  bool dense;
} bl_counted_output;

typedef struct bl_plan {
  bl_object object;
  const char *name;
  const bl_compute *compute;
  bl_status status;
  bool shares_entry;             // as in bl_task
  int64_t scratch_size;          // for running step by step
  struct bl_grouping *grouping;  // owned; NULL unless the passes found groups (see group.h)
  bl_plan_list steps, operands, buffers;
  int64_t rounds;            // of the loop that is being built; otherwise 0
  bl_plan_list arguments;    // views, as the program gave them; only for observers
  const char *scalar_input;  // the name of an argument whose rank of 0 makes every launch fault

  // Set when the data decide how long an axis of some outputs is. They share that length.
  struct {
    bl_counted_output outputs[2];
    int32_t output_count;
    int32_t buffer;          // the temporary that the steps leave the length in, as an int64
    int64_t offset;          // in that, in bytes
    _Atomic int64_t length;  // as the latest launch found it
  } counted;

  // Set if observers are to hear of a negative element in an index.
  struct {
    const char *name;  // of that argument, or NULL
    int32_t buffer;    // the temporary that the steps leave its least element in
  } watched_index;

  struct bl_plan_exchange *exchange;  // owned; usually NULL (see comm_rank.h)
  struct bl_literal *literals;        // an owned list, to which steps point

  // Enough for an element-wise operator, which then costs one allocation.
  bl_step first_steps[1];
  bl_tensor first_operands[4];
  bl_buffer first_buffers[3];
} bl_plan;

// `plan` is the first member of a heap object; `destroy` calls bl_plan_deinit and frees that.
BL_SHARED void bl_plan_init(bl_plan *plan, const char *name, void (*destroy)(bl_object *));
BL_SHARED void bl_plan_deinit(bl_plan *plan);

// Roughly the host memory that the plan takes.
size_t bl_plan_bytes(const bl_plan *plan);

// Adds the memory of an argument and returns the number for bl_tensor.buffer.
BL_SHARED int32_t bl_plan_add_buffer(bl_plan *plan, const bl_buffer *buffer);

// Lets observers show an argument's own shape and dtype, rather than those of its first use.
BL_SHARED void bl_plan_add_argument(bl_plan *plan, const bl_tensor *view);

// A dense tensor with the dims of `shape`, which starts undefined. Others may have its memory
// before the first step that names it and after the last.
BL_SHARED bl_tensor bl_plan_temporary(bl_plan *plan, bl_dtype dtype, const bl_tensor *shape);

// A temporary of int32 with `count` values that are known now, which must fit that type. It takes
// one step, however many they are.
BL_SHARED bl_tensor bl_plan_literal(bl_plan *plan, int64_t count, const int64_t *values);

// Appends `step`, with copies of its operand_count operands.
void bl_plan_add_step(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]);

// Says that `length`, an int64 element of a temporary, is the real length of out's first axis.
void bl_plan_count_output(bl_plan *plan, const bl_tensor *out, const bl_tensor *length);

// Says that `length` is the real length of `axis`. If `out` is dense, the steps must leave no gaps
// between its elements.
void bl_plan_count_axis(bl_plan *plan, const bl_tensor *out, int axis, const bl_tensor *length);

// Says that `least`, a temporary of one int64, is the least element of the index `name`.
void bl_plan_watch_index(bl_plan *plan, const char *name, const bl_tensor *least);

static inline bl_buffer *bl_plan_buffers(const bl_plan *plan) { return plan->buffers.items; }
static inline const bl_step *bl_plan_steps(const bl_plan *plan) { return plan->steps.items; }

// The number of the next step after step `loop` and any that it repeats.
static inline int32_t bl_plan_loop_end(const bl_plan *plan, int32_t loop) {
  int32_t end = loop + 1;
  while (end < plan->steps.count && bl_plan_steps(plan)[end].rounds > 0) end++;
  return end;
}

static inline const bl_tensor *bl_plan_operands(const bl_plan *plan, const bl_step *step) {
  return (const bl_tensor *)plan->operands.items + step->first_operand;
}

#endif
