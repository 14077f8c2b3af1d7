"""The log files, and injected faults."""

import json
import re

import pytest

HEADER = (
    r"\[(ERROR|WARNING|INFO|DEBUG|EVENT)\] [A-Z]+\(\d+,\w+\):\d{4}-\d\d-\d\d-[\d:]{8}(\.\d{3}){2} "
)


def _files(folder):
    """Each file's text, by its path with the numbers of process and time left out."""
    return {
        re.sub(r"(app|plog|device)-\d{2,}|_\d{17}", r"\1", str(path.relative_to(folder))): (
            path.read_text()
        )
        for path in folder.rglob("*.log")
    }


@pytest.fixture
def logs(tmp_path):
    return lambda: _files(tmp_path / "ascend/log")


def test_a_scalar_input_is_logged_on_both_sides(run, logs):
    run("scalar_input")
    files = logs()
    assert files.keys() == {"debug/plog/plog.log", "debug/device-0/device.log", "run/plog/plog.log"}
    host, device = files["debug/plog/plog.log"], files["debug/device-0/device.log"]
    assert all(re.match(HEADER, line) for text in files.values() for line in text.splitlines())
    assert re.search(r"PrintAicpuErrorInfo:.* stream_id=2, task_id=0,.* op_name=GatherV2,", host)
    assert "rtStreamSynchronize:[EXEC][DEFAULT]ErrCode=507018, desc=[aicpu exception]" in host
    assert "Shape must be at least rank [1] but is rank [0]" in device
    assert "opName[GatherV2], streamId[2], taskId[0]" in device


def test_a_board_has_one_folder_for_both_sides(run, logs):
    run("scalar_input", "--log-layout", "rc")
    files = logs()
    assert files.keys() == {f"{kind}/device-app/device-app.log" for kind in ("debug", "run")}
    both = files["debug/device-app/device-app.log"]
    assert "PrintAicpuErrorInfo" in both
    assert "opName[GatherV2]" in both


@pytest.mark.parametrize(
    ("scenario", "options", "expected"),
    [
        ("scalar_input", [], ("507018", "GatherV2", "scalar-input")),
        ("scalar_input", ["--log-layout=rc"], ("507018", "GatherV2", "scalar-input")),
        ("bad_index", [], ("507035", "GatherV2", "index-out-of-range")),
        ("view_past_the_allocation", [], ("507035", "InplaceOne", "aicore-address")),
        ("too_much_memory", [], ("207001", None, "out-of-memory")),
        ("mismatched_shapes", [], ("161002", "aclnnInplaceCopy", "shape-mismatch")),
        ("polling", ["--inject=InplaceOne:1=507018"], ("507018", "InplaceOne", "injected")),
    ],
)
def test_belay_explain_names_the_cause(run, belay, backend, scenario, options, expected):
    run(scenario, "--backend", backend, *options)
    (finding,) = json.loads(belay("explain", "--json", status=None).stdout)["findings"]
    assert (finding["code"], finding["operator"], finding["cause"]) == expected


@pytest.mark.parametrize("scenario", ["polling", "routine_refusals"])
def test_a_healthy_run_creates_no_files(run, tmp_path, scenario):
    run(scenario, fixed=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("variables", "levels"),
    [
        ({"ASCEND_GLOBAL_LOG_LEVEL": 0}, {"DEBUG", "INFO", "ERROR", "EVENT"}),
        ({"ASCEND_GLOBAL_LOG_LEVEL": 1}, {"INFO", "ERROR", "EVENT"}),
        ({"ASCEND_GLOBAL_LOG_LEVEL": 4}, set()),
        ({"ASCEND_GLOBAL_LOG_LEVEL": 4, "ASCEND_GLOBAL_EVENT_ENABLE": 1}, {"EVENT"}),
        ({"ASCEND_GLOBAL_EVENT_ENABLE": 0}, {"ERROR"}),
        ({"ASCEND_MODULE_LOG_LEVEL": "RUNTIME=4:APP=1"}, {"INFO", "ERROR", "EVENT"}),
        ({"ASCEND_MODULE_LOG_LEVEL": "APP=4"}, set()),
    ],
)
def test_levels(run, logs, variables, levels):
    assert run("own_lines", **variables).stderr == ""
    lines = "".join(logs().values()).splitlines()
    assert {re.match(HEADER, line)[1] for line in lines} == levels


@pytest.mark.parametrize(
    "variable", ["ASCEND_GLOBAL_LOG_LEVEL", "ASCEND_MODULE_LOG_LEVEL", "ASCEND_HOST_LOG_FILE_NUM"]
)
def test_a_bad_value_gets_a_warning_and_the_default(run, logs, variable):
    text = run("own_lines", **{variable: "loud"}).stderr
    assert re.fullmatch(f"belay: warning: {variable} is 'loud', which is ignored; .*\n", text)
    assert logs()["debug/plog/plog.log"].endswith('"two lines"\n')


def test_the_folder_can_be_chosen(run, tmp_path):
    run("own_lines", ASCEND_WORK_PATH="work", ASCEND_PROCESS_LOG_PATH=tmp_path / "a/b")
    assert set(_files(tmp_path)) == {"a/b/debug/plog/plog.log", "a/b/run/plog/plog.log"}
    run("own_lines", ASCEND_WORK_PATH="work")
    assert "work/log/debug/plog/plog.log" in _files(tmp_path)


def test_lines_can_go_to_standard_output(run, tmp_path):
    text = run("scalar_input", ASCEND_SLOG_PRINT_TO_STDOUT=1).stdout
    assert "PrintAicpuErrorInfo" in text
    assert "Shape must be at least rank" in text
    assert not list(tmp_path.iterdir())


def test_the_oldest_file_is_rotated_away(run, tmp_path):
    run("long_log", ASCEND_HOST_LOG_FILE_NUM=2)
    paths = sorted((tmp_path / "ascend/log/debug/plog").iterdir())
    assert len(paths) == 2
    assert (20 << 20) - 2000 < paths[0].stat().st_size <= 20 << 20
    numbers = [int(line[-9:-1]) for path in paths for line in path.read_text().splitlines()]
    assert numbers == list(range(numbers[0], 42000))
    for path in paths:
        path.unlink()


def test_a_log_that_cannot_be_written_fails_nothing(run, tmp_path):
    (tmp_path / "file").touch()
    blocked = run("three_launches", "--inject=InplaceOne:2", ASCEND_PROCESS_LOG_PATH="file/log")
    assert blocked.stdout == "0/0 0/507035 0/0 "
    assert re.fullmatch("belay: warning: cannot write the log .*Not a directory\n", blocked.stderr)
    full = run("no_room_for_files")
    assert full.stdout == "107001\n"
    assert re.fullmatch("belay: warning: cannot write the log .*File too large\n", full.stderr)


@pytest.mark.parametrize(
    ("scenario", "rules", "statuses"),
    [
        ("three_allocations", ["alloc:2"], "0/0 207001/0 0/0"),
        ("three_allocations", ["alloc:2+=507899", "pinned:1"], "0/207001 507899/0 507899/0"),
        ("three_launches", ["aclnnInplaceOne"], "0/507035 0/507035 0/507035"),
        (
            "three_launches",
            ["aclnnInplaceOne:3=507014,InplaceOne:1=507018"],
            "0/507018 0/0 0/507014",
        ),
        ("three_launches", ["aclnnInplaceOne:2=561103"], "0/0 561103/0 0/0"),
    ],
)
def test_injection(run, backend, scenario, rules, statuses):
    result = run(scenario, "--check", "--backend", backend, *(f"--inject={r}" for r in rules))
    assert (result.stdout.strip(), result.stderr) == (statuses, "")


def test_a_rule_that_never_applies_is_pointed_out(run):
    text = run("three_launches", "--inject", "aclnnInplaceOne:4,aclnnAd").stderr
    assert "'aclnnInplaceOne:4' made nothing fail; aclnnInplaceOne occurred 3 times\n" in text
    assert "'aclnnAd' made nothing fail" in text


@pytest.mark.parametrize("rule", ["alloc:0", "alloc:", "alloc=", "alloc=0", "3", "a b", "alloc,"])
def test_a_bad_rule_is_refused(run, rule):
    assert "NAME[:N[+]][=CODE]" in run("polling", "--inject", rule, status=2).stderr


def test_blocking_launches_return_the_fault_themselves(run):
    result = run("three_launches", "--inject=InplaceOne:2=507018", ASCEND_LAUNCH_BLOCKING=1)
    assert result.stdout == "0/0 507018/0 0/0 "
