"""torch.distributed's "hccl" back end, with the ranks of torch_ranks.py."""

import os
import re
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from support.namespaces import joined_namespaces

SCRIPT = Path(__file__).with_name("torch_ranks.py")
MODELS = Path(__file__).with_name("torch_models.py")
PYTHON = Path(os.environ["TORCH_NPU_DIR"]) / "bin/python"
TORCHRUN = PYTHON.with_name("torchrun")
CALLS = [
    "all_reduce",
    "rooted",
    "all_gather",
    "reduce_scatter",
    "all_to_all",
    "point_to_point",
    "coalescing",
    "groups",
    "objects",
    "matmul_all_reduce",
    "matmul_scatter_and_gather",
    "data_parallel",
]


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def start(prefix):
    """Starts `belay run` with two devices. Terminating torchrun also ends its ranks."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("HCCL_")}
    inherited |= {"HCCL_EXEC_TIMEOUT": "120", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    inherited |= {"BELAY_DEVICES": "2"}
    with ExitStack() as stack:

        def start(*arguments, launcher=(), **variables):
            process = subprocess.Popen(
                [*launcher, prefix / "bin/belay", "run", *arguments],
                env=inherited | {name: str(value) for name, value in variables.items()},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        yield start


def assert_passes(process, calls, ranks):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output[-6000:]
    assert [output.count(f"passed {call}\n") for call in calls] == [ranks] * len(calls)
    assert re.findall(r"belay: .*", output) == []


@pytest.mark.parametrize("options", [[], ["--check"]], ids=["plain", "checked"])
def test_every_call_under_torchrun(start, port, options):
    calls = [*CALLS, "beside_pytorchs_gloo"]
    job = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    assert_passes(start(*options, TORCHRUN, *job, SCRIPT, *calls), calls, 2)


def test_parallel_training_is_silent(start, port):
    ways = ["data_parallel", "flat_shards", "parameter_shards", "tensor_parallel", "trainer"]
    job = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    assert_passes(start("--check", TORCHRUN, *job, MODELS, *ways), ways, 2)


def test_every_call_between_network_namespaces(start):
    with joined_namespaces() as ends:
        job = [TORCHRUN, "--nnodes=2", f"--master-addr={ends[0].address}"]
        nodes = [
            start(
                *[*job, f"--node-rank={number}", SCRIPT, *CALLS],
                launcher=end.launcher,
                HCCL_SOCKET_IFNAME=end.interface,
                BELAY_DEVICES=1,
            )
            for number, end in enumerate(ends)
        ]
        for node in nodes:
            assert_passes(node, CALLS, 1)


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ("killed", "rank 1 has exited or lost its connection"),
        ("mismatched", "but rank 1 called HcclAllReduce(count 5, float32, sum)"),
    ],
)
def test_a_failure_ends_the_program_with_its_cause(start, port, scenario, cause):
    """Without torchrun, which would end rank 0 before it could tell."""
    job = {"WORLD_SIZE": 2, "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
    ranks = [start(PYTHON, SCRIPT, scenario, RANK=n, LOCAL_RANK=n, **job) for n in range(2)]
    output = ranks[0].communicate(timeout=300)[0]
    assert ranks[0].returncode != 0
    assert f"passed {scenario}" not in output
    assert "read a wrong sum" not in output
    lines = [line for line in output.splitlines() if cause in line]
    own = [line for line in lines if "belay: error:" in line]
    assert len(own) == 1
    assert len(lines) > 1, "PyTorch's report lacks the cause"
