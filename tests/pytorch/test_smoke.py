"""The published torch_npu wheel, on the programs of programs.py. tests/clients has larger ones."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.user import runner

PROGRAMS = Path(__file__).with_name("programs.py")
FOUND_ERRORS = 66
CORRECT = [
    "training",
    "uncached",
    "data_parallel",
    "moved_before_it_is_filled",
    "on_the_cpu_instead",
    "filled_by_a_kernel",
    "graph_with_temporaries",
    "paged_attention_in_a_graph",
    "graphed_module",
    "with_record_stream",
    "unchanged_environment",
    "atb_linear",
    "atb_rope",
    "atb_paged_attention_in_an_updated_graph",
    "tensors_deleted_behind_a_held_replay",
    "atb_packed_attention",
    "weights_in_nz",
    "slots_for_vllm",
]
FEATURES = [
    "recurrent_layers",
    "recurrent_layers_in_tiled_formats",
    "norms_and_distances",
    "functions_of_torch_npu",
    "complex_numbers",
    "synchronised_batch_norm",
    "compiled_model",
    "profiled_steps",
    "missing_operators",
]
# Each has the start of its finding, and its places by the comment that marks the line.
MISTAKES = {
    "reused_empty": (
        "warning: uninitialised: aclnnInplaceAdds",
        {"launched": "the first sum", "the tensor was allocated": "the accumulator"},
    ),
    "copy_of_empty": ("warning: uninitialised", {"launched": "the sum of the copy"}),
    "copy_of_half_filled": ("warning: uninitialised", {"launched": "the sum of both halves"}),
    "download_of_empty": ("warning: uninitialised: aclrtMemcpy", {"launched": "the download"}),
    "empty_state": (
        "warning: uninitialised: DynamicGRUV2",
        {"launched": "the layer", "the tensor was allocated": "the state"},
    ),
    "overrun": (
        "error: out-of-bounds: aclrtMemset",
        {"called from": "the overrun", "the tensor was allocated": "the short tensor"},
    ),
    "kernel_overrun": ("error: out-of-bounds", {"the tensor was allocated": "the kernel's tensor"}),
    "stale_pointer": (
        "error: use-after-free: aclrtMemset",
        {"called from": "the use of the pointer", "the tensor was freed": "the pointer goes stale"},
    ),
    "deleted_input": (
        "error: use-after-free: aclnnAdds",
        {
            "replayed": "the replay",
            "captured": "the capture",
            "the tensor was freed": "the deletion",
            "the tensor was allocated": "the input",
        },
    ),
    "without_record_stream": (
        "error: missing-sync",
        {"launched": "its memory is lent again", "was launched": "the side stream reads it"},
    ),
    "two_streams": (
        "error: missing-sync",
        {"launched": "the other reads", "was launched": "one stream writes"},
    ),
    "bad_block": (
        "error: out-of-bounds: aclnnFusedInferAttentionScoreV3: blockTableOptional[0] is 4",
        {"launched": "the bad block"},
    ),
    "in_backward": (
        "error: out-of-bounds: aclnnNLLLossBackward",
        {"launched": "the backward pass"},
    ),
    "in_a_hook_of_a_threads_pass": (
        "warning: uninitialised",
        {"launched": "the hook", "called from": "the thread's pass"},
    ),
}
REFUSALS = ["after_a_refusal", "after_a_refusal_with_queue_1", "after_a_refusal_with_queue_2"]


@dataclass
class Outcome:
    status: int
    output: str
    errors: str


def run_programs(folder, toolkit, names, **variables):
    """A library path alone selects Belay, which is the least that a user can do."""
    ours = ("ASCEND", "BELAY", "HCCL", "TASK_QUEUE", "LD_PRELOAD")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
    environment |= {"LD_LIBRARY_PATH": toolkit / "lib64", "HOME": folder, "OMP_NUM_THREADS": 1}
    runner(folder, environment | variables, timeout=600)(sys.executable, PROGRAMS, *names)

    def read(name):
        files = (folder / f"{name}.{suffix}" for suffix in ("status", "out", "err"))
        status, output, errors = (file.read_text() for file in files)
        return Outcome(int(status), output, errors)

    return {name: read(name) for name in names}


def place_of(comment):
    lines = PROGRAMS.read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"  # {comment}"))
    return rf"\S*{PROGRAMS.name}:{number} "


# The programs are not parameters, as each worker of pytest-xdist would then import PyTorch again.
def test_correct_programs_are_silent_and_mistakes_are_located(tmp_path, toolkit, subtests):
    kernel = ["-shared", "-fPIC", PROGRAMS.with_name("fill.cpp"), "-o", tmp_path / "fill.so"]
    subprocess.run([toolkit / "bin/belay", "c++", *kernel], check=True)
    names = [*CORRECT, *MISTAKES]
    variables = {
        "BELAY_CHECK": 1,
        "BELAY_DEVICES": 2,
        "PYTHONPATH": toolkit / "python/site-packages",
    }
    outcomes = run_programs(tmp_path, toolkit, [*names, "atb_mistakes"], **variables)
    with subtests.test("atb_mistakes"):
        said = outcomes["atb_mistakes"].errors
        assert "Traceback" not in said
        assert "belay: ReshapeAndCacheOperation: key has dtype ACL_FLOAT" in said
        assert "belay: PagedAttentionOperation: contextLens has 1 entries" in said
        assert "belay: GroupTopkOperation: Belay lacks" in said
        assert re.search(
            r"bounds: ReshapeAndCacheOperation: slotMapping\[1\].*\n.*serving.py:\d+ .filled_", said
        )
    for name in CORRECT:
        with subtests.test(name):
            assert outcomes[name].status == 0, outcomes[name].errors
            assert "belay:" not in outcomes[name].errors
    for name, (start, places) in MISTAKES.items():
        with subtests.test(name):
            said = outcomes[name].errors
            assert outcomes[name].status == FOUND_ERRORS * start.startswith("error"), said
            (finding,) = re.findall(r"belay: ((?:error|warning).*)", said)
            assert finding.startswith(start)
            for label, comment in places.items():
                assert re.search(rf"{label} (at )?{place_of(comment)}", said), said
            assert ("record_stream(" in said) == (name == "without_record_stream")


def test_features_agree_with_the_cpu_and_are_silent(tmp_path, toolkit, subtests):
    path = f"{toolkit / 'bin'}:{os.environ['PATH']}"  # the profiler runs msprof
    outcomes = run_programs(tmp_path, toolkit, FEATURES, BELAY_CHECK=1, BELAY_DEVICES=2, PATH=path)
    for name in FEATURES:
        with subtests.test(name):
            assert outcomes[name].status == 0, outcomes[name].errors
            assert "belay:" not in outcomes[name].errors
            assert "fall back to run on the CPU" not in outcomes[name].errors


def test_work_after_a_refusal_is_right_without_checks(tmp_path, toolkit):
    others = ["uncached", "capture_with_queue_2", "arithmetic_on_a_tiled_result"]
    outcomes = run_programs(tmp_path, toolkit, [*REFUSALS, *others])
    assert outcomes["arithmetic_on_a_tiled_result"].status == 0
    assert [outcomes[name].output for name in REFUSALS] == ["refused\n[1.0, 2.0, 3.0, 4.0]\n"] * 3
    assert outcomes["uncached"].status == 0
    assert outcomes["capture_with_queue_2"].status == 1
    assert "with TASK_QUEUE_ENABLE=2" in outcomes["capture_with_queue_2"].errors
