"""Installs vLLM and the Python of vllm-ascend beside this Python's PyTorch.

vllm-ascend's compiled parts are for a chip, and some are licensed for no other processor, so they
are never unpacked.
"""

import importlib.metadata
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

# Each of these asks for another build of PyTorch.
WITHOUT_REQUIREMENTS = ["vllm==0.23.0", "torch-npu==2.10.0.post4"]
ASCEND = "vllm-ascend==0.23.0"
ASCEND_NEEDS = [
    "torch==2.10.0",
    "transformers==5.5.4",
    "fastapi<0.124",
    "decorator",
    "msgpack",
    "pandas",
    "scipy",
]
ONLY_FOR_CUDA = (
    "apache-tvm-ffi",
    "fastsafetensors",
    "flashinfer",
    "humming",
    "nvidia",
    "quack",
    "tilelang",
    "tokenspeed",
    "torch",
)


def pip(command: str, *arguments: str) -> None:
    # pip would otherwise build from source whatever has no wheel for this machine.
    options = ["--quiet", "--only-binary", ":all:"]
    subprocess.run([sys.executable, "-m", "pip", command, *options, *arguments], check=True)


def is_plain_python(name: str) -> bool:
    return ".dist-info/" in name or (name.endswith(".py") and "_cann_ops_custom" not in name)


def main() -> None:
    pip("install", "--no-deps", *WITHOUT_REQUIREMENTS)
    needs = importlib.metadata.requires("vllm") or []
    needs = [
        each for each in needs if "extra ==" not in each and not each.startswith(ONLY_FOR_CUDA)
    ]
    pip("install", "--no-warn-conflicts", *needs, *ASCEND_NEEDS)
    with tempfile.TemporaryDirectory() as folder:
        pip("download", "--no-deps", "--dest", folder, ASCEND)
        with zipfile.ZipFile(next(Path(folder).iterdir())) as wheel:
            names = [name for name in wheel.namelist() if is_plain_python(name)]
            wheel.extractall(sysconfig.get_path("purelib"), names)


if __name__ == "__main__":
    main()
