"""Writes the manual's list of operators."""

from __future__ import annotations

from collections import defaultdict

from .catalog import count_operators
from .compiled import CompiledOperator
from .constraints import absent_lines, constraints_of, unnamed_lines
from .headers import describe_arguments
from .operators import Operator, operators_in
from .project import Project
from .rule_text import describe_rules
from .rules import LINES
from .tables import Table


def _table(heading: str, rows: list[list[str]]) -> str:
    lines = [f"| {heading} |", "|---" * (heading.count("|") + 1) + "|"]
    return "\n".join(lines + [f"| {' | '.join(row)} |" for row in rows])


def _rules(operator: Operator) -> str:
    row = operator.row
    rules = [f"**{lines}** {'; '.join(each)}" for lines, each in describe_rules(operator).items()]
    sources = [f"[{number}] {each.name}" for number, each in enumerate(row.sources, start=1)]
    return "<br>".join([*rules, ", ".join(sources)]) if rules else "none known"


def _entry(operator: Operator) -> list[str]:
    row = operator.row
    return [
        f"`{operator.name}`",
        f"`{row.header_stem}.h`",
        describe_arguments(operator),
        _rules(operator),
        row.signature_source,
    ]


def _evidence(operators: list[Operator], line: str) -> list[str]:
    """How many have a source for the line, a rule there, and a rule there that refuses."""
    sourced = ruled = firm = 0
    for operator in operators:
        constraints, is_absent = constraints_of(operator), line in absent_lines(operator.row)
        sourced += bool(operator.row.sources) and line not in unnamed_lines(operator.row)
        ruled += is_absent or any(line in each.lines for each in constraints)
        firm += is_absent or any(line in each.firm_lines for each in constraints)
    return [str(count) for count in (sourced, ruled, firm)]


def _sourced(tables: list[Table], project: Project) -> list[str]:
    operators = operators_in(tables)
    core = [each for each in operators if project.called.get(each.name)]
    rows = [[line, *_evidence(operators, line), *_evidence(core, line)] for line in LINES]
    columns = "with a rule | with a firm rule"
    return [
        "## Operators with published rules",
        f"Belay has {len(operators)} operators with two phases. {len(core)} of them are among the "
        f"{sum(project.called.values())} core ones, which ggml or at\nleast three clients call. "
        "A source counts if it names the product line; for A3, also if it names A2.",
        _table(f"Product line | With a source | {columns} | Core, with a source | {columns}", rows),
    ]


def _families(tables: list[Table]) -> list[str]:
    families: dict[str, list[Operator]] = defaultdict(list)
    for table in tables:
        families[table.family] += operators_in([table])
    sections = []
    for family, operators in sorted(families.items()):
        entries = [_entry(each) for each in sorted(operators, key=lambda each: each.row.name)]
        heading = "Operator | Header | Arguments | Chip rules | Signature from"
        sections += [f"## {family}", _table(heading, entries)]
    return sections


def _compiled(operators: list[CompiledOperator]) -> list[str]:
    rows = [
        [f"`{c.row.name}`", c.describe_arguments(), _rules(c.operator), c.row.signature_source]
        for c in operators
    ]
    return [
        "## Compiled operators",
        "`aclopCompileAndExecute` takes these by name. An attribute with `=` may be left unset, "
        "and Belay\nrefuses any other value.",
        _table(
            "Operator | Inputs, outputs and attributes | Chip rules | Arguments from", sorted(rows)
        ),
    ]


def _ignored(tables: list[Table]) -> list[str]:
    ignored = {
        operator.name: [each.public_name for each in operator.arguments if each.is_ignored]
        for operator in operators_in(tables)
    }
    rows = [[f"`{name}`", ", ".join(names)] for name, names in sorted(ignored.items()) if names]
    return [
        "## Ignored arguments",
        "Belay accepts these, and they change no result. An ignored output is not written.",
        _table("Operator | Arguments", rows),
    ]


def render_manual(tables: list[Table], compiled: list[CompiledOperator], project: Project) -> str:
    counts = count_operators(tables, project)
    sections = [
        "# Operator list",
        f"Belay has {counts.covered} of the {counts.called} operators that known clients call. "
        "The build generates this page from its\noperator tables. Among the arguments, `?` marks "
        "an optional one, and the manual's `operators.md`\nexplains the sets of dtypes that Belay "
        "computes. Its `chip-rules.md` explains the rules. A rule that\nis weak, or a dtype with "
        "`?`, only warns. `belay info aclnnNAME` gives the address of each source.",
        *_sourced(tables, project),
        *_families(tables),
        *_compiled(compiled),
        *_ignored(tables),
        "## Functions without two phases",
        "\n".join(f"- `{name}`" for name in project.extra_functions),
    ]
    return "\n\n".join(sections) + "\n"
