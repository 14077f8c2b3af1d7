"""Prints, as JSON, prompt and generation tokens a second, and the process's peak memory."""

# mypy: disable-error-code="import-not-found, no-untyped-call"

import json
import re
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import llama_cpp

import model


def seconds(llama: llama_cpp.Llama, batches: Iterable[Sequence[int]]) -> float:
    """From an empty context. Each batch is awaited, as a sampler would await it."""
    llama.reset()
    start = time.perf_counter()
    for batch in batches:
        llama.eval(batch)
        llama_cpp.llama_synchronize(llama.ctx)
    return time.perf_counter() - start


def peak_bytes() -> int:
    """getrusage would count the parent's memory too, as its peak survives exec."""
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def main() -> None:
    parser = model.argument_parser(__doc__)
    parser.add_argument("--prompt", type=int, default=512, help="tokens (default: 512)")
    parser.add_argument("--generate", type=int, default=64, help="tokens (default: 64)")
    parser.add_argument("--rounds", type=int, default=1, help="the best one counts (default: 1)")
    options = parser.parse_args()
    if not all(0 <= count <= model.CONTEXT for count in (options.prompt, options.generate)):
        parser.error(f"--prompt and --generate must be from 0 to {model.CONTEXT}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    llama = model.load(options)
    tokens = range(100, 100 + model.CONTEXT)
    figures: dict[str, float] = {}
    for name, batches in (
        ("prompt", [tokens[: options.prompt]]),
        ("generation", [[token] for token in tokens[: options.generate]]),
    ):
        if count := sum(map(len, batches)):
            seconds(llama, batches[:2])  # builds the graph and touches its buffers
            figures[name] = count / min(seconds(llama, batches) for _ in range(options.rounds))
    print(json.dumps(figures | {"peak_bytes": peak_bytes()}))


if __name__ == "__main__":
    main()
