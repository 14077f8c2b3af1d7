"""Small ONNX models, written in ONNX's own text form."""

import numpy as np
import onnx
import onnxruntime

# The flattening depends on a shape, as exporters write it.
NETWORK = """
(float[n, 3, h, w] x) => (float[n, 4] y, int64[n] best)
<float[4, 3, 1, 1] k = {1, -2, 3, 0.5, 0.25, -1, 2, 2, 0.1, -0.3, 0.7, 1},
 int64[1] zero = {0}, int64[1] rest = {-1}> {
  [conv] c = Conv(x, k)
  [relu] r = Relu(c)
  [pool] p = GlobalAveragePool(r)
  s = Shape(p)
  b = Gather(s, zero)
  t = Concat<axis = 0>(b, rest)
  [flatten] y = Reshape(p, t)
  best = ArgMax<axis = 1, keepdims = 0>(y)
}"""
NEGATE = "(float[4] x) => (float[4] y) { [negate] y = Neg(x) }"
UNIQUE = "(float[n] x) => (float[m] y) { [Unique] y = Unique(x) }"
LOOKUP = "(int64[2] i) => (float[2] y) <float[3] t = {5, 6, 7}> { [lookup] y = Gather(t, i) }"


def parse(text, opset=17):
    return onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]> graph {text}')


def oracle(text, **inputs):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(parse(text).SerializeToString(), options).run(None, inputs)


def random(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def assert_same(got, wanted):
    for each, other in zip(got, wanted, strict=True):
        np.testing.assert_array_equal(each, other, strict=True)
