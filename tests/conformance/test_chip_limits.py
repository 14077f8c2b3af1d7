"""Every firm limit of the tables, with a call just inside it and one just outside."""

from functools import partial

import pytest
from operator_generator.constraints import constraints_of
from support.acl import INVALID_PARAMETER
from support.dtypes import BF16, BOOL, C64, F16, F32, F64, I8, I32, I64, U8

from .expert_limits import EXPERT_LIMITS
from .phase_one import OPERATORS, WAY_OUT, Spec, phase_one

ALL = 2**31 - 1


def tensor(dtype, *shape, **more):
    return Spec(dtype, shape, **more)


half, single = partial(tensor, F16), partial(tensor, F32)


def attention(b=1, n=1, s=2, d=16, keys=None, key_heads=None, dv=None, layout="BNSD", **more):
    """The arguments of every operator of attention, under each name that they have."""

    def heads(count, length, size):
        shapes = {"BNSD": (b, count, length, size), "BSH": (b, length, count * size)}
        return half(*shapes.get(layout, (length, count, size)))

    keys, key_heads, dv = keys or s, key_heads or n, dv or d
    statistics = single(s, n, 8) if layout == "TND" else single(b, n, s, 8)
    mask, bias, out = more.pop("mask", None), more.pop("bias", None), heads(n, s, dv)
    return {
        "query": heads(n, s, d),
        "key": heads(key_heads, keys, d),
        "value": heads(key_heads, keys, dv),
        "inputLayout": layout.encode(),
        "numKeyValueHeads": key_heads,
        **dict.fromkeys(("numHeads", "headNum"), n),
        **dict.fromkeys(("scaleValue", "keepProb", "pseType"), 1),
        **dict.fromkeys(("preTokens", "nextTokens"), ALL),
        **dict.fromkeys(("attenMask", "attenMaskOptional"), mask and tensor(BOOL, *mask)),
        **dict.fromkeys(("pseShift", "pseShiftOptional"), bias and half(b, n, s, keys)),
        **dict.fromkeys(("attentionOut", "attentionOutOut"), out),
        **dict.fromkeys(("softmaxMaxOut", "softmaxSumOut"), statistics),
        **more,
    }


def ragged(sequences=1, s=2, **more):
    ends = tuple(range(s, s * sequences + 1, s))
    lengths = dict.fromkeys(("actualSeqQLen", "actualSeqKvLen"), ends)
    return attention(s=s * sequences, layout="TND", **lengths, **more)


def packed(sequences=1, **more):
    ends = tuple(range(2, 2 * sequences + 1, 2))
    lengths = dict.fromkeys(("actualSeqLengthsOptional", "actualSeqLengthsKvOptional"), ends)
    return ragged(sequences, **lengths, **more)


def paged(size=128, layout="BNSD", rank=3, heads=1, d=16):
    cache = half(1, size, heads * d) if rank == 3 else half(1, heads, size, d)
    return attention(n=heads, s=1, d=d, layout=layout) | {
        **dict.fromkeys(("key", "value"), cache),
        **dict.fromkeys(("blockTableOptional", "blocktable"), tensor(I32, 1, 1)),
        **dict.fromkeys(("actualSeqLengths", "actualSeqLengthsKvOptional"), (1,)),
        "blockSize": size,
    }


def _sunk(arguments):
    return arguments | {"learnableSinkOptional": tensor(BF16, 1)}


def _parts(count=1, d=8):
    lists = {"lse": single(2, members=count), "localOuts": half(2, d, members=count)}
    return lists | {"out": half(2, d)}


def _cached_rotation(size):
    tensors = dict.fromkeys(("queryIn", "keyIn", "queryOut", "keyOut"), half(2, size))
    return tensors | {"positions": tensor(I32, 2), "cosSinCache": half(4, 32), "headSize": size}


def _interleaved(d=64, heads=1):
    return dict.fromkeys(("x", "out"), half(1, 2, 2, d)) | dict.fromkeys(
        ("cos", "sin"), half(1, heads, 2, d)
    )


def rotation(s=2, d=64, layout=1, cos_heads=1, cos_size=None, b=1, mode=b"half"):
    x, angles = half(b, s, 2, d), half(1, s, cos_heads, cos_size or d)
    both = {"queryRef": x, "keyRef": x, "cos": angles, "sin": angles, "rotaryMode": mode}
    return both | {"layout": layout, "x": x, "out": x}


def product(dtype, mode, *batch):
    matrix, vector = tensor(dtype, *batch, 2, 2), tensor(dtype, 2)
    return {"self": matrix, "mat2": matrix, "out": matrix, "vec": vector, "cubeMathType": mode}


def transposed(b=2, m=2, k=16, n=16, x1=(0, 1, 2), x2=(0, 1, 2), y=(1, 0, 2)):
    def stored(order, *shape):
        return half(*(shape[order.index(axis)] for axis in range(3)))

    out = half(*((b, m, n)[axis] for axis in y))
    orders = {"permX1": x1, "permX2": x2, "permY": y, "batchSplitFactor": 1}
    return {"x1": stored(x1, b, m, k), "x2": stored(x2, b, k, n), "out": out, **orders}


def quantised(m=1, n=16, **more):
    factors = {"x": half(m, 64), "weight": tensor(I8, 64, n), "antiquantScale": half(n)}
    return factors | {"y": half(m, n)} | more


def norm(rows=2, width=16, gamma=F16):
    x, statistics = half(rows, width), single(rows, 1)
    tensors = dict.fromkeys(("x", "x1", "x2", "yOut", "xOut"), x)
    weights = dict.fromkeys(("gamma", "beta"), tensor(gamma, width))
    return tensors | weights | dict.fromkeys(("rstdOut", "meanOut"), statistics)


def each(dtype, scalar):
    lists = dict.fromkeys(("x", "x1", "x2", "out"), tensor(dtype, 2))
    return lists | dict.fromkeys(("scalar", "alpha"), tensor(scalar, 1))


def softmax(width, mask_rows=32):
    tensors = dict.fromkeys(("x", "y", "gradOutput", "out"), half(1, 1, 32, width))
    return tensors | {"mask": tensor(BOOL, 1, 1, mask_rows, width), "scale": 1}


def pooled(dilation):
    image, result = (single(1, 1, side, side, format="NCHW") for side in (4, 1))
    window = {"kernelSize": (2,), "stride": (4,), "padding": (0,), "dilation": (dilation,)}
    mask = tensor(I8, 1, 1, 4, 64, format="NCHW")
    return {"gradOutput": result, "self": image, "gradInput": image, "indices": mask, **window}


def nearest(length, axes):
    form, lead = ("NCL", (1, 1)) if axes == 1 else ("NCHW", (1, 1, 1))
    source, out = (tensor(U8, *lead, each, format=form) for each in (length, 1))
    return {"self": source, "outputSize": (1,) * axes, "out": out}


def _biased(heads):
    return attention(n=2, realShiftOptional=half(1, heads, 2, 2))


def _causal(side):
    return attention(mask=(side, side), sparseMode=3)


def _grouped(size):
    return quantised(antiquantGroupSize=size, antiquantScale=half(64 // size, 16))


def _complex(part):
    return {"real": tensor(part, 2), "imag": tensor(part, 2), "out": tensor(C64, 2)}


def _lists(count):
    lists = dict.fromkeys(("x", "out", "scalars", "scaledGrads"), single(2, members=count))
    return lists | dict.fromkeys(("foundInf", "invScale"), single(1))


def _split(count):
    pieces = tensor(F64, 1, members=count)
    return {"self": tensor(F64, count), "splitSize": (1,) * count, "out": pieces}


def _packed(tokens):
    outs = dict.fromkeys(("qOut", "kOut", "vOut"), half(1, 1, tokens, 4))
    return {"qkv": half(1, tokens, 12), "qkvBias": half(12), "numHeads": 1, **outs}


def _summed(length):
    return {"self": tensor(C64, length), "dtype": Spec(C64), "out": tensor(C64)}


def _gated(rows, out_width):
    return {"x": half(rows, 4), "yGrad": half(rows, 2), "dim": -1, "out": half(rows, out_width)}


TRAINING = "FlashAttentionScore FlashAttentionScoreV2"
RAGGED = "FlashAttentionVarLenScore FlashAttentionVarLenScoreV2 FlashAttentionVarLenScoreV4"
SINKS, CACHED = "FusedInferAttentionScoreV4", "RopeWithSinCosCache RopeWithSinCosCacheV2"
INFER = f"FusedInferAttentionScoreV2 FusedInferAttentionScoreV3 {SINKS}"
PROMPT, STEP = "PromptFlashAttentionV3", "IncreFlashAttentionV4"
ROTATE, BATCHED = "ApplyRotaryPosEmb ApplyRotaryPosEmbV2", "TransposeBatchMatMul"
QUANTISED = "WeightQuantBatchMatmulV2"
EACH = " ".join(f"Foreach{name}Scalar" for name in "Add Sub Mul Div Maximum Minimum Pow".split())  # noqa: SIM905
step = partial(attention, s=1, keys=2)

# The operators, a line, words of the requirement, a function that makes the arguments, and two
# values for it: one inside the limit and one outside.
LIMITS = [
    (f"{TRAINING} {INFER} {PROMPT} {STEP}", "A2", "256 heads", lambda n: step(n=n), 256, 257),
    (TRAINING, "A2", "most 768", lambda d: attention(n=2, d=d, layout="BSH"), 768, 769),
    (TRAINING, "A2", "the keys'", lambda dv: attention(dv=dv), 16, 32),
    (TRAINING, "A2", "2^21", lambda b: attention(b=b), 2**21, 2**21 + 1),
    (TRAINING, "A2", "2^20", lambda keys: attention(keys=keys), 2**20, 2**20 + 1),
    (TRAINING, "A2", "mask", lambda mask: attention(3, 2, mask=mask), (3, 1, 2, 2), (3, 1, 1, 2)),
    (TRAINING, "A2", "mask", lambda mask: attention(3, 2, mask=mask), (1, 1, 2, 2), (1, 2, 2, 2)),
    (TRAINING, "A2", "mask", lambda mask: attention(3, 2, mask=mask), (2, 2), (1, 2)),
    (TRAINING, "A2", "over the heads", _biased, 2, 1),
    (RAGGED, "A2", "256 heads", lambda n: ragged(n=n), 256, 257),
    (RAGGED, "A2", "most 768", lambda d: ragged(d=d), 768, 769),
    (RAGGED, "A2", "the keys'", lambda dv: ragged(dv=dv), 16, 32),
    (RAGGED, "A2", "2048 sequences", ragged, 2048, 2049),
    (RAGGED, "A2", "2^20", lambda count: ragged(count, s=2**10), 2**10, 2**10 + 1),
    (f"{INFER} {PROMPT} {STEP}", "A2", "most 512", lambda d: step(d=d), 512, 528),
    (f"{INFER} {PROMPT} {STEP}", "A2", "share", lambda n: step(n=n, key_heads=1), 64, 65),
    (f"{INFER} {PROMPT}", "A2", "most 65536", lambda b: attention(b=b), 65536, 65537),
    (f"{INFER} {PROMPT}", "A3", "most 128", lambda b: attention(b=b, d=20), 128, 129),
    (f"{INFER} {STEP}", "A2", "262144", lambda keys: step(keys=keys), 2**18, 2**18 + 1),
    (f"{INFER} {STEP}", "A2", "a bias", lambda d: step(d=d, bias=True), 32, 24),
    (INFER, "A2", "innerPrecise", lambda s: attention(s=s, innerPrecise=2), 2, 1),
    (f"{INFER} {PROMPT}", "A2", "compressed", _causal, 2048, 2),
    (INFER, "A2", "4096 sequences", packed, 4096, 4097),
    (INFER, "A2", "in TND, pse", lambda bias: packed(bias=bias), None, True),
    (f"{INFER} {STEP}", "A2", "blockSize must be a multiple", paged, 32, 24),
    (f"{INFER} {STEP}", "A2", "[blocks,", lambda rank: paged(layout="BSH", rank=rank), 3, 4),
    (INFER, "A2", "for a token", lambda heads: paged(heads=heads, d=512), 127, 128),
    (SINKS, "A2", "NTD_TND", lambda make: _sunk(make()), packed, attention),
    (SINKS, "A2", "most 128", lambda d: _sunk(packed(d=d)), 128, 192),
    ("AttentionUpdate", "A2", "16 parts", _parts, 16, 17),
    ("AttentionUpdate", "A2", "multiple of 8", lambda d: _parts(d=d), 512, 12),
    (CACHED, "A2", "64 bytes", _cached_rotation, 64, 48),
    ("InterleaveRope", "A2", "64 long", _interleaved, 64, 32),
    ("InterleaveRope", "A2", "one head", lambda heads: _interleaved(heads=heads), 1, 2),
    (PROMPT, "A2", "BSND", lambda n: attention(n=n, d=512, layout="BSH"), 127, 128),
    (STEP, "A2", "same head size", lambda dv: step(dv=dv), 16, 32),
    (PROMPT, "A2", "20 x", lambda s: attention(s=s, keys=1), 20 * 2**20, 20 * 2**20 + 1),
    (PROMPT, "310P", "most 128", lambda b: attention(b=b), 128, 129),
    (PROMPT, "310P", "65535 tokens", lambda keys: attention(keys=keys), 65535, 65536),
    (f"{PROMPT} {STEP}", "310P", "pseShift", lambda bias: step(bias=bias), None, True),
    (PROMPT, "310P", "sparseMode", lambda mode: attention(mask=(2, 2), sparseMode=mode), 0, 1),
    (PROMPT, "310P", "nextTokens", lambda count: attention(nextTokens=count), 0, 1),
    (STEP, "A2", "most 65535", lambda b: step(b=b), 65535, 65536),
    (STEP, "310P", "most 256", lambda b: step(b=b), 256, 257),
    (STEP, "310P", "65536 keys", lambda keys: step(keys=keys), 65536, 65537),
    (ROTATE, "310P", "empty", lambda s: rotation(s=s), 1, 0),
    (ROTATE, "A2", "layout", lambda layout: rotation(layout=layout), 1, 2),
    (ROTATE, "A2", "64 or 128", lambda d: rotation(d=d), 128, 96),
    (ROTATE, "A2", "one head", lambda count: rotation(cos_heads=count), 1, 2),
    ("RotaryPositionEmbedding", "A2", "896", lambda d: rotation(d=d), 894, 896),
    (ROTATE, "A2", "axis of cos", lambda d: rotation(d=128, cos_size=d), 128, 32),
    (ROTATE, "A2", "the batch and", lambda b: rotation(b=b), 1, 2),
    ("ApplyRotaryPosEmbV2", "A2", "half", lambda name: rotation(mode=name), b"half", b"quarter"),
    ("TransformBiasRescaleQkv", "A2", "empty", _packed, 1, 0),
    ("ScaledMaskedSoftmax ScaledMaskedSoftmaxBackward", "A2", "4096", softmax, 4096, 4128),
    ("ScaledMaskedSoftmaxBackward", "A2", "broadcast", partial(softmax, 32), 32, 1),
    ("Mm Matmul", "310P", "cubeMathType", partial(product, F32), 1, 0),
    ("Mm Matmul", "910", "cubeMathType", lambda dtype: product(dtype, 0), F16, F32),
    ("BatchMatMul", "910", "cubeMathType", lambda mode: product(F32, mode, 3), 1, 0),
    ("Mv", "910", "cubeMathType", lambda mode: product(F32, mode) | {"out": single(2)}, 1, 0),
    (BATCHED, "A2", "batch must", lambda b: transposed(b=b), 65535, 65536),
    (BATCHED, "A2", "permX1 must", lambda order: transposed(x1=order), (1, 0, 2), (0, 2, 1)),
    (BATCHED, "A2", "permX2 must", lambda order: transposed(x2=order), (0, 1, 2), (0, 2, 1)),
    (BATCHED, "A2", "permY must", lambda order: transposed(y=order), (1, 0, 2), (0, 1, 2)),
    (BATCHED, "A2", "multiples of 16", lambda n: transposed(n=n), 32, 24),
    (BATCHED, "A2", "B times K", lambda b: transposed(b=b, x1=(1, 0, 2)), 4095, 4096),
    (BATCHED, "A2", "N must be at most", lambda k: transposed(k=k), 65520, 65536),
    (QUANTISED, "A2", "empty", lambda m: quantised(m=m), 1, 0),
    (QUANTISED, "A2", "below K", _grouped, 32, 64),
    (QUANTISED, "310P", "65535", lambda n: quantised(n=n), 65535, 65536),
    (QUANTISED, "A2", "bias", lambda dtype: quantised(biasOptional=tensor(dtype, 16)), F16, F32),
    (
        QUANTISED,
        "310P",
        "be quantised",
        lambda more: quantised(**more),
        {},
        {"quantScaleOptional": single(16), "y": tensor(I8, 1, 16)},
    ),
    ("AddRmsNorm AddLayerNorm", "A2", "empty", norm, 1, 0),
    ("RmsNorm", "310P", "32 bytes", lambda width: norm(width=width), 16, 15),
    ("RmsNorm", "A2", "gamma must", lambda dtype: norm(gamma=dtype), F32, BF16),
    ("SwiGlu", "A2", "empty", lambda rows: _gated(rows, 2), 1, 0),
    ("SwiGluGrad", "A2", "empty", lambda rows: _gated(rows, 4), 1, 0),
    ("TransMatmulWeight", "A2", "empty", lambda rows: {"mmWeightRef": half(rows, 4)}, 1, 0),
    (f"{EACH} ForeachSubList", "A2", "dtype of", partial(each, F16), F16, F32),
    ("ForeachAddScalar", "A2", "dtype of", partial(each, BF16), F32, F16),
    ("ForeachDivScalarList", "A2", "50", _lists, 50, 51),
    ("ForeachNonFiniteCheckAndUnscale", "A2", "256", _lists, 256, 257),
    ("MaxPool2dWithMaskBackward", "A2", "dilation", pooled, 1, 2),
    ("UpsampleNearest1d", "A2", "2^24", lambda side: nearest(side, 1), 2**24 - 1, 2**24),
    ("UpsampleNearest2d UpsampleNearest2dV2", "A2", "2^24", partial(nearest, axes=2), 9, 2**24),
    ("Mean ReduceSum", "A2", "complex", _summed, 1, 0),
    ("Complex", "A2", "parts of out", _complex, F32, F64),
    ("SplitWithSize", "A2", "32 pieces", _split, 32, 33),
    (
        "NanMedian",
        "A2",
        "length of 1",
        lambda n: {"self": tensor(BF16, n), "out": tensor(BF16)},
        2,
        1,
    ),
    (
        "ArgMin",
        "310P",
        "7 axes",
        lambda rank: {"self": tensor(I32, *[1] * rank), "out": tensor(I64)},
        7,
        8,
    ),
    *EXPERT_LIMITS,
]


@pytest.mark.parametrize("limit", LIMITS, ids=lambda limit: f"{limit[0].split()[0]}: {limit[2]}")
def test_a_limit_refuses_only_beyond_it(acl, limit):
    names, line, words, arguments, inside, outside = limit
    with phase_one(acl, line) as chip:
        for name in names.split():
            assert chip.refusal(name, arguments(inside)) is None
            error = chip.refusal(name, arguments(outside))
            assert error, name
            assert error.code == INVALID_PARAMETER
            assert WAY_OUT in error.message
            assert words in error.message.split("; on Ascend")[1]
    with phase_one(acl, line, "off") as chip:
        assert chip.refusal(names.split()[0], arguments(outside)) is None


def test_every_firm_limit_is_tried():
    untried = [
        (name, constraint.rule.requirement)
        for name, operator in OPERATORS.items()
        for constraint in constraints_of(operator)
        if constraint.rule.kind == "limit" and constraint.firm_lines
        if not any(
            name in names.split()
            and line in constraint.firm_lines
            and words in constraint.rule.requirement
            for names, line, words, *_ in LIMITS
        )
    ]
    assert untried == []


def test_a_broken_limit_names_the_arguments_and_their_values(acl):
    with phase_one(acl, "A2") as chip:
        message = chip.refusal(PROMPT, attention(n=2, d=528, layout="BSH")).message
    assert (
        ": query is ACL_FLOAT16 [1, 2, 1056], numHeads is 2, inputLayout is 'BSH'; on Ascend910B3 "
        "the head size must be at most 512 (https://github.com/Ascend/op-plugin/"
    ) in message
