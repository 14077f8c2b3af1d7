"""Each scenario gives exactly the findings that its comments mark, and none once it is fixed."""

import re
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from .conftest import SCENARIOS

FOUND_ERRORS = 66


@dataclass
class Marks:
    findings: set = field(default_factory=set)  # (level, kind, line)
    places: set = field(default_factory=set)  # (label, line)


def _read_marks():
    scenarios = {}
    for source in sorted(SCENARIOS.glob("*.c")):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            if opening := re.match(r"SCENARIO\((\w+)\)", line):
                marks = scenarios[opening[1]] = Marks()
            elif finding := re.search(r"// (error|warning): (\S+)$", line):
                marks.findings.add((*finding.groups(), number))
            elif place := re.search(r"// @(.+)$", line):
                marks.places.add((place[1], number))
    return scenarios


MARKS = _read_marks()


def _line(place, scenario):
    return next((each["line"] for each in place["frames"] if each["function"] == scenario), None)


def _marks_of(report, scenario):
    found = Marks()
    for finding in report["findings"]:
        if line := _line(finding["places"][0], scenario):
            found.findings.add((finding["level"], finding["kind"], line))
            found.places |= {(each["label"], _line(each, scenario)) for each in finding["places"]}
    return found


def test_mistakes_are_found_at_their_lines(run, load, backend):
    run("all", "--backend", backend, "--report", "report.json", status=FOUND_ERRORS)
    report = load("report.json")
    found = {name: _marks_of(report, name) for name in MARKS}
    assert {name: found[name].findings for name in MARKS} == {
        name: marks.findings for name, marks in MARKS.items()
    }
    assert not {name for name, marks in MARKS.items() if marks.places - found[name].places}
    assert len(report["findings"]) == sum(len(marks.findings) for marks in MARKS.values())


def test_correct_programs_print_nothing(run, backend):
    assert run("all", "--backend", backend, "--check", fixed=True).stderr == ""


def test_without_checks_no_mistake_but_the_hosts_own_crashes_it(run):
    for name in MARKS.keys() - {"using_freed_pinned_memory"}:
        assert run(name).stderr == "", name


def test_ordering_agrees_with_a_plain_closure(run, load, backend):
    options = ("--backend", backend, "--report", "report.json")
    races = int(run("random_order", *options, fixed=True, status=FOUND_ERRORS).stdout)
    findings = load("report.json")["findings"]
    assert {finding["kind"] for finding in findings} == {"missing-sync"}
    assert sum(finding["count"] for finding in findings) == races > 100


def test_a_finding_has_the_documented_form(run):
    assert re.fullmatch(
        r"belay: error: out-of-bounds: aclnnGatherV2: "
        r"index\[1\] is -11, but axis 0 of self has 10 elements\n"
        r"  launched at scenario\.c:\d+ \(gather\)\n"
        r"    called from memory\.c:\d+ \(bad_index\)\n"
        r"    called from scenario\.c:\d+ \(run_scenario\)\n"
        r"    called from scenario\.c:\d+ \(main\)\n"
        r"  help: indices must lie in \[-10, 10\)\n"
        r"belay: summary: 1 error, 0 warnings\n",
        run("bad_index", "--check", status=FOUND_ERRORS).stderr,
    )


def test_a_long_wait_for_a_signal_is_located(run):
    names = ["event_that_comes_late", "value_that_is_undone"]
    with ThreadPoolExecutor() as pool:  # each sleeps for over ten seconds
        results = pool.map(lambda name: run(name, "--check", fixed=True), names)
    for name, result in zip(names, results, strict=True):
        place = rf"the wait was launched at signals\.c:\d+ \({name}\)"
        assert re.match(rf"belay: warning: deadlock: \w+: stream \d+ .*\n  {place}", result.stderr)


def test_repeats_are_folded(run):
    text = run("repeated_mistakes", "--check", status=FOUND_ERRORS).stderr
    assert text.count("belay: error: out-of-bounds: aclnnInplaceOne: selfRef (float32 [4], ") == 2
    assert re.search(r"summary: 2 errors, 0 warnings\n  1000 times: out-of-bounds at .*\n$", text)


def test_only_an_error_changes_a_status_and_only_from_0(run):
    assert "belay: warning: leak" in run("leaked_memory", "--check").stderr
    assert "belay: error" in run("failing_itself", "--check", fixed=True, status=3).stderr


def test_the_variable_works_alone(run):
    assert "missing-sync" in run("two_streams", BELAY_CHECK=1, status=FOUND_ERRORS).stderr
    assert run("two_streams", BELAY_CHECK=0).stderr == ""


def test_a_child_answers_only_for_itself(run, load, tmp_path):
    assert run("forking", "--check", fixed=True).stdout == "child 0, parent has 0\n"
    result = run(
        "forking", "--report", "report-%p.json", status=FOUND_ERRORS, BELAY_CHIP_RULES="off"
    )
    assert result.stdout == "child 66, parent has 0\n"
    operations = [
        [finding["operation"] for finding in load(path)["findings"]]
        for path in tmp_path.glob("report-*.json")
    ]
    assert sorted(operations) == [["aclCreateFloatArray"], ["aclCreateIntArray"]]


def test_the_programs_own_crash_is_passed_on(run):
    assert run("crashing", "--check", status=-signal.SIGSEGV).stderr == ""
    assert run("crashing", "--check", fixed=True, status=7).stderr == ""
