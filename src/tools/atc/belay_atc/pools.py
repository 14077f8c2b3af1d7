"""Corrects the shapes that ONNX's rules give to pools with `ceil_mode`.

Before opset 22 those rules count a last window that starts past the input. ONNX Runtime leaves it
out, as PyTorch does, so the model's description would not match its outputs.
"""

from __future__ import annotations

import onnx
from onnx import helper

from .graph import Builder

_POOLS = ("MaxPool", "AveragePool", "LpPool")


def trim_pools(model: onnx.ModelProto) -> None:
    """Follows such a pool with a Slice that keeps all that it really makes."""
    builder = Builder(model, "pool")
    for node in model.graph.node:
        if node.op_type not in _POOLS or not node.input:
            continue
        given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if not given.get("ceil_mode") or given.get("auto_pad", b"").startswith(b"SAME"):
            continue
        kernel = given.get("kernel_shape", [])
        rank = len(kernel)
        strides, pads = given.get("strides", [1] * rank), given.get("pads", [0] * 2 * rank)
        if all(pad + step <= size for pad, step, size in zip(pads[rank:], strides, kernel)):
            continue
        axes = list(range(2, 2 + rank))
        lengths = builder.take(builder.add("Shape", node.input[0]), 0, axes)
        rounding = builder.integers([pad + step - 1 for pad, step in zip(pads, strides)])
        ends = builder.add("Div", builder.add("Add", lengths, rounding), builder.integers(strides))
        bounds = builder.integers([0] * rank), ends, builder.integers(axes)
        for index, name in enumerate(node.output):
            if name:
                node.output[index] = f"belay/untrimmed/{name}"
                builder.add("Slice", node.output[index], *bounds, output=name)
    if builder.nodes:
        builder.insert_into(model.graph)
