"""Axes longer than 65,535, which is all that a CUDA grid's second and third axes can count."""

import numpy as np
import pytest
from support.dtypes import BOOL, F16, F32, F64, I8, I32, I64, U16

from .arguments import Out, tensor
from .case import build_case
from .draw import Draw
from .expected import Expected
from .primitives import CALLS, noise, primitive_case, product_case
from .table.attention.attention import Call

LONG = 65_543


@pytest.mark.parametrize("long_axis", range(3))
@pytest.mark.parametrize("primitive", CALLS)
def test_each_axis_in_turn(parity, primitive, long_axis):
    shape = tuple(LONG if axis == long_axis else 2 for axis in range(3))
    axes = range(3) if primitive != "replace" else [0]
    parity({f"axis {a}": primitive_case(primitive, F32, shape, a, "padded") for a in axes})


@pytest.mark.parametrize(
    "shape", [(65_535, 1, 8, 1), (65_536, 1, 8, 1), (16_383, 1, 32, 1), (16_384, 1, 32, 1)], ids=str
)
def test_replace_at_the_sizes_that_broke_arrayfire(parity, shape):
    layouts = ("contiguous", "transposed")
    parity({layout: primitive_case("replace", F32, shape, 0, layout) for layout in layouts})


@pytest.mark.parametrize("long_axis", range(8))
def test_map_of_rank_8(parity, long_axis):
    across = ((long_axis + 3) % 8, (long_axis + 6) % 8)
    shape = tuple(LONG if axis == long_axis else 1 + (axis in across) for axis in range(8))
    parity({"rank 8": primitive_case("map", I32, shape, across[0], "transposed")})


PRODUCTS = {
    "rows": ((LONG, 3), (3, 5)),
    "depth": ((3, LONG), (LONG, 5)),
    "columns": ((3, 5), (5, LONG)),
    "columns of one row": ((1, 5), (5, LONG)),
    "batches": ((LONG, 2, 3), (LONG, 3, 2)),
    "batches that share a factor": ((3, 2), (LONG, 2, 3)),
    "outer batches": ((LONG, 1, 2, 3), (1, 2, 3, 2)),
    "inner batches": ((2, 1, 2, 3), (1, LONG, 3, 2)),
}


@pytest.mark.parametrize("axis", PRODUCTS)
def test_products(parity, axis):
    parity({f"{dtype}": product_case(dtype, *PRODUCTS[axis]) for dtype in (F32, F16)})


@pytest.mark.parametrize(
    "image", [(LONG, 2, 2, 2), (1, LONG, 2, 2), (1, 2, LONG, 2), (1, 2, 2, LONG)], ids=str
)
def test_convolution(parity, image):
    groups = image[1] if image[1] == LONG else 1
    x, weight = noise(F32, image), noise(F32, (image[1], image[1] // groups, 2, 2), 1)
    geometry = [(1, 1), (0, 0), (1, 1), False, (0, 0), groups]
    parity({"2 x 2": build_case("Convolution", [x, weight, None, *geometry, Out(F32), 0])})


@pytest.mark.parametrize("long_axis", range(4), ids=["batches", "heads", "queries", "keys"])
def test_attention(parity, long_axis):
    batches, heads, queries, keys = (LONG if a == long_axis else 1 + a // 2 for a in range(4))
    key, value = (noise(F16, (batches, heads, keys, 4), seed) for seed in (1, 2))
    options = dict.fromkeys(Call._fields[24:37], 0) | {"heads": heads, "scale": 0.01}
    options |= {"before": 2**31 - 1, "after": 2**31 - 1, "layout": b"BNSD"}
    query = noise(F16, (batches, heads, queries, 4))
    call = Call(query, [key], [value], out=Out(F16), **options)
    parity({"attention": build_case("FusedInferAttentionScoreV2", list(call[:-1]))})


@pytest.mark.parametrize(
    ("dtype", "length"), [(F32, 1_000_003), (F64, 131_073), (I64, 131_071), (I8, 300_007)], ids=str
)
def test_long_sorts(parity, dtype, length):
    x = tensor(dtype, Draw(length).values(dtype, length))
    parity({"descending": build_case("Argsort", [x, 0, True, Out(I64)])})


@pytest.mark.parametrize("primitive", ["sort", "scan", "arg_reduce"])
def test_lengths_around_powers_of_two(parity, primitive):
    """A row outgrows a warp, a group, and then the memory that a group shares."""
    lengths = [2**power + step for power in range(5, 15) for step in (-1, 0, 1)]
    parity({f"{length}": primitive_case(primitive, F32, (2, length), 1) for length in lengths})


@pytest.mark.parametrize(
    ("dtype", "shape", "axis"),
    [(F32, (4_200_001,), 0), (U16, (3, 400_009), 1), (F64, (200_003, 3), 0)],
    ids=str,
)
def test_long_scans(parity, dtype, shape, axis):
    parity({"scan": primitive_case("scan", dtype, shape, axis)})


def test_long_selections(parity):
    x = noise(F16, (1031, 1009))
    mask = tensor(BOOL, x.values > 3)
    cases = {
        "values": build_case("MaskedSelect", [x, mask, Out(F16, (x.values.size,), shrinks=True)]),
        "places": build_case("Nonzero", [mask, Out(I64, (x.values.size, 2), shrinks=True)]),
    }
    parity(cases)


@pytest.mark.parametrize("count", [7, 300, 5000, 100_003])
def test_the_last_of_repeated_indices_wins(parity, count):
    cases = {}
    for places, width in (1, 1), (5, 1), (5, 9), (3001, 1), (3001, 9):
        index = tensor(I32, np.random.default_rng(count).integers(places, size=count))
        source = tensor(I32, np.arange(count * width).reshape(count, width))
        arguments = [noise(I32, (places, width)), 0, index, source, Out(I32)]
        cases[f"{places} x {width}"] = build_case("InplaceIndexCopy", arguments)
    parity(cases)


@pytest.mark.parametrize("count", [7, 300, 5000, 100_003])
def test_repeated_indices_add_in_order(parity, count):
    """Weights of many magnitudes, so that any other order rounds differently."""
    cases, random = {}, np.random.default_rng(count)
    for bins in 1, 5, 3001:
        index = tensor(I64, random.integers(bins, size=count))
        weights = tensor(F64, np.ldexp(random.normal(size=count), random.integers(12, size=count)))
        sums = np.zeros(bins)
        np.add.at(sums, index.values, weights.values)
        cases[f"sums in {bins} bins"] = build_case(
            "Bincount", [index, weights, bins, Out(F64)], answers=Expected(sums, F64)
        )
        cases[f"counts in {bins} bins"] = build_case(
            "Bincount", [index, None, bins, Out(I64, (bins,))]
        )
    parity(cases)
