#include "ops/window.h"

#include "ops/index.h"
#include "ops/shape.h"

// Products of two settings then fit in 64 bits.
static const int64_t LARGEST_SETTING = INT32_MAX;

// How windows slide along one axis.
typedef struct {
  int64_t kernel, dilation, stride, before, after;
  int64_t length;  // of the input
  int64_t count;   // of windows
} slide;

static int64_t reach_of(const slide *s) { return (s->kernel - 1) * s->dilation + 1; }

// From the start of the first window to the end of the last.
static int64_t covered_by(const slide *s) { return (s->count - 1) * s->stride + reach_of(s); }

// Entry `place` of a list that repeats as often as needed, or `otherwise` if it is empty.
static int64_t entry(const bl_ints *list, int place, int64_t otherwise) {
  return list && list->count > 0 ? list->values[place % list->count] : otherwise;
}

static bl_status check_settings(const bl_ints *list, int fewest, int most, int64_t lowest) {
  BL_TRY(bl_check_entry_count(list, fewest, most));
  BL_REQUIRE(list->count != 3, "%s has 3 entries; it must have 1, 2 or 4", list->name);
  for (int64_t i = 0; i < list->count; i++) {
    BL_TRY(bl_check_range(list->name, list->values[i], lowest, LARGEST_SETTING));
  }
  return BL_OK;
}

// The lists have been checked. `dilations` may be NULL.
static bl_status check_slides(const bl_tensor *self, const bl_ints *kernel, const bl_ints *strides,
                              const bl_ints *pads, const bl_ints *dilations, bool rounds_up,
                              slide out_slides[2]) {
  BL_TRY(bl_check_rank(self, 3, 4));
  for (int i = 0; i < 2; i++) {
    slide s = {.kernel = entry(kernel, i, 1),
               .dilation = entry(dilations, i, 1),
               .stride = entry(strides, i, entry(kernel, i, 1)),
               .before = entry(pads, i, 0),
               .after = entry(pads, i + 2, 0),
               .length = self->dims[self->rank - 2 + i]};
    const int64_t padded = s.before + s.length + s.after;
    const int64_t room = padded - reach_of(&s) + (rounds_up ? s.stride - 1 : 0);
    BL_REQUIRE(room >= 0,
               "%s spans %" PRId64 " elements, but axis %d of %s has only %" PRId64
               " with its padding",
               kernel->name, reach_of(&s), self->rank - 2 + i, self->name, padded);
    s.count = room / s.stride + 1;
    if (rounds_up && (s.count - 1) * s.stride >= s.before + s.length) s.count--;
    out_slides[i] = s;
  }
  return BL_OK;
}

// Views `self`, which has windows, as [..., rows, columns, kernel height, kernel width].
static bl_status view_windows(bl_plan *plan, const bl_tensor *self, const slide slides[2],
                              const bl_tensor *padding, bl_tensor *out_windows) {
  const int top = self->rank - 2;
  bl_tensor used = *self, padded = *self;
  int64_t before[BL_MAX_RANK] = {0};
  for (int i = 0; i < 2; i++) {
    padded.dims[top + i] = covered_by(&slides[i]);
    before[top + i] = BL_MIN(slides[i].before, padded.dims[top + i]);
    used.dims[top + i] = BL_MIN(slides[i].length, padded.dims[top + i] - before[top + i]);
  }
  if (!bl_tensor_same_shape(&used, &padded)) {
    padded = bl_plan_temporary(plan, self->dtype, &padded);
    BL_TRY(plan->status);
    bl_copy_with_border(plan, &padded, &used, before, padding);
  }

  bl_tensor windows = padded;
  for (int i = 0; i < 2; i++) {
    const int inner = top + 2 + i;
    windows = bl_insert_axis(&windows, inner, 1);
    windows.strides[inner] = padded.strides[top + i];
    windows = bl_slice(&windows, inner, 0, slides[i].kernel, slides[i].dilation);
    windows = bl_slice(&windows, top + i, 0, slides[i].count, slides[i].stride);
  }
  *out_windows = windows;
  return BL_OK;
}

bl_status bl_op_im2col(bl_plan *plan, const bl_tensor *self, const bl_ints *kernel,
                       const bl_ints *dilations, const bl_ints *pads, const bl_ints *strides,
                       const bl_tensor *out) {
  slide slides[2];
  BL_TRY(check_settings(kernel, 1, 2, 1));
  BL_TRY(check_settings(dilations, 1, 2, 1));
  BL_TRY(check_settings(pads, 1, 2, 0));
  BL_TRY(check_settings(strides, 1, 2, 1));
  BL_TRY(check_slides(self, kernel, strides, pads, dilations, false, slides));
  const int top = self->rank - 2;
  bl_tensor columns = bl_select(self, top, 0);
  columns.dims[top - 1] =
      bl_length_product(self->dims[top - 1], slides[0].kernel * slides[1].kernel);
  columns.dims[top] = bl_length_product(slides[0].count, slides[1].count);
  BL_TRY(bl_check_like(out, &columns));
  if (bl_tensor_count(out) == 0) return BL_OK;

  const bl_tensor zero = bl_integer(0);
  bl_tensor from;
  BL_TRY(view_windows(plan, self, slides, &zero, &from));
  for (int i = 0; i < 2; i++) from = bl_swap_axes(&from, top + i, top + 2 + i);
  const bl_tensor to = bl_reshaped(plan, out, from.rank, from.dims);  // a split is always a view
  bl_copy(plan, &to, &from);
  return BL_OK;
}

static bl_status check_has_pixels(const bl_tensor *self) {
  BL_REQUIRE(self->dims[self->rank - 2] > 0 && self->dims[self->rank - 1] > 0,
             "%s has shape %s; its last two axes must not be empty", self->name, BL_SHAPE(self));
  return BL_OK;
}

static bl_status check_pool(const bl_tensor *self, const bl_ints *kernel, const bl_ints *strides,
                            const bl_ints *pads, bool rounds_up, const bl_tensor *out,
                            slide out_slides[2]) {
  BL_TRY(check_settings(kernel, 1, 2, 1));
  BL_TRY(check_settings(strides, 0, 2, 1));
  BL_TRY(check_slides(self, kernel, strides, pads, NULL, rounds_up, out_slides));
  BL_TRY(check_has_pixels(self));
  bl_tensor pooled = *self;
  for (int i = 0; i < 2; i++) {
    const slide *s = &out_slides[i];
    BL_REQUIRE(BL_MAX(s->before, s->after) <= s->kernel / 2,
               "%s is %" PRId64 "; it must be at most half of %s, which is %" PRId64, pads->name,
               BL_MAX(s->before, s->after), kernel->name, s->kernel);
    pooled.dims[self->rank - 2 + i] = s->count;
  }
  BL_TRY(bl_check_like(out, &pooled));
  const int64_t area = out_slides[0].kernel * out_slides[1].kernel;
  BL_REQUIRE(bl_length_product(bl_tensor_count(out), area) <= INT64_C(1) << 56,
             "%s gives windows of %" PRId64 " elements; in all they may have at most 2^56",
             kernel->name, area);
  return BL_OK;
}

static bl_status pool(bl_plan *plan, bl_combiner combiner, const bl_tensor *self,
                      const slide slides[2], const bl_tensor *out) {
  BL_TRY(plan->status);
  if (bl_tensor_count(out) == 0) return BL_OK;
  const bl_tensor padding = bl_identity(combiner, self->dtype);
  bl_tensor windows, results = *out;
  BL_TRY(view_windows(plan, self, slides, &padding, &windows));
  for (int i = 0; i < 2; i++) results = bl_insert_axis(&results, results.rank, 1);
  bl_reduce(plan, combiner, 3U << self->rank, BL_EXPR_COPY, self->dtype, &results,
            BL_INPUTS(&windows));
  return BL_OK;
}

// How many elements of each window along one axis count towards its average.
static bl_tensor count_elements(bl_plan *plan, const slide *s, bool counts_padding) {
  const bl_tensor low = bl_integer(counts_padding ? 0 : s->before), one = bl_integer(1);
  const bl_tensor high = bl_integer(s->before + s->length + (counts_padding ? s->after : 0));
  if (low.integer == 0 && covered_by(s) <= high.integer) return bl_integer(s->kernel);

  bl_tensor starts = bl_shape(1, &s->count);
  starts.strides[0] = s->stride;
  bl_tensor ends = starts;
  ends.offset = s->kernel;
  const bl_tensor firsts = bl_plan_temporary(plan, BL_I64, &starts);
  const bl_tensor counts = bl_plan_temporary(plan, BL_I64, &starts);
  bl_map(plan, BL_EXPR_MAX, BL_I64, &firsts, BL_INPUTS(&starts, &low));
  bl_map(plan, BL_EXPR_MIN, BL_I64, &counts, BL_INPUTS(&ends, &high));
  bl_map(plan, BL_EXPR_SUB, BL_I64, &counts, BL_INPUTS(&counts, &firsts, &one));
  return counts;
}

static bl_tensor count_areas(bl_plan *plan, const slide slides[2], bool counts_padding,
                             bl_dtype dtype) {
  bl_tensor heights = count_elements(plan, &slides[0], counts_padding);
  const bl_tensor widths = count_elements(plan, &slides[1], counts_padding);
  if (heights.source == BL_CONSTANT && widths.source == BL_CONSTANT) {
    return bl_integer(heights.integer * widths.integer);
  }
  if (heights.source != BL_CONSTANT) heights = bl_insert_axis(&heights, 1, 1);
  const bl_tensor plane = bl_shape(2, (const int64_t[]){slides[0].count, slides[1].count});
  const bl_tensor areas = bl_plan_temporary(plan, dtype, &plane);
  bl_map(plan, BL_EXPR_MUL, BL_I64, &areas, BL_INPUTS(&heights, &widths));
  return areas;
}

bl_status bl_op_average_pool(bl_plan *plan, const bl_tensor *self, const bl_ints *kernel,
                             const bl_ints *strides, const bl_ints *pads, bool rounds_up,
                             bool counts_padding, int64_t divisor, const bl_tensor *out) {
  slide slides[2];
  BL_TRY(check_settings(pads, 1, 2, 0));
  BL_TRY(check_pool(self, kernel, strides, pads, rounds_up, out, slides));
  if (bl_tensor_count(out) == 0) return BL_OK;
  const bl_dtype dtype = bl_dtype_arithmetic(self->dtype);
  const bl_tensor sums = bl_plan_temporary(plan, dtype, out);
  BL_TRY(pool(plan, BL_SUM, self, slides, &sums));
  const bl_tensor divisors =
      divisor ? bl_integer(divisor) : count_areas(plan, slides, counts_padding, dtype);
  bl_map(plan, BL_EXPR_DIV, dtype, out, BL_INPUTS(&sums, &divisors));
  return BL_OK;
}

bl_status bl_op_max_pool(bl_plan *plan, const bl_tensor *self, const bl_ints *kernel,
                         const bl_ints *strides, int64_t auto_pad, const bl_ints *pads,
                         const bl_ints *dilations, bool rounds_up, const bl_tensor *out) {
  BL_REQUIRE(auto_pad == 0, "autoPad is %" PRId64 "; only 0 is supported", auto_pad);
  BL_TRY(check_settings(pads, 0, 4, 0));
  BL_TRY(check_settings(dilations, 0, 4, 1));
  for (int64_t i = 0; i < dilations->count; i++) {
    BL_REQUIRE(dilations->values[i] == 1, "%s holds %" PRId64 "; only 1 is supported",
               dilations->name, dilations->values[i]);
  }
  slide slides[2];
  BL_TRY(check_pool(self, kernel, strides, pads, rounds_up, out, slides));
  return pool(plan, BL_MAXIMUM, self, slides, out);
}

// Element i along `axis` comes from floor(i * scale). As in PyTorch, that is worked out in float32.
static void resample(bl_plan *plan, const bl_tensor *out, const bl_tensor *source, int axis) {
  if (out->dims[axis] == source->dims[axis]) {
    bl_copy(plan, out, source);
    return;
  }
  const bl_tensor line = bl_shape(1, &out->dims[axis]), places = bl_positions(&line, 0);
  const bl_tensor scale = bl_real((float)source->dims[axis] / (float)out->dims[axis]);
  const bl_tensor last = bl_integer(source->dims[axis] - 1);
  const bl_tensor nearest = bl_plan_temporary(plan, BL_I64, &line);
  bl_map(plan, BL_EXPR_MUL, BL_F32, &nearest, BL_INPUTS(&places, &scale));
  bl_map(plan, BL_EXPR_MIN, BL_I64, &nearest, BL_INPUTS(&nearest, &last));
  bl_gather_slices(plan, out, source, axis, &nearest);
}

bl_status bl_op_upsample_nearest(bl_plan *plan, const bl_tensor *self, const bl_ints *size,
                                 const bl_tensor *out) {
  BL_TRY(bl_check_rank(self, 3, 4));
  BL_TRY(check_has_pixels(self));
  BL_TRY(check_settings(size, 2, 2, 1));
  const int top = self->rank - 2;
  bl_tensor shape = *self;
  for (int i = 0; i < 2; i++) shape.dims[top + i] = size->values[i];
  BL_TRY(bl_check_like(out, &shape));
  if (bl_tensor_count(out) == 0) return BL_OK;

  // Rows are copied whole and columns one by one, so columns go where there are fewer rows.
  const int first = out->dims[top] < self->dims[top] ? top : top + 1, second = 2 * top + 1 - first;
  shape.dims[second] = self->dims[second];
  const bl_tensor halfway = bl_plan_temporary(plan, self->dtype, &shape);
  BL_TRY(plan->status);
  resample(plan, &halfway, self, first);
  resample(plan, out, &halfway, second);
  return BL_OK;
}
