"""Belay's operators against those that known clients call."""

import ctypes
import re
from pathlib import Path

import pytest
from support.backends import info

from .compiled import OPERATORS as COMPILED
from .table import FAMILIES

SOURCE = Path(__file__).parents[2] / "src"
TABLES = SOURCE / "api/aclnn/operators"
CALLED = TABLES / "called_by_clients.txt"


@pytest.fixture(scope="module")
def called():
    """Maps each name to whether it is a core operator."""
    rows = [line.split() for line in CALLED.read_text().splitlines() if not line.startswith("#")]
    return {name: marks == ["core"] for name, *marks in rows}


@pytest.fixture(scope="module")
def exported(toolkit, called):
    """The called operators that dlsym finds, which is how clients look for them."""
    library = ctypes.CDLL(str(toolkit / "lib64/libopapi.so"))
    return {name for name in called if hasattr(library, f"aclnn{name}")}


def test_every_core_operator_exists(called, exported):
    core = {name for name, is_core in called.items() if is_core}
    assert len(core) == 235
    assert sorted(core - exported) == []


def test_the_published_figure_counts_what_the_library_exports(prefix, called, exported):
    figure = f"{len(exported)} of the {len(called)} operators that known clients call"
    assert figure in info(prefix, "cpu").stdout
    assert figure in (prefix / "share/doc/belay/operator-list.md").read_text()


def test_an_entry_lies_in_the_family_of_its_row():
    rows = {
        name: table.parent.name
        for table in TABLES.glob("*/*.table")
        for name in re.findall(r"^acl(?:nn)?(\w+)", table.read_text(), re.MULTILINE)
    }
    assert {name: rows.get(name) or rows[f"Inplace{name}"] for name in FAMILIES} == FAMILIES


def test_only_operators_lie_directly_in_a_family():
    headers = {path.relative_to(SOURCE / "ops") for path in SOURCE.glob("ops/*/*.h")}
    tables = {path.relative_to(TABLES).with_suffix(".h") for path in TABLES.glob("*/*.table")}
    tables |= {Path(f"{each.row.header}.h") for each in COMPILED.values()}
    assert {path for path in headers if path.parent.name != "common"} == tables
