"""The nodes that measure each value's range for --check-finite. src/model/overflow.c reads them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper

from .errors import ConversionError
from .graph import ADDED, Builder, constants_of
from .inference import infer_values

_HIGHEST_MASK = -1e9
_FLOATS = (TensorProto.FLOAT, TensorProto.FLOAT16)
_PRODUCTS = {"Conv", "ConvTranspose", "Gemm", "MatMul", "Einsum"}
_BOUNDED_BELOW = {"Softmax", "Exp", "Sigmoid", "Tanh", "Relu"}


@dataclass(frozen=True)
class Precision:
    half_nodes: str  # "all", "products" or "none"
    exempt: set[str]

    def is_half(self, node: onnx.NodeProto) -> bool:
        is_chosen = self.half_nodes == "products" and node.op_type in _PRODUCTS
        return (is_chosen or self.half_nodes == "all") and node.name not in self.exempt


def _literal(name: str, tensor: TensorProto) -> tuple[str, Any]:
    try:
        return name, numpy_helper.to_array(tensor)
    except ValueError:
        raise ConversionError(
            f"the model is damaged: the data of {name!r} do not fit its shape, {list(tensor.dims)}"
        ) from None


def _literals(graph: onnx.GraphProto) -> Iterator[tuple[str, Any]]:
    for weight in graph.initializer:
        if weight.data_type in (*_FLOATS, TensorProto.DOUBLE):
            yield _literal(weight.name, weight)
    for node in graph.node:
        for each in (
            node.attribute if node.op_type in ("Constant", "ConstantOfShape", "Pad") else ()
        ):
            if each.t.data_type in (*_FLOATS, TensorProto.DOUBLE):
                yield _literal(node.output[0], each.t)
            elif each.type in (each.FLOAT, each.FLOATS):
                yield node.output[0], np.array([each.f, *each.floats])


def _follow(graph: onnx.GraphProto, seeds: set[str], floats: set[str], ends: set[str]) -> set[str]:
    """The values that those in `seeds` may show in, other than as a bound."""
    reached = set(seeds)
    for node in graph.node:
        sources = node.input[:1] if node.op_type == "Clip" else node.input
        if node.op_type not in ends and not reached.isdisjoint(sources):
            reached.update(floats.intersection(node.output))
    return reached


def make_probes(model: onnx.ModelProto, precision: Precision) -> tuple[list[dict[str, Any]], bytes]:
    """Returns the manifest's entries, and a model that adds the probes if it follows this one."""
    graph = model.graph
    types = {name: each.type.tensor_type.elem_type for name, each in infer_values(model).items()}
    floats = {name for name, element_type in types.items() if element_type in _FLOATS}
    masks, sentinels = set(), set()
    for name, array in _literals(graph):
        if array.size and float(array.min()) <= _HIGHEST_MASK:
            masks.add(name)
        if array.size and not float(array.max()) < np.inf:
            sentinels.add(name)
    masks = _follow(graph, masks, floats, _PRODUCTS | _BOUNDED_BELOW)
    # The model itself puts +inf or NaN in these.
    unwatched = _follow(graph, sentinels, floats, _PRODUCTS) | constants_of(graph)

    watched: dict[str, dict[str, Any]] = {
        each.name: {
            "label": f"input '{each.name}'",
            "input": True,
            "half": precision.half_nodes == "all",
        }
        for each in graph.input
    }
    for node in graph.node:
        # A row that is all masked becomes NaN, which exporters replace at once.
        if node.op_type == "Softmax" and node.input[0] in masks:
            continue
        # Of the nodes that atc adds, only an output's cast to float16 can overflow.
        is_added = node.name.startswith(ADDED)
        label = f"node '{node.name}' ({node.op_type})"
        if is_added and node.op_type == "Cast":
            label = f"the cast of '{node.input[0]}' for --output_type"
        elif is_added:
            continue
        for name in node.output:
            watched[name] = {
                "label": label,
                "half": precision.is_half(node) and not is_added,
                "masked": name in masks,
            }

    builder = Builder(model, "probe")
    one = builder.integers([1])
    entries, measures = [], []
    for name, entry in watched.items():
        if name not in floats or name in unwatched:
            continue
        entries.append({key: value for key, value in entry.items() if value})
        is_wide = types[name] == TensorProto.FLOAT
        wide = name if is_wide else builder.add("Cast", name, to=TensorProto.FLOAT)
        for reduction in ("ReduceMin", "ReduceMax", "ReduceL1"):
            measures.append(builder.add("Reshape", builder.add(reduction, wide, keepdims=0), one))
    if not entries:
        return [], b""
    output = onnx.ValueInfoProto(
        name=builder.add("Concat", *measures, output="belay/probes", axis=0)
    )
    addition = onnx.ModelProto(graph=onnx.GraphProto(node=builder.nodes, output=[output]))
    return entries, addition.SerializeToString()
