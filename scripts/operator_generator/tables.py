"""Reads a table into rows."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from .arguments import Argument, parse_argument
from .errors import Place, TableError
from .plans import Plan, parse_plan
from .rules import Rule, Source, parse_rules


@dataclass(frozen=True)
class Row:
    place: Place
    name: str  # such as aclnnAdd
    in_place_name: str | None
    in_place_is_const: bool  # how the in-place form declares its first argument
    has_largest_workspace: bool  # whether there is a GetMaxWorkspaceSize beside phase one
    header: str
    arguments: tuple[Argument, ...]
    plan: Plan
    signature_source: str
    sources: tuple[Source, ...]  # of the rules
    rules: tuple[Rule, ...]

    @property
    def header_stem(self) -> str:
        """A few operators, such as aclStft, lack the "nn", and so do their headers."""
        return f"{'aclnn' if self.name.startswith('aclnn') else 'acl'}_{self.header}"


@dataclass(frozen=True)
class Table:
    path: Path
    rows: tuple[Row, ...]
    empty_headers: tuple[str, ...]

    @property
    def family(self) -> str:
        return self.path.parent.name


def _paragraphs(path: Path) -> list[list[tuple[Place, str]]]:
    """Each line that starts in the first column, with the indented lines below it."""
    paragraphs: list[list[tuple[Place, str]]] = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if not line[0].isspace():
            paragraphs.append([])
        elif not paragraphs:
            raise TableError(Place(path, number), "this line is indented, but continues no row")
        paragraphs[-1].append((Place(path, number), line))
    return paragraphs


def _parse_names(text: str, place: Place) -> tuple[str, str | None, bool, bool]:
    names = text.removesuffix(", GetMaxWorkspaceSize")
    match = re.fullmatch(r"(acl(?:nn)?([A-Z][A-Za-z0-9]*))(?:, (const )?(aclnnInplace\2))?", names)
    if not match:
        raise TableError(place, f"'{text}' is no name; write 'aclnnX' or 'aclnnX, aclnnInplaceX'")
    return match[1], match[4], bool(match[3]), names != text


def _parse_header(text: str, place: Place) -> str:
    if not re.fullmatch(r"[a-z0-9_]+", text):
        raise TableError(place, f"'{text}' is no header; write the x of aclnnop/aclnn_x.h")
    return text


def _parse_row(columns: list[str], rule_lines: list[tuple[Place, str]], place: Place) -> Row:
    if len(columns) != 6:
        raise TableError(place, f"the row has {len(columns)} columns; it must have 6")
    names, header, arguments, dtypes, plan, source = columns
    if not source:
        raise TableError(place, "the last column must name a page or caller with the signature")
    return Row(
        place,
        *_parse_names(names, place),
        _parse_header(header, place),
        tuple(parse_argument(each.strip(), dtypes, place) for each in arguments.split(",")),
        parse_plan(plan, place),
        source,
        *parse_rules(rule_lines),
    )


def read_columns(path: Path) -> Iterator[tuple[Place, list[str], list[tuple[Place, str]]]]:
    """Yields the place of each row, its columns and the lines of its rules."""
    for paragraph in _paragraphs(path):
        place, lines = paragraph[0][0], (line.strip() for _, line in paragraph)
        row_lines = list(takewhile(lambda line: not line.startswith("@"), lines))
        columns = re.split(r"\s*(?<!\|)\|(?!\|)\s*", " ".join(row_lines))
        yield place, columns, paragraph[len(row_lines) :]


def read_table(path: Path) -> Table:
    rows, empty_headers = [], []
    for place, columns, rule_lines in read_columns(path):
        if columns[0] == "-" and len(columns) == 2:
            empty_headers.append(_parse_header(columns[1], place))
        else:
            rows.append(_parse_row(columns, rule_lines, place))
    return Table(path, tuple(rows), tuple(empty_headers))
