// Attention, with pages or without, and its gradient. kernels/attention_tile.h says how a group
// works.
#include <stdlib.h>

#include "backend/gpu/steps/call.h"
#include "backend/gpu/steps/steps.h"
#include "engine/tensor/constant.h"

// The operands of BL_ATTENTION. Its gradient puts three before them.
enum { OUT, STATISTICS, QUERY, KEY, VALUE, BIAS, MASK, KEPT };
enum { QUERY_GRADIENT = -3, KEY_GRADIENT, VALUE_GRADIENT };

// Sums of lengths then fit an int.
enum { LONGEST_AXIS = 1 << 29 };

// The kernel does this many products in the time that a map takes for an element.
enum { PRODUCTS_PER_ELEMENT = 16 };

// A thread of a large kernel has this many rows, unless most would be spare, and slices.
enum { MOST_ROWS = 4, MOST_SLICES = 2 };

// With fewer groups than this, as in decoding, the keys are cut into parts.
enum { ENOUGH_GROUPS = 512, SHORTEST_PART = 4 * GPU_ATTENTION_TILE, MOST_PARTS = 64 };

// What the last two axes of a tensor are to a kernel.
typedef enum { ROWS_BY_FEATURES, COLUMNS_BY_FEATURES, ROWS_BY_COLUMNS, COLUMNS_BY_ROWS } layout;

// A launch in the making. Its tensors have the axes of the batch, and then the rows.
typedef struct {
  bl_step step;
  bl_tensor tensors[GPU_WIDE_OPERANDS];
  bl_bound_step bound;
  gpu_attention own;
  uint64_t vectors;  // a bit for each operand whose features lie in aligned fours
} draft;

static int64_t count_rows(const bl_tensor *matrix) { return matrix->dims[matrix->rank - 2]; }
static int64_t count_columns(const bl_tensor *matrix) { return matrix->dims[matrix->rank - 1]; }

static int64_t stride_of(const bl_tensor *tensor, int axis) {
  return tensor->dims[axis] == 1 ? 0 : tensor->strides[axis];
}

bool bl_gpu_fuses_attention(const bl_step *step, const bl_tensor *const operands[]) {
  for (int i = 0; i < step->operand_count; i++) {
    const bl_tensor *operand = operands[i];
    if (operand->rank > GPU_WIDE_LOOPS + 1) return false;
    for (int axis = 0; axis < operand->rank; axis++) {
      if (operand->dims[axis] > LONGEST_AXIS || llabs(stride_of(operand, axis)) > INT32_MAX)
        return false;
    }
  }
  return step->dtype == BL_F32 && step->attention.most_keys <= LONGEST_AXIS / 2;
}

static bool has_vectors(const bl_tensor *matrix, const char *base) {
  const int last = matrix->rank - 1;
  int64_t lengths = matrix->dims[last];
  for (int axis = 0; axis < last; axis++) lengths |= stride_of(matrix, axis);
  const int64_t size = bl_dtype_size(matrix->dtype);
  return bl_dtype_is_float(matrix->dtype) && size <= 4 && matrix->strides[last] == 1 &&
         lengths % 4 == 0 && ((uintptr_t)base + matrix->offset * size) % (4 * size) == 0;
}

// An operand that is a constant stays absent.
static void give(draft *self, int operand, const bl_tensor *matrix, char *base, layout axes) {
  if (matrix->source != BL_MEMORY) return;
  const int last = matrix->rank - 1;
  const int32_t first = (int32_t)stride_of(matrix, last - 1),
                second = (int32_t)stride_of(matrix, last);
  bl_tensor *rows = &self->tensors[operand];
  *rows = axes == COLUMNS_BY_ROWS ? bl_swap_axes(matrix, last - 1, last) : *matrix;
  rows->rank--;
  if (axes == COLUMNS_BY_FEATURES) rows->dims[last - 1] = 1;
  self->bound.bases[operand] = base;
  self->own.column_strides[operand] = axes == ROWS_BY_FEATURES  ? 0
                                      : axes == ROWS_BY_COLUMNS ? second
                                                                : first;
  self->own.feature_strides[operand] = second;
}

static bool is_paged(const bl_step *step) { return step->primitive == BL_PAGED_ATTENTION; }

// `role` counts from OUT.
static int operand_for(const bl_step *step, int role) {
  return step->primitive == BL_ATTENTION_GRADIENT ? role - QUERY_GRADIENT : role;
}

static void give_operand(draft *self, const bl_bound_step *bound, int operand, int role,
                         layout axes) {
  const int own = operand_for(bound->step, role);
  give(self, operand, &bound->operands[own], bound->bases[own], axes);
}

static void give_factor(draft *self, const bl_bound_step *bound, int operand, int role,
                        layout axes) {
  const int own = operand_for(bound->step, role);
  give_operand(self, bound, operand, role, axes);
  self->vectors |= (uint64_t)has_vectors(&bound->operands[own], bound->bases[own]) << operand;
}

static int32_t clamp(int64_t value, int64_t least, int64_t most) {
  return (int32_t)BL_MIN(BL_MAX(value, least), most);
}

// For the result of this role, whose rows are keys if it is `across`.
static void begin(draft *self, const bl_bound_step *bound, int result, bool across) {
  const bl_step *step = bound->step;
  const bl_tensor *operands = bound->operands + operand_for(step, OUT);
  const int64_t queries = count_rows(&operands[OUT]);
  const int64_t keys = is_paged(step) ? step->attention.most_keys : count_rows(&operands[KEY]);
  const bl_band band = step->attention.band;
  const int32_t lowest = clamp(band.lowest, -queries, keys),
                highest = clamp(band.highest, -queries, keys);
  *self = (draft){.step = {.dtype = BL_F32, .operand_count = GPU_WIDE_OPERANDS},
                  .bound = {bound->native, &self->step, .operands = self->tensors},
                  .own = {.head_rows = (int32_t)(across ? keys : queries),
                          .columns = (int32_t)(across ? queries : keys),
                          .lowest = across ? -highest : lowest,
                          .highest = across ? -lowest : highest,
                          .score_depth = (int32_t)count_columns(&operands[KEY]),
                          .slope_depth = (int32_t)count_columns(&operands[VALUE]),
                          .features = (int32_t)count_columns(&operands[result]),
                          .scale = bound->step->attention.scale,
                          .kept_scale = bound->step->attention.kept_scale}};
  for (int i = 0; i < GPU_WIDE_OPERANDS; i++) self->tensors[i] = bl_integer(0);
  give_operand(self, bound, GPU_RESULT, result, ROWS_BY_FEATURES);
  give_operand(self, bound, GPU_STATISTICS, STATISTICS,
               across ? COLUMNS_BY_FEATURES : ROWS_BY_FEATURES);
  const bl_tensor *shape = &self->tensors[GPU_RESULT];
  self->tensors[GPU_ROW_NUMBERS] = bl_positions(shape, shape->rank - 1);
}

static void give_scores(draft *self, const bl_bound_step *bound, bool across) {
  give_factor(self, bound, GPU_SCORE_ROWS, across ? KEY : QUERY, ROWS_BY_FEATURES);
  give_factor(self, bound, GPU_SCORE_COLUMNS, across ? QUERY : KEY, COLUMNS_BY_FEATURES);
  for (int i = 0; i <= KEPT - BIAS; i++)
    give_operand(self, bound, GPU_BIAS + i, BIAS + i, across ? COLUMNS_BY_ROWS : ROWS_BY_COLUMNS);
}

// Comes after the keys and values have been given.
static void give_pages(draft *self, const bl_bound_step *bound) {
  give_operand(self, bound, GPU_PAGES, BL_PAGES_OPERAND, ROWS_BY_FEATURES);
  give_operand(self, bound, GPU_LENGTHS, BL_LENGTHS_OPERAND, ROWS_BY_FEATURES);
  const bl_tensor *keys = &bound->operands[KEY];
  self->own.page_length = (int32_t)count_rows(keys);
  self->own.page_count = (int32_t)keys->dims[0];
  self->own.follows_length = bound->step->attention.follows_length;
  self->own.page_strides[0] = (int32_t)stride_of(keys, 0);
  self->own.page_strides[1] = (int32_t)stride_of(&bound->operands[VALUE], 0);
  self->tensors[GPU_SCORE_COLUMNS].dims[0] = self->tensors[GPU_WEIGHTED].dims[0] = 1;
}

// The axes in `rows` make the rows.
static void open_call(const draft *self, bl_axes rows, bl_gpu_call *out_call) {
  bl_gpu_call_init(out_call, &self->bound, -1, rows);
  for (int i = 0; i < GPU_WIDE_OPERANDS; i++)
    out_call->operands[i].is_present = self->tensors[i].source != BL_CONSTANT;
  out_call->wide.attention = self->own;
  out_call->arguments.config.across = false;
  out_call->arguments.config.expression = self->own.page_length > 0;
}

// Chooses the size of a tile, and returns the number of groups.
static int64_t open_tiles(const draft *self, bl_axes rows, bl_gpu_call *out_call) {
  bl_gpu_call *call = out_call;
  open_call(self, rows, call);
  const int64_t lines = bl_gpu_count_lines(call), length = bl_gpu_line_length(call);
  const double work =
      (double)(lines * length) * self->own.columns * (self->own.score_depth + self->own.features);
  call->is_large = work >= (double)call->native->gpu->large_count * PRODUCTS_PER_ELEMENT;
  const int64_t unroll = call->is_large && length > 2 * GPU_ATTENTION_SIDE ? MOST_ROWS : 1;
  const int64_t slices =
      call->is_large && self->own.features > GPU_ATTENTION_TILE ? MOST_SLICES : 1;
  call->arguments.config.unroll = unroll;
  call->arguments.config.held = slices;
  call->arguments.config.transposed = self->vectors;
  call->arguments.part_length = self->own.columns;
  return lines * BL_CEIL_DIV(length, unroll * GPU_ATTENTION_SIDE) *
         BL_CEIL_DIV(self->own.features, slices * GPU_ATTENTION_TILE);
}

// Heads that share their keys and values share a tile too, if one alone would not fill it.
static bl_axes choose_rows(const draft *self) {
  const bl_tensor *out = &self->tensors[GPU_RESULT];
  bl_axes rows = 1U << (out->rank - 1);
  int64_t count = self->own.head_rows;
  const int first = self->own.page_length > 0;  // each sequence has pages of its own
  for (int axis = out->rank - 2; axis >= first && count < MOST_ROWS * GPU_ATTENTION_SIDE; axis--) {
    if (stride_of(&self->tensors[GPU_SCORE_COLUMNS], axis) != 0 ||
        stride_of(&self->tensors[GPU_WEIGHTED], axis) != 0 ||
        count * out->dims[axis] > LONGEST_AXIS)
      continue;
    rows |= 1U << axis;
    count *= out->dims[axis];
  }
  return rows;
}

// Makes an operand the part of a row in scratch that begins at `first`. A row there has a result
// and then its statistics, and each part's rows follow those of the part before.
static void give_parts(draft *self, int operand, char *scratch, int64_t first) {
  bl_tensor rows = self->tensors[GPU_ROW_NUMBERS];
  rows.source = BL_MEMORY;
  rows.dtype = BL_F32;
  rows.dims[rows.rank++] = self->own.features + 2;
  bl_tensor_make_dense(&rows);
  rows.offset = first;
  give(self, operand, &rows, scratch, ROWS_BY_FEATURES);
  self->own.column_strides[operand] = (int32_t)bl_tensor_count(&rows);
}

static bl_status attend_in_parts(draft *self, const bl_bound_step *bound, int64_t parts,
                                 int64_t part_length, char *scratch) {
  const bl_axes rows = choose_rows(self);
  give_parts(self, GPU_RESULT, scratch, 0);
  give_parts(self, GPU_STATISTICS, scratch, self->own.features);
  bl_gpu_call call;
  const int64_t groups = open_tiles(self, rows, &call);
  call.arguments.parts = parts;
  call.arguments.part_length = part_length;
  BL_TRY(bl_gpu_launch(&call, BL_PROGRAM_attention, groups * parts));

  const bool is_large = call.is_large;
  begin(self, bound, OUT, false);
  give_parts(self, GPU_SCORE_ROWS, scratch, 0);
  give_parts(self, GPU_SLOPE_ROWS, scratch, self->own.features);
  open_call(self, 0, &call);
  call.is_large = is_large;
  call.arguments.parts = parts;
  return bl_gpu_launch(&call, BL_PROGRAM_attention_parts,
                       BL_CEIL_DIV(bl_gpu_count_lines(&call) * self->own.features, GPU_GROUP));
}

bl_status bl_gpu_attention(const bl_bound_step *bound) {
  draft self;
  begin(&self, bound, OUT, false);
  give_scores(&self, bound, false);
  give_factor(&self, bound, GPU_WEIGHTED, VALUE, COLUMNS_BY_FEATURES);
  if (is_paged(bound->step)) give_pages(&self, bound);
  bl_gpu_call call;
  const int64_t groups = open_tiles(&self, choose_rows(&self), &call);
  const gpu_attention *own = &self.own;
  const int64_t end = own->head_rows + own->highest;
  const int64_t seen = own->follows_length ? BL_MIN(end - own->lowest, own->columns)
                                           : BL_MIN(end, own->columns) - BL_MAX(own->lowest, 0);
  const int64_t most_parts =
      BL_MIN(BL_MIN(ENOUGH_GROUPS / groups, seen / SHORTEST_PART), MOST_PARTS);
  if (most_parts < 2) return bl_gpu_launch(&call, BL_PROGRAM_attention, groups);

  const int64_t part_length = BL_ROUND_UP(BL_CEIL_DIV(seen, most_parts), GPU_ATTENTION_TILE);
  const int64_t parts = BL_CEIL_DIV(seen, part_length),
                queries = bl_tensor_count(&self.tensors[GPU_RESULT]);
  char *scratch =
      bl_gpu_acquire_scratch(bound->native, parts * queries * (own->features + 2) * sizeof(float));
  if (!scratch) return BL_OUT_OF_DEVICE_MEMORY;
  const bl_status status = attend_in_parts(&self, bound, parts, part_length, scratch);
  bl_gpu_release_scratch(bound->native, scratch);
  return status;
}

bl_status bl_gpu_attention_gradient(const bl_bound_step *bound) {
  for (int result = QUERY_GRADIENT; result <= VALUE_GRADIENT; result++) {
    const bool across = result != QUERY_GRADIENT;
    draft self;
    begin(&self, bound, result, across);
    give_scores(&self, bound, across);
    give_factor(&self, bound, GPU_WEIGHTED,
                result == VALUE_GRADIENT ? OUT
                : across                 ? QUERY
                                         : KEY,
                COLUMNS_BY_FEATURES);
    if (result != VALUE_GRADIENT) {
      give_factor(&self, bound, GPU_SLOPE_ROWS, across ? VALUE : OUT, ROWS_BY_FEATURES);
      give_factor(&self, bound, GPU_SLOPE_COLUMNS, across ? OUT : VALUE, COLUMNS_BY_FEATURES);
    }
    bl_gpu_call call;
    const int64_t groups = open_tiles(&self, 1U << (self.tensors[GPU_RESULT].rank - 1), &call);
    call.arguments.config.across = across;
    BL_TRY(bl_gpu_launch(&call, BL_PROGRAM_attention_gradient, groups));
  }
  return BL_OK;
}
