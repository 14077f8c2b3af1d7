"""A model's outputs, from --out_nodes and --output_type."""

from __future__ import annotations

from dataclasses import dataclass

import onnx
from onnx import TensorProto

from .errors import ConversionError, listed
from .graph import FREE, Builder, all_nodes, replace, shape_of
from .inference import COUNTING_OPERATORS, Values
from .shapes import Shapes, items_of

_TYPES = {
    "FP32": (TensorProto.FLOAT, None),
    "FP16": (TensorProto.FLOAT16, None),
    "UINT8": (TensorProto.UINT8, (0, 255)),
    "INT8": (TensorProto.INT8, (-128, 127)),
}


@dataclass(frozen=True)
class Output:
    name: str  # as a program sees it
    port: str  # NODE:INDEX
    value: str


def _chosen(graph: onnx.GraphProto, out_nodes: str | None) -> list[Output]:
    ports = {
        value: f"{node.name}:{index}"
        for node in graph.node
        for index, value in enumerate(node.output)
        if value
    }
    values = {port: value for value, port in ports.items()}
    chosen = []
    for item in items_of(out_nodes):
        if item in values:
            chosen.append(Output(item, item, values[item]))
        elif item in ports:
            chosen.append(Output(f"{ports[item]}:{item}", ports[item], item))
        else:
            raise ConversionError(
                f"--out_nodes has {item!r}, which is neither NODE:INDEX nor a node's output; "
                f"the last are {listed(reversed(values))}"
            )
    own = [(ports.get(each.name, f"{each.name}:0"), each.name) for each in graph.output]
    return chosen or [Output(f"{port}:{value}", port, value) for port, value in own]


def _types(outputs: list[Output], output_type: str | None) -> dict[str, str]:
    """By port."""
    types = {}
    ports = [output.port for output in outputs]
    for item in items_of(output_type):
        port, _, name = item.rpartition(":")
        if name not in _TYPES:
            raise ConversionError(f"--output_type has {name!r}; it must be one of {listed(_TYPES)}")
        if port and port not in ports:
            raise ConversionError(
                f"--output_type names {port!r}, but the outputs are {listed(ports)}"
            )
        types.update(dict.fromkeys([port] if port else ports, name))
    return types


def declared_outputs(graph: onnx.GraphProto, shapes: Shapes) -> Values:
    """No rule tells a shape after a loop or a branch, so the file's own stands in. It holds only
    for the inputs of the export, and only if the data decide no length."""
    operators = {node.op_type for node in all_nodes(graph)}
    if (
        operators.isdisjoint(("Loop", "Scan", "If"))
        or not operators.isdisjoint(COUNTING_OPERATORS)
        or any(shape_of(each) != shapes[each.name] for each in graph.input)
    ):
        return {}
    return {
        each.name: onnx.ValueInfoProto(name=each.name, type=each.type)
        for each in graph.output
        if (shape := shape_of(each)) and FREE not in shape
    }


def set_outputs(
    model: onnx.ModelProto, out_nodes: str | None, output_type: str | None, declared: Values
) -> list[Output]:
    """Gives the graph its outputs, each of which is a value of its own that a node makes."""
    graph = model.graph
    outputs = _chosen(graph, out_nodes)
    types = _types(outputs, output_type)
    unclaimed = {value for node in graph.node for value in node.output}
    builder = Builder(model, "output")
    final = []
    for output in outputs:
        value = output.value
        if output.port in types:
            element_type, limits = _TYPES[types[output.port]]
            if limits:
                value = builder.clip(builder.add("Cast", value, to=TensorProto.FLOAT), *limits)
            value = builder.add("Cast", value, to=element_type)
        elif value in unclaimed:
            unclaimed.remove(value)
        else:
            value = builder.add("Identity", value)
        final.append(Output(output.name, output.port, value))
    values = [output.value for output in final]
    replace(graph.output, [declared.get(name, onnx.ValueInfoProto(name=name)) for name in values])
    graph.value_info.extend(each for name, each in declared.items() if name not in values)
    builder.insert_into(graph)
    return final
