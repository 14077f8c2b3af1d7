"""Every operator against its oracle, on seeded random cases."""

import os
from math import ceil

import pytest

from .case import draw_case
from .table import ENTRIES, find_entry, forms

SEED = int(os.environ.get("BELAY_CONFORMANCE_SEED") or 0)
CASES = int(os.environ.get("BELAY_CONFORMANCE_CASES") or 40)
ONLY_CASE = os.environ.get("BELAY_CONFORMANCE_CASE")
BATCH = 40  # cases held in memory at once; the last of each batch is large


def test_every_declared_operator_has_an_entry(acl):
    """But for those that need a communicator, which tests/hccl has."""
    without = {name for name in acl.signatures if find_entry(name) is None}
    collectives = ("MatmulAllReduce", "MatmulReduceScatter", "AllGatherMatmul")
    assert without == {name + version for name in collectives for version in ("", "V2")}


def test_every_entry_is_declared(acl):
    assert [name for name in ENTRIES if name not in acl.signatures] == []


def _batches(operators, numbers, test):
    for operator in operators:
        for start in range(0, len(numbers), BATCH):
            cases = {}
            for number in numbers[start : start + BATCH]:
                rerun = (
                    f"rerun: BELAY_CONFORMANCE_SEED={SEED} BELAY_CONFORMANCE_CASE={number} "
                    f"pytest '{test}'"
                )
                size = "large" if number % BATCH == BATCH - 1 else "any"
                cases[rerun] = draw_case(operator, (SEED, number), size)
            yield cases


@pytest.mark.parametrize("name", ENTRIES)
def test_operator(machine, request, name):
    operators = forms(name, machine.acl.signatures)
    assert operators
    numbers = [int(ONLY_CASE)] if ONLY_CASE else range(ceil(CASES * ENTRIES[name].effort))
    machine.check_batches(_batches(operators, numbers, request.node.nodeid))
