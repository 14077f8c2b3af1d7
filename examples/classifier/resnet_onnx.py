"""Writes ResNet-18 as an ONNX graph, so that the example needs no training framework."""

from collections.abc import Callable
from typing import Any

import onnx
from onnx import TensorProto, helper, numpy_helper

# Gives the float32 array with this name, as PyTorch spells it, and this shape.
Weights = Callable[[str, tuple[int, ...]], Any]


def resnet18(weights: Weights) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def add(op_type: str, name: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(helper.make_node(op_type, inputs, [name], name, **attributes))
        return name

    def weight(name: str, *shape: int) -> str:
        constants.append(numpy_helper.from_array(weights(name, shape), name))
        return name

    def convolve(x: str, name: str, norm: str, shape: tuple[int, int, int], stride: int) -> str:
        after, before, side = shape
        filters = weight(f"{name}.weight", after, before, side, side)
        x = add("Conv", name, x, filters, strides=[stride] * 2, pads=[side // 2] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return add("BatchNormalization", norm, x, *(weight(f"{norm}.{p}", after) for p in parts))

    x = add("Relu", "relu", convolve("image", "conv1", "bn1", (64, 3, 7), 2))
    x = add("MaxPool", "maxpool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    before = 64
    for index, width in enumerate((64, 64, 128, 128, 256, 256, 512, 512)):
        block, stride = f"layer{index // 2 + 1}.{index % 2}", width // before
        y = convolve(x, f"{block}.conv1", f"{block}.bn1", (width, before, 3), stride)
        y = add("Relu", f"{block}.relu1", y)
        y = convolve(y, f"{block}.conv2", f"{block}.bn2", (width, width, 3), 1)
        if stride > 1:
            shortcut = f"{block}.downsample"
            x = convolve(x, f"{shortcut}.0", f"{shortcut}.1", (width, before, 1), stride)
        x, before = add("Relu", f"{block}.relu2", add("Add", f"{block}.add", x, y)), width
    x = add("Flatten", "flatten", add("GlobalAveragePool", "pool", x))
    add("Gemm", "logits", x, weight("fc.weight", 1000, 512), weight("fc.bias", 1000), transB=1)

    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, ["batch", 3, 224, 224])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 1000])
    graph = helper.make_graph(nodes, "resnet18", [image], [logits], constants)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
