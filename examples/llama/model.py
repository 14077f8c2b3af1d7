"""The options that this folder's programs share, and the loading of the model that they choose."""

# mypy: disable-error-code="import-not-found"

import argparse
import os
import sys
from pathlib import Path

import llama_cpp

FOLDER = Path(os.environ.get("LLAMA_DIR") or Path(__file__).resolve().parents[2] / "build/llama")
CONTEXT = 1024  # tokens


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--format", choices=("F16", "Q8_0", "Q4_0"), default="Q8_0")
    parser.add_argument("--flash-attention", action="store_true")
    parser.add_argument("--cpu", action="store_true", help="use llama.cpp's own CPU back end")
    parser.add_argument("--verbose", action="store_true", help="show llama.cpp's log")
    return parser


def load(options: argparse.Namespace, all_logits: bool = False) -> llama_cpp.Llama:
    """Spreads the layers over every device. Both back ends take BELAY_THREADS threads."""
    if not options.cpu and not llama_cpp.llama_supports_gpu_offload():
        sys.exit("error: llama.cpp finds no device; was it built with -DGGML_CANN=on?")
    threads = int(os.environ.get("BELAY_THREADS") or len(os.sched_getaffinity(0)))
    return llama_cpp.Llama(
        str(FOLDER / f"{options.format}.gguf"),
        n_gpu_layers=0 if options.cpu else -1,
        # Device -1, unsplit, means none. Otherwise even a CPU run borrows a device's host memory.
        split_mode=(
            llama_cpp.LLAMA_SPLIT_MODE_NONE if options.cpu else llama_cpp.LLAMA_SPLIT_MODE_LAYER
        ),
        main_gpu=-1 if options.cpu else 0,
        op_offload=not options.cpu,
        # A mapped file would stay resident while it is copied to the device.
        use_mmap=False,
        flash_attn=options.flash_attention,
        n_ctx=CONTEXT,
        n_threads=threads,
        n_threads_batch=threads,
        logits_all=all_logits,
        verbose=options.verbose,
    )
