"""Reads an ONNX model, cuts it down to what its outputs need, and adds nodes to it."""

from __future__ import annotations

import heapq
import os
from collections.abc import Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from onnx import external_data_helper, helper, numpy_helper

from .errors import ConversionError

LARGEST_GRAPH = 2**31 - 1  # protobuf's limit
TOO_LARGE = "the model and its weights have more than 2 GiB, which is Belay's limit"
FREE = -1
ADDED = "belay/"  # starts the names of the nodes that atc adds

Shape = list[int]


def load(path: Path) -> onnx.ModelProto:
    if path.is_file() and path.stat().st_size > LARGEST_GRAPH:
        raise ConversionError(TOO_LARGE)
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        if not model.graph.output:
            raise DecodeError("it has no graph with outputs")
        _check_external_size(model)
        _load_linked_weights(model, path)
        onnx.load_external_data_for_model(model, str(path.parent))
    except DecodeError as error:
        raise ConversionError(
            f"{str(path)!r} is no ONNX model, or only a part of one or a Git LFS pointer: {error}"
        ) from None
    except (onnx.checker.ValidationError, ValueError) as error:
        raise ConversionError(f"cannot read the weights of {str(path)!r}: {error}") from None

    graph = model.graph
    # Old exporters list the weights among the inputs.
    weights = {each.name for each in graph.initializer}
    replace(graph.input, [each for each in graph.input if each.name not in weights])
    model.ir_version = max(model.ir_version, 4)
    # These shapes are those of the export, which flags may override.
    del graph.value_info[:]
    taken = {node.name for node in all_nodes(graph)}
    for index, node in enumerate(all_nodes(graph)):
        if not node.name:
            node.name = f"{node.op_type}_{index}"
            while node.name in taken:
                node.name += "_"
    return model


def _check_external_size(model: onnx.ModelProto) -> None:
    lengths = (
        int(entry.value)
        for weight in model.graph.initializer
        for entry in weight.external_data
        if entry.key == "length"
    )
    if sum(lengths) > LARGEST_GRAPH:
        raise ConversionError(TOO_LARGE)


def _load_linked_weights(model: onnx.ModelProto, path: Path) -> None:
    """Hugging Face's cache links a model and its weights into one folder. The onnx package follows
    no link, since one could lead to any file."""
    folder = path.resolve().parent
    for weight in filter(external_data_helper.uses_external_data, model.graph.initializer):
        for entry in [each for each in weight.external_data if each.key == "location"]:
            link = path.parent / entry.value
            target = Path(os.path.realpath(link))
            if link.is_symlink() and target.parent == folder:
                entry.value = target.name
                external_data_helper.load_external_data_for_tensor(weight, str(folder))
                weight.ClearField("data_location")
                weight.ClearField("external_data")


def serialised(model: onnx.ModelProto) -> bytes:
    if sum(len(weight.raw_data) for weight in model.graph.initializer) > LARGEST_GRAPH:
        raise ConversionError(TOO_LARGE)
    return bytes(model.SerializeToString())


def copy_of(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    return copy


def replace(field: Any, items: Iterable[Any]) -> None:
    """Gives a repeated field other members, which may be among its own."""
    kept = list(items)
    del field[:]
    field.extend(kept)


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    """Those in loops and branches too."""
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


def reads(node: onnx.NodeProto) -> set[str]:
    """A loop or a branch may also read any value by its name."""
    names = set(node.input)
    for attribute in node.attribute:
        names.update(each.name for each in attribute.g.output)
        names.update(*map(reads, attribute.g.node))
    return names - {""}


def sort_and_prune(graph: onnx.GraphProto) -> None:
    """Keeps the nodes that the outputs need, each after its inputs and otherwise as they were."""
    nodes = list(graph.node)
    maker = {name: index for index, node in enumerate(nodes) for name in node.output}
    used = {each.name for each in graph.output}
    needs: dict[int, set[int]] = {}
    pending = [maker[name] for name in used if name in maker]
    while pending:
        if (index := pending.pop()) not in needs:
            used |= (names := reads(nodes[index]))
            needs[index] = {maker[name] for name in names if name in maker}
            pending += needs[index]
    sorter = TopologicalSorter(needs)
    try:
        sorter.prepare()
    except CycleError as error:
        raise ConversionError(f"node {nodes[error.args[1][0]].name!r} depends on itself") from None
    order: list[int] = []
    ready: list[int] = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heapq.heappush(ready, index)
        order.append(heapq.heappop(ready))
        sorter.done(order[-1])
    if order != list(range(len(nodes))):
        replace(graph.node, [nodes[index] for index in order])
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]


def constants_of(graph: onnx.GraphProto) -> set[str]:
    """The values that depend on no input's elements, which a converter computes by itself."""
    known = {each.name for each in graph.initializer}
    for node in graph.node:
        if node.op_type in ("Shape", "Size") or reads(node) <= known:
            known.update(node.output)
    return known


def shape_of(value: onnx.ValueInfoProto) -> Shape | None:
    """None if even the rank is unknown."""
    tensor = value.type.tensor_type
    if not tensor.HasField("shape"):
        return None
    return [max(d.dim_value, FREE) if d.HasField("dim_value") else FREE for d in tensor.shape.dim]


def value_info(name: str, element_type: int, shape: Sequence[int]) -> onnx.ValueInfoProto:
    dims = [None if length == FREE else length for length in shape]
    return helper.make_tensor_value_info(name, element_type, dims)


class Builder:
    """Makes nodes for a model, whatever its version of the operators."""

    def __init__(self, model: onnx.ModelProto, purpose: str) -> None:
        versions = (each.version for each in model.opset_import if each.domain in ("", "ai.onnx"))
        self.opset = max(versions, default=0)
        self.prefix = f"{ADDED}{purpose}/"
        self.nodes: list[onnx.NodeProto] = []

    def add(self, op_type: str, /, *inputs: str, output: str = "", **attributes: Any) -> str:
        name = f"{self.prefix}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [output or name], name, **attributes))
        return output or name

    def floats(self, values: Any) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(values, np.float32)))

    def integers(self, values: Any) -> str:
        return self.add("Constant", value=numpy_helper.from_array(np.array(values, np.int64)))

    def take(self, value: str, axis: int, indices: Any) -> str:
        return self.add("Gather", value, self.integers(indices), axis=axis)

    def reshape(self, value: str, shape: Shape) -> str:
        return self.add("Reshape", value, self.integers(shape))

    def clip(self, value: str, least: float, most: float) -> str:
        if self.opset < 11:
            return self.add("Clip", value, min=float(least), max=float(most))
        return self.add("Clip", value, self.floats(least), self.floats(most))

    def pad(self, value: str, pads: Shape, filler: float) -> str:
        if self.opset < 11:
            return self.add("Pad", value, pads=pads, value=filler)
        return self.add("Pad", value, self.integers(pads), self.floats(filler))

    def insert_into(self, graph: onnx.GraphProto) -> None:
        graph.node.extend(self.nodes)
        sort_and_prune(graph)
