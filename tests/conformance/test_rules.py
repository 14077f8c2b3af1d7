"""Calls that break a rule of one operator or family."""

import pytest
from support.dtypes import BOOL, C64, F16, F32, I8, I32, I64, U8, U16, U32, U64

from .arguments import Out, scalar, tensor
from .calls import (
    BOOLS_3,
    COUNTS,
    EMPTY,
    FLOATS_3,
    HALF,
    INTEGERS_3,
    MATRIX,
    ONE,
    ROW,
    literal_case,
    ones,
)
from .refusal import expect_fault, expect_refusal

# Rule -> (the positions of which the message must name one, operator, arguments...).
REFUSED = {
    "uint16 with int32": ((0, 1), "Mul", ones(U16, 3), COUNTS, Out(I64, (3,))),
    "uint32 with float": ((0, 1), "LtTensor", ROW, ones(U32, 3), BOOLS_3),
    "uint64 with bool": ((0, 1), "Maximum", ones(U64, 3), ones(BOOL, 3), Out(U64, (3,))),
    "no broadcast": ((0, 1), "Mul", ROW, ones(F32, 2), FLOATS_3),
    "broadcast into out": ((1,), "Neg", ROW, Out(F32, (2, 3))),
    "unit axis added to out": ((1,), "Neg", ROW, Out(F32, (1, 3))),
    "fractional alpha": ((2,), "Add", COUNTS, COUNTS, HALF, INTEGERS_3),
    "fractional value": ((3,), "Addcmul", COUNTS, COUNTS, COUNTS, HALF, INTEGERS_3),
    "integer to bool": ((2,), "Mul", COUNTS, COUNTS, BOOLS_3),
    "float scalar in place": ((0, 1), "InplaceMuls", COUNTS, HALF),
    "true division in place": ((0,), "InplaceDiv", COUNTS, COUNTS),
    "sine in place": ((0,), "InplaceSin", COUNTS),
    "complex comparison": ((0,), "LtScalar", ones(C64, 3), ONE, BOOLS_3),
    "complex scalar": ((1,), "LtScalar", ROW, scalar(C64, 1j), BOOLS_3),
    "bits of floats": ((0, 1), "BitwiseAndTensor", ROW, ROW, FLOATS_3),
    "bits with a float scalar": ((1,), "BitwiseOrScalar", COUNTS, HALF, FLOATS_3),
    "division mode": ((2,), "DivMod", ROW, ROW, 3, FLOATS_3),
    "GELU form": ((1,), "GeluV2", ROW, 2, FLOATS_3),
    "float condition": ((0,), "SWhere", ROW, ROW, ROW, FLOATS_3),
    "int8 mask": ((1,), "InplaceMaskedFillScalar", ROW, ones(I8, 3), ONE),
    "cast to another type": ((1, 2), "Cast", ROW, F16, FLOATS_3),
    "sum to another type": ((3, 4), "ReduceSum", MATRIX, (0,), False, F16, FLOATS_3),
    "axis kept unasked": ((3,), "Amax", MATRIX, (0,), False, Out(F32, (1, 3))),
    "axis dropped unasked": ((3,), "Amax", MATRIX, (0,), True, FLOATS_3),
    "threshold out of range": ((1,), "Threshold", COUNTS, scalar(I64, 2**31), ONE, INTEGERS_3),
    "repeated axis": ((1,), "ReduceSum", MATRIX, (0, -2), False, F32, FLOATS_3),
    "axis too high": ((1,), "Amax", MATRIX, (2,), False, FLOATS_3),
    "axis too low": ((1,), "Softmax", ROW, -2, FLOATS_3),
    "max of nothing": ((0,), "Max", EMPTY, Out(F32, ())),
    "amin of an empty axis": ((0, 1), "Amin", EMPTY, (1,), False, Out(F32, (2,))),
    "argmax of an empty axis": ((0, 1), "ArgMax", EMPTY, 1, False, Out(I64, (2,))),
    "float indices": ((3,), "ArgMax", MATRIX, 0, False, FLOATS_3),
    "repeated permutation": ((1,), "Permute", MATRIX, (0, 0), Out(F32, (2, 2))),
    "short permutation": ((1,), "Permute", MATRIX, (0,), Out(F32, (2, 3))),
    "triangle of a row": ((0,), "Tril", ROW, 0, FLOATS_3),
    "odd halves": ((0, 1), "SwiGlu", ROW, 0, Out(F32, (1,))),
    "slopes for other channels": ((1,), "Prelu", MATRIX, ones(F32, 2), Out(F32, (2, 3))),
    "bins of floats": ((0,), "Bincount", ROW, None, 0, Out(I64, (3,))),
}

# Only the data shows these.
FAULTING = {
    "value past the bins": ("Bincount", tensor(I32, [0, 3]), None, 0, Out(I64, (3,))),
    "negative value": ("Bincount", tensor(I32, [0, -1]), None, 0, Out(I64, (3,))),
    "short selection": ("MaskedSelect", ROW, ones(U8, 3), Out(F32, (2,), shrinks=True)),
    "short index list": ("Nonzero", MATRIX, Out(I64, (5, 2), shrinks=True)),
    "short source": ("InplaceMaskedScatter", ROW, ones(BOOL, 3), ones(F32, 2)),
}


@pytest.mark.parametrize("rule", REFUSED)
def test_refused(acl, rule):
    positions, operator, *arguments = REFUSED[rule]
    names = [acl.signatures[operator][position].name for position in positions]
    with acl.session():
        expect_refusal(acl, literal_case(operator, *arguments), names)


@pytest.mark.parametrize("rule", FAULTING)
def test_faults(acl, backend, rule):
    case = literal_case(*FAULTING[rule])
    outputs = [case.arguments[output.position] for output in case.outputs] or case.arguments[:1]
    expect_fault(acl, backend, case, may_write=outputs)
