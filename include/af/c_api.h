// Every C function of ArrayFire's that Belay has. The other headers include this one, and add the
// C++ layer, which is all inline.
//
// Any thread may call any function. One that fails changes no array and no output, and leaves a
// message for af_get_last_error. Work is queued, and element-wise work only once it is needed.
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
AFAPI af_err af_get_backend_count(unsigned *count);
AFAPI af_err af_get_backend_id(af_backend *backend, af_array in);
AFAPI af_err af_info(void);
AFAPI af_err af_init(void);
// The text is to be freed with af_free_host.
AFAPI af_err af_info_string(char **text, bool verbose);
// `name` and `toolkit` have room for 64 chars, and the others for 10.
AFAPI af_err af_device_info(char *name, char *platform, char *toolkit, char *compute);
AFAPI af_err af_get_version(int *major, int *minor, int *patch);
AFAPI const char *af_get_revision(void);
AFAPI af_err af_get_device_id(int *device, af_array in);
AFAPI af_err af_get_device_count(int *count);
AFAPI af_err af_get_device(int *device);
AFAPI af_err af_set_device(int device);
AFAPI af_err af_get_dbl_support(bool *available, int device);
AFAPI af_err af_get_half_support(bool *available, int device);
AFAPI af_err af_sync(int device);

// Memory. Only on the CPU back end may the host use device memory.

AFAPI af_err af_alloc_host(void **ptr, dim_t bytes);
AFAPI af_err af_free_host(void *ptr);
AFAPI af_err af_alloc_pinned(void **ptr, dim_t bytes);
AFAPI af_err af_free_pinned(void *ptr);
AFAPI af_err af_alloc_device(void **ptr, dim_t bytes);
AFAPI af_err af_free_device(void *ptr);
AFAPI af_err af_alloc_device_v2(void **ptr, dim_t bytes);
AFAPI af_err af_free_device_v2(void *ptr);
// The first two figures include spare memory. Any output may be null.
AFAPI af_err af_device_mem_info(size_t *alloc_bytes, size_t *alloc_buffers, size_t *lock_bytes,
                                size_t *lock_buffers);
AFAPI af_err af_print_mem_info(const char *title, int device);
AFAPI af_err af_device_gc(void);
AFAPI af_err af_set_mem_step_size(size_t step);
AFAPI af_err af_get_mem_step_size(size_t *step);

// Arrays as memory. Locked memory stays until it is unlocked, or freed with af_free_device.

// Gives the array dense memory of its own, and locks that.
AFAPI af_err af_get_device_ptr(void **ptr, af_array in);
AFAPI af_err af_lock_array(af_array in);
AFAPI af_err af_unlock_array(af_array in);
AFAPI af_err af_lock_device_ptr(af_array in);
AFAPI af_err af_unlock_device_ptr(af_array in);
AFAPI af_err af_is_locked_array(bool *result, af_array in);
AFAPI af_err af_write_array(af_array in, const void *data, size_t bytes, af_source from);
AFAPI af_err af_get_data_ref_count(int *result, af_array in);
AFAPI af_err af_get_allocated_bytes(size_t *result, af_array in);
AFAPI af_err af_get_strides(dim_t *s0, dim_t *s1, dim_t *s2, dim_t *s3, af_array in);
AFAPI af_err af_get_offset(dim_t *result, af_array in);
AFAPI af_err af_get_raw_ptr(void **ptr, af_array in);
AFAPI af_err af_is_linear(bool *result, af_array in);
AFAPI af_err af_is_owner(bool *result, af_array in);
AFAPI af_err af_create_strided_array(af_array *out, const void *data, dim_t offset, unsigned ndims,
                                     const dim_t *dims, const dim_t *strides, af_dtype type,
                                     af_source from);

// Making arrays. Host data are in column-major order.

AFAPI af_err af_create_array(af_array *out, const void *data, unsigned ndims, const dim_t *dims,
                             af_dtype type);
AFAPI af_err af_create_handle(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
// Uses locked memory as it is, and copies any other, which stays the caller's.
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
AFAPI af_err af_identity(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
AFAPI af_err af_copy_array(af_array *out, af_array in);
AFAPI af_err af_retain_array(af_array *out, af_array in);
AFAPI af_err af_release_array(af_array in);
AFAPI af_err af_eval(af_array in);
// The arrays have one type and equal dims. They share the work that they have in common.
AFAPI af_err af_eval_multiple(int count, af_array *arrays);

// Random numbers. Each thread has a default engine for each back end.

AFAPI af_err af_randu(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
AFAPI af_err af_randn(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type);
AFAPI af_err af_set_seed(uintl seed);
AFAPI af_err af_get_seed(uintl *seed);
AFAPI af_err af_random_uniform(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type,
                               af_random_engine handle);
AFAPI af_err af_random_normal(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type,
                              af_random_engine handle);
AFAPI af_err af_create_random_engine(af_random_engine *out, af_random_engine_type type, uintl seed);
AFAPI af_err af_retain_random_engine(af_random_engine *out, af_random_engine handle);
AFAPI af_err af_release_random_engine(af_random_engine handle);
AFAPI af_err af_random_engine_set_type(af_random_engine *handle, af_random_engine_type type);
AFAPI af_err af_random_engine_get_type(af_random_engine_type *type, af_random_engine handle);
AFAPI af_err af_random_engine_set_seed(af_random_engine *handle, uintl seed);
AFAPI af_err af_random_engine_get_seed(uintl *seed, af_random_engine handle);
AFAPI af_err af_set_default_random_engine_type(af_random_engine_type type);
// The handle stays the thread's.
AFAPI af_err af_get_default_random_engine(af_random_engine *out);

// Reading arrays

AFAPI af_err af_get_data_ptr(void *data, af_array in);
AFAPI af_err af_get_scalar(void *first, af_array in);
AFAPI af_err af_print_array_gen(const char *title, af_array in, int precision);
AFAPI af_err af_print_array(af_array in);
// The text is to be freed with af_free_host.
AFAPI af_err af_array_to_string(char **text, const char *title, af_array in, int precision,
                                bool by_rows);
AFAPI af_err af_get_dims(dim_t *d0, dim_t *d1, dim_t *d2, dim_t *d3, af_array in);
AFAPI af_err af_get_numdims(unsigned *result, af_array in);
AFAPI af_err af_get_elements(dim_t *result, af_array in);
AFAPI af_err af_get_type(af_dtype *result, af_array in);
AFAPI af_err af_get_size_of(size_t *result, af_dtype type);
AFAPI af_err af_is_bool(bool *result, af_array in);
AFAPI af_err af_is_integer(bool *result, af_array in);
AFAPI af_err af_is_sparse(bool *result, af_array in);
AFAPI af_err af_is_vector(bool *result, af_array in);
AFAPI af_err af_is_empty(bool *result, af_array in);
AFAPI af_err af_is_scalar(bool *result, af_array in);
AFAPI af_err af_is_row(bool *result, af_array in);
AFAPI af_err af_is_column(bool *result, af_array in);
AFAPI af_err af_is_complex(bool *result, af_array in);
AFAPI af_err af_is_real(bool *result, af_array in);
AFAPI af_err af_is_double(bool *result, af_array in);
AFAPI af_err af_is_single(bool *result, af_array in);
AFAPI af_err af_is_half(bool *result, af_array in);
AFAPI af_err af_is_floating(bool *result, af_array in);
AFAPI af_err af_is_realfloating(bool *result, af_array in);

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
// Four indices, which start as spans.
AFAPI af_err af_create_indexers(af_index_t **indices);
AFAPI af_err af_release_indexers(af_index_t *indices);
AFAPI af_err af_set_array_indexer(af_index_t *indices, af_array places, dim_t dim);
AFAPI af_err af_set_seq_indexer(af_index_t *indices, const af_seq *sequence, dim_t dim,
                                bool is_batch);
AFAPI af_err af_set_seq_param_indexer(af_index_t *indices, double begin, double end, double step,
                                      dim_t dim, bool is_batch);

// Shapes

AFAPI af_err af_flat(af_array *out, af_array in);
AFAPI af_err af_moddims(af_array *out, af_array in, unsigned ndims, const dim_t *dims);
AFAPI af_err af_reorder(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);
AFAPI af_err af_transpose(af_array *out, af_array in, bool conjugate);
AFAPI af_err af_tile(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w);
AFAPI af_err af_shift(af_array *out, af_array in, int x, int y, int z, int w);
AFAPI af_err af_flip(af_array *out, af_array in, unsigned dim);
AFAPI af_err af_pad(af_array *out, af_array in, unsigned begin_ndims, const dim_t *begin_dims,
                    unsigned end_ndims, const dim_t *end_dims, af_border_type kind);
AFAPI af_err af_diag_create(af_array *out, af_array in, int above);
AFAPI af_err af_diag_extract(af_array *out, af_array in, int above);
AFAPI af_err af_lower(af_array *out, af_array in, bool is_unit_diag);
AFAPI af_err af_upper(af_array *out, af_array in, bool is_unit_diag);
AFAPI af_err af_join_many(af_array *out, int dim, unsigned count, const af_array *pieces);
AFAPI af_err af_join(af_array *out, int dim, af_array first, af_array second);
AFAPI af_err af_unwrap(af_array *out, af_array in, dim_t wx, dim_t wy, dim_t sx, dim_t sy, dim_t px,
                       dim_t py, bool is_column);

// Element-wise. The first six always stretch axes of length 1; the others only for `batch`.

AFAPI af_err af_add(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_sub(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_mul(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_div(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_minof(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_maxof(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_rem(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_pow(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_root(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_atan2(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_hypot(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_cplx2(af_array *out, af_array lhs, af_array rhs, bool batch);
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
AFAPI af_err af_bitshiftl(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_bitshiftr(af_array *out, af_array lhs, af_array rhs, bool batch);
AFAPI af_err af_clamp(af_array *out, af_array in, af_array lo, af_array hi, bool batch);
AFAPI af_err af_not(af_array *out, af_array in);
AFAPI af_err af_iszero(af_array *out, af_array in);
AFAPI af_err af_isnan(af_array *out, af_array in);
AFAPI af_err af_abs(af_array *out, af_array in);
AFAPI af_err af_floor(af_array *out, af_array in);
AFAPI af_err af_ceil(af_array *out, af_array in);
AFAPI af_err af_round(af_array *out, af_array in);
AFAPI af_err af_trunc(af_array *out, af_array in);
AFAPI af_err af_sign(af_array *out, af_array in);
AFAPI af_err af_bitnot(af_array *out, af_array in);
AFAPI af_err af_isinf(af_array *out, af_array in);
AFAPI af_err af_arg(af_array *out, af_array in);
AFAPI af_err af_real(af_array *out, af_array in);
AFAPI af_err af_imag(af_array *out, af_array in);
AFAPI af_err af_conjg(af_array *out, af_array in);
AFAPI af_err af_cplx(af_array *out, af_array in);
AFAPI af_err af_pow2(af_array *out, af_array in);
AFAPI af_err af_exp(af_array *out, af_array in);
AFAPI af_err af_expm1(af_array *out, af_array in);
AFAPI af_err af_sigmoid(af_array *out, af_array in);
AFAPI af_err af_erf(af_array *out, af_array in);
AFAPI af_err af_erfc(af_array *out, af_array in);
AFAPI af_err af_log(af_array *out, af_array in);
AFAPI af_err af_log1p(af_array *out, af_array in);
AFAPI af_err af_log2(af_array *out, af_array in);
AFAPI af_err af_log10(af_array *out, af_array in);
AFAPI af_err af_sqrt(af_array *out, af_array in);
AFAPI af_err af_rsqrt(af_array *out, af_array in);
AFAPI af_err af_cbrt(af_array *out, af_array in);
AFAPI af_err af_tgamma(af_array *out, af_array in);
AFAPI af_err af_lgamma(af_array *out, af_array in);
AFAPI af_err af_factorial(af_array *out, af_array in);
AFAPI af_err af_sin(af_array *out, af_array in);
AFAPI af_err af_cos(af_array *out, af_array in);
AFAPI af_err af_tan(af_array *out, af_array in);
AFAPI af_err af_asin(af_array *out, af_array in);
AFAPI af_err af_acos(af_array *out, af_array in);
AFAPI af_err af_atan(af_array *out, af_array in);
AFAPI af_err af_sinh(af_array *out, af_array in);
AFAPI af_err af_cosh(af_array *out, af_array in);
AFAPI af_err af_tanh(af_array *out, af_array in);
AFAPI af_err af_asinh(af_array *out, af_array in);
AFAPI af_err af_acosh(af_array *out, af_array in);
AFAPI af_err af_atanh(af_array *out, af_array in);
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
