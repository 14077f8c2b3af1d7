"""Every rule of the tables on dtypes, formats and ranks, on a chip of each product line."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest
from operator_generator.constraints import absent_lines, constraints_of
from operator_generator.rules import LINES_WITH_BF16, VALUES
from support.acl import INVALID_PARAMETER
from support.dtypes import BF16, F16, F32, F64, I64

from .phase_one import CHIPS, DTYPES, OPERATORS, ROOT, WAY_OUT, Spec, phase_one

TRAIT_REFUSAL = re.compile(rf"has (dtype|format|rank) .*{WAY_OUT}")
CHANNELS_MOVE = {"NHWC": 4, "HWCN": 4, "NDHWC": 5}  # each with the rank that it needs


def _c_name(dtype):
    special = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}
    return f"ACL_{special.get(dtype.name, dtype.name.upper())}"


def _is_typed(argument):
    return argument.kind.has_dtype and not argument.must_be_null


def _plain_values(operator):
    """Values for the arguments that are neither tensors nor dtypes."""
    arrays = {"ints": (1,), "flags": (True,), "floats": (1.0,)}
    plain = {"scalar": Spec(I64), "scalars": Spec(), **arrays}
    return {a.name: plain.get(a.kind.translator) for a in operator.arguments if not a.must_be_null}


@pytest.fixture(scope="module")
def computed(acl):
    """The dtypes of each set of the tables, as Belay's refusal of a string lists them."""
    sets = {}
    with phase_one(acl, "A2", "off") as calls:
        for name, operator in OPERATORS.items():
            values = _plain_values(operator)
            for argument in filter(_is_typed, operator.arguments):
                if values[argument.name]:
                    continue
                if argument.dtypes not in sets:
                    message = calls.refusal(name, values | {argument.name: Spec()}).message
                    listed = re.findall(r"ACL_\w+", message.split("for Belay it must be")[1])
                    sets[argument.dtypes] = [n for n, d in DTYPES.items() if _c_name(d) in listed]
                values[argument.name] = Spec(DTYPES[sets[argument.dtypes][0]])
    return sets


class Calls:
    """Calls of one operator on one line that keep to its firm rules, but for one argument."""

    def __init__(self, operator, line, computed):
        self.rules = [c for c in constraints_of(operator) if line in c.lines]
        self.firm = [c for c in self.rules if line in c.firm_lines]
        self.plain = _plain_values(operator)
        self.typed = {a.name: a for a in operator.arguments if _is_typed(a)}
        self.typed = {name: a for name, a in self.typed.items() if not self.plain[name]}
        self.computed = {
            name: [d for d in computed[a.dtypes] if d != "bf16" or line in LINES_WITH_BF16]
            for name, a in self.typed.items()
        }

    def tolerated(self, kind, name, candidates):
        rules = [c for c in self.firm if c.rule.kind == kind and self.typed[name] in c.arguments]
        return [v for v in candidates if all(v in c.allowed | c.disputed for c in rules)]

    def peers(self, name):
        """The arguments that must have the dtype of this one, which is among them."""
        peers = {name}
        for constraint in [c for c in self.firm if c.rule.kind == "same"] * 3:
            names = {each.name for each in constraint.arguments} & self.typed.keys()
            peers |= names if names & peers else set()
        return peers

    def dtypes(self, name):
        each = [self.tolerated("dtypes", peer, self.computed[peer]) for peer in self.peers(name)]
        return [dtype for dtype in DTYPES if all(dtype in listed for listed in each)]

    def valid(self):
        values = dict(self.plain)
        for name in self.typed:
            dtypes = self.dtypes(name)
            assert dtypes, f"no dtype is left for {name}"
            rank = int(self.tolerated("ranks", name, "123456780")[0])
            form = self.tolerated("formats", name, VALUES["formats"])[0]
            values[name] = Spec(DTYPES["f16" if "f16" in dtypes else dtypes[0]], (1,) * rank, form)
        return values


def _variant(spec, kind, value):
    """The Spec with one trait changed, and how a message names that trait."""
    if kind == "dtypes":
        return replace(spec, dtype=DTYPES[value]), f"dtype {_c_name(DTYPES[value])}"
    if kind == "ranks":
        return replace(spec, shape=(1,) * int(value)), f"rank {value}"
    shape = (1,) * CHANNELS_MOVE.get(value, len(spec.shape))
    return replace(spec, format=value, shape=shape), f"format {value}"


def _breaches(calls, valid):
    """Yields changes that a firm rule forbids, each with what the refusal must say."""
    for constraint in calls.firm:
        kind = constraint.rule.kind
        for argument in (a for a in constraint.arguments if a.name in calls.typed):
            name, spec = argument.name, valid[argument.name]
            if kind == "same":
                others = calls.tolerated("dtypes", name, calls.computed[name])
                odd = [replace(spec, dtype=DTYPES[d]) for d in others if DTYPES[d] != spec.dtype]
                for other in odd[:1]:
                    yield {name: (spec, other) if argument.kind.is_list else other}, ", like "
                continue
            for value in VALUES[kind].keys() - constraint.allowed - constraint.disputed - {"i4"}:
                variant, trait = _variant(spec, kind, value)
                yield {name: variant}, f": {argument.public_name} has {trait}; on "


def _allowed_changes(calls, valid):
    for name in calls.typed:
        for dtype in calls.dtypes(name):
            yield {peer: replace(valid[peer], dtype=DTYPES[dtype]) for peer in calls.peers(name)}
    for constraint in (c for c in calls.rules if c.rule.kind in ("formats", "ranks")):
        kind = constraint.rule.kind
        for name in (each.name for each in constraint.arguments):
            for value in calls.tolerated(kind, name, VALUES[kind].keys() - CHANNELS_MOVE.keys()):
                yield {name: _variant(valid[name], kind, value)[0]}


@pytest.mark.parametrize("line", CHIPS)
def test_firm_rules_refuse_and_nothing_else_does(acl, computed, line):
    refused = 0
    with phase_one(acl, line) as chip:
        for name, operator in OPERATORS.items():
            if line in absent_lines(operator.row):
                continue
            calls = Calls(operator, line, computed)
            valid = calls.valid()
            for change, words in _breaches(calls, valid):
                error = chip.refusal(name, valid | change)
                assert error, (name, change)
                assert error.code == INVALID_PARAMETER
                assert all(
                    each in error.message for each in (words, CHIPS[line], "(https://", WAY_OUT)
                )
                refused += 1
            # These calls may fail for their shapes or options, but not for a rule of this kind.
            for change in _allowed_changes(calls, valid):
                error = chip.refusal(name, valid | change)
                assert not (error and TRAIT_REFUSAL.search(error.message)), error
    assert refused > 100


def test_a_refusal_says_what_is_allowed_and_who_says_so(acl):
    with phase_one(acl, "310P") as chip:
        assert chip.refusal("Gelu", {"self": Spec(F64), "out": Spec(F64)}).message == (
            "aclnnGeluGetWorkspaceSize: self has dtype ACL_DOUBLE; on Ascend310P3 it must be one "
            "of ACL_FLOAT16, ACL_FLOAT (https://www.hiascend.com/document/detail/zh/"
            "CANNCommunityEdition/81RC1beta1/API/aolapi/context/aclnnGelu.md); "
            "BELAY_CHIP_RULES=warn lets the call go on"
        )


# Calls that op-plugin's tests, or functions in torch_npu's list of verified dtypes, make on an A2.
# Each is outside its operator's page.
KNOWN_CALLS = [
    ("Expm1", "self", "dtypes", "f64"),
    ("ForeachSqrt", "x", "dtypes", "f64"),
    ("ForeachNorm", "x", "dtypes", "f64"),
    ("Cumsum", "self", "dtypes", "bool"),
    ("IndexAdd", "index", "ranks", "0"),
    ("NLLLoss2dBackward", "target", "dtypes", "i32"),
    ("MaxPool2dWithIndices", "self", "dtypes", "f16"),
]


@pytest.mark.parametrize("line", ["A2", "910"])
def test_a_call_that_a_client_makes_is_refused_on_no_chip(acl, computed, line):
    with phase_one(acl, line) as chip:
        for name, argument, kind, value in KNOWN_CALLS:
            calls = Calls(OPERATORS[name], line, computed)
            values = calls.valid()
            for each in calls.peers(argument):
                values[each] = _variant(values[each], kind, value)[0]
            error = chip.refusal(name, values)
            assert not (error and WAY_OUT in error.message), error


@pytest.mark.parametrize("name", ["Convolution", "Addmm", "Baddbmm", "BatchMatMul", "Hardswish"])
def test_float64_is_refused_where_every_page_omits_it(acl, computed, name):
    with phase_one(acl, "A2") as chip:
        values = Calls(OPERATORS[name], "A2", computed).valid()
        first = OPERATORS[name].arguments[0].name
        values[first] = replace(values[first], dtype=F64)
        assert TRAIT_REFUSAL.search(chip.refusal(name, values).message)


def test_bfloat16_needs_a_chip_that_has_it_even_without_a_page(acl):
    values = {"x": Spec(BF16), "out": Spec(BF16)}
    assert not OPERATORS["AngleV2"].row.sources
    for line in CHIPS:
        with phase_one(acl, line) as chip:
            assert (chip.refusal("AngleV2", values) is None) == (line in ("A3", "A2"))


def test_without_rules_the_chip_makes_no_difference(acl):
    with phase_one(acl, "310P", "off") as chip:
        assert not chip.refusal(
            "LtScalar", {"self": Spec(BF16), "other": Spec(F32), "out": Spec(F16)}
        )
        assert not chip.refusal("Gelu", {"self": Spec(F64), "out": Spec(F16)})


PROGRAM = """
import sys
from pathlib import Path
from support.acl import Acl
from support.dtypes import BY_NAME

acl = Acl(Path(sys.argv[1]))
with acl.session():
    memory = acl.malloc(64)
    acl.call("aclrtMemset", memory, 64, 0, 64)
    tensor = acl.tensor(memory, BY_NAME[sys.argv[3]], (4,))
    acl.launch(sys.argv[2], tensor, tensor)
    acl.synchronize()
    acl.destroy(tensor)
    acl.free(memory)
"""


@pytest.mark.parametrize(
    ("options", "operator", "dtype", "warning"),
    [
        ("--chip-rules warn", "Gelu", "float64", "self has dtype ACL_DOUBLE.*chip refuses"),
        ("--check --soc 310B1", "Gelu", "float32", "not among those listed.*chip may refuse"),
        ("--check --soc 310P3", "Relu", "int16", "self has dtype ACL_INT16.*chip may refuse"),
        ("--soc 310B1", "Gelu", "float32", None),
        ("--check --chip-rules off", "Gelu", "float64", None),
        ("--check", "Gelu", "float32", None),
    ],
)
def test_what_is_not_refused_may_warn(prefix, toolkit, options, operator, dtype, warning):
    program = [sys.executable, "-c", PROGRAM, toolkit, operator, dtype]
    variables = os.environ | {"PYTHONPATH": str(ROOT / "tests"), "BELAY_CHIP_RULES": "enforce"}
    command = [prefix / "bin/belay", "run", *options.split(), "--", *program]
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("belay: warning: unportable") == bool(warning), done.stderr
    assert not warning or re.search(warning, done.stderr, re.DOTALL), done.stderr


def test_info_prints_an_operators_rules(prefix):
    def info(name):
        return subprocess.run([prefix / "bin/belay", "info", name], capture_output=True, text=True)

    printed = info("aclnnGelu").stdout
    assert "On 310P, 910:\n  self, out: f16 f32 [1]\n  self, out: one dtype [1]\n" in printed
    assert "\n[1] https://www.hiascend.com/" in printed
    assert info("gelu").stdout == info("aclnnGeluGetWorkspaceSize").stdout == printed
    assert "On 310P:\n  absent [1]" in info("aclnnInplaceLtScalar").stdout
    unknown = info("aclnnGel")
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert "no operator 'aclnnGel'" in unknown.stderr
