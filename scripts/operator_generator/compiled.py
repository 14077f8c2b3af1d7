"""Reads the table of operators that programs ask for by name, and writes its C source."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from .arguments import KINDS, Argument, parse_argument
from .entry_points import phase_one_body, render_constants
from .errors import Place, TableError
from .headers import BANNER, describe_argument
from .operators import Operator
from .plans import parse_plan
from .project import Project
from .rules import parse_rules
from .tables import Row, read_columns

# For the kind of an attribute: its bl_attribute_kind, and its member of bl_slot_value.
_ATTRIBUTES = {
    KINDS["bool"]: ("BOOL", "flag"),
    KINDS["int64_t"]: ("INT", "integer"),
    KINDS["dtype"]: ("INT", "integer"),
    KINDS["float"]: ("FLOAT", "real"),
    KINDS["string"]: ("STRING", "string"),
    KINDS["ints"]: ("INTS", "ints"),
}


@dataclass(frozen=True)
class Slot:
    argument: Argument
    is_on_host: bool
    only: str | None  # the one value that the attribute may have

    @property
    def kind(self) -> str:
        """Its bl_slot_kind."""
        if self.argument.kind.translator == "tensor":
            return "OUTPUT" if self.argument.kind.is_written else "INPUT"
        return "HOST_INTS" if self.is_on_host else "ATTRIBUTE"

    def describe(self) -> str:
        if self.only:
            return f"{self.argument.name} = {self.only}"
        return describe_argument(self.argument) + " (on the host)" * self.is_on_host


@dataclass(frozen=True)
class CompiledOperator:
    row: Row  # its header is one of src/ops
    slots: tuple[Slot, ...]

    @property
    def operator(self) -> Operator:
        return Operator(self.row.name, self.row, self.row.arguments)

    def describe_arguments(self) -> str:
        return ", ".join(slot.describe() for slot in self.slots)


def _parse_slot(text: str, dtypes: str, place: Place) -> Slot:
    declaration, _, only = text.strip().partition(" = ")
    argument = parse_argument(declaration.removeprefix("host "), dtypes, place)
    is_on_host = declaration.startswith("host ")
    if argument.kind not in (*_ATTRIBUTES, KINDS["in"], KINDS["out"]):
        raise TableError(place, f"{argument.name} is of a kind that compiled operators lack")
    if is_on_host and argument.kind != KINDS["ints"]:
        raise TableError(place, f"{argument.name} is on the host, so its kind must be 'ints'")
    if only and argument.kind.translator:
        raise TableError(place, f"{argument.name} is no C value, so it takes no '='")
    return Slot(replace(argument, is_ignored=True) if only else argument, is_on_host, only or None)


def read_compiled(path: Path) -> list[CompiledOperator]:
    operators = []
    for place, columns, rule_lines in read_columns(path):
        if len(columns) != 6 or not re.fullmatch(r"[A-Z][A-Za-z0-9]*", columns[0]):
            raise TableError(
                place, "the row must have 6 columns, and start with an operator's type"
            )
        name, header, listed, dtypes, plan, source = columns
        slots = tuple(_parse_slot(each, dtypes, place) for each in listed.split(","))
        arguments = tuple(slot.argument for slot in slots)
        rest = (arguments, parse_plan(plan, place), source, *parse_rules(rule_lines))
        operators.append(
            CompiledOperator(Row(place, name, None, False, False, header, *rest), slots)
        )
    return operators


def _describe_slot(slot: Slot) -> str:
    argument = slot.argument
    optional = argument.is_optional or (argument.is_ignored and slot.kind == "ATTRIBUTE")
    fields = [f'"{argument.name}"', f"BL_SLOT_{slot.kind}", str(optional).lower()]
    fields += [
        f"BL_ATTRIBUTE_{_ATTRIBUTES[argument.kind][0]}" if argument.kind in _ATTRIBUTES else "0"
    ]
    fields += [json.dumps(slot.only) if slot.only else "NULL"]
    return f"{{{', '.join(fields)}}}"


def _unpack(number: int, argument: Argument) -> str:
    kind = argument.kind
    member = _ATTRIBUTES[kind][1] if kind in _ATTRIBUTES else "tensor"
    name = argument.name + "_given" * bool(kind.translator)
    return f"{kind.as_const(True).c_type}{name} = bound[{number}].{member};"


def _define(compiled: CompiledOperator, project: Project) -> str:
    name, operator = compiled.row.name, compiled.operator
    unpacked = [_unpack(number, each) for number, each in enumerate(operator.arguments)]
    body = "\n  ".join([*unpacked, *phase_one_body(operator, project)])
    slots = "".join(f"    {_describe_slot(slot)},\n" for slot in compiled.slots)
    return f"""
{render_constants(operator, name, project)}
static const bl_slot {name}_slots[] = {{
{slots}}};
_Static_assert(BL_COUNT({name}_slots) <= BL_MOST_SLOTS, "{name} has too many arguments");

static aclnnStatus {name}_phase_one(const bl_slot_value bound[], uint64_t *workspaceSize,
                                    aclOpExecutor **executor) {{
  {body}
}}
"""


def render_compiled(operators: list[CompiledOperator], project: Project) -> str:
    includes = {"api/aclnn/compiled", "api/aclnn/limit"}
    includes |= {f"ops/{each.row.header}" for each in operators}
    top = "".join(f'#include "{each}.h"\n' for each in sorted(includes))
    names = [each.row.name for each in operators]
    rows = "".join(
        f"    {{&{n}_operator, {n}_slots, BL_COUNT({n}_slots), {n}_phase_one}},\n" for n in names
    )
    return f"""{BANNER}
{top}{"".join(_define(each, project) for each in operators)}
const bl_compiled_operator BL_COMPILED_OPERATORS[] = {{
{rows}    {{0}},
}};
"""
