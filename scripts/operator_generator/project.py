"""Reads what the tables refer to from the rest of the source tree."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from .rules import Source
from .tables import Row

TABLES = "src/api/aclnn/operators"
COMPILED_TABLE = f"{TABLES}/compiled.table"


@dataclass(frozen=True)
class Project:
    expressions: dict[str, int]  # how many inputs each takes
    dtype_sets: frozenset[str]
    extras: dict[str, list[str]]  # for a header, the functions that are declared by hand
    called: dict[str, bool]  # for each operator that clients call, whether it is a core one
    sources: dict[str, str]  # for each name that rules cite, an address with {} for the page

    @property
    def extra_functions(self) -> list[str]:
        return [name for names in self.extras.values() for name in names]

    def url_of(self, source: Source, row: Row) -> str:
        own_page = "&".join(filter(None, (row.name, row.in_place_name)))
        return self.sources[source.name].format(source.page or own_page)


def _find(pattern: str, path: Path) -> list[re.Match[str]]:
    return list(re.finditer(pattern, path.read_text(encoding="utf-8"), re.MULTILINE))


def read_project(root: Path) -> Project:
    expressions = _find(r"^[A-Z]+\((\w+), (\d), (\d),", root / "src/engine/plan/expressions.def")
    sets = _find(r"^ *BL_SET_([a-z0-9_]+) =", root / "src/api/aclnn/data_type.h")
    called = _find(r"^([A-Za-z]\w*)( core)?$", root / TABLES / "called_by_clients.txt")
    sources = _find(r"^(\w\S*) +(\S+)$", root / TABLES / "sources.txt")
    extras = {
        path.name.removeprefix("aclnn_").removesuffix("_extra.h"): [
            match[1] for match in _find(r"\b(aclnn\w+)\(", path)
        ]
        for path in sorted(root.glob("include/aclnnop/aclnn_*_extra.h"))
    }
    return Project(
        {match[1]: int(match[2]) + int(match[3]) for match in expressions},
        frozenset(match[1] for match in sets),
        extras,
        {f"aclnn{match[1]}": bool(match[2]) for match in called},
        {match[1]: match[2] for match in sources},
    )
