"""A C program that runs a model under `belay run`: findings, logs, injection and the trace."""

import json
import re
from pathlib import Path

import pytest

from .graphs import LOOKUP, NEGATE, UNIQUE

SOURCE = Path(__file__).with_name("program.c").read_text().splitlines()
GEARS = ["--input_shape=x:-1,2", "--dynamic_batch_size=1,2"]


def line_of(mistake):
    marked = {text.rpartition("  // ")[2]: number for number, text in enumerate(SOURCE, 1)}
    return marked.get(mistake, marked["any other"])


@pytest.fixture
def findings(run, program, tmp_path):
    def findings(model, mistake="none", value="1", *options):
        command = ["--report=r.json", *options, "--", program, model, mistake, value]
        run("sh", "-c", 'belay run "$@"; test $? = 0 -o $? = 66', "sh", *command)
        return json.loads((tmp_path / "r.json").read_text())["findings"]

    return findings


def test_a_correct_program_is_silent(run, program, convert, backend):
    model = convert(NEGATE, *GEARS)
    result = run(
        "belay", "run", "--check-finite", "--backend", backend, program, model, "none", "2"
    )
    assert (result.stdout, result.stderr) == ("-2\n", "")


@pytest.mark.parametrize(
    ("mistake", "kind", "message"),
    [
        ("short-buffer", "out-of-bounds", "input 0 'x' (float32 [2, 2]) needs 16 bytes"),
        ("short-memory", "out-of-bounds", "output 0 'negate:0:y' (float32 [2, 2], 16 bytes"),
        ("host-pointer", "unmapped", "is not in device memory"),
        ("wrong-gear", "mismatch", "[3] is none of the model's gears"),
        ("no-wait", "missing-sync", "aclmdlExecuteAsync writes it as output 0"),
        ("late-input", "missing-sync", "input 0 'x'"),
        ("no-input", "uninitialised", "input 0 'x'"),
        ("other-context", "unportable", "loaded in another context"),
        ("ended-context", "unportable", "which has been reset or destroyed since"),
        ("unloaded", "bad-handle", "no such model is loaded"),
    ],
)
def test_a_mistake_gets_its_line(findings, convert, mistake, kind, message):
    first = findings(convert(NEGATE, *GEARS), mistake)[0]
    assert (first["kind"], first["places"][0]["frames"][0]["line"]) == (kind, line_of(mistake))
    assert message in first["message"]


def test_a_bad_index_names_its_node(findings, convert):
    (finding,) = findings(convert(LOOKUP))
    assert finding["kind"] == "out-of-bounds"
    assert finding["message"].startswith("node 'lookup' (Gather): index")


def test_a_model_for_another_chip_is_a_warning(findings, convert):
    (finding,) = findings(convert(NEGATE), "none", "1", "--soc=Ascend310")
    assert (finding["kind"], finding["operation"]) == ("unportable", "aclmdlLoadFromFile")


GATHER = "(float[n] x) => (float y) <int64 i = {0}> { [GatherV2] y = Gather(x, i) }"


@pytest.mark.parametrize(("text", "node"), [(UNIQUE, "Unique"), (GATHER, "GatherV2")])
def test_an_ai_cpu_operator_needs_an_axis(run, program, convert, tmp_path, text, node):
    result = run("belay", "run", program, convert(text, "--input_shape=x:"), "none", "7")
    assert result.stdout.startswith(f"507018 aclmdlExecute: the input 'x' of node '{node}'")
    (host,), (device,) = (tmp_path.glob(f"ascend/log/debug/{d}/*") for d in ("plog", "device-0"))
    assert re.search(rf"PrintAicpuErrorInfo.*fault op_name={node},", host.read_text())
    assert "ErrCode=507018, desc=[aicpu exception]" in host.read_text()
    assert "Shape must be at least rank [1] but is rank [0]" in device.read_text()
    assert f"opName[{node}]" in device.read_text()
    explained = run("sh", "-c", "belay explain --json ascend; true").stdout
    (incident,) = json.loads(explained)["findings"]
    assert (incident["cause"], incident["operator"]) == ("scalar-input", node)
    mended = convert(text, "--input_shape=x:1")
    assert run("belay", "run", "--check", program, mended, "none", "7").stdout == "7\n"


SQUARE = """(float[4] x) => (float[4] y) {
  [first] a = Neg(x)  [square] b = Mul(a, a)  [double] c = Add(b, b)  [root] y = Sqrt(c) }"""
MASKED = """(float[4] x) => (float[4] y)
  <float[4] mask = {0, 0, -3.4e38, -1e9}, float top = {3e38}> {
  a = Add(x, mask)  b = Softmax(a)  y = Clip(b, "", top) }"""
TOKENS = """(float[4] x) => (int64[4] y) <int64 k = {100000}> {
  i = Cast<to = 7>(x)  y = Add(i, k) }"""
ROOT = "(float[4] x) => (float[4] y) { [root] y = Sqrt(x) }"


@pytest.mark.parametrize(
    ("text", "flags", "value", "message"),
    [
        (SQUARE, [], "100", None),
        (SQUARE, [], "200", "node 'double' (Add) would overflow float16"),
        (SQUARE, [], "300", "node 'square' (Mul) would overflow float16"),
        (SQUARE, [], "-7e4", "input 'x' would overflow float16"),
        (SQUARE, [], "inf", None),
        (SQUARE, ["--precision_mode_v2=origin"], "300", None),
        (SQUARE, ["--precision_mode=force_fp32"], "1e30", "node 'square' (Mul) makes an infinity"),
        (MASKED, [], "1", None),
        (TOKENS, ["--output_type=FP32"], "1", None),
        (TOKENS, ["--output_type=FP16"], "1", "the cast of 'y' for --output_type makes an inf"),
        (ROOT, [], "-1", "node 'root' (Sqrt) makes NaN"),
    ],
    ids=lambda value: "" if "=>" in str(value) else str(value),
)
def test_the_first_node_to_overflow_is_named(findings, convert, text, flags, value, message):
    found = findings(convert(text, *flags), "none", value, "--check-finite")
    assert [each["message"][: len(message)] for each in found] == [message] * bool(message)


@pytest.mark.parametrize("opset", [7, 13, 21])
def test_probes_suit_any_opset_and_a_model_in_float16(findings, convert, opset):
    text = """(float[4] x) => (float[4] y) {
      h = Cast<to = 10>(x)  [square] s = Mul(h, h)  y = Cast<to = 1>(s) }"""
    (finding,) = findings(convert(text, opset=opset), "none", "300", "--check-finite")
    assert finding["message"].startswith("node 'square' (Mul)")


def test_explain_names_a_failed_node(run, program, convert):
    run("belay", "run", program, convert(LOOKUP), "none", "1")
    (incident,) = json.loads(run("sh", "-c", "belay explain --json ascend; true").stdout)[
        "findings"
    ]
    assert "node 'lookup' (Gather)" in incident["message"]
    assert incident["cause"] == "index-out-of-range"


def test_a_node_may_keep_its_dtype(findings, convert, tmp_path):
    (tmp_path / "keep").write_bytes(b"\xef\xbb\xbfsquare\r\n")
    model = convert(SQUARE, f"--keep_dtype={tmp_path / 'keep'}")
    assert "'double'" in findings(model, "none", "300", "--check-finite")[0]["message"]


def test_a_run_is_traced_and_can_be_made_to_fail(run, program, convert, tmp_path):
    options = ["--trace=t.json", "--inject=aclmdlExecute=507014"]
    assert (
        run("belay", "run", *options, program, convert(NEGATE), "none", "1").stdout[:6] == "507014"
    )
    trace = json.loads((tmp_path / "t.json").read_text())
    assert "aclmdlExecute" in {event.get("name") for event in trace["traceEvents"]}


def test_onnx_runtime_keeps_to_the_threads(run, program, convert):
    model = convert(NEGATE)
    one, three = (
        int(run("belay", "run", f"--threads={n}", program, model, "count-threads", "1").stdout[:2])
        for n in (1, 3)
    )
    assert three == one + 2


def test_a_program_may_exit_while_a_model_runs(run, program, convert):
    assert run("belay", "run", program, convert(NEGATE), "exit-early", "1").stderr == ""


def test_without_onnx_runtime_the_message_says_what_to_install(run, program, convert):
    variables = {"PATH": "/absent", "ORT_DISABLE_TELEMETRY": None}
    result = run(program, convert(NEGATE), "none", "1", status=1, env=variables)
    assert result.stdout.endswith("telemetry disabled: 1\n")
    assert result.stdout.startswith("200001 ")
    assert "pip install onnxruntime" in result.stderr
