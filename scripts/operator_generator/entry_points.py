"""Writes the C source of both phases of a table's operators."""

from __future__ import annotations

from .arguments import Argument
from .headers import BANNER, LARGEST_WORKSPACE, phase_one, phase_two
from .operators import Operator, dropped_output, first_output, operators_in
from .project import Project
from .rule_code import render_absence, render_limits, render_trait_rules
from .tables import Row, Table


def _array(c_type: str, name: str, items: list[str]) -> str:
    listed = "".join(f"    {item},\n" for item in items)
    return f"static const {c_type} {name}[] = {{\n{listed}}};\n" if items else ""


def _describe_parameter(argument: Argument) -> str:
    flags = ", ".join(str(flag).lower() for flag in (argument.is_optional, argument.is_image))
    return f'{{"{argument.public_name}", BL_SET_{argument.dtypes}, {argument.kind.role}, {flags}}}'


def render_constants(operator: Operator, phase_one_name: str, project: Project) -> str:
    name, rules = operator.name, render_trait_rules(operator, project)
    parameters = [_describe_parameter(each) for each in operator.parameters]
    return (
        _array("bl_parameter", f"{name}_parameters", parameters)
        + _array("bl_trait_rule", f"{name}_rules", rules)
        + f"""static const bl_operator {name}_operator = {{
    "{name}", "{phase_one_name}", {name}_parameters, {len(parameters)},
    {f"{name}_rules" if rules else "NULL"}, {len(rules)}, {render_absence(operator, project)}}};
"""
    )


def _translate(argument: Argument, operator: Operator) -> list[str]:
    name, kind = argument.name, argument.kind
    lines = []
    if kind.translator:
        parameter = f"{operator.name}_parameters[{operator.parameters.index(argument)}]"
        call = f"bl_call_{kind.translator}(&call, &{parameter}, {name}_given"
        if kind.translator == "dtype":
            lines.append(f"const bl_dtype {name} = {call});")
        else:
            lines.append(f"{kind.translated_type} {name}_storage;")
            lines.append(f"const {kind.translated_type} *{name} = {call}, &{name}_storage);")
    if argument.is_ignored or argument.must_be_null:
        lines.append(f"(void){name};")
    return lines


def _build(row: Row) -> str:
    plan, output = row.plan, first_output(row)
    if not plan.is_expression:
        return f"bl_op_{plan.callee}(plan, {', '.join(plan.inputs)})"
    start = f"(plan, BL_EXPR_{plan.callee}, {output.name}"
    if output.kind.is_list:
        columns = ", ".join(f"BL_COLUMN({each})" for each in plan.inputs)
        return f"bl_op_foreach{start}, BL_COLUMNS_OF({columns}))"
    return f"bl_op_map{start}, BL_INPUTS({', '.join(plan.inputs)}))"


def phase_one_body(operator: Operator, project: Project) -> list[str]:
    row = operator.row
    lines = [
        f"bl_traits traits[{len(operator.parameters)}] = {{0}};",
        "bl_call call;",
        f"bl_call_begin(&call, &{operator.name}_operator, traits);",
        *(line for argument in operator.arguments for line in _translate(argument, operator)),
    ]
    if operator.is_in_place:
        lines.append(f"const bl_tensor *{dropped_output(row).name} = {row.arguments[0].name};")
    return [
        *lines,
        "bl_call_check_rules(&call);",
        "if (call.status == BL_OK) {",
        "  bl_plan *plan = &call.executor->plan;",
        f"  call.status = {_build(row)};",
        "}",
        *render_limits(operator, project),
        "return bl_call_end(&call, workspaceSize, executor);",
    ]


def _define_largest_workspace(operator: Operator) -> str:
    if not operator.row.has_largest_workspace:
        return ""
    parameters = [each.kind.c_type + each.name for each in operator.arguments]
    names = ", ".join(each.name for each in operator.arguments)
    return f"""
{phase_one(operator, parameters, LARGEST_WORKSPACE)} {{
  const aclnnStatus status = {operator.name}GetWorkspaceSize({names}, workspaceSize, executor);
  if (status == 0) *workspaceSize = bl_executor_largest_workspace();
  return status;
}}
"""


def _define(operator: Operator, project: Project) -> str:
    parameters = [
        each.kind.c_type + each.name + "_given" * bool(each.kind.translator)
        for each in operator.arguments
    ]
    body = "\n  ".join(phase_one_body(operator, project))
    return f"""
#include "aclnnop/{operator.row.header_stem}.h"

{render_constants(operator, f"{operator.name}GetWorkspaceSize", project)}
{phase_one(operator, parameters)} {{
  {body}
}}

{phase_two(operator)} {{
  return bl_executor_launch({operator.name}_operator.name, workspace, workspaceSize, executor,
                            stream);
}}
{_define_largest_workspace(operator)}"""


def render_entry_points(table: Table, project: Project) -> str:
    own_header = f"ops/{table.family}/{table.path.stem}.h"
    includes = {
        "api/aclnn/call.h",
        "api/aclnn/limit.h",
        "ops/elementwise/elementwise.h",
        own_header,
    }
    top = "".join(f'#include "{each}"\n' for each in sorted(includes))
    return f"{BANNER}\n{top}" + "".join(_define(each, project) for each in operators_in([table]))
