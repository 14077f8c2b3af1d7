"""Writing and reading a paged cache. Both only move elements, so they are exact."""

import numpy as np
from support.dtypes import BF16, F16, F32, I8, I32, I64

from ...arguments import InOut, Tensor, tensor
from ...expected import Expected
from ..common.entry import Entry
from ..common.products import length

_TILED = b"PA_NZ"


def _filled(draw, kind, dtype, *shape):
    return kind(dtype, draw.values(dtype, int(np.prod(shape))).reshape(shape))


def _draw_caches(draw, kind, tokens, token_kind):
    """The mode, the numbers of blocks and of rows in each, and the key and value with caches."""
    dtype, mode = draw.dtype((F16, BF16, F32, I8)), draw.choice((b"Norm", b"Norm", _TILED))
    blocks, size, heads = draw.randint(2, 6), length(draw, 40), draw.randint(1, 3)

    def pair(depth):
        shape = (heads * depth // 4, size, 4) if mode == _TILED else (size, heads, depth)
        cache = _filled(draw, kind, dtype, blocks, *shape)
        return _filled(draw, token_kind, dtype, tokens(blocks * size), heads, depth), cache

    return mode, blocks, size, *(pair(draw.choice((4, 8, 64))) for _ in "kv")


def _by_slot(cache, mode):
    """A view of blocks, their rows and two axes for a token."""
    return cache.swapaxes(1, 2) if mode == _TILED else cache


def _draw_write(draw):
    share = draw.random()
    drawn = _draw_caches(draw, InOut, lambda slots: max(int(slots * share), 2), Tensor)
    mode, blocks, size, (key, keys), (value, values) = drawn
    slots = draw.numpy.permutation(blocks * size)[: key.shape[0]]
    if draw.chance(0.5):
        slots[draw.numpy.random(len(slots)) < 0.3] = -1
    slots = tensor(draw.choice((I32, I64)), slots)
    return [key, keys, slots, value, values, None, None, None, mode, b"None", (1, 1), (0, 0)]


def _write(key, keys, slots, value, values, *options):
    used = slots.values >= 0

    def written(tokens, cache):
        result = cache.values.copy()
        rows = _by_slot(result, options[3])
        places = divmod(slots.values[used], rows.shape[1])
        rows[places] = tokens.values[used].reshape(-1, *rows.shape[2:])
        return Expected(result, cache.dtype)

    return written(key, keys), written(value, values)


def _draw_read(draw):
    tokens, batch, width = length(draw, 200), draw.randint(2, 4), draw.randint(2, 4)
    mode, blocks, size, (key, keys), (value, values) = _draw_caches(
        draw, Tensor, lambda _: tokens, InOut
    )
    has_offsets, adds_up, dtype = not draw.chance(0.4), draw.flag(), draw.choice((I32, I64))
    offsets = draw.numpy.integers(0, width * size, batch) * has_offsets
    firsts = offsets // size * size
    counts = draw.numpy.integers(0, width * size - firsts + 1) * (draw.numpy.random(batch) < 0.8)
    table = draw.numpy.integers(0, blocks, (batch, width))
    table[np.arange(width) * size >= ((firsts + counts) * (counts > 0))[:, None]] = -1
    lengths = tensor(dtype, np.cumsum([0, *counts]) if adds_up else counts)
    offsets = tensor(dtype, offsets) if has_offsets else None
    return [keys, values, tensor(dtype, table), lengths, key, value, offsets, mode, adds_up]


def _read(keys, values, table, lengths, key, value, offsets, mode, adds_up):
    counts = np.diff(lengths.values) if adds_up else lengths.values
    starts = offsets.values if offsets else np.zeros_like(counts)

    def read(cache, out):
        rows, result = _by_slot(cache.values, mode), out.values.copy()
        size = rows.shape[1]
        found = [
            rows[blocks[start // size + token // size], token % size]
            for blocks, start, count in zip(table.values, starts, counts, strict=True)
            for token in range(count)
        ]
        for place, token in enumerate(found[: len(result)]):
            result[place] = token.reshape(out.shape[1:])
        return Expected(result, out.dtype)

    return read(keys, key), read(values, value)


ENTRIES = {
    "GatherPaKvCache": Entry(_draw_read, _read, optional=(6,)),
    "ScatterPaKvCache": Entry(_draw_write, _write, optional=(5, 6, 7, 10, 11)),
}
