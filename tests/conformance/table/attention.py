"""Fused attention."""

from collections import namedtuple

import numpy as np
from support.dtypes import BF16, BOOL, F16, F32, I8, U8

from ..arguments import Out, Tensor
from ..draw import Discard
from ..expected import Expected, ulps
from ..semantics import convert
from .entry import Entry
from .products import finite, length, sum_tolerance, wide

# Quantisation, paging, padding sizes and the shared prefix, all of which are refused.
UNSUPPORTED = range(7, 24)
Call = namedtuple(
    "Call",
    [
        *("query", "key", "value", "shift", "mask", "query_lengths", "key_lengths"),
        *(f"unsupported_{position}" for position in UNSUPPORTED),
        *("heads", "scale", "before", "after", "layout", "key_heads", "sparse_mode", "precision"),
        *("block_size", "antiquant_mode", "wants_lse", "key_mode", "value_mode", "out", "lse"),
    ],
    defaults=[None] * 39,
)
FULL_MASK, TOP_LEFT, BOTTOM_RIGHT, BAND = range(1, 5)  # sparseMode; 0 is a mask and a band
_TRIANGLE = np.triu(np.ones((2048, 2048), bool), 1)
_UNLIMITED = 2**31 - 1
_MOST_PRODUCTS = 6_000_000  # in a case that is not large
_ULP = float(np.finfo(np.float32).eps)


def _to_layout(values, layout):
    """From batch, head, position, depth."""
    if layout == b"BNSD":
        return values
    batch, heads, positions, depth = values.shape
    swapped = values.swapaxes(1, 2)
    return swapped.reshape(batch, positions, heads * depth) if layout == b"BSH" else swapped


def _from_layout(values, layout, heads):
    if layout == b"BSH":
        values = values.reshape(*values.shape[:2], heads, -1)
    return values if layout == b"BNSD" else values.swapaxes(1, 2)


def _sizes(draw):
    """Batch, key heads, query heads for each, queries, keys, depth and the values' depth."""
    if draw.size == "plain":
        return 2, 2, 2, 3, 5, 16, 16
    if draw.size == "large":
        return draw.choice(((1, 3, 3, 1, 1500, 64, 64), (2, 2, 2, 140, 600, 32, 32)))
    batch, key_heads, group = (draw.choice((1, 1, 2, 3)) for _ in range(3))
    queries, keys = 1 if draw.chance(0.2) else length(draw, 200), length(draw)
    depth = draw.choice((16, 16, 32, 64, 64, 80, 128, 256, 512, 1, 7, 40, 129))
    value_depth = draw.choice((8, 48, 128)) if draw.chance(0.15) else depth
    if batch * key_heads * group * queries * keys * depth > _MOST_PRODUCTS:
        raise Discard
    return batch, key_heads, group, queries, keys, depth, value_depth


def _hidden(draw, shape):
    """Scattered, or a suffix of each row, which lets whole blocks be skipped."""
    if draw.flag():
        return draw.numpy.random(shape) < draw.choice((0.1, 0.5, 0.9))
    return np.arange(shape[-1]) >= draw.numpy.integers(0, shape[-1] + 1, (*shape[:-1], 1))


def _draw_shift(draw, dtype, shape):
    if draw.chance(0.5):
        return None
    shape = (draw.choice((1, shape[0])), *shape[1:])
    stored = (shape[0], 1, *shape[2:]) if draw.chance(0.4) else shape
    values = draw.numpy.standard_normal(stored) * draw.choice((0, 1, 5))
    if draw.chance(0.5):
        values[_hidden(draw, stored)] = -np.inf
    return Tensor(dtype, np.broadcast_to(convert(values, dtype), shape))


def _draw_mask(draw, sparse_mode, batch, queries, keys):
    dtype = draw.choice((BOOL, I8, U8))
    if sparse_mode >= TOP_LEFT and queries > 1:
        return Tensor(dtype, _TRIANGLE.astype(dtype.carrier))
    if (sparse_mode != FULL_MASK or queries == 1) and draw.chance(0.5):
        return None
    shapes = [(queries, keys), (1, queries, keys), (1, 1, queries, keys), (batch, 1, queries, keys)]
    shape = draw.choice(shapes + [(batch, keys)] * (queries == 1))
    return Tensor(dtype, _hidden(draw, shape).astype(dtype.carrier))


def _draw_lengths(draw, batch, full):
    if not draw.chance(0.3):
        return None
    return tuple(draw.randint(0, full) for _ in range(draw.choice((1, batch))))


def _draw(draw):
    batch, key_heads, group, queries, keys, depth, value_depth = _sizes(draw)
    dtype, heads = draw.choice((F16, BF16)), key_heads * group
    layout = draw.choice((b"BSH", b"BSND", b"BNSD", b"BNSD_BSND"))
    pieces = batch if draw.chance(0.2) else 1

    def tensors(count, shape, spread=1):
        parts = (finite(draw, dtype, (batch // count, *shape), spread) for _ in range(count))
        return [Tensor(dtype, _to_layout(part.values, layout[:4])) for part in parts]

    def reach():
        return draw.randint(0, keys) if draw.chance(0.5) else draw.choice((65535, _UNLIMITED))

    sparse_mode = draw.randint(1, 4) if draw.chance(0.4) else 0
    wants_lse = not draw.chance(0.5)
    call = Call(
        query=tensors(1, (heads, queries, depth), draw.choice((1, 1, 8)))[0],
        key=tensors(pieces, (key_heads, keys, depth)),
        value=tensors(pieces, (key_heads, keys, value_depth)),
        shift=_draw_shift(draw, dtype, (batch, heads, queries, keys)),
        mask=_draw_mask(draw, sparse_mode, batch, queries, keys),
        query_lengths=_draw_lengths(draw, batch, queries) if queries > 1 else None,
        key_lengths=_draw_lengths(draw, batch, keys),
        heads=heads,
        scale=draw.choice((depth**-0.5, depth**-0.5, 0.3, 1.0)),
        before=reach(),
        after=reach(),
        layout=layout,
        key_heads=0 if group == 1 and draw.flag() else key_heads,
        sparse_mode=sparse_mode,
        precision=draw.randrange(2 if queries == 1 else 4),
        block_size=0,
        antiquant_mode=0,
        wants_lse=wants_lse,
        key_mode=0,
        value_mode=0,
        out=Out(dtype),
        lse=Out(F32) if wants_lse else None,
    )
    return list(call)


def _visible(call, queries, keys):
    """Which keys each query sees; it broadcasts to batch, head, query, key."""
    query_count = np.reshape(call.query_lengths or queries, (-1, 1, 1, 1))
    key_count = np.reshape(call.key_lengths or keys, (-1, 1, 1, 1))
    query, key = np.arange(queries)[:, None], np.arange(keys)
    visible = (query < query_count) & (key < key_count)
    if call.mask is None:
        return visible
    mode = call.sparse_mode if queries > 1 else FULL_MASK
    if mode <= FULL_MASK:
        visible = visible & (call.mask.values.reshape(-1, 1, queries, keys) == 0)
    ahead = key - query - (key_count - query_count if mode >= BOTTOM_RIGHT else 0)
    if mode in (TOP_LEFT, BOTTOM_RIGHT):
        return visible & (ahead <= 0)
    if mode == FULL_MASK:
        return visible
    return visible & (-call.before <= ahead) & (ahead <= call.after)


def _attention(*arguments):
    """A query that sees no key gives zeros, and a log-sum-exp of +inf."""
    call = Call(*arguments)

    def load(tensors, heads):
        values = _from_layout(np.concatenate(list(map(wide, tensors))), call.layout[:4], heads)
        return np.repeat(values, call.heads // heads, 1)

    query = load([call.query], call.heads)
    key, value = (load(tensors, call.key_heads or call.heads) for tensors in (call.key, call.value))
    (queries, depth), keys = query.shape[2:], key.shape[2]
    shift = wide(call.shift)
    scores = query @ key.mT * call.scale + shift
    scores = np.where(_visible(call, queries, keys), scores, -np.inf)
    seen = scores > -np.inf
    largest = np.where(seen.any(-1, keepdims=True), scores.max(-1, keepdims=True), 0)
    terms = np.exp(scores - largest)
    total = terms.sum(-1, keepdims=True)
    weights = terms / np.maximum(total, 1)

    # The error of a score is the relative error of its term.
    magnitude = np.abs(query) @ np.abs(key).mT * call.scale + np.abs(shift)
    error = sum_tolerance(magnitude, depth) + (4 + largest - scores) * _ULP
    error = np.where(seen, error, 0) * weights
    total_error = error.sum(-1, keepdims=True) + sum_tolerance(1.0, keys)
    spread = weights @ np.abs(value)
    tolerance = error @ np.abs(value) + spread * total_error + sum_tolerance(spread, keys)
    tolerance += np.where(total > 0, 1e-30, 0)  # terms that underflow

    want, tolerance = (_to_layout(part, call.layout[-4:]) for part in (weights @ value, tolerance))
    out = Expected(want, call.out.dtype, tolerance, signed_zeros=False)
    if not call.wants_lse:
        return out
    lse = np.where(total > 0, largest + np.log(total), np.inf)
    rounding = ulps(4, np.abs(largest) + np.abs(np.log(total)), np.float32)
    return out, Expected(lse, F32, total_error + rounding, signed_zeros=False)


ENTRIES = {
    "FusedInferAttentionScoreV2": Entry(
        _draw, _attention, optional=(3, 4, 5, 6, *UNSUPPORTED, 38), effort=4
    ),
}
