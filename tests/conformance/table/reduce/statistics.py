"""Reductions that take several passes."""

import math

import numpy as np
import torch
from support.dtypes import (
    BOOL,
    F32,
    FLOATS,
)

from ...arguments import Out, Tensor
from ...draw import Discard
from ...expected import Expected, ulps, within
from ...semantics import compute_type, in_torch
from ..common.autograd import in_double, near, rounded
from ..common.indices import brief, small_integers
from .reduce import (
    NORM_ULPS,
    SUM_ULPS,
    draw_reduction,
    reduced_rows,
)


def _variance(root, with_means, corrections=(0, 1, 1, 3)):
    def draw_arguments(draw):
        x = draw.tensor(draw.dtype(FLOATS), draw.shape(), tame=True)
        (axes, keep), outs = draw_reduction(draw, x, draw.axes, *[x.dtype] * (1 + with_means))
        return [x, axes, draw.choice(corrections), keep, *outs]

    def oracle(x, axes, correction, *_):
        rows = reduced_rows(x.values.astype(np.float64), axes)
        like, length = compute_type(x.dtype).carrier, np.float64(rows.shape[-1])
        means = rows.sum(-1) / length
        mean_error = ulps(SUM_ULPS, np.abs(rows).sum(-1) / length, like)
        freedom = max(length - correction, np.float64(0))
        squares = ((rows - means[..., None]) ** 2).sum(-1)
        # An error in the mean adds its square to each term.
        want, most = squares / freedom, (squares + length * mean_error**2) / freedom
        if root:
            want, most = np.sqrt(want), np.sqrt(most)
        tolerance = most - want + ulps(SUM_ULPS, want, like)
        spread = Expected(want, x.dtype, tolerance, signed_zeros=False)
        return (spread, Expected(means, x.dtype, mean_error, signed_zeros=False))[: 1 + with_means]

    return brief(draw_arguments, oracle, (1,))


def _draw_log_sum_exp(draw):
    x = draw.tensor(draw.dtype((*FLOATS, BOOL)), draw.shape(), tame=True)
    where, outs = draw_reduction(draw, x, draw.axes, x.dtype if x.dtype in FLOATS else F32)
    return [x, *where, *outs]


def _log_sum_exp(x, axes, _keep, out):
    want = in_torch(torch.logsumexp, reduced_rows(x.values.astype(np.float64), axes), -1)
    bounds = within(SUM_ULPS, np.abs(want) + 1, compute_type(out.dtype).carrier)
    return Expected(want, out.dtype, signed_zeros=False, **bounds)


def _draw_distances(draw):
    dtype, (*batch, width) = draw.dtype(FLOATS), draw.shape(min_rank=1)[-3:]
    shapes = [(*draw.broadcastable(tuple(batch)), draw.randint(2, 4), width) for _ in "12"]
    order = draw.choice((2.0, 2.0, 1.0, 0.0, 3.0, math.inf))
    return [*(small_integers(draw, dtype, shape) for shape in shapes), order, 0, Out(dtype)]


def _distances(first, second, order, *_):
    wide = (x.values.astype(np.float64) for x in (first, second))
    want = in_torch(torch.cdist, *wide, order, "donot_use_mm_for_euclid_dist")
    return Expected(want, first.dtype, ulps(NORM_ULPS, want, compute_type(first.dtype).carrier))


def _draw_distances_backward(draw):
    dtype, (*batch, width) = draw.dtype(FLOATS), draw.shape(min_rank=1, empty=False)[-3:]
    rows, width = [draw.randint(2, 4) for _ in "12"], min(width, 40)
    first, second = (small_integers(draw, dtype, (*batch, count, width)) for count in rows)
    order = draw.choice((3.0, 2.5, 2.0, 1.0, 0.5, 0.0, -1.0))
    distances = _distances(first, second, math.inf if order < 0 else order).values
    gradient = small_integers(draw, dtype, distances.shape)
    return [gradient, first, second, rounded(dtype, distances), order, Out(dtype)]


def _distances_backward(gradient, first, second, distances, order, _out):
    weights, *rest = map(in_double, (gradient, first, second))
    rest += [math.inf if order < 0 else order, in_double(distances)]
    want = torch.ops.aten._cdist_backward(weights, *rest).numpy()
    # The terms of a sum may cancel. Each is at most its weight, unless the order is below 1.
    slope = np.maximum(rest[-1].numpy(), 1) ** (0.5 if order == 0.5 else 0)
    sizes = (weights.abs().numpy() * slope).sum(-1, keepdims=True)
    return near(want, first.dtype, NORM_ULPS, np.broadcast_to(sizes, want.shape))


def _draw_pairs(draw):
    rows, _, order, _, out = _draw_distances(draw)
    if not rows.values.size:
        raise Discard
    return [Tensor(rows.dtype, rows.values.reshape(-1, rows.shape[-1])[:9]), order, out]


def _pair_distances(rows, order, _out):
    every = _distances(rows, rows, order)
    later = np.triu_indices(rows.shape[0], 1)
    return Expected(every.values[later], rows.dtype, every.tolerance[later])


ENTRIES = {
    "Var": _variance(root=False, with_means=False, corrections=(False, True)),
    "VarCorrection": _variance(root=False, with_means=False),
    "VarMean": _variance(root=False, with_means=True),
    "Std": _variance(root=True, with_means=False),
    "StdMeanCorrection": _variance(root=True, with_means=True),
    "LogSumExp": brief(_draw_log_sum_exp, _log_sum_exp, (1,)),
    "Cdist": brief(_draw_distances, _distances),
    "CdistBackward": brief(_draw_distances_backward, _distances_backward),
    "Pdist": brief(_draw_pairs, _pair_distances),
}
