// Connected regions. Each pixel names the first pixel of its region so far, which is its root. A
// round joins each root to the least that its region touches, so the regions soon halve in number.
#include "af/image.h"
#include "api/arrayfire/functions/common/windows.h"
#include "api/arrayfire/functions/reduce/lines.h"

// The least root among each pixel and its neighbours. `none` is the root of the background.
static bl_tensor least_neighbours(bl_af_call *call, bl_tensor roots, bl_tensor none,
                                  af_connectivity connectivity) {
  bl_tensor least = roots;
  for (int dim = 0; dim < 2; dim++) {
    const bl_af_window window = bl_af_centred_window(2, bl_af_resized(bl_af_column(1), dim, 3));
    const bl_tensor source = connectivity == AF_CONNECTIVITY_8 ? least : roots;
    const bl_tensor taps = bl_af_taps(bl_af_bordered(call, source, BL_I64, &window, none), &window);
    least =
        OP(MIN, least,
           bl_af_without_taps(bl_af_fold(call, BL_MINIMUM, bl_af_tap_axes(&window), BL_I64, taps)));
  }
  return CHOOSE(OP(EQ, roots, none), none, least);
}

// `roots` is a column with one more element than `image`, for the background.
static bl_tensor join_regions(bl_af_call *call, bl_tensor roots, const bl_tensor *image,
                              af_connectivity connectivity) {
  const int64_t count = bl_tensor_count(image);
  const bl_tensor own = bl_af_along(roots, 0, 0, count);
  const bl_tensor least =
      least_neighbours(call, bl_reshaped(call->plan, &own, AF_MAX_DIMS, image->dims),
                       bl_integer(count), connectivity);
  bl_tensor parents = bl_af_filled(call, BL_I64, roots, roots);
  bl_af_spread(call, BL_MINIMUM, parents, 0, own, bl_af_as_column(call, least));
  // Each look at the parent's parent halves the way to the root.
  for (int64_t reach = 1; reach < count; reach *= 2)
    parents = bl_af_take(call, parents, 0, parents);
  return parents;
}

af_err af_regions(af_array *out, af_array in, af_connectivity connectivity, af_dtype type) {
  BEGIN();
  KEPT(kept);
  REQUIRE(AF_ERR_ARG, connectivity == AF_CONNECTIVITY_4 || connectivity == AF_CONNECTIVITY_8,
          "connectivity is %d; it must be 4 or 8", (int)connectivity);
  READ(x, in, BL_AF_B8);
  TRY(bl_af_check_numdims(call, AF_ERR_SIZE, &x, 2, 2));
  bl_tensor labels = {.name = "the result"};
  TRY(bl_af_read_type(call, type, &labels.dtype));
  const bl_dtype dtype = labels.dtype;
  TRY(bl_af_check_type(call, AF_ERR_TYPE, &labels,
                       BL_AF_FLOATS | BL_AF_WORDS | 1 << BL_I16 | 1 << BL_U16));

  const int64_t count = bl_tensor_count(&x);
  const bl_tensor none = bl_integer(count), places = bl_af_places(0, count + 1);
  bl_tensor roots = bl_af_filled(call, BL_I64, places, places);
  const bl_tensor own = bl_af_along(roots, 0, 0, count);
  bl_af_put(call, own, CHOOSE(OP(NE, bl_af_as_column(call, x), NUMBER(0)), own, none));
  for (int64_t changes = 1; changes > 0;) {
    const bl_tensor joined = join_regions(call, roots, &x, connectivity);
    const bl_tensor differs = OP(NE, joined, roots);
    TRY(bl_af_keep(call, joined, BL_I64, &kept));
    TRY(bl_af_to_host(call, bl_af_fold(call, BL_SUM, BL_AF_ALL_AXES, BL_I64, differs), BL_I64,
                      &changes));
    TRY(bl_af_recall(call, &kept, &roots));
  }
  // The regions are numbered from 1, in the order of their roots.
  const bl_tensor numbers = bl_af_running(call, BL_SUM, AS(BL_I64, OP(EQ, roots, places)), 0, NULL);
  bl_af_put(call, bl_af_along(numbers, 0, count, 1), bl_integer(0));
  labels = bl_af_take(call, numbers, 0, bl_af_along(roots, 0, 0, count));
  return bl_af_deliver(call, bl_reshaped(call->plan, &labels, AF_MAX_DIMS, x.dims), dtype, out);
}
