"""Attention for training. PyTorch's autograd gives the gradients, and NumPy bounds their error."""

from itertools import accumulate, pairwise
from types import SimpleNamespace

import numpy as np
import torch
from support.dtypes import BOOL, F32, U8

from ...arguments import Out, Tensor
from ...expected import Expected
from ...semantics import convert
from ..common.entry import Entry
from ..common.heads import (
    FULL_MASK,
    TRIANGLE,
    UNLIMITED,
    draw_hidden,
    from_layout,
    pattern,
    softmax,
    to_layout,
)
from ..common.products import CUBE_TYPES, finite, length, sum_to, sum_tolerance, wide

_REPEATS = 8  # of each statistic
_UNDERFLOW = 1e-30


def _draw_lengths(draw, packed):
    """Of each sequence's queries and keys."""
    if draw.size == "large":
        return [(150, 270)]
    if not packed:
        return [(length(draw, 200), length(draw, 200))]
    lengths = [(length(draw, 40), length(draw, 40)) for _ in range(draw.randint(1, 3))]
    return [*lengths, draw.choice(((0, 0), (0, 2), (2, 0)))] if draw.chance(0.2) else lengths


def _draw_masking(draw, call, scores, packed):
    call.sparse_mode = draw.randint(0, 4) if draw.chance(0.6) else 0
    call.before, call.after = (
        draw.randint(-2, scores[-1]) if draw.chance(0.5) else UNLIMITED for _ in "ba"
    )
    dtype = draw.choice((BOOL, U8))
    if not draw.chance(0.25):
        shape = scores[2:] if packed else (*draw.broadcastable(scores[:2]), *scores[2:])
        hidden = TRIANGLE if call.sparse_mode > FULL_MASK else draw_hidden(draw, shape)
        call.mask = Tensor(dtype, hidden.astype(dtype.carrier))
    if not packed and not draw.chance(0.6):
        shape = (*(1 if draw.chance(0.4) else count for count in scores[:3]), scores[3])
        call.pse = finite(draw, call.query.dtype, shape, 2)


def _draw_call(draw, packed):
    lengths, dtype = _draw_lengths(draw, packed), draw.dtype(CUBE_TYPES)
    batch, key_heads, group = (draw.randint(1, 2) if draw.size == "any" else 2 for _ in range(3))
    batch, heads = 1 if packed else batch, key_heads * group
    depth = draw.choice((4, 7, 16, 32, 64))
    value_depth = 8 if draw.chance(0.2) else depth
    queries, keys = zip(*lengths, strict=True)
    layout = b"TND" if packed else draw.choice((b"BSH", b"SBH", b"BSND", b"BNSD"))

    def tensor(*shape):
        return Tensor(dtype, to_layout(finite(draw, dtype, (batch, *shape)).values, layout))

    call = SimpleNamespace(
        query=tensor(heads, sum(queries), depth),
        key=tensor(key_heads, sum(keys), depth),
        value=tensor(key_heads, sum(keys), value_depth),
        dy=tensor(heads, sum(queries), value_depth),
        query_ends=tuple(accumulate(queries)),
        key_ends=tuple(accumulate(keys)),
        heads=heads,
        layout=layout,
        scale=draw.choice((depth**-0.5, depth**-0.5, 0.3, 1.0)),
        keep=draw.choice((1.0, 1.0, 0.9, 0.5)),
        precision=draw.randint(0, 2),
        pse_type=draw.randint(0, 1),
        statistics_layout=b"",
        **dict.fromkeys(("pse", "mask", "kept")),
    )
    _draw_masking(draw, call, (batch, heads, max(queries), max(keys)), packed)
    if call.keep < 1:
        count = batch * heads * sum(q * k for q, k in lengths)
        bits = draw.numpy.random(count + -count % 128) < call.keep
        call.kept = Tensor(U8, np.packbits(bits, bitorder="little"))
    return call


def _visible(call, queries, keys):
    if call.mask is None:
        return True
    ahead = np.arange(keys) - np.arange(queries)[:, None]
    visible = pattern(call.sparse_mode, ahead, keys - queries, call.before, call.after)
    if call.sparse_mode > FULL_MASK:
        return visible
    return visible & (call.mask.values[..., :queries, :keys] == 0)


def _sequences(call):
    """Yields the inputs and the softmax of each, as batch, query head, token and the rest."""
    query = from_layout(wide(call.query), call.layout, call.heads)
    axis = 1 if call.layout in (b"BNSD", b"TND") else 2
    group = call.query.shape[axis] // call.key.shape[axis]
    key, value = (
        from_layout(wide(x), call.layout, call.heads // group).repeat(group, 1)
        for x in (call.key, call.value)
    )
    bits = np.unpackbits(call.kept.values, bitorder="little") if call.kept else None
    query_ends, key_ends = call.query_ends or query.shape[2:3], call.key_ends or key.shape[2:3]
    for rows, columns in zip(pairwise((0, *query_ends)), pairwise((0, *key_ends)), strict=True):
        s = SimpleNamespace(rows=slice(*rows), group=group, kept=1.0)
        s.query = query[:, :, s.rows]
        s.key, s.value = (x[:, :, slice(*columns)] for x in (key, value))
        s.bias_scale = 1.0 if call.pse_type == 0 else call.scale
        s.visible = _visible(call, s.query.shape[2], s.key.shape[2])
        bias = wide(call.pse) * s.bias_scale
        scores = np.where(s.visible, s.query @ s.key.mT * call.scale + bias, -np.inf)
        magnitude = np.abs(s.query) @ np.abs(s.key).mT * call.scale + np.abs(bias)
        s.score_error = sum_tolerance(magnitude, query.shape[-1] + 8)
        s.weights, s.top, s.total, error = softmax(scores, s.score_error)
        s.total_error = error.sum(-1, keepdims=True) + sum_tolerance(1.0, key.shape[2])
        s.error = error + s.weights * s.total_error
        if call.kept:
            used, bits = np.split(bits, [scores.size])
            s.kept = used.reshape(scores.shape) / call.keep
        yield s


def _product_error(a, a_error, b):
    return a_error @ np.abs(b) + sum_tolerance(np.abs(a) @ np.abs(b), a.shape[-1] + 8) + _UNDERFLOW


def _joined(call, parts):
    """From a value and a tolerance for each sequence."""
    want, tolerance = (
        to_layout(np.concatenate(each, 2), call.layout) for each in zip(*parts, strict=True)
    )
    return Expected(want, call.query.dtype, tolerance, signed_zeros=False)


def _statistic(call, parts):
    def joined(columns):
        if call.statistics_layout:
            columns = [to_layout(np.concatenate(columns, 2), call.layout)]
        elif call.layout == b"TND":  # each sequence's part is by head, then token
            columns = [np.concatenate(columns, None).reshape(-1, call.heads, 1)]
        return columns[0].repeat(_REPEATS, -1)

    want, tolerance = map(joined, zip(*parts, strict=True))
    return Expected(want, F32, tolerance, signed_zeros=False)


def _forward(call):
    tops, sums, outs = [], [], []
    for s in _sequences(call):
        top_error = s.score_error.max(-1, keepdims=True, initial=0)
        tops.append((np.where(s.total > 0, s.top, -np.inf), top_error))
        sums.append((s.total, s.total * (s.total_error + top_error)))
        dropped = s.weights * s.kept
        outs.append((dropped @ s.value, _product_error(dropped, s.error * s.kept, s.value)))
    return _statistic(call, tops), _statistic(call, sums), _joined(call, outs)


def _autograd(call, s, dy):
    """Of the query, key, value and the bias as it is spread over the scores."""
    arrays = s.query, s.key, s.value, np.broadcast_to(wide(call.pse), s.weights.shape)
    query, key, value, bias = inputs = [torch.tensor(x.copy(), requires_grad=True) for x in arrays]
    scores = query @ key.mT * call.scale + bias * s.bias_scale
    # A row that is all hidden gets equal weights, which are then dropped.
    weights = scores.masked_fill(~torch.tensor(s.visible), -1e300).softmax(-1)
    out = (weights * torch.tensor(s.kept * (s.total > 0))) @ value
    return [x.numpy() for x in torch.autograd.grad(out, inputs, torch.tensor(dy.copy()))]


def _gradient_errors(call, s, dy, out):
    """`out` was rounded to its type, which moves the mean of the weights' gradients."""
    dropped = s.weights * s.kept
    incoming = np.abs(dy) @ np.abs(s.value).mT * s.kept
    mean = np.abs(dy * out).sum(-1, keepdims=True)
    mean_error = np.abs((dy * (out - dropped @ s.value)).sum(-1, keepdims=True))
    size = s.weights * (incoming + mean)
    error = s.error * (incoming + mean) + s.weights * mean_error
    error += sum_tolerance(size, dy.shape[-1] + 8)
    return (
        _product_error(size, error, s.key * call.scale),
        _product_error(size.mT, error.mT, s.query * call.scale),
        _product_error(dropped.mT, (s.error * s.kept).mT, dy),
        (error + sum_tolerance(size, s.query.shape[2])) * s.bias_scale + _UNDERFLOW,
    )


def _backward(call):
    def shared(values, group):
        batch, heads, *rest = values.shape
        return values.reshape(batch, heads // group, group, *rest).sum(2)

    dy, out = (from_layout(wide(x), call.layout, call.heads) for x in (call.dy, call.out))
    parts = [], [], []
    for s in _sequences(call):
        errors = _gradient_errors(call, s, dy[:, :, s.rows], out[:, :, s.rows])
        *pairs, bias = zip(_autograd(call, s, dy[:, :, s.rows]), errors, strict=True)
        for part, pair, group in zip(parts, pairs, (1, s.group, s.group), strict=True):
            part.append([shared(values, group) for values in pair])
    answers = [_joined(call, part) for part in parts]
    if call.dpse:
        want, tolerance = (sum_to(values, call.pse.shape) for values in bias)
        answers.append(Expected(want, call.pse.dtype, tolerance, signed_zeros=False))
    return tuple(answers)


def _entry(backward, extra=(), typed=False, laid_out=False):
    """`extra` names the lists that follow the prefix. Any name that no call has stays null."""
    masks = "pse", "kept", "padding", "mask"
    settings = "scale", "keep", "before", "after", "heads", "layout", "precision", "sparse_mode"
    settings = "prefix", *extra, *settings, *(["pse_type"] * typed)
    results = "tops", "sums", "reserved", "out"
    layouts = ["statistics_layout"] * laid_out
    names = "query", "key", "value", *masks, *settings, *layouts, *results
    if backward:
        names = "query", "key", "value", "dy", *masks, *results, *settings, "dq", "dk", "dv", "dpse"
        names = *names, *layouts

    def draw_arguments(draw):
        call = _draw_call(draw, packed="key_ends" in extra)
        call.pse_type, dtype = call.pse_type if typed else 1, call.query.dtype
        if laid_out and not draw.chance(0.3):
            call.statistics_layout = b"same_as_input"
        call.tops, call.sums, call.out = Out(F32), Out(F32), Out(dtype)
        if backward:
            found = (Tensor(x.dtype, convert(x.values, x.dtype)) for x in _forward(call))
            call.tops, call.sums, call.out = found
            call.dq, call.dk, call.dv = (Out(dtype) for _ in "qkv")
            call.dpse = call.pse and draw.optional(Out(dtype))
        return [getattr(call, name, None) for name in names]

    def oracle(*arguments):
        given = dict.fromkeys(("query_ends", "key_ends", "pse_type", "statistics_layout"))
        call = SimpleNamespace(**given | dict(zip(names, arguments, strict=True)))
        return _backward(call) if backward else _forward(call)

    optional = *masks, "prefix", "start", "reserved", "dpse"
    return Entry(draw_arguments, oracle, tuple(i for i, n in enumerate(names) if n in optional))


_STARTS, _ENDS = ("start", "start"), ("query_ends", "key_ends")
ENTRIES = {
    "FlashAttentionScore": _entry(backward=False),
    "FlashAttentionScoreGrad": _entry(backward=True),
    "FlashAttentionScoreGradV2": _entry(backward=True, extra=_STARTS, typed=True),
    "FlashAttentionScoreV2": _entry(backward=False, extra=_STARTS, typed=True),
    "FlashAttentionUnpaddingScoreGrad": _entry(backward=True, extra=_ENDS),
    "FlashAttentionUnpaddingScoreGradV2": _entry(backward=True, extra=_ENDS + _STARTS, typed=True),
    "FlashAttentionUnpaddingScoreGradV4": _entry(backward=True, extra=_ENDS, laid_out=True),
    "FlashAttentionVarLenScore": _entry(backward=False, extra=_ENDS),
    "FlashAttentionVarLenScoreV2": _entry(backward=False, extra=_ENDS + _STARTS, typed=True),
    "FlashAttentionVarLenScoreV4": _entry(backward=False, extra=_ENDS, laid_out=True),
}
