"""Tensors larger than the caches, where tiling, streaming stores and summation order show."""

import numpy as np
import pytest
from support.acl import contiguous_strides
from support.dtypes import BF16, BOOL, F16, F32, F64, I8, I64, U8

from .arguments import Out, scalar, tensor
from .case import build_case
from .expected import Expected
from .memory import View
from .semantics import convert

STREAMING_BYTES = 65 << 20


def _noise(dtype, *shape):
    """Finite values with a long prime period, which are much quicker to make than fresh ones."""
    period = np.random.default_rng(shape).uniform(0, 120, 100_003)
    return tensor(dtype, np.resize(convert(period, dtype), shape))


def _at(argument, shape, offset=0, strides=None):
    return {argument: View(0, argument.dtype, shape, strides or contiguous_strides(shape), offset)}


def _streaming_add():
    count = STREAMING_BYTES // 4 + 13
    a, out = _noise(F32, count), Out(F32)
    b = tensor(F32, a.values[::-1])
    layouts = _at(a, (count,), 1) | _at(b, (count,), 6) | _at(out, (count,), 3)
    return build_case("Add", [a, b, scalar(I64, 1), out], layouts=layouts)


def _streaming_compare():
    count = STREAMING_BYTES + 37
    x, out = _noise(I8, count), Out(BOOL)
    layouts = _at(x, (count,), 5) | _at(out, (count,), 11)
    return build_case("LtScalar", [x, scalar(I64, 60), out], layouts=layouts)


def _streaming_cast():
    count = STREAMING_BYTES // 8 + 7
    x, out = _noise(F16, count), Out(F64)
    return build_case("Cast", [x, F64, out], layouts=_at(x, (count,), 3) | _at(out, (count,), 1))


def _streaming_copy_of_padded_rows():
    shape = (STREAMING_BYTES // 8 // 1001 + 1, 1001)
    x, out = _noise(I64, *shape), Out(I64)
    return build_case("Cast", [x, I64, out], layouts=_at(out, shape, 1, (1003, 1)))


def _streaming_fill():
    count = STREAMING_BYTES + 3
    x = _noise(U8, count)
    arguments = [x, scalar(I64, 201), Out(U8)]
    return build_case("InplaceFillScalar", arguments, layouts=_at(x, (count,), 7))


def _streaming_in_place():
    count = STREAMING_BYTES // 4 + 5
    x = _noise(F32, count)
    return build_case("InplaceMuls", [x, scalar(F32, 3), Out(F32)], layouts=_at(x, (count,), 9))


@pytest.mark.parametrize(
    "build",
    [
        _streaming_add,
        _streaming_compare,
        _streaming_cast,
        _streaming_copy_of_padded_rows,
        _streaming_fill,
        _streaming_in_place,
    ],
)
def test_streaming(machine, build):
    machine.check({"over 64 MiB": build()}, thread_counts=(5,))


@pytest.mark.parametrize("shape", [(1031, 1543), (1024, 2048)], ids=str)
@pytest.mark.parametrize("dtype", [I8, BF16, F32, F64], ids=str)
def test_transposed(machine, dtype, shape):
    x, y, out = _noise(dtype, *shape), _noise(dtype, *shape[::-1]), Out(dtype)
    turned = tensor(dtype, y.values.T)
    by_columns = (1, shape[0])
    cases = {
        "permutation": build_case("Permute", [x, (1, 0), Out(dtype)]),
        "transposed input": build_case(
            "LtTensor", [x, turned, Out(BOOL)], layouts=_at(turned, shape, 3, by_columns)
        ),
        "transposed output": build_case("Neg", [x, out], layouts=_at(out, shape, 1, by_columns)),
    }
    machine.check(cases, thread_counts=(2,))


@pytest.mark.parametrize(
    ("shape", "axis"),
    [((5_000_011,), 0), ((2, 2_000_003), 1), ((1_000_003, 3), 0), ((30_011, 130), 0)],
)
def test_long_sums_are_accurate(machine, shape, axis):
    """Equal terms round the same way each time, so the errors of a running sum do not cancel."""
    tenths, noise = tensor(F32, np.full(shape, 0.1)), _noise(F32, *shape)
    cases = {
        "tenths": build_case("ReduceSum", [tenths, (axis,), False, F32, Out(F32)]),
        "noise": build_case("Mean", [noise, (axis,), False, F32, Out(F32)]),
    }
    machine.check(cases)


@pytest.mark.parametrize("half", [F16, BF16], ids=str)
def test_half_floats_accumulate_in_float32(machine, half):
    ones = tensor(half, np.ones(2**15))  # a 16-bit sum stops growing at 2048 or 256
    case = build_case(
        "ReduceSum", [ones, (), False, half, Out(half)], answers=Expected(2.0**15, half)
    )
    machine.check({"ones": case})
