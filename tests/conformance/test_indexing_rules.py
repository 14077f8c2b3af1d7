"""Refusals, faults and unusual paths of the operators that index, select by rank or repeat."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from support.acl import AclError
from support.dtypes import BOOL, C64, F16, F32, F64, I32, I64, U8

from .arguments import Out, scalar, tensor
from .calls import EMPTY, FLOATS_3, HALF, MATRIX, ONE, ROW, literal_case, ones
from .case import build_case, on_device
from .expected import Expected
from .refusal import expect_refusal

LIKE_MATRIX, SINGLE, PLACE = Out(F32, (2, 3)), Out(F32, ()), Out(I64, ())
FIRST, PLACES_3 = tensor(I64, [0]), Out(I64, (3,))


def longs(*values):
    return tensor(I64, values)


# Rule -> (the argument that the message must name, operator, arguments...).
REFUSED = {
    "index of another rank": ("index", "Gather", MATRIX, 0, FIRST, Out(F32, (1,))),
    "index wider than self": ("index", "Gather", MATRIX, 0, ones(I64, 1, 4), Out(F32, (1, 4))),
    "index longer than src": ("src", "Scatter", ROW, 0, ones(I64, 4), ROW, 0, FLOATS_3),
    "src of another type": ("src", "ScatterAdd", ROW, 0, FIRST, ones(F16, 3), FLOATS_3),
    "mode of ScatterReduce": ("reduce", "Scatter", ROW, 0, FIRST, ROW, 3, FLOATS_3),
    "unknown mode": ("reduce", "ScatterReduce", ROW, 0, FIRST, ROW, 6, True, FLOATS_3),
    "too many indices": ("indices", "Index", ROW, [FIRST, FIRST], Out(F32, (1,))),
    "no index": ("indices", "Index", ROW, [], FLOATS_3),
    "mask as an index": ("indices", "Index", ROW, [ones(BOOL, 3)], FLOATS_3),
    "indices that differ": ("indices", "Index", MATRIX, [ones(I64, 2), ones(I64, 3)], FLOATS_3),
    "values that differ": ("values", "IndexPutImpl", ROW, [longs(0, 1)], ROW, False, False),
    "too many coordinates": ("indices", "ScatterNdUpdate", ROW, ones(I64, 3, 2), ROW),
    "put of other counts": ("source", "InplacePut", ROW, FIRST, ROW, False),
    "rows without indices": (
        "indices",
        "EmbeddingDenseBackward",
        MATRIX,
        FIRST,
        2,
        -1,
        False,
        LIKE_MATRIX,
    ),
    "two hot values": ("onValue", "OneHot", FIRST, 3, ROW, ones(F32, 1), -1, Out(F32, (1, 3))),
    "k past the end": ("k", "Topk", ROW, 4, 0, True, True, Out(F32, (4,)), Out(I64, (4,))),
    "k of 0": ("k", "Kthvalue", ROW, 0, 0, False, SINGLE, PLACE),
    "median of no axis": ("self", "MedianDim", EMPTY, 1, False, Out(F32, (2,)), Out(I64, (2,))),
    "other batches": ("sortedSequence", "SearchSorted", MATRIX, ROW, False, False, None, PLACES_3),
    "bounds out of order": ("min", "Histc", ROW, 3, ONE, HALF, FLOATS_3),
    "unique of nothing": (
        "self",
        "UniqueDim",
        EMPTY,
        True,
        True,
        0,
        Out(F32, (2, 0)),
        *[Out(I64, (2,))] * 2,
    ),
    "only consecutive runs take 1000 for no axis": (
        "dim",
        "UniqueDim",
        ROW,
        True,
        True,
        1000,
        FLOATS_3,
        PLACES_3,
        PLACES_3,
    ),
    "stack of other shapes": ("tensors", "Stack", [ROW, MATRIX], 0, LIKE_MATRIX),
    "flip twice": ("dims", "Flip", ROW, (0, -1), FLOATS_3),
    "new axis of -1": ("size", "Expand", ROW, (-1, 3), LIKE_MATRIX),
    "lengths that fall short": ("splitSize", "SplitWithSize", ROW, (2,), 0, [Out(F32, (2,))]),
    "parts of no length": ("splitSections", "SplitTensor", ROW, 0, 0, [FLOATS_3]),
    "bounds without axes": ("starts", "SliceV2", ROW, (0, 0), (3,), (0,), (1,), FLOATS_3),
    "counts for other slices": ("repeats", "RepeatInterleave", ROW, longs(1, 2), 3, FLOATS_3),
    "oblong cube": ("selfRef", "InplaceFillDiagonal", ones(F32, 2, 2, 3), ONE, False),
    "real sum of complex": ("dtype", "ReduceSum", ones(C64, 3), None, False, F32, SINGLE),
    "integer mean": ("out", "Mean", ROW, None, False, I64, PLACE),
    "too many pairs": ("at most 65536 rows", "Pdist", ones(F32, 2**16 + 1, 0), 2.0, FLOATS_3),
    "negative order": ("p", "Cdist", MATRIX, MATRIX, -1.0, 0, Out(F32, (2, 2))),
}

# Rule -> (part of the message, operator, arguments...).
FAULTING = {
    "gather": ("index[1] is 3, but axis 0 of self", "Gather", ROW, 0, longs(0, 3, 1), FLOATS_3),
    "scatter": ("index[1] is -1", "InplaceScatter", ROW, 0, longs(0, -1), tensor(F32, [5, 6]), 0),
    "product": ("index[0] is 3", "InplaceScatterValue", ROW, 0, longs(3, 0), HALF, 2),
    "inside the whole": (
        "indices[1] is 3, but axis 1 of self",
        "Index",
        MATRIX,
        [FIRST, longs(0, 3, 1)],
        FLOATS_3,
    ),
    "assignment": (
        "indices[1] is -3, but axis 0 of selfRef",
        "IndexPutImpl",
        MATRIX,
        [longs(0, -3), FIRST],
        tensor(F32, 5),
        True,
        False,
    ),
    "gradient": (
        "indices[1] is 2, but axis 0 of out",
        "EmbeddingDenseBackward",
        MATRIX,
        longs(0, 2),
        2,
        -1,
        False,
        LIKE_MATRIX,
    ),
    "class": (
        "self[1] is 3",
        "OneHot",
        longs(0, 3),
        3,
        ones(F32, 1),
        ones(F32, 1),
        -1,
        LIKE_MATRIX,
    ),
    "negative count": ("repeats[1] is -1", "RepeatInterleave", ROW, longs(2, -1, 2), 3, FLOATS_3),
    "too many repeats": ("repeats[2] is 4", "RepeatInterleave", ROW, longs(1, 1, 2), 3, FLOATS_3),
    "too few repeats": ("position [2]", "RepeatInterleaveTensor", longs(1, 1), 3, PLACES_3),
}


@pytest.mark.parametrize("rule", REFUSED)
def test_refused(acl, rule):
    name, *arguments = REFUSED[rule]
    with acl.session():
        expect_refusal(acl, literal_case(*arguments), [name])


def test_a_fill_of_too_many_slices_is_refused(acl):
    case = literal_case("InplaceIndexFill", ones(F32, 1, 4096), 0, FIRST, ONE)
    endless = replace(case.arguments[2], shape=(1 << 52,), strides=(0,))
    with acl.session():
        expect_refusal(acl, case.with_argument(2, endless), ["index"])


@pytest.mark.parametrize("rule", FAULTING)
def test_a_fault_names_the_index_and_spares_the_first_argument(acl, backend, rule):
    message, *arguments = FAULTING[rule]
    case = literal_case(*arguments)
    with acl.session(backend=backend), on_device(acl, case) as (marshalled, download):
        acl.launch(case.operator, *marshalled)
        with pytest.raises(AclError) as fault:
            acl.synchronize()
        assert message in fault.value.message
        assert np.array_equal(download()[0], case.buffers[0])


def shrunk(acl, backend, case, position, dense):
    """Reads an output afterwards: a dense one as dense, and any other by its old strides."""
    view = case.arguments[position]
    if not dense:
        transposed = case.fresh_view(view.dtype, view.shape[::-1])
        view = replace(transposed, shape=view.shape, strides=transposed.strides[::-1])
        case = case.with_argument(position, view)
    with acl.session(backend=backend), on_device(acl, case) as (arguments, download):
        acl.launch(case.operator, *arguments)
        shape, buffers = acl.view_shape(arguments[position]), download()
    if dense:
        return view.read(buffers).ravel()[: np.prod(shape)].reshape(shape)
    return replace(view, shape=shape).read(buffers)


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("density", [0, 0.4])
def test_coordinates_shrink_along_their_last_axis(acl, backend, dense, density):
    mask = np.random.default_rng(0).random((3, 4, 5)) < density
    case = literal_case("NonzeroV2", tensor(BOOL, mask), Out(I64, (3, mask.size)))
    assert np.array_equal(shrunk(acl, backend, case, 1, dense), np.argwhere(mask).T)


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("axis", [1, -1])
def test_unique_slices_of_an_inner_axis(acl, backend, dense, axis):
    pool = np.random.default_rng(0).integers(0, 3, (3, 3, 3))
    x = tensor(I32, pool.take([2, 2, 0, 1, 0, 0], axis))
    outs = Out(I32, x.shape), Out(I64, (6,)), Out(I64, (6,))
    for operator, arguments, function in [
        ("UniqueDim", (True, True), torch.unique),
        ("UniqueConsecutive", (True, True), torch.unique_consecutive),
    ]:
        got = shrunk(acl, backend, literal_case(operator, x, *arguments, axis, *outs), 4, dense)
        assert np.array_equal(got, function(torch.tensor(x.values), dim=axis))


def test_top_few_of_a_long_line_keep_their_order(machine):
    """Ties cross the blocks, and the best of one line comes after the last whole block."""
    values = np.random.default_rng(0).integers(0, 200, (1001, 2))
    values[-1, 0] = 200
    arguments = [tensor(I32, values), 7, 0]
    machine.check(
        {
            f"largest: {largest}": build_case(
                "Topk", [*arguments, largest, True, Out(I32), Out(I64)]
            )
            for largest in (True, False)
        }
    )


def test_a_running_product_stays_zero_though_later_factors_overflow(machine):
    x = tensor(F64, [0, *[1e200] * 4])
    answer = Expected(np.zeros(5), F64)
    machine.check({"": build_case("Cumprod", [x, scalar(I64, 0), F64, Out(F64)], answers=answer)})


def test_256_true_values_add_up_to_true(machine):
    arguments = [tensor(BOOL, [False, False]), 0, ones(I64, 256), ones(BOOL, 256), Out(BOOL)]
    machine.check({"": build_case("ScatterAdd", arguments, answers=Expected([False, True], BOOL))})


@pytest.mark.parametrize(("operator", "function"), [("ReduceSum", np.sum), ("Mean", np.mean)])
def test_complex_sums(machine, operator, function):
    x = tensor(C64, np.arange(12).reshape(4, 3) * (2 - 1j) + (1 + 9j))
    answer = Expected(function(x.values, 0), C64)
    machine.check({"": build_case(operator, [x, (0,), False, C64, Out(C64)], answers=answer)})


def test_an_integer_range_may_cut_its_end_first(machine):
    bounds = [scalar(F64, value) for value in (0, 4.5, 1)]
    answer = Expected(np.arange(4), I64)
    machine.check({"": build_case("Arange", [*bounds, Out(I64)], answers=answer)})


def test_what_pytorch_passes_beyond_the_usual_types(machine):
    x, nothing = tensor(F32, [1, 2, 3]), tensor(U8, [])
    calls = {
        "Gather": ([x, 0, nothing, Out(F32)], []),
        "ScatterAdd": ([x, 0, nothing, tensor(F32, []), Out(F32)], [1, 2, 3]),
        "DropoutDoMask": ([x, tensor(BOOL, [1, 0, 1]), 0.5, Out(F32)], [2, 0, 6]),
        "Arange": ([*(scalar(F32, each) for each in (1.5, 5.5, 2)), Out(I64)], [1, 3]),
    }
    for name, (arguments, want) in calls.items():
        answer = Expected(want, arguments[-1].dtype)
        machine.check({name: build_case(name, arguments, answers=answer)})
