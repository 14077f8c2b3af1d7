import pytest

from ..test_values import af, rng  # noqa: F401
from .calls import Calls


@pytest.fixture
def call(af):  # noqa: F811
    return Calls(af)


@pytest.fixture
def types(backend):
    """Keeps only float32 and complex64 for OpenCL, as PoCL compiles each type's kernels slowly."""
    return lambda codes: [c for c in codes.split() if backend != "opencl" or c in ("f4", "c8")]
