"""vLLM with the Python of vllm-ascend, as examples/vllm installs them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples/vllm/run.sh"
PYTHON = Path(os.environ["VLLM_DIR"]) / "bin/python"
FOUND_ERRORS = 66


@pytest.fixture
def run(prefix, tmp_path):
    def run(*arguments, status=0):
        command = [prefix / "bin/belay", "run", "--check", *arguments]
        # vLLM would otherwise reuse what it compiled for an earlier test.
        variables = os.environ | {"VLLM_CACHE_ROOT": str(tmp_path / "cache")}
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=1500, env=variables, cwd=tmp_path
        )
        assert done.returncode == status, done.stdout[-2000:] + done.stderr[-6000:]
        return done

    return run


def assert_agrees_in_silence(done):
    assert "greedy tokens are the CPU's" in done.stdout
    assert not re.search(r"belay: (error|warning)", done.stderr), done.stderr[-6000:]
    assert "will fall back to run on the CPU" not in done.stderr


@pytest.mark.parametrize("options", [[], ["--enforce-eager"]], ids=["graph", "eager"])
def test_a_real_model(run, options):
    done = run(EXAMPLE, "compare", *options)
    assert_agrees_in_silence(done)
    assert "Paris" in done.stdout
    assert ("Replaying aclgraph" in done.stderr) == (not options)


@pytest.mark.parametrize(
    ("kind", "devices"), [("dense", 2), ("experts", 1), ("w8a8", 1), ("w8a8-dynamic", 1)]
)
def test_a_tiny_model(run, tmp_path, kind, devices):
    run(EXAMPLE, "make_model", kind, tmp_path / kind)
    options = ["--model", tmp_path / kind, f"--tensor-parallel-size={devices}"]
    if kind.startswith("w8a8"):
        # The CPU rounds the weights alike, but not the activations.
        options += ["--reference", tmp_path / kind / "reference", "--tie=0.5"]
    assert_agrees_in_silence(run(f"--devices={devices}", EXAMPLE, "compare", *options))


@pytest.mark.parametrize(
    ("mistake", "finding", "place"),
    [
        ("slot", r"ReshapeAndCacheOperation: slotMapping\[0\] is 99999", "device_op.py"),
        (
            "block",
            r"aclnnFusedInferAttentionScore\w+: blockTable\w*\[0\] is 777",
            "device_op.py",
        ),
        ("sampler", r"missing-sync: aclnnInplaceUniform", "sampler.py"),
    ],
)
def test_a_mistake_is_located(run, tmp_path, mistake, finding, place):
    run(EXAMPLE, "make_model", "dense", tmp_path / "model")
    done = run(PYTHON, HERE / "vllm_mistakes.py", mistake, tmp_path / "model", status=FOUND_ERRORS)
    assert re.search(rf"belay: error: .*{finding}.*\n  launched at \S*{place}:\d+", done.stderr)
