"""Arrays, streams, events and graphs, with as little ceremony as a test can have."""

import ctypes
import struct
import threading
from contextlib import contextmanager
from ctypes import byref, c_void_p
from dataclasses import dataclass

import numpy as np
from support.dtypes import BY_NAME, I64

HostFunction = ctypes.CFUNCTYPE(None, c_void_p)
PATIENCE_SECONDS = 120
PAGE = 2 << 20
HUGE_PAGES_OF_DEVICE_0 = struct.pack("iiiIiQ", 0, 0, 4, 0, 1, 0)  # an aclrtPhysicalMemProp


@dataclass
class Array:
    """ctypes passes it as its aclTensor."""

    acl: object
    address: int
    dtype: np.dtype
    shape: tuple
    _as_parameter_: c_void_p

    @property
    def size(self):
        return int(np.prod(self.shape)) * self.dtype.itemsize

    def read(self):
        """Waits for no stream."""
        return self.acl.download(self.address, self.size).view(self.dtype).reshape(self.shape)

    def write(self, values):
        self.acl.upload(self.address, np.broadcast_to(np.asarray(values, self.dtype), self.shape))


class Device:
    """What it makes lasts until `stack` closes or the session ends."""

    def __init__(self, acl, stack):
        self.acl = acl
        self.stack = stack
        self.one = self.own(acl.scalar(1, I64))

    def own(self, handle):
        self.stack.callback(self.acl.destroy, handle)
        return handle

    def create(self, function, *arguments):
        """Calls a function whose first parameter receives what it makes."""
        made = c_void_p()
        self.acl.call(function, byref(made), *arguments)
        return made

    def view(self, address, dtype, shape):
        dtype = np.dtype(dtype)
        tensor = self.own(self.acl.tensor(address, BY_NAME[dtype.name], shape))
        return Array(self.acl, address, dtype, shape, tensor._as_parameter_)

    def array(self, values, address=None):
        values = np.asarray(values)
        array = self.view(address or self.acl.malloc(values.nbytes), values.dtype, values.shape)
        array.write(values)
        return array

    def pinned(self, values):
        """A NumPy array in memory from aclrtMallocHost."""
        address = self.create("aclrtMallocHost", values.nbytes)
        self.stack.callback(self.acl.call, "aclrtFreeHost", address)
        memory = (ctypes.c_char * values.nbytes).from_address(address.value)
        array = np.frombuffer(memory, values.dtype)
        array[:] = values
        return array

    def reserve(self, pages):
        return self.create("aclrtReserveMemAddress", pages * PAGE, 0, None, 1).value

    def map_new(self, address):
        """Maps one page, and returns its handle."""
        page = self.create("aclrtMallocPhysical", PAGE, HUGE_PAGES_OF_DEVICE_0, 0)
        self.acl.call("aclrtMapMem", address, PAGE, 0, page, 0)
        return page

    def increment(self, array, stream=None):
        self.acl.launch("InplaceAdds", array, self.one, self.one, stream=stream)

    def copy_async(self, target, source, size, kind, stream=None):
        self.acl.call(
            "aclrtMemcpyAsync", target, size, source, size, kind, stream or self.acl.stream
        )

    def record(self, stream):
        event = self.create("aclrtCreateEvent")
        self.acl.call("aclrtRecordEvent", event, stream)
        return event

    def follow(self, follower, leader):
        """Makes one stream wait for all that another has been given so far."""
        self.acl.call("aclrtStreamWaitEvent", follower, self.record(leader))

    def call_on_host(self, function):
        pointer = HostFunction(lambda _: function())
        self.stack.callback(id, pointer)  # keeps it alive
        self.acl.call("aclrtLaunchHostFunc", self.acl.stream, pointer, None)

    @contextmanager
    def held_up(self):
        """The session's stream starts nothing that it is given inside."""
        release = threading.Event()
        self.call_on_host(lambda: release.wait(PATIENCE_SECONDS))
        try:
            yield
        finally:
            release.set()

    def capture(self, launch):
        """Records what `launch` gives the session's stream, and returns a function to replay it."""
        graph = c_void_p()
        self.acl.call("aclmdlRICaptureBegin", self.acl.stream, 0)
        launch()
        self.acl.call("aclmdlRICaptureEnd", self.acl.stream, byref(graph))
        self.stack.callback(self.acl.call, "aclmdlRIDestroy", graph)
        return lambda stream=self.acl.stream: self.acl.call("aclmdlRIExecuteAsync", graph, stream)
