// The arguments of operators, and the checks that they share.
//
// An operator checks its arguments and adds primitives to a plan; it never loops over data.
// Tensors arrive with an acceptable type and rank. An optional argument that is absent is NULL.
// A failed check returns BL_INVALID_ARGUMENT, and says which argument was what and what is allowed.
#ifndef BELAY_OPS_COMMON_ARGUMENTS_H
#define BELAY_OPS_COMMON_ARGUMENTS_H

#include <inttypes.h>

#include "engine/plan/primitives.h"

typedef struct {
  const char *name;
  int64_t count;
  const int64_t *values;
} bl_ints;

typedef struct {
  const char *name;
  int64_t count;
  const bool *values;
} bl_flags;

typedef struct {
  const char *name;
  int64_t count;
  const float *values;
} bl_floats;

// A list of scalars holds constants.
typedef struct {
  const char *name;
  int64_t count;
  const bl_tensor *tensors;
} bl_tensor_list;

// Refuses the arguments unless `condition` holds.
#define BL_REQUIRE(condition, ...)                                      \
  do {                                                                  \
    if (!(condition)) return BL_FAIL(BL_INVALID_ARGUMENT, __VA_ARGS__); \
  } while (0)

BL_SHARED bl_status bl_check_range(const char *name, int64_t value, int64_t lowest,
                                   int64_t highest);
bl_status bl_check_rank(const bl_tensor *tensor, int lowest, int highest);

// Resolves an axis that may count from the end. Rank 0 is taken as rank 1.
bl_status bl_check_axis(const char *name, int64_t value, const bl_tensor *tensor, int *out_axis);

// Resolves a list of axes, which may not repeat. No list, or an empty one, means every axis.
bl_status bl_check_axes(const bl_ints *list, const bl_tensor *tensor, bl_axes *out_axes);

// Resolves the place of an axis that is to be inserted.
bl_status bl_check_new_axis(const char *name, int64_t value, const bl_tensor *tensor,
                            int *out_axis);

// `order` must name each axis once. `out_view` gets `tensor` with its axes in that order.
bl_status bl_check_permutation(const bl_ints *order, const bl_tensor *tensor, bl_tensor *out_view);

bl_status bl_check_entry_count(const bl_ints *list, int lowest, int highest);

bl_status bl_check_flag_count(const bl_flags *flags, int count);

bl_status bl_check_element_count(const bl_tensor *tensor, int64_t count);

bl_status bl_check_shape(const bl_tensor *tensor, const bl_tensor *wanted);
bl_status bl_check_dtype(const bl_tensor *tensor, bl_dtype wanted);

// `tensor` must have one element, which `out_element` views with rank 0.
bl_status bl_check_one_element(const bl_tensor *tensor, bl_tensor *out_element);

bl_status bl_check_probability(const char *name, double value);

// The same shape and type as `wanted`.
bl_status bl_check_like(const bl_tensor *tensor, const bl_tensor *wanted);

// The same type and leading axes as `like`, and these lengths for the last two axes.
bl_status bl_check_matrices(const bl_tensor *tensor, const bl_tensor *like, int64_t rows,
                            int64_t columns);

bl_status bl_check_broadcasts(const bl_tensor *tensor, const bl_tensor *target);

// The shape that all of `tensors` broadcast to.
bl_status bl_check_common_shape(int count, const bl_tensor *const tensors[], bl_tensor *out_shape);

// The type in which tensors and scalars combine. At least one is a tensor.
bl_status bl_check_common_dtype(int count, const bl_tensor *const tensors[], bl_dtype *out_dtype);

// Whether a result of `dtype` may be stored in `out`: not in a type of an earlier category.
bl_status bl_check_holds(const bl_tensor *out, bl_dtype dtype);

// Each gradient that is wanted must be there, in the shape of its entry of `sources`.
bl_status bl_check_wanted_gradients(const bl_flags *wanted, int count,
                                    const bl_tensor *const gradients[],
                                    const bl_tensor *const sources[]);

#endif
