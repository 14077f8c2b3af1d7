"""Which back ends a copy of Belay can use on this machine."""

import functools
import os
import subprocess
from pathlib import Path

BACKENDS = ("cpu", "opencl", "cuda")
# Values of BELAY_SPECIALISE: a GPU specialises only what is launched often, or everything.
GENERAL, SPECIALISED = 2**31 - 1, 1


@functools.cache
def info(prefix: Path, backend: str) -> subprocess.CompletedProcess[str]:
    """Runs `belay info`, which succeeds only if the back end is usable."""
    return subprocess.run(
        [prefix / "bin/belay", "info"],
        env=os.environ | {"BELAY_BACKEND": backend},
        capture_output=True,
        text=True,
    )


def is_usable(prefix: Path, backend: str) -> bool:
    return info(prefix, backend).returncode == 0
