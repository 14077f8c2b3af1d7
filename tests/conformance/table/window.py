"""Operators on windows of images. Only averages are inexact."""

import numpy as np
from support.dtypes import EVERY_DTYPE, FLOATS, REALS
from torch.nn import functional

from ..arguments import Out
from ..draw import Discard
from ..expected import Expected, ulps
from ..semantics import compute_type, in_torch
from .entry import Entry

AVERAGE_ULPS = 16  # of the average of the magnitudes


def _draw_image(draw, dtypes, tame=False):
    if draw.size == "large":
        shape = (2, 3, draw.randint(150, 220), draw.randint(150, 220))
    elif draw.size == "plain":
        shape = (2, 3, 12, 14)
    else:
        batch = 0 if draw.chance(0.05) else draw.randint(1, 3)
        sides = [draw.randint(1, draw.choice((4, 12, 40))) for _ in "hw"]
        shape = (batch, draw.randint(1, 4), *sides)[draw.chance(0.3) :]
    return draw.tensor(draw.dtype(dtypes), shape, tame)


def _draw_setting(draw, low, high):
    return tuple(draw.randint(low, high) for _ in range(1 if draw.chance(0.2) else 2))


def _pair(setting):
    return (setting * 2)[:2]


def _in_torch(function, values, *settings):
    try:
        return in_torch(function, values.astype(np.float64), *settings)
    except RuntimeError as error:
        if "too small" in str(error) or "at least one" in str(error):  # no window fits
            raise Discard from error
        raise


def _numbered(x):
    """Counts from 1, which leaves 0 for padding."""
    return np.arange(1, x.values.size + 1).reshape(x.shape)


def _looked_up(x, numbers):
    return Expected(np.insert(x.values.ravel(), 0, 0)[numbers.astype(int)], x.dtype)


def _draw_im2col(draw):
    x = _draw_image(draw, EVERY_DTYPE)
    settings = [_draw_setting(draw, *bounds) for bounds in ((1, 3), (1, 3), (0, 4), (1, 4))]
    return [x, *settings, Out(x.dtype)]


def _im2col(x, *rest):
    return _looked_up(x, _in_torch(functional.unfold, _numbered(x), *map(_pair, rest[:-1])))


def _draw_pool(draw, tame=False):
    x, kernel = _draw_image(draw, FLOATS, tame), _draw_setting(draw, 1, 5)
    strides = () if draw.chance(0.2) else _draw_setting(draw, 1, 4)
    pads = tuple(draw.randint(0, side // 2) for side in kernel)
    return x, kernel, strides, pads


def _draw_average_pool(draw):
    x, *settings = _draw_pool(draw, tame=True)
    divisor = draw.choice((1, 7, -2)) if draw.chance(0.2) else 0
    return [x, *settings, draw.flag(), draw.flag(), divisor, draw.randint(0, 3), Out(x.dtype)]


def _average_pool(x, kernel, strides, pads, rounds_up, counts_padding, divisor, *_):
    settings = (kernel, strides or kernel, pads, rounds_up, counts_padding, divisor or None)
    magnitudes = _in_torch(functional.avg_pool2d, np.abs(x.values), *settings)
    tolerance = ulps(AVERAGE_ULPS, magnitudes, compute_type(x.dtype).carrier)
    averages = _in_torch(functional.avg_pool2d, x.values, *settings)
    return Expected(averages, x.dtype, tolerance, signed_zeros=False)


def _draw_max_pool(draw):
    x, kernel, strides, pads = _draw_pool(draw)
    rounds_up = draw.choice((0, 1, 2**32))
    if draw.chance(0.4):
        pads = draw.choice(((), _pair(pads) * 2))
    elif not rounds_up and draw.chance(0.5):
        pads = (*_pair(pads), *(draw.randint(0, side // 2) for side in _pair(kernel)))
    return [x, kernel, strides, 0, pads, (1,) * draw.choice((0, 1, 2, 4)), rounds_up, Out(x.dtype)]


def _max_pool(x, kernel, strides, _auto_pad, pads, _dilations, rounds_up, _out):
    values, (top, left, bottom, right) = x.values, ((pads or (0,)) * 4)[:4]
    if (top, left) != (bottom, right):  # PyTorch pads both ends alike
        widths = [(0, 0)] * (values.ndim - 2) + [(top, bottom), (left, right)]
        values, top, left = np.pad(values, widths, constant_values=-np.inf), 0, 0
    settings = (kernel, strides or kernel, (top, left), 1, bool(rounds_up))
    return Expected(
        _in_torch(functional.max_pool2d, values, *settings), x.dtype, signed_zeros=False
    )


def _draw_upsample(draw):
    x = _draw_image(draw, REALS)
    size = [draw.choice((side, 2 * side, draw.randint(2, 3 * side))) for side in x.shape[-2:]]
    return [x, tuple(size), Out(x.dtype)]


def _upsample(x, size, _out):
    planes = _numbered(x).reshape(-1, 1, *x.shape[-2:]).astype(np.float32)
    numbers = in_torch(functional.interpolate, planes, size)
    return _looked_up(x, numbers.reshape(*x.shape[:-2], *size))


ENTRIES = {
    "AvgPool2d": Entry(_draw_average_pool, _average_pool, effort=2),
    "Im2col": Entry(_draw_im2col, _im2col, effort=2),
    "MaxPool": Entry(_draw_max_pool, _max_pool, effort=2),
    "UpsampleNearest2d": Entry(_draw_upsample, _upsample),
}
