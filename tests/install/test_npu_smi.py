"""`npu-smi`, read as its clients read it."""

import re

import pytest


@pytest.fixture
def npu_smi(run, install):
    return lambda *words, **options: run(install.toolkit / "bin/npu-smi", *words, **options)


def pairs(text):
    return re.findall(r"^\s*(.*?)\s+: (.*)$", text, re.MULTILINE)


def test_the_table_names_each_chip_where_ggml_looks(belay, npu_smi):
    chips = re.findall(r"^Ascend(\S+)", belay("info").stdout, re.MULTILINE)
    assert {"910B3", "310P3", "910_9391"} <= set(chips)
    for chip in chips:
        text = npu_smi("info", env={"BELAY_SOC": f"Ascend{chip}"}).stdout
        lines = text.splitlines()
        assert lines[6].split()[2] == chip
        assert next(word for word in text.split() if word.startswith(("910", "310"))) == chip
        assert len({len(line) for line in lines}) == 1


def test_the_table_follows_the_settings(belay):
    result = belay("run", "--devices=3", "--device-memory=64M", "npu-smi", "info")
    assert "simulated" in result.stdout.splitlines()[1]
    assert re.findall(r"^\| (\d+) +910B3 ", result.stdout, re.MULTILINE) == ["0", "1", "2"]
    assert result.stdout.count(" 0 / 64 ") == 3


def test_the_list_gives_every_id(npu_smi):
    listed = pairs(npu_smi("info", "-l", env={"BELAY_DEVICES": 2}).stdout)
    assert ("Total Count", "2") in listed
    assert [value for key, value in listed if key == "NPU ID"] == ["0", "1"]


@pytest.mark.parametrize("chip_option", [[], ["-c", "0"]])
@pytest.mark.parametrize(
    ("soc", "expected"),
    [
        ("Ascend910B3", ["Ascend", "910B3", None]),
        ("Ascend310P3", ["Ascend", "310P3", None]),
        ("Ascend910_9391", [None, "Ascend910", "9391"]),
    ],
)
def test_the_board_spells_the_soc(npu_smi, soc, expected, chip_option):
    env = {"BELAY_SOC": soc, "BELAY_DEVICES": 2}
    board = dict(pairs(npu_smi("info", "-t", "board", "-i", "1", *chip_option, env=env).stdout))
    assert board["NPU ID"] == "1"
    assert [board.get(key) for key in ("Chip Type", "Chip Name", "NPU Name")] == expected


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no command given"),
        ("set", "'set' is not supported"),
        ("info -m", "'-m' is not supported"),
        ("info -t", "-t needs a value"),
        ("info -t power -i 0", "-t 'power' is not supported"),
        ("info -t board", "-t board needs -i N"),
        ("info -t board -i 0 -l", "-l and -t exclude each other"),
        ("info -i 0", "-i and -c need -t board"),
        ("info -t board -i 1", "-i is '1'; it must be an id from 0 to 0"),
        ("info -t board -i x", "-i is 'x'"),
        ("info -t board -i 0 -c 1", "-c is '1'"),
    ],
)
def test_misuse_is_explained(npu_smi, line, message):
    result = npu_smi(*line.split(), status=2)
    assert result.stderr.startswith(f"npu-smi: error: {message}")
    assert result.stdout == ""


def test_a_bad_setting_is_refused(npu_smi):
    assert "BELAY_SOC" in npu_smi("info", env={"BELAY_SOC": "Ascend1"}, status=2).stderr


@pytest.mark.parametrize("line", ["--help", "info -h", "-v"])
def test_help_and_version_say_whose_it_is(npu_smi, line):
    assert "Belay" in npu_smi(*line.split()).stdout
