#include "api/arrayfire/functions/signal/interpolate.h"

#include <math.h>

#include "af/signal.h"

enum { MOST_TAPS = 4 };

// Each tap's weight is a polynomial in the fraction of the place, from its highest power down.
typedef struct {
  int taps;
  double weights[MOST_TAPS][MOST_TAPS];
} kernel;

static const kernel COPY = {1, {{1}}};
static const kernel LINEAR = {2, {{-1, 1}, {1, 0}}};
static const kernel CUBIC = {4, {{-1, 2, -1, 0}, {1, -2, 0, 1}, {-1, 1, 1, 0}, {1, -1, 0, 0}}};
static const kernel CATMULL_ROM = {
    4, {{-0.5, 1, -0.5, 0}, {1.5, -2.5, 0, 1}, {-1.5, 2, 0.5, 0}, {0.5, -0.5, 0, 0}}};

static const struct {
  const kernel *kernel;
  bl_af_methods family;
  bool eases;  // the fraction follows half a cosine
} METHODS[] = {
    [AF_INTERP_NEAREST] = {&COPY, BL_AF_ALL_METHODS, false},
    [AF_INTERP_LOWER] = {&COPY, BL_AF_ALL_METHODS, false},
    [AF_INTERP_LINEAR] = {&LINEAR, BL_AF_LINE_METHODS, false},
    [AF_INTERP_BILINEAR] = {&LINEAR, BL_AF_IMAGE_METHODS, false},
    [AF_INTERP_LINEAR_COSINE] = {&LINEAR, BL_AF_LINE_METHODS, true},
    [AF_INTERP_BILINEAR_COSINE] = {&LINEAR, BL_AF_IMAGE_METHODS, true},
    [AF_INTERP_CUBIC] = {&CUBIC, BL_AF_LINE_METHODS, false},
    [AF_INTERP_BICUBIC] = {&CUBIC, BL_AF_IMAGE_METHODS, false},
    [AF_INTERP_CUBIC_SPLINE] = {&CATMULL_ROM, BL_AF_LINE_METHODS, false},
    [AF_INTERP_BICUBIC_SPLINE] = {&CATMULL_ROM, BL_AF_IMAGE_METHODS, false},
};

af_err bl_af_check_method(bl_af_call *call, af_interp_type method, bl_af_methods allowed) {
  static const char *const OTHERS[] = {
      [BL_AF_LINE_METHODS] = "one of the LINEAR and CUBIC methods",
      [BL_AF_IMAGE_METHODS] = "one of the BILINEAR and BICUBIC methods",
      [BL_AF_ALL_METHODS] = "another af_interp_type"};
  REQUIRE(AF_ERR_ARG, (unsigned)method < BL_COUNT(METHODS) && METHODS[method].family & allowed,
          "method is %d; it must be AF_INTERP_NEAREST, AF_INTERP_LOWER or %s", (int)method,
          OTHERS[allowed]);
  return AF_SUCCESS;
}

bl_tensor bl_af_base_places(bl_af_call *call, bl_tensor places, af_interp_type method) {
  const bl_tensor lower = OP(FLOOR, places);
  if (method != AF_INTERP_NEAREST) return lower;
  return OP(ADD, lower, OP(GE, OP(SUB, places, lower), NUMBER(0.5)));
}

// The taps along one dimension of a tensor. Offsets count elements from its first.
typedef struct {
  bl_tensor offsets[MOST_TAPS], weights[MOST_TAPS];
} taps;

static taps taps_at(bl_af_call *call, const bl_tensor *x, const bl_af_coordinate *at,
                    af_interp_type method) {
  const kernel *k = METHODS[method].kernel;
  const int axis = BL_AF_AXIS(at->dim);
  const bl_tensor base = bl_af_base_places(call, at->places, method);
  const bl_tensor whole = AS(BL_I64, OP(CLAMP, base, NUMBER(-MOST_TAPS), NUMBER(x->dims[axis])));
  taps found;
  for (int tap = 0; tap < k->taps; tap++) {
    const bl_tensor place = OP(ADD, whole, bl_integer(tap - (k->taps - 1) / 2));
    found.offsets[tap] = OP(MUL, OP(CLAMP, place, bl_integer(0), bl_integer(x->dims[axis] - 1)),
                            bl_integer(x->strides[axis]));
  }
  if (k->taps == 1) return found;
  bl_tensor fraction = OP(SUB, at->places, base);
  if (METHODS[method].eases) {
    fraction = OP(SUB, NUMBER(0.5), OP(COS, OP(MUL, fraction, NUMBER(M_PI))), NUMBER(0.5));
  }
  for (int tap = 0; tap < k->taps; tap++) {
    bl_tensor weight = NUMBER(k->weights[tap][0]);
    for (int i = 1; i < k->taps; i++) {
      weight = OP(ADD, OP(MUL, fraction, weight), NUMBER(k->weights[tap][i]));
    }
    found.weights[tap] = weight;
  }
  return found;
}

// The elements of the dense `x` that lie at `offsets` within its dimensions `axes`.
static bl_tensor fetch(bl_af_call *call, bl_tensor x, bl_axes axes, bl_tensor offsets) {
  bl_indexed_axis indexed = {.length = 1, .stride = 1, .trusted = true};
  for (int axis = 0; axis < AF_MAX_DIMS; axis++) {
    if (axes >> axis & 1) indexed.length += (x.dims[axis] - 1) * x.strides[axis];
  }
  bl_tensor first = bl_collapse(&x, axes), shape;
  bl_af_common_shape(&first, &offsets, &shape);
  const bl_tensor out = bl_plan_temporary(call->plan, x.dtype, &shape);
  bl_gather(call->plan, indexed, &out, &first, &offsets);
  return out;
}

static bl_tensor add_tap(bl_af_call *call, bl_tensor sum, const taps *along, int tap,
                         bl_tensor values) {
  const bl_tensor term = OP(MUL, values, along->weights[tap]);
  return tap == 0 ? term : OP(ADD, sum, term);
}

bl_tensor bl_af_interpolate(bl_af_call *call, bl_tensor x, int count, const bl_af_coordinate at[],
                            af_interp_type method) {
  const int length = METHODS[method].kernel->taps;
  x = bl_af_numbers(&x);
  if (!bl_tensor_is_dense(&x)) x = bl_af_filled(call, x.dtype, x, x);
  bl_tensor_make_dense(&x);
  const bl_axes axes = BL_AF_AXES(at[0].dim) | BL_AF_AXES(at[count - 1].dim);
  const taps down = taps_at(call, &x, &at[0], method);
  const taps across = count == 2 ? taps_at(call, &x, &at[1], method) : down;
  bl_tensor result = x, column = x;
  for (int j = 0; j < (count == 2 ? length : 1); j++) {
    for (int i = 0; i < length; i++) {
      const bl_tensor offsets =
          count == 2 ? OP(ADD, down.offsets[i], across.offsets[j]) : down.offsets[i];
      const bl_tensor values = fetch(call, x, axes, offsets);
      if (length == 1) return values;
      column = add_tap(call, column, &down, i, values);
    }
    result = count == 2 ? add_tap(call, result, &across, j, column) : column;
  }
  return result;
}

// Element i of dimension `dim` lies at start + i step.
typedef struct {
  af_array positions;
  int dim;
  double start, step;
} grid;

static af_err read_grid(bl_af_call *call, const bl_tensor *x, const grid *given, const char *name,
                        bl_af_coordinate *out) {
  const int dim = given->dim;
  REQUIRE_DIM(dim);
  REQUIRE(AF_ERR_ARG, given->step != 0, "the step for %s is 0; it must not be", name);
  bl_tensor places;
  TRY(bl_af_read(call, given->positions, name, BL_AF_ANY, &places));
  TRY(bl_af_check_type(call, AF_ERR_ARG, &places, 1U << bl_af_real_type(x->dtype)));
  *out =
      (bl_af_coordinate){dim, OP(DIV, OP(SUB, places, NUMBER(given->start)), NUMBER(given->step))};
  out->places.name = name;
  return AF_SUCCESS;
}

static af_err approximate(bl_af_call *call, af_array *out, bool reuses, af_array in, int count,
                          const grid grids[], af_interp_type method, float off_grid) {
  REQUIRE_POINTER(out);
  READ(x, in, BL_AF_ANY);
  TRY(bl_af_check_type(call, AF_ERR_ARG, &x, BL_AF_FLOATING));
  bl_af_coordinate at[2];
  TRY(read_grid(call, &x, &grids[0], count == 1 ? "pos" : "pos0", &at[0]));
  if (count == 2) {
    TRY(read_grid(call, &x, &grids[1], "pos1", &at[1]));
    TRY(bl_af_check_same_dims(call, AF_ERR_SIZE, &at[0].places, &at[1].places));
    REQUIRE(AF_ERR_ARG, at[0].dim != at[1].dim, "both dimensions are %d; they must differ",
            at[0].dim);
  }
  const bl_axes axes = BL_AF_AXES(at[0].dim) | BL_AF_AXES(at[count - 1].dim);
  const bl_tensor batch = bl_collapse(&x, axes), given = bl_collapse(&at[0].places, axes);
  REQUIRE(AF_ERR_SIZE, bl_tensor_count(&given) <= 1 || bl_tensor_same_shape(&batch, &given),
          "in has dims %s and the positions have dims %s; their other dimensions must be those of "
          "in, or all be 1",
          DIMS(&x), DIMS(&at[0].places));
  TRY(bl_af_check_method(call, method, count == 1 ? BL_AF_LINE_METHODS : BL_AF_ALL_METHODS));
  if (bl_tensor_count(&x) == 0 || bl_tensor_count(&at[0].places) == 0) {
    return reuses && *out ? AF_SUCCESS : bl_af_deliver_empty(call, x.dtype, out);
  }
  bl_tensor result = bl_af_interpolate(call, x, count, at, method);
  for (int i = 0; i < count; i++) {
    const bl_tensor places = at[i].places, last = NUMBER(bl_af_dim(&x, at[i].dim) - 1);
    result =
        CHOOSE(OP(AND, OP(GE, places, NUMBER(0)), OP(LE, places, last)), result, NUMBER(off_grid));
  }
  return (reuses ? bl_af_deliver_reusing : bl_af_deliver)(call, result, x.dtype, out);
}

#define UNPACK(...) __VA_ARGS__

#define APPROXIMATION(name, reuses, parameters, ...)                                     \
  af_err name(af_array *out, af_array in, UNPACK parameters, af_interp_type method,      \
              float off_grid) {                                                          \
    BEGIN();                                                                             \
    const grid grids[] = {__VA_ARGS__};                                                  \
    return approximate(call, out, reuses, in, BL_COUNT(grids), grids, method, off_grid); \
  }

#define APPROXIMATIONS(name, ...)         \
  APPROXIMATION(name, false, __VA_ARGS__) \
  APPROXIMATION(name##_v2, true, __VA_ARGS__)

APPROXIMATIONS(af_approx1, (af_array pos), {pos, 0, 0, 1})
APPROXIMATIONS(af_approx2, (af_array pos0, af_array pos1), {pos0, 0, 0, 1}, {pos1, 1, 0, 1})
APPROXIMATIONS(af_approx1_uniform, (af_array pos, int dim, double start, double step),
               {pos, dim, start, step})
APPROXIMATIONS(af_approx2_uniform,
               (af_array pos0, int dim0, double start0, double step0, af_array pos1, int dim1,
                double start1, double step1),
               {pos0, dim0, start0, step0}, {pos1, dim1, start1, step1})
