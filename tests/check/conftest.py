"""Builds the scenarios as a user would, and runs them under `belay run`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

SCENARIOS = Path(__file__).parent / "scenarios"


@pytest.fixture(scope="session")
def scenarios(prefix, tmp_path_factory):
    program = tmp_path_factory.mktemp("scenarios") / "scenarios"
    sources = sorted(SCENARIOS.glob("*.c"))
    subprocess.run([prefix / "bin/belay", "cc", "-pthread", *sources, "-o", program], check=True)
    return program


@pytest.fixture
def belay(prefix, tmp_path):
    """Runs `belay` in an empty folder, which is also the home, and asserts its status."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("ASCEND", "BELAY"))
    }
    # A driver's compiled kernels stay where they are.
    environment.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    environment |= {"HOME": str(tmp_path), "LC_ALL": "C"}

    def belay(*arguments, status=0, **variables):
        result = subprocess.run(
            [prefix / "bin/belay", *arguments],
            cwd=tmp_path,
            env=environment | {name: str(value) for name, value in variables.items()},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    return belay


@pytest.fixture
def run(belay, scenarios):
    def run(name, *options, fixed=False, **keywords):
        form = "fixed" if fixed else "faulty"
        return belay("run", *options, "--", scenarios, name, form, **keywords)

    return run


@pytest.fixture
def load(tmp_path):
    return lambda name: json.loads((tmp_path / name).read_text())
