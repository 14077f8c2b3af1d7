"""The choice of experts, against float64. Scores are drawn equal or well apart."""

import numpy as np
import torch
from support.dtypes import BOOL, F32, I32

from ...arguments import Out, tensor
from ...expected import Expected, within
from ...semantics import in_torch
from ..common.entry import Entry
from ..common.experts import draw_tokens
from ..common.products import CUBE_TYPES, finite, wide

ULPS = 32
EPSILON = 1e-20


def _logits(draw, dtype, shape):
    return tensor(dtype, draw.numpy.integers(-64, 65, shape) / 16)


def _best(scores, count):
    return np.argsort(-scores, axis=-1, kind="stable")[..., :count]


def _near(values, dtype):
    return Expected(values, dtype, **within(ULPS, values, np.float32))


def _rank(x, bias, kept, groups, group_score, scoring):
    """Returns the scores, those by which experts are chosen, and those of the groups."""
    scores = in_torch(torch.sigmoid, x) if scoring else in_torch(torch.softmax, x, 1)
    grouped = (scores + bias).reshape(len(x), groups, x.shape[1] // groups)
    totals = np.sort(grouped, -1)[..., -1 - group_score :].sum(-1)
    is_kept = np.zeros(totals.shape, bool)
    np.put_along_axis(is_kept, _best(totals, kept), True, 1)
    return scores, np.where(is_kept[..., None], grouped, -9).reshape(x.shape), totals


def _draw_gate(draw):
    tokens, k, _, _ = draw_tokens(draw)
    groups, size, dtype = draw.randint(1, 4), draw.randint(4, 9), draw.dtype(CUBE_TYPES)
    options = [draw.randint(1, groups), groups, draw.randint(0, 1)]
    x, scoring = _logits(draw, dtype, (tokens, groups * size)), draw.randint(0, 1)
    bias = draw.optional(finite(draw, dtype, x.shape[1:], 0.2))
    for scores in _rank(wide(x), wide(bias), *options, scoring)[1:]:
        gaps = np.diff(np.sort(scores, 1))
        x.values[((gaps > 0) & (gaps < 1e-5)).any(1)] = np.nan
    x.values = x.values[~np.isnan(x.values).any(1)]
    keeps = not draw.chance(0.5)
    outs = [Out(dtype), Out(I32), Out(F32) if keeps else None]
    return [x, bias, k, *options, 0, scoring, keeps, draw.choice((1.0, 2.5)), EPSILON, *outs]


def _gate(x, bias, k, kept, groups, group_score, _renorm, scoring, keeps, scale, *_rest):
    scores, ranked, _ = _rank(wide(x), wide(bias), kept, groups, group_score, scoring)
    chosen = _best(ranked, k)
    weights = np.take_along_axis(scores, chosen, 1)
    if scoring:
        weights = weights / (weights.sum(1, keepdims=True) + EPSILON)
    return (_near(weights * scale, x.dtype), Expected(chosen, I32), _near(scores, F32))[: 2 + keeps]


def _draw_softmax(draw):
    tokens, k, experts, _ = draw_tokens(draw)
    shape = (draw.randint(1, 3), tokens) if draw.chance(0.3) else (tokens,)
    x = _logits(draw, draw.dtype(CUBE_TYPES), (*shape, experts))
    finished = draw.optional(tensor(BOOL, draw.numpy.random(shape) < 0.3))
    return [x, finished, k, Out(x.dtype), Out(I32), Out(I32)]


def _softmax_v2(x, finished, k, renormalises, keeps, *_outs):
    scores, chosen = in_torch(torch.softmax, wide(x), -1), _best(wide(x), k)
    weights = np.take_along_axis(scores, chosen, -1)
    if renormalises:
        weights = weights / weights.sum(-1, keepdims=True)
    if finished:
        chosen = np.where(finished.values[..., None], x.shape[-1], chosen)
    return (_near(weights, x.dtype), Expected(chosen, I32), _near(scores, F32))[: 2 + keeps]


def _softmax(x, finished, k, *_outs):
    weights, chosen = _softmax_v2(x, finished, k, 0, False)
    places = np.arange(chosen.values.size).reshape(k, *x.shape[:-1])
    return weights, chosen, Expected(np.moveaxis(places, 0, -1), I32)


def _draw_softmax_v2(draw):
    *inputs, weights, experts, _ = _draw_softmax(draw)
    renormalises = int(draw.chance(0.5))
    keeps = not renormalises and not draw.chance(0.5)
    return [*inputs, renormalises, keeps, weights, experts, Out(F32) if keeps else None]


ENTRIES = {
    "MoeGatingTopK": Entry(_draw_gate, _gate, (1,)),
    "MoeGatingTopKSoftmax": Entry(_draw_softmax, _softmax, (1,), effort=0.5),
    "MoeGatingTopKSoftmaxV2": Entry(_draw_softmax_v2, _softmax_v2, (1, 7), effort=0.5),
}
