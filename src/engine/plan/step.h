// The primitives: all that a back end has to implement. A step is one use of one primitive.
// Operands are listed outputs first. They are real and never empty, and each input broadcasts to
// the step's shape. An output overlaps an input only where "in place" says that it may.
#ifndef BELAY_ENGINE_PLAN_STEP_H
#define BELAY_ENGINE_PLAN_STEP_H

#include "engine/plan/formula.h"
#include "engine/plan/routine.h"
#include "engine/tensor/tensor.h"

// Only the attention fusions, and formulas with their constants, have more than BL_MAX_OPERANDS.
enum { BL_MAX_OPERANDS = 1 + BL_MAX_INPUTS, BL_MAX_FUSED_OPERANDS = 11 };

typedef enum __attribute__((packed)) {
  // out, inputs...: out = expression(inputs). May be in place.
  // Tensor inputs are converted to `dtype`, and constants to its arithmetic type. Except for a
  // TEST, the result is rounded to `dtype`; then it is converted to the type of out.
  BL_MAP,
  // out, inputs...: combines expression(inputs) over `axes`, where out has one element.
  // The first input has the step's shape. The order of combining depends only on shapes and
  // strides.
  BL_REDUCE,
  // values, positions, input: the first greatest or least element along `axes` (one axis), and
  // where it is. NaN beats every number.
  BL_ARG_REDUCE,
  // out, input: each element combined with all before it along `axes` (one axis), in `dtype`.
  // May be in place.
  BL_SCAN,
  // out, source, index: out = source[index]. Source has the type of out, and is viewed at index 0
  // of the indexed axis. With a constant source, the step only checks the index.
  BL_GATHER,
  // out, source, index: combines source into out[index], in row-major order. The index has the
  // step's shape, and out is viewed at index 0 of the indexed axis.
  BL_SCATTER,
  // out, source, index, starts, ends, weights: out = the sum of weights source[index] over the taps
  // from `starts` up to `ends`, in order. The taps are `axes`: the last axis, which only the index
  // and the weights may have longer than 1. A tap whose index names nothing is left out, and is no
  // fault. `dtype` is a float, and that of out and the weights; the index and the bounds are int64.
  // For BL_MAXIMUM the operands are out, winners, source, index, starts, ends. A winner is the
  // index of the first greatest tap, as an integer of out's size. NaN beats every number, and no
  // taps give 0 in both.
  BL_GATHER_REDUCE,

  // positions, input: the stable order of the elements along `axes` (one axis), with NaN above
  // every number and -0 equal to +0. It is ascending for BL_MINIMUM and descending for BL_MAXIMUM.
  BL_SORT,
  // out, a, b, scale, addend: out = a (b scale) + addend, over the last two axes, in `dtype`.
  // The last two are constants, and ignored, if absent. With a scale, b is a matrix of int8 or
  // int4, and scale has a row for each `group` of its rows. Otherwise b may be windows over memory
  // of type `dtype`, with several axes for its rows and several for its columns.
  // If `dtype` is int32, a and b are int8, both constants are absent, and out is an int32 temporary
  // with dense rows.
  BL_MATMUL,
  // out, a, b, edges: a plain BL_MATMUL for each of G groups. Group g has the rows from edges[g] up
  // to edges[g + 1] of out and of a, and the matrix b[g]. If instead out has rank 3, the group has
  // those columns of a and rows of b, and writes all of out[g]. Rows in no group are left alone.
  // The edges are dense int64 in a temporary; they never fall, and lie within their axis.
  BL_GROUPED_MATMUL,
  // A `routine` of a library, for each member of a batch. routine.h gives its operands.
  BL_LIBRARY,

  // No operands: repeats the steps after it that have `rounds`. The engine runs it, so a back end
  // sees only those steps, which write only temporaries.
  BL_LOOP,
  // out: gets the bytes of `literal`, which the plan owns. `out` is a dense temporary. The engine
  // runs this too.
  BL_LITERAL,

  // Fusions: optional. Each stands for a composition of the above, and may be in place.

  // values, positions, input: the greatest or least element so far along `axes` (one axis), and
  // where it is. NaN beats every number, and the last of equals wins. Not in place.
  BL_ARG_SCAN,
  // out, total, source, mask: the elements of source where the mask is not 0, in row-major order,
  // and their number as an int64. The mask has the step's shape, and out is viewed at index 0 of
  // the indexed axis, along which they go. With a constant source they are the elements'
  // coordinates, and out has an axis for those; if that has a stride of 0, the total stands for
  // it. Too many elements are a fault. Not in place.
  BL_COMPACT,
  // out, source, mask: the reverse, which leaves the other elements of out alone. Not in place.
  BL_EXPAND,
  // positions, input, ranks: what BL_SORT would give from place `ranks` of each line, for as many
  // places as `positions` has. Not in place.
  BL_SELECT,
  // values, input: the elements in the order that BL_SORT gives. Not in place.
  BL_SORT_VALUES,
  // out, input: softmax along `axes` (one axis), or its logarithm if `expression` is LOG.
  BL_SOFTMAX,
  // out, means, scales, input, weights, biases: (input - mean) scale weight + bias, where the scale
  // is 1 / sqrt(variance + epsilon) over `axes`. Unless it `centres`, the mean is taken as 0.
  // Absent weights and biases are constants.
  BL_NORMALISE,
  // out, statistics, query, key, value, bias, mask, kept: attention as
  // ops/attention/helpers/scaled_dot_product.h defines it. A row of statistics is a query's top and
  // sum. All but constants have one rank. Not in place.
  BL_ATTENTION,
  // The gradients of query, key and value for each head, then the operands above. `out` now holds
  // its gradient, and a third statistic is the sum of that times the result. The gradients of key
  // and value are float32, and are added to. Not in place.
  BL_ATTENTION_GRADIENT,
  // The operands of BL_ATTENTION, then pages and lengths, which are int32. The first axis of key
  // and value counts the pages of a cache, and that of the others counts sequences. A sequence has
  // `lengths` keys, which fill the pages that its row of `pages` names. Nothing else in the cache
  // is
  // read. Earlier steps have checked both. Not in place.
  BL_PAGED_ATTENTION,
  // features, image, weights, biases: convolves each channel of an image, [N, C, H, W] and padded
  // with zeros, with its own filter. Weights [C, taps down, taps across] and biases [C] have
  // `dtype`; absent biases are a constant. Not in place.
  BL_DEPTHWISE,
  // weights, image, features: the gradient of those weights, which are dense.
  BL_DEPTHWISE_GRADIENT,

  BL_PRIMITIVE_COUNT,
} bl_primitive;

typedef enum __attribute__((packed)) {
  BL_SUM,
  BL_PRODUCT,
  BL_MAXIMUM,
  BL_MINIMUM,
  BL_REPLACE,  // only for a scatter
} bl_combiner;

// What a negative index means. An index that is too large is always a fault.
typedef enum __attribute__((packed)) {
  BL_NEGATIVE_FAULTS,
  BL_NEGATIVE_WRAPS,  // it counts from the end
  BL_NEGATIVE_SKIPS,  // that element is left alone
} bl_negative_rule;

// The axis that a gather or scatter indexes.
typedef struct {
  int64_t length;
  int64_t stride;
  int axis;  // its number in the caller's tensor, for messages
  bl_negative_rule negative;
  bool distinct;  // a promise that no two elements of a scatter go to one place
  bool trusted;   // a promise that no index is bad, which spares the check
} bl_indexed_axis;

// The element that `index` names, or -1 if there is none.
static inline int64_t bl_resolve_index(const bl_indexed_axis *axis, int64_t index) {
  if (index < 0 && axis->negative == BL_NEGATIVE_WRAPS) index += axis->length;
  return (uint64_t)index < (uint64_t)axis->length ? index : -1;
}

// Query i sees key j only if j - i lies between these, inclusive.
typedef struct {
  int64_t lowest, highest;
} bl_band;

typedef struct {
  bl_primitive primitive;
  bl_dtype dtype;
  bl_expression expression;
  bl_combiner combiner;
  int8_t output_count;
  int8_t operand_count;
  bl_formula formula;     // if it has nodes, it stands for `expression`, which is that of its root
  int32_t first_operand;  // in the plan's list
  bl_axes axes;
  int64_t rounds;  // of the loop that holds the step; otherwise 0
  union {
    bl_indexed_axis indexed;
    struct {
      int64_t group;  // a multiple of 32, or the whole depth
      int depth_axes, column_axes;
    } matmul;
    bl_routine routine;
    struct {
      double epsilon;
      bool centres;
    } normalise;
    struct {
      bl_band band;
      float scale, kept_scale;
      // Only with pages. The band is that of a sequence with `most_keys`; if it `follows_length`,
      // it moves back by as many keys as a sequence lacks.
      int32_t most_keys;
      bool follows_length;
    } attention;
    const void *literal;
    struct {
      int32_t stride[2], dilation[2], before[2];  // down and across; `before` is the padding
    } depthwise;
  };
} bl_step;

static inline bl_formula bl_step_formula(const bl_step *step) {
  return step->formula.node_count > 0 ? step->formula : bl_formula_of(step->expression);
}

enum { BL_INDEX_OPERAND = 2 };
enum { BL_KEY_OPERAND = 3, BL_VALUE_OPERAND, BL_PAGES_OPERAND = 8, BL_LENGTHS_OPERAND };

static inline bool bl_step_attends(const bl_step *step) {
  return step->primitive >= BL_ATTENTION && step->primitive <= BL_PAGED_ATTENTION;
}

// Whether the step has an index that may be bad.
static inline bool bl_step_has_index(const bl_step *step) {
  return (step->primitive == BL_GATHER || step->primitive == BL_SCATTER) && !step->indexed.trusted;
}

#endif
