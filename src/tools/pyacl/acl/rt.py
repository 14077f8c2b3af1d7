"""The runtime: devices, contexts, streams, events, callbacks and memory."""

from __future__ import annotations

import ctypes
import itertools
from typing import Any, NoReturn

from ._binding import (
    INT,
    OUT_INT,
    OUT_POINTER,
    OUT_SIZE,
    OUT_UINT,
    POINTER,
    SIZE,
    UINT,
    Function,
    Out,
    absent,
    bind,
)

set_device = bind("aclrtSetDevice", INT)
reset_device = bind("aclrtResetDevice", INT)
get_device = bind("aclrtGetDevice", OUT_INT)
get_device_count = bind("aclrtGetDeviceCount", OUT_UINT)
get_run_mode = bind("aclrtGetRunMode", OUT_INT)
synchronize_device = bind("aclrtSynchronizeDevice")
device_can_access_peer = bind("aclrtDeviceCanAccessPeer", OUT_INT, INT, INT)
device_enable_peer_access = bind("aclrtDeviceEnablePeerAccess", INT, UINT)

create_context = bind("aclrtCreateContext", OUT_POINTER, INT)
destroy_context = bind("aclrtDestroyContext", POINTER)
set_context = bind("aclrtSetCurrentContext", POINTER)
_get_context = bind("aclrtGetCurrentContext", OUT_POINTER)

create_stream = bind("aclrtCreateStream", OUT_POINTER)
create_stream_with_config = bind("aclrtCreateStreamWithConfig", OUT_POINTER, UINT, UINT)
destroy_stream = bind("aclrtDestroyStream", POINTER)
destroy_stream_force = bind("aclrtDestroyStreamForce", POINTER)
synchronize_stream = bind("aclrtSynchronizeStream", POINTER)
synchronize_stream_with_timeout = bind("aclrtSynchronizeStreamWithTimeout", POINTER, INT)
stream_wait_event = bind("aclrtStreamWaitEvent", POINTER, POINTER)

create_event = bind("aclrtCreateEvent", OUT_POINTER)
create_event_with_flag = bind("aclrtCreateEventWithFlag", OUT_POINTER, UINT)
create_event_ex_with_flag = bind("aclrtCreateEventExWithFlag", OUT_POINTER, UINT)
destroy_event = bind("aclrtDestroyEvent", POINTER)
record_event = bind("aclrtRecordEvent", POINTER, POINTER)
reset_event = bind("aclrtResetEvent", POINTER, POINTER)
synchronize_event = bind("aclrtSynchronizeEvent", POINTER)
query_event = bind("aclrtQueryEvent", POINTER, OUT_INT)
query_event_status = bind("aclrtQueryEventStatus", POINTER, OUT_INT)
query_event_wait_status = bind("aclrtQueryEventWaitStatus", POINTER, OUT_INT)
event_elapsed_time = bind("aclrtEventElapsedTime", Out(ctypes.c_float), POINTER, POINTER)

malloc = bind("aclrtMalloc", OUT_POINTER, SIZE, INT)
free = bind("aclrtFree", POINTER)
malloc_host = bind("aclrtMallocHost", OUT_POINTER, SIZE)
free_host = bind("aclrtFreeHost", POINTER)
get_mem_info = bind("aclrtGetMemInfo", INT, OUT_SIZE, OUT_SIZE)
memcpy = bind("aclrtMemcpy", POINTER, SIZE, POINTER, SIZE, INT)
memcpy_async = bind("aclrtMemcpyAsync", POINTER, SIZE, POINTER, SIZE, INT, POINTER)
memcpy2d = bind("aclrtMemcpy2d", POINTER, SIZE, POINTER, SIZE, SIZE, SIZE, INT)
memcpy2d_async = bind("aclrtMemcpy2dAsync", POINTER, SIZE, POINTER, SIZE, SIZE, SIZE, INT, POINTER)
memset = bind("aclrtMemset", POINTER, SIZE, INT, SIZE)
memset_async = bind("aclrtMemsetAsync", POINTER, SIZE, INT, SIZE, POINTER)

subscribe_report = bind("aclrtSubscribeReport", SIZE, POINTER)
unsubscribe_report = bind("aclrtUnSubscribeReport", SIZE, POINTER)
process_report = bind("aclrtProcessReport", INT)
_launch_callback = bind("aclrtLaunchCallback", POINTER, SIZE, INT, POINTER)
_get_capture = bind("aclmdlRICaptureGetInfo", POINTER, OUT_INT, OUT_POINTER)

# By the number that C holds for it: a function, its argument, and whether a graph will repeat it.
_callbacks: dict[int, tuple[Function, Any, bool]] = {}
_numbers = itertools.count(1)


def _run_callback(number: int) -> None:
    function, argument, repeats = _callbacks[number]
    if not repeats:
        del _callbacks[number]
    function(argument)


_c_callback = ctypes.CFUNCTYPE(None, ctypes.c_size_t)(_run_callback)


def launch_callback(function: Function, args_list: Any, block_type: int, stream: int) -> int:
    number = next(_numbers)
    _callbacks[number] = function, args_list, _get_capture(stream)[0] != 0
    address = ctypes.cast(_c_callback, ctypes.c_void_p).value
    code = int(_launch_callback(address, number, block_type, stream))
    if code != 0:
        del _callbacks[number]
    return code


def get_context(_device_id: int | None = None) -> tuple[int, int]:
    """The thread's context. Some callers pass a device, which has no bearing on it."""
    context, code = _get_context()
    return context, code


def __getattr__(name: str) -> NoReturn:
    absent(__name__, name)
