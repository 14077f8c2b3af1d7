"""The ways to build and launch a kernel."""

import pytest


@pytest.mark.parametrize("check", ["0", "1"])
@pytest.mark.parametrize("soc", ["Ascend910B3", "Ascend910B1"])
def test_the_examples_build_with_ascendc_cmake(command, examples, check, soc):
    for program, wanted in {
        ("add",): "100000 of 100000 sums correct\n",
        ("matmul_leakyrelu", "5"): "98304 of 98304 results correct\n",
    }.items():
        result = command(examples / program[0], *program[1:], BELAY_CHECK=check, BELAY_SOC=soc)
        assert (result.stdout, result.stderr) == (wanted, "")


def test_printing(command, mistakes):
    assert command(mistakes, "printing", "fixed").stdout.splitlines()[:3] == [
        "block 3 has 1.25",
        "DumpTensor: desc=7, addr=100, data_type=float32, position=UB",
        "[0.5, 1.5, 2.5]",
    ]


def test_templates_launch_and_strings_are_left_alone(command, mistakes):
    assert command(mistakes, "templates", "fixed").stdout.startswith("2 <<<1>>>\n8 <<<1>>>\n")


def test_icpu_run_kf_needs_no_ascendcl(command, mistakes):
    fixed = command(mistakes, "direct", "fixed", BELAY_CHECK="1")
    assert (fixed.returncode, fixed.stderr) == (0, "")
    faulty = command(mistakes, "direct", "faulty")
    assert faulty.returncode == 1
    assert "aiv 3, block 3: DataCopy reads" in faulty.stderr


def test_no_blocks_is_refused(command, mistakes):
    result = command(mistakes, "refused", "faulty")
    assert result.stdout.startswith("launch 107000\n")
    assert "printing: blockDim is 0" in result.stderr


def test_another_back_end_is_refused(command, mistakes, backends):
    if "opencl" not in backends:
        pytest.skip("needs the opencl back end")
    result = command(mistakes, "refused", "fixed", BELAY_BACKEND="opencl")
    assert result.stdout == "launch 207000\nsynchronise 0\n"
    assert "Ascend C kernels run on the CPU" in result.stderr
    assert "opencl" in result.stderr


def test_what_is_missing_fails_to_compile_at_its_line(command, prefix, tmp_path):
    (tmp_path / "kernel.cpp").write_text(
        '#include "kernel_operator.h"\n'
        "__global__ __aicore__ void k(GM_ADDR) {}\n"
        "void host() { k<<<1, nullptr,\n nullptr>>>(nullptr); }\n"
        "void later() { AscendC::CumSum(); }\n"
    )
    (tmp_path / "scratch").mkdir()
    build = [prefix / "bin/belay", "c++", "-c", "-MD", "kernel.cpp"]
    result = command(*build, TMPDIR=str(tmp_path / "scratch"))
    assert result.returncode == 1
    assert "kernel.cpp:5:" in result.stderr
    assert (tmp_path / "kernel.d").read_text().startswith("kernel.o: kernel.cpp")
    assert not list((tmp_path / "scratch").iterdir())
