"""Finds the copy of Belay that the Python tests run against."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def prefix():
    """The build folder or install that BELAY_PREFIX names; by default, that of `make test`."""
    default = Path(__file__).parents[1] / "build/release"
    folder = Path(os.environ.get("BELAY_PREFIX") or default).resolve()
    if not (folder / "bin/belay").is_file():
        pytest.exit(f"{folder} has no bin/belay: run `make test`, or set BELAY_PREFIX", 2)
    return folder


@pytest.fixture(scope="session")
def toolkit(prefix):
    """The toolkit root, which holds include/ and lib64/."""
    return prefix / "lib/belay/ascend-toolkit/latest"
