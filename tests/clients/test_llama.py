"""llama.cpp's CANN back end, as examples/llama installs it, against its own CPU back end."""

import functools
import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples/llama"
PYTHON = Path(os.environ["LLAMA_DIR"]) / "venv/bin/python"
LAYERS = 30


@pytest.fixture(scope="module")
def run(prefix):
    @functools.cache
    def run(program, *options, devices=1, **variables):
        belay = [prefix / "bin/belay", "run", "--devices", str(devices), "--"]
        command = [*belay, PYTHON, EXAMPLE / program, *options]
        done = subprocess.run(
            command, env=os.environ | variables, capture_output=True, text=True, errors="replace"
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return done

    return run


@pytest.fixture(params=["F16", "Q8_0", "Q4_0"])
def file_format(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["plain", "flash"])
def options(request, file_format):
    return ("--format", file_format, *["--flash-attention"] * request.param)


@pytest.fixture(params=[1, 2], ids=["one device", "two devices"])
def devices(request):
    return request.param


def _placements(log):
    """(operation, back end) for each node of each graph, from GGML_SCHED_DEBUG=2."""
    return re.findall(r"^node #\s*\d+ \(\s*(\w+)\):.*?\[\s*(\w+)", log, re.MULTILINE)


def test_generates_text_with_every_layer_on_belay(run, options, devices, toolkit):
    question = "What is the capital of France?"
    debug = {"GGML_SCHED_DEBUG": "2", "LD_DEBUG": "libs"}
    done = run(
        "generate.py", *options, "--verbose", "--tokens=12", question, devices=devices, **debug
    )
    assert done.stdout.startswith("The capital of France is Paris")

    log = done.stderr
    loaded = re.search(r"calling init: (.*/libopapi\.so)", log)[1]
    assert (toolkit / "lib64/libopapi.so").samefile(loaded)
    assert f"offloaded {LAYERS + 1}/{LAYERS + 1} layers" in log
    placements = _placements(log)
    # llama.cpp always looks tokens up in the embedding on the host.
    assert {operation for operation, where in placements if where == "CPU"} == {"GET_ROWS"}
    multipliers = {where for operation, where in placements if operation == "MUL_MAT"}
    assert multipliers == {f"CANN{device}" for device in range(devices)}
    fused = any(operation.startswith("FLASH_ATTN") for operation, _ in placements)
    assert fused == ("--flash-attention" in options)


def test_the_checks_find_nothing(run, options, devices):
    done = run("generate.py", *options, "--tokens=4", devices=devices, BELAY_CHECK="1")
    assert done.stdout.strip()
    assert "belay:" not in done.stderr


def test_the_reference_uses_no_device(run):
    log = run("generate.py", "--cpu", "--verbose", "--tokens=1", GGML_SCHED_DEBUG="2").stderr
    assert {where for _, where in _placements(log)} == {"CPU"}


def test_perplexity_is_within_one_per_cent_of_the_cpu(run, options, devices):
    command = ("perplexity.py", *options, HERE / "passage.txt")
    on_belay = float(run(*command, devices=devices).stdout)
    on_cpu = float(run(*command, "--cpu").stdout)
    print(f"perplexity {on_belay} on Belay, {on_cpu} on the CPU back end")
    assert on_cpu < 40, "the converted model is broken"
    assert on_belay == pytest.approx(on_cpu, rel=0.01)
