"""Tensors of more than 2^31 elements. They repeat a short period, so the host holds no copy."""

import os
from contextlib import ExitStack

import numpy as np
import pytest
from support.dtypes import BOOL, I64, U8

SIDE = 46_349
COUNT = SIDE * SIDE
PERIOD = 251  # prime: an index cut to 31 or 32 bits reads another value
CHUNK = PERIOD * SIDE  # whole periods and whole rows
MEMORY = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")

pytestmark = pytest.mark.skipif(MEMORY < 3 * COUNT, reason="needs 6 GiB of memory")


class Huge:
    """Two buffers of COUNT bytes. In `source`, byte i is i % PERIOD."""

    def __init__(self, acl, stack):
        self.acl = acl
        self.stack = stack
        self.source, self.target = acl.malloc(COUNT), acl.malloc(COUNT)
        stack.callback(acl.free, self.source)
        stack.callback(acl.free, self.target)
        self.chunk = np.tile(np.arange(PERIOD, dtype=np.uint8), SIDE)
        for start in range(0, COUNT, CHUNK):
            acl.upload(self.source + start, self.chunk[: COUNT - start])

    def own(self, handle):
        self.stack.callback(self.acl.destroy, handle)
        return handle

    def tensor(self, *description):
        return self.own(self.acl.tensor(*description))

    def run(self, *call):
        self.acl.launch(*call)
        self.acl.synchronize()

    def reduce(self, operator, *parameters):
        row = self.tensor(self.source, U8, (COUNT,))
        self.run(operator, row, *parameters, self.tensor(self.target, I64, ()))
        return self.acl.download(self.target, 8).view(np.int64).item()

    def assert_target_repeats(self, chunk):
        for start in range(0, COUNT, CHUNK):
            want = chunk.ravel()[: COUNT - start]
            same = np.array_equal(self.acl.download(self.target + start, want.size), want)
            assert same, f"wrong among the {want.size} elements from {start}"


@pytest.fixture(scope="module")
def huge(acl, backend):
    assert COUNT > 2**31
    with acl.session(backend=backend), ExitStack() as stack:
        yield Huge(acl, stack)


def test_map(huge):
    x, out = huge.tensor(huge.source, U8, (COUNT,)), huge.tensor(huge.target, BOOL, (COUNT,))
    huge.run("LtScalar", x, huge.own(huge.acl.scalar(100, I64)), out)
    huge.assert_target_repeats((huge.chunk < 100).view(np.uint8))


def test_sum(huge):
    periods, rest = divmod(COUNT, PERIOD)
    want = periods * sum(range(PERIOD)) + sum(range(rest))
    assert huge.reduce("ReduceSum", huge.own(huge.acl.int_array([0])), False, I64.code) == want


def test_argmax(huge):
    index = 2**31 + 12_345
    huge.acl.upload(huge.source + index, np.uint8([255]))
    found = huge.reduce("ArgMax", 0, False)
    huge.acl.upload(huge.source + index, np.uint8([index % PERIOD]))
    assert found == index


def test_transposed_copy(huge):
    turned = huge.tensor(huge.source, U8, (SIDE, SIDE), (1, SIDE))
    huge.run("InplaceCopy", huge.tensor(huge.target, U8, (SIDE, SIDE)), turned)
    rows = np.add.outer(np.arange(PERIOD), np.arange(SIDE) * SIDE) % PERIOD
    huge.assert_target_repeats(rows.astype(np.uint8))
