"""Work keeps its order within a stream, and across streams where an event or a graph says so."""

import ctypes
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from support.acl import DEVICE_TO_DEVICE, DEVICE_TO_HOST, HOST_TO_DEVICE
from support.dtypes import F32

COUNT = 1 << 18
NOT_READY = 1


def _zeros(device, count=COUNT):
    return device.array(np.zeros(count, np.int32))


def test_two_streams_take_turns(device):
    acl, x = device.acl, _zeros(device)
    other, want = device.create("aclrtCreateStream"), 0
    for _ in range(12):
        device.increment(x)
        device.follow(other, acl.stream)
        acl.launch("InplaceAdd", x, x, device.one, stream=other)
        device.follow(acl.stream, other)
        want = 2 * (want + 1)
    acl.synchronize()
    assert (x.read() == want).all()


def test_a_stream_waits_for_an_event_behind_a_host_function(device):
    acl, x, copy = device.acl, _zeros(device), _zeros(device)
    other, status = device.create("aclrtCreateStream"), ctypes.c_int()
    with device.held_up():
        device.increment(x)
        device.follow(other, acl.stream)
        device.copy_async(copy.address, x.address, x.size, DEVICE_TO_DEVICE, other)
        for _ in range(10):  # a query starts whatever can start
            acl.call("aclrtStreamQuery", other, ctypes.byref(status))
            assert status.value == NOT_READY
            time.sleep(0.002)
        assert not x.read().any()
    acl.synchronize(other)
    assert (copy.read() == 1).all()


def test_an_event_is_reached_after_the_work_before_it(device):
    acl, x, milliseconds = device.acl, _zeros(device), ctypes.c_float()
    start = device.record(acl.stream)
    for _ in range(20):
        device.increment(x)
    end = device.record(acl.stream)
    acl.call("aclrtSynchronizeEvent", end)
    assert (x.read() == 20).all()
    acl.call("aclrtEventElapsedTime", ctypes.byref(milliseconds), start, end)
    assert milliseconds.value > 0


def test_a_host_function_runs_between_the_copies_around_it(device):
    x, host = _zeros(device), device.pinned(np.zeros(COUNT, np.int32))
    for _ in range(3):
        device.increment(x)
        device.copy_async(host.ctypes.data, x.address, x.size, DEVICE_TO_HOST)
        device.call_on_host(lambda: np.multiply(host, 10, out=host))
        device.copy_async(x.address, host.ctypes.data, x.size, HOST_TO_DEVICE)
    device.acl.synchronize()
    assert (x.read() == 1110).all()


def test_queued_work_keeps_memory_that_is_freed(device):
    acl, total = device.acl, _zeros(device)
    for value in range(1, 21):
        term = device.array(np.full(COUNT, value, np.int32))
        acl.launch("InplaceAdd", total, term, device.one)
        acl.free(term.address)
    acl.synchronize()
    assert (total.read() == 210).all()


def test_threads_use_temporaries_on_streams_of_their_own(device):
    acl = device.acl

    def sort(seed):
        acl.call("aclrtSetDevice", 0)
        stream, values = (
            device.create("aclrtCreateStream"),
            np.random.default_rng(seed).random(9001),
        )
        x, order = device.array(np.float32(values)), device.array(np.zeros(9001, np.int64))
        for _ in range(5):
            acl.launch("Sort", x, True, 0, True, x, order, stream=stream)
            acl.launch("Sort", x, True, 0, False, x, order, stream=stream)
        acl.synchronize(stream)
        return np.array_equal(x.read(), np.sort(np.float32(values)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(sort, range(4))) == [True] * 4


def test_a_call_that_is_repeated_often_keeps_its_bits(device):
    """A GPU back end moves it to a specialised kernel on the way."""
    acl, repeats = device.acl, 1200
    x = device.array(np.random.default_rng(0).standard_normal((3, 1036), np.float32))
    sums, axis = device.array(np.zeros((repeats, 4), np.float32)), device.own(acl.int_array([1]))
    for row in range(repeats):
        out = device.view(sums.address + 16 * row, np.float32, (3,))
        acl.launch("ReduceSum", x, axis, False, F32.code, out)
    acl.synchronize()
    assert np.allclose(sums.read()[0, :3], x.read().sum(1), atol=1e-3)
    assert len(np.unique(sums.read(), axis=0)) == 1


def test_a_graph_reads_its_inputs_at_each_replay(device):
    """It has copies, a fill, temporaries, a snapshot, a product and a second stream."""
    acl, other, side = device.acl, device.create("aclrtCreateStream"), 64
    host = device.pinned(np.zeros(side * side, np.float32))
    x, square = (device.array(np.zeros((side, side), np.float32)) for _ in range(2))
    order, replays = device.array(np.zeros((side, side), np.int64)), _zeros(device, 1)

    def launch():
        device.copy_async(x.address, host.ctypes.data, x.size, HOST_TO_DEVICE)
        acl.call("aclrtMemsetAsync", x.address, 4 * side, 0, 4 * side, acl.stream)
        device.follow(other, acl.stream)
        acl.launch("Sort", x, True, 1, False, x, order, stream=other)
        device.follow(acl.stream, other)
        acl.launch("Mm", x, x, square, 0)
        device.increment(replays)
        device.copy_async(host.ctypes.data, square.address, x.size, DEVICE_TO_HOST)

    replay = device.capture(launch)
    assert replays.read().item() == 0
    for seed, stream in enumerate([acl.stream] * 3 + [other] * 2):
        values = np.random.default_rng(seed).integers(-9, 9, (side, side))
        host[:] = values.ravel()
        replay(stream)
        acl.synchronize(stream)
        values[0] = 0
        assert np.array_equal(host, (np.sort(values) @ np.sort(values)).ravel())
    for _ in range(20):
        replay()
    acl.synchronize()
    assert replays.read().item() == 25
