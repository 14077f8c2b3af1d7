"""Adding up the experts' rows, against float64."""

import numpy as np
from support.dtypes import F32, I32

from ...arguments import Out, tensor
from ...expected import Expected
from ..common.entry import Entry
from ..common.experts import draw_tokens
from ..common.products import CUBE_TYPES, finite, sum_tolerance, wide


def _draw_rows(draw, has_weights=True):
    """Returns the rows, of which the last may have been dropped, the places and the weights."""
    tokens, k, _, features = draw_tokens(draw)
    dtype, count = draw.dtype(CUBE_TYPES), tokens * k
    rows = finite(draw, dtype, (draw.randint(0, count) if draw.chance(0.3) else count, features))
    weights = finite(draw, draw.choice((dtype, F32)), (tokens, k)) if has_weights else None
    return rows, tensor(I32, draw.numpy.permutation(count)), weights


def _picked(rows, table):
    """[tokens, K, features], with zeros where a place names no row."""
    padded = np.concatenate([rows, np.zeros((1, rows.shape[1]))])
    return padded[np.where((table >= 0) & (table < len(rows)), table, -1)]


def _sum(terms, dtype, axis=1):
    tolerance = sum_tolerance(np.abs(terms).sum(axis), terms.shape[axis] + 4)
    return Expected(terms.sum(axis), dtype, tolerance, signed_zeros=False)


def _table(places, weights):
    return places.values.reshape(weights.shape) if weights else places.values[:, None]


def _draw_unpermute(draw):
    rows, places, weights = _draw_rows(draw, not draw.chance(0.25))
    return [rows, places, weights, False, draw.optional((1,)), Out(rows.dtype)]


def _unpermute(rows, places, weights, *_rest):
    terms = _picked(wide(rows), _table(places, weights)) * wide(weights, 1)[..., None]
    return _sum(terms, rows.dtype)


def _draw_unpermute_gradient(draw):
    rows, places, weights, *options, _ = _draw_unpermute(draw)
    dy = finite(draw, rows.dtype, (len(_table(places, weights)), rows.shape[1]))
    outs = [Out(rows.dtype, rows.shape), weights and Out(weights.dtype)]
    return [rows if weights else draw.optional(rows), dy, places, weights, *options, *outs]


def _unpermute_gradient(rows, dy, places, weights, _padded, _shape, out, _weights_out):
    table, spread = _table(places, weights), wide(dy)[:, None]
    gradient = np.zeros((table.size, dy.shape[1]), np.float32)
    gradient[table] = spread * wide(weights, 1)[..., None]
    first = Expected(gradient[: out.shape[0]], dy.dtype)
    return (
        (first, _sum(_picked(wide(rows), table) * spread, weights.dtype, 2)) if weights else first
    )


def _draw_permute_gradient(draw):
    rows, places, weights = _draw_rows(draw)
    return [rows, places, weights.shape[1], False, Out(rows.dtype)]


def _permute_gradient(rows, places, k, *_rest):
    return _sum(_picked(wide(rows), places.values.reshape(-1, k)), rows.dtype)


def _draw_finalize_v2(draw, is_v1=False):
    def optional(argument):
        return argument if is_v1 else draw.optional(argument)

    tokens, k, experts, features = draw_tokens(draw)
    dtype, mode = draw.dtype(CUBE_TYPES), 0 if is_v1 else draw.randint(0, 3)
    weights = optional(finite(draw, dtype, (tokens, k)))
    k = k if weights else 1
    shape = (experts, draw.randint(1, 5)) if mode % 2 else (tokens * k,)
    places = draw.numpy.integers(-(mode % 2), max(np.prod(shape), 1), tokens * k)
    residuals = [finite(draw, dtype, (tokens, features)) for _ in "12"]
    bias = optional(finite(draw, dtype, (experts, features)))
    chosen = tensor(I32, draw.numpy.integers(0, experts, (tokens, k)))
    terms = [optional(residuals[0]), draw.optional(residuals[1]), bias, weights, bias and chosen]
    return [finite(draw, dtype, (*shape, features)), tensor(I32, places), *terms, mode, Out(dtype)]


def _finalize_v2(rows, places, first, second, bias, weights, chosen, mode, _out):
    table = _table(places, weights)
    table = table if mode >= 2 else table.reshape(table.shape[::-1]).T
    factors = wide(weights, 1)[..., None]
    terms = [_picked(wide(rows).reshape(-1, rows.shape[-1]), table) * factors]
    terms += [wide(bias)[chosen.values] * factors] if bias else []
    terms += [wide(each)[:, None] for each in (first, second) if each]
    return _sum(np.concatenate(terms, 1), rows.dtype)


def _draw_finalize(draw):
    rows, places, *terms, chosen, _, out = _draw_finalize_v2(draw, is_v1=True)
    return [rows, *terms, places, chosen, out]


def _finalize(rows, first, second, bias, weights, places, chosen, out):
    return _finalize_v2(rows, places, first, second, bias, weights, chosen, 0, out)


ENTRIES = {
    "MoeTokenUnpermute": Entry(_draw_unpermute, _unpermute, (2, 4)),
    "MoeTokenUnpermuteGrad": Entry(_draw_unpermute_gradient, _unpermute_gradient, (3, 5)),
    "MoeTokenPermuteGrad": Entry(_draw_permute_gradient, _permute_gradient, effort=0.5),
    "MoeFinalizeRouting": Entry(_draw_finalize, _finalize, (2,), effort=0.25),
    "MoeFinalizeRoutingV2": Entry(_draw_finalize_v2, _finalize_v2, (2, 3, 4, 5, 6)),
}
