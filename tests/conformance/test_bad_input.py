"""Spoils one argument at a time of a valid call to each operator in the headers."""

from ctypes import byref, c_uint64, c_void_p
from dataclasses import replace
from functools import partial
from operator import setitem

import numpy as np
import pytest
from support.acl import NULL_POINTER, VECTOR_CORE_FAULT, AclError
from support.dtypes import ACL_STRING, EVERY_DTYPE, F32, I32, Category, DType

from .arguments import Scalar, scalar
from .case import draw_case, find_fault, is_in_place, on_device, run_case
from .draw import MAX_RANK, Draw
from .memory import MARGIN, View
from .refusal import expect_fault, expect_refusal, expect_success_or_refusal
from .table import ENTRIES, find_entry, forms

STRING = replace(F32, name="string", code=ACL_STRING)


def _put(position, value):
    return lambda arguments: setitem(arguments, position, value)


def _put_destroyed(acl, create, position, arguments):
    arguments[position] = create()
    acl.destroy(arguments[position])


def _creators(acl):
    def tensor():
        return acl.tensor(None, F32, (0,))

    return {
        "aclTensor": tensor,
        "aclScalar": lambda: acl.scalar(1, F32),
        "aclIntArray": lambda: acl.int_array([0]),
        "aclTensorList": lambda: acl.tensor_list([tensor()]),
    }


def _handles(acl, case):
    parameters = enumerate(acl.signatures[case.operator])
    return [(position, parameter) for position, parameter in parameters if parameter.is_handle]


def _tensors(acl, case):
    return [
        (position, parameter.name, case.arguments[position])
        for position, parameter in _handles(acl, case)
        if isinstance(case.arguments[position], View)
    ]


def _reshaped(case, position, shape, dtype=None):
    spoilt = case.with_argument(position, None)
    spoilt.arguments[position] = spoilt.fresh_view(dtype or case.arguments[position].dtype, shape)
    return spoilt


def null_handles(acl, case):
    for position, parameter in _handles(acl, case):
        if position not in find_entry(case.operator).optional:
            expect_refusal(acl, case, [parameter.name], NULL_POINTER, _put(position, None))


def null_results(acl, case):
    phase_one = acl.functions[f"aclnn{case.operator}GetWorkspaceSize"]
    with on_device(acl, case) as (arguments, _):
        assert phase_one(*arguments, None, byref(c_void_p())) == NULL_POINTER
        assert b"workspaceSize" in acl.functions["aclGetRecentErrMsg"]()
        assert phase_one(*arguments, byref(c_uint64()), None) == NULL_POINTER
        assert b"executor" in acl.functions["aclGetRecentErrMsg"]()


def destroyed_handles(acl, case):
    for position, parameter in _handles(acl, case):
        spoil = partial(_put_destroyed, acl, _creators(acl)[parameter.type], position)
        expect_refusal(acl, case, [parameter.name], spoil=spoil)


def handles_of_another_kind(acl, case):
    for position, parameter in _handles(acl, case):
        other = _creators(acl)["aclScalar" if parameter.type == "aclTensor" else "aclTensor"]()
        expect_refusal(acl, case, [parameter.name], spoil=_put(position, other))
        acl.destroy(other)


def string_tensors(acl, case):
    for position, name, view in _tensors(acl, case):
        expect_refusal(acl, case.with_argument(position, replace(view, dtype=STRING)), [name])


def rank_nine(acl, case):
    for position, name, view in _tensors(acl, case):
        shape = (1,) * (MAX_RANK + 1 - len(view.shape)) + view.shape
        expect_refusal(acl, _reshaped(case, position, shape), [name])


def mismatched_outputs(acl, case):
    tensors = _tensors(acl, case)
    for output in case.outputs:
        if output.position == 0 and is_in_place(case.operator):
            # The output is as wide as it is; no other operand may widen it.
            for position, name, _ in tensors[1:2]:
                wider = _reshaped(case, position, (2, *case.arguments[0].shape))
                expect_refusal(acl, wider, [name, tensors[0][1]])
            continue
        name = acl.signatures[case.operator][output.position].name
        shape = case.arguments[output.position].shape
        shapes = [(2, *shape)]
        if shape and not output.out.caller_sized:
            shapes += [(*shape[:-1], shape[-1] + 1), (shape[0] - 1, *shape[1:])]
        for wrong in shapes:
            expect_refusal(acl, _reshaped(case, output.position, wrong), [name])


def integer_outputs_of_floats(acl, case):
    for output in case.outputs:
        if output.expected.dtype.category == Category.FLOAT and not is_in_place(case.operator):
            narrowed = _reshaped(case, output.position, case.arguments[output.position].shape, I32)
            expect_refusal(acl, narrowed, [acl.signatures[case.operator][output.position].name])


REFUSALS = (
    null_handles,
    null_results,
    destroyed_handles,
    handles_of_another_kind,
    string_tensors,
    rank_nine,
    mismatched_outputs,
    integer_outputs_of_floats,
)


def _valid_cases(acl, name):
    return [draw_case(operator, 0, "plain") for operator in forms(name, acl.signatures)]


@pytest.mark.parametrize("name", ENTRIES)
def test_phase_one_refuses(acl, backend, name):
    with acl.session(backend=backend):
        for case in _valid_cases(acl, name):
            for check in REFUSALS:
                check(acl, case)
            # So it was the spoiling that was refused, and the refusals did no harm.
            fault = find_fault(case, run_case(acl, case), on_gpu=backend != "cpu")
            assert not fault


def _retyped(case, dtypes):
    """All tensors hold zeros, which are valid indices and masks."""
    retyped = replace(case, arguments=[], buffers=[])
    for argument, dtype in zip(case.arguments, dtypes, strict=True):
        if isinstance(argument, View):
            argument = retyped.place(retyped.fresh_view(dtype, argument.shape), 0)
        elif isinstance(argument, list):
            argument = [retyped.place(retyped.fresh_view(dtype, v.shape), 0) for v in argument]
        elif isinstance(argument, Scalar):
            argument = scalar(dtype, 1)
        retyped.arguments.append(dtype if isinstance(argument, DType) else argument)
    return retyped


@pytest.mark.parametrize("name", ENTRIES)
def test_any_dtypes_run_or_are_refused(acl, backend, name):
    draw = Draw(name)
    with acl.session(backend=backend):
        for case in _valid_cases(acl, name):
            count = len(case.arguments)
            for dtype in EVERY_DTYPE:
                for dtypes in ([dtype] * count, draw.choices(EVERY_DTYPE, k=count)):
                    expect_success_or_refusal(acl, _retyped(case, dtypes))


@pytest.mark.parametrize("name", ENTRIES)
def test_view_that_leaves_its_allocation_faults(acl, backend, name):
    for case in _valid_cases(acl, name):
        for position, _, view in _tensors(acl, case):
            beyond = len(case.buffers[view.buffer]) + MARGIN  # past any padding, too
            if view.shape and view.shape[0] > 1:  # starts inside
                view = replace(view, strides=(beyond, *view.strides[1:]))
            else:
                view = replace(view, offset=beyond)
            expect_fault(acl, backend, case.with_argument(position, view))


def test_an_offset_into_another_allocation_faults(acl, backend):
    with acl.session(backend=backend):
        low, high = sorted([acl.malloc(64), acl.malloc(64)])
        acl.upload(high, np.full(16, 7, np.float32))
        stray = acl.tensor(low, F32, (16,), offset=(high - low) // 4)
        acl.launch("InplaceZero", stray)
        with pytest.raises(AclError, match="selfRef") as fault:
            acl.synchronize()
        assert fault.value.code == VECTOR_CORE_FAULT
        assert (acl.download(high, 64).view(np.float32) == 7).all()
        acl.destroy(stray)
