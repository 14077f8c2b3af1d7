"""Addresses of Python's buffers, and threads for callbacks."""

from __future__ import annotations

import ctypes
import math
import threading
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from ._binding import POINTER, Function, absent

_INVALID_PARAM = 100000
_threads: dict[int, threading.Thread] = {}


def bytes_to_ptr(data: bytes) -> int:
    """The address lasts only as long as `data`."""
    if not isinstance(data, bytes):
        raise TypeError(f"bytes_to_ptr takes bytes, not {type(data).__name__}")
    return ctypes.c_size_t.from_buffer_copy(ctypes.c_char_p(data)).value


def _memory_at(ptr: int, size: int) -> ctypes.Array[ctypes.c_char]:
    address = POINTER.convert(ptr)
    if size > 0 and address == 0:
        raise ValueError("ptr is null")
    return (ctypes.c_char * size).from_address(address)


def ptr_to_bytes(ptr: int, size: int) -> bytes:
    return _memory_at(ptr, size).raw


def numpy_to_ptr(data: Any) -> int:
    if not data.flags.c_contiguous:
        warnings.warn(
            "the array is not contiguous, so a copy from this address gets other elements; "
            "use acl.util.numpy_contiguous_to_ptr",
            stacklevel=2,
        )
    return int(data.ctypes.data)


def numpy_contiguous_to_ptr(data: Any) -> tuple[int, Any]:
    dense = data if data.flags.c_contiguous else data.copy()
    return int(dense.ctypes.data), dense


def ptr_to_numpy(ptr: int, shape: Sequence[int], type_number: int) -> Any:
    """A view of the memory, whose elements have the type of that number in NumPy's C interface."""
    import numpy

    dtypes = {numpy.dtype(code).num: numpy.dtype(code) for code in "?bBhHiIlLqQfdgFDGe"}
    if type_number not in dtypes:
        raise ValueError(f"type is {type_number}; it must be one of {sorted(dtypes)}")
    dtype = dtypes[type_number]
    memory = _memory_at(ptr, math.prod(shape) * dtype.itemsize)
    return numpy.frombuffer(memoryview(memory), dtype).reshape(shape)


def start_thread(function: Function, args_list: Any) -> tuple[int, int]:
    # The vendor's is a thread of C's, for which Python does not wait at exit.
    thread = threading.Thread(target=function, args=(args_list,), daemon=True)
    thread.start()
    identity = thread.ident or 0
    _threads[identity] = thread
    return identity, 0


def stop_thread(identity: int) -> int:
    """Waits for the thread to end."""
    thread = _threads.pop(identity, None)
    if thread is None:
        return _INVALID_PARAM
    thread.join()
    return 0


def __getattr__(name: str) -> NoReturn:
    absent(__name__, name)
