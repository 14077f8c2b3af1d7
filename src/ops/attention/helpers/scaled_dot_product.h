// Attention and its gradient, on tensors that are in one layout.
#ifndef BELAY_OPS_ATTENTION_HELPERS_SCALED_DOT_PRODUCT_H
#define BELAY_OPS_ATTENTION_HELPERS_SCALED_DOT_PRODUCT_H

#include "engine/plan/primitives.h"

// out = softmax(query key' scale + bias) value, over the last two axes. The others broadcast.
// Bias, mask and kept have a row for each query and a column for each key, or are constants.
typedef struct {
  bl_tensor query, key, value;
  bl_tensor bias, mask;  // a true mask hides a key
  bl_tensor kept;        // dropout: 1 where a weight stays, to be multiplied by `kept_scale`
  bl_tensor out;
  float scale, kept_scale;
  bl_band band;
} bl_attention;

// A column each: a query's greatest score, and the sum of the exponentials of its scores less that.
// A query that sees no key has minus infinity and 0, and its result is 0.
typedef struct {
  bl_tensor tops, sums;
} bl_softmax_statistics;

// Returns temporaries. The scores of all queries are never in memory at once.
bl_softmax_statistics bl_attend(bl_plan *plan, const bl_attention *attention);

// The same with keys and values that lie in pages, as BL_PAGED_ATTENTION in step.h says. The
// attention has no dropout, and its band is that of a sequence with `most_keys`.
typedef struct {
  bl_tensor pages, lengths;  // rows are dense; both have the rank of the query
  int32_t most_keys;
  bool follows_length;
} bl_paging;

bl_softmax_statistics bl_attend_in_pages(bl_plan *plan, const bl_attention *attention,
                                         const bl_paging *paging);

// Each is the gradient of the tensor of that name, summed over the axes where it has length 1.
typedef struct {
  bl_tensor out;  // the only one that is read
  bl_tensor query, key, value;
  bl_tensor bias;  // multiplied by `bias_scale`; a constant if it is not wanted
  float bias_scale;
} bl_attention_gradients;

// Reads attention->out, and computes the weights again from `statistics`.
void bl_attend_backward(bl_plan *plan, const bl_attention *attention,
                        const bl_softmax_statistics *statistics,
                        const bl_attention_gradients *gradients);

#endif
