"""An install that has been moved, and a user whose environment knows nothing of Belay."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

TOOLKIT = "lib/belay/ascend-toolkit/latest"


@dataclass
class Install:
    prefix: Path

    @property
    def toolkit(self):
        return self.prefix / TOOLKIT

    @property
    def belay(self):
        return self.prefix / "bin/belay"

    def copy_to(self, folder):
        return Install(shutil.copytree(self.prefix, folder, symlinks=True))


@dataclass
class Example:
    source: Path

    def check(self, result, soc="Ascend910B3"):
        assert result.stdout.splitlines() == [
            f"aclnnLtScalar on {soc}",
            " 2.5 < 0 is false",
            " 0.0 < 0 is false",
            "-1.5 < 0 is true",
            "-4.0 < 0 is true",
            "-0.5 < 0 is true",
            " 3.0 < 0 is false",
        ]
        assert result.stderr == ""


@pytest.fixture(scope="session")
def install(prefix, tmp_path_factory):
    first = tmp_path_factory.mktemp("install") / "first"
    if (prefix / "cmake_install.cmake").exists():
        subprocess.run(["cmake", "--install", prefix, "--prefix", first], check=True)
    else:
        shutil.copytree(prefix, first, symlinks=True)
    return Install(first.rename(first.with_name("moved here")))


@pytest.fixture(scope="session")
def example():
    return Example(Path(__file__).parents[2] / "examples/lt_scalar.c")


@pytest.fixture
def environment(tmp_path):
    return {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "LC_ALL": "C"}


@pytest.fixture
def run(tmp_path, environment):
    """Runs a command in an empty folder and asserts its status. None in `env` unsets a variable."""

    def run(*command, status=0, env=None, stdin=""):
        variables = environment | (env or {})
        result = subprocess.run(
            command,
            cwd=tmp_path,
            env={name: str(value) for name, value in variables.items() if value is not None},
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result

    return run


@pytest.fixture
def belay(run, install):
    return lambda *arguments, **options: run(install.belay, *arguments, **options)


@pytest.fixture
def script(tmp_path):
    """Writes an executable shell script."""

    def script(name, body):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    return script
