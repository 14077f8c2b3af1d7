"""Products that are scaled and added to a tensor."""

import numpy as np
import torch
from support.dtypes import BOOL, I32, I64, Category

from ...arguments import Out, Tensor, scalar
from ...expected import Expected
from ...semantics import in_torch
from ..common.entry import Entry
from ..common.products import CUBE_TYPES, cube_math_type, finite, length, sum_tolerance, wide
from .matmul import draw_sizes

_FACTORS = (1, 1, 1, 0, -2, 0.375)


def _call(draw, first, second, shape):
    """Self, both operands, beta, alpha, out and the maths type."""
    dtypes, whole = draw.dtypes(CUBE_TYPES, 4), draw.chance(0.3)
    beta, alpha = draw.number(*_FACTORS), draw.number(*_FACTORS)
    shapes = shape if draw.in_place else draw.broadcastable(shape), first, second
    tensors = [finite(draw, *pair, whole=whole) for pair in zip(dtypes, shapes, strict=False)]
    if beta.values == 0:  # so it must not be read
        tensors[0] = Tensor(dtypes[0], np.full(shapes[0], np.nan, dtypes[0].carrier))
    return [*tensors, beta, alpha, Out(dtypes[3]), cube_math_type(draw)]


def _added(addend, a, b, beta, alpha, out, product=np.matmul):
    a, b, beta, alpha = wide(a), wide(b), float(beta), float(alpha)
    added = wide(addend) * beta if beta else 0
    magnitude = product(np.abs(a), np.abs(b)) * abs(alpha) + np.abs(added)
    depth = product(np.ones_like(a), np.ones_like(b)).max(initial=0)
    tolerance = sum_tolerance(magnitude, depth, a, b, added, alpha)
    return Expected(product(a, b) * alpha + added, out.dtype, tolerance, signed_zeros=False)


def _oracle(product=np.matmul):
    def oracle(addend, a, b, beta, alpha, out, _cube_math_type=0):
        return _added(addend, a, b, beta.values, alpha.values, out, product)

    return oracle


def _draw_addmm(draw):
    m, k, n = draw_sizes(draw)
    return _call(draw, (m, k), (k, n), (m, n))


def _draw_batches(draw, summed=False):
    batches = draw.randint(2, 3)
    m, k, n = draw_sizes(draw, batches)
    return _call(draw, (batches, m, k), (batches, k, n), (m, n) if summed else (batches, m, n))


def _draw_addmv(draw):
    m, k, _ = draw_sizes(draw)
    *tensors, beta, alpha, out, math_type = _call(draw, (m, k), (k,), (m,))
    return [*tensors, alpha, beta, out, math_type]


def _addmv(addend, a, b, alpha, beta, out, _cube_math_type):
    return _added(addend, a, b, beta.values, alpha.values, out)


def _draw_addr(draw):
    m, n = (600, 500) if draw.size == "large" else (length(draw, 100), length(draw, 100))
    if not draw.chance(0.4):
        return _call(draw, (m,), (n,), (m, n))[:-1]
    dtype = draw.choice((BOOL, I32, I64))
    tensors = [draw.tensor(dtype, shape) for shape in ((m, n), (m,), (n,))]
    factors = [scalar(dtype, draw.randint(0, 3)) for _ in "ba"]
    return [*tensors, *factors, Out(dtype)]


def _addr(addend, a, b, beta, alpha, out):
    if addend.dtype.category == Category.FLOAT:
        return _oracle(np.multiply.outer)(addend, a, b, beta, alpha, out)
    values = (tensor.values for tensor in (addend, a, b))
    want = in_torch(torch.addr, *values, beta=beta.values.item(), alpha=alpha.values.item())
    return Expected(want, addend.dtype)


def _draw_gemm(draw):
    addend, *operands, beta, alpha, out, math_type = _draw_addmm(draw)
    flags = [draw.randint(0, 1) for _ in "ab"]
    pairs = zip(operands, flags, strict=True)
    operands = [Tensor(x.dtype, x.values.T) if flag else x for x, flag in pairs]
    return [*operands, addend, float(alpha.values), float(beta.values), *flags, out, math_type]


def _gemm(a, b, addend, alpha, beta, transposes_a, transposes_b, out, _cube_math_type):
    pairs = (a, transposes_a), (b, transposes_b)
    a, b = (Tensor(x.dtype, x.values.T) if flag else x for x, flag in pairs)
    return _added(addend, a, b, beta, alpha, out)


ENTRIES = {
    "Addbmm": Entry(lambda draw: _draw_batches(draw, True), _oracle(lambda a, b: (a @ b).sum(0))),
    "Addmm": Entry(_draw_addmm, _oracle(), effort=2),
    "AddmmWeightNz": Entry(_draw_addmm, _oracle(), effort=0.25),
    "Addmv": Entry(_draw_addmv, _addmv),
    "Addr": Entry(_draw_addr, _addr),
    "Baddbmm": Entry(_draw_batches, _oracle()),
    "Gemm": Entry(_draw_gemm, _gemm),
}
