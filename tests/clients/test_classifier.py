"""The example of a compiled model, which downloads its packages and weights."""

import os
from pathlib import Path

from support.user import runner

EXAMPLE = Path(__file__).parents[2] / "examples/classifier/run.sh"


def test_the_sample_photograph_is_recognised(prefix, tmp_path):
    run = runner(tmp_path, dict(os.environ), timeout=900)
    result = run(prefix / "bin/belay", "run", "--check-finite", "--", EXAMPLE)
    assert "military uniform" in result.stdout
    assert "belay: " not in result.stderr
