import pytest

from .calls import Calls


@pytest.fixture
def call(af):
    return Calls(af)


@pytest.fixture
def types(backend):
    """Keeps only float32 and complex64 for OpenCL, as PoCL compiles each type's kernels slowly."""
    return lambda codes: [c for c in codes.split() if backend != "opencl" or c in ("f4", "c8")]
