#include "ops/index/expert_dispatch.h"

#include "ops/common/terms.h"
#include "ops/common/views.h"
#include "ops/elementwise/helpers/quantisation.h"
#include "ops/index/helpers/gather_scatter.h"
#include "ops/reduce/sort.h"

enum { UNQUANTISED = -1, STATIC, DYNAMIC };

static bl_status check_length(const bl_tensor *tensor, int64_t length) {
  const bl_tensor shape = bl_shape(1, &length);
  return bl_check_shape(tensor, &shape);
}

static bl_status check_choices(const bl_tensor *x, const bl_tensor *experts,
                               const bl_tensor *places) {
  BL_TRY(bl_check_rank(x, 2, 2));
  BL_TRY(bl_check_rank(experts, 1, 2));
  BL_REQUIRE(experts->dims[0] == x->dims[0],
             "%s has shape %s; it must have the %" PRId64 " rows of %s", experts->name,
             BL_SHAPE(experts), x->dims[0], x->name);
  BL_TRY(bl_check_sortable(experts, bl_tensor_count(experts)));
  return check_length(places, bl_tensor_count(experts));
}

static bl_status check_rows(const bl_tensor *rows, const bl_tensor *x, int64_t count) {
  return bl_check_matrices(rows, x, count, x->dims[1]);
}

// The numbers of the choices, in the order of their keys.
static bl_tensor sorted_order(bl_plan *plan, const bl_tensor *keys) {
  const bl_tensor order = bl_plan_temporary(plan, BL_I64, keys);
  bl_sort(plan, BL_MINIMUM, 0, &order, keys);
  return order;
}

// out[order[i]] = values[i], where no element of `order` repeats. A negative one is passed over.
static void put_back(bl_plan *plan, const bl_tensor *out, const bl_tensor *order,
                     const bl_tensor *values) {
  bl_indexed_axis axis = bl_trusted(out, 0, BL_NEGATIVE_SKIPS);
  axis.distinct = true;
  const bl_tensor first = bl_select(out, 0, 0);
  bl_scatter(plan, BL_REPLACE, axis, &first, values, order);
}

// A negative choice stays negative.
static bl_tensor tokens_of(bl_plan *plan, const bl_tensor *choices, const bl_tensor *experts) {
  const int64_t k = experts->rank == 1 ? 1 : BL_MAX(experts->dims[1], 1);
  return bl_term(plan, BL_EXPR_DIV_FLOOR, BL_I64, BL_INPUTS(choices, BL_WHOLE(k)));
}

bl_status bl_op_permute_tokens(bl_plan *plan, const bl_tensor *x, const bl_tensor *experts,
                               int64_t kept, bool is_padded, const bl_tensor *rows,
                               const bl_tensor *places) {
  if (is_padded) return BL_FAIL(BL_UNSUPPORTED, "paddedMode is true; Belay supports only false");
  BL_TRY(check_choices(x, experts, places));
  const int64_t choices = places->dims[0];
  const int64_t count = kept > 0 ? BL_MIN(kept, choices) : BL_MAX(choices + kept, 0);
  BL_TRY(check_rows(rows, x, count));
  const bl_tensor keys = bl_flattened(plan, experts), order = sorted_order(plan, &keys);
  const bl_tensor made = bl_slice(&order, 0, 0, count, 1), numbers = bl_positions(&order, 0);
  const bl_tensor tokens = tokens_of(plan, &made, experts);
  bl_gather_slices(plan, rows, x, 0, &tokens);
  put_back(plan, places, &order, &numbers);
  return BL_OK;
}

bl_status bl_op_dispatch_numbered(bl_plan *plan, const bl_tensor *x, const bl_tensor *numbers,
                                  const bl_tensor *experts, int64_t active_tokens,
                                  const bl_tensor *rows, const bl_tensor *places,
                                  const bl_tensor *sorted) {
  BL_TRY(check_choices(x, experts, places));
  BL_TRY(bl_check_rank(experts, 2, 2));
  BL_TRY(bl_check_shape(numbers, experts));
  BL_TRY(bl_check_shape(sorted, places));
  BL_TRY(bl_check_range("activeNum", active_tokens, 0, INT64_MAX));
  BL_TRY(check_rows(rows, x, BL_MIN(active_tokens, x->dims[0]) * experts->dims[1]));
  bl_guard_indices(plan, bl_indexed(places, 0, BL_NEGATIVE_FAULTS), places->name, numbers);

  const bl_dtype dtype = BL_I64;
  const bl_tensor keys = bl_flattened(plan, experts), order = sorted_order(plan, &keys);
  const bl_tensor flat = bl_flattened(plan, numbers), sources = bl_gathered(plan, &flat, 0, &order);
  const bl_tensor made = bl_slice(&sources, 0, 0, rows->dims[0], 1);
  const bl_tensor in_order = bl_gathered(plan, &keys, 0, &order);
  bl_gather_slices(plan, rows, x, 0, BL_TERM(REMAINDER, &made, BL_WHOLE(x->dims[0])));
  const bl_tensor ranks = bl_positions(&order, 0);
  bl_scatter_along(plan, BL_REPLACE, places, 0, &sources, &ranks);
  bl_copy(plan, sorted, &in_order);
  return BL_OK;
}

// Where the choices go. Experts are counted from the first of the range.
typedef struct {
  bl_span range;
  int64_t row_count;
  bl_tensor keys;          // each choice's expert, or range.count if it is dropped
  bl_tensor order;         // the choices, sorted
  bl_tensor counts, ends;  // for each key; only if they are wanted
  bl_tensor slots;         // the row of each of `order`, or -1
  bl_tensor sources;       // the choice of each row, or -1
} routes;

static bl_status check_range(const bl_dispatch *d, bool needs_counts, bl_span *out_range) {
  *out_range = (bl_span){0, d->expert_count > 0 ? d->expert_count : INT32_MAX};
  const bool has_range = d->range && d->range->count > 0;
  BL_TRY(
      bl_check_range("expertNum", d->expert_count, needs_counts && !has_range ? 1 : -1, INT32_MAX));
  if (!has_range) return BL_OK;
  BL_TRY(bl_check_entry_count(d->range, 2, 2));
  const int64_t first = d->range->values[0], end = d->range->values[1];
  BL_REQUIRE(0 <= first && first < end && end <= out_range->count,
             "%s is [%" PRId64 ", %" PRId64 "]; it must be a part of [0, expertNum]",
             d->range->name, first, end);
  BL_REQUIRE(!d->pads || end - first == d->expert_count,
             "%s is [%" PRId64 ", %" PRId64 "]; with dropPadMode 1 it must have every expert",
             d->range->name, first, end);
  *out_range = (bl_span){first, end - first};
  return BL_OK;
}

static bl_status check_dispatch(const bl_tensor *x, const bl_dispatch *d, bool needs_counts,
                                int64_t choices, const bl_tensor *rows, routes *out_routes) {
  BL_TRY(bl_check_range("dropPadMode", d->pads, 0, 1));
  BL_TRY(bl_check_range("rowIdxType", d->inverts, 0, !d->pads));
  BL_TRY(bl_check_range("activeNum", d->active_rows, -1, INT64_MAX));
  BL_TRY(check_range(d, needs_counts, &out_routes->range));
  out_routes->row_count = d->active_rows > 0 ? BL_MIN(d->active_rows, choices) : choices;
  bl_tensor shape = bl_shape(2, (int64_t[]){out_routes->row_count, x->dims[1]});
  if (d->pads) {
    BL_TRY(bl_check_range("expertCapacity", d->capacity, 1, INT32_MAX / d->expert_count));
    out_routes->row_count = d->expert_count * d->capacity;
    shape = bl_shape(3, (int64_t[]){d->expert_count, d->capacity, x->dims[1]});
  }
  return bl_check_shape(rows, &shape);
}

static void count_choices(bl_plan *plan, routes *r) {
  const bl_tensor shape = bl_shape(1, (int64_t[]){r->range.count + 1});
  r->counts = bl_plan_temporary(plan, BL_I64, &shape);
  r->ends = bl_plan_temporary(plan, BL_I64, &shape);
  bl_copy(plan, &r->counts, BL_WHOLE(0));
  bl_scatter_along(plan, BL_SUM, &r->counts, 0, &r->keys, BL_WHOLE(1));
  bl_scan(plan, BL_SUM, 0, BL_I64, &r->ends, &r->counts);
}

static void find_routes(bl_plan *plan, const bl_tensor *experts, const bl_dispatch *d,
                        bool needs_counts, routes *r) {
  const bl_dtype dtype = BL_I64;
  const bl_tensor flat = bl_flattened(plan, experts), *dropped = BL_WHOLE(r->range.count);
  const bl_tensor *own = BL_TERM(SUB, &flat, BL_WHOLE(r->range.first));
  r->keys = bl_plan_temporary(plan, BL_I32, &flat);
  BL_SET(&r->keys, WHERE, dropped, BL_TERM(MIN, own, dropped), BL_TERM(LT, own, BL_WHOLE(0)));
  r->order = sorted_order(plan, &r->keys);
  if (needs_counts) count_choices(plan, r);

  const bl_tensor sorted = bl_gathered(plan, &r->keys, 0, &r->order);
  bl_tensor slots = bl_positions(&sorted, 0), is_kept = *BL_TERM(LT, &sorted, dropped);
  if (d->pads) {
    const bl_tensor start = bl_gathered(plan, BL_TERM(SUB, &r->ends, &r->counts), 0, &sorted);
    const bl_tensor *turn = BL_TERM(SUB, &slots, &start);
    is_kept = *BL_TERM(AND, &is_kept, BL_TERM(LT, turn, BL_WHOLE(d->capacity)));
    slots = *BL_TERM(ADD, turn, &sorted, BL_WHOLE(d->capacity));
  }
  r->slots = *BL_TERM(WHERE, &slots, BL_WHOLE(-1), &is_kept);
  const bl_tensor shape = bl_shape(1, &r->row_count);
  const bl_tensor *is_made = BL_TERM(LT, &r->slots, BL_WHOLE(r->row_count));
  const bl_tensor *made = BL_TERM(WHERE, &r->slots, BL_WHOLE(-1), is_made);
  r->sources = bl_plan_temporary(plan, dtype, &shape);
  bl_copy(plan, &r->sources, BL_WHOLE(-1));
  put_back(plan, &r->sources, made, &r->order);
}

// out[i] = source[index[i]] along the first axis, or 0 where the index is negative.
static void gather_or_zero(bl_plan *plan, const bl_tensor *out, const bl_tensor *source,
                           const bl_tensor *index) {
  const bl_tensor first = bl_collapse(source, 1), aligned = bl_followed_by(index, source->rank - 1);
  bl_copy(plan, out, BL_WHOLE(0));
  if (source->dims[0] == 0) return;
  bl_gather(plan, bl_trusted(source, 0, BL_NEGATIVE_SKIPS), out, &first, &aligned);
}

static bl_tensor gathered_or_zero(bl_plan *plan, const bl_tensor *source, const bl_tensor *index) {
  const bl_tensor shape = bl_slice(source, 0, 0, index->dims[0], 1);
  const bl_tensor values = bl_plan_temporary(plan, source->dtype, &shape);
  gather_or_zero(plan, &values, source, index);
  return values;
}

static bl_status check_quantiser(const bl_dispatch_quantiser *q, const bl_tensor *x,
                                 const routes *r, const bl_tensor *rows) {
  BL_REQUIRE(q->mode >= UNQUANTISED && q->mode <= DYNAMIC,
             "quantMode is %" PRId64 "; for Belay it must be -1, 0 or 1", q->mode);
  BL_TRY(bl_check_dtype(rows, q->mode == UNQUANTISED ? x->dtype : BL_I8));
  if (q->mode == STATIC) {
    BL_REQUIRE(q->scale && q->offset, "quantMode is 0, so give scaleOptional and offsetOptional");
    BL_TRY(check_length(q->scale, 1));
    return check_length(q->offset, 1);
  }
  BL_REQUIRE(!q->offset, "%s is given, but quantMode is not 0", q->offset->name);
  if (q->mode == UNQUANTISED && !q->scale) return BL_OK;
  if (!q->row_scales) return BL_FAIL(BL_NULL_ARGUMENT, "expandedScaleOut is null, but is needed");
  BL_TRY(check_length(q->row_scales, r->row_count));
  if (q->mode == UNQUANTISED) return check_length(q->scale, x->dims[0]);
  if (!q->scale) return BL_OK;
  BL_TRY(bl_check_rank(q->scale, 2, 2));
  return bl_check_matrices(q->scale, q->scale, q->scale->dims[0] == 1 ? 1 : r->range.count,
                           x->dims[1]);
}

// Tokens are quantised before they are copied, unless each expert smooths them in its own way.
static void make_rows(bl_plan *plan, const bl_tensor *x, const bl_tensor *tokens, const routes *r,
                      const bl_dispatch_quantiser *q, const bl_tensor *rows) {
  if (q->mode == DYNAMIC && q->scale && q->scale->dims[0] > 1) {
    const bl_tensor owners = gathered_or_zero(plan, &r->keys, &r->sources);
    const bl_tensor factors = gathered_or_zero(plan, q->scale, &owners);
    const bl_tensor copies = gathered_or_zero(plan, x, tokens);
    const bl_tensor smoothed = bl_rescaled(plan, &copies, false, &factors, NULL);
    bl_quantise_lines(plan, &smoothed, rows, q->row_scales, NULL);
    return;
  }
  bl_tensor values = *x, scales = bl_select(x, 1, 0);
  if (q->mode != UNQUANTISED) {
    const bl_tensor scaled = q->scale ? bl_rescaled(plan, x, false, q->scale, q->offset) : *x;
    values = bl_plan_temporary(plan, BL_I8, x);
    if (q->mode == STATIC) {
      bl_store_rounded(plan, BL_EXPR_ROUND, &values, &scaled);
    } else {
      scales = bl_plan_temporary(plan, q->row_scales->dtype, &scales);
      bl_quantise_lines(plan, &scaled, &values, &scales, NULL);
    }
  } else if (q->scale) {
    scales = bl_converted(plan, q->scale, q->row_scales->dtype);
  }
  gather_or_zero(plan, rows, &values, tokens);
  if (q->mode == DYNAMIC || (q->mode == UNQUANTISED && q->scale)) {
    gather_or_zero(plan, q->row_scales, &scales, tokens);
  }
}

bl_status bl_op_dispatch(bl_plan *plan, const bl_tensor *x, const bl_tensor *experts,
                         bl_dispatch options, bl_dispatch_quantiser quantiser,
                         const bl_tensor *rows, const bl_tensor *places,
                         bl_dispatch_counts counts) {
  const bool needs_counts = counts.counts || options.pads;
  routes r;
  BL_TRY(check_choices(x, experts, places));
  BL_TRY(check_dispatch(x, &options, needs_counts, places->dims[0], rows, &r));
  BL_TRY(check_quantiser(&quantiser, x, &r, rows));
  if (counts.counts) {
    BL_REQUIRE(counts.count_form == 0 || counts.count_form == 1,
               "expertTokensNumType is %" PRId64 "; for Belay it must be 0 or 1",
               counts.count_form);
    BL_TRY(check_length(counts.counts, r.range.count));
  }

  find_routes(plan, experts, &options, needs_counts, &r);
  const bl_tensor tokens = tokens_of(plan, &r.sources, experts);
  const bl_tensor matrix = bl_reshaped_output(plan, rows, 2, (int64_t[]){r.row_count, x->dims[1]});
  make_rows(plan, x, &tokens, &r, &quantiser, &matrix);
  bl_finish_output(plan, rows, &matrix);
  if (options.inverts) {
    bl_copy(plan, places, &r.order);
  } else {
    put_back(plan, places, &r.order, &r.slots);
  }
  if (counts.counts) {
    const bl_tensor *chosen = counts.count_form == 0 && !options.pads ? &r.ends : &r.counts;
    const bl_tensor in_range = bl_slice(chosen, 0, 0, r.range.count, 1);
    bl_copy(plan, counts.counts, &in_range);
  }
  return BL_OK;
}

bl_status bl_op_dispatch_unquantised(bl_plan *plan, const bl_tensor *x, const bl_tensor *experts,
                                     bl_dispatch options, int64_t count_flag, bool wants_uncut,
                                     const bl_tensor *rows, const bl_tensor *places,
                                     const bl_tensor *counts, const bl_tensor *uncut) {
  BL_TRY(bl_check_range("expertTokensCountOrCumsumFlag", count_flag, 0, 2));
  bl_dispatch_counts wanted = {count_flag ? counts : NULL, count_flag - 1};
  if (options.pads) wanted = (bl_dispatch_counts){wants_uncut ? uncut : NULL, 1};
  return bl_op_dispatch(plan, x, experts, options, (bl_dispatch_quantiser){.mode = UNQUANTISED},
                        rows, places, wanted);
}

bl_status bl_op_expert_ends(bl_plan *plan, const bl_tensor *sorted, int64_t expert_count,
                            const bl_tensor *ends) {
  BL_TRY(bl_check_rank(sorted, 1, 1));
  BL_TRY(check_length(ends, expert_count));
  const bl_tensor numbers = bl_positions(ends, 0);
  const bl_tensor counts = bl_count_preceding(plan, BL_EXPR_LE, BL_I64, sorted, &numbers);
  bl_copy(plan, ends, &counts);
  return BL_OK;
}
