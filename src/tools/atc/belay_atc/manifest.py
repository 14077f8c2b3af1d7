"""Describes a model's inputs, outputs and gears for src/model/manifest.c."""

from __future__ import annotations

import contextlib
import math
from typing import Any

import onnx
from onnx import TensorProto

from .errors import ConversionError
from .graph import FREE, Shape
from .inference import infer_largest_outputs, infer_outputs
from .inputs import Input
from .outputs import Output
from .shapes import MOST_DIMS, Inputs

_MOST_TENSORS = 4096
_FORMATS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NCDHW": 30}
_GEAR_INPUT = "ascend_mbatch_shape_data"
_TYPES: dict[int, tuple[str, int]] = {
    TensorProto.BOOL: ("bool", 1),
    TensorProto.INT8: ("int8", 1),
    TensorProto.UINT8: ("uint8", 1),
    TensorProto.INT16: ("int16", 2),
    TensorProto.UINT16: ("uint16", 2),
    TensorProto.FLOAT16: ("float16", 2),
    TensorProto.BFLOAT16: ("bfloat16", 2),
    TensorProto.INT32: ("int32", 4),
    TensorProto.UINT32: ("uint32", 4),
    TensorProto.FLOAT: ("float32", 4),
    TensorProto.INT64: ("int64", 8),
    TensorProto.UINT64: ("uint64", 8),
    TensorProto.DOUBLE: ("float64", 8),
}

Entry = dict[str, Any]


def check_type(name: str, element_type: int) -> None:
    if element_type not in _TYPES:
        raise ConversionError(f"{name!r} is no tensor of real numbers, integers or bool")


def _is_known(shape: Shape) -> bool:
    return min(shape, default=0) >= 0


def _entry(name: str, element_type: int, shown: Shape, largest: list[Shape]) -> Entry:
    """`largest` has the most that it holds in each gear."""
    check_type(name, element_type)
    type_name, unit = _TYPES[element_type]
    size = max(map(math.prod, largest)) * unit if all(map(_is_known, largest)) else 0
    if len(shown) > MOST_DIMS or size >= 2**63:
        raise ConversionError(f"{name!r} is too large, with the shape {shown}")
    return {"name": name, "type": type_name, "format": _FORMATS["ND"], "shape": shown, "size": size}


def _input_entry(given: Input, inputs: Inputs, input_format: str) -> Entry:
    name = given.name
    shapes = [given.fed_shape(gear.shapes[name]) for gear in inputs.gears]
    is_free = FREE in shapes[0]
    shown = given.shown_shape(inputs.shapes[name])
    entry = _entry(name, given.element_type, shown, [inputs.highest[name]] if is_free else shapes)
    entry["value"] = given.value
    if len(shown) == len(input_format) or given.aipp:
        entry["format"] = _FORMATS["NHWC" if given.aipp else input_format]
    if is_free:
        entry |= {"lowest": inputs.lowest[name], "highest": inputs.highest[name]}
    return entry


def describe(
    model: onnx.ModelProto,
    inputs: Inputs,
    givens: list[Input],
    outputs: list[Output],
    input_format: str,
) -> Entry:
    if len(givens) + len(outputs) >= _MOST_TENSORS:
        raise ConversionError(f"the model must have fewer than {_MOST_TENSORS} inputs and outputs")
    input_entries = [_input_entry(given, inputs, input_format) for given in givens]
    selector = [] if inputs.gear_kind == "none" else [[len(inputs.gears[0].key)]]
    input_entries += [_entry(_GEAR_INPUT, TensorProto.INT64, each, [each]) for each in selector]

    gears, results, bounds, counts = [], [], [], []
    for gear in inputs.gears:
        fed = {given.value: given.fed_shape(gear.shapes[given.name]) for given in givens}
        largest = tensors = infer_outputs(model, fed)
        gears.append(
            {"key": gear.key, "shapes": [*fed.values(), *selector, *(t.shape for t in tensors)]}
        )
        counts.append(sum(map(math.prod, fed.values())))
        if inputs.have_free_axes:
            fed = {given.value: inputs.highest[given.name] for given in givens}
        if all(map(_is_known, fed.values())) and not all(_is_known(t.shape) for t in tensors):
            # The highest of several ranges need not fit together.
            with contextlib.suppress(ConversionError):
                largest = infer_largest_outputs(model, fed)
        results.append(tensors)
        bounds.append([tensor.shape for tensor in largest])

    largest_gear = counts.index(max(counts))
    output_entries = [
        _entry(output.name, tensor.element_type, tensor.shape, list(largest))
        | {"value": output.value}
        for output, tensor, largest in zip(outputs, results[largest_gear], zip(*bounds))
    ]
    return {
        "inputs": input_entries,
        "outputs": output_entries,
        "gear_kind": inputs.gear_kind,
        "gears": gears,
        "largest_gear": largest_gear,
    }
