"""scripts/operator_generator, on a tree with one small table."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TABLE = "src/api/aclnn/operators/elementwise/small.table"
COMPILED = "src/api/aclnn/operators/compiled.table"
READ_BY_THE_GENERATOR = [
    "src/api/aclnn/data_type.h",
    "src/api/aclnn/operators/called_by_clients.txt",
    COMPILED,
    "src/api/aclnn/operators/sources.txt",
    "src/engine/plan/expressions.def",
]
ABS = "aclnnAbs | abs | in self, out out | real | ABS(self) | docs"


@pytest.fixture
def generate(tmp_path):
    for name in READ_BY_THE_GENERATOR:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / TABLE).parent.mkdir()

    def generate(table):
        (tmp_path / TABLE).write_text(table)
        places = {"project": ".", "sources": "c", "headers": "h", "manual": "list.md"}
        options = [f"--{option}={tmp_path / path}" for option, path in places.items()]
        # -S leaves only the standard library.
        command = [sys.executable, "-BS", "-m", "operator_generator", *options]
        return subprocess.run(command, cwd=ROOT / "scripts", capture_output=True, text=True)

    return generate


def _row(arguments, plan, name="aclnnX"):
    return f"{name} | x\n    | {arguments}\n    | real | {plan} | docs"


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (_row("in a, in b, out out", "ADD(a, b)"), "ADD takes 3 inputs, but is given 2"),
        (_row("in a, out out", "ABS(a, BL_REAL(f(1, 2)))"), "ABS takes 1 inputs, but is given 2"),
        (_row("in a, out out", "MUL(a, b)"), "reads b, which is no argument"),
        (_row("in a, out out", "MUL(a, out)"), "out is an output, but the expression reads it"),
        (_row("in a, out out", "UNHEARD(a)"), "UNHEARD is no row of expressions.def"),
        (_row("in a, in? b, out out", "MUL(a, b)"), "b is optional"),
        (_row("in a, double eps, out out", "ABS(a)"), "does not use eps"),
        (_row("in a, out out, out more", "ABS(a)"), "does not use more"),
        (_row("in a, bool up, out out", 'f(a, (s){.up = 1}, a->up, "up", out)'), "not use up"),
        (_row("ignored in a, out out", "ABS(a)"), "a is marked as ignored, but the plan uses it"),
        (_row("in a, in y", "f(a, y)"), "no argument is declared as an output"),
        (_row("in a, in out, out i", "f(a, out, i)"), "out is declared as an input"),
        (_row("in a, in minOut, out i", "f(a, minOut, i)"), "minOut is declared as an input"),
        (_row("in a, out y, in i", "f(a, y, i)"), "i is declared as an input"),
        (_row("in a, in a, out out", "MUL(a, a)"), "two arguments are called a"),
        (_row("tensor a, out out", "ABS(a)"), "a has the kind 'tensor'"),
        (_row("in a:reals, out out", "ABS(a)"), "a has the dtypes 'reals'"),
        (_row("in a, in b:none, out out", "ABS(a)"), "b must be null"),
        (_row("in a, bool? b, out out", "f(a, b, out)"), "b is a C value"),
        (_row("in a, image ints b, out out", "f(a, b, out)"), "b is no tensor"),
        (_row("in a out out", "ABS(a)"), "'in a out out' is no argument"),
        (_row("in a, out out", "f((a, out)"), "brackets do not pair up"),
        (_row("in a, out out", "ABS(a)", "X"), "'X' is no name"),
        (_row("in a, out out", "ABS(a)", "aclnnX, aclnnInplaceY"), "is no name"),
        (_row("inout a", "f(a)", "aclnnX, aclnnInplaceX"), "an in-place form needs"),
        ("aclnnX | x | in a, out out | real | ABS(a)", "the row has 5 columns"),
        (ABS, "aclnnAbs is already stated at"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(generate, tmp_path, row, problem):
    result = generate(f"# A comment.\n{ABS}\n\n{row}\n")
    assert result.returncode == 1
    assert result.stderr.startswith(f"{tmp_path / TABLE}:4: error: ")
    assert problem in result.stderr
    assert not (tmp_path / "c").exists()


RULED = _row("in a, in b, int64_t n, out out", "f(a, b, n, out)", "aclnnX, aclnnInplaceX")


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        ("@ hearsay: A2", "hearsay is not in sources.txt"),
        ("@ ggml: A4", "'A4' is no product line"),
        ("@ ggml", "is no source"),
        ("types b: f32", "'types' is no kind of rule"),
        ("dtypes c: f32", "c is no argument"),
        ("dtypes n: i64", "n has no dtype"),
        ("dtypes b: float32", "'float32' is no value of 'dtypes'"),
        ("formats b: f32", "'f32' is no value of 'formats'"),
        ("dtypes b", "'dtypes' takes arguments and values"),
        ("dtypes b on 910: f32", "'910' is no line of the source 8.3.RC1"),
        ("dtypes a on A2: f16", "the dtypes of a on A2 are stated twice"),
        ("also b: f16", "no rule gives dtypes of b"),
        ("limit: n > 0", "CONDITION => REQUIREMENT"),
        ("limit: m > 0 => m must be positive", "m is no argument"),
        ("limit: size(a) > 0 => a must not be empty", "'size' is no function"),
        ("limit: is(a, half) => a must be half", "'half' is no dtype"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_line(generate, tmp_path, rule, problem):
    result = generate(f"{RULED}\n  @ 8.3.RC1: A2 310P\n    {rule}\n    dtypes a: f32\n")
    assert result.returncode == 1
    assert result.stderr.startswith(f"{tmp_path / TABLE}:5: error: ")
    assert problem in result.stderr


def test_the_manual_shows_rules_by_chip_and_counts_them(generate, tmp_path):
    rules = """
  @ 8.3.RC1: A3? A2 310P -910
    dtypes a out: f16 bf16 f64?
    limit? on 310P: dim(a, -1)
      <= n => a must be short
  @ ggml: A2
    also a: f32
"""
    assert generate(RULED + rules).returncode == 0
    manual = (tmp_path / "list.md").read_text()
    assert "**A3** aRef: f16 bf16 f32? f64? (weak) [1, 2]<br>" in manual
    assert "**A2** a: f16 bf16 f32 f64? [1, 2]; out: f16 bf16 f64? [1]<br>" in manual
    assert "**310B** not listed (weak)<br>" in manual
    assert "**310P** aRef: f16 f32? f64? [1, 2]; a must be short (weak) [1]<br>" in manual
    assert "**910** absent [1]" in manual
    for counts in ("A3 | 2 | 2 | 0", "A2 | 2 | 2 | 2", "310B | 0 | 0 | 0"):
        assert f"\n| {counts} |" in manual


def test_a_line_without_a_list_takes_another_lines_as_weak(generate, tmp_path):
    assert (
        generate(f"{RULED}\n  @ 8.3.RC1: A2 310P 910\n    dtypes a on 910: f16\n").returncode == 0
    )
    manual = (tmp_path / "list.md").read_text()
    for shown in ("A2** a: f16 bf16 (weak)", "310P** a: f16 (weak)", "910** a: f16 [1]"):
        assert shown in manual
    assert "**A3, 310B** not listed" in manual


def test_a_row_gives_both_forms(generate, tmp_path):
    row = _row("in self, scalar other, out out", "MUL(self, other)", "aclnnX, aclnnInplaceX")
    sources = generate(row).stdout.split()
    names = "elementwise/small.c", "catalog.c", "compiled_operators.c"
    assert sources == [str(tmp_path / "c" / name) for name in names]
    header = (tmp_path / "h/aclnn_x.h").read_text()
    scalar, size = "const aclScalar *other", "uint64_t *workspaceSize"
    assert f"XGetWorkspaceSize(const aclTensor *self, {scalar}, aclTensor *out, {size}" in header
    assert f"aclnnInplaceXGetWorkspaceSize(aclTensor *selfRef, {scalar}, {size}" in header


def test_a_row_may_add_the_twin_of_phase_one(generate, tmp_path):
    generate(_row("in self, out out", "ABS(self)", "aclnnX, GetMaxWorkspaceSize"))
    declared = "XGetMaxWorkspaceSize(const aclTensor *self, aclTensor *out, uint64_t *workspaceSize"
    assert declared in (tmp_path / "h/aclnn_x.h").read_text()


def test_the_manual_lists_families_and_ignored_arguments(generate, tmp_path):
    generate(_row("in a, ignored bool stable, ignored in? hint, out out", "ABS(a)"))
    listed, ignored = (tmp_path / "list.md").read_text().split("## Ignored arguments")
    assert "`aclnnX`" in listed.split("## elementwise")[1]
    assert "| `aclnnX` | stable, hint |" in ignored


def test_a_second_run_touches_only_what_changed(generate, tmp_path):
    generate(f"{ABS}\n{_row('in a, out out', 'NEG(a)')}")
    (tmp_path / "h/by_hand.h").write_text("// Not generated.\n")
    written = (tmp_path / "h/aclnn_abs.h").stat().st_mtime_ns
    generate(ABS)
    assert (tmp_path / "h/aclnn_abs.h").stat().st_mtime_ns == written
    headers = {str(path.relative_to(tmp_path / "h")) for path in tmp_path.glob("h/**/*.h")}
    assert headers == {"aclnn_abs.h", "level2/aclnn_abs.h", "by_hand.h"}


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("in a, out y, float p", "the plan does not use p"),
        ("in a, out y, double p = 1", "p is of a kind that compiled operators lack"),
        ("host in a, out y", "a is on the host, so its kind must be 'ints'"),
        ("in a = 1, out y", "a is no C value"),
    ],
)
def test_a_wrong_compiled_row_is_refused_with_its_line(generate, tmp_path, arguments, problem):
    (tmp_path / COMPILED).write_text(f"Abs | shape/copy | {arguments} | real | ABS(a) | docs\n")
    said = generate(ABS).stderr
    assert said.startswith(f"{tmp_path / COMPILED}:1: error: ")
    assert problem in said
