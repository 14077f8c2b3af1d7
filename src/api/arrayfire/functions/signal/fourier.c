#include "api/arrayfire/functions/signal/fourier.h"

#include "af/signal.h"

// The library transforms dense rows in place. The result is a view of those.
static bl_tensor transform_along(bl_af_call *call, bl_tensor x, int dim, int64_t length) {
  const int axis = BL_AF_AXIS(dim), last = BL_AF_AXIS(0);
  const int64_t kept = BL_MIN(length, x.dims[axis]);
  x = bl_move_axis(&x, axis, last);
  const bl_tensor shape = bl_af_resized(x, 0, length);
  const bl_tensor rows = bl_plan_temporary(call->plan, bl_af_complex_type(x.dtype), &shape);
  if (call->plan->status != BL_OK) return x;
  bl_af_put(call, bl_af_along(rows, 0, 0, kept), bl_af_along(x, 0, 0, kept));
  bl_af_put(call, bl_af_along(rows, 0, kept, length - kept), NUMBER(0));
  bl_tensor batch =
      bl_reshaped(call->plan, &rows, 2, (int64_t[]){bl_tensor_count(&rows) / length, length});
  bl_tensor_make_dense(&batch);
  bl_call_library(call->plan, (bl_routine){.kind = BL_ROUTINE_FOURIER}, 1, BL_INPUTS(&batch));
  return bl_move_axis(&rows, last, axis);
}

static bl_tensor transform_dims(bl_af_call *call, bl_tensor x, int first, int rank,
                                const bl_tensor *size) {
  for (int dim = first; dim < rank; dim++) x = transform_along(call, x, dim, bl_af_dim(size, dim));
  return x;
}

// An inverse transform is a forward one between conjugations.
bl_tensor bl_af_fourier(bl_af_call *call, bl_tensor x, int rank, bl_tensor size, bool inverse) {
  x = transform_dims(call, inverse ? bl_af_conjugate(call, x) : x, 0, rank, &size);
  return inverse ? bl_af_conjugate(call, x) : x;
}

af_err bl_af_check_fourier_size(bl_af_call *call, int rank, const bl_tensor *size) {
  for (int dim = 0; dim < rank; dim++) {
    REQUIRE(AF_ERR_SIZE, bl_af_dim(size, dim) > 0 && bl_af_dim(size, dim) <= INT32_MAX,
            "the transform would have dims %s; each must be from 1 to %d", DIMS(size), INT32_MAX);
  }
  return bl_af_check_size(call, size);
}

typedef enum { FORWARD, INVERSE, FROM_REAL, TO_EVEN_REAL, TO_ODD_REAL } direction;

// `x` has the first half of the frequencies of dimension 0. The others are their conjugates.
static bl_tensor transform_to_real(bl_af_call *call, bl_tensor x, int rank, const bl_tensor *size) {
  const int64_t known = bl_af_dim(&x, 0), length = bl_af_dim(size, 0);
  x = transform_dims(call, bl_af_conjugate(call, x), 1, rank, size);
  const bl_tensor all = bl_plan_temporary(call->plan, x.dtype, size);
  const bl_tensor mirrored = bl_af_along(x, 0, 1, length - known);
  bl_af_put(call, bl_af_along(all, 0, 0, known), x);
  bl_af_put(call, bl_af_along(all, 0, known, length - known),
            bl_af_conjugate(call, bl_reverse_axis(&mirrored, BL_AF_AXIS(0))));
  return bl_af_part(transform_along(call, all, 0, length), 0);
}

// As in ArrayFire, the `lengths` count only if all are positive. With no `out`, `in` changes.
static af_err transform(bl_af_call *call, af_array *out, af_array in, direction way, double scale,
                        int rank, const dim_t lengths[]) {
  const bool takes_complex = !out || way >= TO_EVEN_REAL;
  READ(x, in, takes_complex ? BL_AF_COMPLEX : way == FROM_REAL ? BL_AF_FLOATS : BL_AF_FLOATING);
  if (bl_tensor_count(&x) == 0) return out ? bl_af_give(call, &x, out) : AF_SUCCESS;
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, rank, AF_MAX_DIMS));
  bl_tensor size = x;
  for (int dim = 0; dim < rank; dim++) size = bl_af_resized(size, dim, lengths[dim]);
  for (int dim = 0; dim < rank; dim++) size = lengths[dim] > 0 ? size : x;
  if (way >= TO_EVEN_REAL) {
    size = bl_af_resized(x, 0, 2 * (bl_af_dim(&x, 0) - 1) + (way == TO_ODD_REAL));
  }
  TRY(bl_af_check_fourier_size(call, rank, &size));

  if (way >= TO_EVEN_REAL) {
    x = transform_to_real(call, x, rank, &size);
  } else if (way == FROM_REAL) {
    x = transform_dims(call, x, 0, 1, &size);
    x = transform_dims(call, bl_af_along(x, 0, 0, bl_af_dim(&size, 0) / 2 + 1), 1, rank, &size);
  } else {
    x = bl_af_fourier(call, x, rank, size, way == INVERSE);
  }
  if (scale != 1) x = OP(MUL, x, NUMBER(scale));
  return out ? bl_af_deliver(call, x, x.dtype, out) : bl_af_deliver_into(call, x, x.dtype, in);
}

static const dim_t OWN_LENGTHS[3] = {0, 0, 0};

#define UNPACK(...) __VA_ARGS__

#define TRANSFORM(name, way, rank, parameters, lengths)                                 \
  af_err name(af_array *out, af_array in, double scale, UNPACK parameters) {            \
    BEGIN();                                                                            \
    REQUIRE_POINTER(out);                                                               \
    return transform(call, out, in, way, scale, rank, (const dim_t[]){UNPACK lengths}); \
  }

#define TRANSFORM_IN_PLACE(name, way, rank)                          \
  af_err name(af_array in, double scale) {                           \
    BEGIN();                                                         \
    return transform(call, NULL, in, way, scale, rank, OWN_LENGTHS); \
  }

// The six transforms of one rank.
#define TRANSFORMS(fft, rank, parameters, lengths)                                    \
  TRANSFORM(af_##fft, FORWARD, rank, parameters, lengths)                             \
  TRANSFORM(af_i##fft, INVERSE, rank, parameters, lengths)                            \
  TRANSFORM(af_##fft##_r2c, FROM_REAL, rank, parameters, lengths)                     \
  TRANSFORM_IN_PLACE(af_##fft##_inplace, FORWARD, rank)                               \
  TRANSFORM_IN_PLACE(af_i##fft##_inplace, INVERSE, rank)                              \
  af_err af_##fft##_c2r(af_array *out, af_array in, double scale, bool is_odd) {      \
    BEGIN();                                                                          \
    REQUIRE_POINTER(out);                                                             \
    return transform(call, out, in, is_odd ? TO_ODD_REAL : TO_EVEN_REAL, scale, rank, \
                     OWN_LENGTHS);                                                    \
  }

TRANSFORMS(fft, 1, (dim_t n0), (n0))
TRANSFORMS(fft2, 2, (dim_t n0, dim_t n1), (n0, n1))
TRANSFORMS(fft3, 3, (dim_t n0, dim_t n1, dim_t n2), (n0, n1, n2))

// Accepted and ignored: it changes no result, and Belay has no cache that a program could size.
af_err af_set_fft_plan_cache_size(size_t cache_size) {
  (void)cache_size;
  return AF_SUCCESS;
}
