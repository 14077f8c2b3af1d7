import pytest
from support.backends import GENERAL


@pytest.fixture(scope="module")
def settings(backend):
    """PoCL is slow to compile specialised kernels, and tests/conformance covers those."""
    return {"backend": backend} | ({"specialise": GENERAL} if backend == "opencl" else {})
