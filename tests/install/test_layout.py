"""The installed files, and builds that find them through CMake or pkg-config."""

import shlex
import shutil

import pytest
from support.backends import is_usable

CONSUMER = """
cmake_minimum_required(VERSION 3.21)
project(Consumer C)
find_package(Belay 0.1 REQUIRED)
message(STATUS "toolkit=${Belay_TOOLKIT_DIR}")
add_executable(app lt_scalar.c)
target_link_libraries(app PRIVATE Belay::ascendcl Belay::nnopbase Belay::opapi)
"""

ARRAYFIRE_CONSUMER = """
cmake_minimum_required(VERSION 3.21)
project(Consumer C)
find_package(ArrayFire 3.8 REQUIRED COMPONENTS CPU OpenCL CUDA Unified)
foreach(library af afcpu afcuda afopencl)
  add_executable(${library} backend.c)
  target_link_libraries(${library} PRIVATE ArrayFire::${library})
endforeach()
"""

# Asking starts no back end, so it works on any machine.
PRINT_BACKEND = """
#include <arrayfire.h>
#include <stdio.h>
int main(void) {
  af_backend backend = AF_BACKEND_DEFAULT;
  return af_get_active_backend(&backend) != AF_SUCCESS || printf("%d", backend) < 0;
}
"""
DEFAULT_BACKENDS = {"af": "1", "afcpu": "1", "afcuda": "2", "afopencl": "4"}


@pytest.fixture
def defaults(prefix):
    """Without a GPU, libafcuda uses the CPU."""
    return DEFAULT_BACKENDS | ({} if is_usable(prefix, "cuda") else {"afcuda": "1"})


def test_no_vendor_name_lies_outside_the_toolkit(install):
    assert [path.name for path in (install.prefix / "bin").iterdir()] == ["belay"]
    assert {path.name for path in (install.prefix / "lib").iterdir()} == {
        "belay",
        "cmake",
        "pkgconfig",
    }
    assert [path.name for path in (install.prefix / "lib/cmake").iterdir()] == ["Belay"]
    assert not (install.prefix / "include").exists()


@pytest.mark.parametrize(
    "path",
    [
        "opp",
        "compiler",
        "runtime/lib64/libascendcl.so",
        "acllib/include/acl/acl.h",
        "fwkacllib/lib64/libascendcl.so",
        "lib64/libacl_op_compiler.so",
        "lib64/libhccl.so",
        "lib64/libhcomm.so",
        "include/hccl/hccl.h",
        "lib64/libacl_tdt_channel.so",
        "lib64/libge_runner.so",
        "lib64/libgraph.so",
        "lib64/libascend_hal.so",
        "lib64/libmsprofiler.so",
        "bin/msprof",
        "include/arrayfire.h",
        "include/af/dim4.hpp",
        "lib64/libafcuda.so.3",
        "share/ArrayFire/cmake/ArrayFireConfig.cmake",
    ],
)
def test_clients_find_what_they_look_for(install, toolkit, path):
    assert (install.toolkit / path).exists()
    assert (toolkit / path).exists()


def test_nothing_points_outside_the_install(install, prefix):
    for path in install.prefix.rglob("*"):
        assert path.resolve(strict=True).is_relative_to(install.prefix)
        if path.suffix in (".cmake", ".pc", ".sh", ".h"):
            assert str(prefix) not in path.read_text(), path


@pytest.mark.parametrize("in_place", [False, True])
def test_cmake_package(run, install, prefix, example, tmp_path, in_place):
    where = prefix if in_place else install.prefix
    shutil.copy(example.source, tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER)
    configured = run("cmake", "-S", ".", "-B", "build", f"-DCMAKE_PREFIX_PATH={where}")
    assert f"toolkit={where}/lib/belay/ascend-toolkit/latest\n" in configured.stdout
    run("cmake", "--build", "build")
    example.check(run("build/app"))


def test_cmake_finds_arrayfire_in_belays_environment(run, belay, tmp_path, defaults):
    (tmp_path / "CMakeLists.txt").write_text(ARRAYFIRE_CONSUMER)
    (tmp_path / "backend.c").write_text(PRINT_BACKEND)
    belay("run", "--", "cmake", "-S", ".", "-B", "build")
    run("cmake", "--build", "build")
    assert {name: run(f"build/{name}").stdout for name in defaults} == defaults


@pytest.mark.parametrize("library", DEFAULT_BACKENDS)
def test_the_library_chooses_the_back_end_unless_the_user_does(
    run, belay, tmp_path, library, defaults
):
    default = defaults[library]
    (tmp_path / "backend.c").write_text(PRINT_BACKEND)
    flags = f'-I"$ASCEND_TOOLKIT_HOME/include" -L"$ASCEND_TOOLKIT_HOME/lib64" -l{library}'
    assert belay("run", "--", "sh", "-c", f"cc backend.c {flags} && ./a.out").stdout == default
    belay("cc", "backend.c", f"-l{library}")
    assert run("./a.out").stdout == default
    assert run("./a.out", env={"BELAY_BACKEND": "cpu"}).stdout == "1"
    assert run("./a.out", env={"BELAY_BACKEND": "opencl"}).stdout == "4"


def test_pkg_config(run, belay, install, example):
    env = {"PKG_CONFIG_PATH": install.prefix / "lib/pkgconfig"}
    version = run("pkg-config", "--modversion", "belay", env=env).stdout
    assert belay("--version").stdout == f"belay {version}"
    flags = run("pkg-config", "--cflags", "--libs", "belay", env=env).stdout
    run("cc", example.source, *shlex.split(flags))
    example.check(run("./a.out"))
