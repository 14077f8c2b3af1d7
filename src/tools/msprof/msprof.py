#!/usr/bin/env python3
"""Turn the task log of a profile into the timeline and tables that torch_npu.profiler reads.

To record a whole program instead, use `belay run --trace FILE`.
"""

from __future__ import annotations

import argparse
import csv
import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Event = dict[str, Any]

# The timeline is merged with the host's, whose processes have their real numbers.
FIRST_PROCESS = 1 << 23


@dataclass(frozen=True)
class Task:
    """Its times are nanoseconds on the wall clock."""

    name: str
    device: int
    stream: int
    ticket: int
    start: int
    end: int
    queued: int
    thread: int
    arguments: list[dict[str, Any]]

    @property
    def is_communication(self) -> bool:
        return self.name.startswith("Hccl")

    @property
    def shapes(self) -> str:
        tensors = [each for each in self.arguments if "shape" in each]
        return "; ".join(f"{each['name']} {each['dtype']}{each['shape']}" for each in tensors)


def read_tasks(profile: Path) -> list[Task]:
    clocks = json.loads((profile / "host/start_info").read_text(encoding="utf-8"))
    lead = int(clocks["collectionTimeBegin"]) * 1000 - int(clocks["clockMonotonicRaw"])
    records: dict[tuple[int, int], dict[str, Any]] = defaultdict(dict)
    with (profile / "host/belay_tasks.jsonl").open(encoding="utf-8") as log:
        # A process that was killed may have left half a line.
        for record in (json.loads(line) for line in log if line.endswith("\n")):
            times = {key: record[key] + lead for key in ("queued", "start", "end") if key in record}
            records[record["stream"], record["ticket"]] |= record | times
    # The others were queued before the profile started, or ran after it had stopped.
    tasks = [Task(**record) for record in records.values() if {"queued", "start"} <= record.keys()]
    return sorted(tasks, key=lambda task: task.start)


def microseconds(nanoseconds: int) -> str:
    """As text, since a float cannot hold the wall clock to a nanosecond."""
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


def span(name: str, process: int, thread: int, start: int, end: int) -> Event:
    place = {"pid": process, "tid": thread, "ts": microseconds(start)}
    return {"ph": "X", "name": name, **place, "dur": (end - start) / 1000}


def label(what: str, process: int, thread: int, **arguments: str) -> Event:
    return {"ph": "M", "name": what, "pid": process, "tid": thread, "args": arguments}


def task_events(tasks: list[Task], process: int) -> Iterator[Event]:
    """torch_npu follows each flow back to the operator that was running when it started."""
    for stream in sorted({task.stream for task in tasks}):
        yield label("thread_name", process, stream, name=f"Stream {stream}")
    for task in tasks:
        event = span(task.name, process, task.stream, task.start, task.end)
        yield event | {"args": {"Task Id": task.ticket, "Arguments": task.shapes}}
        flow = {"name": "acl_to_npu", "cat": "HostToDevice", "id": task.stream << 32 | task.ticket}
        yield flow | {"ph": "s", "pid": 0, "tid": task.thread, "ts": microseconds(task.queued)}
        yield flow | {"ph": "f", "bp": "e", **{key: event[key] for key in ("pid", "tid", "ts")}}


def overlap_events(tasks: list[Task], process: int) -> Iterator[Event]:
    """Divides the time into the states that torch_npu adds up for each step."""
    states = ("Computing", "Communication", "Communication(Not Overlapped)", "Free")
    for thread, state in enumerate(states):
        yield label("thread_name", process, thread, name=state)
    edges = sorted(
        (time, change, task.is_communication)
        for task in tasks
        for time, change in ((task.start, 1), (task.end, -1))
    )
    running = [0, 0]
    for number, (start, change, is_communication) in enumerate(edges[:-1]):
        end = edges[number + 1][0]
        running[is_communication] += change
        computes, talks = (count > 0 for count in running)
        holds = (computes, talks, talks and not computes, not (talks or computes))
        for thread, state in enumerate(states):
            if holds[thread] and end > start:
                yield span(state, process, thread, start, end)


def timeline(tasks: list[Task]) -> Iterator[Event]:
    views = {"Ascend Hardware": task_events, "Overlap Analysis": overlap_events}
    for device in sorted({task.device for task in tasks}):
        for number, (name, events_of) in enumerate(views.items()):
            process = FIRST_PROCESS + len(views) * device + number
            yield label("process_name", process, 0, name=name)
            yield label("process_labels", process, 0, labels=f"NPU {device}")
            yield from events_of([task for task in tasks if task.device == device], process)


def summary(tasks: list[Task]) -> Iterator[Iterable[object]]:
    times = ("Task Start Time(us)", "Task Duration(us)", "Task Wait Time(us)")
    yield "Device_id", "Stream ID", "Task ID", "Op Name", "OP Type", *times, "Arguments"
    last_ends: dict[int, int] = {}
    for task in tasks:
        wait = max(task.start - last_ends.get(task.stream, task.start), 0)
        last_ends[task.stream] = task.end
        names = task.name, task.name.removeprefix("aclnn")
        taken = map(microseconds, (task.start, task.end - task.start, wait))
        yield task.device, task.stream, task.ticket, *names, *taken, task.shapes


def statistics(tasks: list[Task]) -> Iterator[Iterable[object]]:
    times = (f"{each} Time(us)" for each in ("Total", "Min", "Avg", "Max"))
    yield "Device_id", "OP Type", "Count", *times, "Ratio(%)"
    durations: dict[tuple[int, str], list[int]] = defaultdict(list)
    for task in tasks:
        durations[task.device, task.name.removeprefix("aclnn")].append(task.end - task.start)
    whole = max(sum(map(sum, durations.values())), 1)
    for key, each in sorted(durations.items(), key=lambda item: -sum(item[1])):
        taken = map(microseconds, (sum(each), min(each), sum(each) // len(each), max(each)))
        yield *key, len(each), *taken, f"{100 * sum(each) / whole:.3f}"


def export(profile: Path) -> None:
    tasks = read_tasks(profile)
    folder = profile / "mindstudio_profiler_output"
    folder.mkdir(mode=0o750, exist_ok=True)
    (folder / "msprof_0.json").write_text(json.dumps(list(timeline(tasks))), encoding="utf-8")
    # torch_npu reads as soon as it sees a table, so each appears whole, after the timeline.
    tables = {"op_summary_0": summary(tasks), "op_statistic_0": statistics(tasks)}
    for name, rows in tables.items():
        with (folder / f"partial_{name}").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    for name in tables:
        (folder / f"partial_{name}").replace(folder / f"{name}.csv")


def main() -> None:
    parser = argparse.ArgumentParser(prog="msprof", description=__doc__)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--export", choices=["on"], help="write mindstudio_profiler_output")
    action.add_argument("--analyze", choices=["on"], help="ignored: it concerns a chip's links")
    parser.add_argument("--output", type=Path, required=True, help="the profile's PROF_ folder")
    options = parser.parse_args()
    try:
        if options.export:
            export(options.output)
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"msprof: cannot export {options.output} as a profile of Belay's: {error}")


if __name__ == "__main__":
    main()
