// The ATB operations that Belay has, as translations onto its operators.
#include "api/aclnn/atb/kind.h"
#include "ops/attention/attention.h"
#include "ops/attention/kv_cache.h"
#include "ops/attention/rotary.h"
#include "ops/linalg/addmm.h"

#define TAKE(variable, place, name, dtypes) \
  bl_tensor variable;                       \
  BL_TRY(bl_atb_take(call, place, name, dtypes, &(variable)))

#define TAKE_IN_PLACE(variable, input_place, place, name, dtypes) \
  bl_tensor variable;                                             \
  BL_TRY(bl_atb_take_in_place(call, input_place, place, name, dtypes, &(variable)))

static bl_status require_option(const char *name, int value, int supported) {
  if (value == supported) return BL_OK;
  return BL_FAIL(BL_UNSUPPORTED, "%s is %d, but Belay has only %d", name, value, supported);
}

static bl_status view_as(bl_tensor *tensor, int rank, const int64_t *dims) {
  const bl_tensor given = *tensor, wanted = bl_shape(rank, dims);
  BL_REQUIRE(
      bl_tensor_count(&given) == bl_tensor_count(&wanted) && bl_reshape(&given, rank, dims, tensor),
      "%s has shape %s, which does not hold %s", given.name, BL_SHAPE(&given), BL_SHAPE(&wanted));
  return BL_OK;
}

// ---- Linear, in the one form that torch_npu uses: accum += x weight

static bl_status check_linear(const void *parameters, uint32_t *out_input_count) {
  const bl_atb_linear *self = parameters;
  *out_input_count = 3;
  BL_TRY(require_option("enAccum", self->accumulates, true));
  BL_TRY(require_option("hasBias", self->has_bias, false));
  return require_option("outDataType", self->out_type, ACL_DT_UNDEFINED);
}

static bl_status build_linear(bl_plan *plan, bl_atb_call *call, const void *parameters) {
  const bl_atb_linear *self = parameters;
  TAKE(x, 0, "x", BL_SET_half);
  TAKE(weight, 1, "weight", 1U << x.dtype);
  TAKE_IN_PLACE(total, 2, 3, "accum", 1 << BL_F32);
  const bl_added_product product = {.self = &total, .a = &x, .b = &weight, .out = &total};
  return bl_op_gemm(plan, product, 1, 1, self->transpose_a, self->transpose_b);
}

const bl_atb_kind BL_ATB_LINEAR = {"LinearOperation", sizeof(bl_atb_linear), 1, check_linear,
                                   build_linear};

// ---- Rope

static bl_status check_rope(const void *parameters, uint32_t *out_input_count) {
  *out_input_count = 5;
  return require_option("cosFormat", ((const bl_atb_rope *)parameters)->cos_format, 0);
}

// `x` is [tokens, heads x head size], and the angles are [tokens, 1, head size].
static bl_status rotate(bl_plan *plan, bl_tensor x, const bl_tensor angles[2], int mode,
                        bl_tensor out) {
  const int64_t tokens = angles->dims[0], size = angles->dims[2];
  BL_REQUIRE(bl_tensor_same_shape(&x, &out), "%s has shape %s; it must be %s", out.name,
             BL_SHAPE(&out), BL_SHAPE(&x));
  const int64_t dims[] = {tokens, bl_tensor_count(&x) / BL_MAX(tokens * size, 1), size};
  BL_TRY(view_as(&x, 3, dims));
  BL_TRY(view_as(&out, 3, dims));
  return bl_op_rotary(plan, &x, &angles[0], &angles[1], mode, &out);
}

// The last input, seqlen, only tells a chip how to share out the tokens.
static bl_status build_rope(bl_plan *plan, bl_atb_call *call, const void *parameters) {
  enum { HALVES, NEIGHBOURS, QUARTERS };
  TAKE(query, 0, "query", BL_SET_half);
  TAKE(key, 1, "key", 1U << query.dtype);
  TAKE(cosines, 2, "cos", BL_SET_single);
  TAKE(sines, 3, "sin", 1U << cosines.dtype);
  TAKE(query_out, 5, "ropeQ", 1U << query.dtype);
  TAKE(key_out, 6, "ropeK", 1U << query.dtype);
  BL_REQUIRE(cosines.rank == 2 && bl_tensor_same_shape(&cosines, &sines),
             "cos and sin have shapes %s and %s; both must be [tokens, head size]",
             BL_SHAPE(&cosines), BL_SHAPE(&sines));
  const int64_t parts = ((const bl_atb_rope *)parameters)->rotary_coeff, size = cosines.dims[1];
  BL_REQUIRE(parts == 2 || parts == 4 || parts == size,
             "rotaryCoeff is %" PRId64 "; it must be 2, 4 or the head size, %" PRId64, parts, size);
  const int mode = parts == 2 ? HALVES : parts == size ? NEIGHBOURS : QUARTERS;
  const bl_tensor angles[] = {bl_insert_axis(&cosines, 1, 1), bl_insert_axis(&sines, 1, 1)};
  BL_TRY(rotate(plan, query, angles, mode, query_out));
  return rotate(plan, key, angles, mode, key_out);
}

const bl_atb_kind BL_ATB_ROPE = {"RopeOperation", sizeof(bl_atb_rope), 2, check_rope, build_rope};

// ---- ReshapeAndCache

static bl_status check_cache_write(const void *parameters, uint32_t *out_input_count) {
  const bl_atb_reshape_and_cache *self = parameters;
  *out_input_count = 5;
  BL_TRY(require_option("compressType", self->compress_type, 0));
  return require_option("kvCacheCfg", self->cache_config, 0);
}

static bl_status build_cache_write(bl_plan *plan, bl_atb_call *call, const void *parameters) {
  (void)parameters;
  TAKE(key, 0, "key", BL_SET_half_or_int8);
  TAKE(value, 1, "value", 1U << key.dtype);
  TAKE(slots, 4, "slotMapping", 1 << BL_I32);
  TAKE_IN_PLACE(key_cache, 2, 5, "keyCache", 1U << key.dtype);
  TAKE_IN_PLACE(value_cache, 3, 6, "valueCache", 1U << key.dtype);
  return bl_op_cache_write(plan, &key, &value, &key_cache, &value_cache, &slots);
}

const bl_atb_kind BL_ATB_RESHAPE_AND_CACHE = {"ReshapeAndCacheOperation",
                                              sizeof(bl_atb_reshape_and_cache), 2,
                                              check_cache_write, build_cache_write};

// ---- PagedAttention, for one query of each sequence

static bl_status check_paged_attention(const void *parameters, uint32_t *out_input_count) {
  const bl_atb_paged_attention *self = parameters;
  *out_input_count = 5;
  BL_TRY(require_option("maskType", self->mask_type, 0));
  BL_TRY(require_option("batchRunStatusEnable", self->has_run_status, false));
  BL_TRY(require_option("quantType", self->quant_type, 0));
  BL_TRY(require_option("compressType", self->compress_type, 0));
  BL_TRY(require_option("calcType", self->calc_type, 0));
  BL_TRY(require_option("scaleType", self->scale_type, 0));
  BL_TRY(require_option("inputLayout", self->layout, 0));
  return require_option("mlaVHeadSize", (int)self->mla_value_size, 0);
}

// A kvHeadNum of 0 means as many as headNum.
static bl_status check_heads(const bl_tensor *query, int heads, const bl_tensor *key,
                             int key_heads) {
  BL_REQUIRE(query->rank == 3 && query->dims[1] == heads,
             "query has shape %s; it must be [tokens, headNum, head size], and headNum is %d",
             BL_SHAPE(query), heads);
  BL_REQUIRE(key->rank >= 3 && key->dims[key->rank - 2] == (key_heads ? key_heads : heads),
             "%s has shape %s; it must end in [kvHeadNum, head size], and kvHeadNum is %d",
             key->name, BL_SHAPE(key), key_heads);
  return BL_OK;
}

static bl_status build_paged_attention(bl_plan *plan, bl_atb_call *call, const void *parameters) {
  const bl_atb_paged_attention *self = parameters;
  TAKE(query, 0, "query", BL_SET_half);
  TAKE(keys, 1, "keyCache", 1U << query.dtype);
  TAKE(values, 2, "valueCache", 1U << query.dtype);
  TAKE(table, 3, "blockTables", 1 << BL_I32);
  TAKE(out, 5, "attnOut", 1U << query.dtype);
  BL_TRY(check_heads(&query, self->heads, &keys, self->key_heads));
  bl_ints lengths = {.name = "contextLens"};
  int64_t *numbers = NULL;
  BL_TRY(bl_atb_take_from_host(call, 4, lengths.name, &numbers, &lengths.count));
  BL_REQUIRE(lengths.count >= query.dims[0],
             "%s has %" PRId64 " entries; it must have one for each of the %" PRId64 " queries",
             lengths.name, lengths.count, query.dims[0]);
  lengths.values = numbers;
  return bl_op_paged_attention(plan, &query, &keys, &values, &table, &lengths, self->scale, &out);
}

const bl_atb_kind BL_ATB_PAGED_ATTENTION = {"PagedAttentionOperation",
                                            sizeof(bl_atb_paged_attention), 1,
                                            check_paged_attention, build_paged_attention};

// ---- SelfAttention, over packed sequences and with no mask, as an image's encoder uses it

static bl_status check_self_attention(const void *parameters, uint32_t *out_input_count) {
  enum { PA_ENCODER = 3 };
  const bl_atb_self_attention *self = parameters;
  *out_input_count = 4;
  BL_TRY(require_option("calcType", self->calc_type, PA_ENCODER));
  BL_TRY(require_option("maskType", self->mask_type, 0));
  BL_TRY(require_option("batchRunStatusEnable", self->has_run_status, false));
  BL_TRY(require_option("quantType", self->quant_type, 0));
  BL_TRY(require_option("clampType", self->clamp_type, 0));
  BL_TRY(require_option("scaleType", self->scale_type, 0));
  BL_TRY(require_option("inputLayout", self->layout, 0));
  BL_TRY(require_option("windowSize", (int)self->window_size, 0));
  return require_option("mlaVHeadSize", (int)self->mla_value_size, 0);
}

static bl_status build_self_attention(bl_plan *plan, bl_atb_call *call, const void *parameters) {
  const bl_atb_self_attention *self = parameters;
  TAKE(query, 0, "query", BL_SET_half);
  TAKE(key, 1, "key", 1U << query.dtype);
  TAKE(value, 2, "value", 1U << query.dtype);
  TAKE(out, 4, "output", 1U << query.dtype);
  BL_TRY(check_heads(&query, self->heads, &key, self->key_heads));
  bl_ints ends = {.name = "the running sum of seqLen"};
  int64_t *numbers = NULL;
  BL_TRY(bl_atb_take_from_host(call, 3, "seqLen", &numbers, &ends.count));
  for (int64_t i = 1; i < ends.count; i++) numbers[i] += numbers[i - 1];
  ends.values = numbers;
  return bl_op_attention(plan, &(bl_attention_options){
                                   .query = &query,
                                   .keys = &(bl_tensor_list){"key", 1, &key},
                                   .values = &(bl_tensor_list){"value", 1, &value},
                                   .layout = "TND",
                                   .heads = self->heads,
                                   .key_heads = self->key_heads,
                                   .scale = (double)self->scale * self->query_scale,
                                   .query_lengths = &ends,
                                   .key_lengths = &ends,
                                   .out = &out,
                               });
}

const bl_atb_kind BL_ATB_SELF_ATTENTION = {"SelfAttentionOperation", sizeof(bl_atb_self_attention),
                                           1, check_self_attention, build_self_attention};
