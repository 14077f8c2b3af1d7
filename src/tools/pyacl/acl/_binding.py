"""Turns a C function into pyACL's form, whose outputs come before its code.

The package runs in the user's own Python, so it keeps to Python 3.9 and the standard library.
"""

from __future__ import annotations

import ctypes
import operator
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

library = ctypes.CDLL(str(Path(__file__).resolve().parents[3] / "lib64/libascendcl.so"))

Function = Callable[..., Any]


@dataclass(frozen=True)
class In:
    """An argument, and how Python's value becomes it."""

    ctype: Any
    convert: Function


@dataclass(frozen=True)
class Out:
    """A result that C writes through a pointer, and how it becomes Python's value."""

    ctype: Any
    convert: Function = operator.attrgetter("value")


def _integer(ctype: Any) -> In:
    def convert(value: Any) -> int:
        number = operator.index(value)
        bits = 8 * ctypes.sizeof(ctype)
        if not -(1 << bits - 1) <= number < 1 << bits:  # ctypes would drop the high bits
            raise OverflowError(f"{number} does not fit in {bits} bits")
        return number

    return In(ctype, convert)


INT = _integer(ctypes.c_int32)
UINT = _integer(ctypes.c_uint32)
SIZE = _integer(ctypes.c_size_t)
# Handles and addresses are plain integers.
POINTER = In(ctypes.c_size_t, lambda value: 0 if value is None else SIZE.convert(value))
TEXT = In(ctypes.c_char_p, lambda value: None if value is None else os.fsencode(value))

OUT_INT = Out(ctypes.c_int32)
OUT_UINT = Out(ctypes.c_uint32)
OUT_SIZE = OUT_POINTER = Out(ctypes.c_size_t)


def bind(name: str, *parameters: In | Out, result: Any = ctypes.c_int32) -> Function:
    function = library[name]
    function.argtypes = [
        ctypes.POINTER(each.ctype) if isinstance(each, Out) else each.ctype for each in parameters
    ]
    function.restype = result
    input_count = sum(isinstance(each, In) for each in parameters)

    def call(*arguments: Any) -> Any:
        if len(arguments) != input_count:
            raise TypeError(f"{name} takes {input_count} arguments, but got {len(arguments)}")
        given = iter(arguments)
        values = [
            each.ctype() if isinstance(each, Out) else each.convert(next(given))
            for each in parameters
        ]
        returned = function(*values)
        if isinstance(returned, bytes):
            return os.fsdecode(returned)
        if input_count == len(parameters):
            return returned
        pairs = zip(parameters, values)
        return (*(each.convert(value) for each, value in pairs if isinstance(each, Out)), returned)

    call.__doc__ = f"Calls {name}."
    return call


def absent(module: str, name: str) -> NoReturn:
    raise AttributeError(f"Belay has no {module}.{name}")
