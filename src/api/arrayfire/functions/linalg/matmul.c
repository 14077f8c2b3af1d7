// Matrix products, batched over the last two dimensions, and dot products.
#include "ops/linalg/matmul.h"

#include "af/blas.h"
#include "api/arrayfire/functions/linalg/matrices.h"
#include "ops/elementwise/helpers/complex.h"

// An array stores the transposes, so the product is taken of those, in the other order.
af_err bl_af_multiply(bl_af_call *call, bl_tensor out, bl_tensor a, bl_tensor b) {
  const bl_tensor z = bl_af_flipped(out), x = bl_af_flipped(a), y = bl_af_flipped(b);
  if (!bl_dtype_is_complex(a.dtype)) {
    return bl_af_result(call, bl_op_matmul(call->plan, &y, BL_ANY_RANK, &x, BL_ANY_RANK, 0, &z));
  }
  bl_complex_matmul(call->plan, &z, &y, &x);
  return AF_SUCCESS;
}

static af_err read_factor(bl_af_call *call, af_array handle, const char *name, af_mat_prop option,
                          bl_tensor *out_factor) {
  REQUIRE(AF_ERR_NOT_SUPPORTED, (unsigned)option <= AF_MAT_CTRANS,
          "the option for %s is %d; it must be AF_MAT_NONE, AF_MAT_TRANS or AF_MAT_CTRANS", name,
          (int)option);
  TRY(bl_af_read(call, handle, name, BL_AF_FLOATING | BL_AF_HALF, out_factor));
  if (option == AF_MAT_TRANS) *out_factor = bl_af_flipped(*out_factor);
  if (option == AF_MAT_CTRANS) *out_factor = bl_af_adjoint(call, *out_factor);
  return AF_SUCCESS;
}

// The product is an output.
static af_err multiply(bl_af_call *call, af_array lhs, af_array rhs, af_mat_prop lhs_option,
                       af_mat_prop rhs_option, bl_tensor *out_product) {
  bl_tensor a, b, shape;
  TRY(read_factor(call, lhs, "lhs", lhs_option, &a));
  TRY(read_factor(call, rhs, "rhs", rhs_option, &b));
  REQUIRE(AF_ERR_DIFF_TYPE, a.dtype == b.dtype,
          "lhs has type %s and rhs has type %s; they must be the same", bl_af_type_name(a.dtype),
          bl_af_type_name(b.dtype));
  REQUIRE(AF_ERR_SIZE, bl_af_dim(&a, 1) == bl_af_dim(&b, 0),
          "the factors have dims %s and %s; the first needs a column for each row of the second",
          DIMS(&a), DIMS(&b));
  const bl_tensor rows = bl_collapse(&a, BL_AF_AXES(1)), columns = bl_collapse(&b, BL_AF_AXES(0));
  REQUIRE(AF_ERR_BATCH, bl_af_common_shape(&rows, &columns, &shape),
          "the factors have dims %s and %s; each of the last two must be equal or 1", DIMS(&a),
          DIMS(&b));
  TRY(bl_af_output(call, a.dtype, &shape, out_product));
  return bl_af_multiply(call, bl_af_flipped(*out_product), bl_af_flipped(a), bl_af_flipped(b));
}

af_err af_matmul(af_array *out, af_array lhs, af_array rhs, af_mat_prop lhs_option,
                 af_mat_prop rhs_option) {
  BEGIN();
  bl_tensor product;
  TRY(multiply(call, lhs, rhs, lhs_option, rhs_option, &product));
  return bl_af_give(call, &product, out);
}

static bool equals(const bl_tensor *constant, double value) {
  return bl_constant_value(constant) == value &&
         (!bl_dtype_is_complex(constant->dtype) || constant->imaginary == 0);
}

af_err af_gemm(af_array *C, af_mat_prop lhs_option, af_mat_prop rhs_option, const void *alpha,
               af_array lhs, af_array rhs, const void *beta) {
  BEGIN();
  REQUIRE_POINTER(C);
  REQUIRE_POINTER(alpha);
  REQUIRE_POINTER(beta);
  bl_tensor result, old;
  if (*C) TRY(bl_af_read(call, *C, "C", BL_AF_ANY, &old));
  TRY(multiply(call, lhs, rhs, lhs_option, rhs_option, &result));
  const bl_tensor scale = bl_constant_load("alpha", result.dtype, alpha);
  const bl_tensor kept = bl_constant_load("beta", result.dtype, beta);
  if (*C) TRY(bl_af_check_same_dims(call, AF_ERR_SIZE, &old, &result));
  if (*C) TRY(bl_af_check_same_type(call, AF_ERR_TYPE, &old, &result));
  if (!equals(&scale, 1)) result = OP(MUL, result, scale);
  if (*C && !equals(&kept, 0)) result = OP(ADD, result, OP(MUL, old, kept));
  return bl_af_deliver_reusing(call, result, result.dtype, C);
}

static af_err dot(bl_af_call *call, af_array lhs, af_array rhs, af_mat_prop lhs_option,
                  af_mat_prop rhs_option, bl_af_delivery *result) {
  REQUIRE(AF_ERR_NOT_SUPPORTED, ((lhs_option | rhs_option) & ~AF_MAT_CONJ) == 0,
          "the options are %d and %d; each must be AF_MAT_NONE or AF_MAT_CONJ", (int)lhs_option,
          (int)rhs_option);
  READ(a, lhs, BL_AF_FLOATING | BL_AF_HALF);
  READ(b, rhs, BL_AF_FLOATING | BL_AF_HALF);
  TRY(bl_af_check_numdims(call, AF_ERR_BATCH, &a, 0, 1));
  TRY(bl_af_check_numdims(call, AF_ERR_BATCH, &b, 0, 1));
  TRY(bl_af_check_same_dims(call, AF_ERR_SIZE, &a, &b));
  TRY(bl_af_check_same_type(call, AF_ERR_DIFF_TYPE, &a, &b));
  result->dtype = a.dtype;
  const bl_dtype dtype = bl_af_floating(a.dtype);
  result->x = bl_af_sum_of_products(call, BL_AF_ALL_AXES,
                                    AS(dtype, lhs_option ? bl_af_conjugate(call, a) : a),
                                    AS(dtype, rhs_option ? bl_af_conjugate(call, b) : b));
  return AF_SUCCESS;
}

af_err af_dot(af_array *out, af_array lhs, af_array rhs, af_mat_prop lhs_option,
              af_mat_prop rhs_option) {
  BEGIN();
  bl_af_delivery result;
  TRY(dot(call, lhs, rhs, lhs_option, rhs_option, &result));
  READ(a, lhs, BL_AF_ANY);
  return bl_af_deliver(call, bl_tensor_count(&a) ? result.x : a, result.dtype, out);
}

af_err af_dot_all(double *real, double *imag, af_array lhs, af_array rhs, af_mat_prop lhs_option,
                  af_mat_prop rhs_option) {
  BEGIN();
  bl_af_delivery result;
  TRY(dot(call, lhs, rhs, lhs_option, rhs_option, &result));
  return bl_af_deliver_number(call, result.x, real, imag);
}

af_err af_transpose_inplace(af_array in, bool conjugate) {
  BEGIN();
  READ(x, in, BL_AF_ANY);
  const bl_tensor matrices = bl_af_flipped(x);
  TRY(bl_af_check_square(call, &matrices));
  return bl_af_deliver_into(call, conjugate ? bl_af_adjoint(call, x) : matrices, x.dtype, in);
}
