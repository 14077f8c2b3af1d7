"""The headers, and the symbols that the libraries export."""

import re
import sys
from collections import defaultdict

import pytest

STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only"]
ARRAYFIRE = ["libaf", "libafcpu", "libafcuda", "libafopencl"]
C_FOLDERS = {"acl", "aclnn", "aclnnop", "af", "hccl"}
C_HEADERS = {"arrayfire.h", "belay/pool.h", "belay/op/abi.h"} | {
    f"belay/ascendc/{name}.h" for name in ("abi", "abi_cube", "abi_library", "rules")
}
COMPILERS = {"c": ["gcc", "-std=c11", "-xc"], "c++": ["g++", "-std=c++11", "-xc++"]}


@pytest.fixture
def include(install):
    return install.toolkit / "include"


def is_for_c(header):
    """The rest are Ascend C's, which is C++17 over the C functions of abi.h."""
    return header.parts[0] in C_FOLDERS or str(header) in C_HEADERS


@pytest.fixture
def every_header(include):
    """Some of the stand-ins for torch_npu's headers are meant not to compile."""
    found = (path.relative_to(include) for path in include.rglob("*.h*"))
    return sorted(each for each in found if each.parts[0] != "third_party")


@pytest.fixture
def headers(every_header):
    found = list(filter(is_for_c, every_header))
    assert {"acl/acl.h", "aclnnop/aclnn_lt_scalar.h", "af/dim4.hpp"} <= set(map(str, found))
    return found


@pytest.fixture
def all_headers(headers, tmp_path):
    path = tmp_path / "all.c"
    path.write_text("".join(f"#include <{header}>\n" for header in headers))
    return path


@pytest.fixture
def declared(run, include, all_headers, tmp_path):
    """The names of the external functions that the headers declare, according to GCC."""
    run("gcc", "-I", include, "-fsyntax-only", "-aux-info", "prototypes", all_headers)
    prototype = rf"^/\* {re.escape(str(include))}/.*? \*/ extern [^(]*?(\w+) \("
    names = set(re.findall(prototype, (tmp_path / "prototypes").read_text(), re.MULTILINE))
    assert {"aclInit", "aclCreateTensor", "aclnnLtScalar", "af_replace_scalar"} <= names
    return names


@pytest.fixture
def exported(run, install):
    """Each library's public symbols, with their versions if they have any."""
    libraries = (install.toolkit / "lib64").glob("*.so")
    listing = run("nm", "--dynamic", "--defined-only", "--portability", "-A", *libraries).stdout
    symbols = defaultdict(list)
    for library, name in re.findall(r"(\w+)\.so: (\S+) [^A] ", listing):
        if not re.fullmatch(r"bl_\w+@@BELAY_PRIVATE", name):
            symbols[library].append(name)
    return symbols


@pytest.mark.parametrize("language", COMPILERS)
def test_each_header_compiles_alone_and_twice(run, include, headers, tmp_path, language):
    """The operators' headers come from one template, so a sample stands for the hundreds."""
    generated = [h for h in headers if h.parts[0] == "aclnnop" and "_extra" not in h.name]
    headers = [*({*headers} - {*generated}), *generated[::25]]
    sources = [tmp_path / f"{index}.c" for index in range(len(headers))]
    for source, header in zip(sources, headers, strict=True):
        source.write_text(f"#include <{header}>\n#include <{header}>\ntypedef int not_empty;\n")
    run(*COMPILERS[language], *STRICT, "-I", include, *sources)


def test_ascend_c_headers_compile_together(run, include, every_header, tmp_path):
    named = [each for each in every_header if not is_for_c(each) and each.parts[0] != "belay"]
    assert "kernel_operator.h" in map(str, named)
    source = tmp_path / "kernel.cpp"
    source.write_text("".join(f"#include <{header}>\n" for header in named * 2))
    run("g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-I", include, source)


def test_cxx_sees_every_function_with_c_linkage(run, install, include, all_headers, declared):
    uses = "".join(f"auto *use_{name} = &{name};\n" for name in sorted(declared))
    all_headers.write_text(f"{all_headers.read_text()}{uses}int main() {{}}\n")
    libraries = (install.toolkit / "lib64").glob("*.so")
    run(*COMPILERS["c++"], "-I", include, all_headers, "-xnone", *libraries)


def test_every_declared_function_is_public_once(exported, declared):
    public = [name for library in exported.keys() - ARRAYFIRE[1:] for name in exported[library]]
    assert set(public) >= declared
    assert len(public) == len(set(public)), "two libraries define the same function"


def test_every_other_public_function_refuses_and_names_itself_once(
    run, install, exported, declared
):
    # These have no header, since only torch_npu calls them.
    del exported["libms_tools_ext"], exported["libatb"]
    others = sorted({name for names in exported.values() for name in names} - declared)
    assert "rtKernelLaunch" in others
    program = (
        "import ctypes, sys\n"
        "for name in sys.argv[2:] * 2: print(getattr(ctypes.CDLL(sys.argv[1]), name)())"
    )
    result = run(sys.executable, "-c", program, install.toolkit / "lib64/libascendcl.so", *others)
    assert result.stderr.splitlines() == [f"belay: warning: {n} is not supported" for n in others]
    codes = dict(zip(others * 2, result.stdout.split(), strict=True))
    no_status = {"MsprofGetHashId", "MsprofSysCycleTime"}
    assert {code for name, code in codes.items() if name not in no_status} == {"200001"}


@pytest.mark.parametrize("library", ARRAYFIRE)
def test_each_arrayfire_library_stands_alone(run, install, exported, declared, library):
    assert set(exported[library]) == {name for name in declared if name.startswith("af_")}
    dynamic = run("readelf", "--dynamic", install.toolkit / f"lib64/{library}.so").stdout
    assert f"soname: [{library}.so.3]" in dynamic
    assert "libstdc++" not in dynamic


def test_descriptors_resolve_by_dlsym_on_libopapi(run, install):
    program = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).aclCreateTensor.__name__)"
    result = run(sys.executable, "-c", program, install.toolkit / "lib64/libopapi.so")
    assert result.stdout == "aclCreateTensor\n"
