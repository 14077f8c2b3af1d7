"""Times a case on a GPU: medians of rounds, each of many launches and one synchronise."""

from collections.abc import Callable
from functools import partial
from statistics import median

from measure import ROUND_SECONDS, Case, Result, repeater, seconds_each, verify
from workbench import Repeater

from .mirror import MirrorBench

ROUNDS = 5
SLOW_SECONDS = 0.05  # a call that takes longer is timed once
NO_BATCH_LIMIT = 1 << 40


def _medians(contestants: dict[str, Repeater]) -> dict[str, float]:
    """They take turns, so that both meet the same clock rates."""
    times = {name: seconds_each(repeat, 1) for name, repeat in contestants.items()}
    counts = {}
    for name, repeat in contestants.items():
        if times[name] < SLOW_SECONDS:
            warm = seconds_each(repeat, max(1, int(ROUND_SECONDS / times[name])))
            counts[name] = max(2, int(ROUND_SECONDS / min(warm, times[name])))
    rounds = [
        {name: seconds_each(contestants[name], count) for name, count in counts.items()}
        for _ in range(ROUNDS)
    ]
    return times | {name: median(each[name] for each in rounds) for name in counts}


def _in_torch(bench: MirrorBench, work: Callable[[], object]) -> Repeater:
    launch = repeater(work)

    def repeat(count: int) -> None:
        launch(count)
        bench.synchronise_torch()

    return repeat


def copy_bandwidth(bench: MirrorBench, side: int) -> float:
    """Bytes read and written each second by PyTorch's device-to-device copy."""
    source, target = bench.random(side, side), bench.empty(side, side)
    copy = _in_torch(bench, partial(target.copy_, source))
    copy(100)  # an idle GPU's clocks are low
    return 2 * source.nbytes / _medians({"copy": copy})["copy"]


def measure(bench: MirrorBench, case: Case, bandwidth: float) -> Result:
    with bench.case():
        contest = case.prepare(bench)
        belay = bench.operator(contest.operator, contest.arguments, NO_BATCH_LIMIT)
        peer = _in_torch(bench, contest.peers["PyTorch"])

        def run_and_fetch(count: int) -> None:
            belay(count)
            bench.fetch(contest.out)

        verify(contest, run_and_fetch)  # this also compiles Belay's kernels
        peer(1)
        times = _medians({"Belay": belay, "PyTorch": peer})
    result = Result(case.name, case.groups, 0, times.pop("Belay"), times)
    if contest.moved_bytes:
        result.bandwidth_share = contest.moved_bytes / result.belay / bandwidth
    return result
