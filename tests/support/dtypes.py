"""The element types of aclDataType, and how NumPy holds each."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Category(IntEnum):
    """Ordered as in type promotion."""

    BOOL = 0
    INTEGER = 1
    FLOAT = 2
    COMPLEX = 3


@dataclass(frozen=True, eq=False)
class DType:
    """`storage` is an element in memory and `carrier` holds its value.

    They differ only for bfloat16, which NumPy lacks: its bits are uint16, its values float32.
    """

    name: str  # PyTorch's name
    code: int
    category: Category
    storage: np.dtype[Any]
    carrier: np.dtype[Any]

    def __repr__(self) -> str:
        return self.name

    @property
    def size(self) -> int:
        return self.storage.itemsize

    def encode(self, values: Array) -> Array:
        """The stored form of values that this type represents exactly."""
        values = np.asarray(values, self.carrier)
        if self.storage == self.carrier:
            return values
        return np.asarray(values.view(np.uint32) >> 16, np.uint16)

    def decode(self, stored: Array) -> Array:
        """The values of stored elements, in a new contiguous array."""
        if self.storage == self.carrier:
            return np.array(stored, order="C")
        return np.asarray(stored.astype(np.uint32, order="C") << 16).view(np.float32)


def _native(name: str, code: int, category: Category) -> DType:
    return DType(name, code, category, np.dtype(name), np.dtype(name))


BOOL = _native("bool", 12, Category.BOOL)
I8 = _native("int8", 2, Category.INTEGER)
I16 = _native("int16", 6, Category.INTEGER)
I32 = _native("int32", 3, Category.INTEGER)
I64 = _native("int64", 9, Category.INTEGER)
U8 = _native("uint8", 4, Category.INTEGER)
U16 = _native("uint16", 7, Category.INTEGER)
U32 = _native("uint32", 8, Category.INTEGER)
U64 = _native("uint64", 10, Category.INTEGER)
F16 = _native("float16", 1, Category.FLOAT)
BF16 = DType("bfloat16", 27, Category.FLOAT, np.dtype(np.uint16), np.dtype(np.float32))
F32 = _native("float32", 0, Category.FLOAT)
F64 = _native("float64", 11, Category.FLOAT)
C64 = _native("complex64", 16, Category.COMPLEX)
C128 = _native("complex128", 17, Category.COMPLEX)

ACL_STRING = 13  # a valid aclDataType that no operator takes

INTEGERS = (I8, I16, I32, I64, U8, U16, U32, U64)
FLOATS = (F16, BF16, F32, F64)
NUMBERS = (*INTEGERS, *FLOATS)
REALS = (BOOL, *NUMBERS)
EVERY_DTYPE = (*REALS, C64, C128)
BY_NAME = {dtype.name: dtype for dtype in EVERY_DTYPE}
