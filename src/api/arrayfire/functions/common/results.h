// How the arguments of a function reach its formula, and how the results reach the program.
#ifndef BELAY_API_ARRAYFIRE_FUNCTIONS_COMMON_RESULTS_H
#define BELAY_API_ARRAYFIRE_FUNCTIONS_COMMON_RESULTS_H

#include "api/arrayfire/functions/common/formula.h"

// Sets of element types: bit n stands for the bl_dtype n. Each function takes those that
// ArrayFire's does.
enum {
  BL_AF_B8 = 1 << BL_BOOL,
  BL_AF_HALF = 1 << BL_F16,
  BL_AF_WORDS = 1 << BL_I32 | 1 << BL_U32,
  BL_AF_LONGS = 1 << BL_I64 | 1 << BL_U64,
  BL_AF_SHORTS = 1 << BL_I8 | 1 << BL_U8 | 1 << BL_I16 | 1 << BL_U16,
  BL_AF_FLOATS = 1 << BL_F32 | 1 << BL_F64,
  BL_AF_COMPLEX = 1 << BL_C64 | 1 << BL_C128,
  BL_AF_FLOATING = BL_AF_FLOATS | BL_AF_COMPLEX,
  BL_AF_PIXELS = BL_AF_B8 | BL_AF_SHORTS | BL_AF_WORDS | BL_AF_FLOATS,
  BL_AF_REAL = BL_AF_PIXELS | BL_AF_LONGS,
  BL_AF_NOT_HALF = BL_AF_REAL | BL_AF_COMPLEX,
  BL_AF_ANY = BL_AF_NOT_HALF | BL_AF_HALF,
};

// Refuses with `code` unless `x` has one of `types`.
af_err bl_af_check_type(bl_af_call *call, af_err code, const bl_tensor *x, unsigned types);

// These refuse with `code` unless the two agree.
af_err bl_af_check_same_type(bl_af_call *call, af_err code, const bl_tensor *a, const bl_tensor *b);
af_err bl_af_check_same_dims(bl_af_call *call, af_err code, const bl_tensor *a, const bl_tensor *b);

// Refuses with `code` unless numdims lies between these, inclusive.
af_err bl_af_check_numdims(bl_af_call *call, af_err code, const bl_tensor *x, int least, int most);

// The tensor of an array that has one of `types`, in memory.
af_err bl_af_read(bl_af_call *call, af_array handle, const char *name, unsigned types,
                  bl_tensor *out_tensor);

// Declares the tensor `x` for the parameter `handle`.
#define READ(x, handle, types) \
  bl_tensor x;                 \
  TRY(bl_af_read(call, handle, #handle, types, &(x)))

// A tensor with a copy of dense host data. The call must have no other tensors yet.
af_err bl_af_from_host(bl_af_call *call, const void *data, bl_dtype dtype, bl_tensor shape,
                       bl_tensor *out_tensor);

// A value that outlives the plan that made it, until the end of the scope of KEPT.
typedef struct {
  bl_af_storage *storage;
  bl_tensor view;
} bl_af_kept;

void bl_af_drop(bl_af_kept *kept);
#define KEPT(name) __attribute__((cleanup(bl_af_drop))) bl_af_kept name = {0}

// In this and the functions below, a result that is to be b8 keeps its numbers, as chars.
af_err bl_af_keep(bl_af_call *call, bl_tensor x, bl_dtype dtype, bl_af_kept *kept);

// The tensor of a kept value, in a later plan.
af_err bl_af_recall(bl_af_call *call, const bl_af_kept *kept, bl_tensor *out_tensor);

// The rest launch the plan.

// Makes a new handle for `x`, converted to `dtype`.
af_err bl_af_deliver(bl_af_call *call, bl_tensor x, bl_dtype dtype, af_array *out);

// The same for an empty array.
af_err bl_af_deliver_empty(bl_af_call *call, bl_dtype dtype, af_array *out);

// The same for up to three results: all of them, or none.
typedef struct {
  bl_tensor x;
  bl_dtype dtype;
  af_array *out;
} bl_af_delivery;
af_err bl_af_deliver_all(bl_af_call *call, int count, const bl_af_delivery results[]);
#define DELIVER_ALL(...)                                                                  \
  bl_af_deliver_all(call, sizeof(bl_af_delivery[]){__VA_ARGS__} / sizeof(bl_af_delivery), \
                    (const bl_af_delivery[]){__VA_ARGS__})

// Makes `x` the value of an array, which must already have its dims and `dtype`.
af_err bl_af_deliver_into(bl_af_call *call, bl_tensor x, bl_dtype dtype, af_array handle);

// For the functions that write to `*out` unless that is null.
af_err bl_af_deliver_reusing(bl_af_call *call, bl_tensor x, bl_dtype dtype, af_array *out);

// These two wait for `x`. The first copies it to dense host memory. The second takes one element,
// and `imag` may be null.
af_err bl_af_to_host(bl_af_call *call, bl_tensor x, bl_dtype dtype, void *data);
af_err bl_af_deliver_number(bl_af_call *call, bl_tensor x, double *real, double *imag);

#endif
