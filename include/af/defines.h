// The types and numbers of ArrayFire's C interface.
#ifndef AF_DEFINES_H
#define AF_DEFINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include "af/options.h"
#include "af/version.h"

#define AFAPI __attribute__((visibility("default")))
#define AF_MAX_DIMS 4

typedef long long dim_t;
typedef long long intl;
typedef unsigned long long uintl;

// Each handle that a function gives out needs one af_release_array.
typedef void *af_array;

typedef enum {
  AF_SUCCESS = 0,
  AF_ERR_NO_MEM = 101,
  AF_ERR_DRIVER = 102,
  AF_ERR_RUNTIME = 103,
  AF_ERR_INVALID_ARRAY = 201,
  AF_ERR_ARG = 202,
  AF_ERR_SIZE = 203,
  AF_ERR_TYPE = 204,
  AF_ERR_DIFF_TYPE = 205,
  AF_ERR_BATCH = 207,
  AF_ERR_DEVICE = 208,
  AF_ERR_NOT_SUPPORTED = 301,
  AF_ERR_NOT_CONFIGURED = 302,
  AF_ERR_NONFREE = 303,
  AF_ERR_NO_DBL = 401,
  AF_ERR_NO_GFX = 402,
  AF_ERR_NO_HALF = 403,
  AF_ERR_LOAD_LIB = 501,
  AF_ERR_LOAD_SYM = 502,
  AF_ERR_ARR_BKND_MISMATCH = 503,
  AF_ERR_INTERNAL = 998,
  AF_ERR_UNKNOWN = 999
} af_err;

// The number in a complex type's name is the width of one part.
typedef enum { f32, c32, f64, c64, b8, s32, u32, u8, s64, u64, s16, u16, f16, s8 } af_dtype;

typedef enum { afDevice, afHost } af_source;

typedef enum {
  AF_BACKEND_DEFAULT = 0,
  AF_BACKEND_CPU = 1,
  AF_BACKEND_CUDA = 2,
  AF_BACKEND_OPENCL = 4,
  AF_BACKEND_ONEAPI = 8
} af_backend;

typedef enum { AF_STORAGE_DENSE, AF_STORAGE_CSR, AF_STORAGE_CSC, AF_STORAGE_COO } af_storage;

typedef void *af_random_engine;

typedef enum {
  AF_RANDOM_ENGINE_PHILOX_4X32_10 = 100,
  AF_RANDOM_ENGINE_THREEFRY_2X32_16 = 200,
  AF_RANDOM_ENGINE_MERSENNE_GP11213 = 300,
  AF_RANDOM_ENGINE_PHILOX = AF_RANDOM_ENGINE_PHILOX_4X32_10,
  AF_RANDOM_ENGINE_THREEFRY = AF_RANDOM_ENGINE_THREEFRY_2X32_16,
  AF_RANDOM_ENGINE_MERSENNE = AF_RANDOM_ENGINE_MERSENNE_GP11213,
  AF_RANDOM_ENGINE_DEFAULT = AF_RANDOM_ENGINE_PHILOX
} af_random_engine_type;

// From `begin` to `end` inclusive. As an index, a negative bound counts from the end of the axis.
typedef struct af_seq {
  double begin, end, step;
} af_seq;

// The whole of an axis.
static const af_seq af_span = {1, 1, 0};

typedef struct af_index_t {
  union {
    af_array arr;
    af_seq seq;
  } idx;
  bool isSeq;
  bool isBatch;  // the axis of a gfor loop, along which an assigned value may repeat
} af_index_t;

#ifdef __cplusplus
namespace af {
using dtype = af_dtype;
using randomEngineType = af_random_engine_type;
using source = af_source;
using Backend = af_backend;
using storage = af_storage;
}  // namespace af
#endif

#endif
