"""Matrix products, plain and with quantised weights."""

import math
from dataclasses import replace

import numpy as np
from support.dtypes import BF16, F16, F32, I8, I32, I64, Category

from ...arguments import Out, Tensor, tensor
from ...draw import Discard
from ...expected import Expected
from ..common.entry import Entry
from ..common.products import CUBE_TYPES, cube_math_type, finite, length, sum_tolerance, wide

_MOST_PRODUCTS = 3_000_000  # in a case that is not large
_LARGE = ((1, 1030, 700), (3, 2050, 390), (130, 515, 200), (530, 70, 140), (700, 600, 1))


def draw_sizes(draw, batches=1):
    """Rows, depth and columns."""
    if draw.size == "large":
        return draw.choice(_LARGE)
    sizes = [length(draw) for _ in "mkn"]
    if draw.chance(0.12):
        sizes[1] = draw.choice((1024, 1536, 4096, 9000)) + draw.randint(-1, 1)
    if batches * math.prod(sizes) > _MOST_PRODUCTS:
        raise Discard
    if draw.chance(0.05):
        sizes[draw.randrange(3)] = 0
    return sizes


def _call(draw, first_shape, second_shape):
    dtypes = draw.dtypes(CUBE_TYPES, 3)
    pairs = zip(dtypes, (first_shape, second_shape), strict=False)
    if draw.chance(0.25):  # with NaN and infinities
        operands = [draw.tensor(dtype, shape, tame=True) for dtype, shape in pairs]
    else:
        whole = draw.chance(0.4)
        operands = [finite(draw, dtype, shape, whole=whole) for dtype, shape in pairs]
    return [*operands, Out(dtypes[2]), cube_math_type(draw)]


def _draw_mm(draw):
    m, k, n = draw_sizes(draw)
    return _call(draw, (m, k), (k, n))


def _draw_mv(draw):
    m, k, n = draw_sizes(draw)
    return _call(draw, (max(m, n), k), (k,))


def _draw_batch(draw):
    batches = 2 if draw.size != "any" else draw.choice((1, 2, 3, 7))
    m, k, n = draw_sizes(draw, batches)
    first, second = (1 if draw.chance(0.15) else batches for _ in "ab")
    return _call(draw, (first, m, k), (second, k, n))


def _draw_matmul(draw):
    batch = tuple(draw.randint(1, 3) for _ in range(draw.randint(0, 4)))
    if draw.size != "any":
        batch = (2,)
    m, k, n = draw_sizes(draw, math.prod(batch))
    first = (k,) if draw.chance(0.12) else (*draw.broadcastable(batch), m, k)
    second = (k,) if draw.chance(0.12) else (*draw.broadcastable(batch), k, n)
    return _call(draw, first, second)


def _matmul(first, second, out, _cube_math_type):
    """The float32 sum rounds straight to out's type."""
    a, b = wide(first), wide(second)
    tolerance = sum_tolerance(np.abs(a) @ np.abs(b), a.shape[-1], a, b)
    return Expected(a @ b, out.dtype, tolerance, signed_zeros=False)


def _draw_permuted(draw):
    m, k, n = draw_sizes(draw, 4)
    *operands, out, math_type = _call(draw, (4, m, k), (4, k, n))
    orders = [tuple(draw.sample(range(3), 3)) for _ in "ab"] + [(1, 0, 2)]
    pairs = zip(operands, orders, strict=False)
    operands = [Tensor(x.dtype, x.values.transpose(np.argsort(order))) for x, order in pairs]
    return [*operands, None, None, *orders, math_type, draw.choice((1, 1, 2, 4)), out]


def _permuted(a, b, _bias, _scale, a_order, b_order, order, math_type, parts, out):
    def arranged(values):
        rows, batches, columns = (values := values.transpose(order)).shape
        cut = values.reshape(rows, parts, batches * columns // parts)
        return cut.swapaxes(0, 1) if parts > 1 else values

    a, b = (Tensor(x.dtype, x.values.transpose(own)) for x, own in ((a, a_order), (b, b_order)))
    want = _matmul(a, b, out, math_type)
    return replace(want, values=arranged(want.values), tolerance=arranged(want.tolerance))


def _draw_dot(draw):
    dtype, depth = draw.dtype((*CUBE_TYPES, I32, I64)), draw_sizes(draw)[1]
    whole = dtype.category == Category.INTEGER
    return [*(finite(draw, dtype, (depth,), whole=whole) for _ in "ab"), Out(dtype)]


def _dot(first, second, out):
    if first.dtype.category == Category.INTEGER:
        return Expected(first.values @ second.values, out.dtype)
    return _matmul(first, second, out, 0)


def _draw_weight(draw):
    return [finite(draw, draw.dtype(CUBE_TYPES), (length(draw), length(draw)))]


def _scale_shape(draw, k, n):
    """Returns the shape of the scales, and the group size."""
    if k > 32 and not draw.chance(0.4):
        group = draw.choice([size for size in (32, 32, 32, 64, 96, 128, 544) if size < k])
        return (-(-k // group), n), group
    return draw.choice(((1,), (1, 1)) if draw.chance(0.3) else ((n,), (1, n))), 0


def _requantisation(draw, spread, n, whole):
    """Scales that put some results beyond int8, and whole results on ties."""
    shape = draw.choice(((1,), (n,), (1, n)))
    scale = 2.0 ** round(math.log2(100 / spread)) * draw.numpy.choice((1, -1, 0.5), shape)
    if not whole:
        scale *= draw.numpy.uniform(0.7, 1.4, shape)
    return tensor(F32, scale), draw.optional(finite(draw, F32, shape, 20, whole))


def draw_quantised(draw, bits=8):
    m, k, n = draw_sizes(draw)
    if draw.size == "plain" or draw.chance(0.4):
        k = 32 * draw.choice((2, 3, 4, 5, 18))
    dtype, whole = draw.choice((F16, BF16)), draw.chance(0.4)
    x = finite(draw, dtype, (m, k), whole=whole)
    limit = 1 << bits - 1
    weight = Tensor(I8, draw.numpy.integers(-limit, limit, (k, n), np.int8))
    shape, group = _scale_shape(draw, k, n)
    scale = finite(draw, dtype, shape, 1 / limit, whole)
    offset = None if draw.chance(0.6) else finite(draw, dtype, shape, 4, whole)
    bias_type = F32 if dtype is BF16 else F16
    bias = finite(draw, bias_type, draw.choice(((n,), (1, n))), whole=whole)
    after, out = (None, None), Out(dtype)
    if draw.chance(0.25):
        spread = math.sqrt(k + 1) * (2 * limit if whole else 1)
        after, out = _requantisation(draw, spread, n, whole), Out(I8)
    return [x, weight, scale, offset, *after, None if draw.chance(0.5) else bias, group, out]


def _quantised(x, weight, scale, offset, quant_scale, quant_offset, bias, group, out):
    """Scaled weights keep float32's precision: they are not rounded to x's type."""
    a, w, scales, offsets, biases = map(wide, (x, weight, scale, offset, bias))
    depth = len(w)
    if group:
        scales = np.repeat(scales, group, 0)[:depth]
        offsets = np.repeat(offsets, group, 0)[:depth] if offset else offsets
    factor, shift = wide(quant_scale, 1), wide(quant_offset)
    want = (a @ ((w + offsets) * scales) + biases) * factor + shift
    terms = np.abs(a) @ ((np.abs(w) + np.abs(offsets)) * np.abs(scales)) + np.abs(biases)
    magnitude = terms * np.abs(factor) + np.abs(shift)
    tolerance = sum_tolerance(magnitude, depth, a, scales, offsets, biases, factor, shift)
    if out.dtype is not I8:
        return Expected(want, out.dtype, tolerance, signed_zeros=False)
    if np.any(tolerance >= 0.5):
        raise Discard
    low, high = (np.clip(np.rint(want + sign * tolerance), -128, 127) for sign in (-1, 1))
    return Expected(low, I8, np.zeros_like(want), alternative=high, signed_zeros=False)


ENTRIES = {
    "BatchMatMul": Entry(_draw_batch, _matmul, effort=2),
    "BatchMatMulWeightNz": Entry(_draw_batch, _matmul, effort=0.25),
    "Dot": Entry(_draw_dot, _dot),
    "Matmul": Entry(_draw_matmul, _matmul, effort=3),
    "MatmulWeightNz": Entry(_draw_mm, _matmul, effort=0.25),
    "Mm": Entry(_draw_mm, _matmul, effort=4),
    "Mv": Entry(_draw_mv, _matmul, effort=2),
    "TransposeBatchMatMul": Entry(_draw_permuted, _permuted, optional=(2, 3)),
    # With no output, the check is that every byte stays as it was.
    "TransMatmulWeight": Entry(_draw_weight, lambda _weight: ()),
    "WeightQuantBatchMatmulV2": Entry(draw_quantised, _quantised, (3, 4, 5, 6), effort=4),
}
