"""Writes the public headers of aclnnop/."""

from __future__ import annotations

from collections import defaultdict

from .arguments import Argument
from .operators import Operator, operators_in
from .project import Project
from .tables import Table

BANNER = "// Generated from Belay's operator tables."
LARGEST_WORKSPACE = "GetMaxWorkspaceSize"


def describe_argument(argument: Argument) -> str:
    text = argument.public_name + "?" * argument.is_optional
    if argument.kind.has_dtype or argument.must_be_null:
        text += f": {argument.dtypes}"
    return text + " (ignored)" * argument.is_ignored


def describe_arguments(operator: Operator) -> str:
    return ", ".join(map(describe_argument, operator.arguments))


def phase_one(operator: Operator, parameters: list[str], suffix: str = "GetWorkspaceSize") -> str:
    listed = ", ".join([*parameters, "uint64_t *workspaceSize", "aclOpExecutor **executor"])
    return f"aclnnStatus {operator.name}{suffix}({listed})"


def phase_two(operator: Operator) -> str:
    listed = "void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream"
    return f"aclnnStatus {operator.name}({listed})"


def _declare(operator: Operator) -> str:
    parameters = [each.kind.c_type + each.public_name for each in operator.arguments]
    largest = f"ACL_FUNC_VISIBILITY {phase_one(operator, parameters, LARGEST_WORKSPACE)};\n"
    return f"""
// {describe_arguments(operator)}
ACL_FUNC_VISIBILITY {phase_one(operator, parameters)};
ACL_FUNC_VISIBILITY {phase_two(operator)};
{largest * operator.row.has_largest_workspace}"""


def _header(name: str, declarations: str, project: Project) -> str:
    guard = f"BELAY_ACLNNOP_{name.upper()}_H"
    extra = f'#include "aclnn_{name}_extra.h"\n' if name in project.extras else ""
    return f"""{BANNER}
#ifndef {guard}
#define {guard}

#include "../aclnn/aclnn_base.h"
{extra}
#ifdef __cplusplus
extern "C" {{
#endif
{declarations}
#ifdef __cplusplus
}}
#endif

#endif
"""


def render_headers(tables: list[Table], project: Project) -> dict[str, str]:
    """Maps each path below aclnnop/ to its text."""
    declarations: dict[str, str] = defaultdict(str)
    for operator in operators_in(tables):
        declarations[operator.row.header_stem] += _declare(operator)
    for name in (name for table in tables for name in table.empty_headers):
        declarations[f"aclnn_{name}"] += (
            "\n// Belay does not implement this operator; programs include the header anyway.\n"
        )
    files = {}
    for stem, text in declarations.items():
        files[f"{stem}.h"] = _header(stem.removeprefix("aclnn_"), text, project)
        files[f"level2/{stem}.h"] = f'{BANNER}\n#include "../{stem}.h"\n'
    return files
