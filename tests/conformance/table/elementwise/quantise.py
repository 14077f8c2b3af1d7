"""Quantisers, against the same formulas in NumPy's float32."""

import numpy as np
from support.dtypes import BF16, F16, F32, I8, I32, I64, U8, U64

from ...arguments import Out, Tensor, tensor
from ...expected import Expected
from ..common.entry import Entry
from ..common.products import CUBE_TYPES, finite
from ..common.quantisation import packed, positive, quantise_lines, saturated, single

ROUNDINGS = {b"round": np.rint, b"floor": np.floor, b"ceil": np.ceil, b"trunc": np.trunc}


def _along(draw, shape, axis):
    """A shape for scales."""
    if draw.chance(0.2):
        return (1,)
    axis %= len(shape)
    if draw.chance(0.2):
        return tuple(count if own == axis else 1 for own, count in enumerate(shape))
    return (shape[axis],)


def _lined_up(given, x, axis, absent=None):
    values = single(given, absent)
    if values.ndim != 1:
        return values
    return values.reshape(-1, *[1] * (len(x.shape) - 1 - axis % len(x.shape)))


def _draw_quantize(draw):
    shape, dtype = draw.shape(min_rank=1), draw.choice((I8, U8, I32))
    axis = draw.axis(shape)
    own = _along(draw, shape, axis)
    zero = finite(draw, draw.choice((I8, I32, BF16)), own, 20)
    x = draw.tensor(draw.dtype(CUBE_TYPES), shape, tame=True)
    return [x, positive(draw, own, 0.1), draw.optional(zero), dtype, axis, Out(dtype)]


def _quantize(x, scale, zero, dtype, axis, _out):
    values = single(x) / _lined_up(scale, x, axis) + _lined_up(zero, x, axis, 0)
    return Expected(saturated(values, dtype), dtype)


def _draw_ascend_quant(draw, has_axis=False):
    shape, dtype = draw.shape(min_rank=2), draw.dtype(CUBE_TYPES)
    axis = draw.choice((-1, -2)) if has_axis else -1
    own = _along(draw, shape, axis)
    terms = positive(draw, own, 4, dtype), draw.optional(finite(draw, dtype, own, 20))
    options = [draw.flag(), draw.choice(list(ROUNDINGS)), I8.code, *[axis] * has_axis]
    return [draw.tensor(dtype, shape, tame=True), *terms, *options, Out(I8)]


def _ascend_quant(x, scale, offset, twice, rounding, _dtype, *rest):
    axis = rest[0] if len(rest) == 2 else -1
    factor = _lined_up(scale, x, axis)
    values = single(x) * (factor if twice else 1) * factor + _lined_up(offset, x, axis, 0)
    return Expected(saturated(values, I8, ROUNDINGS[rounding]), I8)


def _draw_anti_quant(draw):
    shape, dtype = draw.shape(min_rank=1), draw.choice((F16, BF16))
    own = _along(draw, shape, -1)
    terms = finite(draw, F32, own), draw.optional(finite(draw, F32, own, 20))
    return [draw.tensor(I8, shape), *terms, dtype.code, draw.flag(), Out(dtype)]


def _anti_quant(x, scale, offset, _dtype, twice, out):
    values = (single(x) + single(offset, -0.0)) * single(scale) * (single(scale) if twice else 1)
    return Expected(values, out.dtype)


def _draw_dynamic(draw):
    shape, dtype = draw.shape(min_rank=2, empty=False), draw.dtype(CUBE_TYPES)
    smoothing = draw.optional(positive(draw, shape[-1:], 1, dtype))
    x = finite(draw, dtype, shape, 5, whole=draw.chance(0.2))
    return [x, smoothing, Out(I8), Out(F32)]


def _dynamic(x, smoothing, *_outs):
    values, scales = quantise_lines(single(x) * single(smoothing, 1))
    return Expected(values, I8), Expected(scales, F32)


def _draw_dynamic_v2(draw):
    x, smoothing, *outs = _draw_dynamic(draw)
    ends = None
    if smoothing and not draw.chance(0.5):
        rows, groups = x.values[..., 0].size, draw.randint(1, 5)
        ends = tensor(I32, [*sorted(draw.randint(0, rows) for _ in range(groups - 1)), rows])
        smoothing = positive(draw, (groups, x.shape[-1]), 1, x.dtype)
    return [x, smoothing, ends, I8.code, *outs, None if draw.chance(0.5) else Out(F32)]


def _dynamic_v2(x, smoothing, ends, _dtype, _y, _scales, offsets):
    if ends:
        rows = np.repeat(smoothing.values, np.diff(ends.values, prepend=0), 0)
        smoothing = Tensor(smoothing.dtype, rows.reshape(x.shape))
    if not offsets:
        return _dynamic(x, smoothing)
    values = single(x) * single(smoothing, 1)
    top = values.max(-1, keepdims=True)
    scales = (top - values.min(-1, keepdims=True)) / np.float32(255)
    with np.errstate(all="ignore"):
        shifts = np.float32(127) - top / scales
        whole = saturated(values / scales + shifts)
    columns = (Expected(each[..., 0], F32, signed_zeros=False) for each in (scales, shifts))
    return Expected(whole, I8), *columns


def _draw_packing(draw, has_mode=False):
    count = draw.randint(2, 70)
    scale = finite(draw, F32, draw.choice(((count,), (1, count))))
    if draw.chance(0.4):  # ties
        scale = tensor(F32, (scale.values.view(np.uint32) & 0xFFFFF000).view(np.float32))
    offset = finite(draw, F32, (1,) if draw.chance(0.3) else scale.shape, 200)
    return [
        scale,
        draw.optional(offset),
        *[draw.randint(0, 1)] * has_mode,
        Out(draw.choice((I64, U64))),
    ]


def _packing(scale, offset, *rest):
    values = scale.values.astype(np.float64)
    if rest[:-1] == (1,):
        fraction, exponent = np.frexp(values)
        values = np.ldexp(np.rint(fraction * 2**11), exponent - 11)
    dtype = rest[-1].dtype
    return Expected(packed(values, single(offset, 0)).astype(dtype.carrier), dtype)


ENTRIES = {
    "Quantize": Entry(_draw_quantize, _quantize, (2,)),
    "AscendQuant": Entry(_draw_ascend_quant, _ascend_quant, (2,), effort=0.5),
    "AscendQuantV3": Entry(lambda draw: _draw_ascend_quant(draw, True), _ascend_quant, (2,)),
    "AscendAntiQuant": Entry(_draw_anti_quant, _anti_quant, (2,), effort=0.5),
    "DynamicQuant": Entry(_draw_dynamic, _dynamic, (1,), effort=0.5),
    "DynamicQuantV2": Entry(_draw_dynamic_v2, _dynamic_v2, (1, 2, 6)),
    "TransQuantParamV2": Entry(_draw_packing, _packing, (1,), effort=0.25),
    "TransQuantParamV3": Entry(lambda draw: _draw_packing(draw, True), _packing, (1,), effort=0.5),
}
