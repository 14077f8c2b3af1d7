"""Operators that read or write the slices that an index names. All are exact."""

import numpy as np
from support.dtypes import EVERY_DTYPE, I32, I64

from ..arguments import Out, tensor
from ..draw import MAX_RANK, Discard
from ..expected import Expected
from ..semantics import convert
from .entry import Entry
from .shape import MOST_ELEMENTS, any_tensor, with_length


def _draw_index(draw, x, axis, rank, wraps=False):
    length = (x.shape or (1,))[axis]
    shape = tuple(draw.randint(2 - 2 * draw.chance(0.2), 4) for _ in range(rank))
    if rank == 1 and draw.chance(0.5):
        shape = (draw.randint(0, 2 * length),)
    count = np.prod(shape, dtype=int)
    if (count and not length) or count * x.values.size > MOST_ELEMENTS * length:
        raise Discard
    values = draw.numpy.integers(-length * wraps, max(length, 1), shape)
    return tensor(draw.choice((I32, I64)), values)


def _draw_gather(draw):
    x = any_tensor(draw)
    if not x.shape:  # a fault, as on the AI CPU
        raise Discard
    axis, most = draw.axis(x.shape), MAX_RANK + 1 - max(len(x.shape), 1)
    rank = draw.randint(0, most) if draw.chance(0.6) else 1
    return [x, axis, _draw_index(draw, x, axis, rank, wraps=True), Out(x.dtype)]


def _gather(x, axis, index, _out):
    return Expected(np.take(np.atleast_1d(x.values), index.values, axis), x.dtype)


def _draw_embedding(draw):
    x = draw.tensor(draw.dtype(EVERY_DTYPE), draw.shape(min_rank=2)[:2])
    return [x, _draw_index(draw, x, 0, draw.randint(0, 3)), Out(x.dtype)]


def _draw_slices(draw):
    """Returns a tensor, an axis, an index, and the shape of the slices that it names."""
    x = any_tensor(draw)
    axis = draw.axis(x.shape)
    index = _draw_index(draw, x, axis, 0 if draw.chance(0.1) else 1)
    shape = with_length(x.shape or (1,), axis, index.values.size)
    return x, axis, index, () if not x.shape and shape == (1,) else shape


def _draw_index_select(draw):
    x, axis, index, shape = _draw_slices(draw)
    return [x, axis, index, Out(x.dtype, shape)]


def _index_select(x, axis, index, _out):
    return Expected(np.take(np.atleast_1d(x.values), index.values.ravel(), axis), x.dtype)


def _draw_index_copy(draw):
    x, axis, index, shape = _draw_slices(draw)
    return [x, axis, index, draw.tensor(x.dtype, shape), Out(x.dtype)]


def _assign(x, axis, index, slices):
    """NumPy too lets the last of equal indices win."""
    result = np.array(x.values, ndmin=1)
    result.swapaxes(0, axis)[index] = slices
    return Expected(result.reshape(x.shape), x.dtype)


def _index_copy(x, axis, index, source, _out):
    return _assign(x, axis, index.values.ravel(), np.atleast_1d(source.values).swapaxes(0, axis))


def _draw_index_fill(draw):
    x = any_tensor(draw)
    axis, index = draw.axis(x.shape), []
    length = (x.shape or (1,))[axis]
    for _ in range(draw.randint(0, 4) if length else 0):
        first, step = draw.randrange(-length, length), draw.randint(-3, 3)
        run = (first + step * i for i in range(draw.choice((1, 2, 5, 50))))
        index += [place for place in run if -length <= place < length]
    return [x, axis, tuple(index), draw.scalar_like(x.dtype), Out(x.dtype)]


def _index_fill(x, axis, index, value, _out):
    return _assign(x, axis, np.array(index, int), convert(value.values, x.dtype))


ENTRIES = {
    "Embedding": Entry(_draw_embedding, lambda x, index, out: _gather(x, 0, index, out)),
    "GatherV2": Entry(_draw_gather, _gather, effort=2),
    "IndexSelect": Entry(_draw_index_select, _index_select),
    "InplaceIndexCopy": Entry(_draw_index_copy, _index_copy, effort=2),
    "InplaceIndexFillTensor": Entry(_draw_index_fill, _index_fill),
}
