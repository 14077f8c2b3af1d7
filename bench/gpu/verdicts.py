"""The GPU's speed targets. PyTorch's matmul stands for cuBLAS, which it calls."""

from collections.abc import Iterator
from statistics import geometric_mean

from measure import Result
from targets import Verdict


def judge(results: list[Result]) -> Iterator[Verdict]:
    streams = [each for each in results if "bandwidth" in each.groups]
    products = [each for each in results if "matmul" in each.groups]
    if streams:
        share, name = min((each.bandwidth_share or 0, each.name) for each in streams)
        yield Verdict("Element-wise and reductions: copy bandwidth", 85, 100 * share, "%", name)
    if products:
        ratio, name = min((each.speedup, each.name) for each in products)
        yield Verdict("Matmul: against cuBLAS", 0.95, ratio, "x", name)
    if results:
        mean = geometric_mean(each.speedup for each in results)
        yield Verdict(f"Geometric mean of {len(results)} cases: against PyTorch", 1, mean, "x")
