"""The command line. A flag that is neither implemented nor harmless is refused by name."""

from __future__ import annotations

import argparse
import ctypes
import platform
import re
from pathlib import Path

from .errors import ConversionError

CAVEAT = (
    "Belay's atc does not compile for a chip, so its success proves nothing about the vendor's "
    "converter. Only Belay can load what it writes."
)

# The nodes that each mode has a chip compute in float16.
PRECISIONS = {
    "force_fp16": "all",
    "allow_fp32_to_fp16": "products",
    "allow_mix_precision": "products",
    "allow_mix_precision_fp16": "products",
    "allow_mix_precision_bf16": "none",
    "allow_fp32_to_bf16": "none",
    "cube_fp16in_fp32out": "none",
    "force_fp32": "none",
    "must_keep_origin_dtype": "none",
}
PRECISIONS_V2 = {
    "fp16": "all",
    "mixed_float16": "products",
    "mixed_bfloat16": "none",
    "cube_fp16in_fp32out": "none",
    "origin": "none",
}

# These tune or describe a chip's code, and change no input, output or formula.
_IGNORED = """log op_debug_level debug_dir check_report enable_small_channel fusion_switch_file
    buffer_optimize enable_single_stream disable_reuse_memory aicore_num core_type op_bank_path
    mdl_bank_path op_compiler_cache_dir op_compiler_cache_mode op_select_implmode
    optypelist_for_implmode op_precision_mode external_weight deterministic topo_sorting_mode
    ac_parallel_enable tiling_schedule_optimize"""
_FRAMEWORKS = {"0": "Caffe", "1": "MindSpore", "3": "TensorFlow"}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="atc",
        usage="atc --framework=5 --model=FILE --output=NAME --soc_version=CHIP [OPTION]...",
        description=f"Convert an ONNX model for aclmdlLoadFromFile. {CAVEAT}",
        epilog="Accepted and ignored: " + ", ".join(f"--{flag}" for flag in _IGNORED.split()),
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--model", metavar="FILE", type=Path, help="the ONNX model")
    add("--framework", metavar="5", help="ONNX, which is the only one")
    add("--output", metavar="NAME", help="the file to write, without its .om")
    add("--soc_version", metavar="CHIP", help="`belay info` lists them")
    add("--mode", default="0", help=argparse.SUPPRESS)
    add("--input_shape", metavar="SHAPES", help='as "x:1,3,8,8;y:4"; -1 or 1~16 is a free axis')
    add("--input_format", choices=["NCHW", "NHWC", "ND", "NCDHW"], default="NCHW")
    gears = parser.add_mutually_exclusive_group().add_argument
    gears("--dynamic_batch_size", metavar="GEARS", help='for each first axis of -1, as "1,2,4"')
    gears("--dynamic_image_size", metavar="GEARS", help='heights and widths, as "8,8;16,32"')
    gears("--dynamic_dims", metavar="GEARS", help='a length for each -1, as "1,20;4,40"')
    add("--input_fp16_nodes", metavar="INPUTS", help='inputs that are given in float16, as "x;y"')
    add("--insert_op_conf", metavar="FILE", type=Path, help="static AIPP, which prepares images")
    add("--out_nodes", metavar="OUTPUTS", help='other outputs, as "node:0;node:1" or by name')
    add("--output_type", metavar="TYPES", help='FP32, FP16, UINT8 or INT8; or as "node:0:FP16"')
    precision = parser.add_mutually_exclusive_group().add_argument
    judged = "what --check-finite takes a chip to compute in float16"
    precision("--precision_mode", metavar="MODE", choices=PRECISIONS, help=judged)
    precision("--precision_mode_v2", metavar="MODE", choices=PRECISIONS_V2, help="the same")
    add("--keep_dtype", metavar="FILE", type=Path, help="nodes exempt from that, one on each line")
    named = "part of the file's name, if the model has free axes"
    add("--host_env_os", choices=["linux"], default="linux", help=named)
    add("--host_env_cpu", choices=["x86_64", "aarch64"], default=platform.machine(), help=named)
    for flag in _IGNORED.split():
        add(f"--{flag}", nargs="?", help=argparse.SUPPRESS)
    return parser


def _chip_named(name: str) -> str:
    find = ctypes.CDLL(str(Path(__file__).resolve().parents[2] / "lib64/libbelay.so")).bl_soc_find
    find.restype = ctypes.POINTER(ctypes.c_char_p)  # a chip's first member is its name
    found = find(name.encode(errors="replace"))
    if not found:
        raise ConversionError(f"--soc_version: no chip is called {name!r}; `belay info` lists them")
    return str(found[0].decode())


def parse(words: list[str]) -> argparse.Namespace:
    parser = _parser()
    # The vendor's parser takes one dash as well as two.
    words = [re.sub(r"^-(?=[a-z]\w)", "--", word) for word in words]
    options, unknown = parser.parse_known_args(words)
    if options.framework not in (None, "5"):
        name = _FRAMEWORKS.get(options.framework, "unknown")
        parser.error(
            f"--framework={options.framework} ({name}) is not supported; "
            "export the model to ONNX, and use --framework=5"
        )
    if options.mode != "0":
        parser.error(f"--mode={options.mode} is not supported; Belay only converts models")
    if unknown and unknown[0].startswith("-"):
        parser.error(f"{unknown[0].partition('=')[0]!r} is not supported; --help lists what is")
    if unknown:
        parser.error(f"{unknown[0]!r} belongs to no flag; put a value that has spaces in quotes")
    for flag in ("model", "framework", "output", "soc_version"):
        if not getattr(options, flag):
            parser.error(f"--{flag} is required")
    if options.output.endswith("/"):
        parser.error(f"--output is the folder {options.output!r}; add a name for the file")
    options.soc_version = _chip_named(options.soc_version)
    return options
