"""A call for each primitive, given only a shape: the mock driver's memory holds no data."""

import math

from support.dtypes import BOOL, F32, I8, I32, I64


class Shapes:
    def __init__(self, device):
        self.acl, self.device = device.acl, device

    def tensor(self, dtype, shape, transposed=False, misalignment=0):
        address = self.acl.malloc(math.prod(shape) * dtype.size + misalignment) + misalignment
        strides = [math.prod(shape[:axis]) for axis in range(len(shape))] if transposed else None
        return self.device.own(self.acl.tensor(address, dtype, shape, strides))

    def run(self, primitive, dtype, shape, axis):
        tensor, one = self.tensor, self.device.one
        x, out = tensor(dtype, shape), tensor(dtype, shape)
        line = (*shape[:axis], 1, *shape[axis + 1 :])
        axes, trailing = (self.device.own(self.acl.int_array(a)) for a in ([axis], shape[axis:]))
        calls = {
            "map": lambda: ("Add", x, tensor(dtype, line), one, out),
            "replace": lambda: ("InplaceMaskedFillScalar", x, tensor(BOOL, line), one),
            "transpose": lambda: ("Mul", x, tensor(dtype, shape, transposed=True), out),
            "reduce": lambda: ("ReduceSum", x, axes, True, dtype.code, tensor(dtype, line)),
            "arg_reduce": lambda: ("ArgMin", x, axis, True, tensor(I64, line)),
            "scan": lambda: ("Cumsum", x, axis, dtype.code, out),
            "sort": lambda: ("Argsort", x, axis, False, tensor(I32, shape)),
            "gather": lambda: ("GatherV2", x, axis, tensor(I64, shape[axis : axis + 1]), out),
            "scatter": lambda: ("InplaceIndexCopy", out, axis, tensor(I64, [shape[axis]]), x),
            "count": lambda: ("Bincount", tensor(I32, [shape[axis]]), None, 0, tensor(I64, [9])),
            "softmax": lambda: ("Softmax", x, axis, out),
            "normalise": lambda: ("LayerNorm", x, trailing, None, None, 1e-5, out, None, None),
        }
        self.acl.launch(*calls[primitive]())
        self.acl.synchronize()

    def multiply(self, batch, rows, depth, columns, dtype=F32, transposed=False, misalignment=0):
        """cuBLAS takes no misaligned matrix, so that product goes to a kernel."""
        a = self.tensor(dtype, (*batch, rows, depth), misalignment=misalignment)
        b = self.tensor(dtype, (*batch, depth, columns), transposed)
        self.acl.launch("Matmul", a, b, self.tensor(dtype, (*batch, rows, columns)), 0)
        self.acl.synchronize()

    def multiply_groups(self, dtype):
        """The group list is whatever the memory holds, so this suits only a mock."""
        shapes = (70, 70), (2, 70, 70)
        x, weights = (self.acl.tensor_list([self.tensor(dtype, shape)]) for shape in shapes)
        out = self.acl.tensor_list([self.tensor(I32 if dtype is I8 else dtype, (70, 70))])
        lists = x, weights, *[None] * 6, self.tensor(I64, (2,)), None, None, None
        self.acl.launch("GroupedMatmulV4", *lists, 2, 0, 0, 0, out, None, None)
        self.acl.synchronize()

    def attend(self, dtype, heads, queries, keys, depth, backward=False):
        """Pairs of query heads share their keys."""
        q, out, dy = (self.tensor(dtype, (1, heads, queries, depth)) for _ in range(3))
        k, v, dk, dv = (self.tensor(dtype, (1, heads // 2, keys, depth)) for _ in range(4))
        tops, sums = (self.tensor(F32, (1, heads, queries, 8)) for _ in range(2))
        masks = None, None, None, self.tensor(BOOL, (queries, keys))
        settings = None, 1.0, 1.0, keys, keys, heads, b"BNSD", 0, 0
        results = tops, sums, None, out
        if backward:
            gradients = self.tensor(dtype, (1, heads, queries, depth)), dk, dv, None
            call = "FlashAttentionScoreGrad", q, k, v, dy, *masks, *results, *settings, *gradients
        else:
            call = "FlashAttentionScore", q, k, v, *masks, *settings, *results
        self.acl.launch(*call)
        self.acl.synchronize()

    def bag(self, dtype):
        weight, out = self.tensor(dtype, (9, 64)), self.tensor(dtype, (3, 64))
        index, offsets, bags, sizes, winners = (self.tensor(I64, [n]) for n in (7, 3, 7, 3, 3))
        options = False, 0, False, None, False, -1
        self.acl.launch("EmbeddingBag", weight, index, offsets, *options, out, bags, sizes, winners)
        self.acl.synchronize()

    def lose(self, dtype, shape, reduction, backward=False):
        """A formula of several steps."""
        x, y, out = (self.tensor(dtype, shape) for _ in range(3))
        result = self.tensor(dtype, () if reduction else shape)
        if backward:
            self.acl.launch("SmoothL1LossBackward", result, x, y, reduction, 0.5, out)
        else:
            self.acl.launch("SmoothL1Loss", x, y, reduction, 0.5, result)
        self.acl.synchronize()
