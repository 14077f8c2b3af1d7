"""Calls that break a rule of the random, foreach or optimiser operators."""

import math

import pytest
from support.acl import NULL_POINTER
from support.dtypes import BF16, BOOL, F16, F32, I8, I32, I64, U8

from .arguments import Out, scalar
from .calls import COUNTS, EMPTY, FLOATS_3, INTEGERS_3, MATRIX, ONE, ROW, literal_case, ones
from .refusal import expect_refusal

STREAM = (0, 0)
UNIT, BYTE = ones(F32, 1), Out(U8, (1,))
ADAM = {"lr": 0.1, "beta1": 0.9, "beta2": 0.99, "weightDecay": 0, "eps": 1e-8, "amsgrad": False}


def _adamw(gradient=ROW, steps=UNIT, **changes):
    return "ApplyAdamWV2", ROW, ROW, ROW, None, gradient, steps, *(ADAM | changes).values(), False


def _sgd(gradients, velocities, scale=None):
    return "FusedSgd", [ROW], gradients, velocities, scale, 0, 0.9, 0.1, 0, False, False, False


def _update_scale(scale, interval):
    outs = Out(F32, (1,)), Out(I32, (1,))
    return "AmpUpdateScale", scale, ones(I32, 1), UNIT, 2, 0.5, interval, *outs


# What the message must say -> (operator, arguments...).
REFUSED = {
    "prob is 1.5": ("DropoutGenMask", (8,), 1.5, *STREAM, BYTE),
    r"shape\[1\] is -1": ("DropoutGenMask", (8, -1), 0.5, *STREAM, BYTE),
    "product of shape": ("DropoutGenMask", (2**40, 2**40), 0.5, *STREAM, BYTE),
    "9 elements must have at least 2 bytes": ("DropoutGenMask", (9,), 0.5, *STREAM, BYTE),
    "mask has shape": ("DropoutDoMask", ones(F32, 9), ones(U8, 1), 0.5, Out(F32, (9,))),
    "mask has dtype bool": ("DropoutDoMask", ROW, ones(BOOL, 1), 0.5, FLOATS_3),
    "prob is nan": ("DropoutDoMask", ROW, ones(U8, 1), math.nan, FLOATS_3),
    "from is 2 and to is 1": ("InplaceUniform", ROW, 2, 1, *STREAM),
    "finite in float16": ("InplaceUniform", ones(F16, 3), 0, 1e5, *STREAM),
    "finite in float32": ("InplaceUniform", ROW, -3e38, 3e38, *STREAM),
    "from is 3 and to is 3": ("InplaceRandom", COUNTS, 3, 3, *STREAM),
    "to is 129": ("InplaceRandom", ones(I8, 3), 0, 129, *STREAM),
    "from is -1": ("InplaceRandom", ones(U8, 3), -1, 5, *STREAM),
    "a value between them": ("InplaceRandom", ones(F16, 3), 8193, 8200, *STREAM),
    "std is -1": ("InplaceNormal", ROW, 0, -1, *STREAM),
    "prob is 2": ("InplaceBernoulli", ROW, scalar(I64, 2), *STREAM),
    "must broadcast": ("InplaceBernoulliTensor", ROW, MATRIX, *STREAM),
    "n is -1": ("Randperm", -1, *STREAM, INTEGERS_3),
    "n is 129": ("Randperm", 129, *STREAM, Out(I8, (129,))),
    "n is 258": ("Randperm", 258, *STREAM, Out(BF16, (258,))),
    "numsamples is 4": ("Multinomial", ROW, 4, False, *STREAM, Out(I64, (4,))),
    "numsamples is 0": ("Multinomial", ROW, 0, True, *STREAM, Out(I64, (0,))),
    "last axis": ("Multinomial", EMPTY, 1, True, *STREAM, Out(I64, (2, 1))),
    "x2 has 2 members": ("ForeachMulList", [ROW], [ROW, ROW], [FLOATS_3]),
    "out has 1 members": ("ForeachNeg", [ROW, ROW], [FLOATS_3]),
    "scalars has 2 members": ("ForeachMulScalarList", [ROW], [ONE, ONE], [FLOATS_3]),
    "member 1: x2 has shape": ("ForeachMulList", [ROW, ROW], [ROW, UNIT], [FLOATS_3] * 2),
    "scalar has shape": ("ForeachMulScalar", [ROW], ROW, [FLOATS_3]),
    "scalars has shape": ("ForeachAddcmulScalarList", [ROW], [ROW], [ROW], ROW, [FLOATS_3]),
    "roundMode is 4": ("ForeachRoundOffNumberV2", [ROW], scalar(I64, 4), [FLOATS_3]),
    "grad has shape": _adamw(gradient=MATRIX),
    "step has shape": _adamw(steps=ROW),
    "beta2 is 1": _adamw(beta2=1),
    "gradsRef has shape": _sgd([MATRIX], [ROW]),
    "momentumBufferListRef has 0 members": _sgd([ROW], []),
    "gradScaleOptional has shape": _sgd([ROW], [ROW], ROW),
    "foundInf has shape": ("ForeachNonFiniteCheckAndUnscale", [ROW], ROW, UNIT),
    "currentScale has shape": _update_scale(ROW, 1),
    "growthInterval is 0": _update_scale(UNIT, 0),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refused(acl, message):
    with acl.session():
        expect_refusal(acl, literal_case(*REFUSED[message]), [message])


def test_amsgrad_needs_its_state(acl):
    with acl.session():
        expect_refusal(
            acl, literal_case(*_adamw(amsgrad=True)), ["maxGradNormOptional"], NULL_POINTER
        )
