"""Fused attention."""

from collections import namedtuple
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
from support.dtypes import BF16, BOOL, F16, F32, I8, I32, I64, U8

from ...arguments import Out, Tensor, tensor
from ...draw import Discard
from ...expected import Expected, ulps
from ...semantics import convert
from ..common.entry import Entry
from ..common.heads import (
    FULL_MASK,
    TOP_LEFT,
    TRIANGLE,
    UNLIMITED,
    draw_hidden,
    from_layout,
    pattern,
    softmax,
    to_layout,
)
from ..common.products import CUBE_TYPES, finite, length, sum_tolerance, wide

# Quantisation, padding sizes and the shared prefix are refused. The block table lies among them.
UNSUPPORTED = [*range(7, 14), *range(15, 24)]
Call = namedtuple(
    "Call",
    [
        *("query", "key", "value", "shift", "mask", "query_lengths", "key_lengths"),
        *(f"unsupported_{n}" if n in UNSUPPORTED else "table" for n in range(7, 24)),
        *("heads", "scale", "before", "after", "layout", "key_heads", "sparse_mode", "precision"),
        *("block_size", "antiquant_mode", "wants_lse", "key_mode", "value_mode", "out", "lse"),
        "sinks",
    ],
    defaults=[None] * 40,
)
_MOST_PRODUCTS = 6_000_000  # in a case that is not large


def _sizes(draw):
    """Batch, key heads, query heads for each, queries, keys, depth and the values' depth."""
    if draw.size == "plain":
        return 2, 2, 2, 3, 5, 16, 16
    if draw.size == "large":
        return draw.choice(((1, 3, 3, 1, 1500, 64, 64), (2, 2, 2, 140, 600, 32, 32)))
    batch, key_heads, group = (draw.choice((1, 1, 2, 3)) for _ in range(3))
    queries, keys = 1 if draw.chance(0.2) else length(draw, 200), length(draw)
    if queries < 4 and draw.chance(0.5):
        group = draw.choice((3, 4, 5, 7, 9))  # decoding takes such heads in bundles
    depth = draw.choice((16, 16, 32, 64, 64, 80, 128, 256, 512, 1, 7, 40, 129))
    value_depth = draw.choice((8, 48, 128)) if draw.chance(0.15) else depth
    if batch * key_heads * group * queries * keys * depth > _MOST_PRODUCTS:
        raise Discard
    return batch, key_heads, group, queries, keys, depth, value_depth


def _draw_shift(draw, dtype, shape):
    if draw.chance(0.5):
        return None
    shape = (draw.choice((1, shape[0])), *shape[1:])
    stored = (shape[0], 1, *shape[2:]) if draw.chance(0.4) else shape
    values = draw.numpy.standard_normal(stored) * draw.choice((0, 1, 5))
    if draw.chance(0.5):
        values[draw_hidden(draw, stored)] = -np.inf
    return Tensor(dtype, np.broadcast_to(convert(values, dtype), shape))


def _draw_mask(draw, sparse_mode, batch, queries, keys):
    dtype = draw.choice((BOOL, I8, U8))
    if sparse_mode >= TOP_LEFT and queries > 1:
        return Tensor(dtype, TRIANGLE.astype(dtype.carrier))
    if (sparse_mode != FULL_MASK or queries == 1) and draw.chance(0.5):
        return None
    shapes = [(queries, keys), (1, queries, keys), (1, 1, queries, keys), (batch, 1, queries, keys)]
    shape = draw.choice(shapes + [(batch, keys)] * (queries == 1))
    return Tensor(dtype, draw_hidden(draw, shape).astype(dtype.carrier))


def _draw_lengths(draw, batch, full):
    if not draw.chance(0.3):
        return None
    return tuple(draw.randint(0, full) for _ in range(draw.choice((1, batch))))


def _draw_padded(draw, decodes, joins_keys):
    batch, key_heads, group, queries, keys, depth, value_depth = _sizes(draw)
    queries = 1 if decodes else queries
    dtype, heads = draw.choice((F16, BF16)), key_heads * group
    layout = draw.choice((b"BSH", b"BSND", b"BNSD", b"BNSD_BSND"))
    pieces = batch if draw.chance(0.2) and not joins_keys else 1

    def tensors(count, shape, spread=1):
        parts = (finite(draw, dtype, (batch // count, *shape), spread) for _ in range(count))
        return [Tensor(dtype, to_layout(part.values, layout[:4])) for part in parts]

    def reach():
        return draw.randint(0, keys) if draw.chance(0.5) else draw.choice((65535, UNLIMITED))

    sparse_mode = draw.randint(1, 4) if draw.chance(0.4) else 0
    wants_lse = not draw.chance(0.5)
    return Call(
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


def _sides(layout):
    """The layouts of the inputs and of the output."""
    return layout.split(b"_")[0], layout.split(b"_")[-1]


def _is_packed(call):
    return b"T" in call.layout


def _by_head(call, tensors, heads=None):
    values = np.concatenate([each.values for each in tensors])
    return from_layout(values, _sides(call.layout)[0], heads or call.key_heads or call.heads)


def _spread(lengths, batch, full):
    return tuple(map(int, np.broadcast_to(lengths or full, batch)))


def _packed(draw, call):
    """Drops the padding, so that the sequences lie end to end."""
    layout = draw.choice((b"TND", b"TND", b"NTD_TND", b"TND_NTD"))
    query, key = _by_head(call, [call.query], call.heads), _by_head(call, call.key)

    def draw_counts(full):
        usual = draw.randint(1, full)
        return [draw.choice((usual, usual, full, draw.randint(0, full))) for _ in query]

    def pack(values, counts):
        parts = [each[:, :count] for each, count in zip(values, counts, strict=True)]
        joined = np.concatenate(parts, 1)[None]
        return Tensor(call.query.dtype, to_layout(joined, _sides(layout)[0]))

    queries, keys = draw_counts(query.shape[2]), draw_counts(key.shape[2])
    mode = draw.choice((0, 2, 3, 3, 3, 4, 4))
    return call._replace(
        query=pack(query, queries),
        key=[pack(key, keys)],
        value=[pack(_by_head(call, call.value), keys)],
        query_lengths=tuple(accumulate(queries)),
        key_lengths=tuple(accumulate(keys)),
        layout=layout,
        sparse_mode=mode,
        mask=Tensor(BOOL, TRIANGLE) if mode else None,
        shift=None,
    )


def _sequences(call, tensors):
    """The keys or values of each sequence, as head, token and depth."""
    heads = call.key_heads or call.heads
    if call.table is not None:
        cache = tensors[0].values
        cache = cache if cache.ndim == 4 else from_layout(cache, b"BSH", heads)
        lengths = _spread(call.key_lengths, len(call.table.values), 0)
        tokens = (divmod(np.arange(count), call.block_size) for count in lengths)
        pairs = zip(call.table.values, tokens, strict=True)
        return [cache[row[blocks], :, rows].swapaxes(0, 1) for row, (blocks, rows) in pairs]
    values = _by_head(call, tensors)
    if _is_packed(call):
        return [values[0, :, first:end] for first, end in pairwise((0, *call.key_lengths))]
    lengths = _spread(call.key_lengths, len(values), values.shape[2])
    return [each[:, :count] for each, count in zip(values, lengths, strict=True)]


def paged(draw, call, size):
    """Scatters the keys over a cache. All that no sequence uses is NaN, or names no block."""
    keys, values = _sequences(call, call.key), _sequences(call, call.value)
    lengths = tuple(each.shape[1] for each in keys)
    counts = [-(-count // size) for count in lengths]
    spare = list(draw.numpy.permutation(sum(counts) + draw.randint(1, 2)))
    table = np.full((len(keys), max(counts) + draw.randint(0, 2)), draw.choice((-1, 2**31 - 1)))
    blocks, layout = len(spare), draw.choice((b"BSH", b"BNSD"))
    for row, count in zip(table, counts, strict=True):
        row[:count] = [spare.pop() for _ in range(count)]

    def cache(sequences):
        heads, _, depth = sequences[0].shape
        stored = np.full((blocks, heads, size, depth), np.nan, sequences[0].dtype)
        for row, each in zip(table, sequences, strict=True):
            numbers, rows = divmod(np.arange(each.shape[1]), size)
            stored[row[numbers], :, rows] = each.swapaxes(0, 1)
        return [Tensor(call.query.dtype, to_layout(stored, layout))]

    return call._replace(
        key=cache(keys),
        value=cache(values),
        key_lengths=lengths[:1] if len(set(lengths)) == 1 and draw.flag() else lengths,
        table=tensor(draw.choice((I32, I32, I64)), table),
        block_size=size,
    )


def _draw(draw, decodes=False, joins_keys=False, serves=0.0, has_sinks=False):
    """`serves` is the chance of a packed layout, and that of a paged cache."""
    call = _draw_padded(draw, decodes, joins_keys)

    def happens():
        return draw.size != "plain" and draw.random() < serves

    if not decodes and happens():
        call = _packed(draw, call)
    if happens():
        call = paged(draw, call, draw.choice((16, 16, 128, 128, 5, 1)))
    if has_sinks and not draw.chance(0.3):
        call = call._replace(sinks=finite(draw, BF16, (call.heads,), 3))
    return call


def _visible(call, entry, queries, query_count, keys):
    """Which keys each of `queries` sees, of which those after `query_count` are padding."""
    query, key = np.arange(queries)[:, None], np.arange(keys)
    visible = query < query_count
    if call.mask is None:
        return visible
    mode = call.sparse_mode if queries > 1 or _is_packed(call) else FULL_MASK
    if mode <= FULL_MASK:
        masks = call.mask.values.reshape(-1, queries, call.mask.shape[-1])
        visible = visible & (masks[entry % len(masks), :, :keys] == 0)
    return visible & pattern(mode, key - query, keys - query_count, call.before, call.after)


def _attend(call, entry, query, query_count, key, value):
    """One sequence's result and log-sum-exp, each with its tolerance."""
    query = query.astype(np.float64)
    key, value = (x.astype(np.float64).repeat(call.heads // len(x), 0) for x in (key, value))
    (queries, depth), keys = query.shape[1:], key.shape[1]
    shift = wide(call.shift)[entry % call.shift.shape[0], ..., :keys] if call.shift else 0
    scores = query @ key.mT * call.scale + shift
    scores = np.where(_visible(call, entry, queries, query_count, keys), scores, -np.inf)
    magnitude = np.abs(query) @ np.abs(key).mT * call.scale + np.abs(shift)
    if call.sinks:
        sinks = np.broadcast_to(wide(call.sinks)[:, None, None], (call.heads, queries, 1))
        scores, magnitude = np.dstack([scores, sinks]), np.dstack([magnitude, np.abs(sinks)])
        value = np.pad(value, ((0, 0), (0, 1), (0, 0)))
    weights, largest, total, error = softmax(scores, sum_tolerance(magnitude, depth))
    total_error = error.sum(-1, keepdims=True) + sum_tolerance(1.0, keys + 8 * bool(call.sinks))
    spread = weights @ np.abs(value)
    tolerance = error @ np.abs(value) + spread * total_error + sum_tolerance(spread, keys)
    tolerance += np.where(total > 0, 1e-30, 0)  # terms that underflow
    lse = np.where(total > 0, largest + np.log(total), np.inf)
    rounding = ulps(4, np.abs(largest) + np.abs(np.log(total)), np.float32)
    return weights @ value, tolerance, lse, total_error + rounding


def _attention(*arguments):
    """A query that sees no key gives zeros, and a log-sum-exp of +inf."""
    call = Call(*arguments)
    queries = _by_head(call, [call.query], call.heads)
    if _is_packed(call):
        queries = [queries[0, :, first:end] for first, end in pairwise((0, *call.query_lengths))]
        counts = [each.shape[1] for each in queries]
    else:
        counts = _spread(call.query_lengths, len(queries), queries.shape[2])
    parts = zip(
        queries, counts, _sequences(call, call.key), _sequences(call, call.value), strict=True
    )
    results = zip(*(_attend(call, entry, *part) for entry, part in enumerate(parts)), strict=True)
    joined = [np.hstack(each)[None] if _is_packed(call) else np.stack(each) for each in results]
    want, tolerance = (to_layout(part, _sides(call.layout)[1]) for part in joined[:2])
    out = Expected(want, call.out.dtype, tolerance, signed_zeros=False)
    if not call.wants_lse:
        return out
    lse, tolerance = (to_layout(x, b"TND" if _is_packed(call) else b"BNSD") for x in joined[2:])
    return out, Expected(lse, F32, tolerance, signed_zeros=False)


def _variant(names, **options):
    """The entry of an operator that takes some members of Call. It lacks any other name."""
    lists = ("key", "value") if options.get("joins_keys") else ()

    def draw_arguments(draw):
        call = _draw(draw, **options)._asdict()
        return [call[name][0] if name in lists else call.get(name) for name in names]

    def oracle(*arguments):
        given = dict(zip(names, arguments, strict=True))
        given |= {name: [given[name]] for name in lists}
        return _attention(*map(given.get, Call._fields))

    required = ("query", "key", "value", "out")
    optional = tuple(position for position, name in enumerate(names) if name not in required)
    return Entry(draw_arguments, oracle, optional)


def _draw_split(draw):
    dtype, heads = draw.dtype(CUBE_TYPES), draw.randint(1, 3)
    shape = (draw.randint(2, 3), length(draw, 100), 3 * heads * length(draw, 100))
    tensors = [finite(draw, dtype, each) for each in (shape, shape[2:])]
    return [*tensors, heads, *(Out(dtype) for _ in "qkv")]


def _split(packed, bias, heads, *_outs):
    def thirds(values):
        query, *rest = (from_layout(part, b"BSH", heads) for part in np.split(values, 3, -1))
        return query / np.sqrt(query.shape[-1]), *rest

    terms = wide(packed), wide(bias)
    pairs = zip(thirds(sum(terms)), thirds(sum(map(np.abs, terms))), strict=True)
    return tuple(
        Expected(want, packed.dtype, ulps(3, magnitude, np.float32), signed_zeros=False)
        for want, magnitude in pairs
    )


def _draw_parts(draw):
    dtype, count = draw.dtype(CUBE_TYPES), draw.randint(1, 4)
    rows, depth, kind = length(draw, 200), length(draw, 200), int(not draw.chance(0.4))
    sums = draw.numpy.standard_normal((count, rows)) * draw.choice((1, 30))
    if draw.chance(0.5):
        sums[draw_hidden(draw, sums.shape)] = draw.choice((np.inf, -np.inf))
    parts = [finite(draw, dtype, (rows, depth)) for _ in sums]
    return [[tensor(F32, row) for row in sums], parts, kind, Out(dtype), Out(F32) if kind else None]


def _joined_parts(sums, parts, kind, out, _lse):
    scores = np.stack(list(map(wide, sums)), -1)
    weights, top, total, error = softmax(np.where(np.isinf(scores), -np.inf, scores), 0)
    values = np.stack(list(map(wide, parts)), 1)
    total_error = error.sum(-1, keepdims=True) + sum_tolerance(1.0, len(sums) + 2)
    tolerance = ((error + weights * 2 * total_error)[..., None] * np.abs(values)).sum(1) + 1e-30
    want = Expected((weights[..., None] * values).sum(1), out.dtype, tolerance, signed_zeros=False)
    lse = np.where(total > 0, top + np.log(total), np.inf)[:, 0]
    lse_error = (total_error + ulps(4, np.abs(top) + 2, np.float32))[:, 0]
    return (want, Expected(lse, F32, lse_error, signed_zeros=False)) if kind else want


_INPUTS, _TENSORS, _OPTIONS = Call._fields[:5], Call._fields[:24], Call._fields[24:-3]
_SETTINGS = ("heads", "scale", "before", "after", "layout", "key_heads", "sparse_mode", "precision")
_DECODING = ("heads", "scale", "layout", "key_heads", "block_size", "precision")
_ROPES, _OUTS = ["rope"] * 3, ("out", "lse")
ENTRIES = {
    "AttentionUpdate": Entry(_draw_parts, _joined_parts, optional=(4,)),
    "FusedInferAttentionScoreV2": replace(
        _variant((*_TENSORS, *_OPTIONS, *_OUTS), serves=0.2), effort=4
    ),
    "FusedInferAttentionScoreV3": replace(
        _variant((*_TENSORS, *_ROPES, *_OPTIONS, *_OUTS), serves=0.8), effort=2
    ),
    "FusedInferAttentionScoreV4": _variant(
        (*_TENSORS, *_ROPES, "lacking", "sinks", *_OPTIONS, "key_mode", *_OUTS),
        serves=0.6,
        has_sinks=True,
    ),
    "IncreFlashAttentionV4": _variant(
        (*_INPUTS, "key_lengths", *["lacking"] * 7, "table", "lacking", *_DECODING, "out"),
        decodes=True,
        serves=0.5,
    ),
    "PromptFlashAttentionV3": _variant(
        (*Call._fields[:7], *["lacking"] * 5, *_SETTINGS, "out"), joins_keys=True
    ),
    "TransformBiasRescaleQkv": Entry(_draw_split, _split),
}
