#include "api/arrayfire/shape.h"

#include "ops/elementwise/helpers/complex.h"

af_err bl_af_flattened(bl_af_call *call, const bl_tensor *tensor, bl_tensor *out_tensor) {
  const bl_tensor column = bl_af_column(bl_tensor_count(tensor));
  return bl_af_reshaped(call, tensor, &column, out_tensor);
}

af_err af_flat(af_array *out, af_array in) {
  BEGIN();
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  TRY(bl_af_flattened(call, &source, &result));
  return bl_af_give(call, &result, out);
}

af_err af_moddims(af_array *out, af_array in, unsigned ndims, const dim_t *dims) {
  BEGIN();
  bl_tensor source, shape, result;
  TRY(bl_af_input(call, in, "in", &source));
  if (ndims == 0) return bl_af_give(call, &source, out);
  TRY(bl_af_read_dims(call, ndims, dims, &shape));
  REQUIRE(AF_ERR_SIZE, bl_tensor_count(&shape) == bl_tensor_count(&source),
          "in has dims %s; the new dims %s must have as many elements", DIMS(&source),
          DIMS(&shape));
  TRY(bl_af_reshaped(call, &source, &shape, &result));
  return bl_af_give(call, &result, out);
}

af_err af_reorder(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w) {
  BEGIN();
  bl_tensor source;
  TRY(bl_af_input(call, in, "in", &source));
  const unsigned order[] = {x, y, z, w};
  bl_tensor result = source;
  for (unsigned dim = 0, seen = 0; dim < AF_MAX_DIMS; dim++) {
    REQUIRE(AF_ERR_SIZE, order[dim] < AF_MAX_DIMS && !(seen >> order[dim] & 1),
            "the order is %u, %u, %u, %u; it must name each of 0 to 3 once", x, y, z, w);
    seen |= 1U << order[dim];
    result.dims[BL_AF_AXIS(dim)] = source.dims[BL_AF_AXIS(order[dim])];
    result.strides[BL_AF_AXIS(dim)] = source.strides[BL_AF_AXIS(order[dim])];
  }
  return bl_af_give(call, &result, out);
}

af_err bl_af_transposed(bl_af_call *call, const bl_tensor *tensor, bool conjugate,
                        bl_tensor *out_tensor) {
  const bl_tensor transposed = bl_swap_axes(tensor, BL_AF_AXIS(0), BL_AF_AXIS(1));
  *out_tensor = transposed;
  if (!conjugate || !bl_dtype_is_complex(transposed.dtype)) return AF_SUCCESS;
  const bl_tensor operand = bl_af_operand(&transposed);
  TRY(bl_af_output(call, transposed.dtype, &transposed, out_tensor));
  bl_complex_conjugate(call->plan, out_tensor, &operand);
  return AF_SUCCESS;
}

af_err af_transpose(af_array *out, af_array in, bool conjugate) {
  BEGIN();
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  TRY(bl_af_transposed(call, &source, conjugate, &result));
  return bl_af_give(call, &result, out);
}

// Gives `split`, a view whose extra axes only divide those of `shape`, the dims of `shape`.
static af_err merge_axes(bl_af_call *call, const bl_tensor *split, const bl_tensor *shape,
                         bl_tensor *out_tensor) {
  TRY(bl_af_check_size(call, shape));
  if (bl_reshape(split, AF_MAX_DIMS, shape->dims, out_tensor)) return AF_SUCCESS;
  TRY(bl_af_output(call, split->dtype, shape, out_tensor));
  const bl_tensor to = bl_reshaped(call->plan, out_tensor, split->rank, split->dims);
  bl_copy(call->plan, &to, split);
  return AF_SUCCESS;
}

af_err bl_af_tiled(bl_af_call *call, const bl_tensor *tensor, const bl_tensor *repeats,
                   bl_tensor *out_tensor) {
  bl_tensor shape = *tensor, split = *tensor;
  for (int axis = AF_MAX_DIMS - 1; axis >= 0; axis--) {
    shape.dims[axis] = bl_af_product(tensor->dims[axis], repeats->dims[axis]);
    split = bl_insert_axis(&split, axis, tensor->dims[axis] > 0 ? repeats->dims[axis] : 1);
  }
  return merge_axes(call, &split, &shape, out_tensor);
}

af_err af_tile(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w) {
  BEGIN();
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  const bl_tensor repeats = bl_shape(AF_MAX_DIMS, (const int64_t[]){w, z, y, x});
  REQUIRE(AF_ERR_SIZE, x && y && z && w, "the repeats are %s; each must be positive",
          DIMS(&repeats));
  TRY(bl_af_tiled(call, &source, &repeats, &result));
  return bl_af_give(call, &result, out);
}

// Copies the two pieces that a shift cuts `axis` into, and likewise for the later axes.
static void copy_shifted(bl_plan *plan, const bl_tensor *out, const bl_tensor *source,
                         const int shifts[], int axis) {
  if (bl_tensor_count(out) == 0) return;
  if (axis == AF_MAX_DIMS) {
    bl_copy(plan, out, source);
    return;
  }
  const int64_t length = out->dims[axis], wrapped = (shifts[axis] % length + length) % length;
  const bl_span pieces[] = {{0, wrapped}, {wrapped, length - wrapped}};
  for (int i = 0; i < 2; i++) {
    const bl_tensor to = bl_slice(out, axis, pieces[i].first, pieces[i].count, 1);
    const bl_tensor from = bl_slice(source, axis, i ? 0 : length - wrapped, pieces[i].count, 1);
    copy_shifted(plan, &to, &from, shifts, axis + 1);
  }
}

af_err af_shift(af_array *out, af_array in, int x, int y, int z, int w) {
  BEGIN();
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  if (source.source == BL_CONSTANT) return bl_af_give(call, &source, out);
  TRY(bl_af_output(call, source.dtype, &source, &result));
  copy_shifted(call->plan, &result, &source, (const int[]){w, z, y, x}, 0);
  return bl_af_give(call, &result, out);
}

af_err af_flip(af_array *out, af_array in, unsigned dim) {
  BEGIN();
  REQUIRE_DIM(dim);
  bl_tensor view;
  TRY(bl_af_input(call, in, "in", &view));
  const int64_t length = bl_af_dim(&view, (int)dim);
  if (length > 1) view = bl_slice(&view, BL_AF_AXIS(dim), length - 1, length, -1);
  return bl_af_give(call, &view, out);
}

// Gives the dims and the type of the pieces side by side. An empty piece has no say in either.
static af_err find_joined_layout(bl_af_call *call, int dim, unsigned count, const af_array pieces[],
                                 bl_tensor *out_layout) {
  const int axis = BL_AF_AXIS(dim);
  for (unsigned i = 0; i < count; i++) {
    bl_af_array *piece = NULL;
    TRY(bl_af_find(call, pieces[i], "a piece", &piece));
    const bl_tensor *view = &piece->view;
    if (i == 0 || bl_tensor_count(out_layout) == 0) {
      *out_layout = *view;
    } else if (bl_tensor_count(view) > 0) {
      REQUIRE(AF_ERR_ARG, view->dtype == out_layout->dtype,
              "the pieces have types %s and %s; they must be the same",
              bl_af_type_name(out_layout->dtype), bl_af_type_name(view->dtype));
      bl_tensor across = *view;
      across.dims[axis] = out_layout->dims[axis];
      REQUIRE(AF_ERR_SIZE, bl_tensor_same_shape(&across, out_layout),
              "the pieces have dims %s and %s; they may differ only in dimension %d",
              DIMS(out_layout), DIMS(view), dim);
      out_layout->dims[axis] += view->dims[axis];
      TRY(bl_af_check_size(call, out_layout));
    }
  }
  return AF_SUCCESS;
}

static af_err join(bl_af_call *call, af_array *out, int dim, unsigned count,
                   const af_array pieces[]) {
  REQUIRE_DIM(dim);
  REQUIRE_POINTER(pieces);
  REQUIRE(AF_ERR_ARG, count > 0, "count is 0; it must be positive");
  bl_tensor layout, result, piece;
  TRY(find_joined_layout(call, dim, count, pieces, &layout));
  TRY(bl_af_output(call, layout.dtype, &layout, &result));
  int64_t first = 0;
  for (unsigned i = 0; i < count; i++) {
    TRY(bl_af_input(call, pieces[i], "a piece", &piece));
    if (bl_tensor_count(&piece) == 0) continue;
    const bl_tensor to = bl_slice(&result, BL_AF_AXIS(dim), first, bl_af_dim(&piece, dim), 1);
    first += bl_af_dim(&piece, dim);
    piece = bl_af_operand(&piece);
    bl_copy(call->plan, &to, &piece);
  }
  return bl_af_give(call, &result, out);
}

af_err af_join(af_array *out, int dim, af_array first, af_array second) {
  BEGIN();
  return join(call, out, dim, 2, (const af_array[]){first, second});
}

af_err af_join_many(af_array *out, int dim, unsigned count, const af_array *pieces) {
  BEGIN();
  return join(call, out, dim, count, pieces);
}

// How windows move along one of the first two dimensions.
typedef struct {
  int64_t width, step, pad;
} slide;

static af_err check_slide(bl_af_call *call, const bl_tensor *source, int dim, slide along) {
  const char letter = dim == 0 ? 'x' : 'y';
  const int64_t length = bl_af_dim(source, dim);
  REQUIRE(AF_ERR_ARG, along.step > 0, "s%c is %" PRId64 "; it must be positive", letter,
          along.step);
  REQUIRE(AF_ERR_ARG, along.pad >= 0 && along.pad < along.width && along.pad <= INT32_MAX,
          "p%c is %" PRId64 " and w%c is %" PRId64
          "; the padding must be from 0 to 2^31 - 1, and less than the window",
          letter, along.pad, letter, along.width);
  REQUIRE(AF_ERR_ARG, along.width <= length + 2 * along.pad,
          "w%c is %" PRId64 ", but dimension %d of in has %" PRId64 " elements with its padding",
          letter, along.width, dim, length + 2 * along.pad);
  return AF_SUCCESS;
}

static af_err pad_with_zeros(bl_af_call *call, bl_tensor *tensor, const slide slides[2]) {
  if (slides[0].pad == 0 && slides[1].pad == 0) return AF_SUCCESS;
  bl_tensor shape = *tensor, padded;
  for (int dim = 0; dim < 2; dim++) shape.dims[BL_AF_AXIS(dim)] += 2 * slides[dim].pad;
  TRY(bl_af_output(call, tensor->dtype, &shape, &padded));
  bl_tensor inside = padded;
  for (int dim = 0; dim < 2; dim++) {
    inside = bl_slice(&inside, BL_AF_AXIS(dim), slides[dim].pad, bl_af_dim(tensor, dim), 1);
  }
  const bl_tensor zero = bl_integer(0), source = bl_af_operand(tensor);
  bl_copy(call->plan, &padded, &zero);
  bl_copy(call->plan, &inside, &source);
  *tensor = padded;
  return AF_SUCCESS;
}

af_err af_unwrap(af_array *out, af_array in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px,
                 dim_t py, bool is_column) {
  BEGIN();
  const slide slides[] = {{wx, sx, px}, {wy, sy, py}};
  bl_tensor source, result;
  TRY(bl_af_input(call, in, "in", &source));
  for (int dim = 0; dim < 2; dim++) TRY(check_slide(call, &source, dim, slides[dim]));
  TRY(pad_with_zeros(call, &source, slides));

  // Two axes for the place of a window, and two for a cell's place within it.
  const int places = is_column ? 2 : 4, cells = is_column ? 4 : 2;
  bl_tensor windows = source, shape = source;
  windows.rank = AF_MAX_DIMS + 2;
  for (int dim = 0; dim < 2; dim++) {
    const int64_t stride = source.strides[BL_AF_AXIS(dim)];
    const int64_t count = 1 + (bl_af_dim(&source, dim) - slides[dim].width) / slides[dim].step;
    windows.dims[places + 1 - dim] = count;
    windows.strides[places + 1 - dim] = count > 1 ? stride * slides[dim].step : 0;
    windows.dims[cells + 1 - dim] = slides[dim].width;
    windows.strides[cells + 1 - dim] = stride;
  }
  shape.dims[BL_AF_AXIS(1)] = bl_af_product(windows.dims[2], windows.dims[3]);
  shape.dims[BL_AF_AXIS(0)] = bl_af_product(windows.dims[4], windows.dims[5]);
  TRY(merge_axes(call, &windows, &shape, &result));
  return bl_af_give(call, &result, out);
}
