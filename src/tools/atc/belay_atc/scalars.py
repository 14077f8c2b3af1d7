"""Finds an AI CPU operator that gets a scalar, which a chip converts and then fails to run."""

from __future__ import annotations

import onnx

from .graph import Builder, constants_of, shape_of
from .inference import infer_values

# Their first input must have an axis. A chip calls the second GatherV2.
_AI_CPU_OPERATORS = ("Unique", "Gather")


def mend_scalar_inputs(model: onnx.ModelProto) -> dict[str, str] | None:
    """Returns the manifest's entry for the first. Such a model never runs, but ONNX Runtime must
    load it, so each of those scalars becomes a vector."""
    graph = model.graph
    constants = constants_of(graph)
    suspects = [
        node
        for node in graph.node
        if node.op_type in _AI_CPU_OPERATORS and node.input and not constants.issuperset(node.input)
    ]
    values = infer_values(model) if suspects else {}
    builder = Builder(model, "scalar")
    first = None
    for node in suspects:
        name = node.input[0]
        if name in values and shape_of(values[name]) == []:
            label = f"the input '{name}' of node '{node.name}' ({node.op_type})"
            first = first or {"node": node.name, "label": label}
            node.input[0] = builder.reshape(name, [1])
    if first:
        builder.insert_into(graph)
    return first
