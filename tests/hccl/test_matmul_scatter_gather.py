"""The operators that scatter a sum of products, or gather a factor, over a communicator."""

from contextlib import ExitStack

import numpy as np
import pytest
from support.acl import AclError
from support.dtypes import BF16, F16, F32, I8

from .cases import reduced, store

ROWS, DEPTH, COLUMNS = 6, 33, 7
OPTIONS = 0, 1  # commTurn and streamMode


def _launch(rank, name, *arguments):
    """A tensor is a dtype and its values. Returns the address of each."""
    addresses = []
    with ExitStack() as stack:

        def marshal(argument):
            if not isinstance(argument, tuple):
                return argument
            dtype, values = argument
            addresses.append(rank.put(store(values, dtype)))
            made = rank.acl.tensor(addresses[-1], dtype, values.shape)
            stack.callback(rank.acl.destroy, made)
            return made

        rank.acl.launch(name, *map(marshal, arguments), stream=rank.stream)
    return addresses


def _factors(count):
    generator = np.random.default_rng(1)
    shapes = (ROWS, DEPTH), (DEPTH, COLUMNS)
    return [generator.integers(-30, 30, (count, *shape)) for shape in shapes]


def _expect(rank, address, wanted):
    rank.synchronize()
    np.testing.assert_array_equal(rank.get(address, wanted), wanted)


@pytest.mark.parametrize(("count", "dtype"), [(2, F16), (3, BF16)], ids=str)
def test_reduce_scatter(local_ranks, backend, count, dtype):
    ranks, (a, b) = local_ranks(count, backend=backend), _factors(count)
    out = dtype, np.zeros((ROWS // count, COLUMNS))
    outputs = [
        _launch(
            rank,
            "MatmulReduceScatter",
            (dtype, x1),
            (dtype, x2),
            None,
            rank.name(),
            b"sum",
            *OPTIONS,
            out,
        )[-1]
        for rank, x1, x2 in zip(ranks, a, b, strict=True)
    ]
    shares = np.split(reduced([store(part, dtype) for part in a @ b], dtype), count)
    for each in zip(ranks, outputs, shares, strict=True):
        _expect(*each)


def test_reduce_scatter_of_int8(local_ranks, backend):
    ranks, (a, b) = local_ranks(2, backend=backend), _factors(2)
    row_scale, scale = np.arange(ROWS)[:, None] / 4, 2.0 ** -np.arange(COLUMNS)[None]
    outputs = []
    for rank, x1, x2 in zip(ranks, a, b, strict=True):
        inputs = (I8, x1), (I8, x2), None, (F32, row_scale), (F32, scale), None
        options = 0, rank.name(), b"sum", *OPTIONS, 0, b"aiv"
        out = F16, np.zeros((ROWS // 2, COLUMNS))
        outputs.append(_launch(rank, "MatmulReduceScatterV2", *inputs, *options, out, None)[-1])
    parts = [store(part, F16) for part in a @ b * scale * row_scale]
    for each in zip(ranks, outputs, np.split(reduced(parts, F16), 2), strict=True):
        _expect(*each)


@pytest.mark.parametrize(("dtype", "keeps"), [(F16, True), (BF16, False), (I8, True)], ids=str)
def test_all_gather(local_ranks, backend, dtype, keeps):
    ranks, (a, b) = local_ranks(2, backend=backend), _factors(2)
    rows, result = np.concatenate(a), F16 if dtype is I8 else dtype
    outs = (result, np.zeros((len(rows), COLUMNS))), (dtype, rows * 0) if keeps else None
    addresses = []
    for rank, x1, x2 in zip(ranks, a, b, strict=True):
        inputs, options = ((dtype, x1), (dtype, x2), None), (rank.name(), 0, *OPTIONS)
        if dtype is I8:
            more = None, (F32, np.ones((1, COLUMNS))), None, 0, *options, 0, b"aiv"
            addresses.append(_launch(rank, "AllGatherMatmulV2", *inputs, *more, *outs, None)[3:])
        else:
            addresses.append(_launch(rank, "AllGatherMatmul", *inputs, *options, *outs)[2:])
    for rank, x2, own in zip(ranks, b, addresses, strict=True):
        _expect(rank, own[0], store(rows @ x2, result))
        if keeps:
            _expect(rank, own[1], store(rows, dtype))


def test_refusals(local_ranks):
    rank = local_ranks(2)[0]
    x2 = F16, np.ones((3, 4))
    for text, name, x1, last in [
        ("2 ranks must share its rows", "MatmulReduceScatter", (3, 3), [b"sum", (1, 4)]),
        (r"output .* must be \[2, 4\]", "MatmulReduceScatter", (4, 3), [b"sum", (4, 4)]),
        (r"output .* must be \[4, 4\]", "AllGatherMatmul", (2, 3), [0, (2, 4), (4, 3)]),
        (r"gatherOut .* must be \[4, 3\]", "AllGatherMatmul", (2, 3), [0, (4, 4), (2, 3)]),
        ("gatherIndex is 1", "AllGatherMatmul", (2, 3), [1, (4, 4), (4, 3)]),
    ]:
        outs = [(F16, np.ones(shape)) for shape in last[1:]]
        with pytest.raises(AclError, match=text):
            _launch(rank, name, (F16, np.ones(x1)), x2, None, rank.name(), last[0], *OPTIONS, *outs)
