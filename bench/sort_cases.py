"""Stable sorts, and a gather. Tensors are float32."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import torch
from measure import Case, Contest
from workbench import Workbench

SIDE = 4096


def sort(shape: tuple[int, ...], bench: Workbench) -> Contest:
    x, values = bench.random(*shape), bench.empty(*shape)
    indices = bench.empty(*shape, dtype=torch.int64)
    peers: dict[str, Callable[[], object]] = {
        "PyTorch": partial(torch.sort, x, stable=True, dim=-1, out=(values, indices))
    }
    return Contest("Sort", [x, True, len(shape) - 1, False, values, indices], indices, peers)


def gather_rows(bench: Workbench) -> Contest:
    x, out = bench.random(SIDE, SIDE), bench.empty(SIDE, SIDE)
    index = bench.empty(SIDE, dtype=torch.int64).copy_(torch.randperm(SIDE))
    peers: dict[str, Callable[[], object]] = {
        "PyTorch": partial(torch.index_select, x, 0, index, out=out),
        # The default mode would write to a buffer first.
        "NumPy": partial(np.take, x.numpy(), index.numpy(), 0, out.numpy(), "wrap"),
    }
    return Contest("GatherV2", [x, 0, index, out], out, peers, 2 * x.nbytes)


def cases() -> Iterator[Case]:
    yield Case("sort 1Mi", partial(sort, (1 << 20,)), frozenset({"sort"}))
    yield Case("sort 32Ki rows of 32", partial(sort, (1 << 15, 32)), frozenset({"sort"}))
    yield Case("gather 4096 rows", gather_rows, frozenset({"index"}))
