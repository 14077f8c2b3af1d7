"""Static AIPP as nodes in front of a model: an image's bytes become its normalised NCHW input.

The order is the hardware's: swap channels, crop, convert colours, normalise, pad.
"""

from __future__ import annotations

import numpy as np
from onnx import TensorProto

from .aipp_file import Block
from .errors import ConversionError, listed
from .graph import FREE, Builder, Shape

_FORMATS = ("YUV420SP_U8", "RGB888_U8", "YUV400_U8")


def _refuse(problem: str) -> ConversionError:
    return ConversionError(f"--insert_op_conf: {problem}")


def input_of(block: Block, names: list[str]) -> str:
    rank = block.get("related_input_rank", 0)
    name = block.get("related_input_name", names[rank] if rank < len(names) else None)
    if name not in names:
        raise _refuse(f"the related input is none of the model's, which are {listed(names)}")
    return str(name)


class Aipp:
    """For one input, whose shape is FREE where gears decide it."""

    def __init__(self, block: Block, shape: Shape) -> None:
        self.block = block
        self.format = block.get("input_format")
        if block.get("aipp_mode") != "static":
            raise _refuse(f"aipp_mode is {block.get('aipp_mode')!r}; only static is supported")
        if self.format not in _FORMATS:
            raise _refuse(f"input_format is {self.format!r}; Belay supports {listed(_FORMATS)}")
        self.is_grey = self.format == "YUV400_U8"
        allowed = (1,) if self.is_grey else (1, 3)
        if len(shape) != 4 or shape[1] not in allowed:
            channels = " or ".join(map(str, allowed))
            raise _refuse(
                f"the input has the shape {shape}; it must be NCHW, with a C of {channels}"
            )
        if self.is_grey and (block.get("csc_switch") or block.get("rbuv_swap_switch")):
            raise _refuse("YUV400_U8 has no colours to convert or swap")
        self.channels = shape[1]
        self.pads = {
            axis: [
                block.get(f"{side}_padding_size", 0) if block.get("padding") else 0
                for side in sides
            ]
            for axis, sides in (("h", ("top", "bottom")), ("w", ("left", "right")))
        }
        if FREE in shape[2:] and (block.get("crop") or block.get("padding")):
            raise _refuse("crop and padding cannot be used with gears of the image's size")
        self.kept = {axis: length - sum(self.pads[axis]) for axis, length in zip("hw", shape[2:])}
        self.source = {axis: self._source_length(axis, n) for axis, n in zip("hw", shape[2:])}

    def _source_length(self, axis: str, length: int) -> int:
        if length == FREE:
            return FREE
        kept = self.kept[axis]
        source = int(self.block.get(f"src_image_size_{axis}") or kept)
        key = f"crop_size_{axis}" if self.block.get("crop") else f"src_image_size_{axis}"
        if (self.block.get(key) or kept) != kept or kept < 1:
            raise _refuse(
                f"{key} is {self.block.get(key, 0)} and the padding {sum(self.pads[axis])}, "
                f"but the model's input has {length}"
            )
        if self._start(axis) + kept > source:
            raise _refuse(
                f"the crop ends at {self._start(axis) + kept}, past src_image_size_{axis}"
            )
        return source

    def _start(self, axis: str) -> int:
        return int(self.block.get(f"load_start_pos_{axis}", 0)) if self.block.get("crop") else 0

    def shown_shape(self, shape: Shape) -> Shape:
        """NHWC, for the model's own input of that shape."""
        sizes = [n if self.source[a] == FREE else self.source[a] for a, n in zip("hw", shape[2:])]
        return [shape[0], *sizes, 1 if self.is_grey else 3]

    def fed_shape(self, shape: Shape) -> Shape:
        """How the graph sees the bytes. YUV420SP has two halves of Y, then the UV pairs."""
        batch, height, width, channels = self.shown_shape(shape)
        if self.format != "YUV420SP_U8":
            return [batch, height, width, channels]
        if any(length % 2 and length != FREE for length in (height, width)):
            raise _refuse(f"YUV420SP_U8 needs an even height and width, not {height} and {width}")
        return [batch, 3, height // 2, width]

    def _planes(self, builder: Builder, image: str) -> str:
        if self.format != "YUV420SP_U8":
            return builder.add("Transpose", image, perm=[0, 3, 1, 2])
        # Reshape keeps an axis of unknown length only where it stands, hence the transposes.
        halves = builder.add("Transpose", builder.take(image, 1, [0, 1]), perm=[0, 3, 1, 2])
        luma = builder.add("Transpose", builder.reshape(halves, [0, 0, -1, 1]), perm=[0, 3, 2, 1])
        pairs = builder.reshape(builder.take(image, 1, 2), [0, 0, -1, 2])
        chroma = builder.take(builder.add("Transpose", pairs, perm=[0, 3, 1, 2]), 1, [0, 1] * 4)
        return builder.add("Concat", luma, builder.add("DepthToSpace", chroma, blocksize=2), axis=1)

    def _for_channels(self, builder: Builder, stem: str, count: int, default: float = 0) -> str:
        values = [self.block.get(f"{stem}_{channel}", default) for channel in range(count)]
        return builder.floats(np.reshape(values, (count, 1, 1)))

    def _convert_colours(self, builder: Builder, image: str) -> str:
        is_yuv = self.format == "YUV420SP_U8"
        bias = "input_bias" if is_yuv else "output_bias"
        matrix = [f"matrix_r{row}c{column}" for row in range(3) for column in range(3)]
        missing = [
            key for key in (*matrix, *(f"{bias}_{c}" for c in range(3))) if key not in self.block
        ]
        if missing:
            raise _refuse(f"csc_switch is on, and Belay assumes no value for {listed(missing)}")
        weights = np.reshape([self.block[key] / 256 for key in matrix], (3, 3, 1, 1))
        if is_yuv:
            image = builder.add("Sub", image, self._for_channels(builder, bias, 3))
        image = builder.add("Floor", builder.add("Conv", image, builder.floats(weights)))
        if not is_yuv:
            image = builder.add("Add", image, self._for_channels(builder, bias, 3))
        return builder.clip(image, 0, 255)

    def add_nodes(self, builder: Builder, source: str) -> str:
        """Returns the result, in float32."""
        block = self.block
        image = self._planes(builder, builder.add("Cast", source, to=TensorProto.FLOAT))
        if block.get("rbuv_swap_switch"):
            image = builder.take(image, 1, [2, 1, 0] if self.format == "RGB888_U8" else [0, 2, 1])
        for number, axis in enumerate("hw", 2) if block.get("crop") else ():
            image = builder.take(image, number, self._start(axis) + np.arange(self.kept[axis]))
        if block.get("csc_switch"):
            image = self._convert_colours(builder, image)
        if self.channels == 1:
            image = builder.take(image, 1, [0])
        image = builder.add("Sub", image, self._for_channels(builder, "mean_chn", self.channels))
        image = builder.add("Sub", image, self._for_channels(builder, "min_chn", self.channels))
        scale = self._for_channels(builder, "var_reci_chn", self.channels, 1)
        image = builder.add("Mul", image, scale)
        if block.get("padding"):
            (top, bottom), (left, right) = self.pads["h"], self.pads["w"]
            pads = [0, 0, top, left, 0, 0, bottom, right]
            image = builder.pad(image, pads, block.get("padding_value", 0.0))
        return image
