import numpy as np
import pytest
from support.backends import GENERAL

from .binding import BACKEND_CODES, ArrayFire


@pytest.fixture(scope="module")
def settings(backend):
    """PoCL is slow to compile specialised kernels, and tests/conformance covers those."""
    return {"backend": backend} | ({"specialise": GENERAL} if backend == "opencl" else {})


@pytest.fixture(scope="module")
def af(acl, toolkit, settings):
    """Ending the session stops the runtime, as the other tests of this process expect."""
    with acl.session(**settings):
        library = ArrayFire(toolkit)
        library.call("set_backend", BACKEND_CODES[settings["backend"]])
        yield library


@pytest.fixture
def rng():
    return np.random.default_rng(7)
