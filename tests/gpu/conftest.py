from contextlib import ExitStack

import pytest

from .device import Device


@pytest.fixture
def device(acl, backend):
    with acl.session(backend=backend), ExitStack() as stack:
        yield Device(acl, stack)
