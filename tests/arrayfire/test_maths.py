"""Element-wise functions, random numbers and rearrangements against NumPy, on each back end."""

import math
from ctypes import byref, c_char_p, c_double, c_longlong, c_ulonglong, c_void_p

import numpy as np
import pytest

from .binding import DTYPES, AfError, code, dims
from .test_values import check, draw

SHAPE = (5, 4, 3, 2)
ANALYTIC = {name: getattr(np, name) for name in ("exp", "log", "sqrt")} | {
    f"{'a' * inverse}{name}": getattr(np, f"{'arc' * inverse}{name}")
    for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    for inverse in (0, 1)
}
REAL = {
    **{name: getattr(np, name) for name in ("expm1", "log1p", "log2", "log10", "cbrt")},
    **{name: np.vectorize(getattr(math, name)) for name in ("erf", "erfc", "lgamma")},
    "tgamma": np.vectorize(math.gamma),
    "factorial": np.vectorize(lambda x: math.gamma(x + 1)),
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "pow2": np.exp2,
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def check_near(array, wanted, dtype, floor=0):
    """The manual's bound: 16 units in the last place of the result, or of `floor` if greater."""
    values, bound = array.numpy(), 16 * np.finfo(dtype).eps
    assert values.dtype == dtype
    np.testing.assert_allclose(values.ravel("F"), wanted.ravel("F"), bound, bound * floor)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_real_functions(af, rng, dtype):
    x = (rng.integers(-300, 300, 500) * 2 + 1).astype(dtype) / 128
    for name, function in (ANALYTIC | REAL).items():
        check_near(af(name, x), function(x.astype("f8")), dtype, name == "lgamma" or 1e-3)
    y = np.roll(x, 1)
    for name, function in ("pow", np.power), ("atan2", np.arctan2), ("hypot", np.hypot):
        size = abs(x) + 0.5
        check_near(af(name, size, y, False), function(size.astype("f8"), y), dtype)
    check_near(af("root", np.full_like(x, 4), abs(x), False), abs(x.astype("f8")) ** 0.25, dtype)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_functions_and_their_cuts(af, rng, dtype):
    cuts = [complex(a, b) for a in (-2, 2, 0.5) for b in (0.0, -0.0)]
    cuts += [complex(z.imag, z.real) for z in cuts]
    z = np.array([*cuts, *(rng.uniform(-3, 3, (300, 2)) @ [1, 1j])], dtype)
    for name, function in ANALYTIC.items():
        check_near(af(name, z), function(z.astype("c16")), dtype, name == "log")
    check_near(af("tanh", z + 1000), np.ones(z.size), dtype)
    check_near(af("sqrt", 0 * z), 0 * z, dtype)
    for w in np.roll(z, 1) / 2, z.real:
        check_near(af("pow", z, w, False), z.astype("c16") ** w, dtype)
        check_near(af("pow", 0 * z, 1 + w * 0, False), 0 * z, dtype)
    check_near(af("arg", z), np.angle(z), z.real.dtype)
    check(af("real", z), z.real)
    check(af("imag", z), z.imag)
    check(af("conjg", z), z.conj())
    check(af("cplx2", z.real, z.imag, False), z)
    check(af("cplx", z.real), z.real.astype(dtype))
    check(af("maxof", z, z * 2j, False), z * 2j)
    check(af("isinf", np.array([1, complex(0, -np.inf)], dtype)), np.array([False, True]))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_exact_functions(af, dtype):
    below_half, odd = np.nextafter(np.array(0.5, dtype), 0), 1 / np.finfo(dtype).eps + 1
    x = np.array([-2.5, -0.5, -0.0, below_half, 0.5, 1.5, 2.6, odd, -np.inf], dtype)
    check(af("round", x), np.array([-3, -1, 0, 0, 1, 2, 3, odd, -np.inf], dtype))
    for name in "trunc", "ceil", "isinf":
        check(af(name, x), getattr(np, name)(x))
    check(af("sign", x), np.signbit(x).astype(dtype))
    for y in np.ones(1, dtype), np.array([-0.75], dtype), np.array([np.inf], dtype):
        check(af("rem", x[:-1], y, True), np.vectorize(math.remainder)(x[:-1], y).astype(dtype))
    y = np.array([0, np.nan], dtype).reshape(1, 2)
    check(af("minof", x, y, False), np.minimum(x[:, None], y))
    check(af("maxof", x, y, False), np.maximum(x[:, None], y))


@pytest.mark.parametrize("dtype", [d for d in DTYPES if d.kind in "iu"], ids=str)
def test_integer_functions(af, rng, dtype):
    x, small = draw(rng, SHAPE, dtype), rng.integers(1, 3, SHAPE).astype(dtype)
    check(af("bitshiftl", x, small, False), x << small)
    check(af("bitshiftr", x, small, False), x >> small)
    check(af("bitnot", x), ~x)
    check(af("pow", x, small, False), x**small)
    check(af("pow2", small), 2**small)
    check(af("rem", x, small + 2, False), np.fmod(x, small + 2))
    check(af("clamp", x, small, small + 3, False), np.clip(x, small, small + 3))
    check(af("sqrt", x * x), abs(x).astype("f4"))


@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "c16"])
def test_diagonals_and_pieces(af, rng, dtype):
    x = draw(rng, SHAPE, dtype)
    a, eye = af.strided(x), np.eye(5, 4, dtype=bool)[..., None, None]
    below = np.tri(5, 4, -1, bool)[..., None, None]
    zero, one = np.zeros(1, dtype), np.ones(1, dtype)
    check(af("identity", *dims(SHAPE), code(dtype)), np.broadcast_to(eye, SHAPE).astype(dtype))
    check(af("lower", a, False), np.where(below | eye, x, zero))
    check(af("upper", a, True), np.where(eye, one, np.where(below, zero, x)))
    for above in -2, 0, 1:
        check(af("diag_extract", a, above), np.moveaxis(x[:4].diagonal(above), 2, 0)[:, None])
        columns = x[:, :, 0, 0]
        wanted = np.stack([np.diag(column, above) for column in columns.T], 2)
        check(af("diag_create", columns, above), wanted)
    check(af("flip", a, 2), np.flip(x, 2))
    pieces = [a, af.array(np.zeros(0, "f8")), af.array(x[:, :1]), a]
    handles = (c_void_p * 4)(*(piece._as_parameter_ for piece in pieces))
    check(af("join_many", 1, 4, handles), np.concatenate([x, x[:, :1], x], 1))


@pytest.mark.parametrize(("kind", "mode"), [*enumerate(["constant", "symmetric", "edge", "wrap"])])
def test_borders(af, rng, kind, mode):
    x = draw(rng, SHAPE, "c8")
    padded = af("pad", af.strided(x), *dims((2, 0, 7)), *dims((1, 3)), kind)
    check(padded, np.pad(x, [(2, 1), (0, 3), (7, 0), (0, 0)], mode))


@pytest.mark.parametrize("dtype", ["f4", "i4", "u4", "i2"])
@pytest.mark.parametrize("length", [10, 17, 37, 64])
def test_many_short_lines_are_sorted_stably(af, rng, dtype, length, backend):
    if backend != "cpu":
        pytest.skip("only the CPU sorts them in a way of its own")
    x = rng.integers(-(2**31), 2**31, (100, length)).astype(dtype)
    if dtype == "f4":
        x[70, ::3], x[70, 1::3], x[3, 5], x[3, 9] = 0.0, -0.0, -np.nan, np.inf
    for dim, lines in (1, x), (0, x.T):
        ascending = af("sort", lines, dim, True).numpy()[..., 0, 0]
        assert ascending.tobytes() == np.sort(lines, dim, stable=True).tobytes()
        check(af("sort", lines, dim, False), np.flip(ascending, dim))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c8"])
def test_normal_numbers(af, dtype):
    def normal():
        values = af("randn", *dims((40000,)), code(dtype)).numpy().ravel()
        return values.view(values.real.dtype).astype("f8")

    af.call("set_seed", c_ulonglong(5))
    first, second = normal(), normal()
    for bound in -2, -0.5, 0, 1, 3:
        assert np.mean(first < bound) == pytest.approx((1 + math.erf(bound / 2**0.5)) / 2, abs=0.01)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.02
    assert not np.isin(first, second).all()
    af.call("set_seed", c_ulonglong(5))
    np.testing.assert_array_equal(normal(), first)


def test_engines_are_independent_but_copies_share_their_place(af):
    def uniform(engine, count):
        return af("random_uniform", *dims((count,)), code("f4"), engine).numpy().ravel()

    philox, copy, threefry, seed = c_void_p(), c_void_p(), c_void_p(), c_ulonglong()
    af.call("create_random_engine", byref(philox), 100, c_ulonglong(9))
    af.call("create_random_engine", byref(threefry), 200, c_ulonglong(9))
    af.call("retain_random_engine", byref(copy), philox)
    af.call("set_seed", c_ulonglong(9))
    wanted = af("randu", *dims((8,)), code("f4")).numpy().ravel()
    assert [*uniform(philox, 3), *uniform(copy, 5)] == list(wanted)
    assert not np.isin(uniform(threefry, 8), wanted).any()
    af.call("release_random_engine", philox)
    af.call("random_engine_get_seed", byref(seed), copy)
    assert seed.value == 9
    with pytest.raises(AfError, match=r"202: .* has been released"):
        uniform(philox, 1)
    af.call("release_random_engine", copy)
    af.call("release_random_engine", threefry)


def test_text_by_rows_and_by_columns(af):
    a, text = af.array(np.array([[1, 2], [3, 4]], "i4")), c_char_p()
    for by_rows, first_line in (True, b"1 2"), (False, b"1 3"):
        af.call("array_to_string", byref(text), b"%s", a, 0, by_rows)
        lines = [b" ".join(line.split()) for line in text.value.splitlines()]
        af.call("free_host", text)
        assert lines[:3] == [b"%s", b"[2 2 1 1]", first_line]


def test_a_strided_array(af):
    data, strides = np.arange(20.0), (c_longlong * 2)(1, 5)
    a = af("create_strided_array", data.ctypes, c_longlong(6), *dims((3, 2)), strides, 2, 1)
    check(a, data.reshape(4, 5).T[1:4, 1:3])


@pytest.mark.parametrize(
    ("error", "name", "dtype", "more"),
    [
        ("202: af_erf: .* c32; it must be real", "erf", "c8", []),
        ("204: af_bitnot: .* f32; they must be integers", "bitnot", "f4", []),
        ("301: af_atan2: .* s32; they must be f16", "atan2", "i4", [np.ones((2, 2), "i4"), False]),
        ("203: af_pow: .* outside a batch", "pow", "f4", [np.ones(1, "f4"), False]),
        ("203: af_diag_extract: .* number 3", "diag_extract", "f4", [3]),
        ("202: af_flip: dim is 4", "flip", "f4", [4]),
    ],
)
def test_refusals(af, error, name, dtype, more):
    with pytest.raises(AfError, match=error):
        af(name, np.ones((2, 2), dtype), *more)


def test_constants_alone_are_worked_out(af):
    four = af("constant", c_double(4), *dims((3, 2)), code("f4"))
    check(af("cplx2", af("sqrt", four), four, False), np.full((3, 2), 2 + 4j, "c8"))
    check(af("sqrt", af("cplx", four)), np.full((3, 2), 2, "c8"))


def test_an_empty_array_may_have_any_type(af):
    empty = np.zeros(0, "f4")
    check(af("bitand", empty, empty, False), empty)
    check(af("select", empty, empty, empty), empty)
