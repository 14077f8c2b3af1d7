"""What the oracles of the operators for experts cannot show: faults, and exact long sums."""

import numpy as np
import pytest
from support.acl import VECTOR_CORE_FAULT, AclError
from support.dtypes import F32, I8, I32, I64

from .arguments import Out, tensor
from .calls import literal_case, ones
from .case import on_device, run_case
from .refusal import expect_refusal

X, WEIGHTS = ones(F32, 6, 4), ones(F32, 3, 4, 5)


def grouped(group_list, list_type, x=(X,), weight=WEIGHTS, out=(6, 5), axis=0):
    lists = [list(x), [weight], *[None] * 6, tensor(I64, group_list), None, None, None]
    options = [2, axis, list_type, 0]
    return literal_case("GroupedMatmulV4", *lists, *options, [Out(F32, out)], None, None)


def unpermute(places):
    rows = ones(F32, 4, 3), tensor(I32, places), ones(F32, 2, 2)
    return literal_case("MoeTokenUnpermute", *rows, False, None, Out(F32, (2, 3)))


def finalize(places, experts):
    terms = None, None, ones(F32, 2, 3), ones(F32, 2, 1), tensor(I32, experts)
    rows = ones(F32, 2, 3), tensor(I32, places)
    return literal_case("MoeFinalizeRoutingV2", *rows, *terms, 2, Out(F32, (2, 3)))


def cross_entropy(targets):
    inputs = ones(F32, 2, 3), tensor(I64, targets), ones(F32, 3)
    outs = Out(F32, (1,)), Out(F32, (2, 3)), None, None
    return literal_case("CrossEntropyLoss", *inputs, b"mean", -100, 0.0, 0.0, False, *outs)


FAULTS = {
    r"groupListOptional\[1\] is -1": lambda: grouped([2, -1, 5], 1),
    r"groupListOptional\[2\] is 7": lambda: grouped([2, 4, 7], 0),
    r"groupListOptional\[0\] is 4611686018427387904": lambda: grouped([2**62] * 3, 1),
    r"the size of group \[1\] is -2": lambda: grouped([4, 2, 6], 0),
    r"the end of group \[2\] is 7": lambda: grouped([2, 2, 3], 1),
    r"the end of group \[1\] is 5": lambda: grouped(
        [2, 3], 1, weight=ones(F32, 4, 5), out=(2, 6, 5), axis=2
    ),
    r"tensors of group \[1\] is 1": lambda: grouped([2, 3, 1], 1, x=[ones(F32, 2, 4)] * 3),
    r"sortedIndices\[3\] is 4": lambda: unpermute([0, 1, 2, 4]),
    r"sortedIndices\[0\] is -1": lambda: unpermute([-1, 1, 2, 3]),
    r"expandedRowIdx\[1\] is 2": lambda: finalize([0, 2], [[0], [1]]),
    r"expertIdxOptional\[1\] is 2": lambda: finalize([0, 1], [[0], [2]]),
    r"target\[1\] is 3": lambda: cross_entropy([-100, 3]),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_bad_list_or_place_is_a_fault_that_names_it(acl, backend, words):
    case = FAULTS[words]()
    with acl.session(backend=backend), on_device(acl, case) as (arguments, _):
        acl.launch(case.operator, *arguments)
        with pytest.raises(AclError, match=words) as fault:
            acl.synchronize()
        assert fault.value.code == VECTOR_CORE_FAULT


def test_group_lists_of_pairs_are_refused_by_name(acl, backend):
    with acl.session(backend=backend):
        expect_refusal(acl, grouped([2, 2, 2], 2), ["groupListType"])


def test_a_long_sum_of_bytes_is_exact(acl, backend):
    """float32 would round it, as it is odd and above 2^24."""
    depth = 60_001
    factors = [tensor(I8, np.full(shape, 127)) for shape in ((7, depth), (depth, 5))]
    rest = ones(F32, 1), None, None, False, False, Out(I32, (7, 5))
    case = literal_case("QuantMatmulV3", *factors, *rest)
    with acl.session(backend=backend):
        got = case.arguments[-1].read(run_case(acl, case).buffers)
    assert (got == 127 * 127 * depth).all()
