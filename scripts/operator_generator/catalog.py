"""Writes the definitions of src/api/aclnn/catalog.h."""

from __future__ import annotations

import json
from dataclasses import dataclass

from .compiled import CompiledOperator
from .headers import BANNER, describe_arguments
from .operators import Operator, operators_in
from .project import Project
from .rule_text import describe_rules
from .tables import Table


@dataclass(frozen=True)
class Counts:
    total: int  # in Belay
    called: int  # by known clients
    covered: int  # both


def count_operators(tables: list[Table], project: Project) -> Counts:
    names = {each.name for each in operators_in(tables)}.union(project.extra_functions)
    return Counts(len(names), len(project.called), len(names & project.called.keys()))


def _describe(operator: Operator, header: str, arguments: str, project: Project) -> list[str]:
    row = operator.row
    lines = [f"Header:     {header}.h", f"Arguments:  {arguments}", ""]
    for chips, statements in describe_rules(operator).items():
        lines += [f"On {chips}:", *(f"  {each}" for each in statements), ""]
    sources = [f"[{n}] {project.url_of(each, row)}" for n, each in enumerate(row.sources, start=1)]
    return lines + (sources or ["No published rules are known for this operator."])


def render_catalog(tables: list[Table], compiled: list[CompiledOperator], project: Project) -> str:
    counts = count_operators(tables, project)
    descriptions = {
        each.name: _describe(
            each, f"aclnnop/{each.row.header_stem}", describe_arguments(each), project
        )
        for each in operators_in(tables)
    }
    for header, names in project.extras.items():
        lines = [f"Header:     aclnnop/aclnn_{header}.h", "", "This function has no chip rules."]
        descriptions.update(dict.fromkeys(names, lines))
    by_type = {
        each.row.name: _describe(
            each.operator, "acl/acl_op_compiler", each.describe_arguments(), project
        )
        for each in compiled
    }
    entries = "".join(
        "    {{{}, {}}},\n".format(json.dumps(name), json.dumps("\n".join(lines)))
        for name, lines in [*sorted(descriptions.items()), *sorted(by_type.items())]
    )
    return f"""{BANNER}
#include "api/aclnn/catalog.h"

static const bl_aclnn_entry ENTRIES[] = {{
{entries}    {{0}},
}};

bl_aclnn_counts bl_aclnn_count_operators(void) {{
  return (bl_aclnn_counts){{{counts.total}, {counts.called}, {counts.covered}}};
}}

const bl_aclnn_entry *bl_aclnn_entries(void) {{ return ENTRIES; }}
"""
