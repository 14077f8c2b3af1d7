"""Each C function against NumPy, on each back end. Results must be equal unless a test says not."""

import itertools
import os
from ctypes import c_double, c_longlong, c_ulonglong

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from .binding import DTYPES, AfError, code, dims, four

SHAPE = (5, 4, 3, 2)
SPAN = (1, 1, 0)


@pytest.fixture
def folded_types(backend):
    """PoCL takes seconds to compile each type's reduction and sort."""
    return list(map(np.dtype, ["f2", "f4", "c8"])) if backend == "opencl" else DTYPES


def draw(rng, shape, dtype):
    """Small whole numbers, with which arithmetic is exact in every type."""
    dtype = np.dtype(dtype)
    values = rng.integers(-9 * (dtype.kind in "ifc"), 2 if dtype.kind == "b" else 10, four(shape))
    return (values + 1j * np.roll(values, 1) if dtype.kind == "c" else values).astype(dtype)


def check(array, wanted):
    np.testing.assert_array_equal(array.numpy(), wanted.reshape(four(wanted.shape)), strict=True)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_moves(af, rng, dtype):
    x = draw(rng, SHAPE, dtype)
    a = af.strided(x)
    check(af("copy_array", a), x)
    check(af("flat", a), x.ravel("F"))
    check(af("moddims", a, *dims((10, 12))), x.reshape(10, 12, order="F"))
    check(af("moddims", a, *dims(())), x)
    check(af("reorder", a, 2, 0, 3, 1), x.transpose(2, 0, 3, 1))
    check(af("transpose", a, True), x.swapaxes(0, 1).conj().astype(dtype))
    check(af("tile", a, 2, 1, 3, 2), np.tile(x, (2, 1, 3, 2)))
    check(af("tile", x[:, :1], 1, 3, 1, 1), np.tile(x[:, :1], (1, 3, 1, 1)))
    check(af("shift", a, 2, -1, 7, 0), np.roll(x, (2, -1, 7), (0, 1, 2)))
    check(af("join", 1, a, x[:, :2]), np.concatenate([x, x[:, :2]], 1))
    check(af("lookup", a, np.array([2, 0, 2.0], "f4"), 2), x[:, :, [2, 0, 2]])
    first = np.empty(1, dtype)
    af.call("get_scalar", first.ctypes, a)
    assert first[0] == x.flat[0]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_select_and_replace(af, rng, dtype):
    x, y, keep = draw(rng, SHAPE, dtype), draw(rng, (5, 1, 3), dtype), draw(rng, SHAPE, bool)
    one = dtype.type(1)
    check(af("select", keep[:1], af.strided(x), y), np.where(keep[:1], x, y))
    check(af("select_scalar_l", keep, c_double(1), y), np.where(keep, one, y))
    check(af("select_scalar_r", keep, x, c_double(1)), np.where(keep, x, one))
    for a in af.array(x), af.strided(x):
        af.call("replace", a, af.array(keep), af.array(y))
        check(a, np.where(keep, x, y))
        af.call("replace_scalar", a, af.array(~keep), c_double(1))
        check(a, np.where(keep, one, y))


@pytest.mark.parametrize(
    ("suffix", "scalar", "dtype"),
    [("long", c_longlong(-(2**62) - 1), "i8"), ("ulong", c_ulonglong(2**64 - 3), "u8")],
)
def test_64_bit_scalars_stay_exact(af, suffix, scalar, dtype):
    x, keep, big = np.array([1, 2], dtype), np.array([True, False]), scalar.value
    check(af(f"constant_{suffix}", scalar, *dims((2,))), np.array([big, big], dtype))
    check(af(f"select_scalar_l_{suffix}", keep, scalar, x), np.array([big, 2], dtype))
    check(af(f"select_scalar_r_{suffix}", keep, x, scalar), np.array([1, big], dtype))
    af.call(f"replace_scalar_{suffix}", a := af.array(x), af.array(keep), scalar)
    check(a, np.array([1, big], dtype))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_elementwise(af, rng, dtype):
    x, y = draw(rng, SHAPE, dtype), draw(rng, (5, 1, 3), dtype)
    y[y == 0] = 1
    a = af.strided(x)
    for name, function in [("add", np.add), ("mul", np.multiply), ("eq", np.equal)]:
        check(af(name, a, y, True), function(x, y))
    for name, function in [("neq", np.not_equal), ("and", np.logical_and), ("or", np.logical_or)]:
        check(af(name, a, y, True), function(x, y))
    check(af("iszero", a), x == 0)
    check(af("not", a), x == 0)
    if dtype.kind != "b":
        check(af("sub", a, y, False), x - y)
    if dtype.kind != "c":
        check(af("div", a, y, False), (x / y).astype(dtype))
        check(af("mod", a, y, True), np.fmod(x, y).astype(dtype))
        for name in "lt", "le", "gt", "ge":
            check(af(name, a, y, True), getattr(x, f"__{name}__")(y))
        floats = dtype if dtype.kind == "f" else np.float32
        check(af("abs", a), abs(x).astype(floats))
    if dtype.kind in "biu":
        for name in "and", "or", "xor":
            check(af(f"bit{name}", a, y, True), getattr(x, f"__{name}__")(y))


@pytest.mark.parametrize(("dtype", "scale"), [("c8", 1e30), ("c16", 1e300)])
def test_complex_quotients_and_magnitudes_do_not_overflow(af, rng, dtype, scale):
    x, y = draw(rng, SHAPE, dtype), draw(rng, SHAPE, dtype) + 0.5
    close = {"rtol": 4 * np.finfo(dtype).eps}
    np.testing.assert_allclose(af("div", x * scale, y * scale, False).numpy(), x / y, **close)
    np.testing.assert_allclose(af("abs", x * scale).numpy(), abs(x * scale), **close)
    check(af("gt", x, y, False), abs(x) > abs(y))
    check(
        af("abs", np.array([0, complex(np.inf, np.nan)], dtype)), abs(np.array([0, np.inf], dtype))
    )


@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        ("?", "i1", "i1"),
        ("i1", "u1", "u1"),
        ("i4", "u2", "i4"),
        ("i8", "u8", "u8"),
        ("u8", "f2", "f2"),
        ("i8", "f4", "f4"),
        ("f8", "c8", "c16"),
        ("i4", "c8", "c8"),
    ],
)
def test_promotion(af, left, right, result):
    for pair in (left, right), (right, left):
        check(af("add", *(np.ones(3, dtype) for dtype in pair), False), np.full(3, 2, result))


def test_casts_and_special_values(af):
    x = np.array([-1.5, -0.0, 2.75, np.nan, np.inf], "f4")
    check(af("floor", x), np.floor(x))
    check(af("isnan", x), np.isnan(x))
    check(af("isnan", np.array([1j, complex(0, np.nan)], "c8")), np.array([False, True]))
    check(af("cast", x, code("i4")), np.array([-1, 0, 2, 0, 2**31 - 1], "i4"))
    for dtype in "?", "f2", "f8", "c8":
        check(af("cast", x, code(dtype)), x.astype(dtype))
    check(af("div", np.array([7], "i4"), np.array([0], "i4"), False), np.array([0], "i4"))


def test_a_b8_element_may_be_any_char(af):
    chars = np.array([3, 0, 1, -2], "i1")
    a = af("create_array", chars.ctypes, *dims((4,)), code(bool))
    assert list(af("shift", a, 1, 0, 0, 0).numpy().view("i1").flat) == [-2, 3, 0, 1]
    check(af("where", a), np.array([0, 2, 3], "u4"))
    check(af("sum", a, 0), np.array([3], "u4"))
    check(af("cast", a, code("f4")), chars.astype("f4"))


def check_reductions(af, rng, dtype):
    x = draw(rng, SHAPE, dtype)
    a = af.strided(x)
    wide = dtype if dtype.itemsize >= 4 else np.dtype(f"{dtype.kind.replace('b', 'u')}4")
    for dim in 0, 2:
        check(af("sum", a, dim), x.sum(dim, wide, keepdims=True))
        check(af("count", a, dim), (x != 0).sum(dim, "u4", keepdims=True))
    assert af.whole("sum", a) == x.sum(dtype=wide)
    assert af.whole("count", a) == np.count_nonzero(x)
    check(af("where", a), np.flatnonzero(x.ravel("F")).astype("u4"))
    for name in ("min", "max") * (dtype.kind != "c"):
        check(af(name, a, 1), getattr(x, name)(1, keepdims=True))
        assert af.whole(name, a) == getattr(x, name)()


def test_reductions(af, rng, folded_types):
    for dtype in folded_types:
        check_reductions(af, rng, dtype)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_min_and_max_ignore_nan_and_sum_does_not(af, dtype):
    x = np.array([[np.nan, 2, -1], [np.nan, np.nan, np.nan], [4, np.nan, 5]], dtype)
    check(af("min", x, 1), np.array([-1, np.inf, 4], dtype))
    check(af("max", x, 1), np.array([2, -np.inf, 5], dtype))
    assert af.whole("min", af.array(x)) == -1
    assert np.isnan(af("sum", x, 0).numpy()).all()


def test_sort(af, rng, folded_types):
    for x in (draw(rng, (37, 40, 2), dtype) for dtype in folded_types if dtype.kind != "c"):
        for dim in range(4):
            check(af("sort", x, dim, True), np.sort(x, dim))
        check(af("sort", af.strided(x), 1, False), np.sort(x, 1)[:, ::-1])


def test_sort_of_many_lines_takes_them_in_blocks(af, rng):
    x = rng.standard_normal((20011, 37, 2), np.float32)
    for dim in range(2):
        check(af("sort", x, dim, True), np.sort(x, dim))


def test_sort_is_stable_with_nan_last(af, rng):
    """Bits tell equal elements apart. Neighbouring floats differ only where a CPU's items end."""
    close = (np.float32(1).view("u4") + np.arange(40, dtype="u4")).view("f4")
    nans = np.array([0x7FC00001, 0xFFC00002], "u4").view("f4")
    pool = np.concatenate([close, nans, np.array([0.0, -0.0, np.inf, -np.inf, 1e-45, -3], "f4")])
    for length in [*range(1, 67), 200]:
        x = rng.choice(pool, (length, 45))
        wanted = np.take_along_axis(x, np.argsort(x, 0, kind="stable"), 0)
        assert af("sort", x, 0, True).numpy().tobytes() == wanted.tobytes(), length
        backward = np.take_along_axis(x[::-1], np.argsort(x[::-1], 0, kind="stable"), 0)[::-1]
        assert af("sort", x, 0, False).numpy().tobytes() == backward.tobytes(), length


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8", "c16"])
def test_matmul(af, rng, dtype):
    x, y = draw(rng, (5, 4, 3, 1), dtype), draw(rng, (4, 6, 1, 2), dtype)
    wanted = np.einsum("ij...,jk...->ik...", x, y)
    check(af("matmul", af.strided(x), y, 0, 0), wanted)
    check(af("matmul", x.swapaxes(0, 1), y.swapaxes(0, 1).conj(), 1, 2), wanted)
    check(af("matmul", x[:, :0], y[:0], 0, 0), np.zeros_like(wanted))


@pytest.mark.parametrize(
    "slides", [(3, 2, 1, 1, 0, 0), (2, 3, 2, 3, 1, 2), (5, 4, 9, 9, 0, 0), (1, 1, 1, 1, 0, 0)]
)
def test_unwrap(af, rng, slides):
    wx, wy, sx, sy, px, py = slides
    x = draw(rng, SHAPE, "i4")
    padded = np.pad(x, [(px, px), (py, py), (0, 0), (0, 0)])
    windows = sliding_window_view(padded, (wx, wy), (0, 1))[::sx, ::sy].transpose(4, 5, 0, 1, 2, 3)
    columns = windows.reshape(wx * wy, -1, *SHAPE[2:], order="F")
    check(af("unwrap", af.strided(x), *map(c_longlong, slides), True), columns)
    check(af("unwrap", x, *map(c_longlong, slides), False), columns.swapaxes(0, 1))


def test_range_and_iota(af):
    for dim in range(4):
        check(af("range", *dims(SHAPE), dim, code("i2")), np.indices(SHAPE, "i2")[dim])
    numbers = np.arange(6, dtype="f4").reshape(2, 3, order="F")
    check(af("iota", *dims((2, 3)), *dims((2, 2)), code("f4")), np.tile(numbers, (2, 2)))


def split_mix(seed, count):
    z = np.uint64(seed) + np.arange(1, count + 1, dtype="u8") * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        z = (z ^ z >> np.uint64(shift)) * np.uint64(factor)
    return z


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_randu_continues_one_stream(af, dtype):
    assert split_mix(0, 1)[0] == 0xE220A8397B1DCDAF  # the generator's published first output
    floats = dtype.kind in "fc"
    bits = np.finfo(dtype).nmant + 1 if floats else 1 if dtype.kind == "b" else 8 * dtype.itemsize
    top = split_mix(2**63 + 5, 600 if dtype.kind == "c" else 300) >> np.uint64(64 - bits)
    wanted = (top / 2**bits).astype(np.finfo(dtype).dtype).view(dtype) if floats else top
    af.call("set_seed", c_ulonglong(2**63 + 5))
    for part in wanted[:100], wanted[100:]:
        shape = (len(part) // 4, 4)
        check(af("randu", *dims(shape), code(dtype)), part.astype(dtype).reshape(shape, order="F"))


def random_pick(rng, length):
    """An index, and the places that it names."""
    kind = rng.integers(4)
    if kind == 0:
        return SPAN, np.arange(length)
    if kind == 1:
        places = rng.permutation(length)[: rng.integers(1, length + 1)]
        return places.astype(rng.choice(["i4", "u4", "i8", "f4", "u1"])), places
    begin, end = map(int, rng.integers(length, size=2))
    step = int(rng.integers(1, 3)) * (1 if begin <= end else -1)
    pick = (begin - length * (kind == 2), end - length * (kind == 3), step)
    return pick, np.arange(begin, end + np.sign(step), step)


@pytest.mark.parametrize("dtype", ["f4", "c16"])
def test_indexing_and_assignment(af, rng, dtype):
    for case in range(60):
        x = draw(rng, SHAPE, dtype)
        picks, places = zip(*(random_pick(rng, length) for length in SHAPE), strict=True)
        a, part = (af.strided if case % 2 else af.array)(x), np.ix_(*places)
        before, wanted_before = af("index_gen", a, *af.indices(picks)), x[part]
        value = draw(rng, x[part].shape if case % 3 else (1,), dtype if case % 5 else "i2")
        af.assign(a, picks, af.array(value))
        x[part] = value
        check(a, x)
        check(before, wanted_before)


def test_one_index_counts_all_the_elements(af, rng):
    x, places = draw(rng, SHAPE, "f4"), np.array([119, 7, 64, 7], "i4")
    a, flat = af.strided(x), x.ravel("F")
    check(af("index_gen", a, *af.indices([(3, -1, 50)])), flat[3::50])
    check(af("index_gen", a, *af.indices([places])), flat[places])
    af.assign(a, [places], af.array(np.array([[20, 21, 22, 23]], "f4")))
    flat[[119, 64, 7]] = 20, 22, 23  # of repeats, the last wins
    check(a, flat.reshape(SHAPE, order="F"))


@pytest.mark.parametrize("length", [10, 100_000])
def test_overlapping_assignment_reads_the_old_values(af, length):
    x = np.arange(length, dtype="i4")
    for count in 3, length - 1:
        a = af.array(x)
        af.assign(a, [(1, count, 1)], af("index_gen", a, *af.indices([(0, count - 1, 1)])))
        check(a, np.concatenate([x[:1], x[:count], x[count + 1 :]]))
    a = af.array(x)
    af.assign(a, [(-1, 0, -1)], a)
    check(a, x[::-1])
    af.assign(a, [a], a)  # its own index too
    check(a, x)


def test_a_change_shows_through_no_other_handle(af, rng):
    x, nothing = draw(rng, (4, 4), "f4"), af.array(np.zeros((4, 4), bool))
    a = af.array(x)
    sharers = [af("retain_array", a), af("reorder", a, 0, 1, 2, 3), af("cast", a, code("f4"))]
    af.call("replace_scalar", sharers[0], nothing, c_double(50))
    af.assign(sharers[1], [SPAN], af.array(np.array([60], "f4")))
    check(af("assign_gen", a, *af.indices([SPAN]), np.array([70], "f4")), np.full_like(x, 70))
    check(a, x)
    af.call("replace_scalar", a, nothing, c_double(80))
    for array, wanted in zip([*sharers, a], [50, 60, x, 80], strict=True):
        check(array, np.full_like(x, wanted))

    tiled = af("tile", x[:, :1], 1, 4, 1, 1)  # all its columns are one in memory
    af.assign(tiled, [SPAN, (1, 1, 1)], af.array(x[:, 1]))
    check(tiled, x[:, [0, 1, 0, 0]])


@pytest.mark.parametrize("shape", [(3, 3), (0, 3), (3, 0, 2)])
def test_a_constant_or_empty_array_acts_like_any_other(af, shape):
    x = np.full(four(shape), 2, "f4")
    constant, stored = af("constant", c_double(2), *dims(shape), code("f4")), af.array(x)
    calls = [
        lambda a: ("add", a, a, False),
        lambda a: ("select", af("gt", a, stored, False), a, a),
        lambda a: ("cast", a, code("c8")),
        lambda a: ("flat", a),
        lambda a: ("tile", a, 2, 1, 1, 2),
        lambda a: ("shift", a, 1, 1, 0, 0),
        lambda a: ("join", 1, a, a),
        lambda a: ("sum", a, 0),
        lambda a: ("min", a, 1),
        lambda a: ("sort", a, 1, True),
        lambda a: ("where", a),
        lambda a: ("matmul", a, a, 1, 0),
        lambda a: ("lookup", a, np.zeros(2, "i4"), 3),
        lambda a: ("assign_gen", a, *af.indices([(0, -1, 1)]), np.ones(1, "f4")),
    ]
    for call in calls:
        check(af(*call(constant)), af(*call(stored)).numpy())
    check(constant, x)
    assert af.whole("sum", constant) == x.sum()


@pytest.mark.parametrize("dim", range(4))
def test_each_dimension_may_exceed_a_grids_limit(af, rng, dim):
    shape = tuple(70_001 if axis == dim else 1 + (axis == (dim + 1) % 4) for axis in range(4))
    x, keep = draw(rng, shape, "f4"), draw(rng, shape, bool)
    a = af.array(x)
    af.call("replace_scalar", a, af.array(keep), c_double(np.nan))
    hidden = np.where(keep, x, np.float32("nan"))
    check(a, hidden)
    check(af("min", a, dim), np.nanmin(hidden, dim, keepdims=True))
    check(af("sort", a, dim, True), np.sort(hidden, dim))


def test_more_elements_than_32_bits_count(af, backend):
    if backend == "opencl" or os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") < 6 << 30:
        pytest.skip("needs 6 GiB of memory, and is slow on PoCL")
    side = 46_349
    column, keep = (np.arange(side) % 251).astype("u1"), np.arange(side) % 3 == 0
    a = af("tile", column, 1, side, 1, 1)
    af.call("replace_scalar", a, af("tile", keep[None], side, 1, 1, 1), c_double(255))
    af.assign(a, [(side * side - 1, -1, 1)], af.array(np.array([7], "u1")))
    last_row = np.append(np.where(keep, column[-1], 255)[:-1], np.uint8(7))
    check(af("index_gen", a, *af.indices([(-1, -1, 1), SPAN])), last_row[None])
    check(af("index_gen", a, *af.indices([SPAN, (-2, -2, 1)])), column)


@pytest.mark.parametrize(("bad", "writes"), list(itertools.product([4, -1], [False, True])))
def test_a_bad_index_is_reported_once_by_the_next_wait(af, bad, writes):
    x = np.ones((3, 4), "f4")
    a, picks = af.array(x), [SPAN, np.array([0, bad], "i4")]
    if writes:
        af.assign(a, picks, af.array(np.zeros(1, "f4")))
    else:
        af("index_gen", a, *af.indices(picks))
    with pytest.raises(AfError, match=rf"103: af_sync: af_\w+_gen: .*\[1\] is {bad}, but axis 1"):
        af.call("sync", -1)
    check(a, x)
