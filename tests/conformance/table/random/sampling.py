"""Top-k and top-p. A case whose sums come too near its p to be sure of is discarded."""

import numpy as np
from support.dtypes import I32, I64

from ...arguments import Out, Tensor, tensor
from ...draw import Discard
from ...expected import Expected
from ...semantics import convert
from ..common.entry import Entry
from ..common.products import CUBE_TYPES, finite, length, wide


def _draw(draw):
    dtype, rows = draw.dtype(CUBE_TYPES), draw.randint(2, 4)
    width = 20_000 if draw.size == "large" else length(draw)
    logits = finite(draw, dtype, (rows, width), draw.choice((1, 5)), whole=draw.chance(0.2))
    masses = [draw.choice((0.0, 1.0, draw.random(), draw.random())) for _ in range(rows)]
    p = Tensor(dtype, convert(np.array(masses), dtype))
    k = tensor(draw.choice((I32, I64)), draw.numpy.integers(0, width + 2, rows))
    if draw.chance(0.5):
        p, k = draw.choice(((p, None), (None, k)))
    return [logits, p, k, Out(dtype)]


def _filtered(logits, p, k, _out):
    order = np.argsort(logits.values, -1, stable=True)
    ranked = np.take_along_axis(wide(logits), order, -1)
    for row, count in zip(ranked, k.values if k else (), strict=False):
        if 0 < count <= len(row):
            row[row < row[-count]] = -np.inf
    if p:
        weights = np.exp(ranked - ranked[:, -1:])
        sums, limits = (weights.cumsum(-1) / weights.sum(-1, keepdims=True))[:, :-1], 1 - wide(p)
        is_close = np.isclose(sums, limits[:, None], rtol=1e-5, atol=1e-30) & (sums > 0)
        if is_close.any():
            raise Discard
        ranked[:, :-1][sums <= limits[:, None]] = -np.inf
    result = np.empty_like(ranked)
    np.put_along_axis(result, order, ranked, -1)
    return Expected(result, logits.dtype)


ENTRIES = {"ApplyTopKTopP": Entry(_draw, _filtered, optional=(1, 2))}
