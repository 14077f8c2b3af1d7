"""Faults, refusals and plans of the operators on a paged cache."""

import numpy as np
import pytest
from support.acl import INVALID_PARAMETER, NULL_POINTER, AclError
from support.dtypes import BOOL, F16, I32

from .arguments import Out, tensor
from .calls import literal_case, ones
from .case import on_device, run_case
from .refusal import expect_refusal
from .table.attention.attention import Call
from .table.common.heads import TRIANGLE, UNLIMITED

BLOCKS, SIZE = 4, 16


def _attention(table, keys, queries=None, depth=16, changes=None):
    ends = tuple(map(int, np.cumsum(queries or [1] * len(keys))))
    cache, shape = [ones(F16, BLOCKS, SIZE, depth)], (ends[-1], 2, depth)
    options = dict.fromkeys(Call._fields[24:37], 0) | {"heads": 2, "key_heads": 1, "scale": 1.0}
    options |= {"before": UNLIMITED, "layout": b"TND", "sparse_mode": 3, "block_size": SIZE}
    tensors = ones(F16, *shape), cache, cache, None, tensor(BOOL, TRIANGLE), ends, tuple(keys)
    call = Call(*tensors, table=tensor(I32, table), out=Out(F16, shape), **options)
    return literal_case("FusedInferAttentionScoreV2", *call._replace(**changes or {})[:-1])


def _write(slots, mode):
    tokens = ones(F16, len(slots), 2, SIZE)
    shape = (BLOCKS, SIZE, 2, SIZE) if mode == b"Norm" else (BLOCKS, 2, SIZE, SIZE)
    cache = tensor(F16, np.zeros(shape))
    tensors = tokens, cache, tensor(I32, slots), tokens, cache, None, None, None
    return literal_case("ScatterPaKvCache", *tensors, mode, None, None, None)


def _read(table, lengths):
    cache, out = ones(F16, BLOCKS, SIZE, 1, 8), ones(F16, 40, 1, 8)
    indices = tensor(I32, table), tensor(I32, lengths)
    return literal_case("GatherPaKvCache", cache, cache, *indices, out, out, None, b"Norm", False)


def _rotation(positions):
    x, out = ones(F16, 2, 32), Out(F16, (2, 32))
    inputs = tensor(I32, positions), x, x, ones(F16, 8, 32)
    return literal_case("RopeWithSinCosCache", *inputs, None, 32, True, out, out)


FAULTS = {
    "blockTableOptional[4] is 4": lambda: _attention([[0, 9, 9], [1, 4, 9]], [16, 17]),
    "blockTableOptional[2] is -1": lambda: _attention([[0, 9], [-1, 9]], [5, 5], [5, 1]),
    "blockTableOptional[0] is 2147483647": lambda: _attention([[2**31 - 1]], [1], depth=272),
    "slotMapping[2] is 64": lambda: _write([-1, 63, 64], b"Norm"),
    "slotMapping[1] is 70": lambda: _write([0, 70], b"PA_NZ"),
    "blockTables[1] is 7": lambda: _read([[0, 7], [1, 9]], [17, 3]),
    "seqLens[1] is 33": lambda: _read([[0, 1], [2, 3]], [1, 33]),
    "positions[1] is 8": lambda: _rotation([7, 8]),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_names_the_argument_and_the_place(acl, backend, message):
    case = FAULTS[message]()
    with acl.session(backend=backend), on_device(acl, case) as (arguments, _):
        acl.launch(case.operator, *arguments)
        with pytest.raises(AclError) as fault:
            acl.synchronize()
        assert message in fault.value.message


@pytest.mark.parametrize(
    ("name", "changes", "code"),
    [
        ("actualSeqLengthsKvOptional", {"key_lengths": (1, 17)}, INVALID_PARAMETER),
        ("actualSeqLengthsKvOptional", {"key_lengths": ()}, INVALID_PARAMETER),
        ("actualSeqLengthsOptional", {"query_lengths": (1, 1)}, INVALID_PARAMETER),
        ("blockTableOptional", {"table": tensor(I32, [[0]])}, INVALID_PARAMETER),
        ("blockSize", {"block_size": 32}, INVALID_PARAMETER),
        ("lengths", {"key_lengths": None}, NULL_POINTER),
        ("attenMaskOptional", {"mask": None}, NULL_POINTER),
    ],
)
def test_a_bad_argument_is_named(acl, name, changes, code):
    with acl.session():
        expect_refusal(acl, _attention([[0], [1]], [1, 2], changes=changes), [name], code)


def test_decoding_reads_the_cache_in_one_step_for_any_batch(acl, capfd):
    def plan_for(batch):
        with acl.session(print_plans=1):
            run_case(acl, _attention([[0, 1]] * batch, [1 + i % 32 for i in range(batch)]))
        return capfd.readouterr().err.split("as built")[-1].split("belay:")[0].splitlines()

    few, many = plan_for(2), plan_for(300)
    assert len(few) == len(many)
    (reader,) = (step for step in many if "key%" in step)
    assert "paged-attention" in reader
