"""Reductions, scans, sorting, sets and statistics, against NumPy."""

import itertools
from ctypes import byref, c_uint

import numpy as np
import pytest

from ..binding import AfError
from .calls import NUMBER, close, normal, same, small

SHAPE = (7, 4, 3, 2)
UFUNCS = {"sum": np.add, "product": np.multiply, "min": np.minimum, "max": np.maximum}
TRUTHS = {"all_true": np.logical_and, "any_true": np.logical_or, "count": np.add}
KEYS = np.array([5, 5, -1, 5, 5, 5, 2], "i4")
STARTS = [0, 2, 3, 6]


def widened(dtype):
    dtype = np.dtype(dtype)
    return dtype if dtype.itemsize >= 4 else np.dtype({"i": "i4", "f": "f4"}.get(dtype.kind, "u4"))


def reductions(x):
    """Each name with its ufunc and the terms that it combines."""
    yield "sum", np.add, x.astype(widened(x.dtype))
    yield "product", np.multiply, x if x.dtype == bool else x.astype(widened(x.dtype))
    if x.dtype.kind != "c":
        yield from ((name, UFUNCS[name], x) for name in ("min", "max"))
    for name, ufunc in TRUTHS.items():
        yield name, ufunc, (x != 0).astype("u4" if name == "count" else "?")


def test_reductions_in_each_form(call, rng, types):
    for dtype in types("f4 c8 f8 c16 ? i4 u4 u1 i8 u8 i2 u2 f2 i1"):
        x = small(rng, SHAPE, dtype)
        for name, ufunc, terms in reductions(x):
            for dim in (0, 2):
                same(call(name, x, dim), ufunc.reduce(terms, dim, terms.dtype, keepdims=True))
            total = ufunc.reduce(terms[:2, :2, :2, 0], None, terms.dtype)
            same(call(f"{name}_all_array", x[:2, :2, :2, 0]), total)
            assert call(f"{name}_all", x[:2, :2, :2, 0], outputs=NUMBER) == total
            keys, totals = call(f"{name}_by_key", KEYS, x.swapaxes(0, 1), 1, outputs=2)
            same(keys, KEYS[STARTS])
            same(totals, ufunc.reduceat(terms, STARTS, 0, terms.dtype).swapaxes(0, 1))


def test_nan_counts_as_a_given_value(call, rng, types):
    for dtype, name in itertools.product(types("f4 c8 f8"), ["sum", "product"]):
        x = small(rng, (7, 2), dtype)
        x[[1, 4], 0] = np.nan
        terms, ufunc = np.where(np.isnan(x), 2, x), UFUNCS[name]
        same(call(f"{name}_nan", x, 0, 2.0), ufunc.reduce(terms, 0, keepdims=True))
        same(call(f"{name}_nan_all_array", x, 2.0), ufunc.reduce(terms, None))
        assert call(f"{name}_nan_all", x, 2.0, outputs=NUMBER) == ufunc.reduce(terms, None)
        totals = call(f"{name}_by_key_nan", KEYS, x, 0, 2.0, outputs=2)[1]
        same(totals, ufunc.reduceat(terms, STARTS))


def test_extremes_with_their_places(call, rng, types):
    for dtype, name in itertools.product(types("f4 c8 f8 i2 u8"), ["min", "max"]):
        x = small(rng, SHAPE, dtype)
        if x.dtype.kind in "fc":
            x[0, 0, 0, 0] = x[3, 1, 1, 1] = np.nan

        def places_of(values, dim, name=name):
            keys = np.abs(values) if values.dtype.kind == "c" else values.astype(float)
            if name == "max":
                return np.nanargmax(keys, dim, keepdims=True)
            return keys.shape[dim] - 1 - np.nanargmin(np.flip(keys, dim), dim, keepdims=True)

        for dim in (0, 1, 3):
            values, places = call(f"i{name}", x, dim, outputs=2)
            same(places, places_of(x, dim), "u4")
            same(values, np.take_along_axis(x, places, dim))
            same(call(name, x, dim), values)
        place, flat = c_uint(), x.ravel("F")
        assert call(f"i{name}_all", byref(place), x, outputs=NUMBER) == flat[place.value]
        assert place.value == places_of(flat, 0)
        by_key = call(f"{name}_by_key", KEYS, x[:, 2, 0, 0], 0, outputs=2)[1]
        same(by_key, [run[places_of(run, 0)[0]] for run in np.split(x[:, 2, 0, 0], STARTS[1:])])


def test_ragged_maxima(call, rng):
    x, lengths = normal(rng, (6, 3), "f4"), np.array([[1, 6, 3]], "u4")
    values, places = call("max_ragged", x, lengths, 0, outputs=2)
    same(places, [[x[:n, i].argmax() for i, n in enumerate(lengths[0])]], "u4")
    same(values, np.take_along_axis(x, places[..., 0, 0], 0))


def test_scans(call, rng, types):
    for dtype in types("f4 c8 f8 i2 u1 i8 ?"):
        x = small(rng, (3, 7, 2), dtype)
        terms = x.astype(widened(dtype))
        keys = np.broadcast_to(KEYS[:, None], x.shape)
        same(call("accum", x, 2), np.cumsum(terms, 2, terms.dtype))
        for op, ufunc in enumerate(list(UFUNCS.values())[: 2 if dtype == "c8" else 4]):
            limits = np.iinfo(terms.dtype) if terms.dtype.kind in "iu" else None
            first = [0, 1, limits.max if limits else np.inf, limits.min if limits else -np.inf][op]
            for starts, arguments in (([0], ("scan", x)), (STARTS, ("scan_by_key", keys, x))):
                runs = np.split(terms, starts[1:], 1)
                wanted = np.concatenate([ufunc.accumulate(r, 1, r.dtype) for r in runs], 1)
                same(call(*arguments, 1, op, True), wanted)
                wanted = np.roll(wanted, 1, 1)
                wanted[:, starts] = first
                same(call(*arguments, 1, op, False), wanted)


def test_differences(call, rng, types):
    for dtype in types("f4 c8 i2 u8"):
        x = small(rng, SHAPE, dtype)
        for order, dim in itertools.product((1, 2), (0, 2)):
            same(call(f"diff{order}", x, dim), np.diff(x, order, dim))
        assert call("diff2", x, 3).size == 0
        if x.dtype.kind in "fc":
            for got, dim in zip(call("gradient", x, outputs=2), (0, 1), strict=True):
                same(got, np.gradient(x, axis=dim))


def test_sorting_is_stable(call, rng, types):
    for dtype, dim, ascending in itertools.product(types("f4 f8 i1 i8"), (0, 1), (True, False)):
        x, payload = small(rng, SHAPE, dtype), normal(rng, SHAPE, "c8")
        order = np.argsort(x if ascending else -x, dim, kind="stable")
        values, places = call("sort_index", x, dim, ascending, outputs=2)
        same(places, order, "u4")
        same(values, np.take_along_axis(x, order, dim))
        keys, moved = call("sort_by_key", x, payload, dim, ascending, outputs=2)
        same(keys, values)
        same(moved, np.take_along_axis(payload, order, dim))
        if dim == 0 and x.dtype.kind == "f":
            best, found = call("topk", x, 3, -1, 1 if ascending else 0, outputs=2)
            same(best, values[:3])
            same(found, places[:3])


def test_sets(call, rng, types):
    for dtype in types("f4 i8 u1"):
        a, b = (rng.integers(0, 30, n).astype(dtype) for n in (25, 18))
        same(call("set_unique", a[None], False), np.unique(a))
        same(call("set_unique", np.sort(a), True), np.unique(a))
        for other in (b, a[:1], a[:0], b + 50):
            same(call("set_union", a, other, False), np.union1d(a, other))
            same(call("set_intersect", a, other, False), np.intersect1d(a, other))


def test_statistics(call, rng, types):
    results = {"i2": "f4", "i8": "f8"}
    for dtype in types("f4 c8 f8 f2 i2 i8"):
        x, result = (10 * normal(rng, SHAPE, "c16") + 3), results.get(dtype, dtype)
        x = (x if dtype == "c8" else x.real).astype(dtype)
        wide, weights = x.astype("c16" if dtype == "c8" else "f8"), rng.uniform(1, 2, SHAPE)
        weights = weights.astype("f4")
        for dim, suffix in ((0, ""), (1, ""), (None, "_all")):

            def check(name, variant, wanted, *more, dim=dim, suffix=suffix, x=x, result=result):
                last, outputs = ((), NUMBER) if dim is None else ((dim,), 1)
                got = call(name + suffix + variant, x, *more, *last, outputs=outputs)
                close(got, wanted.reshape(()) if dim is None else wanted, result)

            mean = wide.mean(dim, keepdims=True)
            variance = ((wide - mean) ** 2).mean(dim, keepdims=True)
            count = x.size / mean.size
            check("mean", "", mean)
            check("var", "", variance, False)
            check("var", "_v2", variance * count / (count - 1), 1)
            centre = np.average(wide, dim, weights, keepdims=True)
            spread = np.average((wide - centre) ** 2, dim, weights, keepdims=True)
            check("mean", "_weighted", centre, weights)
            check("var", "_weighted", spread, weights)
            if dim is not None:
                both = call("meanvar", x, weights, 2, dim, outputs=2)
                close(both[0], centre, result)
                close(both[1], spread, result)
            if dtype not in ("c8", "f2"):
                check("stdev", "", wide.std(dim, keepdims=True))
                check("stdev", "_v2", wide.std(dim, ddof=1, keepdims=True), 1)
            if dtype in ("f4", "f8", "i2"):
                check("median", "", np.median(wide, dim, keepdims=True))


def test_correlation(call, rng):
    x = normal(rng, 50, "f4") + 100
    y = x + normal(rng, 50, "f4")
    close(call("cov", x, y, True), np.cov(x, y)[0, 1], "f4")
    close(call("cov_v2", x, y, 2), np.cov(x, y, ddof=0)[0, 1], "f4")
    close(call("corrcoef", x, y, outputs=NUMBER), np.corrcoef(x, y)[0, 1], "f4")


MATRIX = np.ones((4, 3), "f4")


@pytest.mark.parametrize(
    ("name", "arguments", "outputs", "message"),
    [
        ("sum_by_key", (KEYS, MATRIX, 0), 2, "202: .*as long as dimension 0"),
        ("sum_by_key", (MATRIX[:, 0], MATRIX, 0), 2, "204: .*keys has type f32.*u32, s32"),
        ("imax", (MATRIX[:0], 0), 2, "202: .*in is empty"),
        ("scan", (MATRIX, 0, 4, True), 1, "202: .*op is 4"),
        ("topk", (MATRIX, 5, 0, 0), 2, "202: .*from 1 to 4"),
        ("topk", (MATRIX, 2, 1, 0), 2, "301: .*dim is 1"),
        ("set_unique", (MATRIX, False), 1, "202: .*must be a vector"),
        ("mean", (MATRIX, 1 << 32), 1, "202: .*dim is 4294967296"),
        ("mean_weighted", (MATRIX, MATRIX.T, 0), 1, "202: .*weights has dims"),
    ],
)
def test_refusals(call, name, arguments, outputs, message):
    with pytest.raises(AfError, match=message):
        call(name, *arguments, outputs=outputs)
