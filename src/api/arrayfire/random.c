// Random numbers, and the engines that say which come next.
#include <pthread.h>
#include <stdlib.h>

#include "api/arrayfire/array.h"
#include "base/handle.h"
#include "ops/common/terms.h"
#include "ops/random/distribution.h"
#include "ops/random/helpers/generator.h"

// As in ArrayFire, a copy of an engine shares this with it, and has its own type.
typedef struct {
  uint64_t seed;
  int64_t used;
  int users;
} position;

typedef struct {
  bl_object object;
  af_random_engine_type type;
  position *at;
} engine;

static void destroy_engine(bl_object *object) {
  position *at = ((engine *)object)->at;
  if (--at->users == 0) free(at);
  free(object);
}

static af_err check_type(bl_af_call *call, af_random_engine_type type) {
  REQUIRE(AF_ERR_ARG,
          type == AF_RANDOM_ENGINE_PHILOX || type == AF_RANDOM_ENGINE_THREEFRY ||
              type == AF_RANDOM_ENGINE_MERSENNE,
          "type is %d; it must be an af_random_engine_type", (int)type);
  return AF_SUCCESS;
}

// Without a `shared` position, it gets one of its own at `seed`.
static af_err create(bl_af_call *call, af_random_engine_type type, position *shared, uint64_t seed,
                     af_random_engine *out) {
  REQUIRE_POINTER(out);
  TRY(check_type(call, type));
  engine *made = malloc(sizeof *made);
  position *at = !made ? NULL : shared ? shared : malloc(sizeof *at);
  if (!at) free(made);
  REQUIRE(AF_ERR_NO_MEM, at, "no host memory for a random engine");
  if (!shared) *at = (position){.seed = seed};
  at->users++;
  *made = (engine){.type = type, .at = at};
  bl_object_init(&made->object, destroy_engine);
  const bl_status status = bl_handle_create(BL_HANDLE_ARRAYFIRE_ENGINE, &made->object, out);
  if (status != BL_OK) destroy_engine(&made->object);
  return bl_af_result(call, status);
}

static af_err find(bl_af_call *call, af_random_engine handle, engine **out_engine) {
  *out_engine = (engine *)bl_handle_peek(BL_HANDLE_ARRAYFIRE_ENGINE, handle);
  REQUIRE(AF_ERR_ARG, *out_engine, "engine (%p) is not a random engine, or has been released",
          handle);
  return AF_SUCCESS;
}

// As in ArrayFire, each thread has an engine for each back end.
static _Thread_local af_random_engine defaults[BL_BACKEND_COUNT];
static pthread_key_t thread_end;

static void release_defaults(void *handles) {
  BEGIN();
  for (int i = 0; i < BL_BACKEND_COUNT; i++) {
    bl_object_release(
        bl_handle_remove(BL_HANDLE_ARRAYFIRE_ENGINE, ((af_random_engine *)handles)[i]));
  }
}

__attribute__((constructor)) static void watch_threads(void) {
  pthread_key_create(&thread_end, release_defaults);
}

// A program that releases it gets a new one.
static af_err default_handle(bl_af_call *call, af_random_engine *out) {
  bl_backend backend = BL_BACKEND_CPU;
  TRY(bl_af_current_backend(call, &backend));
  if (!bl_handle_peek(BL_HANDLE_ARRAYFIRE_ENGINE, defaults[backend])) {
    TRY(create(call, AF_RANDOM_ENGINE_DEFAULT, NULL, 0, &defaults[backend]));
    pthread_setspecific(thread_end, defaults);
  }
  *out = defaults[backend];
  return AF_SUCCESS;
}

// `handle` is NULL for the default engine.
static af_err choose(bl_af_call *call, const af_random_engine *handle, engine **out_engine) {
  af_random_engine chosen = handle ? *handle : NULL;
  if (!handle) TRY(default_handle(call, &chosen));
  return find(call, chosen, out_engine);
}

// Each part of a complex number has variance 1.
static af_err draw_normal(bl_af_call *call, uint64_t key, const bl_tensor *out) {
  REQUIRE(AF_ERR_TYPE, bl_dtype_category(out->dtype) >= BL_CATEGORY_FLOAT,
          "type is %s; it must be a floating-point or complex type", bl_af_type_name(out->dtype));
  bl_tensor reals = bl_part(out, 0);
  reals.dims[0] = bl_tensor_count(out) * (1 + bl_dtype_is_complex(out->dtype));
  reals.strides[0] = reals.rank = 1;
  return bl_af_result(call, bl_op_normal(call->plan, BL_REAL(0), BL_REAL(1), key, &reals));
}

static af_err draw(bl_af_call *call, bool is_normal, af_array *out, unsigned ndims,
                   const dim_t *dims, af_dtype type, const af_random_engine *handle) {
  engine *source = NULL;
  bl_tensor layout, result;
  TRY(choose(call, handle, &source));
  TRY(bl_af_read_layout(call, ndims, dims, type, &layout));
  REQUIRE(AF_ERR_SIZE, ndims == 0 || bl_tensor_count(&layout) > 0,
          "dims is %s; each must be positive", DIMS(&layout));
  TRY(bl_af_output(call, layout.dtype, &layout, &result));
  position *at = source->at;
  const uint64_t seed =
      source->type == AF_RANDOM_ENGINE_DEFAULT ? at->seed : bl_random_key(at->seed, source->type);
  // Normal numbers come from a stream of their own, which the position names.
  if (is_normal)
    TRY(draw_normal(call, bl_random_key(bl_random_key(seed, 0) + at->used, 0), &result));
  const int64_t taken = is_normal ? 1 : bl_random_uniform(call->plan, seed, at->used, &result);
  TRY(bl_af_give(call, &result, out));
  at->used += taken;
  return AF_SUCCESS;
}

#define DISTRIBUTION(name, default_name, is_normal)                                      \
  af_err name(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type,           \
              af_random_engine handle) {                                                 \
    BEGIN();                                                                             \
    return draw(call, is_normal, out, ndims, dims, type, &handle);                       \
  }                                                                                      \
  af_err default_name(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type) { \
    BEGIN();                                                                             \
    return draw(call, is_normal, out, ndims, dims, type, NULL);                          \
  }

DISTRIBUTION(af_random_uniform, af_randu, false)
DISTRIBUTION(af_random_normal, af_randn, true)

static af_err set_seed(bl_af_call *call, const af_random_engine *handle, uintl seed) {
  engine *chosen = NULL;
  TRY(choose(call, handle, &chosen));
  chosen->at->seed = seed;
  chosen->at->used = 0;
  return AF_SUCCESS;
}

static af_err get_seed(bl_af_call *call, const af_random_engine *handle, uintl *seed) {
  REQUIRE_POINTER(seed);
  engine *chosen = NULL;
  TRY(choose(call, handle, &chosen));
  *seed = chosen->at->seed;
  return AF_SUCCESS;
}

static af_err set_type(bl_af_call *call, const af_random_engine *handle,
                       af_random_engine_type type) {
  engine *chosen = NULL;
  TRY(check_type(call, type));
  TRY(choose(call, handle, &chosen));
  chosen->type = type;
  return AF_SUCCESS;
}

af_err af_set_seed(uintl seed) {
  BEGIN();
  return set_seed(call, NULL, seed);
}

af_err af_get_seed(uintl *seed) {
  BEGIN();
  return get_seed(call, NULL, seed);
}

af_err af_set_default_random_engine_type(af_random_engine_type type) {
  BEGIN();
  return set_type(call, NULL, type);
}

af_err af_random_engine_set_seed(af_random_engine *handle, uintl seed) {
  BEGIN();
  REQUIRE_POINTER(handle);
  return set_seed(call, handle, seed);
}

af_err af_random_engine_get_seed(uintl *seed, af_random_engine handle) {
  BEGIN();
  return get_seed(call, &handle, seed);
}

af_err af_random_engine_set_type(af_random_engine *handle, af_random_engine_type type) {
  BEGIN();
  REQUIRE_POINTER(handle);
  return set_type(call, handle, type);
}

af_err af_random_engine_get_type(af_random_engine_type *type, af_random_engine handle) {
  BEGIN();
  REQUIRE_POINTER(type);
  engine *found = NULL;
  TRY(find(call, handle, &found));
  *type = found->type;
  return AF_SUCCESS;
}

af_err af_get_default_random_engine(af_random_engine *out) {
  BEGIN();
  REQUIRE_POINTER(out);
  return default_handle(call, out);
}

af_err af_create_random_engine(af_random_engine *out, af_random_engine_type type, uintl seed) {
  BEGIN();
  return create(call, type, NULL, seed, out);
}

af_err af_retain_random_engine(af_random_engine *out, af_random_engine handle) {
  BEGIN();
  engine *found = NULL;
  TRY(find(call, handle, &found));
  return create(call, found->type, found->at, 0, out);
}

af_err af_release_random_engine(af_random_engine handle) {
  BEGIN();
  engine *found = NULL;
  if (handle) TRY(find(call, handle, &found));
  bl_object_release(bl_handle_remove(BL_HANDLE_ARRAYFIRE_ENGINE, handle));
  return AF_SUCCESS;
}
