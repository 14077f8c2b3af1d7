"""The C++ layer over the functions, also under the checks."""

from pathlib import Path

from ..test_programs import run  # noqa: F401


def test_overloads_give_the_right_values_and_no_findings(run, settings):  # noqa: F811
    result = run(Path(__file__).with_name("overloads.cpp"), check=1, **settings)
    assert (result.stdout, result.stderr) == ("", "")
