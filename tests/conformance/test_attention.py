"""Refusals by attention, rotations, added products and linear algebra."""

from dataclasses import replace

import pytest
from support.acl import INVALID_PARAMETER, NULL_POINTER
from support.dtypes import BOOL, F16, F32, I32, U8

from .arguments import Out
from .calls import literal_case, ones
from .case import draw_case, on_device
from .refusal import expect_refusal

FORWARD, BACKWARD = "FlashAttentionScoreV2", "FlashAttentionScoreGradV2"
PACKED = "FlashAttentionVarLenScore"


def _refuses(acl, operator, name, changes, code=INVALID_PARAMETER):
    """A list stands for a new tensor: its dtype, then its shape."""
    names = [parameter.name for parameter in acl.signatures[operator]]
    case = draw_case(operator, 0, "plain")
    case = replace(case, arguments=list(case.arguments))
    for changed, value in changes.items():
        is_tensor = isinstance(value, list)
        argument = case.fresh_view(value[0], tuple(value[1:])) if is_tensor else value
        case.arguments[names.index(changed)] = argument
    with acl.session():
        expect_refusal(acl, case, [name], code)


@pytest.mark.parametrize(
    ("operator", "name", "value"),
    [
        (FORWARD, "inputLayout", b"TND"),
        (FORWARD, "headNum", 0),
        (FORWARD, "keepProb", 0.0),
        (FORWARD, "keepProb", float("nan")),
        (FORWARD, "sparseMode", 5),
        (FORWARD, "pseType", 2),
        (FORWARD, "prefixOptional", (1, 1)),
        (FORWARD, "qStartIdxOptional", (1,)),
        (FORWARD, "paddingMaskOptional", [F32, 2]),
        (FORWARD, "realShiftOptional", [F32, 1, 1, 1, 99]),
        (FORWARD, "attenMaskOptional", [BOOL, 99, 99]),
        (FORWARD, "key", [F32, 3, 3]),
        (BACKWARD, "softmaxMax", [F32, 2, 4, 99, 8]),
        (BACKWARD, "dy", [F16, 1, 1, 1]),
        (PACKED, "inputLayout", b"BSND"),
        (PACKED, "actualSeqQLen", ()),
        (PACKED, "actualSeqKvLen", (1,) * 9),
        (PACKED, "realShiftOptional", [F32, 1, 1, 1, 1]),
        ("FlashAttentionVarLenScoreV4", "softmaxOutLayout", b"NTD"),
        ("IncreFlashAttentionV4", "blocktable", [F16, 1]),
        ("FusedInferAttentionScoreV4", "learnableSinkOptional", [F16, 99]),
        ("AttentionUpdate", "updateType", 2),
        ("ScatterPaKvCache", "cacheMode", b"PA"),
        ("ScatterPaKvCache", "scatterMode", b"Alibi"),
        ("ScatterPaKvCache", "slotMapping", [I32, 99]),
        ("GatherPaKvCache", "seqLens", [I32, 99]),
        ("RopeWithSinCosCache", "cosSinCache", [F32, 2, 3]),
        ("RopeWithSinCosCache", "positions", [I32, 99]),
        ("ApplyTopKTopP", "k", [I32, 99]),
        ("FusedInferAttentionScoreV3", "queryRopeOptional", [F16, 1]),
        ("TransformBiasRescaleQkv", "numHeads", 1000),
        ("ScaledMaskedSoftmax", "fixedTriuMask", True),
        ("ApplyRotaryPosEmb", "layout", 0),
        ("ApplyRotaryPosEmb", "sin", [F32, 1, 1, 1, 2]),
        ("ApplyRotaryPosEmbV2", "rotaryMode", b"third"),
        ("Addmm", "self", [F32, 99]),
        ("Addmm", "mat2", [F32, 99, 2]),
        ("Addmv", "vec", [F32, 99]),
        ("Dot", "tensor", [F32, 99]),
        ("TransposeBatchMatMul", "permX1", (0, 1, 1)),
        ("TransposeBatchMatMul", "batchSplitFactor", 0),
        ("Inverse", "self", [F32, 2, 3]),
    ],
)
def test_a_bad_argument_is_named(acl, operator, name, value):
    _refuses(acl, operator, name, {name: value})


def test_dropout_needs_a_bit_for_each_score(acl):
    name = "dropMaskOptional"
    _refuses(acl, FORWARD, name, {"keepProb": 0.5, name: None}, NULL_POINTER)
    _refuses(acl, FORWARD, name, {"keepProb": 0.5, name: [U8, 1]})


def test_a_mask_that_would_not_be_read_must_be_the_compressed_one(acl):
    name = "attenMaskOptional"
    _refuses(acl, FORWARD, name, {"sparseMode": 2, name: [BOOL, 1, 1]})


@pytest.mark.parametrize("ends", [(2, 1), (1, 2), (1, 99)])
def test_sequences_must_fill_the_tokens_in_order(acl, ends):
    _refuses(acl, PACKED, "actualSeqQLen", {"actualSeqQLen": ends, "actualSeqKvLen": ends})


@pytest.mark.parametrize("backward", [False, True])
def test_an_empty_batch_needs_no_plan_for_its_tokens(acl, backward):
    x, like_x = ones(F32, 0, 1, 2**40, 8), Out(F32, (0, 1, 2**40, 8))
    options = 1.0, 1.0, 0, 0, 1, b"BNSD", 0, 0
    if backward:
        inputs = x, x, x, x, *[None] * 4, x, x, None, x, None
        call = "FlashAttentionScoreGrad", *inputs, *options, like_x, like_x, like_x, None
    else:
        call = "FlashAttentionScore", x, x, x, *[None] * 5, *options, like_x, like_x, None, like_x
    case = literal_case(*call)
    with acl.session(), on_device(acl, case) as (arguments, _):
        acl.launch(case.operator, *arguments)
        acl.synchronize()
        assert acl.view_shape(arguments[case.outputs[0].position]) == x.shape
