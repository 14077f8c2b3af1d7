"""Reductions and scans. Only sums, products and norms of floats are inexact."""

import math
from functools import partial

import numpy as np
import torch
from support.dtypes import (
    BOOL,
    F32,
    F64,
    FLOATS,
    I32,
    I64,
    INTEGERS,
    NUMBERS,
    REALS,
    Category,
)

from ..arguments import Out, Tensor
from ..draw import Discard
from ..expected import Expected, ulps
from ..semantics import convert, in_torch, load
from .entry import Entry

SUM_ULPS = 16  # of the sum of magnitudes, for any length; a plain loop errs by hundreds
NORM_ULPS = 16
EFFORT = 3


def _normalise(axes, shape):
    """Takes an axis, a list, or None or () for all."""
    if not shape or axes in (None, ()):
        return tuple(range(len(shape)))
    return tuple(sorted(axis % len(shape) for axis in np.atleast_1d(axes).tolist()))


def _rows(values, axes):
    """Gathers the reduced axes into one, the last. It is contiguous, so NumPy sums pairwise."""
    axes = _normalise(axes, values.shape)
    kept = [axis for axis in range(values.ndim) if axis not in axes]
    length = math.prod(values.shape[axis] for axis in axes)
    shape = (*(values.shape[axis] for axis in kept), length)
    return np.ascontiguousarray(values.transpose(*kept, *axes)).reshape(shape)


def _nonempty_rows(values, axes):
    rows = _rows(values, axes)
    if not rows.shape[-1]:
        raise Discard
    return rows


def _reduced_shape(draw, shape, axes, keep):
    axes = _normalise(axes, shape)
    single = all(axis in axes or length == 1 for axis, length in enumerate(shape))
    if single and draw.chance(0.3):  # one element may come in any shape
        return (1,) * draw.randint(0, 3)
    if keep:
        return tuple(1 if axis in axes else length for axis, length in enumerate(shape))
    return tuple(length for axis, length in enumerate(shape) if axis not in axes)


def _over(draw, x, pick, *out_dtypes):
    """Returns [axes, keepdim] and the outputs; `pick` is draw.axis or draw.axes."""
    axes, keep = pick(x.shape), draw.flag()
    shape = _reduced_shape(draw, x.shape, axes, keep)
    return [axes, keep], [Out(dtype, shape) for dtype in out_dtypes]


def _accumulator(draw, source, allowed):
    """A `dtype` argument: mostly what PyTorch would pass."""
    usual = source if source in FLOATS else I64
    return usual if usual in allowed and not draw.chance(0.3) else draw.dtype(allowed)


def _summands(draw, allowed):
    x = draw.tensor(draw.dtype(REALS), draw.shape(), tame=True)
    return x, _accumulator(draw, x.dtype, allowed)


def _draw_sum(allowed):
    def draw_arguments(draw):
        x, dtype = _summands(draw, allowed)
        where, outs = _over(draw, x, draw.axes, dtype)
        return [x, *where, dtype, *outs]

    return draw_arguments


def _sum(x, axes, _keep, dtype, _out, mean=False):
    rows = _rows(load(x, dtype), axes)
    if dtype.category == Category.INTEGER:
        return Expected(rows.sum(-1, dtype.carrier), dtype)
    wide = rows.astype(np.float64)
    divisor = np.float64(rows.shape[-1] if mean else 1)
    count = min(SUM_ULPS, rows.shape[-1] + 1)
    tolerance = ulps(count, np.abs(wide).sum(-1) / divisor, rows.dtype)
    return Expected(wide.sum(-1) / divisor, dtype, tolerance, signed_zeros=False)


def _factors(draw):
    """No product of floats leaves float32's range, so the order of multiplying matters little."""
    source, shape = draw.dtype(REALS), draw.shape()
    x = draw.tensor(source, shape, tame=True)
    if source not in FLOATS:
        if source is not BOOL and draw.flag():  # even factors soon wrap to 0
            x.values = np.asarray(x.values | 1)
        return x, _accumulator(draw, source, INTEGERS)
    spread = draw.numpy.standard_normal(shape) / max(x.values.size, 1) ** 0.75
    ordinary = np.isfinite(x.values) & (x.values != 0)
    values = np.where(ordinary, np.copysign(np.exp(spread), x.values), x.values)
    return Tensor(source, convert(values, source)), _accumulator(draw, source, FLOATS)


def _draw_product(draw):
    x, dtype = _factors(draw)
    return [x, dtype, Out(dtype)]


def _draw_product_along(draw):
    x, dtype = _factors(draw)
    where, outs = _over(draw, x, draw.axis, dtype)
    return [x, *where, dtype, *outs]


def _product(x, axes, _keep, dtype, _out):
    rows = _rows(load(x, dtype), axes)
    if dtype.category == Category.INTEGER:
        return Expected(rows.prod(-1, dtype.carrier), dtype)
    want = rows.prod(-1, np.float64)
    return Expected(want, dtype, ulps(rows.shape[-1] + 1, want, rows.dtype))


def _draw_cumsum(draw):
    x, dtype = _summands(draw, NUMBERS)
    return [x, draw.axis(x.shape), dtype, Out(dtype)]


def _cumsum(x, axis, dtype, _out):
    values = np.atleast_1d(convert(x.values, dtype))
    if dtype.category == Category.INTEGER:
        return Expected(values.cumsum(axis, dtype.carrier).reshape(x.shape), dtype)
    wide = values.astype(np.float64)
    tolerance = ulps(values.shape[axis], np.abs(wide).cumsum(axis), np.float64).reshape(x.shape)
    return Expected(wide.cumsum(axis).reshape(x.shape), dtype, tolerance, signed_zeros=False)


def _contenders(draw):
    """Long rows of random values nearly always hold NaN or their type's extreme; tame ones less."""
    return draw.tensor(draw.dtype(REALS), draw.shape(), tame=draw.flag())


def _extreme(x, axes, largest):
    rows = _nonempty_rows(x.values, axes)
    result = rows.max(-1) if largest else rows.min(-1)
    if x.dtype in FLOATS:
        winning_zero = ((rows == 0) & (np.signbit(rows) != largest)).any(-1)
        result = np.where(result == 0, np.where(winning_zero == largest, 0.0, -0.0), result)
    return Expected(result, x.dtype)


def _extreme_of_all(largest):
    def draw_arguments(draw):
        x = _contenders(draw)
        return [x, draw.out(x.dtype)]

    return Entry(draw_arguments, lambda x, _: _extreme(x, None, largest), effort=EFFORT)


def _extreme_over_axes(largest):
    def draw_arguments(draw):
        x = _contenders(draw)
        where, outs = _over(draw, x, draw.axes, draw.out(x.dtype).dtype)
        return [x, *where, *outs]

    return Entry(draw_arguments, lambda x, axes, *_: _extreme(x, axes, largest), (1,), EFFORT)


def _first_extreme(find, with_values):
    def draw_arguments(draw):
        x = _contenders(draw)
        dtypes = [draw.out(x.dtype).dtype] * with_values + [draw.choice((I64, I32))]
        where, outs = _over(draw, x, draw.axis, *dtypes)
        return [x, *where, *outs]

    def oracle(x, axis, *_):
        rows = _nonempty_rows(x.values, axis)
        indices = find(rows, axis=-1, keepdims=True)
        values = Expected(np.take_along_axis(rows, indices, -1)[..., 0], x.dtype)
        return (values,) * with_values + (Expected(indices[..., 0], I64),)

    return Entry(draw_arguments, oracle, effort=EFFORT)


def _quantifier(function):
    def draw_arguments(draw):
        x = draw.tensor(draw.dtype(REALS) if draw.flag() else BOOL, draw.shape())
        if draw.chance(0.5):  # so that a few elements decide
            rare = draw.numpy.random(x.shape) < 2 / max(x.values.size, 1)
            x = Tensor(x.dtype, convert(rare if function is np.any else ~rare, x.dtype))
        where, outs = _over(draw, x, draw.axes, draw.out(BOOL).dtype)
        return [x, *where, *outs]

    def oracle(x, axes, *_):
        return Expected(function(_rows(x.values, axes), -1), BOOL)

    return Entry(draw_arguments, oracle, (1,), EFFORT)


def _draw_norm(with_dtype):
    def draw_arguments(draw):
        x = draw.tensor(draw.dtype(FLOATS), draw.shape(), tame=True)
        order = draw.number(2, 2, 2, 1, 0, math.inf, -math.inf, 3, 0.5, -1)
        wider = with_dtype and draw.chance(0.3)
        dtype = draw.choice((F64, F64 if x.dtype is F64 else F32)) if wider else x.dtype
        where, outs = _over(draw, x, draw.axes, dtype)
        return [x, order, *where, *[dtype] * with_dtype, *outs]

    return draw_arguments


def _norm(x, order, axes, *rest):
    dtype, order = rest[-1].dtype, float(order.values)
    gather = _rows if 0 <= order < math.inf else _nonempty_rows
    rows = gather(load(x, dtype), axes)
    magnitudes = np.abs(rows.astype(np.float64))
    if math.isinf(order) or order == 0:
        return Expected(in_torch(torch.linalg.vector_norm, magnitudes, order, -1), dtype)
    want = (magnitudes**order).sum(-1) ** (1 / order)
    return Expected(want, dtype, ulps(NORM_ULPS / min(abs(order), 1), want, rows.dtype))


def _draw_bincount(draw):
    count, bins = math.prod(draw.shape()), draw.choice((1, 5, 100, 5000))
    dtype = draw.choice(INTEGERS)
    bins = min(bins, np.iinfo(dtype.carrier).max + 1)
    x = Tensor(dtype, draw.numpy.integers(0, bins, count, dtype.carrier))
    weights = None if draw.chance(0.5) else draw.tensor(draw.dtype((F32, F64)), (count,), True)
    min_length = draw.choice((0, 3, bins + 2))
    length = max(int(x.values.max()) + 1 if count else 0, min_length)
    out = Out(weights.dtype if weights else I64, (length,), caller_sized=True)
    return [x, weights, min_length, out]


def _bincount(x, weights, _min_length, out):
    def count(weights):
        return np.bincount(x.values.astype(np.int64), weights, out.shape[0])

    if weights is None:
        return Expected(count(None), I64)
    # PyTorch adds in order and in the weights' type, so each addition may round.
    tolerance = ulps(count(None) + 1, count(np.abs(weights.values)), weights.values.dtype)
    return Expected(count(weights.values), out.dtype, tolerance, signed_zeros=False)


ENTRIES = {
    "ReduceSum": Entry(_draw_sum(NUMBERS), _sum, (1,), 2 * EFFORT),
    "Mean": Entry(_draw_sum(FLOATS), partial(_sum, mean=True), (1,), EFFORT),
    "Prod": Entry(_draw_product, lambda x, *rest: _product(x, None, False, *rest)),
    "ProdDim": Entry(_draw_product_along, _product, effort=EFFORT),
    "Cumsum": Entry(_draw_cumsum, _cumsum, effort=EFFORT),
    "Max": _extreme_of_all(largest=True),
    "Min": _extreme_of_all(largest=False),
    "Amax": _extreme_over_axes(largest=True),
    "Amin": _extreme_over_axes(largest=False),
    "ArgMax": _first_extreme(np.argmax, with_values=False),
    "ArgMin": _first_extreme(np.argmin, with_values=False),
    "MaxDim": _first_extreme(np.argmax, with_values=True),
    "MinDim": _first_extreme(np.argmin, with_values=True),
    "All": _quantifier(np.all),
    "Any": _quantifier(np.any),
    "Norm": Entry(_draw_norm(with_dtype=False), _norm, (2,), EFFORT),
    "LinalgVectorNorm": Entry(_draw_norm(with_dtype=True), _norm, (2,), EFFORT),
    "Bincount": Entry(_draw_bincount, _bincount, optional=(1,)),
}
