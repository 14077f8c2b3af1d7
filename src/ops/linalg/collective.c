#include "ops/linalg/collective.h"

#include <string.h>

#include "engine/run/comm_rank.h"
#include "ops/common/views.h"
#include "ops/linalg/integer_matmul.h"
#include "ops/linalg/matmul.h"

static bl_status check_options(const bl_collective_options *options, int *out_ranks) {
  if (!options->group) return BL_FAIL(BL_NULL_ARGUMENT, "group is null; it must be a string");
  BL_TRY(bl_check_range("commTurn", options->turns, 0, INT32_MAX));
  BL_TRY(bl_check_range("streamMode", options->stream_mode, 0, 1));
  BL_TRY(bl_check_range("blockSize", options->block_size, 0, 0));
  BL_TRY(bl_check_range("groupSize", options->group_size, 0, 0));
  const char *engine = options->engine;
  BL_REQUIRE(!engine || strcmp(engine, "aiv") == 0 || strcmp(engine, "ai_cpu") == 0,
             "commMode is \"%s\"; it must be aiv or ai_cpu", engine);
  return bl_count_ranks(options->group, out_ranks);
}

static bl_status check_reduction(const char *reduction) {
  if (!reduction) return BL_FAIL(BL_NULL_ARGUMENT, "reduceOp is null; it must be a string");
  BL_REQUIRE(strcmp(reduction, "sum") == 0, "reduceOp is \"%s\"; it must be \"sum\"", reduction);
  return BL_OK;
}

static bl_status check_contiguous(const bl_tensor *tensor) {
  BL_REQUIRE(bl_tensor_count(tensor) == 0 || bl_tensor_is_dense(tensor),
             "%s has gaps or is out of order; it must be contiguous", tensor->name);
  return BL_OK;
}

static bl_status multiply_integers(bl_plan *plan, const bl_rank_factors *f, const bl_tensor *out) {
  BL_REQUIRE(f->scale, "%s has dtype int8, so give x2Scale", f->a->name);
  bl_integer_factors factors = {f->a, f->b, .scale = f->scale, .bias = f->bias};
  bl_tensor row_scale;
  if (f->row_scale) {
    const bl_tensor column = bl_collapse(f->a, 1U << 1);
    BL_TRY(bl_check_shape(f->row_scale, &column));
    row_scale = bl_select(f->row_scale, 1, 0);
    factors.row_scale = &row_scale;
  }
  return bl_op_integer_matmul(plan, factors, out);
}

static bl_status multiply(bl_plan *plan, const bl_rank_factors *f, const bl_tensor *addend,
                          const bl_tensor *out) {
  BL_TRY(bl_check_rank(f->b, 2, 2));
  BL_TRY(bl_check_dtype(f->b, f->a->dtype));
  if (f->a->dtype == BL_I8) return multiply_integers(plan, f, out);
  BL_REQUIRE(!f->scale && !f->row_scale, "a scale is given, but %s is not int8", f->a->name);
  BL_TRY(bl_check_dtype(out, f->a->dtype));
  if (addend) BL_TRY(bl_check_like(addend, out));
  const bl_tensor *bias = f->bias, row = bl_shape(1, &f->b->dims[1]);
  if (bias) BL_TRY(bl_check_shape(bias, &row));
  bl_tensor product = bias || addend ? bl_plan_temporary(plan, BL_F32, out) : *out;
  product.name = out->name;
  BL_TRY(bl_op_matmul(plan, f->a, f->a->rank, f->b, 2, 0, &product));
  if (bias) bl_map(plan, BL_EXPR_ADD, BL_F32, addend ? &product : out, BL_INPUTS(&product, bias));
  if (addend) bl_map(plan, BL_EXPR_ADD, BL_F32, out, BL_INPUTS(&product, addend));
  return BL_OK;
}

bl_status bl_op_matmul_all_reduce(bl_plan *plan, bl_rank_factors factors, const bl_tensor *addend,
                                  const char *reduction, bl_collective_options options,
                                  const bl_tensor *out) {
  int ranks = 0;
  BL_TRY(check_reduction(reduction));
  BL_TRY(check_options(&options, &ranks));
  BL_TRY(bl_check_rank(factors.a, 2, 3));
  BL_TRY(multiply(plan, &factors, addend, out));
  BL_TRY(check_contiguous(out));
  return bl_plan_exchange(plan, options.group, BL_ALL_REDUCE, out, out);
}

bl_status bl_op_matmul_reduce_scatter(bl_plan *plan, bl_rank_factors factors, const char *reduction,
                                      bl_collective_options options, const bl_tensor *out) {
  int ranks = 0;
  bl_tensor shape = *out;
  BL_TRY(check_reduction(reduction));
  BL_TRY(check_options(&options, &ranks));
  BL_TRY(bl_check_factors(factors.a, factors.b, 2, &shape));
  BL_REQUIRE(shape.dims[0] % ranks == 0,
             "%s has shape %s; the %d ranks must share its rows equally", factors.a->name,
             BL_SHAPE(factors.a), ranks);
  const bl_tensor share = bl_slice(&shape, 0, 0, shape.dims[0] / ranks, 1);
  BL_TRY(bl_check_shape(out, &share));
  BL_TRY(check_contiguous(out));
  if (factors.a->dtype != BL_I8) BL_TRY(bl_check_dtype(out, factors.a->dtype));
  const bl_tensor product = bl_plan_workspace(plan, out->dtype, &shape);
  BL_TRY(multiply(plan, &factors, NULL, &product));
  return bl_plan_exchange(plan, options.group, BL_REDUCE_SCATTER, &product, out);
}

bl_status bl_op_all_gather_matmul(bl_plan *plan, bl_rank_factors factors, int64_t gathered_factor,
                                  bl_collective_options options, const bl_tensor *out,
                                  const bl_tensor *gathered) {
  int ranks = 0;
  const bl_tensor *own = factors.a;
  bl_tensor shape = *out;
  BL_TRY(check_options(&options, &ranks));
  BL_TRY(bl_check_range("gatherIndex", gathered_factor, 0, 0));
  BL_TRY(bl_check_factors(own, factors.b, 2, &shape));
  BL_TRY(check_contiguous(own));
  shape = bl_shape(2, (int64_t[]){bl_length_product(own->dims[0], ranks), own->dims[1]});
  const bl_tensor all = bl_plan_workspace(plan, own->dtype, &shape);
  BL_TRY(plan->status);
  bl_tensor named = all;
  named.name = own->name;
  factors.a = &named;
  BL_TRY(multiply(plan, &factors, NULL, out));
  if (gathered && bl_tensor_count(gathered) > 0) {
    BL_TRY(bl_check_like(gathered, &all));
    bl_copy(plan, gathered, &all);
  }
  return bl_plan_exchange(plan, options.group, BL_ALL_GATHER, own, &all);
}
