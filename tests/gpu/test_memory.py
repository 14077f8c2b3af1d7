"""Copies, fills and virtual memory, seen only through copies: the host cannot touch a GPU's."""

import numpy as np
import pytest
from support.acl import (
    DEVICE_TO_DEVICE,
    DEVICE_TO_HOST,
    HOST_TO_DEVICE,
    VECTOR_CORE_FAULT,
    AclError,
)
from support.dtypes import I64

from .device import PAGE


def _bytes(count):
    return np.random.default_rng(count).integers(0, 256, count, np.uint8)


@pytest.mark.parametrize("queued", [False, True], ids=["at once", "queued"])
@pytest.mark.parametrize("shift", [1, -1, 4096, -300_001])
def test_a_copy_may_overlap_itself(device, shift, queued):
    want, size, start = _bytes(2_000_000), 1_000_003, 500_000
    memory = device.array(want)
    target, source = memory.address + start + shift, memory.address + start
    if queued:
        device.copy_async(target, source, size, DEVICE_TO_DEVICE)
        device.acl.synchronize()
    else:
        device.acl.call("aclrtMemcpy", target, size, source, size, DEVICE_TO_DEVICE)
    want[start + shift : start + shift + size] = want[start : start + size].copy()
    assert np.array_equal(memory.read(), want)


@pytest.mark.parametrize(("start", "size"), [(0, 1), (3, 5), (1, 70_001), (128, 4096)])
def test_a_fill_touches_only_its_range(device, start, size):
    want = _bytes(80_000)
    memory = device.array(want)
    device.acl.call("aclrtMemset", memory.address + start, size, 0xA5, size)
    want[start : start + size] = 0xA5
    assert np.array_equal(memory.read(), want)


@pytest.mark.parametrize("rows", [5, 65_543])
def test_rows_go_there_across_and_back(device, rows):
    width, source, back = 7, _bytes(rows * 9), np.zeros((rows, 8), np.uint8)
    first, second = (device.array(np.zeros((rows, pitch), np.uint8)) for pitch in (11, 13))
    hops = [
        (first.address + 1, 11, source.ctypes.data, 9, HOST_TO_DEVICE),
        (second.address + 2, 13, first.address + 1, 11, DEVICE_TO_DEVICE),
        (back.ctypes.data, 8, second.address + 2, 13, DEVICE_TO_HOST),
    ]
    for *ends, kind in hops:
        device.acl.call("aclrtMemcpy2d", *ends, width, rows, kind)
    want = source.reshape(rows, 9)[:, :width]
    assert np.array_equal(second.read(), np.pad(want, ((0, 0), (2, 4))))
    assert np.array_equal(back, np.pad(want, ((0, 0), (0, 1))))


def test_a_tensor_may_span_two_mappings(device):
    acl, base = device.acl, device.reserve(4)
    for page in 2, 1:
        device.map_new(base + page * PAGE)
    values = np.arange(100_003, dtype=np.int32)
    x = device.array(values, base + 2 * PAGE - 4 * 60_001)
    total, axis = device.array(np.int64(0)), device.own(acl.int_array([0]))
    device.increment(x)
    acl.launch("ReduceSum", x, axis, False, I64.code, total)
    acl.synchronize()
    assert np.array_equal(x.read(), values + 1)
    assert total.read() == (values + 1).sum()


def test_a_tensor_that_reaches_unmapped_addresses_faults(device):
    base = device.reserve(2)
    device.map_new(base)
    mapped = device.array(np.zeros(8, np.int32), base + PAGE - 32)
    device.increment(device.view(mapped.address, np.int32, (9,)))
    with pytest.raises(AclError) as fault:
        device.acl.synchronize()
    assert fault.value.code == VECTOR_CORE_FAULT
    assert not mapped.read().any()


def test_contents_follow_the_physical_memory(device):
    acl, base = device.acl, device.reserve(2)
    physical = [device.map_new(base + page * PAGE) for page in range(2)]
    values = np.arange(PAGE // 2, dtype=np.int32)
    x = device.array(values, base)
    device.increment(x)  # still queued when its memory is unmapped
    for page in range(2):
        acl.call("aclrtUnmapMem", base + page * PAGE)
    for page, pages in enumerate(reversed(physical)):
        acl.call("aclrtMapMem", base + page * PAGE, PAGE, 0, pages, 0)
    device.increment(x)
    acl.synchronize()
    assert np.array_equal(x.read(), np.roll(values + 2, PAGE // 4))
