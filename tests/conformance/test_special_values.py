"""NaN, signed zeros, denormals and ties, where a GPU's defaults differ from IEEE's or the CPU's."""

import numpy as np
import pytest
from support.dtypes import BOOL, F16, F32, F64, FLOATS, I32, I64, REALS, U8

from .arguments import Out, scalar, tensor
from .case import build_case
from .semantics import convert

ARITHMETIC = ("Mul", "Div", "FloorDivide", "FmodTensor", "RemainderTensorTensor")
COMPARISONS = ("LtTensor", "LeTensor", "EqTensor", "NeTensor", "LogicalAnd")
UNARY = ("Abs", "Neg", "Sign", "Sqrt", "Reciprocal", "Ceil", "Floor", "Round", "Relu")


def _from_bits(dtype, patterns):
    return dtype.decode(np.asarray(patterns, f"u{dtype.size}").view(dtype.storage))


def _edges(dtype):
    """Each sign of 0, denormals, the least normal number, ones, the largest, infinity and NaN."""
    one, two, infinity = map(int, dtype.encode([1, 2, np.inf]).view(f"u{dtype.size}"))
    normal = two - one
    patterns = [0, 1, 3, normal // 2, normal - 1, normal, normal + 1, one - normal, one, one + 1]
    patterns += [two + normal // 2, infinity - 1, infinity, infinity + normal // 2]
    return _from_bits(dtype, [*patterns, *(bits | 1 << 8 * dtype.size - 1 for bits in patterns)])


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_every_pair_of_edges(parity, dtype):
    a, b = (tensor(dtype, values) for values in np.meshgrid(_edges(dtype), _edges(dtype)))
    calls = {name: [a, b, Out(dtype)] for name in (*ARITHMETIC, "Maximum", "Minimum")}
    calls |= {name: [a, b, Out(BOOL)] for name in COMPARISONS}
    calls |= {name: [a, b, scalar(I64, 1), Out(dtype)] for name in ("Add", "Sub")}
    calls |= {name: [a, Out(dtype)] for name in UNARY}
    calls["SWhere"] = [tensor(BOOL, a.values > 0), a, b, Out(dtype)]
    parity({name: build_case(name, arguments) for name, arguments in calls.items()})


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_edges_convert(parity, dtype):
    x = tensor(dtype, _edges(dtype))
    parity({f"to {target}": build_case("Cast", [x, target, Out(target)]) for target in REALS})


@pytest.mark.parametrize("dtype", [F16, F32, F64], ids=str)
def test_denormals_add_up(parity, dtype):
    x = tensor(dtype, _from_bits(dtype, np.random.default_rng(0).integers(300, 900, (40, 64))))
    cases = {
        "sum": build_case("ReduceSum", [x, (1,), False, dtype, Out(dtype)]),
        "running sum": build_case("Cumsum", [x, 1, dtype, Out(dtype)]),
    }
    if dtype is not F64:
        cases["product"] = build_case("Mm", [x, tensor(dtype, np.ones((64, 24))), Out(dtype), 0])
    parity(cases)


TIES = {
    "all equal": [3],
    "zeros of both signs": [0.0, -0.0],
    "few values": [-0.0, 0.0, 1, -1, -np.inf, np.inf],
    "NaN of both signs": [0.0, 1, np.inf, -np.inf, *[2] * 20, np.nan, -np.nan],
}


def _ordering_cases(x, axis):
    """A descending sort is how clients take a top k."""
    cases = {}
    for end in "Min", "Max":
        outs = [Out(x.dtype), Out(I64)]
        cases[f"first {end}"] = build_case(f"{end}Dim", [x, axis, False, *outs])
        cases[end] = build_case(f"A{end.lower()}", [x, (axis,), False, Out(x.dtype)])
        cases[f"sort from {end}"] = build_case("Sort", [x, True, axis, end == "Max", *outs])
    return cases


@pytest.mark.parametrize(
    ("shape", "axis"), [((70, 9), 1), ((5, 700), 1), ((700, 37), 0), ((1, 70_001), 1)], ids=str
)
@pytest.mark.parametrize("dtype", [F32, F16, I32, U8], ids=str)
def test_ties_go_to_the_first(parity, dtype, shape, axis):
    cases = {}
    for name in TIES if dtype in FLOATS else ["all equal", "few values"]:
        x = tensor(dtype, convert(np.random.default_rng(shape).choice(TIES[name], shape), dtype))
        cases |= {f"{note}, {name}": case for note, case in _ordering_cases(x, axis).items()}
    parity(cases)
