"""The operators of compiled.table against PyTorch in float64, and the mistakes of their callers."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from support.acl import AclError
from support.dtypes import BF16, F16, F32, F64, I32, I64

from .arguments import Out, tensor
from .compiled import ACL_UNDEFINED, OPERATORS, Compiler, Described, compiled_case
from .draw import Draw
from .expected import Expected
from .table.common.autograd import in_double, near, rounded, uniform

INVALID_PARAMETER = 100000
# Steps, batch, features and units.
SIZES = [
    (F32, 4, 3, 5, 2),
    (F16, 1, 2, 3, 4),
    (BF16, 3, 1, 1, 3),
    (F64, 9, 6, 7, 19),
    (F32, 2, 0, 3, 4),
]


@pytest.fixture(scope="module")
def compiler(acl, toolkit):
    return Compiler(acl, toolkit)


def close(values, dtype, from_saved=False):
    """A gradient may be worked out from saved values, which were rounded to their type."""
    values = values.detach().numpy()
    ulps = {F16: 4 << 13, BF16: 4 << 16}.get(dtype, 64) if from_saved else 32
    return near(values, dtype, ulps, np.abs(values).max(initial=1))


def case(name, dtype, results, from_saved=False, **arguments):
    """`results` has the outputs of `dtype`, by name."""
    outputs = [slot.argument.name for slot in OPERATORS[name].slots if slot.kind == "OUTPUT"]
    answers = tuple(close(results[each], dtype, from_saved) for each in outputs)
    return compiled_case(name, answers, **arguments, **{each: Out(dtype) for each in outputs})


def drawn(draw, dtype, **shapes):
    """Arguments, and the same as leaves of PyTorch's."""
    given = {name: uniform(draw, dtype, shape, -1, 1) for name, shape in shapes.items()}
    return given, {name: in_double(each).requires_grad_() for name, each in given.items()}


def gradients(outputs, weights, leaves):
    total = sum((a * in_double(b)).sum() for a, b in zip(outputs, weights, strict=True))
    found = torch.autograd.grad(total, list(leaves.values()))
    return dict(zip(leaves, found, strict=True))


def as_saved(dtype, sequences):
    return {name: rounded(dtype, each.detach().numpy()) for name, each in sequences.items()}


def lstm_sequences(x, w, b, init_h, init_c, present, order):
    h, c, steps = init_h[0], init_c[0], {}
    for step in order:
        i, f, j, o = (torch.cat([x[step], h], 1) @ w + b).tensor_split(4, 1)
        i, f, j, o = i.sigmoid(), f.sigmoid(), j.tanh(), o.sigmoid()
        cell = f * c + i * j
        h, c = (o * cell.tanh()).where(present[step], h), cell.where(present[step], c)
        steps[step] = h * present[step], h, c, i, j, f, o, cell.tanh()
    columns = zip(*(steps[step] for step in sorted(steps)), strict=True)
    names = "y", "h", "c", "i", "j", "f", "o", "tanhc"
    return dict(zip(names, map(torch.stack, columns), strict=True))


def lstm_cases(draw, is_split):
    """The second version has a weight for each of x and h, and neither masks nor directions."""
    for (dtype, steps, batch, features, units), flag in product(SIZES, (False, True)):
        state, sequence = (1, batch, units), (steps, batch, units)
        weights = {"w": (features + units, 4 * units), "b": (4 * units,)}
        given, leaves = drawn(
            draw, dtype, x=(steps, batch, features), **weights, init_h=state, init_c=state
        )
        options, order = {"gate_order": "ifjo"}, range(steps)
        present = torch.ones(steps, batch, 1, dtype=torch.bool)
        if not is_split:
            options["direction"] = "REDIRECTIONAL" if flag else "UNIDIRECTIONAL"
            order = order[:: -1 if flag else 1]
        if not is_split and batch > 1:
            present = (torch.arange(steps)[:, None] < steps - torch.arange(batch))[..., None]
            options["seq_length"] = tensor(F16, present.expand(sequence).numpy().copy())
        found = lstm_sequences(
            **leaves | {"x": leaves["x"] * present}, present=present, order=order
        )
        ends, _ = drawn(draw, dtype, dy=sequence, dh=state[1:], dc=state[1:])
        last = found["y"], found["h"][order[-1]], found["c"][order[-1]]
        back = {f"d{name}": each for name, each in gradients(last, ends.values(), leaves).items()}
        back |= {"dh_prev": back["dinit_h"], "dc_prev": back["dinit_c"]}
        name, results = "DynamicRNN", found | {"output_h": found["h"], "output_c": found["c"]}
        if is_split:
            name = "DynamicRNNV2"
            parts = (tensor(dtype, part) for part in np.split(given.pop("w").values, [features]))
            given["weight_input"], given["weight_hidden"] = parts
            back["dw_input"], back["dw_hidden"] = back["dw"].split([features, units])
        yield case(name, dtype, results, **given, **options)
        if is_split:
            del given["b"]
        yield case(
            f"{name}Grad", dtype, back, True, **given, **ends, **as_saved(dtype, found), **options
        )


def gru_cases(draw):
    for (dtype, steps, batch, features, units), has_biases in product(SIZES, (False, True)):
        weights = {"weight_input": (features, 3 * units), "weight_hidden": (units, 3 * units)}
        given, leaves = drawn(
            draw, dtype, x=(steps, batch, features), **weights, init_h=(batch, units)
        )
        biases, added = drawn(draw, dtype, bias_input=(3 * units,), bias_hidden=(3 * units,))
        if not has_biases:
            biases, added = (
                {},
                {name: torch.zeros_like(each, requires_grad=True) for name, each in added.items()},
            )
        h, rows = leaves["init_h"], []
        for x in leaves["x"]:
            a = (x @ leaves["weight_input"] + added["bias_input"]).tensor_split(3, 1)
            b = (h @ leaves["weight_hidden"] + added["bias_hidden"]).tensor_split(3, 1)
            reset, update = (a[0] + b[0]).sigmoid(), (a[1] + b[1]).sigmoid()
            new = (a[2] + reset * b[2]).tanh()
            h = (1 - update) * new + update * h
            rows.append((h, h, update, reset, new, b[2]))
        names = "y", "h", "update", "reset", "new", "hidden_new"
        found = dict(zip(names, map(torch.stack, zip(*rows, strict=True)), strict=True))
        given["gate_order"] = "rzh"
        yield case("DynamicGRUV2", dtype, found | {"output_h": found["h"]}, **given, **biases)
        ends, _ = drawn(draw, dtype, dy=(steps, batch, units), dh=(batch, units))
        names = "dx", "dw_input", "dw_hidden", "dh_prev", "db_input", "db_hidden"
        back = gradients((found["y"], h), ends.values(), leaves | added).values()
        back = dict(zip(names, back, strict=True))
        yield case("DynamicGRUV2Grad", dtype, back, True, **given, **ends, **as_saved(dtype, found))


def norm_cases(draw):
    orders = {
        0.0: 0,
        1.0: 1,
        2.0: 2,
        4.0: 4,
        0.5: 0.5,
        -1.5: -1.5,
        2.0**31: math.inf,
        -(2.0**31): -math.inf,
    }
    for (p, order), axes in product(orders.items(), [(), (0, -1)]):
        x, keep = uniform(draw, F32, (3, 4, 5), -2, 2), bool(axes)
        norms = torch.linalg.vector_norm(in_double(x), order, axes or None, keep)
        sums = norms if order in (0, math.inf, -math.inf) else norms**order
        yield case("LpNormReduceV2", F32, {"y": sums}, x=x, p=p, axes=axes, keepdim=keep)
        yield case("LpNormUpdateV2", F32, {"y": norms}, x=rounded(F32, sums.numpy()), p=p)


def distance_cases(draw):
    for p, batch in product((0.0, 0.5, 1.0, 1.5, 2.0, -1.0), [(2,), (1,), ()]):
        x1, x2 = (
            torch.tensor(draw.numpy.integers(-2, 3, shape) / 2)
            for shape in ((*batch, 3, 2), (2, 4, 2))
        )
        distances = torch.cdist(x1.requires_grad_(), x2, math.inf if p < 0 else p)
        grad = in_double(uniform(draw, F32, (2, 3, 4), -1, 1))
        (want,) = torch.autograd.grad(distances, x1, grad)
        spread = {
            "grad": grad[..., None],
            "x1": x1.unsqueeze(-2),
            "x2": x2[:, None],
            "cdist": distances[..., None],
        }
        given = as_saved(
            F32, {name: each.expand(2, 3, 4, 2).contiguous() for name, each in spread.items()}
        )
        yield case("CdistGrad", F32, {"y": want}, **given, p=p)


def simple_cases(draw):
    given, leaves = drawn(draw, F32, x=(3, 4), grad=(3, 4))
    x, values = given["x"], leaves["x"]
    yield compiled_case("Cast", Expected(x.values, F16), x=x, y=Out(F16), dst_type=F16)
    yield case("Transpose", F32, {"y": values.T}, x=x, perm=(1, 0))
    yield case("BroadcastTo", F32, {"y": values.expand(2, 3, 4)}, x=x, shape=(2, 3, 4))
    for name, function in (("Max", torch.max), ("Min", torch.min)):
        best, places = (each.detach().numpy() for each in function(values, 1))
        outputs = {"indice": Out(I32), "values": Out(F32)}
        answers = Expected(places, I32), Expected(best, F32)
        yield compiled_case(
            f"Arg{name}WithValue", answers, x=x, **outputs, dimension=1, keep_dims=False
        )
    for name, function, extra in (("Swish", F.silu, {"y": x}), ("Mish", F.mish, {})):
        yield case(name, F32, {"y": function(values)}, x=x)
        (slope,) = torch.autograd.grad(function(values), values, leaves["grad"])
        yield case(f"{name}Grad", F32, {"grad_x": slope, "x_grad": slope}, **given, **extra)
    labels = leaves["grad"]
    results = {
        "loss": F.cross_entropy(values, labels, reduction="none"),
        "backprop": values.softmax(1) - labels,
    }
    yield case("SoftmaxCrossEntropyWithLogits", F32, results, features=x, labels=given["grad"])
    target = torch.tensor([[2, 0, -1, 3], [-1, 0, 0, 0], [3, 2, 1, 0]])
    marks = torch.tensor([[1.0, 0, 1, 0], [0, 0, 0, 0], [1, 1, 1, 1]])
    for how in ("none", "mean", "sum"):
        results = {"y": F.multilabel_margin_loss(values, target, reduction=how), "is_target": marks}
        yield case(
            "MultilabelMarginLoss",
            F32,
            results,
            x=x,
            target=tensor(I64, target.numpy()),
            reduction=how,
        )


FAMILIES = {
    "lstm": lambda draw: lstm_cases(draw, is_split=False),
    "split lstm": lambda draw: lstm_cases(draw, is_split=True),
    "gru": gru_cases,
    "norms": norm_cases,
    "distances": distance_cases,
    "simple": simple_cases,
}


def cases_of(family):
    return list(FAMILIES[family](Draw(family, "plain")))


@pytest.mark.parametrize("family", FAMILIES)
def test_operators_agree_with_pytorch(machine, compiler, family):
    replace(machine, acl=compiler).check(
        {f"case {n}": each for n, each in enumerate(cases_of(family))}
    )


def test_every_compiled_operator_has_a_case():
    assert {each.operator for family in FAMILIES for each in cases_of(family)} == set(OPERATORS)


ROW = Described(None, F32.code, (4,), 16)
ORDER = [("p", 2.0)]
MISTAKES = {
    "the attribute p is not set": ([ROW], [ROW], []),
    "the attribute p is of another type; set it with aclopSetAttrFloat": ([ROW], [ROW], [("p", 2)]),
    "epsilon is 0.5; for Belay it must be 0": (
        [ROW],
        [ROW],
        [("epsilon", 0.0), *ORDER, ("epsilon", 0.5)],
    ),
    "the attribute q is set, but Belay does not know it": ([ROW], [ROW], [*ORDER, ("q", "x")]),
    "numInputs is 2": ([ROW, ROW], [ROW], ORDER),
    "y is null": ([ROW], [], ORDER),
    "x is null": ([replace(ROW, code=ACL_UNDEFINED)], [ROW], ORDER),
    "x has dtype ACL_INT32": ([replace(ROW, code=I32.code)], [ROW], ORDER),
    "y has shape [2]": ([ROW], [replace(ROW, shape=(2,))], ORDER),
    "x: aclCreateTensor: viewDims[0] is -1": ([replace(ROW, shape=(-1,))], [ROW], ORDER),
    "the buffer of y holds 12 bytes; its description needs 16": (
        [ROW],
        [replace(ROW, size=12)],
        ORDER,
    ),
    "x is placed on the host": ([replace(ROW, is_on_host=True)], [ROW], ORDER),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_refused_by_name(compiler, message):
    with compiler.session(), pytest.raises(AclError) as caught:
        compiler.execute("LpNormUpdateV2", *MISTAKES[message])
    assert caught.value.code == INVALID_PARAMETER
    assert caught.value.message.startswith(f"aclopCompileAndExecute: LpNormUpdateV2: {message}")


def test_the_chips_rules_hold(compiler):
    row = replace(ROW, code=BF16.code)
    with (
        compiler.session(soc="Ascend310P3", chip_rules="enforce"),
        pytest.raises(AclError, match=r"ACL_BF16.*Ascend310P3"),
    ):
        compiler.execute("Mish", [row], [row], [])
