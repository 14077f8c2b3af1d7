"""Works out the types and shapes of a model's values."""

from __future__ import annotations

import math
from dataclasses import dataclass

import onnx
import onnxruntime
from onnx import TensorProto

from .errors import ConversionError
from .graph import FREE, Builder, Shape, copy_of, replace, serialised, shape_of, value_info
from .shapes import Shapes

FREE_RANK = -2
# The data decide the length of their results, and the input at this index bounds it.
COUNTING_OPERATORS = {"Unique": 0, "NonZero": 0, "NonMaxSuppression": 1}

Values = dict[str, onnx.ValueInfoProto]


@dataclass(frozen=True)
class Tensor:
    element_type: int  # UNDEFINED for what is no tensor
    shape: Shape


def set_input_shapes(graph: onnx.GraphProto, shapes: Shapes) -> None:
    for each in graph.input:
        each.CopyFrom(value_info(each.name, each.type.tensor_type.elem_type, shapes[each.name]))


def infer_values(model: onnx.ModelProto) -> Values:
    """What ONNX's own rules tell. They pass over a node that is wrong."""
    try:
        graph = onnx.shape_inference.infer_shapes(serialised(model), data_prop=True).graph
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise ConversionError(f"the model is not valid: {error}") from None
    typed = [*graph.output, *graph.value_info, *graph.input]
    weights = [value_info(each.name, each.data_type, each.dims) for each in graph.initializer]
    # The copies let the second set of weights go.
    return {
        each.name: onnx.ValueInfoProto(name=each.name, type=each.type)
        for each in (*typed, *weights)
        if each.HasField("type")
    }


def _open(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    options.add_session_config_entry("session.disable_prepacking", "1")
    onnx_bytes = serialised(model)
    try:
        return onnxruntime.InferenceSession(
            onnx_bytes, options, ["CPUExecutionProvider"], enable_fallback=False
        )
    except Exception as error:  # its errors have no other base
        shapes = {each.name: shape_of(each) for each in model.graph.input}
        raise ConversionError(
            f"ONNX Runtime cannot run the model with the inputs {shapes}: {error}"
        ) from None


def _tensor(kind: str, dims: list[int | str | None], rank: list[int | str | None]) -> Tensor:
    name = kind.removeprefix("tensor(").removesuffix(")").upper()
    element_type = dict(TensorProto.DataType.items()).get(name, TensorProto.UNDEFINED)
    if not dims and rank != [0]:
        return Tensor(element_type, [FREE_RANK])
    return Tensor(element_type, [each if isinstance(each, int) else FREE for each in dims])


def infer_outputs(model: onnx.ModelProto, shapes: Shapes) -> list[Tensor]:
    """ONNX Runtime knows more than ONNX's rules, since it computes what follows from shapes."""
    model = copy_of(model)
    graph = model.graph
    set_input_shapes(graph, shapes)
    count = len(graph.output)
    # It shows a scalar and an unknown rank alike, but the shapes of their shapes differ.
    builder = Builder(model, "rank")
    ranks = [builder.add("Shape", each.name) for each in graph.output]
    graph.node.extend(builder.nodes)
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in ranks)
    found = _open(model).get_outputs()
    return [_tensor(each.type, each.shape, rank.shape) for each, rank in zip(found, found[count:])]


def _largest_results(node: onnx.NodeProto, shape: Shape) -> list[Shape]:
    count = math.prod(shape)
    if node.op_type == "NonZero":
        return [[max(len(shape), 1), count]]
    if node.op_type == "NonMaxSuppression":
        return [[count, 3]]
    axes = [each.i for each in node.attribute if each.name == "axis"]
    return [shape, *[[shape[axes[0]]]] * 3] if axes else [[count]] * 4


def infer_largest_outputs(model: onnx.ModelProto, shapes: Shapes) -> list[Tensor]:
    """The outputs if each of the counting operators finds as much as it can."""
    model, shapes = copy_of(model), dict(shapes)
    graph = model.graph
    set_input_shapes(graph, shapes)
    values = infer_values(model)
    kept = []
    for node in graph.node:
        index = COUNTING_OPERATORS.get(node.op_type)
        counted = None if index is None else values.get(node.input[index])
        shape = shape_of(counted) if counted else None
        if (
            shape is None
            or FREE in shape
            or not all(name in values for name in node.output if name)
        ):
            kept.append(node)
            continue
        for name, largest in zip(node.output, _largest_results(node, shape)):
            if name:
                graph.input.append(values[name])
                shapes[name] = largest
    replace(graph.node, kept)
    return infer_outputs(model, shapes)
