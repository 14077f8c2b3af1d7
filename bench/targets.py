"""The speed targets, each judged from the results of one thread count."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from measure import Result


@dataclass(frozen=True)
class Verdict:
    target: str
    wanted: float
    measured: float
    unit: str
    worst_case: str = ""
    is_ceiling: bool = False

    @property
    def met(self) -> bool:
        return self.measured <= self.wanted if self.is_ceiling else self.measured >= self.wanted


def _least(
    target: str, wanted: float, unit: str, results: list[Result], figure: Callable[[Result], float]
) -> Iterator[Verdict]:
    if results:
        worst = min(results, key=figure)
        yield Verdict(target, wanted, figure(worst), unit, worst.name)


def _speedup(result: Result) -> float:
    return result.speedup


def _over_pytorch(result: Result) -> float:
    return result.peers["PyTorch"] / result.belay


def _over_own_f32(result: Result) -> float:
    return result.peers["Belay f32"] / result.belay


def _bandwidth(result: Result) -> float:
    return 100 * (result.bandwidth_share or 0)


def judge(results: list[Result]) -> Iterator[Verdict]:
    def group(name: str) -> list[Result]:
        return [result for result in results if name in result.groups]

    if large := group("large"):
        mean = geometric_mean(map(_speedup, large))
        yield Verdict("256 Ki elements or more: geometric mean", 2, mean, "x")
    yield from _least("256 Ki elements or more: every case", 0.9, "x", large, _speedup)
    streaming = [result for result in large if result.bandwidth_share]
    yield from _least("Large contiguous: read bandwidth", 85, "%", streaming, _bandwidth)
    if results[0].threads == 1:
        yield from _least("f16 and bf16 compares", 5, "x", group("half compare"), _speedup)
        yield from _least("Transposed input", 3, "x", group("transposed"), _speedup)
        yield from _least("Where and masked fill", 5, "x", group("select"), _speedup)
    if small := group("overhead"):
        worst = max(small, key=lambda result: result.belay)
        yield Verdict("Small operator: cost", 1, worst.belay * 1e6, " µs", worst.name, True)
    yield from _least("Small operator: against PyTorch", 2, "x", small, _over_pytorch)

    yield from _least("f32 matmul", 0.95, "x", group("product"), _speedup)
    halves = group("half product")
    yield from _least("f16 and bf16 matmul: against our f32", 0.9, "x", halves, _over_own_f32)
    native = [result for result in halves if "PyTorch" in result.peers]
    yield from _least("bf16 matmul: against PyTorch", 0.8, "x", native, _over_pytorch)
    yield from _least("Matrix-vector: read bandwidth", 85, "%", group("matvec"), _bandwidth)
    yield from _least(
        "int4 matrix-vector: read bandwidth", 60, "%", group("matvec int4"), _bandwidth
    )
    yield from _least("Softmax, norms, attention, convolution", 1, "x", group("layer"), _speedup)
    yield from _least("Stable sort", 2, "x", group("sort"), _speedup)
