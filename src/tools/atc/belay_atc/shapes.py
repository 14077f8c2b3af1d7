"""The shapes of a model's inputs, from --input_shape and the three flags of gears."""

from __future__ import annotations

import argparse
import re
from dataclasses import dataclass

import onnx

from .errors import ConversionError, listed
from .graph import FREE, Shape, shape_of

MOST_GEARS = 100
MOST_DIMS = 128
_NUMBER = r"\d{1,18}"

Shapes = dict[str, Shape]


@dataclass(frozen=True)
class Gear:
    key: Shape  # the numbers by which a program chooses it
    shapes: Shapes


@dataclass(frozen=True)
class Inputs:
    shapes: Shapes  # FREE where gears or the program decide
    lowest: Shapes
    highest: Shapes  # FREE is no bound
    gear_kind: str
    gears: list[Gear]  # one, if the kind is "none"

    @property
    def have_free_axes(self) -> bool:
        return self.gear_kind == "none" and any(FREE in each for each in self.shapes.values())


def items_of(text: str | None, separator: str = ";") -> list[str]:
    return [item.strip() for item in (text or "").split(separator) if item.strip()]


def _bounds(name: str, text: str) -> tuple[int, int]:
    if text == "-1":
        return 0, FREE
    if match := re.fullmatch(rf"({_NUMBER})(?:\s*~\s*({_NUMBER}|-1))?", text):
        lowest, highest = int(match[1]), int(match[2] or match[1])
        if lowest <= highest or highest == FREE:
            return lowest, highest
    raise ConversionError(
        f"--input_shape gives {name!r} an axis of {text!r}; write a length, -1 or a range as 1~16"
    )


def _given_bounds(
    text: str | None, declared: dict[str, Shape | None]
) -> dict[str, list[tuple[int, int]]]:
    given = {}
    for item in items_of(text):
        name, colon, dims = (part.strip() for part in item.rpartition(":"))
        if not colon:
            raise ConversionError(f'--input_shape has {item!r}; write it as "x:1,3,8,8;y:4"')
        if name not in declared:
            raise ConversionError(
                f"--input_shape names {name!r}, but the model's inputs are {listed(declared)}"
            )
        if name in given:
            raise ConversionError(f"--input_shape names {name!r} twice")
        given[name] = [_bounds(name, axis.strip()) for axis in dims.split(",")] if dims else []
    for name, shape in declared.items():
        if name not in given and (shape is None or FREE in shape):
            example = ",".join(str(abs(length)) for length in shape or [1])
            raise ConversionError(
                f"the model leaves the shape of {name!r} open; give it, as in "
                f'--input_shape="{name}:{example}"'
            )
    return given


def _numbers(flag: str, text: str) -> Shape:
    words = [word.strip() for word in text.split(",")]
    if not all(re.fullmatch(_NUMBER, word) and int(word) > 0 for word in words):
        raise ConversionError(f"{flag} has {text!r}; a gear must be positive numbers")
    return [int(word) for word in words]


def _gear(kind: str, flag: str, numbers: Shape, shapes: Shapes, named: list[str]) -> Gear:
    """`named` is in the order of --input_shape, which the numbers of --dynamic_dims follow."""
    counts = {name: shapes[name].count(FREE) for name in named}
    wanted = {"batch": 1, "image": 2, "dims": sum(counts.values())}[kind]
    if not any(counts.values()):
        raise ConversionError(f"{flag} needs an axis of -1 in --input_shape")
    if len(numbers) != wanted:
        raise ConversionError(f"{flag} has the gear {numbers}; each must have {wanted} numbers")
    filled, rest = dict(shapes), iter(numbers)
    for name in filter(counts.get, named):
        if kind == "batch" and (counts[name] != 1 or shapes[name][0] != FREE):
            raise ConversionError(f"with {flag}, only the first axis of {name!r} may be -1")
        is_image = shapes[name][0] != FREE and (FREE, FREE) in zip(shapes[name], shapes[name][1:])
        if kind == "image" and (counts[name] != 2 or not is_image):
            raise ConversionError(f"with {flag}, the height and the width of {name!r} must be -1")
        lengths = rest if kind == "dims" else iter(numbers)
        filled[name] = [next(lengths) if length == FREE else length for length in shapes[name]]
    key = [length for name in named for length in filled[name]] if kind == "dims" else numbers
    if len(key) > MOST_DIMS:
        raise ConversionError(f"with {flag}, the inputs may have {MOST_DIMS} axes in all")
    return Gear(key, filled)


def read_inputs(graph: onnx.GraphProto, options: argparse.Namespace) -> Inputs:
    declared = {each.name: shape_of(each) for each in graph.input}
    given = _given_bounds(options.input_shape, declared)
    bounds = {
        name: given.get(name, [(length, length) for length in shape or []])
        for name, shape in declared.items()
    }
    shapes = {
        name: [low if low == high else FREE for low, high in each] for name, each in bounds.items()
    }
    lowest = {name: [low for low, _ in each] for name, each in bounds.items()}
    highest = {name: [high for _, high in each] for name, each in bounds.items()}

    for kind, flag, texts in (
        ("batch", "--dynamic_batch_size", items_of(options.dynamic_batch_size, ",")),
        ("image", "--dynamic_image_size", items_of(options.dynamic_image_size)),
        ("dims", "--dynamic_dims", items_of(options.dynamic_dims)),
    ):
        if not texts:
            continue
        if len(texts) > MOST_GEARS:
            raise ConversionError(f"{flag} has {len(texts)} gears; the most is {MOST_GEARS}")
        if highest != shapes:
            raise ConversionError(f"with {flag}, write -1 in --input_shape in place of a range")
        gears = [_gear(kind, flag, _numbers(flag, text), shapes, list(given)) for text in texts]
        if len({tuple(gear.key) for gear in gears}) < len(gears):
            raise ConversionError(f"{flag} has one gear twice")
        return Inputs(shapes, lowest, highest, kind, gears)
    return Inputs(shapes, lowest, highest, "none", [Gear([], shapes)])
