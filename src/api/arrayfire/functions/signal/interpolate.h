// Values between the elements of an array.
#ifndef BELAY_API_ARRAYFIRE_FUNCTIONS_SIGNAL_INTERPOLATE_H
#define BELAY_API_ARRAYFIRE_FUNCTIONS_SIGNAL_INTERPOLATE_H

#include "api/arrayfire/functions/common/results.h"

// Real places along a dimension, where element i lies at i.
typedef struct {
  int dim;
  bl_tensor places;
} bl_af_coordinate;

// Which methods a function takes.
typedef enum { BL_AF_LINE_METHODS = 1, BL_AF_IMAGE_METHODS, BL_AF_ALL_METHODS } bl_af_methods;

af_err bl_af_check_method(bl_af_call *call, af_interp_type method, bl_af_methods allowed);

// Whether the method copies one element, rather than weighing several.
static inline bool bl_af_method_copies(af_interp_type method) {
  return method == AF_INTERP_NEAREST || method == AF_INTERP_LOWER;
}

// The whole place of that element, or of the one at or before each of `places`.
bl_tensor bl_af_base_places(bl_af_call *call, bl_tensor places, af_interp_type method);

// `x`, which is not empty, at one or two coordinates. Past its ends, the outermost elements repeat.
// The result has the type of `x` if the method copies, and is otherwise floating.
bl_tensor bl_af_interpolate(bl_af_call *call, bl_tensor x, int count, const bl_af_coordinate at[],
                            af_interp_type method);

#endif
