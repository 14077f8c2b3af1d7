"""`belay run --check -- pytest`."""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from .test_findings import FOUND_ERRORS

PYTEST = f"{sys.executable} -m pytest"
OUTCOMES = {
    "test_setup": ("error", "bad-handle"),
    "test_teardown": ("error", "bad-handle"),
    **{f"test_repeat[{time}]": ("failure", "bad-handle") for time in range(4)},
    "test_own_failure": ("failure", "bad-handle"),
    "test_subprocess": ("failure", "bad-handle"),
    "test_xfail": ("failure", "bad-handle"),
    "test_skip": ("failure", "bad-handle"),
    "test_unittest": ("failure", "bad-handle"),
    "test_no_wait_after_setup": ("failure", "missing-sync"),
    "test_fault": ("failure", "unmapped"),
}


@pytest.fixture(autouse=True)
def suite(environment, tmp_path):
    for name in [name for name in environment if name.startswith("PYTEST")]:
        del environment[name]
    shutil.copy(Path(__file__).with_name("pytest_suite.py"), tmp_path / "test_suite.py")


@pytest.mark.parametrize("command", [Path(sys.executable).with_name("pytest"), f"{PYTEST} -n 2"])
def test_each_error_fails_its_own_test_and_is_shown_there(shell, tmp_path, command):
    result = shell(f"belay run --check -- {command} --junit-xml junit.xml", status=FOUND_ERRORS)
    cases = ElementTree.parse(tmp_path / "junit.xml").iter("testcase")
    outcomes = {case.get("name"): case[0] for case in cases if len(case)}
    assert outcomes.keys() == OUTCOMES.keys()
    for name, (tag, kind) in OUTCOMES.items():
        assert outcomes[name].tag == tag
        assert f"belay: error: {kind}: " in outcomes[name].text
    assert "ValueError: its own" in outcomes["test_own_failure"].text
    assert "called from test_suite.py:" in outcomes["test_repeat[3]"].text

    warnings = result.stdout.partition("warnings summary")[2]
    assert "test_suite.py::test_warning\n" in warnings
    assert "BelayWarning: belay: warning: uninitialised: " in warnings
    assert "Captured stderr" not in result.stdout
    assert "belay: error" not in result.stderr
    assert result.stderr.count("belay: summary: 10 errors, 1 warning\n") == 1


def test_a_filter_can_make_warnings_fail(shell):
    command = f"belay run --check -- {PYTEST} -k test_warning"
    assert "1 passed" in shell(command).stdout
    assert "1 failed" in shell(f"{command} -W error::belay_pytest.BelayWarning", status=1).stdout


def test_a_fault_without_a_finding_is_not_lost(shell, tmp_path):
    (tmp_path / "known").write_text("unmapped:*")
    command = f"belay run --check --suppress known -- {PYTEST} -k 'test_fault or test_correct'"
    text = shell(command, status=1).stdout
    assert "ERROR test_suite.py::test_fault - belay: error: no call of the test" in text
    assert "2 passed" in text


@pytest.mark.parametrize("options", ["--tb=no", "-p no:belay", "2>/dev/null"])
def test_what_pytest_may_not_have_shown_is_printed_at_the_end(shell, options):
    command = f"belay run --check -- sh -c '{PYTEST} -k test_subprocess {options}'"
    assert shell(command, status=FOUND_ERRORS).stderr.startswith("belay: error: bad-handle: ")


def test_without_the_checks_pytest_is_left_alone(shell):
    result = shell(f"belay run -- {PYTEST} -k test_repeat --no-header --trace-config")
    assert "4 passed" in result.stdout
    assert "belay_pytest.Plugin" not in result.stdout
