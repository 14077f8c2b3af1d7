"""With no GPU: every kind of kernel compiles with the real NVRTC, and fits CUDA's limits."""

import math
import re
from pathlib import Path

import pytest
from support.backends import GENERAL, SPECIALISED
from support.dtypes import BF16, BY_NAME, F16, F32, F64, I8, I32

from .sandbox import NO_CODE, TESTS, attempt, noting
from .shapes import Shapes

SOURCE = TESTS.parent / "src"
FLOAT_PRIMITIVES = ("softmax", "normalise")
PRIMITIVES = ("map", "transpose", "reduce", "arg_reduce", "scan", "sort", "gather", "scatter")
CHAINS = ("chain", "line_chain")
ATTENTION = ("attention", "attention_parts", "attention_gradient")
MOST_ELEMENTS_OF_A_THREAD = 1024
HUGE = NO_CODE | {"BELAY_DEVICE_MEMORY": "64T"}


def _programs():
    """The files of kernels/ that are whole kernels, rather than parts."""
    files = (SOURCE / "backend/gpu/kernels").glob("*.h")
    return {file.stem for file in files if re.search(r"\bvoid run\(", file.read_text())}


def _compiled(run):
    """Maps (program, arithmetic type) to its source."""
    assert run.result is None
    kernels = {}
    for source in (Path(path).read_text() for path in run.noted("compile")):
        (program,) = _programs() & set(re.findall(r'#line 1 ".*/kernels/(\w+)\.h"', source))
        kernels[program, re.findall(r"#define T (\w+)", source)[-1]] = source
    return kernels


def use_every_primitive(device, dtype_name):
    shapes, dtype = Shapes(device), BY_NAME[dtype_name]
    is_float = dtype in (F16, BF16, F32, F64)
    for primitive in (*PRIMITIVES, "count", *FLOAT_PRIMITIVES * is_float):
        shapes.run(primitive, dtype, (32, 4096), 1)
    if is_float:
        shapes.multiply((), 70, 70, 70, dtype, misalignment=1)
        shapes.bag(dtype)
    if dtype is not F64:
        shapes.multiply_groups(dtype)
    if dtype in (F16, F32):
        shapes.attend(dtype, 2, 70, 600, 128)
        shapes.attend(dtype, 2, 3, 3, 16, backward=True)
        shapes.lose(dtype, (32, 4096), 1)
        shapes.lose(dtype, (32, 4096), 1, backward=True)
    if dtype is I8:
        shapes.run("sort", dtype, (8192,), 0)


@pytest.mark.parametrize(
    ("dtype", "threshold", "capability"),
    [(F32, GENERAL, 90), (F16, SPECIALISED, 90), (F64, SPECIALISED, 75), (I8, SPECIALISED, 120)],
    ids=str,
)
def test_every_program_compiles(sandbox, dtype, threshold, capability):
    variables = {"BELAY_SPECIALISE": threshold, "MOCK_CAPABILITY": capability}
    kernels = _compiled(sandbox.run(use_every_primitive, dtype.name, **variables))
    unused = {"transposing_map", *CHAINS} if threshold == GENERAL else set()
    unused |= {"matmul", "gather_reduce", *FLOAT_PRIMITIVES} if dtype is I8 else set()
    unused |= {"grouped_matmul"} if dtype is F64 else set()
    unused |= set() if dtype is I8 else {"count_digits", "radix_pass"}
    unused |= set() if dtype in (F16, F32) else {*CHAINS, *ATTENTION}
    assert {program for program, _ in kernels} >= _programs() - unused


def add(device, dtype_name):
    Shapes(device).run("map", BY_NAME[dtype_name], (3,), 0)


@pytest.mark.parametrize(
    ("dtype", "name"),
    [(F32, "float"), (F64, "double"), (I32, "int32_t")],
    ids=str,
)
def test_every_expression_compiles(sandbox, dtype, name):
    """A general map has them all, as it chooses among them when it runs."""
    source = _compiled(sandbox.run(add, dtype.name))["map", name]
    assert "#define IS_SPECIALISED 0" in source
    assert (SOURCE / "engine/plan/expressions.def").read_text() in source


def launch_huge_shapes(device, primitive):
    """Returns each shape and axis with its error, and the threads that it launched."""
    shapes, reports = Shapes(device), []
    longest = 2**31 - 1 if primitive in ("sort", "scatter") else 2**36 + 1
    candidates = [(65_536, 65_537, 3), (3, 65_536, 65_537), (65_537, 3, 65_536)]
    candidates += [(longest, 2), (2, longest)]
    for shape in candidates:
        for axis in range(len(shape)):
            with noting("launch") as threads:
                error = attempt(lambda: shapes.run(primitive, F16, shape, axis))  # noqa: B023
            reports.append([shape, axis, error, sum(threads)])
    return reports


@pytest.mark.parametrize("primitive", [*PRIMITIVES, "replace", "count", *FLOAT_PRIMITIVES])
def test_launches_fit_the_limits(sandbox, primitive):
    """The mock refuses a launch that does not, and one cut short would have too few threads."""
    run = sandbox.run(launch_huge_shapes, primitive, **HUGE)
    for shape, axis, error, threads in run.result:
        assert not error, (shape, axis)
        most = shape[axis] if primitive == "scan" else 0  # a team may walk a whole line
        elements = shape[axis] if primitive == "count" else math.prod(shape)
        assert threads >= elements / max(most, MOST_ELEMENTS_OF_A_THREAD), (shape, axis)


HUGE_PRODUCTS = [
    ((70_000,), 8, 8, 8),
    ((300, 70_000), 8, 8, 8),
    ((), 2**32 + 1, 8, 8),
    ((), 8, 2**32 + 1, 8),
    ((), 8, 8, 2**32 + 1),
    ((), 2**21, 8, 2**21),
    ((), 1, 2**20, 2**20),
]


def multiply_huge_shapes(device):
    shapes, reports = Shapes(device), []
    for sizes in HUGE_PRODUCTS:
        for options in {}, {"transposed": True}, {"misalignment": 1}:
            with noting("product") as batches, noting("launch") as threads:
                error = attempt(lambda: shapes.multiply(*sizes, F16, **options))  # noqa: B023
            reports.append([sizes, options, error, sum(batches), sum(threads)])
    return reports


def test_products_fit_the_limits(sandbox):
    run = sandbox.run(multiply_huge_shapes, **HUGE)
    for (batch, rows, _, columns), options, error, products, threads in run.result:
        assert not error, (batch, rows, columns, options)
        outputs = math.prod(batch) * rows * columns
        assert products == math.prod(batch) or threads >= outputs / MOST_ELEMENTS_OF_A_THREAD
    assert run.result[0][3] == 70_000  # so cuBLAS is used


def lose(device, shape, repeats):
    """Returns the number of launches in each call."""
    counts = []
    for _ in range(repeats):
        with noting("launch") as threads:
            Shapes(device).lose(F32, shape, 0, backward=True)
        counts.append(len(threads))
    return counts


def test_a_large_formula_is_one_kernel_with_no_temporaries(sandbox):
    run = sandbox.run(lose, (1 << 14, 1 << 14), 1, **NO_CODE)
    assert run.result == [1]
    assert len(run.noted("allocate")) == 4  # its arguments


def test_a_small_formula_becomes_one_kernel_once_that_pays(sandbox):
    counts = sandbox.run(lose, (8, 8), 300, **NO_CODE).result
    assert counts[0] > 1
    assert counts[-1] == 1


def attend(device, queries, keys):
    with noting("launch") as threads, noting("allocate") as sizes:
        Shapes(device).attend(F16, 8, queries, keys, 128)
    return threads, max(sizes)


def test_attention_keeps_no_scores_in_memory(sandbox):
    threads, largest = sandbox.run(attend, 64, 1 << 20, **HUGE).result
    assert largest < 2 << 30  # the keys take half of that, and the scores would take all
    assert max(threads) >= 512 * 256  # so the keys were cut into parts


def use_a_graph_and_an_event(device):
    x, other = device.array([0.0] * 8), device.create("aclrtCreateStream")
    replay = device.capture(lambda: [device.increment(x) for _ in range(3)])
    for _ in range(10):
        replay()
    device.follow(other, device.acl.stream)
    device.increment(x, other)
    device.acl.synchronize(other)


def test_replays_and_waits_are_left_to_the_driver(sandbox):
    run = sandbox.run(use_a_graph_and_an_event, **NO_CODE)
    assert run.result is None
    assert len(run.noted("graph")) >= 8
    assert len(run.noted("launch")) <= 10
    assert len(run.noted("allocate")) == len(run.noted("free"))
