"""Products, decompositions and solvers, against NumPy and SciPy."""

import itertools
from ctypes import byref, c_bool, c_double, c_int, c_uint

import numpy as np
import pytest
import scipy.linalg

from ..binding import AfError
from .calls import NUMBER, close, normal, same

FLOATING = "f4 c8 f8 c16"
SHAPES = [(5, 5), (12, 12), (13, 9), (9, 13)]
CONJUGATE, UPPER, LOWER, UNIT_DIAGONAL = 4, 32, 64, 128


def matrix(result):
    return result[:, :, 0, 0]


def cases(rng, types):
    for dtype, shape in itertools.product(types(FLOATING), SHAPES):
        yield dtype, normal(rng, shape, dtype)


def test_gemm_and_dot(call, af, rng, types):
    for dtype in types(FLOATING):
        a, b, c = (normal(rng, shape, dtype) for shape in ((4, 3), (5, 4), (3, 5)))
        alpha, beta = normal(rng, (2, 1), dtype)
        product = alpha * (a.conj().T @ b.T)
        close(call("gemm", 2, 1, alpha.ctypes, a, b, beta.ctypes), product, dtype)
        total, copy = af.array(c), af.array(c)
        call.raw("gemm", byref(total._as_parameter_), 2, 1, alpha.ctypes, a, b, beta.ctypes)
        close(total.numpy(), product + beta * c, dtype)
        same(copy.numpy(), c)
        x, y = normal(rng, (2, 9), dtype)
        close(call("dot", x, y, CONJUGATE, 0), np.vdot(x, y), dtype)
        close(call("dot_all", x, y, 0, 0, outputs=NUMBER), x @ y, dtype)
        square = af.array(a[:3])
        call.raw("transpose_inplace", square, True)
        same(square.numpy(), a[:3].conj().T)


def test_lu(call, af, rng, types):
    for dtype, a in cases(rng, types):
        lower, upper, rows = call("lu", a, outputs=3)
        wanted = scipy.linalg.lu(a, p_indices=True)
        same(rows, np.argsort(wanted[0]), "i4")
        close(lower, wanted[1], dtype)
        close(upper, wanted[2], dtype)
        packed = af.array(a)
        pivots = call("lu_inplace", packed, True)
        wanted = scipy.linalg.lu_factor(a)
        same(pivots, wanted[1] + 1, "i4")
        close(packed.numpy(), wanted[0], dtype)
        if a.shape[0] == a.shape[1]:
            b, condition = normal(rng, (len(a), 2), dtype), np.linalg.cond(a)
            close(call("solve_lu", packed, pivots, b, 0), np.linalg.solve(a, b), dtype, condition)
            close(call("inverse", a, 0), np.linalg.inv(a), dtype, condition)
            close(call("det", a, outputs=NUMBER), np.linalg.det(a), dtype, condition)


def test_qr(call, af, rng, types):
    for dtype, a in cases(rng, types):
        (reflections, scales), _ = scipy.linalg.qr(a, mode="raw")
        for got, wanted in zip(
            call("qr", a, outputs=3), (*scipy.linalg.qr(a), scales), strict=True
        ):
            close(got, wanted, dtype)
        packed = af.array(a)
        close(call("qr_inplace", packed), scales, dtype)
        close(packed.numpy(), reflections, dtype)


def test_cholesky(call, af, rng, types):
    for dtype, order, upper in itertools.product(types(FLOATING), (4, 11), (True, False)):
        root = normal(rng, (order, 3 * order), dtype)
        a, info = root @ root.conj().T, c_int(-1)
        wanted = scipy.linalg.cholesky(a, lower=not upper)
        close(call("cholesky", byref(info), a, upper), wanted, dtype)
        assert info.value == 0
        packed = af.array(a)
        call.raw("cholesky_inplace", byref(info), packed, upper)
        close(packed.numpy(), wanted + (np.tril(a, -1) if upper else np.triu(a, 1)), dtype)
        a[2, 2] = -1
        call("cholesky", byref(info), a, upper)
        assert info.value == 3


def test_singular_values(call, rng, types):
    for dtype, a in cases(rng, types):
        u, s, vh = map(matrix, call("svd", a, outputs=3))
        close(s, scipy.linalg.svdvals(a), a.real.dtype)
        close((u[:, : len(s)] * s.T) @ vh[: len(s)], a, dtype)
        for unitary in (u, vh):
            close(unitary @ unitary.conj().T, np.eye(len(unitary)), dtype)
        thin = a[:, :3] @ a[:3]
        batch, rank = np.dstack([a, thin]), c_uint()
        wanted = np.dstack([np.linalg.pinv(m, 1e-5) for m in (a, thin)])
        close(call("pinverse", batch, 1e-6, 0), wanted, dtype, np.linalg.cond(a))
        call.raw("rank", byref(rank), thin, 1e-3)
        assert rank.value == 3
        a[1, 1] = np.inf
        assert all(np.isnan(factor).all() for factor in call("svd", a, outputs=3))


def test_solve(call, rng, types):
    for dtype, a in cases(rng, types):
        batch, b = np.dstack([a, a[::-1]]), normal(rng, (len(a), 3, 2), dtype)
        wanted = np.dstack([np.linalg.lstsq(batch[..., i], b[..., i])[0] for i in range(2)])
        close(call("solve", batch, b, 0), wanted, dtype, np.linalg.cond(a))
        if a.shape[0] != a.shape[1]:
            continue
        a, b = a / 4 + 2 * np.eye(len(a), dtype=dtype), b[..., 0]
        for side, unit in itertools.product((UPPER, LOWER), (0, UNIT_DIAGONAL)):
            wanted = scipy.linalg.solve_triangular(a, b, 0, side == LOWER, bool(unit))
            close(call("solve", a, b, side | unit), wanted, dtype)


def test_norms(call, rng, types):
    norm, got = np.linalg.norm, c_double()
    for dtype in types(FLOATING + " f2"):
        a = normal(rng, (6, 4), dtype)
        wide = a.astype("c16")
        wanted = [norm(wide.ravel(), p) for p in (1, np.inf, 2, 3)]
        wanted += [norm(wide, 1), norm(wide, np.inf), None, norm(norm(wide, 3, 0), 1.5)]
        for kind in (0, 1, 2, 3, 4, 5, 7):
            call.raw("norm", byref(got), a, kind, 3.0, 1.5)
            close(complex(got.value), wanted[kind], dtype)


def test_empty_matrices(call):
    empty, available = np.zeros(0, "f4"), c_bool()
    for name in ("lu", "qr", "svd"):
        assert [x.size for x in call(name, empty, outputs=3)] == [0, 0, 0]
    assert call("inverse", empty, 0).size == call("solve", empty, empty, 0).size == 0
    assert call("det", empty, outputs=NUMBER) == 1
    call.raw("is_lapack_available", byref(available))
    assert available.value


EYE = np.eye(3, dtype="f4")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("inverse", (EYE[:2], 0), "203: .*2 rows and 3 columns"),
        ("inverse", (EYE.astype("i4"), 0), "202: .*type s32"),
        ("inverse", (np.dstack([EYE, EYE]), 0), "207: .*at most 2 dimensions"),
        ("solve", (EYE, EYE[:2], 0), "203: .*only in their columns"),
        ("solve", (EYE, EYE.astype("f8"), 0), "205: .*must be the same"),
        ("solve", (EYE, EYE, 1), "301: .*options is 1"),
        ("solve_lu", (EYE, np.array([1, 4, 0], "i4"), EYE, 0), "202: .*2 elements of piv"),
        ("dot", (EYE, EYE, 0, 0), "207: .*lhs has dims"),
    ],
)
def test_refusals(call, name, arguments, message):
    with pytest.raises(AfError, match=message):
        call(name, *arguments)
