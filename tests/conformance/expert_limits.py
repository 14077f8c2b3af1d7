"""The firm limits of the operators for experts, in the form of test_chip_limits.py's."""

from support.dtypes import F16, F32, I32, I64

from .phase_one import Spec

GROUPED = "GroupedMatmulV4 GroupedMatmulV5 GroupedMatmulWeightNz"


def half(*shape, **more):
    return Spec(F16, shape, **more)


def whole(*shape):
    return Spec(I32, shape)


def listed(count):
    return dict.fromkeys(("x", "weight", "out", "y"), half(2, 2, members=count)) | {"groupType": -1}


def stacked(groups=2, **more):
    factors = {"x": half(2, 2), "weight": half(groups, 2, 2), "out": half(2, 2)}
    return factors | {"groupListOptional": Spec(I64, (groups,)), "splitItem": 2} | more


def gating(experts, k=1):
    outs = {"yOut": half(1, k), "expertIdxOut": whole(1, k), "rowIdxOut": whole(1, k)}
    return {"x": half(1, experts), "k": k, "kGroup": 1, "groupCount": 1, **outs}


def routing(experts):
    outs = {"expandedXOut": half(1, 2), "expandedRowIdxOut": whole(1)}
    return {
        "x": half(1, 2),
        "expertIdx": whole(1, 1),
        "expertNum": experts,
        "quantMode": -1,
        **outs,
    }


def counting(experts):
    return {"sortedExperts": whole(1), "numExperts": experts, "out": whole(experts)}


def loss(samples):
    tensors = dict.fromkeys(("x", "logProbOut"), Spec(F32, (samples, 2)))
    targets = {"target": Spec(I64, (samples,)), "reductionOptional": b"sum"}
    return tensors | targets | {"lossOut": Spec(F32)}


EXPERT_LIMITS = [
    (f"GroupedMatmul {GROUPED}", "A2", "128 tensors", listed, 128, 129),
    (GROUPED, "A2", "1024 groups", stacked, 1024, 1025),
    (GROUPED, "310P", "actType must be 0", lambda kind: stacked(actType=kind), 0, 1),
    ("MoeGatingTopK", "A2", "2048 experts", gating, 2048, 2049),
    ("MoeGatingTopKSoftmax", "A2", "at most 1024", lambda k: gating(2000, k), 1024, 1025),
    ("MoeInitRoutingV3", "A2", "at most 10240", routing, 10240, 10241),
    ("MoeComputeExpertTokens", "A2", "2048 experts", counting, 2048, 2049),
    ("CrossEntropyLoss", "A2", "200000 samples", loss, 200000, 200001),
]
