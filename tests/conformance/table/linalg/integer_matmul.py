"""Products of int8 matrices, against exact sums."""

import math

import numpy as np
from support.dtypes import BF16, F16, F32, I8, I32, I64

from ...arguments import Out, Tensor, tensor
from ...expected import Expected, ulps
from ..common.entry import Entry
from ..common.products import finite, length, wide
from ..common.quantisation import nearly_rounded, packed, positive, unpacked_scale


def draw_bytes(draw, shape):
    """Sometimes all at the ends of the range, whose sums float32 would round."""
    if draw.chance(0.2):
        return Tensor(I8, draw.numpy.choice(np.int8(draw.choice(((-128,), (127, 125)))), shape))
    return Tensor(I8, draw.numpy.integers(-128, 128, shape, np.int8))


def draw_scale(draw, shape, depth, may_pack=True):
    """It brings a sum of `depth` products to about 50."""
    scale = positive(draw, shape, 0.01 / math.sqrt(depth + 1), draw.choice((F32, BF16)))
    if may_pack and draw.chance(0.4):
        spare_bits = draw.numpy.integers(0, 1 << 13, shape)
        return tensor(I64, packed(scale.values) | spare_bits)
    return scale


def draw_bias(draw, shape, out):
    if out is I32 or draw.chance(0.5):
        return finite(draw, I32, shape, 5000)
    return finite(draw, draw.choice((F32, BF16)), shape, 20)


def scaled_sums(sums, bias, scale, row_scale=1.0, offset=0.0):
    """Returns the result in float64, and the error that float32 may give it."""
    before, after = (wide(bias), 0) if bias and bias.dtype is I32 else (0, wide(bias))
    scaled = (sums + before) * scale * row_scale
    size = np.abs(scaled) + np.abs(after) + np.abs(offset)
    return scaled + after + offset, ulps(4, size, np.float32)


def stored(want, tolerance, dtype):
    if dtype is I8:
        return nearly_rounded(want, tolerance)
    return Expected(want, dtype, tolerance, signed_zeros=False)


def _draw(draw):
    """The arguments of V4."""
    m, k, n = length(draw, 100), length(draw), length(draw)
    if draw.size == "large":
        m, k, n = draw.choice(((400, 1500, 530), (3, 1500, 4200)))
    batch = tuple(draw.randint(1, 3) for _ in range(draw.randint(1, 2) * draw.chance(0.3)))
    batch = () if draw.size == "large" else batch
    flips = [draw.chance(0.3) for _ in "ab"]
    a = draw_bytes(draw, batch + ((k, m) if flips[0] else (m, k)))
    b = draw_bytes(draw, draw.broadcastable(batch) + ((n, k) if flips[1] else (k, n)))
    out = draw.choice((F16, BF16, I8, I32)) if draw.size != "plain" else F16
    scale = draw_scale(draw, (1,) if draw.chance(0.2) else (n,), k)
    offset = finite(draw, F32, scale.shape, 30) if out is I8 and draw.flag() else None
    if offset and scale.dtype is I64:
        scale.values = scale.values | packed(0, offset.values)
        offset = draw.optional(offset)
    row_scale = draw.optional(positive(draw, (m,))) if out in (F16, BF16) else None
    bias = draw.optional(draw_bias(draw, (*batch, 1, n) if batch and draw.flag() else (n,), out))
    return [a, b, scale, offset, row_scale, bias, *flips, Out(out)]


def _product(a, b, scale, offset, row_scale, bias, flips_a, flips_b, out):
    a, b = (
        wide(x).swapaxes(-1, -2) if flips else wide(x) for x, flips in ((a, flips_a), (b, flips_b))
    )
    if out.dtype is I32:
        return Expected((a @ b + wide(bias)).astype(np.int32), I32)
    shift = wide(offset)
    if scale.dtype is I64 and out.dtype is I8:
        shift = (scale.values << 18) >> 55
    rows = wide(row_scale)[:, None] if row_scale else 1
    return stored(*scaled_sums(a @ b, bias, unpacked_scale(scale), rows, shift), out.dtype)


def _draw_v3(draw):
    arguments = _draw(draw)
    return arguments[:4] + arguments[5:]


def _v3(*arguments):
    return _product(*arguments[:4], None, *arguments[4:])


def _draw_v5(draw):
    a, b, scale, offset, row_scale, bias, *flips, out = _draw(draw)
    unused = tensor(out.dtype, []) if draw.chance(0.5) else None
    return [a, b, row_scale, scale, None, unused, offset, None, bias, *flips, 0, out]


def _v5(a, b, row_scale, scale, _y_scale, _a_offset, offset, _y_offset, bias, *rest):
    return _product(a, b, scale, offset, row_scale, bias, *rest[:2], rest[-1])


ENTRIES = {
    "QuantMatmulV3": Entry(_draw_v3, _v3, (3, 4), effort=0.25),
    "QuantMatmulV4": Entry(_draw, _product, (3, 4, 5), effort=0.5),
    "QuantMatmulV5": Entry(_draw_v5, _v5, (2, 4, 5, 6, 7, 8), effort=2),
    "QuantMatmulWeightNz": Entry(_draw_v5, _v5, (2, 4, 5, 6, 7, 8), effort=0.25),
}
