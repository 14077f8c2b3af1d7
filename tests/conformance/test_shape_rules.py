"""Calls that break a rule of the shape, index, window, sort, rotary, loss or solve operators."""

from dataclasses import replace

import numpy as np
import pytest
from support.dtypes import F32, I32, I64

from .arguments import Out, scalar, tensor
from .calls import EMPTY, FLOATS_3, HALF, INTEGERS_3, MATRIX, ONE, ROW, literal_case, ones
from .case import build_case
from .expected import Expected
from .refusal import expect_fault, expect_refusal

HIGHEST, LOWEST, INT32_MAX = 2**63 - 1, -(2**63), 2**31 - 1
IMAGE, SQUARE = ones(F32, 1, 1, 4, 4), ones(F32, 2, 2)
POOLED, LIKE_MATRIX, LIKE_SQUARE = Out(F32, (1, 1, 2, 2)), Out(F32, (2, 3)), Out(F32, (2, 2))
FIRST = tensor(I64, [0])


def integers(*values):
    return [scalar(I64, value) for value in values]


def max_pool(kernel=(2,), strides=(2,), auto_pad=0, pads=(), dilations=(), x=IMAGE):
    return "MaxPool", x, kernel, strides, auto_pad, pads, dilations, 0, POOLED


def im2col(kernel=(2,), dilation=(1,), padding=(0,), stride=(2,)):
    return "Im2col", IMAGE, kernel, dilation, padding, stride, Out(F32, (1, 4, 4))


def solve(b, a):
    return "TriangularSolve", b, a, False, False, False, LIKE_MATRIX, LIKE_SQUARE


# Rule -> (the argument that the message must name, operator, arguments...).
REFUSED = {
    "step of 0": ("step", "Arange", *integers(0, 3, 0), FLOATS_3),
    "step away from the end": ("step", "Arange", *integers(0, 3, -1), FLOATS_3),
    "every int64": ("out", "Arange", *integers(HIGHEST, LOWEST, -1), FLOATS_3),
    "endless range": ("end", "Arange", ONE, scalar(F32, np.inf), ONE, FLOATS_3),
    "fractional integers": ("start", "Arange", scalar(F32, -0.5), *integers(2, 1), INTEGERS_3),
    "odd pads": ("pad", "ConstantPadNd", ROW, (0,), ONE, FLOATS_3),
    "pads for more axes": ("pad", "ConstantPadNd", ROW, (0, 0, 0, 0), ONE, FLOATS_3),
    "cut past the end": ("pad", "ConstantPadNd", ROW, (-2, -2), ONE, FLOATS_3),
    "pads that wrap": ("pad", "ConstantPadNd", ROW, (LOWEST, LOWEST), ONE, FLOATS_3),
    "pads that cancel": ("pad", "ConstantPadNd", ROW, (HIGHEST, -HIGHEST), ONE, FLOATS_3),
    "mirror too long": ("padding", "ReflectionPad1d", MATRIX, (3, 0), Out(F32, (2, 6))),
    "mirror that wraps": ("padding", "ReflectionPad1d", MATRIX, (LOWEST, LOWEST), LIKE_MATRIX),
    "mirror of nothing": ("padding", "ReflectionPad1d", EMPTY, (0, 0), Out(F32, (2, 0))),
    "too few repeats": ("repeats", "Repeat", MATRIX, (1,), LIKE_MATRIX),
    "negative repeats": ("repeats", "Repeat", ROW, (-1,), FLOATS_3),
    "repeats that wrap": ("out", "Repeat", ones(F32, 4), (2**62 + 1,), Out(F32, (4,))),
    "wrong size": ("outputSize", "RepeatInterleaveIntWithDim", ROW, 1, 0, 4, FLOATS_3),
    "shifts without axes": ("shifts", "Roll", ROW, (1, 1), (), FLOATS_3),
    "roll of no axis": ("dims", "Roll", ROW, (1,), (LOWEST,), FLOATS_3),
    "backward slice": ("step", "Slice", ROW, 0, 2, 0, -1, Out(F32, (2,))),
    "float index": ("index", "GatherV2", ROW, 0, ROW, FLOATS_3),
    "result of rank 9": ("index", "GatherV2", MATRIX, 0, ones(I32, *[1] * 8), FLOATS_3),
    "matrix of indices": ("index", "IndexSelect", ROW, 0, ones(I32, 1, 3), FLOATS_3),
    "table of rank 1": ("weight", "Embedding", ROW, FIRST, Out(F32, (1,))),
    "slices without indices": ("source", "InplaceIndexCopy", MATRIX, 0, FIRST, MATRIX),
    "fill past the end": ("index", "InplaceIndexFillTensor", ROW, 0, (0, 3), HALF),
    "fill before the start": ("index", "InplaceIndexFillTensor", ROW, 0, (LOWEST,), HALF),
    "automatic padding": ("autoPad", *max_pool(auto_pad=1)),
    "dilated pool": ("dilations", *max_pool(dilations=(1, 2))),
    "three pads": ("pads", *max_pool(pads=(0, 0, 0))),
    "window of padding": ("pads", *max_pool(pads=(0, 0, 0, 2))),
    "no kernel": ("kernelShape", *max_pool(kernel=())),
    "kernel past the image": ("kernelShape", *max_pool(kernel=(5,))),
    "stride of 0": ("strides", *max_pool(strides=(0,))),
    "pool of a matrix": ("self", *max_pool(x=MATRIX)),
    "negative padding": ("padding", *im2col(padding=(-1,))),
    "dilation that wraps": ("dilation", *im2col(dilation=(HIGHEST,))),
    "longest reach": ("kernelSize", *im2col(kernel=(INT32_MAX,), dilation=(INT32_MAX,))),
    "most windows": ("out", *im2col(padding=(INT32_MAX,), stride=(1,))),
    "empty size": ("outputSize", "UpsampleNearest2d", IMAGE, (0, 2), Out(F32, (1, 1, 0, 2))),
    "sort of no axis": ("dim", "Argsort", ROW, 1, False, Out(I64, (3,))),
    "rotary mode": ("mode", "RotaryPositionEmbedding", SQUARE, SQUARE, SQUARE, 4, LIKE_SQUARE),
    "odd width": ("x", "RotaryPositionEmbedding", ROW, ROW, ROW, 0, FLOATS_3),
    "no quarters": ("x", "RotaryPositionEmbedding", SQUARE, SQUARE, SQUARE, 2, LIKE_SQUARE),
    "other angles": ("sin", "RotaryPositionEmbedding", SQUARE, SQUARE, ROW, 0, LIKE_SQUARE),
    "other labels": ("labels", "SoftmaxCrossEntropyWithLogits", MATRIX, ROW, FLOATS_3, LIKE_MATRIX),
    "oblong system": ("A", *solve(MATRIX, MATRIX)),
    "other batches": ("A", *solve(ones(F32, 2, 2, 3), ones(F32, 3, 2, 2))),
}

# Only the data shows these. A good index comes first, and nothing may be written for it.
FAULTING = {
    "gather past the end": ("GatherV2", ROW, 0, tensor(I32, [0, 1, 3]), FLOATS_3),
    "gather before the start": ("GatherV2", ROW, 0, tensor(I64, [0, 1, -4]), FLOATS_3),
    "gather from nothing": ("GatherV2", EMPTY, 1, FIRST, Out(F32, (2, 1))),
    "negative selection": ("IndexSelect", ROW, 0, tensor(I64, [0, 1, -1]), FLOATS_3),
    "unknown word": ("Embedding", MATRIX, tensor(I64, [0, HIGHEST]), LIKE_MATRIX),
    "copy past the end": ("InplaceIndexCopy", ROW, 0, tensor(I32, [0, 3]), tensor(F32, [5, 6])),
}


@pytest.mark.parametrize("rule", REFUSED)
def test_refused(acl, rule):
    name, *call = REFUSED[rule]
    with acl.session():
        expect_refusal(acl, literal_case(*call), [name])


@pytest.mark.parametrize("rule", FAULTING)
def test_faults(acl, backend, rule):
    expect_fault(acl, backend, literal_case(*FAULTING[rule]))


def test_cat_refuses_parts_that_do_not_join(acl):
    case = build_case("Cat", [[MATRIX, MATRIX], 0, Out(F32)])
    first, second = case.arguments[0]
    with acl.session():
        for parts in [], [first, replace(second, shape=(2, 2))]:
            expect_refusal(acl, case.with_argument(0, parts), ["tensors"])


@pytest.mark.parametrize("count", [100, 101])
def test_arange_takes_the_length_that_either_precision_gives(machine, count):
    """1 / float32(0.01) is 100 in float32, and a little more in float64."""
    bounds = [scalar(F32, value) for value in (0, 1, 0.01)]
    answer = Expected(np.arange(count) * float(bounds[2].values), F32)
    case = build_case("Arange", [*bounds, Out(F32)], answers=answer)
    machine.check({f"{count} elements": case})


def test_repeats_of_every_axis_of_rank_8(machine):
    x = tensor(I32, np.arange(2**7 * 3).reshape(3, *[2] * 7))
    calls = {"Repeat": [(2,) * 8], "RepeatInterleaveIntWithDim": [2, 1, 4]}
    machine.check({name: build_case(name, [x, *rest, Out(I32)]) for name, rest in calls.items()})
