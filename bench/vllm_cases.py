"""Times `vllm serve` on Belay beside transformers on the CPU. Needs examples/vllm installed."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
FOLDER = Path(os.environ.get("VLLM_DIR") or PROJECT / "build/vllm")
HEADINGS = ["Mode", "Prompt", "Threads", "vLLM", "CPU, bfloat16", "CPU, float32", "Speed"]
MODES = {"graph": [], "eager": ["--enforce-eager"]}
MOST_ROUNDS = 3
LEAST_SPEED = 2.0  # the target, as a multiple of the quicker peer's


def rows(prefix: Path, thread_counts: list[int], rounds: int, pattern: str) -> Iterator[list[str]]:
    modes = [mode for mode in MODES if re.search(pattern, f"vLLM {mode}")]
    if modes and not (FOLDER / "installed.txt").exists():
        print("vLLM is left out; `make test-clients` installs it", file=sys.stderr)
        return
    threads = str(max(thread_counts))
    command = [str(prefix / "bin/belay"), "run", "--threads", threads, "--"]
    command += [str(FOLDER / "bin/python"), str(PROJECT / "examples/vllm/throughput.py")]
    command += ["--rounds", str(min(rounds, MOST_ROUNDS))]
    variables = os.environ | {"OMP_NUM_THREADS": threads, "TORCH_DEVICE_BACKEND_AUTOLOAD": "1"}
    for mode in modes:
        output = subprocess.check_output([*command, *MODES[mode]], env=variables)
        for case in map(json.loads, output.splitlines()):
            figures = [case["vllm"], case["bfloat16"], case["float32"]]
            speed = figures[0] / max(figures[1:])
            verdict = f"{speed:.2f}x{' **missed**' * (speed < LEAST_SPEED)}"
            yield [mode, str(case["prompt"]), threads, *(f"{n:.0f}" for n in figures), verdict]
