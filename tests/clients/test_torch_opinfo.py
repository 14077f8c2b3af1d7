"""PyTorch's own operator samples, on the NPU and on the CPU."""

import os
import subprocess
from pathlib import Path

PYTHON = Path(os.environ["TORCH_NPU_DIR"]) / "bin/python"


def test_no_result_is_wrong_and_almost_no_operator_is_blocked(prefix):
    """With the chip's rules off, so that every refusal is Belay's own."""
    program = Path(__file__).with_name("opinfo.py")
    command = [prefix / "bin/belay", "run", "--chip-rules=off", PYTHON, program]
    done = subprocess.run(command, capture_output=True, text=True, timeout=3600)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-2000:]
    assert done.stdout.splitlines()[-1].startswith("met: ")
