// Colour spaces. The channels lie along dimension 2.
#include "af/image.h"
#include "api/arrayfire/functions/common/results.h"

enum { CHANNEL = 2 };

static const float LUMINANCE[] = {0.2126F, 0.7152F, 0.0722F}, ONES[] = {1, 1, 1};

static af_err read_channels(bl_af_call *call, af_array in, unsigned types, int count,
                            bl_tensor out_channels[]) {
  READ(x, in, types);
  const bool is_empty = bl_tensor_count(&x) == 0;
  REQUIRE(AF_ERR_ARG, bl_af_dim(&x, CHANNEL) == count || is_empty,
          "in has dims %s; dimension 2 must hold %d channels", DIMS(&x), count);
  for (int i = 0; i < count; i++) out_channels[i] = bl_af_along(x, CHANNEL, i, !is_empty);
  return AF_SUCCESS;
}

static af_err deliver_channels(bl_af_call *call, const bl_tensor channels[3], af_array *out) {
  if (bl_tensor_count(&channels[0]) == 0) return bl_af_deliver_empty(call, channels[0].dtype, out);
  bl_tensor result = bl_af_resized(channels[0], CHANNEL, 3);
  TRY(bl_af_output(call, channels[0].dtype, &result, &result));
  for (int i = 0; i < 3; i++) bl_af_put(call, bl_af_along(result, CHANNEL, i, 1), channels[i]);
  return bl_af_give(call, &result, out);
}

static bl_tensor scaled(bl_af_call *call, bl_tensor channel, double factor) {
  return OP(MUL, AS(bl_af_floating(channel.dtype), channel), NUMBER(factor));
}

static bl_tensor mixed(bl_af_call *call, const bl_tensor rgb[3], const float shares[3]) {
  return OP(ADD, OP(ADD, scaled(call, rgb[0], shares[0]), scaled(call, rgb[1], shares[1])),
            scaled(call, rgb[2], shares[2]));
}

static af_err rgb_to_grey(bl_af_call *call, af_array *out, af_array in, const float shares[3]) {
  bl_tensor rgb[3];
  TRY(read_channels(call, in, BL_AF_PIXELS & ~BL_AF_B8, 3, rgb));
  const bl_tensor grey = mixed(call, rgb, shares);
  return bl_af_deliver(call, grey, grey.dtype, out);
}

// With factors of 1, the type stays.
static af_err grey_to_rgb(bl_af_call *call, af_array *out, af_array in, const float factors[3]) {
  bl_tensor grey, rgb[3];
  TRY(read_channels(call, in, BL_AF_PIXELS & ~BL_AF_B8, 1, &grey));
  const bool copies = factors[0] == 1 && factors[1] == 1 && factors[2] == 1;
  for (int i = 0; i < 3; i++) rgb[i] = copies ? grey : scaled(call, grey, factors[i]);
  return deliver_channels(call, rgb, out);
}

// The hue is a fraction of a turn, on which red, green and blue lie a third apart.
static af_err rgb_to_hsv(bl_af_call *call, af_array *out, af_array in) {
  bl_tensor rgb[3];
  TRY(read_channels(call, in, BL_AF_FLOATS, 3, rgb));
  const bl_tensor zero = NUMBER(0), value = OP(MAX, OP(MAX, rgb[0], rgb[1]), rgb[2]);
  const bl_tensor chroma = OP(SUB, value, OP(MIN, OP(MIN, rgb[0], rgb[1]), rgb[2]));
  bl_tensor sixths = zero;
  for (int i = 0; i < 3; i++) {
    const bl_tensor lean = OP(DIV, OP(SUB, rgb[(i + 1) % 3], rgb[(i + 2) % 3]), chroma);
    sixths = CHOOSE(OP(EQ, rgb[i], value), OP(ADD, lean, NUMBER(2 * i)), sixths);
  }
  const bl_tensor hue = OP(DIV, OP(REMAINDER, sixths, NUMBER(6)), NUMBER(6));
  const bl_tensor hsv[] = {CHOOSE(OP(EQ, chroma, zero), zero, hue),
                           CHOOSE(OP(EQ, value, zero), zero, OP(DIV, chroma, value)), value};
  return deliver_channels(call, hsv, out);
}

// A channel is full within a sixth of a turn of its own hue, and least beyond a third.
static af_err hsv_to_rgb(bl_af_call *call, af_array *out, af_array in) {
  bl_tensor hsv[3], rgb[3];
  TRY(read_channels(call, in, BL_AF_FLOATS, 3, hsv));
  for (int i = 0; i < 3; i++) {
    const bl_tensor place = OP(REMAINDER, OP(ADD, NUMBER(5 - 2 * i), hsv[0], NUMBER(6)), NUMBER(6));
    const bl_tensor lack =
        OP(CLAMP, OP(MIN, place, OP(SUB, NUMBER(4), place)), NUMBER(0), NUMBER(1));
    rgb[i] = OP(MUL, hsv[2], OP(SUB, NUMBER(1), OP(MUL, hsv[1], lack)));
  }
  return deliver_channels(call, rgb, out);
}

// The shares of red, green and blue in the luma of ITU-R's BT.601, BT.709 and BT.2020.
static af_err read_standard(bl_af_call *call, af_ycc_std standard, const float **out_shares) {
  static const float BT_601[] = {0.299F, 0.587F, 0.114F}, BT_2020[] = {0.2627F, 0.678F, 0.0593F};
  *out_shares = standard == AF_YCC_601 ? BT_601 : standard == AF_YCC_709 ? LUMINANCE : BT_2020;
  REQUIRE(AF_ERR_ARG, *out_shares != BT_2020 || standard == AF_YCC_2020,
          "standard is %d; it must be 601, 709 or 2020", (int)standard);
  return AF_SUCCESS;
}

// RGB runs from 0 to 1, and YCbCr has the levels of 8-bit video.
enum { BLACK = 16, LUMA_RANGE = 219, NO_CHROMA = 128, CHROMA_RANGE = 112 };

static af_err rgb_to_ycbcr(bl_af_call *call, af_array *out, af_array in, af_ycc_std standard) {
  const float *shares = NULL;
  bl_tensor rgb[3], ycc[3];
  TRY(read_standard(call, standard, &shares));
  TRY(read_channels(call, in, BL_AF_FLOATS, 3, rgb));
  const bl_tensor luma = mixed(call, rgb, shares);
  ycc[0] = OP(ADD, NUMBER(BLACK), luma, NUMBER(LUMA_RANGE));
  for (int i = 1, primary = 2; i < 3; i++, primary = 0) {
    ycc[i] = OP(ADD, NUMBER(NO_CHROMA), OP(SUB, rgb[primary], luma),
                NUMBER(CHROMA_RANGE / (1.0 - shares[primary])));
  }
  return deliver_channels(call, ycc, out);
}

static af_err ycbcr_to_rgb(bl_af_call *call, af_array *out, af_array in, af_ycc_std standard) {
  const float *shares = NULL;
  bl_tensor ycc[3], rgb[3];
  TRY(read_standard(call, standard, &shares));
  TRY(read_channels(call, in, BL_AF_FLOATS, 3, ycc));
  const bl_tensor luma = OP(DIV, OP(SUB, ycc[0], NUMBER(BLACK)), NUMBER(LUMA_RANGE));
  rgb[1] = luma;
  for (int i = 1, primary = 2; i < 3; i++, primary = 0) {
    const bl_tensor excess =
        scaled(call, OP(SUB, ycc[i], NUMBER(NO_CHROMA)), (1.0 - shares[primary]) / CHROMA_RANGE);
    rgb[primary] = OP(ADD, luma, excess);
    rgb[1] = OP(SUB, rgb[1], excess, NUMBER(shares[primary] / shares[1]));
  }
  return deliver_channels(call, rgb, out);
}

af_err af_rgb2gray(af_array *out, af_array in, float red, float green, float blue) {
  BEGIN();
  return rgb_to_grey(call, out, in, (const float[]){red, green, blue});
}

af_err af_gray2rgb(af_array *out, af_array in, float red, float green, float blue) {
  BEGIN();
  return grey_to_rgb(call, out, in, (const float[]){red, green, blue});
}

af_err af_rgb2hsv(af_array *out, af_array in) {
  BEGIN();
  return rgb_to_hsv(call, out, in);
}

af_err af_hsv2rgb(af_array *out, af_array in) {
  BEGIN();
  return hsv_to_rgb(call, out, in);
}

af_err af_rgb2ycbcr(af_array *out, af_array in, af_ycc_std standard) {
  BEGIN();
  return rgb_to_ycbcr(call, out, in, standard);
}

af_err af_ycbcr2rgb(af_array *out, af_array in, af_ycc_std standard) {
  BEGIN();
  return ycbcr_to_rgb(call, out, in, standard);
}

af_err af_color_space(af_array *out, af_array in, af_cspace_t to, af_cspace_t from) {
  BEGIN();
  REQUIRE(AF_ERR_ARG, (unsigned)to <= AF_YCbCr && (unsigned)from <= AF_YCbCr,
          "to is %d and from is %d; each must be an af_cspace_t, from 0 to 3", (int)to, (int)from);
  if (to == from) return bl_af_retain(call, in, out);
  REQUIRE(AF_ERR_NOT_SUPPORTED, to == AF_RGB || from == AF_RGB,
          "to is %d and from is %d; as in ArrayFire, one of them must be AF_RGB", (int)to,
          (int)from);
  if (to == AF_GRAY) return rgb_to_grey(call, out, in, LUMINANCE);
  if (from == AF_GRAY) return grey_to_rgb(call, out, in, ONES);
  if (to == AF_HSV) return rgb_to_hsv(call, out, in);
  if (from == AF_HSV) return hsv_to_rgb(call, out, in);
  return (to == AF_YCbCr ? rgb_to_ycbcr : ycbcr_to_rgb)(call, out, in, AF_YCC_601);
}
