"""Grouped products and products of int8, at the sizes of a mixture of experts and a W8A8 layer."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import torch
from elementwise_cases import Peers
from measure import Case, Contest, measure
from network_cases import TOLERANCES
from workbench import Workbench

from report import case_cells

NAME = "experts"
HEADINGS = ["Case", "Threads", "Belay", "PyTorch", "Over the faster"]
EXPERTS, CHOICES, HIDDEN, INNER = 32, 4, 2048, 768
SIDE = 4096


def _sizes(bench: Workbench, tokens: int) -> torch.Tensor:
    """Each token chooses its experts at random."""
    chosen = torch.rand(tokens, EXPERTS).topk(CHOICES).indices
    counts = torch.bincount(chosen.flatten(), minlength=EXPERTS)
    return bench.empty(EXPERTS, dtype=torch.int64).copy_(counts)


def _arguments(inputs: dict[int, torch.Tensor], sizes: torch.Tensor, axis: int) -> list[object]:
    """`inputs` has the lists that are given by their positions, and the output at -1."""
    lists = [[inputs[place]] if place in inputs else None for place in range(8)]
    return [*lists, sizes, None, None, None, 3, axis, 1, 0, [inputs[-1]], None, None]


def _each(work: Callable[..., object], *parts: Iterable[torch.Tensor]) -> Callable[[], object]:
    groups = [group for group in zip(*parts, strict=True) if group[-1].numel()]
    return lambda: [work(*group) for group in groups]


def _multiply(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor) -> None:
    torch.mm(a, b, out=out)


def forward(tokens: int, dtype: torch.dtype, bench: Workbench) -> Contest:
    sizes, x = _sizes(bench, tokens), bench.random(tokens * CHOICES, HIDDEN, dtype=dtype)
    weights = bench.random(EXPERTS, INNER, HIDDEN, dtype=dtype).mT
    out, counts = bench.empty(len(x), INNER, dtype=dtype), sizes.tolist()
    peers: Peers = {
        "loop": _each(_multiply, torch.split(x, counts), weights, torch.split(out, counts)),
        "grouped": partial(torch._grouped_mm, x, weights, sizes.cumsum(0).int()),
    }
    arguments = _arguments({0: x, 1: weights, -1: out}, sizes, 0)
    return Contest("GroupedMatmulV4", arguments, out, peers, 0, TOLERANCES[dtype])


def weight_gradient(tokens: int, dtype: torch.dtype, bench: Workbench) -> Contest:
    sizes = _sizes(bench, tokens)
    x, dy = (bench.random(tokens * CHOICES, side, dtype=dtype) for side in (HIDDEN, INNER))
    out, counts = bench.empty(EXPERTS, HIDDEN, INNER, dtype=dtype), sizes.tolist()
    peers: Peers = {
        "loop": _each(_multiply, torch.split(x.T, counts, 1), torch.split(dy, counts), out),
        "grouped": partial(torch._grouped_mm, x.T, dy, sizes.cumsum(0).int()),
    }
    arguments = _arguments({0: x.T, 1: dy, -1: out}, sizes, 2)
    return Contest("GroupedMatmulV4", arguments, out, peers, 0, TOLERANCES[dtype])


def _scaled(
    x: torch.Tensor,
    weight: torch.Tensor,
    scale: torch.Tensor,
    rows: torch.Tensor,
    out: torch.Tensor,
) -> None:
    torch.mul(torch._int_mm(x, weight) * scale, rows[:, None], out=out)


def _prepacked(
    x: torch.Tensor,
    weight: torch.Tensor,
    scale: torch.Tensor,
    rows: torch.Tensor,
    out: torch.Tensor,
) -> Callable[[], object]:
    """oneDNN's layer. It is quick only for uint8 and a packed weight; making those is not timed."""
    packed = torch.ops.onednn.qlinear_prepack(weight.T.contiguous(), list(x.shape))
    unsigned, zeros = x.view(torch.uint8) ^ 128, torch.zeros(len(scale), dtype=torch.int64)
    options = None, 1.0, 0, torch.float32, "none", (), ""
    layer = partial(torch.ops.onednn.qlinear_pointwise, unsigned, 1.0, 128, packed, scale, zeros)
    return lambda: torch.mul(layer(*options), rows[:, None], out=out)


def int8_product(tokens: int, bench: Workbench) -> Contest:
    x, weight = (bench.random(rows, SIDE, dtype=torch.int8) for rows in (tokens, SIDE))
    scale, rows = bench.random(SIDE), bench.random(tokens)
    out = bench.empty(tokens, SIDE, dtype=torch.bfloat16)
    peers: Peers = {
        "int_mm": partial(_scaled, x, weight.T.contiguous().T, scale, rows, out),
        "oneDNN": _prepacked(x, weight, scale, rows, out),
    }
    arguments = [x, weight, scale, None, rows, None, False, False, out]
    return Contest("QuantMatmulV4", arguments, out, peers, 0, TOLERANCES[torch.bfloat16])


def int8_forward(tokens: int, bench: Workbench) -> Contest:
    sizes, x = _sizes(bench, tokens), bench.random(tokens * CHOICES, HIDDEN, dtype=torch.int8)
    weights = bench.random(EXPERTS, HIDDEN, INNER, dtype=torch.int8)
    scales, rows = bench.random(EXPERTS, INNER), bench.random(len(x))
    out = bench.empty(len(x), INNER, dtype=torch.bfloat16)
    xs, row_parts, outs = (torch.split(each, sizes.tolist()) for each in (x, rows, out))
    layers = zip(xs, weights, scales, row_parts, outs, strict=True)
    calls = [_prepacked(*layer) for layer in layers if len(layer[0])]
    columns = weights.mT.contiguous().mT
    peers: Peers = {
        "int_mm": _each(_scaled, xs, columns, scales, row_parts, outs),
        "oneDNN": lambda: [call() for call in calls],
    }
    arguments = _arguments({0: x, 1: weights, 3: scales, 7: rows, -1: out}, sizes, 0)
    return Contest("GroupedMatmulV4", arguments, out, peers, 0, TOLERANCES[torch.bfloat16])


CASES: dict[str, Callable[[Workbench], Contest]] = {
    "grouped f32, 8 tokens": partial(forward, 8, torch.float32),
    "grouped f32, 512 tokens": partial(forward, 512, torch.float32),
    "grouped bf16, 8 tokens": partial(forward, 8, torch.bfloat16),
    "grouped bf16, 512 tokens": partial(forward, 512, torch.bfloat16),
    "grouped bf16, the weights' gradient": partial(weight_gradient, 512, torch.bfloat16),
    "grouped int8, 8 tokens": partial(int8_forward, 8),
    "grouped int8, 512 tokens": partial(int8_forward, 512),
    "int8, 1 token": partial(int8_product, 1),
    "int8, 8 tokens": partial(int8_product, 8),
    "int8, 512 tokens": partial(int8_product, 512),
}


def rows(prefix: Path, thread_counts: list[int], rounds: int, pattern: str) -> Iterator[list[str]]:
    for name, prepare in CASES.items():
        for threads in thread_counts if re.search(pattern, f"{NAME} {name}") else []:
            result = measure(Workbench(prefix), Case(name, prepare, frozenset()), threads, rounds)
            yield [name, str(threads), *case_cells(result)[1:4]]
