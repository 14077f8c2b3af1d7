"""Sorting. It is stable even when the caller does not ask, so it is exact."""

import numpy as np
from support.dtypes import I32, I64, REALS

from ..arguments import Out
from ..expected import Expected
from .entry import Entry


def _draw_argsort(draw):
    x = draw.tensor(draw.dtype(REALS), draw.shape())
    return [x, draw.axis(x.shape), draw.flag(), Out(I32 if draw.chance(0.2) else I64)]


def _order(x, axis, descending):
    values = np.atleast_1d(x.values)
    if not descending:
        return np.argsort(values, axis, kind="stable")
    # Reversing before and after keeps equal elements in their order.
    backwards = np.argsort(np.flip(values, axis), axis, kind="stable")
    return values.shape[axis] - 1 - np.flip(backwards, axis)


def _argsort(x, axis, descending, _out):
    return Expected(_order(x, axis, descending).reshape(x.shape), I64)


def _draw_sort(draw):
    x, axis, descending, indices = _draw_argsort(draw)
    return [x, draw.flag(), axis, descending, Out(x.dtype), indices]


def _sort(x, _stable, axis, descending, *_outs):
    order = _order(x, axis, descending)
    values = np.take_along_axis(np.atleast_1d(x.values), order, axis)
    return Expected(values.reshape(x.shape), x.dtype), Expected(order.reshape(x.shape), I64)


ENTRIES = {
    "Argsort": Entry(_draw_argsort, _argsort, effort=4),
    "Sort": Entry(_draw_sort, _sort, effort=2),
}
