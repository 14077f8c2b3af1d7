#include "ops/linalg/matmul.h"

#include "ops/elementwise/helpers/complex.h"

enum { HIGHEST_RANK = 6 };

bl_status bl_check_math_type(int math_type) {
  return bl_check_range("cubeMathType", math_type, -1, 4);
}

static bl_status check_factor_rank(const bl_tensor *factor, int rank) {
  return rank == BL_ANY_RANK ? bl_check_rank(factor, 1, HIGHEST_RANK)
                             : bl_check_rank(factor, rank, rank);
}

static bl_status check_depths(const bl_tensor *a, const bl_tensor *b) {
  const int64_t depth = a->dims[a->rank - 1];
  const int axis = BL_MAX(b->rank - 2, 0);
  BL_REQUIRE(b->dims[axis] == depth,
             "%s has shape %s and %s has shape %s; axis %d of %s must have length %" PRId64,
             a->name, BL_SHAPE(a), b->name, BL_SHAPE(b), axis, b->name, depth);
  return BL_OK;
}

static bl_status check_product_shape(const bl_tensor *a, const bl_tensor *b, bl_tensor *out_shape) {
  bl_tensor batches[] = {*a, *b};
  for (int i = 0; i < 2; i++) batches[i].rank -= 2;
  BL_REQUIRE(bl_check_common_shape(2, BL_INPUTS(&batches[0], &batches[1]), out_shape) == BL_OK,
             "%s has shape %s and %s has shape %s; their batch axes must be equal or 1", a->name,
             BL_SHAPE(a), b->name, BL_SHAPE(b));
  out_shape->dims[out_shape->rank++] = a->dims[a->rank - 2];
  out_shape->dims[out_shape->rank++] = b->dims[b->rank - 1];
  return BL_OK;
}

// Where a batch shares one b, its rows make one taller matrix, if the strides allow.
static void merge_batch_into_rows(bl_tensor *a, const bl_tensor *b, bl_tensor *out) {
  while (a->rank > 2 && a->rank == out->rank) {
    const int axis = out->rank - 3, b_axis = b->rank - 3;
    if (b_axis >= 0 && b->dims[b_axis] != 1) return;
    bl_tensor *both[] = {a, out}, merged[2];
    for (int i = 0; i < 2; i++) {
      bl_tensor shape = *both[i];
      shape.dims[axis + 1] *= shape.dims[axis];
      shape.dims[axis] = 1;
      if (!bl_reshape(both[i], shape.rank, shape.dims, &merged[i])) return;
    }
    if (b_axis >= 0) {
      *a = merged[0];
      *out = merged[1];
      return;
    }
    *a = bl_select(&merged[0], axis, 0);
    *out = bl_select(&merged[1], axis, 0);
  }
}

bl_status bl_op_matmul(bl_plan *plan, const bl_tensor *a, int a_rank, const bl_tensor *b,
                       int b_rank, int math_type, const bl_tensor *out) {
  BL_TRY(bl_check_math_type(math_type));
  BL_TRY(check_factor_rank(a, a_rank));
  BL_TRY(check_factor_rank(b, b_rank));
  BL_TRY(check_depths(a, b));
  bl_tensor rows = a->rank == 1 ? bl_insert_axis(a, 0, 1) : *a;
  const bl_tensor columns = b->rank == 1 ? bl_insert_axis(b, 1, 1) : *b;
  bl_tensor shape = bl_shape(0, NULL);
  BL_TRY(check_product_shape(&rows, &columns, &shape));

  bl_tensor wanted = shape, result = *out;
  if (a->rank == 1) wanted = bl_select(&wanted, wanted.rank - 2, 0);
  if (b->rank == 1) wanted = bl_select(&wanted, wanted.rank - 1, 0);
  BL_TRY(bl_check_shape(out, &wanted));
  if (out->rank != shape.rank) bl_reshape(out, shape.rank, shape.dims, &result);
  merge_batch_into_rows(&rows, &columns, &result);
  if (bl_dtype_is_complex(a->dtype) || bl_dtype_is_complex(b->dtype) ||
      bl_dtype_is_complex(out->dtype)) {
    BL_TRY(bl_check_dtype(b, a->dtype));
    BL_TRY(bl_check_dtype(out, a->dtype));
    bl_complex_matmul(plan, &result, &rows, &columns);
    return BL_OK;
  }
  bl_matmul(plan, &result, &(bl_factors){.a = &rows, .b = &columns});
  return BL_OK;
}

bl_status bl_check_factors(const bl_tensor *a, const bl_tensor *b, int rank, bl_tensor *out_shape) {
  BL_TRY(bl_check_rank(a, rank, rank));
  BL_TRY(bl_check_rank(b, rank, rank));
  BL_TRY(check_depths(a, b));
  return check_product_shape(a, b, out_shape);
}

bl_status bl_op_permuted_matmul(bl_plan *plan, const bl_tensor *a, const bl_tensor *b,
                                const bl_ints *const orders[], int math_type, int parts,
                                const bl_tensor *out) {
  bl_tensor rows = *a, columns = *b, shape = *out, result = *out;
  BL_TRY(bl_check_math_type(math_type));
  BL_TRY(bl_check_rank(a, 3, 3));
  BL_TRY(bl_check_rank(b, 3, 3));
  BL_TRY(bl_check_permutation(orders[0], a, &rows));
  BL_TRY(bl_check_permutation(orders[1], b, &columns));
  BL_TRY(bl_check_factors(&rows, &columns, 3, &shape));
  bl_tensor product = bl_plan_temporary(plan, out->dtype, &shape);
  product.name = "the product";
  BL_TRY(bl_check_permutation(orders[2], &product, &result));
  const int64_t width = result.dims[1] * result.dims[2];
  BL_REQUIRE(parts > 0 && width % parts == 0, "batchSplitFactor is %d; it must divide %" PRId64,
             parts, width);
  bl_matmul(plan, &product, &(bl_factors){.a = &rows, .b = &columns});
  if (parts > 1) {
    const bl_tensor cut =
        bl_reshaped(plan, &result, 3, (int64_t[]){result.dims[0], parts, width / parts});
    result = bl_swap_axes(&cut, 0, 1);
  }
  BL_TRY(bl_check_shape(out, &result));
  bl_copy(plan, out, &result);
  return BL_OK;
}

bl_status bl_op_dot(bl_plan *plan, const bl_tensor *a, const bl_tensor *b, const bl_tensor *out) {
  BL_TRY(bl_check_rank(a, 1, 1));
  BL_TRY(bl_check_like(b, a));
  BL_TRY(bl_check_rank(out, 0, 0));
  BL_TRY(bl_check_holds(out, a->dtype));
  const bl_tensor sum = bl_at_least_1d(out);
  bl_reduce(plan, BL_SUM, 1, BL_EXPR_MUL, bl_dtype_arithmetic(a->dtype), &sum, BL_INPUTS(a, b));
  return BL_OK;
}

bl_status bl_op_prepare_weight(bl_plan *plan, const bl_tensor *weight) {
  (void)plan;
  return bl_check_rank(weight, 2, HIGHEST_RANK);
}
