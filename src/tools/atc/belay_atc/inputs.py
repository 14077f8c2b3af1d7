"""What a program gives for each input, after --input_fp16_nodes and --insert_op_conf."""

from __future__ import annotations

import argparse
from dataclasses import dataclass

import onnx
from onnx import TensorProto

from .aipp import Aipp, input_of
from .aipp_file import read_blocks
from .errors import ConversionError, listed
from .graph import Builder, Shape, value_info
from .shapes import Inputs, items_of


@dataclass(frozen=True)
class Input:
    name: str
    value: str
    element_type: int
    aipp: Aipp | None = None

    def shown_shape(self, shape: Shape) -> Shape:
        return self.aipp.shown_shape(shape) if self.aipp else shape

    def fed_shape(self, shape: Shape) -> Shape:
        return self.aipp.fed_shape(shape) if self.aipp else shape


def _read_aipp(options: argparse.Namespace, inputs: Inputs) -> dict[str, Aipp]:
    found = {}
    for block in read_blocks(options.insert_op_conf) if options.insert_op_conf else ():
        name = input_of(block, list(inputs.shapes))
        if name in found:
            raise ConversionError(f"--insert_op_conf has two blocks for {name!r}")
        if inputs.have_free_axes or options.input_format == "NHWC":
            raise ConversionError("--insert_op_conf needs NCHW inputs, with fixed shapes or gears")
        found[name] = Aipp(block, inputs.shapes[name])
    return found


def adapt_inputs(
    model: onnx.ModelProto, options: argparse.Namespace, inputs: Inputs
) -> list[Input]:
    """An adapted input gets another name in the graph, and new nodes make the value of its old."""
    images = _read_aipp(options, inputs)
    halves = items_of(options.input_fp16_nodes)
    for name in halves:
        if name not in inputs.shapes or name in images:
            others = listed(each for each in inputs.shapes if each not in images)
            raise ConversionError(
                f"--input_fp16_nodes names {name!r}; it may name {others or 'none'}"
            )
    builder = Builder(model, "input")
    adapted = []
    for each in model.graph.input:
        name, own_type = each.name, each.type.tensor_type.elem_type
        if name not in images and name not in halves:
            adapted.append(Input(name, name, own_type))
            continue
        aipp = images.get(name)
        given = Input(
            name, f"belay/given/{name}", TensorProto.UINT8 if aipp else TensorProto.FLOAT16, aipp
        )
        result = aipp.add_nodes(builder, given.value) if aipp else given.value
        builder.add("Cast", result, output=name, to=own_type)
        each.CopyFrom(
            value_info(given.value, given.element_type, given.fed_shape(inputs.shapes[name]))
        )
        adapted.append(given)
    builder.insert_into(model.graph)
    return adapted
