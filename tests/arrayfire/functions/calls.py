"""Calls from NumPy arrays to NumPy arrays, and the bounds within which results must agree."""

from ctypes import byref, c_double, c_float, c_longlong, c_void_p

import numpy as np

from ..binding import Array, four

# The greatest error, as a share of the greatest magnitude in the result. The manual has this table.
BOUNDS = {"float16": 2e-3, "float32": 2e-5, "float64": 1e-12}

# Stands for an output that is a pair of doubles.
NUMBER = 0


class Calls:
    def __init__(self, af):
        self.af = af

    def argument(self, x):
        if isinstance(x, np.ndarray):
            return self.af.strided(x) if x.size else self.af.array(x)
        if isinstance(x, np.float32):
            return c_float(x)
        if isinstance(x, float):
            return c_double(x)
        return c_longlong(x) if isinstance(x, int) else x

    def raw(self, name, *arguments):
        self.af.call(name, *map(self.argument, arguments))

    def __call__(self, name, *arguments, outputs=1):
        """Every array goes in as a strided view."""
        if outputs == NUMBER:
            real, imaginary = c_double(), c_double()
            self.raw(name, byref(real), byref(imaginary), *arguments)
            return complex(real.value, imaginary.value)
        handles = [c_void_p() for _ in range(outputs)]
        self.raw(name, *map(byref, handles), *arguments)
        results = [Array(self.af, handle).numpy() for handle in handles]
        return results[0] if outputs == 1 else results


def normal(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


def small(rng, shape, dtype):
    """Whole numbers with many ties, whose sums are exact in every type."""
    dtype = np.dtype(dtype)
    values = rng.integers(-3 * (dtype.kind in "ifc"), 2 if dtype.kind == "b" else 4, shape)
    return (values + 1j * np.roll(values, 1) if dtype.kind == "c" else values).astype(dtype)


def same(got, wanted, dtype=None):
    wanted = np.asarray(wanted, dtype)
    np.testing.assert_array_equal(got, wanted.reshape(four(wanted.shape)), strict=True)


def close(got, wanted, dtype, condition=1):
    """`got` is an array of `dtype`, or a number that was worked out in that type."""
    wanted = np.asarray(wanted)
    if not isinstance(got, complex):
        assert (got.dtype, four(got.shape)) == (np.dtype(dtype), four(wanted.shape))
        got = got.reshape(wanted.shape)
    bound = BOUNDS[np.finfo(dtype).dtype.name] * condition * np.abs(wanted).max()
    np.testing.assert_allclose(got, wanted, rtol=0, atol=bound)
