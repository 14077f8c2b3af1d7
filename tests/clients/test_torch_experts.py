"""Mixtures of experts and W8A8 layers through torch_npu, and LLaMA-Factory's fused kernels."""

import os
import re
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PYTHON = Path(os.environ["TORCH_NPU_DIR"]) / "bin/python"
DENSE = {"RmsNorm", "RmsNormGrad", "SwiGlu", "SwiGluGrad", "RotaryPositionEmbedding"}
EXPERTS = {"GroupedMatmulV5"} | {
    f"MoeToken{name}{kind}" for name in ("Permute", "Unpermute") for kind in ("", "Grad")
}


def run(prefix, *arguments, **variables):
    command = [prefix / "bin/belay", "run", *arguments]
    options = {"capture_output": True, "text": True, "timeout": 900}
    done = subprocess.run(command, env=os.environ | variables, **options)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def test_fused_calls_are_right_and_silent(prefix):
    done = run(prefix, "--check", "--", PYTHON, HERE / "torch_experts.py")
    assert "belay:" not in done.stderr


@pytest.mark.parametrize(("model", "fused"), [("dense", DENSE), ("experts", DENSE | EXPERTS)])
def test_llama_factory_follows_the_cpu_with_its_fused_kernels(prefix, model, fused):
    example = HERE.parents[1] / "examples/llama-factory/run.sh"
    done = run(prefix, example, model, BELAY_PRINT_PLANS="1")
    assert "losses differ by" in done.stdout
    assert fused <= set(re.findall(r"plan of aclnn(\w+)", done.stderr))
