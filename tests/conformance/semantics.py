"""Belay's rules for promotion and conversion, stated apart from its implementation."""

import functools

import numpy as np
import torch
from support.dtypes import BF16, BOOL, BY_NAME, F16, F32, I32, I64, U16, U32, U64, Category

from .arguments import Scalar, Tensor

UNMIXABLE = (U16, U32, U64)  # as tensors, these combine only with their own type


@functools.cache
def _promote_pair(first, second):
    promoted = torch.promote_types(getattr(torch, first.name), getattr(torch, second.name))
    return BY_NAME[str(promoted).removeprefix("torch.")]


def promote(*operands):
    """The common type of Tensors and Scalars; None stands for an absent operand."""
    dtypes = [operand.dtype for operand in operands if isinstance(operand, Tensor)]
    result = functools.reduce(_promote_pair, dtypes)
    for operand in operands:
        if isinstance(operand, Scalar) and operand.dtype.category > result.category:
            result = I64 if operand.dtype.category == Category.INTEGER else F32
    return result


def compute_type(dtype):
    return F32 if dtype in (F16, BF16) else dtype


def _saturate(values, dtype):
    limits = np.iinfo(dtype.carrier)
    whole = np.trunc(np.nan_to_num(values.astype(np.float64), nan=0))
    above, below = whole >= float(limits.max + 1), whole < limits.min
    result = np.where(above | below, 0, whole).astype(dtype.carrier)
    result[above], result[below] = limits.max, limits.min
    return result


def convert(values, dtype):
    """Casts NumPy values to `dtype`, and returns them in its carrier."""
    values = np.asarray(values)
    if dtype is BOOL:
        return np.asarray(values != 0)
    if values.dtype.kind == "c" and dtype.category != Category.COMPLEX:
        values = values.real
    if values.dtype.kind == "f" and dtype.category == Category.INTEGER:
        values = _saturate(values, dtype if dtype.size >= 4 else I32)
    if dtype in (F16, BF16):
        single = torch.from_numpy(values.astype(np.float32, order="C"))
        rounded = single.to(getattr(torch, dtype.name))
        return (rounded.float() if dtype is BF16 else rounded).numpy()
    return values.astype(dtype.carrier, copy=False)


def load(operand, promoted):
    """An operand as an operator computes with it. Scalars skip the rounding to 16 bits."""
    if isinstance(operand, Tensor):
        return convert(convert(operand.values, promoted), compute_type(promoted))
    if isinstance(operand, Scalar):
        return convert(operand.values, compute_type(promoted))
    return operand


def in_torch(function, *arguments, **options):
    """Calls a PyTorch function on NumPy arrays."""
    tensors = [
        torch.from_numpy(np.array(argument, order="C"))
        if isinstance(argument, np.ndarray)
        else argument
        for argument in arguments
    ]
    return function(*tensors, **options).numpy()
