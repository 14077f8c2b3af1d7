"""A bad index is a device fault, though only a kernel sees it and the host has moved on."""

import numpy as np
import pytest
from support.acl import VECTOR_CORE_FAULT, AclError

STOP_ON_FAILURE, CONTINUE_ON_FAILURE = 1, 0
TABLE = np.arange(100, 110, dtype=np.float32)


def expect_fault(call, *words):
    with pytest.raises(AclError) as fault:
        call()
    assert fault.value.code == VECTOR_CORE_FAULT, fault.value
    assert all(word in fault.value.message for word in words), fault.value


class Lookup:
    def __init__(self, device, indices):
        self.acl, self.table = device.acl, device.array(TABLE)
        self.index = device.array(np.int64(indices))
        self.out = device.array(np.zeros(len(indices), np.float32))

    def launch(self, operator="GatherV2", stream=None):
        self.acl.launch(operator, self.table, 0, self.index, self.out, stream=stream)


@pytest.mark.parametrize("count", [3, 300_007])
@pytest.mark.parametrize("bad", [12, -11, 2**32 + 1])
def test_one_bad_index_stops_a_whole_gather(device, count, bad):
    lookup = Lookup(device, [*[1] * (count - 1), bad])
    lookup.launch()
    expect_fault(device.acl.synchronize, "aclnnGatherV2", f"[{count - 1}]", str(bad), "10")
    assert not lookup.out.read().any()


@pytest.mark.parametrize("count", [3, 300_007])
def test_one_bad_index_stops_a_whole_scatter(device, count):
    lookup = Lookup(device, [*[1] * (count - 1), 12])
    lookup.launch("InplaceIndexCopy")
    expect_fault(device.acl.synchronize, "aclnnInplaceIndexCopy", "12")
    assert np.array_equal(lookup.table.read(), TABLE)


def test_the_first_of_many_bad_indices_is_named(device):
    Lookup(device, [*[1] * 70_001, 4321, *[77] * 200_000]).launch()
    expect_fault(device.acl.synchronize, "[70001]", "4321")


def test_the_first_fault_is_reported_once_and_later_tasks_run(device):
    first, second, good = Lookup(device, [0, 55]), Lookup(device, [66]), Lookup(device, [2, 9])
    first.launch("IndexSelect")
    second.launch()
    good.launch()
    expect_fault(device.acl.synchronize, "aclnnIndexSelect", "55")
    device.acl.synchronize()
    assert good.out.read().tolist() == [102, 109]
    assert second.out.read().tolist() == [0]
    second.launch()
    expect_fault(device.acl.synchronize, "aclnnGatherV2", "66")


def test_a_fault_belongs_to_its_stream(device):
    acl, other = device.acl, device.create("aclrtCreateStream")
    bad, good = Lookup(device, [55]), Lookup(device, [3])
    bad.launch()
    event = device.record(acl.stream)
    good.launch(stream=other)
    acl.synchronize(other)
    assert good.out.read().tolist() == [103]
    expect_fault(lambda: acl.call("aclrtSynchronizeEvent", event), "55")
    expect_fault(acl.synchronize, "55")


@pytest.mark.parametrize("replayed", [False, True], ids=["launched", "replayed"])
def test_stop_on_failure_discards_later_tasks(device, replayed):
    acl, bad = device.acl, Lookup(device, [55])
    before, after, filled = (device.array(np.int32([0])) for _ in range(3))

    def launch():
        device.increment(before)
        bad.launch()
        device.increment(after)
        acl.call("aclrtMemsetAsync", filled.address, 4, 1, 4, acl.stream)

    start = device.capture(launch) if replayed else launch
    acl.call("aclrtSetStreamFailureMode", acl.stream, STOP_ON_FAILURE)
    start()
    expect_fault(acl.synchronize, "55")
    device.increment(after)
    expect_fault(acl.synchronize, "55")
    assert [array.read().item() for array in (before, after, filled)] == [1, 0, 0]

    acl.call("aclrtSetStreamFailureMode", acl.stream, CONTINUE_ON_FAILURE)
    expect_fault(acl.synchronize, "55")
    device.increment(after)
    acl.synchronize()
    assert after.read().item() == 1


def test_each_replay_of_a_graph_checks_its_indices(device):
    lookup = Lookup(device, [1, 2])
    replay = device.capture(lookup.launch)
    for _ in range(4):  # a back end may record its own graph only after a few
        for indices in [3, 4], [5, 6]:
            lookup.index.write(indices)
            replay()
            device.acl.synchronize()
            assert np.array_equal(lookup.out.read(), TABLE[indices])
        lookup.index.write([0, 55])
        replay()
        expect_fault(device.acl.synchronize, "aclnnGatherV2", "55")
        assert lookup.out.read().tolist() == [105, 106]
