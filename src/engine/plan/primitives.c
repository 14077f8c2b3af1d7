#include "engine/plan/primitives.h"

static void add_step(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]) {
  const bl_compute *compute = plan->compute;
  if (!compute->lower || !compute->lower(plan, step, operands))
    bl_plan_add_step(plan, step, operands);
}

static void add_with_expression(bl_plan *plan, bl_step step, const bl_tensor *out,
                                const bl_tensor *const inputs[]) {
  const bl_tensor *operands[BL_MAX_OPERANDS] = {out};
  const int count = BL_EXPRESSIONS[step.expression].inputs;
  static const bl_tensor ONE = {
      .name = "a constant", .source = BL_CONSTANT, .dtype = BL_I64, .integer = 1};
  for (int i = 0; i < count; i++) operands[1 + i] = inputs[i] ? inputs[i] : &ONE;
  step.output_count = 1;
  step.operand_count = (int8_t)(1 + count);
  add_step(plan, &step, operands);
}

void bl_map(bl_plan *plan, bl_expression expression, bl_dtype dtype, const bl_tensor *out,
            const bl_tensor *const inputs[]) {
  if (bl_tensor_count(out) == 0) return;
  const bl_step step = {.primitive = BL_MAP, .expression = expression, .dtype = dtype};
  if (!bl_dtype_is_complex(out->dtype)) {
    add_with_expression(plan, step, out, inputs);
    return;
  }
  const bl_tensor real = bl_part(out, 0), imaginary = bl_part(out, 1), zero = bl_integer(0);
  add_with_expression(plan, step, &real, inputs);
  bl_copy(plan, &imaginary, &zero);
}

void bl_copy(bl_plan *plan, const bl_tensor *out, const bl_tensor *source) {
  if (!bl_dtype_is_complex(out->dtype) && !bl_dtype_is_complex(source->dtype)) {
    bl_map(plan, BL_EXPR_COPY, out->dtype, out, BL_INPUTS(source));
    return;
  }
  if (out->dtype == BL_C64 && source->dtype == BL_C64) {
    const bl_tensor to = bl_reinterpret(out, BL_U64), from = bl_reinterpret(source, BL_U64);
    bl_copy(plan, &to, &from);
    return;
  }
  const bl_tensor parts[] = {bl_part(source, 0), bl_part(source, 1)};
  if (out->dtype == BL_BOOL) {
    bl_map(plan, BL_EXPR_OR, parts[0].dtype, out, BL_INPUTS(&parts[0], &parts[1]));
    return;
  }
  for (int part = 0; part <= bl_dtype_is_complex(out->dtype); part++) {
    const bl_tensor to = bl_part(out, part);
    bl_copy(plan, &to, &parts[part]);
  }
}

static bool has_type(const bl_tensor *tensor, bl_dtype dtype) {
  return tensor->source == BL_CONSTANT || tensor->dtype == dtype;
}

static bl_tensor as_bits(const bl_tensor *tensor, bl_dtype dtype) {
  const bl_tensor typed = tensor->source == BL_CONSTANT ? bl_constant_cast(tensor, dtype) : *tensor;
  return bl_reinterpret(&typed, bl_dtype_bits(dtype));
}

void bl_where(bl_plan *plan, bl_dtype dtype, const bl_tensor *out, const bl_tensor *condition,
              const bl_tensor *yes, const bl_tensor *no) {
  if (dtype != BL_C128 && out->dtype == dtype && has_type(yes, dtype) && has_type(no, dtype)) {
    // Choosing between bit patterns spares 16-bit floats two conversions.
    const bl_tensor to = as_bits(out, dtype), a = as_bits(yes, dtype), b = as_bits(no, dtype);
    bl_map(plan, BL_EXPR_WHERE, to.dtype, &to, BL_INPUTS(&a, &b, condition));
  } else if (bl_dtype_is_complex(dtype)) {
    for (int part = 0; part < 2; part++) {
      const bl_tensor to = bl_part(out, part), a = bl_part(yes, part), b = bl_part(no, part);
      bl_where(plan, dtype == BL_C64 ? BL_F32 : BL_F64, &to, condition, &a, &b);
    }
  } else {
    bl_map(plan, BL_EXPR_WHERE, dtype, out, BL_INPUTS(yes, no, condition));
  }
}

static bl_tensor dense_copy(bl_plan *plan, const bl_tensor *tensor, bl_dtype dtype) {
  bl_tensor copy = bl_plan_temporary(plan, dtype, tensor);
  copy.name = tensor->name;
  bl_copy(plan, &copy, tensor);
  return copy;
}

bl_tensor bl_converted(bl_plan *plan, const bl_tensor *tensor, bl_dtype dtype) {
  return tensor->dtype == dtype ? *tensor : dense_copy(plan, tensor, dtype);
}

bl_tensor bl_reshaped(bl_plan *plan, const bl_tensor *tensor, int rank, const int64_t *dims) {
  bl_tensor result = *tensor;
  if (!bl_reshape(tensor, rank, dims, &result)) {
    const bl_tensor copy = dense_copy(plan, tensor, tensor->dtype);
    bl_reshape(&copy, rank, dims, &result);
  }
  return result;
}

bl_tensor bl_flattened(bl_plan *plan, const bl_tensor *tensor) {
  const int64_t count = bl_tensor_count(tensor);
  return bl_reshaped(plan, tensor, 1, &count);
}

bl_tensor bl_reshaped_output(bl_plan *plan, const bl_tensor *out, int rank, const int64_t *dims) {
  bl_tensor result = bl_shape(rank, dims);
  return bl_reshape(out, rank, dims, &result) ? result
                                              : bl_plan_temporary(plan, out->dtype, &result);
}

void bl_finish_output(bl_plan *plan, const bl_tensor *out, const bl_tensor *reshaped) {
  if (reshaped->buffer == out->buffer) return;
  const bl_tensor source = bl_reshaped(plan, reshaped, out->rank, out->dims);
  bl_copy(plan, out, &source);
}

bl_tensor bl_identity(bl_combiner combiner, bl_dtype dtype) {
  if (combiner == BL_MAXIMUM) return bl_lowest(dtype);
  if (combiner == BL_MINIMUM) return bl_highest(dtype);
  return bl_integer(combiner == BL_PRODUCT);
}

void bl_reduce(bl_plan *plan, bl_combiner combiner, bl_axes axes, bl_expression expression,
               bl_dtype dtype, const bl_tensor *out, const bl_tensor *const inputs[]) {
  if (bl_tensor_count(inputs[0]) == 0) {
    const bl_tensor value = bl_identity(combiner, dtype);
    bl_copy(plan, out, &value);
    return;
  }
  const bl_step step = {.primitive = BL_REDUCE,
                        .combiner = combiner,
                        .axes = axes,
                        .expression = expression,
                        .dtype = dtype};
  add_with_expression(plan, step, out, inputs);
}

void bl_arg_reduce(bl_plan *plan, bl_combiner combiner, int axis, const bl_tensor *values,
                   const bl_tensor *positions, const bl_tensor *input) {
  if (bl_tensor_count(input) == 0) return;
  const bl_step step = {.primitive = BL_ARG_REDUCE,
                        .combiner = combiner,
                        .axes = 1U << axis,
                        .dtype = input->dtype,
                        .output_count = 2,
                        .operand_count = 3};
  add_step(plan, &step, BL_INPUTS(values, positions, input));
}

void bl_scan(bl_plan *plan, bl_combiner combiner, int axis, bl_dtype dtype, const bl_tensor *out,
             const bl_tensor *input) {
  if (bl_tensor_count(input) == 0) return;
  const bl_step step = {
      .primitive = BL_SCAN, .combiner = combiner, .axes = 1U << axis, .dtype = dtype};
  add_with_expression(plan, step, out, BL_INPUTS(input));
}

void bl_sort(bl_plan *plan, bl_combiner first, int axis, const bl_tensor *positions,
             const bl_tensor *input) {
  if (bl_tensor_count(input) == 0) return;
  const bl_step step = {
      .primitive = BL_SORT, .combiner = first, .axes = 1U << axis, .dtype = input->dtype};
  add_with_expression(plan, step, positions, BL_INPUTS(input));
}

bl_indexed_axis bl_indexed(const bl_tensor *tensor, int axis, bl_negative_rule negative) {
  return (bl_indexed_axis){tensor->dims[axis], tensor->strides[axis], axis, negative, false, false};
}

static void add_indexing(bl_plan *plan, bl_step step, const bl_tensor *out, const bl_tensor *source,
                         const bl_tensor *index) {
  if (bl_tensor_count(step.primitive == BL_GATHER ? out : index) == 0) return;
  step.output_count = 1;
  step.operand_count = 3;
  const bool complex = bl_dtype_is_complex(out->dtype);
  if (complex) step.indexed.stride *= 2;
  for (int part = 0; part <= complex; part++) {
    const bl_tensor to = bl_part(out, part), from = bl_part(source, part);
    step.dtype = to.dtype;
    add_step(plan, &step, BL_INPUTS(&to, &from, index));
  }
}

void bl_gather(bl_plan *plan, bl_indexed_axis indexed, const bl_tensor *out,
               const bl_tensor *source, const bl_tensor *index) {
  add_indexing(plan, (bl_step){.primitive = BL_GATHER, .indexed = indexed}, out, source, index);
}

void bl_scatter(bl_plan *plan, bl_combiner combiner, bl_indexed_axis indexed, const bl_tensor *out,
                const bl_tensor *source, const bl_tensor *index) {
  const bl_step step = {.primitive = BL_SCATTER, .combiner = combiner, .indexed = indexed};
  add_indexing(plan, step, out, source, index);
}

// `tensor` as an operand that is the same for all taps; if it is absent, the constant `otherwise`.
static bl_tensor for_all_taps(const bl_tensor *tensor, int64_t otherwise) {
  return tensor ? bl_insert_axis(tensor, tensor->rank, 1) : bl_integer(otherwise);
}

void bl_gather_reduce(bl_plan *plan, bl_indexed_axis indexed, const bl_tensor *out,
                      const bl_tensor *winners, const bl_tensor *source, const bl_tap_table *taps) {
  if (bl_tensor_count(out) == 0) return;
  const bl_tensor *index = taps->index, one = bl_integer(1);
  const bl_tensor to = for_all_taps(out, 0), found = for_all_taps(winners, 0);
  if (bl_tensor_count(index) == 0) {
    bl_copy(plan, out, (const bl_tensor[]){bl_integer(0)});
    if (winners) bl_copy(plan, winners, (const bl_tensor[]){bl_integer(0)});
    return;
  }
  const bl_tensor from = for_all_taps(source, 0), starts = for_all_taps(taps->starts, 0);
  const bl_tensor ends = for_all_taps(taps->ends, index->dims[index->rank - 1]);
  const bl_step step = {.primitive = BL_GATHER_REDUCE,
                        .combiner = winners ? BL_MAXIMUM : BL_SUM,
                        .dtype = out->dtype,
                        .output_count = winners ? 2 : 1,
                        .operand_count = 6,
                        .axes = 1U << out->rank,
                        .indexed = indexed};
  const bl_tensor *weights = taps->weights ? taps->weights : &one;
  const bl_tensor *const greatest[] = {&to, &found, &from, index, &starts, &ends};
  const bl_tensor *const sum[] = {&to, &from, index, &starts, &ends, weights};
  add_step(plan, &step, winners ? greatest : sum);
}

void bl_begin_loop(bl_plan *plan, int64_t rounds) {
  bl_plan_add_step(plan, &(bl_step){.primitive = BL_LOOP}, NULL);
  plan->rounds = rounds;
}

void bl_end_loop(bl_plan *plan) { plan->rounds = 0; }

bl_tensor bl_each_round(const bl_tensor *tensor) {
  bl_tensor element = bl_select(tensor, 0, 0);
  element.advance = tensor->strides[0];
  return element;
}

// Windows of one tap are often a plain matrix.
static bool flatten_windows(bl_tensor *b, const bl_factors *factors, const bl_tensor *out) {
  bl_tensor shape = *b;
  shape.rank = (int8_t)(b->rank - factors->depth_axes - factors->column_axes + 2);
  shape.dims[shape.rank - 2] = factors->a->dims[factors->a->rank - 1];
  shape.dims[shape.rank - 1] = out->dims[out->rank - 1];
  return bl_reshape(b, shape.rank, shape.dims, b);
}

static bl_dtype product_dtype(const bl_tensor *a, const bl_tensor *b) {
  if (a->dtype == BL_I8 && b->dtype == BL_I8) return BL_I32;
  return a->dtype == BL_F64 || b->dtype == BL_F64 ? BL_F64 : BL_F32;
}

void bl_matmul(bl_plan *plan, const bl_tensor *out, const bl_factors *factors) {
  if (bl_tensor_count(out) == 0) return;
  const bl_tensor zero = bl_integer(0), *addend = factors->addend ? factors->addend : &zero;
  if (bl_tensor_count(factors->a) == 0) {
    bl_copy(plan, out, addend);
    return;
  }
  bl_tensor b = *factors->b;
  const bool windowed = factors->column_axes > 0 && !flatten_windows(&b, factors, out);
  const bl_step step = {
      .primitive = BL_MATMUL,
      .dtype = product_dtype(factors->a, factors->b),
      .output_count = 1,
      .operand_count = 5,
      .matmul = {factors->group, windowed ? factors->depth_axes : 1,
                 windowed ? factors->column_axes : 1},
  };
  add_step(plan, &step,
           BL_INPUTS(out, factors->a, &b, factors->scale ? factors->scale : &zero, addend));
}

void bl_grouped_matmul(bl_plan *plan, const bl_tensor *out, const bl_tensor *a, const bl_tensor *b,
                       const bl_tensor *edges) {
  if (bl_tensor_count(out) == 0) return;
  if (bl_tensor_count(a) == 0) {
    bl_copy(plan, out, (const bl_tensor[]){bl_integer(0)});
    return;
  }
  const bl_step step = {.primitive = BL_GROUPED_MATMUL,
                        .dtype = product_dtype(a, b),
                        .output_count = 1,
                        .operand_count = 4};
  add_step(plan, &step, BL_INPUTS(out, a, b, edges));
}

void bl_call_library(bl_plan *plan, bl_routine routine, int output_count,
                     const bl_tensor *const operands[]) {
  if (bl_tensor_count(operands[0]) == 0) return;
  const bl_tensor *listed[BL_MAX_FUSED_OPERANDS] = {operands[0]};
  int count = 1;
  for (; operands[count]; count++) listed[count] = operands[count];
  listed[count++] = operands[0];
  const bl_step step = {.primitive = BL_LIBRARY,
                        .dtype = operands[0]->dtype,
                        .output_count = (int8_t)output_count,
                        .operand_count = (int8_t)count,
                        .routine = routine};
  add_step(plan, &step, listed);
}

bool bl_fuse(bl_plan *plan, const bl_step *step, const bl_tensor *const operands[]) {
  if (bl_tensor_count(operands[0]) == 0) return true;
  if (!plan->compute->run[step->primitive] || !plan->compute->fuses(step, operands)) return false;
  add_step(plan, step, operands);
  return true;
}
