"""Fourier transforms, convolutions, filters and interpolation, against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.interpolate
import scipy.signal

from ..binding import AfError, dims
from .calls import close, normal, same, small

SHAPE = (10, 7, 3, 2)
NEAREST, LINEAR, CUBIC, LOWER, COSINE, SPLINE = 0, 1, 3, 4, 5, 8
SPATIAL, FREQUENCY = 1, 2


@pytest.mark.parametrize(("rank", "fft"), [(1, "fft"), (2, "fft2"), (3, "fft3")])
def test_fourier_transforms(call, af, rng, types, rank, fft):
    axes = tuple(reversed(range(rank)))
    for dtype, lengths in itertools.product(types("f4 c8 f8 c16"), (None, (29, 4, 5)[:rank])):
        x, result = normal(rng, SHAPE, dtype), np.result_type(dtype, "c8")
        given, size = lengths or (0,) * rank, lengths and lengths[::-1]
        forward = np.fft.fftn(x, size, axes)
        backward = np.fft.ifftn(x, size, axes, norm="forward")
        close(call(fft, x, 0.5, *given), forward / 2, result)
        close(call(f"i{fft}", x, 1.0, *given), backward, result)
        if x.dtype.kind == "f":
            half = np.fft.rfftn(x, size, axes)
            close(call(f"{fft}_r2c", x, 1.0, *given), half, result)
            wanted = np.fft.irfftn(half, size, axes, norm="forward")
            close(call(f"{fft}_c2r", half, 1.0, bool(lengths)), wanted, dtype)
        elif not lengths:
            for name, wanted in ((fft, forward), (f"i{fft}", backward)):
                array = af.array(x)
                call.raw(f"{name}_inplace", array, 2.0)
                close(array.numpy(), 2 * wanted, dtype)


def convolved(x, h, rank, expands):
    """ArrayFire's middle is the later of two, where SciPy's is the earlier."""
    batch = np.broadcast_shapes(x.shape[rank:], h.shape[rank:])
    xs, hs = (np.broadcast_to(a, a.shape[:rank] + batch) for a in (x, h))
    whole = np.empty([*(np.add(x.shape, h.shape)[:rank] - 1), *batch], x.dtype)
    for at in np.ndindex(batch):
        whole[..., *at] = scipy.signal.convolve(xs[..., *at], hs[..., *at], method="direct")
    middle = [slice(h.shape[d] // 2, h.shape[d] // 2 + x.shape[d]) for d in range(rank)]
    return whole if expands else whole[*middle]


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolutions(call, rng, types, rank):
    taps = (4, 3, 5)[:rank]
    shapes = [(SHAPE, (*taps, 1, 1, 1)[:4]), ((*SHAPE[:3], 1), (*(*taps, 1, 1)[:3], 2))]
    for dtype, pair, expands in itertools.product(types("f4 c8 f8 i4"), shapes, (0, 1)):
        x, h = (small(rng, shape, dtype) for shape in pair)
        wanted = convolved(x, h, rank, expands)
        same(call(f"convolve{rank}", x, h, expands, SPATIAL), wanted)
        for got in (
            call(f"convolve{rank}", x, h, expands, FREQUENCY),
            call(f"fft_convolve{rank}", x, h, expands),
        ):
            same(got, wanted) if dtype == "i4" else close(got, wanted, dtype)


def test_a_convolved_mask_holds_counts(call):
    counts = call("convolve1", np.array([1, 1, 0, 1], bool), np.ones(3, "f4"), 0, SPATIAL)
    same(counts.view("i1"), [2, 2, 2, 1], "i1")
    assert counts.dtype == bool


def test_separable_convolution(call, rng):
    x, down, across = (small(rng, shape, "f4") for shape in (SHAPE, 4, 3))
    for expands in (0, 1):
        wanted = convolved(x, np.outer(down, across)[..., None, None], 2, expands)
        same(call("convolve2_sep", down, across[None], x, expands), wanted)


def test_layers_and_their_gradients(call, rng):
    x, h = small(rng, (9, 8, 3, 2), "f4"), small(rng, (3, 2, 3, 4), "f4")
    lists = (*dims((2, 1)), *dims((1, 2)), *dims((1, 3)))

    def layer(x, h):
        dilated = np.zeros((3, 4, 3, 4), "f4")
        dilated[:, ::3] = h
        padded = np.pad(x, [(1, 1), (2, 2), (0, 0), (0, 0)])
        planes = [
            scipy.signal.convolve(padded, dilated[:, :, ::-1, k : k + 1], "valid", "direct")
            for k in range(4)
        ]
        return np.concatenate(planes, 2)[::2]

    y = layer(x, h)
    same(call("convolve2_nn", x, h, *lists), y)
    # The layer is linear in each argument, so a gradient is its transpose.
    incoming = small(rng, y.shape, "f4")
    of_filter, of_data = (
        call("convolve2_gradient_nn", incoming, x, h, y, *lists, k) for k in (1, 2)
    )
    for _ in range(4):
        dx, dh = small(rng, x.shape, "f4"), small(rng, h.shape, "f4")
        assert (of_data * dx).sum() == (incoming * layer(dx, h)).sum()
        assert (of_filter * dh).sum() == (incoming * layer(x, dh)).sum()


def test_recursive_filters(call, rng, types):
    for dtype, length, columns in itertools.product(types("f4 c8 f8"), (2, 300), (1, 3)):
        x, b = normal(rng, (length, 3), dtype), normal(rng, (4, columns), dtype)
        a = normal(rng, (3, columns), dtype) / 4
        a[0] = 2

        def filtered(a, b=b, x=x, columns=columns):
            picks = [(b[:, i % columns], a[:, i % columns], x[:, i]) for i in range(3)]
            return np.stack([scipy.signal.lfilter(*pick) for pick in picks], 1)

        close(call("fir", b, x), filtered(a[:1] / 2), dtype)
        close(call("iir", b, a[:1], x), filtered(a[:1]), dtype)
        close(call("iir", b, a, x), filtered(a), dtype)


def interpolated(y, at, method):
    """Along the first axis. Past the ends, the outermost values repeat."""
    grid = np.arange(len(y))
    if method in (NEAREST, LOWER):
        return y[np.floor(at + (method == NEAREST) / 2).astype(int)]
    if method == COSINE:
        at = np.floor(at) + (1 - np.cos(np.pi * (at % 1))) / 2
    if method in (LINEAR, COSINE):
        return scipy.interpolate.make_interp_spline(grid, y, 1)(at)
    rises = y[np.minimum(grid + 1, len(y) - 1)] - y[np.maximum(grid - 1, 0)]
    return scipy.interpolate.CubicHermiteSpline(grid, y, rises / (1 + (method == SPLINE)))(at)


@pytest.mark.parametrize("method", [NEAREST, LINEAR, CUBIC, LOWER, COSINE, SPLINE])
def test_interpolation(call, rng, types, method):
    for dtype in types("f4 c8 f8"):
        y = normal(rng, (6, 5, 2), dtype)
        down, across = (
            np.array(p, y.real.dtype) for p in ([0, 0.5, 2.25, 4.75, 5], [0.25, 3.5, 4])
        )
        wanted = interpolated(y, down, method)
        off = np.float32(7)
        at = np.append(down, np.array([-0.25, 5.25, np.nan], down.dtype))
        beyond = np.concatenate([wanted, np.full((3, 5, 2), 7)])
        close(call("approx1", y, at, method, off), beyond, dtype)
        got = call(
            "approx1_uniform_v2", y.swapaxes(0, 1), (3 - 2 * at)[None], 1, 3.0, -2.0, method, off
        )
        close(got, beyond.swapaxes(0, 1), dtype)
        wanted = interpolated(wanted.swapaxes(0, 1), across, method).swapaxes(0, 1)
        i, j = np.meshgrid(down, across, indexing="ij")
        close(call("approx2", y, i, j, method, off), wanted, dtype)
        got = call("approx2_uniform", y, j + 1, 1, 1.0, 1.0, 2 * i, 0, 0.0, 2.0, method, off)
        close(got, wanted, dtype)


LINE = np.ones(4, "f4")


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("fft", (LINE.astype("i4"), 1.0, 0), "204: .*type s32"),
        ("fft2", (LINE, 1.0, 0, 0), "203: .*at least 2 dimensions"),
        ("fft", (LINE, 1.0, 1 << 40), "203: .*from 1 to 2147483647"),
        ("convolve1", (np.ones((4, 2), "f4"), np.ones((2, 3), "f4"), 0, 0), "202: .*equal or 1"),
        ("convolve1", (LINE, LINE.astype("c8"), 0, 0), "204: .*imaginary part"),
        ("iir", (LINE, LINE[:0], LINE), "202: .*must have elements"),
        ("approx1", (LINE, LINE.astype("f8"), 1, np.float32(0)), "202: .*pos has type f64"),
        ("approx1", (LINE, LINE, 2, np.float32(0)), "202: .*method is 2"),
    ],
)
def test_refusals(call, name, arguments, message):
    with pytest.raises(AfError, match=message):
        call(name, *arguments)
