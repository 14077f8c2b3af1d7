// BL_MATMUL of plain matrices: by the driver's library where it can, and otherwise by a kernel.
// BL_GROUPED_MATMUL always takes a kernel, as the host would have to wait to learn its edges.
#include "backend/gpu/steps/call.h"
#include "backend/gpu/steps/steps.h"

// The step's scale is absent by now, so the addend takes its place.
enum { OUT, A, B, ADDEND, OPERANDS, STEP_ADDEND = 4 };
enum { ROWS, COLUMNS, DEPTHS };

// The library takes one batch loop, and the others make one call each.
enum { MOST_LIBRARY_CALLS = 256, WORKSPACE_SIZE = 32 << 20 };

// The tile kernel does this many products in the time that a map takes for an element.
enum { PRODUCTS_PER_ELEMENT = 16 };

bool bl_gpu_is_plain_matrix(const bl_tensor *tensor, bl_gpu_matrix *out_matrix) {
  const int64_t *dims = &tensor->dims[tensor->rank - 2],
                *strides = &tensor->strides[tensor->rank - 2];
  for (int axis = 0; axis < tensor->rank - 2; axis++) {
    if (tensor->strides[axis] < 0) return false;
  }
  for (int dense = COLUMNS; dense >= ROWS; dense--) {
    const int64_t leading = dims[1 - dense] == 1 ? dims[dense] : strides[1 - dense];
    if (dims[dense] > 1 && strides[dense] != 1) continue;
    if (leading < dims[dense] || BL_MAX(leading, dims[1 - dense]) > INT32_MAX) continue;
    *out_matrix = (bl_gpu_matrix){.dtype = tensor->dtype,
                                  .row_stride = dense == ROWS ? 1 : leading,
                                  .column_stride = dense == COLUMNS ? 1 : leading};
    return bl_dtype_is_float(tensor->dtype);
  }
  return false;
}

// The call's lines are the batch.
static void init_batch(bl_gpu_call *out_call, const bl_bound_step *bound) {
  bl_step step = *bound->step;
  bl_tensor batches[OPERANDS];
  bl_bound_step batch = {bound->native, &step, .operands = batches};
  step.operand_count = bound->operands[STEP_ADDEND].source == BL_MEMORY ? OPERANDS : ADDEND;
  for (int i = 0; i < step.operand_count; i++) {
    const int own = i == ADDEND ? STEP_ADDEND : i;
    batches[i] = bound->operands[own];
    batches[i].rank = (int8_t)BL_MAX(batches[i].rank - 2, 0);
    batch.bases[i] = bound->bases[own];
  }
  bl_gpu_call_init(out_call, &batch, OUT, 0);
}

// Makes a loop of the batch part of the rows, if every matrix of it has the same second factor.
static bool merge_into_rows(bl_gpu_product *product, const bl_loop *loop) {
  const int64_t rows = product->rows;
  if (loop->strides[B] != 0 || rows * loop->length > INT32_MAX) return false;
  if (product->a.column_stride != 1 || loop->strides[A] != rows * product->a.row_stride)
    return false;
  if (product->out.column_stride != 1 || loop->strides[OUT] != rows * product->out.row_stride)
    return false;
  product->rows *= loop->length;
  return true;
}

static bl_status call_library(const bl_gpu_call *call, bl_gpu_product product,
                              const bl_loop_nest *rest, int loop) {
  if (loop == rest->rank)
    return call->native->gpu->driver->multiply(call->native->stream, &product);
  bl_gpu_matrix *matrices[] = {&product.out, &product.a, &product.b};
  for (int64_t i = 0; i < rest->loops[loop].length; i++) {
    BL_TRY(call_library(call, product, rest, loop + 1));
    for (int m = OUT; m <= B; m++) {
      matrices[m]->address += rest->loops[loop].strides[m] * bl_dtype_size(matrices[m]->dtype);
    }
  }
  return BL_OK;
}

// Fails with BL_UNSUPPORTED if the product is not one for the library.
static bl_status try_library(const bl_gpu_call *call, const bl_bound_step *bound,
                             bl_gpu_product product) {
  bl_gpu_matrix *matrices[] = {&product.out, &product.a, &product.b};
  for (int m = OUT; m <= B; m++) {
    if (!bl_gpu_is_plain_matrix(&bound->operands[m], matrices[m])) return BL_UNSUPPORTED;
    matrices[m]->address = call->operands[m].address;
    if ((uintptr_t)matrices[m]->address % bl_dtype_size(matrices[m]->dtype)) return BL_UNSUPPORTED;
  }
  bl_loop_nest rest = call->nest;
  int first = rest.rank > 0 && merge_into_rows(&product, &rest.loops[0]);
  if (first < rest.rank) {
    for (int l = first + 1; l < rest.rank; l++) {
      if (rest.loops[l].length > rest.loops[first].length) bl_loop_nest_promote(&rest, l, first);
    }
    for (int m = OUT; m <= B; m++) matrices[m]->batch_stride = rest.loops[first].strides[m];
    product.batch = rest.loops[first++].length;
  }
  int64_t calls = 1;
  for (int l = first; l < rest.rank; l++) calls *= rest.loops[l].length;
  if (calls > MOST_LIBRARY_CALLS) return BL_UNSUPPORTED;

  product.workspace = bl_gpu_acquire_scratch(bound->native, product.workspace_size);
  if (!product.workspace) return BL_OUT_OF_DEVICE_MEMORY;
  const bl_status status = call_library(call, product, &rest, first);
  bl_gpu_release_scratch(bound->native, product.workspace);
  return status;
}

static void describe_matrices(bl_gpu_call *call, const bl_bound_step *bound, int count,
                              const bl_gpu_product *product) {
  for (int i = 0; i < count; i++) {
    const bl_tensor *tensor = &bound->operands[i == ADDEND ? STEP_ADDEND : i];
    for (int side = ROWS; side <= COLUMNS; side++) {
      const int axis = tensor->rank - 2 + side;
      const bool is_repeated = axis < 0 || tensor->dims[axis] == 1;
      call->arguments.own.product.strides[i][side] = is_repeated ? 0 : tensor->strides[axis];
    }
  }
  const int64_t batch = bl_gpu_count_lines(call);
  const int64_t lengths[] = {product->rows, product->columns, product->depth};
  const double work = (double)(batch * lengths[ROWS] * lengths[COLUMNS]) * (double)lengths[DEPTHS];
  call->is_large = work >= (double)call->native->gpu->large_count * PRODUCTS_PER_ELEMENT;
  for (int l = ROWS; l <= DEPTHS; l++) call->arguments.own.product.lengths[l] = lengths[l];
}

static bl_status launch_kernel(bl_gpu_call *call, const bl_bound_step *bound,
                               const bl_gpu_product *product) {
  describe_matrices(call, bound, call->nest.operand_count, product);
  const int64_t batch = bl_gpu_count_lines(call);
  const int64_t tiles = BL_CEIL_DIV(product->rows, GPU_PRODUCT_TILE) *
                        BL_CEIL_DIV(product->columns, GPU_PRODUCT_TILE);
  return bl_gpu_launch(call, BL_PROGRAM_matmul, batch * tiles);
}

bl_status bl_gpu_matmul(const bl_bound_step *bound) {
  const bl_tensor *out = &bound->operands[OUT], *a = &bound->operands[A];
  bl_gpu_call call;
  init_batch(&call, bound);
  const bl_gpu_product product = {.rows = out->dims[out->rank - 2],
                                  .columns = out->dims[out->rank - 1],
                                  .depth = a->dims[a->rank - 1],
                                  .batch = 1,
                                  .accumulates = call.operands[ADDEND].is_present,
                                  .workspace_size = WORKSPACE_SIZE};
  const bl_status status =
      call.native->gpu->driver->multiply ? try_library(&call, bound, product) : BL_UNSUPPORTED;
  return status == BL_UNSUPPORTED ? launch_kernel(&call, bound, &product) : status;
}

bl_status bl_gpu_grouped_matmul(const bl_bound_step *bound) {
  enum { EDGES = B + 1, COUNT };
  const bl_tensor *out = &bound->operands[OUT];
  bl_tensor origins[COUNT];
  bl_bound_step unbatched = *bound;
  for (int i = 0; i < COUNT; i++) {
    origins[i] = bound->operands[i];
    origins[i].rank = 0;
  }
  unbatched.operands = origins;
  bl_gpu_call call;
  bl_gpu_call_init(&call, &unbatched, OUT, 0);
  const bl_gpu_product product = {.rows = bound->operands[A].dims[0],
                                  .columns = out->dims[out->rank - 1],
                                  .depth = bound->operands[A].dims[1]};
  describe_matrices(&call, bound, EDGES, &product);

  const bool splits_depth = out->rank == 3;
  const int64_t groups = bound->operands[EDGES].dims[0] - 1;
  call.arguments.own.product.groups = groups;
  call.arguments.own.product.group_stride = bound->operands[splits_depth ? OUT : B].strides[0];
  call.arguments.own.product.grouped_side = splits_depth ? DEPTHS : ROWS;
  const int64_t bands = splits_depth ? groups * BL_CEIL_DIV(product.rows, GPU_PRODUCT_TILE)
                                     : product.rows / GPU_PRODUCT_TILE + groups;
  return bl_gpu_launch(&call, BL_PROGRAM_grouped_matmul,
                       bands * BL_CEIL_DIV(product.columns, GPU_PRODUCT_TILE));
}
