"""The cache on disk saves compiles, and no state of it makes a program fail."""

import numpy as np
import pytest

ANSWERS = {"cuda": [0, 0, 0], "opencl": [2, 3, 4]}  # the mock's memory reads as zeros


def increment(device):
    x = device.array(np.int32([1, 2, 3]))
    device.increment(x)
    device.acl.synchronize()
    return x.read().tolist()


@pytest.fixture(params=ANSWERS)
def start(request, sandbox):
    """Starts a program that needs one kernel, and returns a function that counts its compiles."""
    if request.param == "opencl":
        request.getfixturevalue("needs_opencl")

    def start_program(**variables):
        wait = sandbox.start(
            increment, BELAY_BACKEND=request.param, BELAY_SPECIALISE=1, **variables
        )

        def count_compiles():
            run = wait()
            assert run.result == ANSWERS[request.param]
            return len(run.noted("compile"))

        return count_compiles

    return start_program


def _flip_a_bit(data):
    middle = len(data) // 2
    return data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]


def test_a_damaged_entry_is_compiled_again_and_a_sound_one_is_not(sandbox, start):
    assert start()() == 1
    (entry,) = sandbox.cache.iterdir()
    sound = entry.read_bytes()
    for damaged in b"", sound[: len(sound) // 2], _flip_a_bit(sound):
        entry.write_bytes(damaged)
        assert start()() == 1
    assert start()() == 0


def test_processes_may_fill_the_cache_at_once(sandbox, start):
    waits = [start() for _ in range(4)]
    assert sum(wait() for wait in waits) >= 1
    assert len(list(sandbox.cache.iterdir())) == 1
    assert start()() == 0


only_on_cuda = pytest.mark.parametrize("start", ["cuda"], indirect=True)


@only_on_cuda
def test_a_cache_that_cannot_be_written_costs_only_time(sandbox, start):
    """Permissions would not stop root, but a file where a folder should be does."""
    sandbox.cache.write_text("not a folder")
    assert start()() == 1
    assert sandbox.cache.read_text() == "not a folder"


@only_on_cuda
def test_an_entry_that_cannot_be_replaced_leaves_no_litter(sandbox, start):
    start()()
    (entry,) = sandbox.cache.iterdir()
    entry.unlink()
    entry.mkdir()
    assert start()() == 1
    assert list(sandbox.cache.iterdir()) == [entry]


@only_on_cuda
def test_each_architecture_has_its_own_entry(sandbox, start):
    start(MOCK_CAPABILITY=80)()
    (first,) = sandbox.cache.iterdir()
    assert start()() == 1
    (second,) = set(sandbox.cache.iterdir()) - {first}
    second.write_bytes(first.read_bytes())
    assert start()() == 1


@only_on_cuda
@pytest.mark.parametrize(
    ("variable", "below"), [("XDG_CACHE_HOME", "belay"), ("HOME", ".cache/belay")]
)
def test_the_default_folder(sandbox, start, variable, below):
    start(**{"BELAY_CACHE": "", "XDG_CACHE_HOME": ""} | {variable: sandbox.cache})()
    assert len(list((sandbox.cache / below).iterdir())) == 1
