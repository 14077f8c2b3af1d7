"""Rotary position embedding. Two products and a sum in float32, so it is exact."""

import numpy as np
from support.dtypes import BF16, F16, F32

from ..arguments import Out
from ..expected import Expected
from .entry import Entry

DTYPES = (F16, BF16, F32)


def _draw_rotary(draw):
    mode, (*rest, width) = draw.randint(0, 3), draw.shape(min_rank=1)
    shape = (*rest, width + -width % (4 if mode == 2 else 2))
    x, *angles = draw.dtypes(DTYPES, 3)
    tables = [draw.tensor(dtype, draw.broadcastable(shape)) for dtype in angles]
    return [draw.tensor(x, shape), *tables, mode, Out(x)]


def _rotary(x, cos, sin, mode, _out):
    values = x.values.astype(np.float32)
    even, odd = values[..., ::2], values[..., 1::2]
    if mode == 0:
        first, second = np.split(values, 2, -1)
        turned = np.concatenate([-second, first], -1)
    elif mode == 1:
        turned = np.stack([-odd, even], -1).reshape(x.shape)
    elif mode == 2:
        first, second, third, fourth = np.split(values, 4, -1)
        turned = np.concatenate([-second, first, -fourth, third], -1)
    else:
        values, turned = np.concatenate([even, odd], -1), np.concatenate([-odd, even], -1)
    cosines, sines = cos.values.astype(np.float32), sin.values.astype(np.float32)
    return Expected(values * cosines + turned * sines, x.dtype)


ENTRIES = {"RotaryPositionEmbedding": Entry(_draw_rotary, _rotary, effort=3)}
