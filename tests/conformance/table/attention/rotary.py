"""Rotary position embedding. Two products and a sum in float32, so it is exact."""

import numpy as np
from support.dtypes import BF16, F16, F32, I32, I64

from ...arguments import Out, inout, tensor
from ...expected import Expected
from ..common.entry import Entry
from ..common.products import finite, sum_to, sum_tolerance, wide

DTYPES = (F16, BF16, F32)
MODES = (b"half", b"interleave", b"quarter")


def _draw_rotary(draw):
    mode, (*rest, width) = draw.randint(0, 3), draw.shape(min_rank=1)
    shape = (*rest, width + -width % (4 if mode == 2 else 2))
    x, *angles = draw.dtypes(DTYPES, 3)
    tables = [draw.tensor(dtype, draw.broadcastable(shape)) for dtype in angles]
    return [draw.tensor(x, shape), *tables, mode, Out(x)]


def _terms(values, mode):
    """What the cosines multiply, and what the sines do."""
    even, odd = values[..., ::2], values[..., 1::2]
    if mode == 0:
        first, second = np.split(values, 2, -1)
        return values, np.concatenate([-second, first], -1)
    if mode == 1:
        return values, np.stack([-odd, even], -1).reshape(values.shape)
    if mode == 2:
        first, second, third, fourth = np.split(values, 4, -1)
        return values, np.concatenate([-second, first, -fourth, third], -1)
    return np.concatenate([even, odd], -1), np.concatenate([-odd, even], -1)


def _rotated(values, cos, sin, mode):
    straight, turned = _terms(values.astype(np.float32), mode)
    return straight * cos.values.astype(np.float32) + turned * sin.values.astype(np.float32)


def _rotary(x, cos, sin, mode, _out):
    return Expected(_rotated(x.values, cos, sin, mode), x.dtype)


def _draw_heads(draw, rank=4):
    """The last length suits every mode."""
    if draw.size == "large":
        return (2, 100, 12, 128)[-rank:]
    lowest = 2 if draw.size == "plain" else 1
    return (*(draw.randint(lowest, 5) for _ in range(rank - 1)), 4 * draw.choice((1, 2, 5, 16)))


def _draw_gradient(draw):
    dtype, shape = draw.dtype(DTYPES), _draw_heads(draw)
    angles = (*draw.broadcastable(shape[:-1]), shape[-1])
    dy, cos, sin, x = (finite(draw, dtype, each) for each in (shape, angles, angles, shape))
    x = draw.optional(x)
    return [dy, cos, sin, x, draw.randint(0, 3), Out(dtype), x and Out(dtype), x and Out(dtype)]


def _gradient(dy, cos, sin, x, mode, *_outs):
    """The rotation is linear, so its gradient uses the transposes of its two matrices."""
    incoming, matrices = wide(dy), _terms(np.eye(dy.shape[-1]), mode)
    pairs = zip((cos, sin), matrices, strict=True)
    parts = [(incoming * wide(angles)) @ matrix.T for angles, matrix in pairs]
    tolerance = sum_tolerance(sum(map(np.abs, parts)), 2)
    answers = [Expected(sum(parts), dy.dtype, tolerance, signed_zeros=False)]
    for matrix in matrices if x else ():
        terms = incoming * (wide(x) @ matrix)
        tolerance = sum_tolerance(sum_to(np.abs(terms), cos.shape), terms.size // cos.values.size)
        answers.append(Expected(sum_to(terms, cos.shape), dy.dtype, tolerance, signed_zeros=False))
    return tuple(answers)


def _draw_in_place(draw):
    dtype, layout = draw.dtype(DTYPES), draw.randint(1, 4)
    shape, heads = _draw_heads(draw, 3 if layout == 4 else 4), 1 if layout >= 3 else 2
    key, angles = ([*shape[:heads], count, *shape[heads + 1 :]] for count in (2, 1))
    if draw.chance(0.3):
        angles[-1] = 4
    tensors = [inout(finite(draw, dtype, tuple(each))) for each in (shape, key)]
    for each in tensors:
        each.values = each.values.copy()
    return [*tensors, *(finite(draw, dtype, tuple(angles)) for _ in "cs"), layout]


def _in_place(query, key, cos, sin, _layout, mode=b"half"):
    def rotated(x):
        first, rest = np.split(x.values, cos.shape[-1:], -1)
        first = _rotated(first, cos, sin, MODES.index(mode))
        return Expected(np.concatenate([first, rest], -1), x.dtype)

    return rotated(query), rotated(key)


def _draw_cached(draw, has_modes=False):
    dtype, (tokens, heads, size) = draw.dtype(DTYPES), _draw_heads(draw, 3)
    pairs, longest = draw.randint(1, size // 2) if draw.chance(0.4) else size // 2, 9
    mode, sections, rows = int(has_modes and draw.chance(0.5)), draw.optional((0, 0, 0)), ()
    if draw.chance(0.5):
        rows = (3 if mode else draw.choice((3, 4)),)
        sections = tuple(map(int, draw.numpy.multinomial(pairs, [1 / rows[0]] * rows[0])))
    positions = tensor(draw.choice((I32, I64)), draw.numpy.integers(0, longest, (*rows, tokens)))
    query, key = (finite(draw, dtype, (tokens, count * size)) for count in (heads, 2))
    inputs = positions, query, key, finite(draw, dtype, (longest, 2 * pairs))
    return [*inputs, sections, size, draw.flag(), *[mode] * has_modes, Out(dtype), Out(dtype)]


def _cached(positions, query, key, cache, sections, size, pairs_halves, *rest):
    pairs = np.arange(cache.shape[1] // 2)
    places = positions.values[:, None]
    if places.ndim == 3:
        rows = np.repeat(np.arange(len(sections)), sections)
        if rest[0] == 1:
            rows = np.where(pairs // 3 < np.array(sections)[pairs % 3], pairs % 3, 0)
        places = positions.values[rows].T
    spread = (lambda x: np.tile(x, 2)) if pairs_halves else (lambda x: x.repeat(2, -1))
    halves = np.split(cache.values, 2, -1)
    cos, sin = (tensor(F32, spread(half[places, pairs])[:, None]) for half in halves)

    def rotated(x):
        first, others = np.split(x.values.reshape(len(places), -1, size), cache.shape[1:], -1)
        first = _rotated(first, cos, sin, 0 if pairs_halves else 1)
        return Expected(np.concatenate([first, others], -1).reshape(x.shape), x.dtype)

    return rotated(query), rotated(key)


def _draw_interleaved(draw):
    dtype, shape = draw.dtype(DTYPES), _draw_heads(draw)
    angles = (*draw.broadcastable(shape[:-1]), shape[-1])
    return [*(finite(draw, dtype, each) for each in (shape, angles, angles)), Out(dtype)]


ENTRIES = {
    "ApplyRotaryPosEmb": Entry(_draw_in_place, _in_place),
    "ApplyRotaryPosEmbV2": Entry(
        lambda draw: [*_draw_in_place(draw), draw.choice(MODES)], _in_place
    ),
    "InterleaveRope": Entry(_draw_interleaved, lambda x, cos, sin, _: _rotary(x, cos, sin, 3, _)),
    "RopeWithSinCosCache": Entry(_draw_cached, _cached, optional=(4,)),
    "RopeWithSinCosCacheV2": Entry(lambda draw: _draw_cached(draw, True), _cached, optional=(4,)),
    "RotaryPositionEmbedding": Entry(_draw_rotary, _rotary, effort=3),
    "RotaryPositionEmbeddingGrad": Entry(_draw_gradient, _gradient, optional=(3, 6, 7)),
}
