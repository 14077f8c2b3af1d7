import numpy as np
import pytest
import torch
from support.acl import Acl

from .machine import Machine, instruction_sets


@pytest.fixture(scope="session")
def acl(toolkit):
    return Acl(toolkit)


@pytest.fixture(scope="session")
def machine(acl, prefix):
    return Machine(acl, instruction_sets(prefix))


@pytest.fixture(autouse=True)
def _quiet_oracles():
    """Oracles overflow on purpose, and PyTorch's idle threads would spin beside Belay's."""
    torch.set_num_threads(1)
    with np.errstate(all="ignore"):
        yield
