"""Converts and loads models in this process, and runs programs as a user would."""

import itertools
import os
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import models
from support.user import runner

from .graphs import parse


@pytest.fixture(scope="session")
def pyacl(toolkit):
    return models.toolkit_module(toolkit, "acl")


@pytest.fixture
def convert(toolkit, tmp_path):
    numbers = itertools.count()

    def convert(text, *flags, opset=17):
        path = tmp_path / f"model{next(numbers)}.onnx"
        path.write_bytes(parse(text, opset).SerializeToString())
        return models.convert(toolkit, path, *flags)

    return convert


@pytest.fixture
def refusal(toolkit, convert):
    """The message of a conversion that must fail."""

    def refusal(text, *flags):
        with pytest.raises(models.toolkit_module(toolkit, "belay_atc.errors").ConversionError) as e:
            convert(text, *flags)
        return str(e.value)

    return refusal


@pytest.fixture
def device(request, acl):
    """A session, on each back end if the test takes `backend`. Gives what closes before it."""
    backend = request.getfixturevalue("backend") if "backend" in request.fixturenames else "cpu"
    with acl.session(backend=backend, threads=1, devices=2), ExitStack() as cleanup:
        yield cleanup


@pytest.fixture
def load(pyacl, device, convert):
    return lambda *words, **more: device.enter_context(
        models.loaded(pyacl, convert(*words, **more))
    )


@pytest.fixture
def run(prefix, tmp_path):
    """Runs a command in an empty home, with `belay` and this Python first on the PATH."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("ASCEND", "BELAY"))}
    # A driver's compiled kernels stay where they are.
    kept.setdefault("XDG_CACHE_HOME", str(Path.home() / ".cache"))
    path = f"{prefix / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    return runner(tmp_path, kept | {"PATH": path, "HOME": tmp_path})


@pytest.fixture(scope="session")
def program(prefix, tmp_path_factory):
    """program.c, built."""
    folder = tmp_path_factory.mktemp("program")
    source = Path(__file__).with_name("program.c")
    runner(folder, dict(os.environ))(prefix / "bin/belay", "cc", source, "-o", "program")
    return folder / "program"
