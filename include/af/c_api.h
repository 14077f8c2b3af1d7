// Every C function of ArrayFire's that Belay has. The other headers include this one, and add the
// C++ layer, which is all inline.
//
// Any thread may call any function. One that fails changes no array and no output, and leaves a
// message for af_get_last_error. Work is queued: only af_sync and reads to the host wait for it.
#ifndef AF_C_API_H
#define AF_C_API_H

#include "af/defines.h"

#ifdef __cplusplus
extern "C" {
#endif

// Errors

// Takes the thread's latest message, to be freed with af_free_host. `len` may be null. If there is
// no message, `*msg` is null, or an empty string if `len` is null.
AFAPI void af_get_last_error(char **msg, dim_t *len);
AFAPI const char *af_err_to_string(af_err err);

// Back ends. The choice is the calling thread's, and each back end has one device.

AFAPI af_err af_set_backend(af_backend backend);
AFAPI af_err af_get_active_backend(af_backend *backend);
AFAPI af_err af_get_available_backends(int *backends);
AFAPI af_err af_get_backend_id(af_backend *backend, af_array in);
AFAPI af_err af_info(void);
AFAPI af_err af_get_device_count(int *count);
AFAPI af_err af_get_device(int *device);
AFAPI af_err af_set_device(int device);
AFAPI af_err af_get_dbl_support(bool *available, int device);
AFAPI af_err af_get_half_support(bool *available, int device);
AFAPI af_err af_sync(int device);
AFAPI af_err af_alloc_host(void **ptr, dim_t bytes);
AFAPI af_err af_free_host(void *ptr);

// Making arrays. Host data are in column-major order.

AFAPI af_err af_create_array(af_array *out, const void *data, unsigned ndims, const dim_t *dims,
                             af_dtype type);
AFAPI af_err af_create_handle(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
// Copies from device memory, which stays the caller's.
AFAPI af_err af_device_array(af_array *out, void *data, unsigned ndims, const dim_t *dims,
                             af_dtype type);
AFAPI af_err af_constant(af_array *out, double value, unsigned ndims, const dim_t *dims,
                         af_dtype type);
AFAPI af_err af_constant_complex(af_array *out, double real, double imag, unsigned ndims,
                                 const dim_t *dims, af_dtype type);
AFAPI af_err af_constant_long(af_array *out, intl value, unsigned ndims, const dim_t *dims);
AFAPI af_err af_constant_ulong(af_array *out, uintl value, unsigned ndims, const dim_t *dims);
AFAPI af_err af_range(af_array *out, unsigned ndims, const dim_t *dims, int seq_dim, af_dtype type);
AFAPI af_err af_iota(af_array *out, unsigned ndims, const dim_t *dims, unsigned tile_ndims,
                     const dim_t *tile_dims, af_dtype type);
AFAPI af_err af_randu(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
AFAPI af_err af_set_seed(uintl seed);
AFAPI af_err af_copy_array(af_array *out, af_array in);
AFAPI af_err af_retain_array(af_array *out, af_array in);
AFAPI af_err af_release_array(af_array in);
AFAPI af_err af_eval(af_array in);

// Reading arrays

AFAPI af_err af_get_data_ptr(void *data, af_array in);
AFAPI af_err af_get_scalar(void *first, af_array in);
AFAPI af_err af_print_array_gen(const char *title, af_array in, int precision);
AFAPI af_err af_get_dims(dim_t *d0, dim_t *d1, dim_t *d2, dim_t *d3, af_array in);
AFAPI af_err af_get_numdims(unsigned *result, af_array in);
AFAPI af_err af_get_elements(dim_t *result, af_array in);
AFAPI af_err af_get_type(af_dtype *result, af_array in);
AFAPI af_err af_get_size_of(size_t *result, af_dtype type);
AFAPI af_err af_is_bool(bool *result, af_array in);
AFAPI af_err af_is_integer(bool *result, af_array in);
AFAPI af_err af_is_sparse(bool *result, af_array in);
AFAPI af_err af_is_vector(bool *result, af_array in);

// Indexing. A single index counts all the elements, in column-major order.

AFAPI af_seq af_make_seq(double begin, double end, double step);
AFAPI af_err af_index(af_array *out, af_array in, unsigned ndims, const af_seq *indices);
AFAPI af_err af_index_gen(af_array *out, af_array in, dim_t ndims, const af_index_t *indices);
AFAPI af_err af_lookup(af_array *out, af_array in, af_array indices, unsigned dim);
AFAPI af_err af_where(af_array *out, af_array in);
// These two change `lhs` if `*out` is `lhs`, and otherwise make a new array.
AFAPI af_err af_assign_seq(af_array *out, af_array lhs, unsigned ndims, const af_seq *indices,
                           af_array rhs);
AFAPI af_err af_assign_gen(af_array *out, af_array lhs, dim_t ndims, const af_index_t *indices,
                           af_array rhs);

// Shapes

AFAPI af_err af_flat(af_array *out, af_array in);
AFAPI af_err af_moddims(af_array *out, af_array in, unsigned ndims, const dim_t *dims);
AFAPI af_err af_reorder(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);
AFAPI af_err af_transpose(af_array *out, af_array in, bool conjugate);
AFAPI af_err af_tile(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);
AFAPI af_err af_shift(af_array *out, af_array in, int x, int y, int z, int w);
AFAPI af_err af_join(af_array *out, int dim, af_array first, af_array second);
AFAPI af_err af_unwrap(af_array *out, af_array in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px,
                       dim_t py, bool is_column);

// Element-wise. The first four always stretch axes of length 1; the others only for `batch`.

AFAPI af_err af_add(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_sub(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_mul(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_div(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_mod(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_eq(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_neq(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_lt(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_le(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_gt(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_ge(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_and(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_or(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitand(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitor(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitxor(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_not(af_array *out, af_array in);
AFAPI af_err af_iszero(af_array *out, af_array in);
AFAPI af_err af_isnan(af_array *out, af_array in);
AFAPI af_err af_abs(af_array *out, af_array in);
AFAPI af_err af_floor(af_array *out, af_array in);
AFAPI af_err af_cast(af_array *out, af_array in, af_dtype type);

// Choosing: `a` where `cond` is true, and `b` elsewhere. The replace functions change `a`.

AFAPI af_err af_select(af_array *out, af_array cond, af_array a, af_array b);
AFAPI af_err af_select_scalar_l(af_array *out, af_array cond, double a, af_array b);
AFAPI af_err af_select_scalar_l_long(af_array *out, af_array cond, intl a, af_array b);
AFAPI af_err af_select_scalar_l_ulong(af_array *out, af_array cond, uintl a, af_array b);
AFAPI af_err af_select_scalar_r(af_array *out, af_array cond, af_array a, double b);
AFAPI af_err af_select_scalar_r_long(af_array *out, af_array cond, af_array a, intl b);
AFAPI af_err af_select_scalar_r_ulong(af_array *out, af_array cond, af_array a, uintl b);
AFAPI af_err af_replace(af_array a, af_array cond, af_array b);
AFAPI af_err af_replace_scalar(af_array a, af_array cond, double b);
AFAPI af_err af_replace_scalar_long(af_array a, af_array cond, intl b);
AFAPI af_err af_replace_scalar_ulong(af_array a, af_array cond, uintl b);

// No array is sparse, so these always fail.

AFAPI af_err af_sparse_get_values(af_array *out, af_array in);
AFAPI af_err af_sparse_get_row_idx(af_array *out, af_array in);
AFAPI af_err af_sparse_get_col_idx(af_array *out, af_array in);
AFAPI af_err af_sparse_get_nnz(dim_t *out, af_array in);
AFAPI af_err af_sparse_get_storage(af_storage *out, af_array in);

#ifdef __cplusplus
}
#endif

#endif
