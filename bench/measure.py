"""Times the contestants of a case in turn, after checking that they agree."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import torch
from workbench import Repeater, Workbench

ROUND_SECONDS = 0.01
# Lets the previous contestant's threads stop spinning.
REST_SECONDS = 0.015


@dataclass(frozen=True)
class Contest:
    """One computation, as an aclnn call and as each peer would write it."""

    operator: str
    arguments: Sequence[object]
    out: torch.Tensor
    peers: dict[str, Callable[[], object]]
    moved_bytes: int = 0  # read and written, if memory bandwidth is the limit
    tolerance: float = 0.0  # relative to the largest value
    wanted: torch.Tensor | None = None  # by default, the first peer's result
    rivals: dict[str, Repeater] = field(default_factory=dict)  # other calls of Belay's, as peers


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Callable[[Workbench], Contest]
    groups: frozenset[str]  # the targets that count it; see targets.py


@dataclass
class Result:
    name: str
    groups: frozenset[str]
    threads: int
    belay: float  # seconds
    peers: dict[str, float] = field(default_factory=dict)
    bandwidth_share: float | None = None  # of the read bandwidth measured beside it
    read_bandwidth: float | None = None  # bytes a second

    @property
    def speedup(self) -> float:
        return min(self.peers.values(), default=math.nan) / self.belay


def repeater(work: Callable[[], object]) -> Repeater:
    def repeat(count: int) -> None:
        for _ in range(count):
            work()

    return repeat


def seconds_each(repeat: Repeater, count: int) -> float:
    start = time.perf_counter()
    repeat(count)
    return (time.perf_counter() - start) / count


def race(contestants: dict[str, Repeater], rounds: int) -> dict[str, float]:
    """The best round of each. A contestant that takes over a second runs only twice."""
    best = {name: seconds_each(repeat, 1) for name, repeat in contestants.items()}
    for round_number in range(rounds):
        for name, repeat in contestants.items():
            if best[name] > 0.2 and round_number > (0 if best[name] > 1 else 1):
                continue
            time.sleep(REST_SECONDS)
            if best[name] < ROUND_SECONDS:
                repeat(1)
            count = max(1, int(ROUND_SECONDS / best[name]))
            best[name] = min(best[name], seconds_each(repeat, count))
    return best


def verify(contest: Contest, belay: Repeater) -> None:
    wanted = contest.wanted
    if wanted is None:
        before = contest.out.clone()
        reference = next(iter(contest.peers.values()))()
        wanted = (reference if isinstance(reference, torch.Tensor) else contest.out).clone()
        contest.out.copy_(before)
    belay(1)
    slack = contest.tolerance * float(wanted.abs().max()) if contest.tolerance else 0
    torch.testing.assert_close(
        contest.out, wanted, rtol=0, atol=slack, equal_nan=True, check_dtype=False
    )


def measure(bench: Workbench, case: Case, threads: int, rounds: int) -> Result:
    with bench.session(threads):
        contest = case.prepare(bench)
        batch = 1000 if "overhead" in case.groups else 1
        belay = bench.operator(contest.operator, contest.arguments, batch)
        verify(contest, belay)

        others = {name: repeater(work) for name, work in contest.peers.items()} | contest.rivals
        readers = {}
        if contest.moved_bytes:
            probe = bench.empty(1 << 26)
            readers = {f"read {streams}": bench.reader(probe, streams) for streams in (1, 4)}
        times = race({"Belay": belay} | others | readers, rounds)

        peers = {name: times[name] for name in others}
        result = Result(case.name, case.groups, threads, times["Belay"], peers)
        if readers:
            result.read_bandwidth = probe.nbytes / min(times[name] for name in readers)
            result.bandwidth_share = contest.moved_bytes / result.belay / result.read_bandwidth
        return result
