// Scans, and the differences that undo them.
#include "af/algorithm.h"
#include "af/image.h"
#include "api/arrayfire/functions/reduce/lines.h"

bl_dtype bl_af_total_type(bl_dtype dtype) {
  if (bl_dtype_size(dtype) >= 4) return dtype;
  if (bl_dtype_is_float(dtype)) return BL_F32;
  return bl_dtype_is_unsigned(dtype) ? BL_U32 : BL_I32;
}

static bl_tensor combine(bl_af_call *call, bl_combiner combiner, bl_tensor earlier,
                         bl_tensor later) {
  if (combiner == BL_SUM) return OP(ADD, earlier, later);
  if (combiner == BL_PRODUCT) return OP(MUL, earlier, later);
  if (!bl_dtype_is_complex(later.dtype)) {
    return combiner == BL_MINIMUM ? OP(MIN, earlier, later) : OP(MAX, earlier, later);
  }
  const bl_tensor a = bl_af_magnitude(call, earlier), b = bl_af_magnitude(call, later);
  return CHOOSE(combiner == BL_MINIMUM ? OP(LT, a, b) : OP(GE, a, b), earlier, later);
}

static bl_tensor identity_of(bl_combiner combiner, bl_dtype dtype) {
  if (combiner == BL_MAXIMUM && bl_dtype_is_complex(dtype)) return NUMBER(0);
  return bl_identity(combiner, bl_af_real_type(dtype));
}

// Each round doubles the number of elements that a result covers.
static bl_tensor scan_by_doubling(bl_af_call *call, bl_combiner combiner, bl_tensor x, int dim,
                                  const bl_tensor *runs) {
  x = bl_af_filled(call, x.dtype, x, x);
  for (int64_t reach = 1; reach < bl_af_dim(&x, dim); reach *= 2) {
    const int64_t count = bl_af_dim(&x, dim) - reach;
    const bl_tensor later = bl_af_along(x, dim, reach, count);
    bl_tensor both = combine(call, combiner, bl_af_along(x, dim, 0, count), later);
    if (runs) {
      const bl_tensor is_one_run =
          OP(EQ, bl_af_along(*runs, dim, 0, count), bl_af_along(*runs, dim, reach, count));
      both = CHOOSE(is_one_run, both, later);
    }
    bl_af_put(call, later, both);
  }
  return x;
}

bl_tensor bl_af_running(bl_af_call *call, bl_combiner combiner, bl_tensor x, int dim,
                        const bl_tensor *runs) {
  const bool is_complex = bl_dtype_is_complex(x.dtype), is_extreme = combiner >= BL_MAXIMUM;
  if (is_extreme) x = bl_af_without_nan(call, x, identity_of(combiner, x.dtype));
  if (runs || (is_complex && combiner != BL_SUM)) {
    return scan_by_doubling(call, combiner, x, dim, runs);
  }
  // Wide totals make the order of the additions matter little, so the back ends agree.
  const bl_dtype wide = bl_dtype_category(x.dtype) >= BL_CATEGORY_FLOAT ? BL_F64 : BL_I64;
  const bl_tensor out = bl_plan_temporary(call->plan, x.dtype, &x);
  for (int part = 0; part <= is_complex; part++) {
    const bl_tensor to = bl_part(&out, part), from = bl_part(&x, part);
    bl_scan(call->plan, combiner, BL_AF_AXIS(dim), is_extreme ? x.dtype : wide, &to, &from);
  }
  return out;
}

// `x` without its first element along `dim`, or without its last.
static bl_tensor shortened(bl_tensor x, int dim, bool drops_first) {
  return bl_af_along(x, dim, drops_first, BL_MAX(bl_af_dim(&x, dim) - 1, 0));
}

bl_tensor bl_af_run_starts(bl_af_call *call, bl_tensor keys, int dim) {
  const bl_tensor starts = bl_af_filled(call, BL_BOOL, keys, bl_integer(1));
  bl_af_put(call, shortened(starts, dim, true),
            OP(NE, shortened(keys, dim, true), shortened(keys, dim, false)));
  return starts;
}

bl_tensor bl_af_run_numbers(bl_af_call *call, bl_tensor flags, int dim) {
  return OP(SUB, bl_af_running(call, BL_SUM, AS(BL_I64, flags), dim, NULL), bl_integer(1));
}

af_err bl_af_count_runs(bl_af_call *call, bl_tensor runs, int64_t *out_count) {
  TRY(bl_af_to_host(call, bl_af_along(runs, 0, bl_af_dim(&runs, 0) - 1, 1), BL_I64, out_count));
  ++*out_count;
  return AF_SUCCESS;
}

static af_err scan(bl_af_call *call, af_array *out, const bl_tensor *keys, bl_tensor x, int dim,
                   af_binary_op op, bool inclusive) {
  static const bl_combiner COMBINERS[] = {BL_SUM, BL_PRODUCT, BL_MINIMUM, BL_MAXIMUM};
  REQUIRE_DIM(dim);
  REQUIRE(AF_ERR_ARG, (unsigned)op <= AF_BINARY_MAX,
          "op is %d; it must be an af_binary_op, from 0 to 3", (int)op);
  const bl_dtype dtype = bl_af_total_type(x.dtype);
  if (x.dtype == BL_BOOL) x = OP(NE, x, bl_integer(0));
  x = AS(dtype, x);
  const bl_tensor identity = identity_of(COMBINERS[op], dtype);
  const bl_tensor starts = keys ? bl_af_run_starts(call, *keys, dim) : x;
  const bl_tensor runs = keys ? bl_af_run_numbers(call, starts, dim) : x;
  const bl_tensor totals = bl_af_running(call, COMBINERS[op], x, dim, keys ? &runs : NULL);
  if (inclusive) return bl_af_deliver(call, totals, dtype, out);
  const bl_tensor shifted = bl_af_filled(call, dtype, x, identity);
  bl_af_put(call, shortened(shifted, dim, true), shortened(totals, dim, false));
  return bl_af_deliver(call, keys ? CHOOSE(starts, identity, shifted) : shifted, dtype, out);
}

af_err af_accum(af_array *out, af_array in, int dim) {
  BEGIN();
  READ(x, in, BL_AF_NOT_HALF);
  return scan(call, out, NULL, x, dim, AF_BINARY_ADD, true);
}

af_err af_scan(af_array *out, af_array in, int dim, af_binary_op op, bool inclusive) {
  BEGIN();
  READ(x, in, BL_AF_NOT_HALF);
  return scan(call, out, NULL, x, dim, op, inclusive);
}

af_err af_scan_by_key(af_array *out, af_array key, af_array in, int dim, af_binary_op op,
                      bool inclusive) {
  BEGIN();
  READ(keys, key, BL_AF_WORDS | BL_AF_LONGS);
  READ(x, in, BL_AF_NOT_HALF);
  TRY(bl_af_check_same_dims(call, AF_ERR_ARG, &keys, &x));
  return scan(call, out, &keys, x, dim, op, inclusive);
}

static bl_tensor differences(bl_af_call *call, bl_tensor x, int dim) {
  return OP(SUB, shortened(x, dim, true), shortened(x, dim, false));
}

static af_err differentiate(bl_af_call *call, af_array *out, af_array in, int dim, int order) {
  REQUIRE_DIM(dim);
  READ(x, in, BL_AF_NOT_HALF);
  if (bl_af_dim(&x, dim) <= order) return bl_af_deliver_empty(call, x.dtype, out);
  const bl_tensor first = differences(call, x, dim);
  return bl_af_deliver(call, order == 1 ? first : differences(call, first, dim), x.dtype, out);
}

af_err af_diff1(af_array *out, af_array in, int dim) {
  BEGIN();
  return differentiate(call, out, in, dim, 1);
}

af_err af_diff2(af_array *out, af_array in, int dim) {
  BEGIN();
  return differentiate(call, out, in, dim, 2);
}

// Central differences, and one-sided ones at the ends.
static bl_tensor slopes(bl_af_call *call, bl_tensor x, int dim) {
  const int64_t inner = bl_af_dim(&x, dim) - 2;
  if (inner < 0) return bl_af_filled(call, x.dtype, x, NUMBER(0));
  const bl_tensor out = bl_plan_temporary(call->plan, x.dtype, &x);
  const bl_tensor rises = OP(SUB, bl_af_along(x, dim, 2, inner), bl_af_along(x, dim, 0, inner));
  bl_af_put(call, bl_af_along(out, dim, 1, inner), OP(MUL, rises, NUMBER(0.5)));
  for (int end = 0; end < 2; end++) {
    bl_af_put(call, bl_af_along(out, dim, end * (inner + 1), 1),
              differences(call, bl_af_along(x, dim, end * inner, 2), dim));
  }
  return out;
}

af_err af_gradient(af_array *dx, af_array *dy, af_array in) {
  BEGIN();
  READ(x, in, BL_AF_FLOATING);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, 1, AF_MAX_DIMS));
  return DELIVER_ALL({slopes(call, x, 0), x.dtype, dx}, {slopes(call, x, 1), x.dtype, dy});
}
