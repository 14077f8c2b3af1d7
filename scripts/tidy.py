"""Run clang-tidy on the project's sources, in parallel, with a build folder's compile commands."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# Clang refuses some of GCC's tuning and warning options, and none of them changes what is parsed.
DROPPED_PREFIXES = ("-f", "-W", "--param=", "-mtune")
DROPPED_WITH_VALUE = ("-o", "-c", "--param")


@dataclass(frozen=True)
class Compilation:
    source: Path
    directory: Path
    flags: tuple[str, ...]


def parsing_flags(command: str) -> tuple[str, ...]:
    """Return the options of a compile command that clang-tidy needs."""
    flags = []
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in DROPPED_WITH_VALUE:
            next(words)
        elif not word.startswith(DROPPED_PREFIXES):
            flags.append(word)
    # Assertions tell the analyser what cannot happen.
    return (*flags, "-UNDEBUG")


def select_compilations(build: Path) -> list[Compilation]:
    """Return what to check, largest first so that no long run starts last.

    Generated files are left out. Of a file that is compiled once for each instruction set, the
    first and the last compilation are kept: the baseline and the widest.
    """
    by_source: dict[Path, list[Compilation]] = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not source.is_relative_to(build):
            flags = parsing_flags(entry["command"])
            by_source[source].append(Compilation(source, Path(entry["directory"]), flags))
    selected = {each for found in by_source.values() for each in (found[0], found[-1])}
    return sorted(selected, key=lambda each: (-each.source.stat().st_size, each.source))


def check(compilation: Compilation) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["clang-tidy", "--quiet", compilation.source, "--", *compilation.flags],
        cwd=compilation.directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder that CMake has configured and built")
    parser.add_argument("paths", type=Path, nargs="*", help="check only these files or folders")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    arguments = parser.parse_args()
    if not (arguments.build / "compile_commands.json").is_file():
        parser.error(f"{arguments.build} has no compile_commands.json")

    wanted = [path.resolve() for path in arguments.paths]
    compilations = [
        each
        for each in select_compilations(arguments.build.resolve())
        if not wanted or any(each.source.is_relative_to(path) for path in wanted)
    ]
    if not compilations:
        parser.error("the build compiles none of those files")

    failures = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for result in pool.map(check, compilations):
            if result.returncode != 0:
                failures += 1
                print(result.stdout, flush=True)
    print(f"clang-tidy: {failures} of {len(compilations)} compilations failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
