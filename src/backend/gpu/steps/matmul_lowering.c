// Restates a BL_MATMUL, while the plan is built, as steps that a GPU does well: a reduction if one
// factor is thin, and otherwise a product of plain matrices.
#include "backend/gpu/steps/steps.h"
#include "engine/plan/primitives.h"

// Up to this many rows, reading the other factor once for each beats rewriting it.
enum { THIN = 4 };

typedef struct {
  bl_plan *plan;
  bl_dtype dtype;
  bl_tensor out, a, b, scale, addend;
  int depth_axes, column_axes;  // of b
  int64_t rows, columns, depth, group;
} product;

static bool is_given(const bl_tensor *tensor) { return tensor->source == BL_MEMORY; }

// `tensor` with its last axis cut into `dims`, which never needs a copy.
static bl_tensor split_last(const bl_tensor *tensor, int count, const int64_t *dims) {
  bl_tensor split = *tensor;
  int64_t stride = tensor->strides[tensor->rank - 1];
  split.rank = (int8_t)(tensor->rank - 1 + count);
  for (int i = count - 1; i >= 0; stride *= dims[i--]) {
    split.dims[tensor->rank - 1 + i] = dims[i];
    split.strides[tensor->rank - 1 + i] = stride;
  }
  return split;
}

// Some rows of a quantised matrix, or of one like it, as [groups, rows of a group, columns].
static bl_tensor in_groups(const bl_tensor *matrix, int64_t first, int64_t groups, int64_t group) {
  const bl_tensor rows = bl_slice(matrix, 0, first, groups * group, 1);
  bl_tensor grouped = bl_insert_axis(&rows, 0, groups);
  grouped.dims[1] = group;
  grouped.strides[0] = group * rows.strides[0];
  return grouped;
}

static void add_reduction(product *p) {
  bl_tensor b = p->b, scale = p->scale;
  if (is_given(&scale)) {
    b = in_groups(&p->b, 0, p->depth / p->group, p->group);
    scale = bl_insert_axis(&scale, 1, 1);
    p->depth_axes = 2;
  }
  const int64_t *columns = &b.dims[b.rank - p->column_axes], *depths = columns - p->depth_axes;
  const bool adds = is_given(&p->addend);
  const bl_tensor sums = adds ? bl_plan_temporary(p->plan, p->dtype, &p->out) : p->out;

  // All take the axes [batch..., rows, depths..., columns...].
  const int first_depth = p->out.rank - 1;
  bl_tensor a = split_last(&p->a, p->depth_axes, depths);
  bl_tensor out = split_last(&sums, p->column_axes, columns);
  for (int i = 0; i < p->column_axes; i++) a = bl_insert_axis(&a, a.rank, 1);
  for (int i = 0; i < p->depth_axes; i++) out = bl_insert_axis(&out, first_depth, 1);
  bl_tensor shape = out;
  for (int i = 0; i < p->depth_axes; i++) shape.dims[first_depth + i] = depths[i];
  b = bl_insert_axis(&b, b.rank - p->depth_axes - p->column_axes, 1);

  // The first input decides the order of the loops, so it must be the larger.
  const bool b_leads = p->rows <= THIN;
  const bl_tensor leader = bl_broadcast(b_leads ? &b : &a, &shape);
  bl_reduce(
      p->plan, BL_SUM, ((1U << p->depth_axes) - 1) << first_depth,
      is_given(&scale) ? BL_EXPR_SCALED_PRODUCT : BL_EXPR_MUL, p->dtype, &out,
      is_given(&scale) ? BL_INPUTS(&leader, &scale, &a) : BL_INPUTS(&leader, b_leads ? &a : &b));
  const bl_tensor one = bl_integer(1);
  if (adds) bl_map(p->plan, BL_EXPR_ADD, p->dtype, &p->out, BL_INPUTS(&sums, &p->addend, &one));
}

// A temporary whose last two axes lie in the same order as those of `like`.
static bl_tensor temporary_like(bl_plan *plan, bl_dtype dtype, const bl_tensor *like) {
  const int last = like->rank - 1;
  if (like->strides[last - 1] != 1 || like->strides[last] == 1) {
    return bl_plan_temporary(plan, dtype, like);
  }
  const bl_tensor shape = bl_swap_axes(like, last - 1, last);
  const bl_tensor transposed = bl_plan_temporary(plan, dtype, &shape);
  return bl_swap_axes(&transposed, last - 1, last);
}

static bl_tensor dequantised(const product *p) {
  const bl_tensor weights = temporary_like(p->plan, p->dtype, &p->b);
  const int64_t whole = p->depth / p->group;
  for (int ragged = 0; ragged <= (p->depth % p->group != 0); ragged++) {
    const int64_t first = ragged ? whole : 0, groups = ragged ? 1 : whole;
    const int64_t length = ragged ? p->depth % p->group : p->group;
    const bl_tensor to = in_groups(&weights, first * p->group, groups, length);
    const bl_tensor from = in_groups(&p->b, first * p->group, groups, length);
    const bl_tensor scales = in_groups(&p->scale, first, groups, 1);
    bl_map(p->plan, BL_EXPR_MUL, p->dtype, &to, BL_INPUTS(&from, &scales));
  }
  return weights;
}

static bl_tensor unfolded(const product *p) {
  bl_tensor shape = p->b;
  shape.rank = (int8_t)(shape.rank - p->depth_axes - p->column_axes + 2);
  shape.dims[shape.rank - 2] = p->depth;
  shape.dims[shape.rank - 1] = p->columns;
  return bl_reshaped(p->plan, &p->b, shape.rank, shape.dims);
}

static bool suits_library(const bl_tensor *tensor, bl_dtype dtype) {
  bl_gpu_matrix matrix;
  return tensor->dtype == dtype && bl_gpu_is_plain_matrix(tensor, &matrix);
}

static bl_tensor for_library(bl_plan *plan, const bl_tensor *factor, bl_dtype dtype) {
  if (suits_library(factor, dtype)) return *factor;
  const bl_tensor once = bl_without_repeats(factor, bl_all_axes(factor) >> 2);  // of the batch
  const bl_tensor copy = temporary_like(plan, dtype, &once);
  bl_copy(plan, &copy, &once);
  return copy;
}

// The library multiplies floats of one type. It adds only to what the output already holds, and
// rounds only to the factors' type.
static bl_tensor prepare_for_library(product *p) {
  const bool are_alike = p->a.dtype == p->b.dtype && bl_dtype_is_float(p->a.dtype);
  const bl_dtype common = are_alike ? p->a.dtype : p->dtype;
  p->a = for_library(p->plan, &p->a, common);
  p->b = for_library(p->plan, &p->b, common);
  const bool holds_addend = !is_given(&p->addend) || p->addend.dtype == common;
  const bool is_direct =
      suits_library(&p->out, p->dtype) || (suits_library(&p->out, common) && holds_addend);
  const bl_tensor result = is_direct ? p->out : temporary_like(p->plan, p->dtype, &p->out);
  if (is_given(&p->addend)) {
    bl_copy(p->plan, &result, &p->addend);
    p->addend = result;
  }
  return result;
}

bool bl_gpu_lower_matmul(const bl_gpu *gpu, bl_plan *plan, const bl_step *step,
                         const bl_tensor *const operands[]) {
  product p = {.plan = plan,
               .dtype = step->dtype,
               .out = *operands[0],
               .a = *operands[1],
               .b = *operands[2],
               .scale = *operands[3],
               .addend = *operands[4],
               .depth_axes = step->matmul.depth_axes,
               .column_axes = step->matmul.column_axes};
  p.rows = p.out.dims[p.out.rank - 2];
  p.columns = p.out.dims[p.out.rank - 1];
  p.depth = p.a.dims[p.a.rank - 1];
  p.group = BL_MIN(step->matmul.group, p.depth);
  const bool is_quantised = is_given(&p.scale), has_windows = p.depth_axes + p.column_axes > 2;
  const bool is_thin = p.rows <= THIN || (p.columns <= THIN && !is_quantised && !has_windows);
  const bool is_ready = gpu->driver->multiply && !is_quantised && !has_windows &&
                        suits_library(&p.a, p.b.dtype) && suits_library(&p.b, p.a.dtype);
  const bool has_space = is_quantised
                             ? p.depth % p.group == 0
                             : p.out.rank - 1 + p.depth_axes + p.column_axes <= BL_MAX_RANK;
  if (is_thin && has_space && !is_ready) {
    add_reduction(&p);
    return true;
  }

  if (is_quantised) p.b = dequantised(&p);
  if (has_windows) p.b = unfolded(&p);
  const bool has_library = gpu->driver->multiply && bl_dtype_is_float(p.dtype);
  const bl_tensor result = has_library ? prepare_for_library(&p) : p.out;
  const bl_tensor none = bl_integer(0);
  bl_step plain = *step;
  plain.matmul.depth_axes = plain.matmul.column_axes = 1;
  bl_plan_add_step(plan, &plain, BL_INPUTS(&result, &p.a, &p.b, &none, &p.addend));
  if (result.buffer != p.out.buffer) bl_copy(plan, &p.out, &result);
  return true;
}
